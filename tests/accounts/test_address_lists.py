from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accounts.address_lists import MAX_TEXT_LENGTH, parse_address_list
from core.errors import Refused

JANE = "jane@example.org"
BO = "bo.o'lee+lab@cs.example.org"


@pytest.mark.parametrize(
    "text",
    [
        f"Doe, Jane <{JANE}>; O'Lee, Bo <{BO}>",
        f"Doe, Jane <{JANE}>, O'Lee, Bo J.R. <{BO}>,",
        f'"Doe, Jane" <{JANE}>, "former@example.org" <{BO}>',
        f"To: '{JANE}' <{JANE.upper()}>\r\nCc: Bo [mailto:{BO}]",
        f"{JANE}<mailto:{JANE}> {BO} (Bo O'Lee).",
        f"Doe\tJane\t{JANE}\t2027\nO'Lee\tBo\t{BO}\t2026\n\n",
        f'"{JANE}","Doe, Jane"\r\n"{BO}","O\'Lee, Bo"',
        f'"{JANE}","Bo" <{BO}>',
        f"Doe;Jane;{JANE}\nO'Lee;Bo;{BO}",
        f"\ufeff\u202a{JANE}\u202c\u00a0，{BO.replace("'", '’')}\u200b",
        f"Lab: {JANE}, {BO};",
    ],
)
def test_pasted_formats_yield_the_same_addresses(text):
    parsed = parse_address_list(text)
    assert (parsed.addresses, parsed.ignored_entries) == ([JANE, BO], [])


def test_entries_without_an_address_are_reported():
    parsed = parse_address_list(f"Name\tE-mail\nDoe, Jane <{JANE}>; Lee, Bo")
    assert (parsed.addresses, parsed.ignored_entries) == ([JANE], ["Name E-mail", "Lee, Bo"])


@pytest.mark.parametrize(
    "malformed", ["bo@example", "bo.example.org", "bo@@example.org", "@example.org", "b\0@x.org"]
)
def test_malformed_address_is_named(malformed):
    with pytest.raises(Refused, match=f"^{malformed} cannot be invited"):
        parse_address_list(f"{JANE}, {malformed}")


def test_oversized_list_is_refused():
    with pytest.raises(Refused, match="200,000"):
        parse_address_list("a" * (MAX_TEXT_LENGTH + 1))


@given(
    st.lists(
        st.tuples(
            st.text("abcÄé李 ,'-", max_size=12),
            st.from_regex(r"[a-z]{1,5}([._+-][a-z0-9]{1,5})?@example\.org", fullmatch=True),
            st.sampled_from(["{0} <{1}>", '"{0}" <{1}>', "{1}", "{0}\t{1}", "{1} ({0})"]),
        ),
        max_size=6,
    ),
    st.sampled_from([", ", "; ", "\n", "\r\n", " "]),
)
def test_formatted_list_round_trips(entries, separator):
    text = separator.join(template.format(name, address) for name, address, template in entries)
    expected = list(dict.fromkeys(address for _, address, _ in entries))
    assert parse_address_list(text).addresses == expected


@given(st.text('ab@.<>",; \n', max_size=40))
def test_arbitrary_text_is_parsed_or_refused(text):
    with suppress(Refused):
        assert all(address in text for address in parse_address_list(text).addresses)

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest.replies import Reply
from harvest.xml_repair import Unreadable
from tests.support.archive import record_xml, reply

JUNK = [
    *(b"\x00", b"\x0b", b"\xff", b"\xc3", b"\xed\xa0\x80", b"\xef\xbf\xbe", b"&", b"&#", b"&#0;"),
    *(b"&#xD800;", b"&#99999999999;", b"&nbsp;", b"&made-up;", b"<", b"< ", b"<br>", b"</i>"),
    *(b"]]>", b"<?xml version='1.0'?>", b"<x:y/>", b"'", b'"', b"word"),
]
texts = st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cn"]), max_size=30)
junk = st.lists(st.sampled_from(JUNK), max_size=6).map(b"".join)


def page(*titles):
    records = (record_xml(n, "2020-01-01", title=title) for n, title in enumerate(titles))
    return reply(
        f"<ListRecords>{''.join(records)}<resumptionToken>t</resumptionToken></ListRecords>"
    )


def sent_titles(body):
    found = Reply(body, "ListRecords").entries(lambda found: found).changes.values()
    return [description.dublin_core["title"][0][0] for description in found]


@given(texts, junk)
def test_junk_in_one_record_changes_no_other_text(title, dirt):
    body = page(f"A{title}Z", "before HERE after", f"B{title}Z").replace(
        b" HERE ", b" " + dirt + b" "
    )
    first, second, third = sent_titles(body)
    assert (first, third) == (f"A{title}Z", f"B{title}Z")
    assert second.startswith("before")
    assert second.endswith("after")
    assert Reply(body, "ListRecords").token == "t"


@given(junk, st.data())
def test_a_page_that_is_cut_off_is_never_accepted(dirt, data):
    body = page("One", "HERE").replace(b"HERE", dirt)
    with pytest.raises(Unreadable):
        Reply(body[: data.draw(st.integers(0, len(body) - 1))], "ListRecords")


@given(st.binary(max_size=20) | junk, st.integers(0, 800), st.integers(0, 30))
def test_any_damage_gives_records_or_a_clear_refusal(dirt, position, length):
    body = page("One", "Two")
    with suppress(Unreadable):
        damaged = Reply(body[:position] + dirt + body[position + length :], "ListRecords")
        assert len(damaged.entries(lambda found: found).identifiers) <= 2


@pytest.mark.parametrize(
    ("sent", "title"),
    [
        (b"caf\xe9 \x93x\x94 \xc3\xa9", "café “x” é"),
        (b"&#xD83D;&#xDE00; &#55357;&#56832; &eacute;", "😀 😀 é"),
        (b"<![CDATA[a & b &amp; <c>]]> & d", "a & b &amp; <c> & d"),
    ],
)
def test_only_what_is_broken_is_mended(sent, title):
    assert sent_titles(page("HERE").replace(b"HERE", sent)) == [title]


def test_a_declared_encoding_is_kept_through_a_repair():
    body = page("Łódź HERE").decode().replace("UTF-8", "ISO-8859-2").replace("HERE", "&")
    assert sent_titles(body.encode("iso-8859-2")) == ["Łódź &"]

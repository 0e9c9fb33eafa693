"""Web access logs with extra fields, behind proxies, in JSON and from Blacklight; hit counts."""

import gzip
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Refused
from mining.logs import reading
from mining.logs.searches import Report
from tests.support.logs import FIREFOX, build_access_line, loaded, table

KOHA = "/cgi-bin/koha/opac-search.pl"
TARGET = f"{KOHA}?q=ebb"


def read_log(content):
    content = content if isinstance(content, bytes) else content.encode()
    report = Report()
    return list(reading.read(io.BytesIO(content), report)), report


@pytest.mark.parametrize(
    ("peer", "suffix"),
    [
        ("192.0.2.{client}", ' "0.41{n}"'),
        ("192.0.2.{client}", ' 0.41{n} "2.{n}" "host{n}.example.org" "-"'),
        ("192.0.2.{client}", ' "10.0.0.{n}:8080" "0.1{n}, 0.2"'),
        ("192.0.2.{client}", ' rt=0.{n} ua="198.51.100.{n}:80"'),
        ("192.0.2.{client}:5000{n}", ""),
        ("::ffff:192.0.2.{client}", ""),
        ("192.0.2.{client}, 10.0.0.{n}", ""),
        ("192.0.2.{client}", ' "10.0.0.{n}:4000{n}"'),
        ("127.0.0.1", ' "127.0.0.1:4000{n}" "192.0.2.{client}"'),
        ("10.0.0.2", ' "10.0.0.{n}:4000{n}" "192.0.2.{client}"'),
        ("10.0.0.{n}", ' "192.0.2.{client}"'),
        ("10.0.0.2", ' "192.0.2.{client}, 198.51.100.{n}"'),
        ("10.0.0.2", ' "192.0.2.{client}:5000{n}"'),
        ("10.0.0.2", ' "unknown, 192.0.2.{client}"'),
        ("10.0.0.2", ' "0.41{n}" "192.0.2.{client}" "10.0.0.{n}:80"'),
        ("10.0.0.2", ' 0.{n} xff="192.0.2.{client},198.51.100.{n}"'),
        ("10.0.0.2", ' "for=192.0.2.{client};proto=https, for=198.51.100.{n}"'),
    ],
)
def test_extra_fields_and_proxy_hops_do_not_split_a_visit(peer, suffix):
    searches, _ = read_log(
        "".join(
            build_access_line(
                TARGET, peer.format(client=client, n=n), suffix=suffix.format(client=client, n=n)
            )
            for n, client in enumerate([5, 5, 6, 5], 1)
        )
    )
    assert [search.session for search in searches] == ["1", "1", "3", "1"]
    assert [search.client for search in searches] == [f"192.0.2.{n}" for n in (5, 5, 6, 5)]


def test_an_intranet_client_with_its_port_is_not_taken_for_an_upstream_server():
    [search], _ = read_log(build_access_line(TARGET, "10.0.0.2", suffix=' "10.1.2.3:50001"'))
    assert search.client == "10.1.2.3"


@pytest.mark.parametrize("ending", ["\r\n", "\r", ",\n"])
def test_line_endings(ending):
    json_line = json.dumps({"ts": 1772704800, "ip": "192.0.2.5", "uri": TARGET})
    for line in json_line, build_access_line(TARGET).rstrip():
        assert len(read_log((line + ending) * 3)[0]) == 3


def test_an_ipv6_client_has_one_spelling():
    suffixes = ' "2001:DB8::5"', ' "[2001:db8:0::5]:50001, 10.0.0.1"'
    searches, _ = read_log("".join(build_access_line(TARGET, suffix=text) for text in suffixes))
    assert [search.client for search in searches] == ["2001:db8::5"] * 2


@pytest.mark.parametrize(
    "document",
    [
        {
            "time_iso8601": "2026-03-05T10:00:00+01:00",
            "remote_addr": "192.0.2.5",
            "request": f"GET {TARGET} HTTP/1.1",
            "status": "200",
            "http_x_forwarded_for": "",
        },
        {
            "@timestamp": "05/Mar/2026:10:00:00 +0100",
            "@fields": {"remote_addr": "10.0.0.2", "uri": KOHA, "args": "q=ebb", "status": 200},
            "http_x_forwarded_for": "192.0.2.5, 10.0.0.1",
        },
        {"time": "2026-03-05 10:00:00", "host": "192.0.2.5", "path": TARGET, "method": "GET"},
        {
            "ts": 1772704800.25,
            "request": {"client_ip": "192.0.2.5", "uri": TARGET, "headers": {"Accept": ["*/*"]}},
        },
    ],
)
def test_json_lines_under_the_usual_keys(document):
    [search], _ = read_log(json.dumps(document) + "\n")
    assert (search.terms, search.client, search.time, search.database) == (
        (("any", "ebb", False),),
        "192.0.2.5",
        "2026-03-05 10:00:00",
        "opac",
    )


def test_json_lines_that_are_no_searches_are_left_out_and_damage_is_reported():
    def build_line(**changes):
        fields = {"msec": "1772704800.1", "remote_addr": "192.0.2.5", "request_uri": TARGET}
        return json.dumps({**fields, "http_user_agent": FIREFOX, **changes}) + "\n"

    searches, report = read_log(
        build_line(request_uri=f"{KOHA}?q=cafX").replace("cafX", r"caf\xC3\xA9")
        + build_line(status=404)
        + build_line(request_method="POST")
        + build_line(http_user_agent="Googlebot/2.1")
        + build_line(msec="")
        + build_line()[:30]
    )
    assert [search.terms[0][1] for search in searches] == ["café"]
    assert [lines for _, lines in report.skipped.values()] == [[4], [5], [6]]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("/catalog?utf8=%E2%9C%93&q=tide+tables", [("any", "tide tables", False)]),
        ("/?search_field=author&q=Ross", [("author", "Ross", False)]),
        ("/el/catalog/?search_field=subject_terms&q=Seas", [("subject", "Seas", False)]),
        ("/catalog?search_field=isbn&q=1", [("other", "1", False)]),
        (
            "/catalog?op=must&clause%5B0%5D%5Bfield%5D=title&clause%5B0%5D%5Bquery%5D=ebb"
            "&clause[1][query]=&clause[2][field]=author&clause[2][query]=Ross&clause[2][op]=must_not",
            [("title", "ebb", False), ("author", "Ross", True)],
        ),
        (
            "/catalog?search_field=advanced&all_fields=&title=ebb&sort=title+asc&commit=Search",
            [("title", "ebb", False)],
        ),
        ("/catalog?f[format][]=Book&q=", []),
        ("/catalog/facet/format?search_field=title&q=ebb", []),
        ("/catalog/suggest?q=eb", []),
        ("/catalog/123?search_field=title&q=ebb", []),
        ("/catalog.atom?search_field=title&q=ebb", []),
        ("/advanced?search_field=title&q=ebb", []),
        ("/?q=node/1", []),
    ],
)
def test_blacklight(target, expected):
    searches, _ = read_log(build_access_line(target))
    assert [term for search in searches for term in search.terms] == expected


json_values = st.recursive(
    st.none() | st.integers() | st.text() | st.sampled_from([TARGET, "192.0.2.5", "1772704800"]),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.just("request"), values),
    max_leaves=3,
)


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(["uri", "ts", "ip", "host", "ua", "xff"]), json_values))
def test_any_json_line_is_read_or_refused(document):
    with suppress(Refused):
        searches, _ = read_log(json.dumps(document))
        assert all(search.client and search.time for search in searches)


@settings(max_examples=60)
@given(st.text(st.characters(min_codepoint=32, max_codepoint=126, exclude_characters=".:")))
def test_text_after_the_user_agent_without_an_address_changes_nothing(suffix):
    expected, _ = read_log(build_access_line(TARGET))
    assert read_log(build_access_line(TARGET, suffix=f" {suffix}"))[0] == expected


def test_hit_counts_as_spreadsheets_format_them():
    expected = {
        **dict.fromkeys(["0", "0.0", "0,00", "0.000", " 0 ", "0.00E+00"], 0),
        **dict.fromkeys(["1234", "1,234", "1.234", "1 234", "1\u202f234", "1'234"], 1234),
        **dict.fromkeys(["1234.0", "1,234.00", "1.234,00", "1.234E+03", "'1234"], 1234),
        "1,23,456": 123456,
        "": None,
        "NaN": None,
        "12.5": None,
        "-1": None,
        "1E+99": None,
    }
    searches, report = read_log(table([["ebb"]] * len(expected), hits=[*expected].__getitem__))
    assert [search.hits for search in searches] == [*expected.values()]
    assert report.advice[0].endswith("at line 22, 23, 24.")


@pytest.mark.parametrize("content", [b"", b"\r\n \n", b"\xef\xbb\xbf", gzip.compress(b"")])
def test_an_empty_file_is_called_empty(content):
    searches, report = read_log(content)
    assert (searches, report.format, report.advice) == ([], "", [reading.EMPTY_FILE])


def test_an_empty_upload_has_no_format(admin):
    log = loaded(admin, b"\n")
    assert (log["format"], log["advice"]) == ("", [reading.EMPTY_FILE])

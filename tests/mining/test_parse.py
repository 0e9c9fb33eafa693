"""`cyclades logs parse` on each kind of log."""

import gzip
from collections import defaultdict

import pytest

from core.errors import Refused
from tests.support.logs import on_file, zebra

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0"


@pytest.fixture
def parse(tmp_path):
    return lambda content, *options: on_file(tmp_path, "parse", content, *options)


def by_session(searches):
    sessions = defaultdict(list)
    for search in searches:
        sessions[search["session"]] += [text for _, text in search["terms"]]
    return sorted(sessions.values())


def search(label, term, result_set=1):
    return f"{label} [request] Search db OK 2 {result_set} 1+0 RPN @attrset Bib-1 {term}\n"


def opened(label):
    return f"{label} [session] Session - OK 1 tcp:192.0.2.1 PID=3\n"


def closed(label):
    return f"{label} [session] Connection closed - end of session\n"


@pytest.mark.parametrize(
    "time", ["10:00:00-05/03 ", "2026-03-05 10:00:00 ", "Mar  5 10:00:00 ", "[05/Mar/2026] ", ""]
)
def test_fork_mode_in_any_time_format_with_numbers_that_restart(parse, time):
    one, two = f"{time}zebrasrv(1)", f"{time}zebrasrv(2)"
    log = opened(one) + opened(two) + search(one, "a") + search(two, "b") + search(one, "c", 2)
    searches, _ = parse(gzip.compress((log + opened(one) + search(one, "d")).encode()))
    assert by_session(searches) == [["a", "c"], ["b"], ["d"]]
    assert {(each["database"], each["hits"]) for each in searches} == {("db", 2)}


def test_without_session_lines_a_session_starts_at_init_or_at_the_first_result_set(parse):
    label = "10:00:00-05/03 zebrasrv(1)"
    both = search(label, "a") + search(label, "b", 2)
    assert by_session(parse(both + search(label, "c"))[0]) == [["a", "b"], ["c"]]
    init = f"{label} [request] Auth none\n{label} [request] Init OK\n"
    assert by_session(parse(init + both + search(label, "c") + init + both)[0]) == [
        ["a", "b"],
        ["a", "b", "c"],
    ]


@pytest.mark.parametrize("label", ["10:00:00-05/03", "10:00:00-05/03 c0f6bf5daf7f0000"])
def test_a_static_server_has_sessions_only_while_one_connection_is_open(parse, label):
    log = opened(label) + search(label, "a") + search(label, "b") + opened(label)
    log += (
        search(label, "c")
        + search(label, "d")
        + closed(label)
        + search(label, "e")
        + search(label, "f")
    )
    searches, remarks = parse(log)
    assert by_session(searches) == [["a", "b"], ["c"], ["d"], ["e", "f"]]
    assert "2 searches have no session id" in remarks
    assert "-v tid" in remarks


def test_threads_are_told_apart_at_the_request_level_alone(parse):
    one, two = "10:00:00-05/03 c0f6bf5daf7f0000", "10:00:00-05/03 c0e63f5daf7f0000"
    log = "".join(f"{label} [request] Init OK\n" for label in (one, two))
    log += search(one, "a+AGk-") + search(two, "b") + search(one, "c", 2)
    assert by_session(parse(log)[0]) == [["a+AGk-", "c"], ["b"]]


def test_a_log_without_searches_names_the_option(parse):
    searches, remarks = parse("10:00:00-05/03 zebrasrv(1) [warn] Index 'x' not found\n")
    assert searches == []
    assert "zebra_loglevels" in remarks


def test_a_client_cannot_forge_lines_and_a_torn_line_costs_only_itself(parse):
    label = "10:00:00-05/03 zebrasrv(1)"
    forged = f"x\n{search(label, 'forged')}"
    log = search(label, f'"{forged}"') + search(label, '"torn he') + search(label, '"whole one"')
    log += search(label, f'"mi{label} [request] Auth idPass ada -\nddle"') + search(
        label, "two\nlines"
    )
    log += search(label, "y" * 1_000_000) + search(label, "last") + "Use of uninitialized value\n"
    searches, remarks = parse(log)
    assert [each["terms"][0][1] for each in searches] == [forged, "whole one", "two\nlines", "last"]
    assert "2 skipped, at line 4, 6: The query does not parse" in remarks
    assert "at line 10: The line is over" in remarks
    assert "ada" not in remarks


def test_a_search_in_another_encoding_is_reported_and_the_rest_is_read(parse):
    log = zebra([["Σύρος"]]) + zebra([["Νάξος"]], 2).decode().encode("iso-8859-7")
    searches, remarks = parse(log)
    assert by_session(searches) == [["Σύρος"]]
    assert "at line 4: The search is not in the chosen encoding" in remarks
    assert ["Νάξος"] in by_session(parse(log, "--encoding", "iso-8859-7")[0])
    with pytest.raises(Refused, match="encoding is unknown"):
        parse(log, "--encoding", "hex")


@pytest.mark.parametrize("start", ["10:00:00-05/03 71 [log] front door", "10:00:00-05/03 F"])
def test_metaproxy(parse, start):
    lines = [
        "2 0.000000 Z3950 initRequest ada/secret - 81",
        "2 0.000000 Z3950 searchRequest a+b 1 - RPN @attrset Bib-1 @attr 1=4 sea",
        '3 0.010000 Search c ERROR 114 "9 (x)" - 1+0 CQL dc.subject=sky',
        "2 0.010000 Z3950 searchResponse OK 0 1+0 1",
        "4 0.000000 HTTP_Request GET /d?operation=searchRetrieve&query=dc.title%3D%22old+map%22",
    ]
    searches, _ = parse("".join(f"{start} 192.0.2.1:9 {line}\n" for line in lines))
    assert sorted((each["database"], *each["terms"][0], each["hits"]) for each in searches) == [
        ("a+b", "title", "sea", 0),
        ("c", "subject", "sky", None),
        ("d", "title", "old map", None),
    ]


def test_yazproxy(parse):
    lines = [
        "0 0 New session tcp:192.0.2.1",
        "0 2 Search RPN sea",
        "1 2 Search RPN sky",
        "0 2 6 hits",
        "0 3 Search RPN salt",
    ]
    searches, _ = parse("".join(f"10:00:00-05/03 [log] 1798872319:{line}\n" for line in lines))
    assert by_session(searches) == [["sea", "salt"], ["sky"]]
    assert searches[0]["hits"] == 6


def hit(time, target, address="192.0.2.1", agent=BROWSER):
    return (
        f'{address} - - [05/Mar/2026:{time}:00 +0100] "GET {target} HTTP/1.1" 200 9 "-" "{agent}"\n'
    )


def test_web_logs_of_koha_and_vufind(parse):
    koha = "/cgi-bin/koha/opac-search.pl?"
    searches, remarks = parse(
        hit("10:00", f"{koha}idx=ti&q=caf%C3%A9+life&op=not&idx=au%2Cwrdl&q=Ross&limit=branch%3AX")
        + hit("10:01", "/opac-tmpl/logo.png")
        + hit("10:02", f"{koha}q=bots", agent="Mozilla/5.0 (compatible; Googlebot/2.1)")
        + hit("10:25", f"{koha}q=su%3A%22Sea+birds%22")
        + hit("10:50", f"{koha}q=Dune%3A+a+novel")
        + hit("10:51", "/vufind/Search/Results?lookfor=tides&type=Subject", address="192.0.2.2")
        + hit(
            "11:21",
            "/Search/Results?lookfor0[]=a&type0[]=Title&lookfor1[]=b&type1[]=ISN&bool1[]=NOT",
        )
    )
    assert by_session(searches) == [
        ["a", "b"],
        ["café life", "Ross", "Sea birds", "Dune: a novel"],
        ["tides"],
    ]
    points = [point for each in searches for point, _ in each["terms"]]
    assert points == ["title", "author", "subject", "any", "subject", "title", "other"]
    assert [each["negated"] for each in searches] == [[1], [], [], [], [1]]
    assert "at line 3: A crawler" in remarks
    assert "192.0.2" not in str(searches)


def test_kohas_search_history(parse):
    searches, _ = parse(
        "id\tuserid\tsessionid\tquery_desc\tquery_cgi\ttype\ttotal\ttime\n"
        "1\t51\tab12\tau,wrdl: Ross\tidx=au&q=Ross\tbiblio\t0\t2026-03-05 10:00:00\n"
    )
    assert searches == [
        {
            "session": "ab12",
            "database": "biblio",
            "terms": [["author", "Ross"]],
            "negated": [],
            "hits": 0,
        }
    ]


CLEAN = (
    'session,term,access_point\n1,"Müller, Jürgen",author\n'
    '1,Straße und Gewässer,subject\n2,"two\nlines",title\n'
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("r\n", "r\r\n").rstrip(),
        "Searches in March\n\n"
        + CLEAN.replace("session,term,access_point", "Session, TERM, Access Point"),
        CLEAN.replace(",", ";").replace("; ", ", ").replace("author\n", "Author\n;;\n\n"),
    ],
)
def test_a_table_as_people_save_it(parse, content):
    assert parse(content)[0] == parse(CLEAN)[0]
    assert by_session(parse(CLEAN)[0]) == [
        ["Müller, Jürgen", "Straße und Gewässer"],
        ["two\nlines"],
    ]


def test_a_stray_quote_or_comma_costs_only_its_row(parse):
    searches, remarks = parse('session,term\n1,"open\n2,5" disk\n3,Ross, Ann\n4,"a, b"\n')
    assert by_session(searches) == [['5" disk'], ["a, b"]]
    assert "at line 2: A quote" in remarks
    assert "at line 4: The row has more cells" in remarks


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,age\nAda,3\n", "columns “session” and “term”"),
        (gzip.compress(zebra([["a"]]))[:-9], "cut short"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_what_is_no_log_is_refused(parse, content, cause):
    with pytest.raises(Refused, match=cause):
        parse(content)

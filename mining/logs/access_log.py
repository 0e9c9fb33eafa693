"""Finds the searches and sessions in a web access log."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache

from crawlerdetect import CrawlerDetect

from mining.logs import blacklight, web
from mining.logs.clients import find_client_address
from mining.logs.http_requests import (
    Request,
    parse_combined_line,
    parse_json_line,
    parse_time,
)
from mining.logs.lines import Lines
from mining.logs.searches import UNDECODED, WRONG_ENCODING, Report, Search, Term
from mining.logs.server_lines import Recent

NAME = "Web access log"
WITHOUT_SEARCHES = (
    "The log holds no requests for the search results of Koha, VuFind or Blacklight. The server "
    "must log query strings: use the combined format, or %r in Apache and $request in nginx."
)
SESSION_GAP = timedelta(minutes=30)

_KOHA_CATALOGUES = {"/opac-search.pl": "opac", "/catalogue/search.pl": "staff"}
_ERROR_STATUS = re.compile(r"[45]\d\d")
_SCHEME_AND_HOST = re.compile(r"^https?://[^/]*")
_MACHINE_FORMATS = {"rss", "rss2", "atom", "json"}


def is_access_log(first_lines: list[str]) -> bool:
    lines = [line for line in first_lines if line.strip()]
    return 2 * sum(_parse_line(line) is not None for line in lines) > len(lines)


def read(lines: Lines, report: Report, encoding: str) -> Iterator[Search]:
    is_crawler = lru_cache(maxsize=10_000)(CrawlerDetect().isCrawler)
    visits: Recent[tuple[str, datetime]] = Recent()
    for line_number, line in lines:
        if not (request := _parse_line(line)):
            if not line.isspace():
                report.skip(line_number, "The line is no request in the combined format or JSON.")
            continue
        path, _, query = request.target.partition("?")
        if not query or request.method != "GET" or _ERROR_STATUS.match(request.status):
            continue
        catalogue, terms, is_paging = _parse_search(_SCHEME_AND_HOST.sub("", path), query, encoding)
        if not terms:
            continue
        if is_crawler(request.user_agent):
            report.skip(line_number, "A crawler or a script made this search.")
        elif UNDECODED.search("".join([request.virtual_host, *(text for _, text, _ in terms)])):
            report.skip(line_number, WRONG_ENCODING)
        elif not (time := parse_time(request.time)):
            report.skip(line_number, "The line has no valid time. In nginx, log $time_iso8601.")
        elif not (client := find_client_address(request.peer, request.extra_fields)):
            report.skip(line_number, "The line has no client address. In nginx, log $remote_addr.")
        else:
            visitor = f"{client} {request.user_agent}"
            session, previous_time = visits.get(visitor, ("", time))
            if not session or abs(time - previous_time) > SESSION_GAP:
                session = str(line_number)
            visits.put(visitor, (session, time))
            database = request.virtual_host or catalogue
            yield Search(session, terms, database, client, str(time), is_paging=is_paging)


def _parse_line(line: str) -> Request | None:
    return parse_json_line(line) or parse_combined_line(line)


def _parse_search(path: str, query: str, encoding: str) -> tuple[str, tuple[Term, ...], bool]:
    """The catalogue's name, the terms, and whether the request is for a later page."""
    extract_terms: Callable[[web.Parameters], tuple[Term, ...]]
    if koha := next((name for end, name in _KOHA_CATALOGUES.items() if path.endswith(end)), ""):
        catalogue, extract_terms = koha, web.koha
    elif ("lookfor" in query or path.endswith("/Author/Home")) and "/AJAX/" not in path:
        catalogue, extract_terms = "vufind", web.vufind
    elif blacklight.is_results_page(path, query):
        catalogue, extract_terms = "blacklight", blacklight.extract_terms
    else:
        return "", (), False
    parameters = web.parameters(query, encoding)
    values = dict(parameters)
    if {values.get("format"), values.get("view")} & _MACHINE_FORMATS:
        return "", (), False  # A feed reader repeats its request.
    is_paging = values.get("offset", "") not in ("", "0") or values.get("page", "") not in ("", "1")
    return catalogue, extract_terms(parameters), is_paging

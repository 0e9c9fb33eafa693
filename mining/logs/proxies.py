"""Metaproxy, in its access and its line format, and yazproxy."""

import re

from mining.logs import web
from mining.logs.clients import normalize_address
from mining.logs.searches import TORN, Report, Search
from mining.logs.server_lines import LANGUAGES, Answer, Asked, Dialect, Recent

_PACKAGE = r"(\S*):\d++ (\d++) \d++\.\d++ "


class Metaproxy(Dialect):
    name = "Metaproxy"
    # With a log file of its own, the filter writes no process id and no level.
    line = re.compile(
        rf"(.{{0,200}}?)(?: \d+)? \[[a-z]+\] |(\S+(?: \d\d:\S+)?) (?=(?:\S+ ){{0,20}}?{_PACKAGE})"
    )
    signature = re.compile(rf"(?:\S+ ){{1,24}}?{_PACKAGE}(?:Z3950|HTTP_|Init|Search)")
    without_searches = (
        "The log holds no search requests. Give Metaproxy's “log” filter the category “access” or "
        "“line”."
    )
    _package = re.compile(rf"(?:\S+ ){{0,20}}?{_PACKAGE}(.*)", re.DOTALL)
    _request = re.compile(
        rf"Z3950 searchRequest (\S*) (?:\S+ ){{0,2}}?({LANGUAGES}) (.*)", re.DOTALL
    )
    _response = re.compile(r"Z3950 searchResponse (?:OK (\d{1,18}))?")
    _both = re.compile(
        rf"Search (\S*) (?:OK (\d{{1,18}})|ERROR).*? \d+\+\d+ ({LANGUAGES}) (.*)", re.DOTALL
    )

    def __init__(self, report: Report, encoding: str) -> None:
        super().__init__(report, encoding)
        self.sessions: Recent[str] = Recent()

    def follow(self, number: int, start: re.Match[str]) -> Asked | Answer | None:
        if start.string.startswith("metaproxy start", start.end()):
            self.sessions.clear()
        if not (package := self._package.match(start.string, start.end())):
            return None
        address, connection, message = package.groups()
        is_new = message.startswith(("Init ", "Z3950 initRequest"))
        session = self.sessions.put(
            connection, str(number) if is_new else self.sessions.get(connection, str(number))
        )
        if response := self._response.match(message):
            return Answer(connection, int(response[1]) if response[1] else None)
        search = Search(session, (), "", normalize_address(address), start[1] or start[2] or "")
        if found := self._request.match(message):
            return Asked(search._replace(database=found[1]), found[2], found[3], connection)
        if found := self._both.match(message):
            hits = int(found[2]) if found[2] else None
            return Asked(search._replace(database=found[1], hits=hits), found[3], found[4])
        if message.startswith("HTTP_Request GET "):
            return self._sru(search, message.removeprefix("HTTP_Request GET ").partition(" ")[0])
        if message.startswith(("Search ", "Z3950 searchRequest")):
            self.report.skip(number, TORN)
        return None

    def _sru(self, search: Search, target: str) -> Asked | None:
        path, _, query = target.strip().partition("?")
        sent = dict(web.parameters(query, self.encoding))
        is_paging = sent.get("startRecord", "1") != "1"
        search = search._replace(database=path.strip("/"), is_paging=is_paging)
        for name, language in ("query", "cql"), ("x-pquery", "pqf"):
            if name in sent:
                return Asked(search, language, sent[name])
        return None


class Yazproxy(Dialect):
    name = "yazproxy"
    line = re.compile(r"(.{0,200}?) ?\[[a-z]+\](?:\[\w+\])* (?:(\d+:\d+) (\d+) )?")
    signature = re.compile(r".{0,200}?\[log\] \d{9,}:\d+ \d+ ")
    without_searches = (
        "The log holds no search requests. Add client-requests to yazproxy's <log> element."
    )
    _search = re.compile(rf"Search ({LANGUAGES}) (.*)", re.DOTALL)
    _response = re.compile(r"(\d{1,18}) hits|Error ")

    def __init__(self, report: Report, encoding: str) -> None:
        super().__init__(report, encoding)
        self.addresses: Recent[str] = Recent()

    def follow(self, number: int, start: re.Match[str]) -> Asked | Answer | None:
        time, session, _ = start.groups()
        if not session:
            return None
        message = start.string[start.end() :]
        if found := self._search.match(message):
            client = self.addresses.put(session, self.addresses.get(session, ""))
            search = Search(session, (), "", client, time)
            return Asked(search, found[1], found[2], session)
        if response := self._response.match(message):
            return Answer(session, int(response[1]) if response[1] else None)
        if message.startswith("New session "):
            self.addresses.put(session, normalize_address(message.split()[-1]))
        return None

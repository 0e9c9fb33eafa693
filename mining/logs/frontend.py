"""YAZ's frontend server: Zebra, Koha's responder, simple2zoom and yaz-ztest."""

import re
from dataclasses import dataclass
from zlib import crc32

from mining.logs.clients import normalize_address
from mining.logs.searches import TORN, Report, Search
from mining.logs.server_lines import LANGUAGES, Asked, Dialect, Recent

_PROGRAM = re.compile(r"(.*?)(?:^| )([^ ()]+\(\d+\))")
_THREAD = re.compile(r"[0-9a-f]{16}|(?=.*[a-f])[0-9a-f]{8}")
_SEARCH = re.compile(
    rf"Search (.*?) (?:OK (\d+)|ERROR -?\d+) (.*?) \d+\+\d+ ({LANGUAGES}) (.*)", re.DOTALL
)
_SRU_SEARCH = re.compile(
    r"SRWSearch (.*?) (?:OK (\d+)|ERROR \S+) \S+ (\d+)\+\d+ (cql|pqf|ccl): (.*)", re.DOTALL
)
# YAZ 2 wrote neither the database nor a level of its own.
_OLD_SEARCH = re.compile(r"Search Z: (.*?) +(?:OK:(\d+) hits|ERROR.*)\s*")
_ADDRESS = re.compile(r"Session - OK \d+ (\S+)|Starting session from (\S+)")
_USER = re.compile(r"Auth (?:idPass|open) ([^\s/]+)")

NO_SESSION_IDS = (
    "{:,} searches have no session id, so they form no communities. Run the server in its default "
    "fork mode, without -S or -T; with -T, add “-v tid” and leave the “session” log level on."
)


@dataclass(slots=True)
class _Connection:
    session: str
    address: str = ""
    user: str = ""
    is_announced: bool = False  # By a line of the `session` level.
    is_initialised: bool = False
    has_searched: bool = False


class Frontend(Dialect):
    name = "YAZ frontend server"
    line = re.compile(
        r"((?:[^\[\n]{0,200}+\[[^\[\]\n]*+\])??[^\[\n]{0,200}+)\[([a-z]\w*)\](?:\[\w+\])* "
    )
    signature = re.compile(r".{0,200}?(?:\(\d+\) \[\w+\]|\[(?:request|session|server)\]) ")
    without_searches = (
        "The log holds no searches: the “request” log level may be off. In Koha, set "
        "zebra_loglevels in koha-conf.xml to none,fatal,warn,request,session,flush. Elsewhere, "
        "add “request” to the server's -v option."
    )

    def __init__(self, report: Report, encoding: str) -> None:
        super().__init__(report, encoding)
        self.connections: Recent[_Connection] = Recent()
        self.unattributed = 0
        self._restart("")

    def look_ahead(self, first: list[str]) -> None:
        for start in filter(None, map(self.line.match, first)):
            self._split(start[1])  # Which notices a second thread.

    def follow(self, number: int, start: re.Match[str]) -> Asked | None:
        level = start[2]
        if level == "request":
            return self._request(number, start[1], start.string[start.end() :])
        if level not in ("session", "server", "log"):
            return None
        message = start.string[start.end() :]
        if opened := _ADDRESS.match(message):
            self._open(number, start[1], normalize_address(opened[1] or opened[2]))
        elif message.startswith("Connection closed - end"):
            self._close(self._split(start[1])[1])
        elif level == "server" and message.startswith("Adding "):
            self._restart(message)
        elif old := _OLD_SEARCH.fullmatch(message):
            return self._search(number, start[1], "", old[2], "", "rpn", old[1])
        return None

    def finish(self) -> None:
        if self.unattributed:
            self.report.advice.append(NO_SESSION_IDS.format(self.unattributed))

    def _restart(self, listener: str) -> None:
        self.connections.clear()
        self.unlabelled = 0  # Open connections whose lines do not say whose they are.
        # A static server has one thread, so its id names no connection.
        self.has_threads, self.only_thread = "threaded" in listener, ""

    def _split(self, prefix: str) -> tuple[str, str]:
        """The time, and the label of the connection if the line has one."""
        prefix = prefix.rstrip()
        before, _, last = prefix.rpartition(" ")
        if last.endswith(")") and last[-2:-1].isdigit():
            return before, last
        if not _THREAD.fullmatch(last):
            return prefix, ""
        if program := _PROGRAM.fullmatch(before):
            return program[1], program[2]
        self.only_thread = self.only_thread or last
        self.has_threads |= last != self.only_thread
        return before, last if self.has_threads else ""

    def _open(self, number: int, prefix: str, address: str) -> None:
        label = self._split(prefix)[1]
        self.connections.put(label, _Connection(str(number), address, is_announced=True))
        self.unlabelled += not label

    def _close(self, label: str) -> None:
        self.connections.pop(label, None)
        if not label:
            self.unlabelled = max(self.unlabelled - 1, 0)
            if self.unlabelled == 1:  # Which one is left is unknown, but it is one.
                self.connections.put("", _Connection("", is_announced=True))

    def _request(self, number: int, prefix: str, message: str) -> Asked | None:
        if message.startswith("Search "):
            if found := _SEARCH.match(message):
                database, hits, result_set, language, query = found.groups()
                return self._search(number, prefix, database, hits, result_set, language, query)
            self.report.skip(number, TORN)
        elif message.startswith("SRWSearch "):
            if found := _SRU_SEARCH.match(message):
                database, hits, first, language, query = found.groups()
                paging = first not in ("0", "1")
                return self._search(number, prefix, database, hits, "", language, query, paging)
            self.report.skip(number, TORN)
        elif message.startswith(("Auth ", "Init ")) and (label := self._split(prefix)[1]):
            known = self.connections.get(label)
            is_over = known and not known.is_announced and (known.has_searched or message[0] == "A")
            if not known or is_over:
                known = self.connections.put(label, _Connection(str(number)))
            known.is_initialised = True
            if user := _USER.match(message):
                known.user = user[1]
        return None

    def _search(
        self,
        number: int,
        prefix: str,
        database: str,
        hits: str | None,
        result_set: str,
        language: str,
        query: str,
        is_paging: bool = False,
    ) -> Asked:
        time, label = self._split(prefix)
        known = self.connections.get(label) if label or self.unlabelled == 1 else None
        is_known = known and (known.is_announced or known.is_initialised)
        if label.endswith(")") and not is_known and (not known or result_set == "1"):
            known = _Connection(str(number))
        if known:
            self.connections.put(label, known)
            known.has_searched, known.session = True, known.session or str(number)
            session, client = known.session, f"{known.address} {known.user}".strip()
        else:
            # One person who repeats a search must not pass for three sessions.
            self.unattributed += 1
            session, client = f"{number // 1000}-{crc32(ascii(query).encode()):x}", ""
        count = int(hits[:18]) if hits else None
        search = Search(session, (), database, client, time, count, is_paging)
        return Asked(search, language, query)

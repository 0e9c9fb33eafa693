"""Real HTTP servers on loopback: a bare one, and an OAI-PMH archive that can misbehave."""

import json
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

OAI = "http://www.openarchives.org/OAI/2.0/"


def days_ago(days):
    return str(datetime.now(UTC).date() - timedelta(days))


def reply(inner):
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<OAI-PMH xmlns="{OAI}">'
        f"<responseDate>{now}</responseDate><request/>{inner}</OAI-PMH>"
    ).encode()


def oai_error(code):
    return reply(f'<error code="{code}"/>')


def record_xml(identifier, stamp, /, sets=(), deleted=False, **elements):
    header = f"<identifier>{identifier}</identifier><datestamp>{stamp}</datestamp>"
    header += "".join(f"<setSpec>{spec}</setSpec>" for spec in sets)
    if deleted:
        return f'<record><header status="deleted">{header}</header></record>'
    fields = "".join(
        f"<dc:{name}>{escape(value)}</dc:{name}>"
        for name, values in elements.items()
        for value in ([values] if isinstance(values, str) else values)
    )
    return (
        f'<record><header>{header}</header><metadata><oai_dc:dc xmlns:oai_dc="{OAI}oai_dc/" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/">{fields}</oai_dc:dc></metadata></record>'
    )


class Server:
    """Answers each GET with `answer(query)`: a body, or status, headers and body or its chunks."""

    def __init__(self, answer=None):
        self.requests, self.headers = [], []
        if answer:
            self.answer = answer

    def __enter__(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                query = dict(parse_qsl(urlsplit(self.path).query))
                outer.requests.append(query)
                outer.headers.append(self.headers)
                answer = outer.answer(query)
                status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in headers.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    for chunk in [body] if isinstance(body, bytes) else body:
                        self.wfile.write(chunk)

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/oai"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class Archive(Server):
    """`tamper(page_number, body)` may return another answer for a page of a list."""

    def __init__(self):
        super().__init__()
        self.records, self.page_size, self.records_sent = {}, 10, 0
        self.tamper = lambda number, body: None
        self.deletions, self.granularity = "persistent", "YYYY-MM-DD"
        self.tells_size = self.honours_dates = True
        self.token_era = 0

    def put(self, key, stamp=None, sets=(), **elements):
        identifier, stamp = f"oai:example:{key}", stamp or days_ago(0)
        self.records[identifier] = stamp, sets, record_xml(identifier, stamp, sets, **elements)

    def fill(self, count, stamp=lambda number: days_ago(10)):
        for number in range(count):
            self.put(number, stamp(number), title=f"Café R&D {number}", description="Summary text")

    def answer(self, query):
        return getattr(self, f"on_{query.get('verb')}", lambda _: oai_error("badVerb"))(query)

    def on_Identify(self, query):
        earliest = min((stamp for stamp, *_ in self.records.values()), default=days_ago(0))
        return reply(
            "<Identify><repositoryName>Example Repository</repositoryName>"
            f"<earliestDatestamp>{earliest}</earliestDatestamp>"
            f"<deletedRecord>{self.deletions}</deletedRecord>"
            f"<granularity>{self.granularity}</granularity></Identify>"
        )

    def on_ListSets(self, query):
        specs = sorted({spec for _, sets, _ in self.records.values() for spec in sets})
        sets = (f"<set><setSpec>{s}</setSpec><setName>All about {s}</setName></set>" for s in specs)
        return (
            reply(f"<ListSets>{''.join(sets)}</ListSets>") if specs else oai_error("noSetHierarchy")
        )

    def on_GetRecord(self, query):
        found = self.records.get(query["identifier"])
        return reply(f"<GetRecord>{found[2]}</GetRecord>") if found else oai_error("idDoesNotExist")

    def on_ListRecords(self, query):
        number = 0
        if token := query.get("resumptionToken"):
            if len(query) > 2:
                return oai_error("badArgument")
            era, number, query = json.loads(token.removeprefix("+&=%2B"))
            if era != self.token_era:
                return 422, {}, oai_error("badResumptionToken")
        dates = [query[name] for name in ("from", "until") if name in query]
        if len({*map(len, dates)}) > 1 or any(len(date) > len(self.granularity) for date in dates):
            return oai_error("badArgument")
        first, last = query.get("from", "")[:10], query.get("until", "9")[:10]
        found = [
            xml
            for stamp, sets, xml in list(self.records.values())
            if (first <= stamp <= last or not self.honours_dates)
            and query.get("set") in (None, *sets)
        ]
        if not found:
            return 422, {}, oai_error("noRecordsMatch")
        page = found[number * self.page_size :][: self.page_size]
        self.records_sent += len(page)
        more = (number + 1) * self.page_size < len(found)
        token = escape("+&=%2B" + json.dumps([self.token_era, number + 1, query])) if more else ""
        size = f' completeListSize="{len(found)}"' if self.tells_size else ""
        body = reply(
            f"<ListRecords>{''.join(page)}<resumptionToken{size}>{token}</resumptionToken>"
            "</ListRecords>"
        )
        return self.tamper(number, body) or body

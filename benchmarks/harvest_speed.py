"""From an archive to stored and searchable: Cyclades against Sickle, a bulk upsert and OpenSearch.

Usage: harvest_speed.py [--records N]... [--opensearch URL] [--replies FOLDER]
"""

import argparse
import json
import multiprocessing
import socket
import sqlite3
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import django
import numpy as np
import requests
from django.conf import settings
from django.db import connection, models
from lxml import etree
from sickle import Sickle
from support import cyclades, scratch_home, vocabulary, zipf

PAGE, DISTINCT_PAGES, WORDS = 1000, 50, 200_000
ENVELOPE = (
    '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
    "<responseDate>2020-01-02T00:00:00Z</responseDate>{}</OAI-PMH>"
)
NAMESPACES = {"o": "http://www.openarchives.org/OAI/2.0/", "dc": "http://purl.org/dc/elements/1.1/"}
COMPLETE_RECORDS = "o:ListRecords/o:record[not(o:header/@status)]" + "".join(
    f"[o:metadata/*/dc:{name}[1]/text()]"
    for name in ("title", "description", "creator", "subject", "date", "identifier")
)


def draw_page(rng, words):
    """Records of about 150 words. Each page's number takes the place of the @ signs."""

    def text(count):
        return " ".join(words[zipf(rng, WORDS, count)])

    return "".join(
        f"<record><header><identifier>oai:bench:@-{n}</identifier><datestamp>2020-01-01</datestamp>"
        '</header><metadata><oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{text(9)} page@</dc:title>'
        + "".join(
            f"<dc:creator>{text(1)}, {text(1)}</dc:creator>".title().replace(
                "Dc:Creator", "dc:creator"
            )
            for _ in range(3)
        )
        + f"<dc:subject>{text(2)}</dc:subject><dc:description>{text(140)}.</dc:description>"
        f"<dc:date>{2000 + n % 25}</dc:date><dc:identifier>https://example.org/@/{n}</dc:identifier>"
        "</oai_dc:dc></metadata></record>"
        for n in range(PAGE)
    )


def recorded(folder):
    """The live records that have every field that the peer reads."""
    for file in sorted(folder.glob("*.xml")):
        with suppress(etree.XMLSyntaxError):
            yield from etree.parse(file).xpath(COMPLETE_RECORDS, namespaces=NAMESPACES)


def copy_page(records):
    texts = []
    for n, record in enumerate(islice(records, PAGE)):
        record.find("o:header/o:identifier", NAMESPACES).text = f"oai:bench:NUMBER-{n}"
        texts.append(etree.tostring(record, encoding="unicode", with_tail=False))
    return "".join(texts).replace("@", "&#64;").replace(":bench:NUMBER-", ":bench:@-")


def serve(listener, ready, replies=None):
    """The address's path is the archive's size."""
    if replies:
        records = cycle(recorded(replies))
        pages = [copy_page(records) for _ in range(DISTINCT_PAGES)]
    else:
        rng, words = np.random.default_rng(0), vocabulary(WORDS)
        pages = [draw_page(rng, words) for _ in range(DISTINCT_PAGES)]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            query = parse_qs(address.query)
            number = int(query.get("resumptionToken", [0])[0])
            token = number + 1 if (number + 1) * PAGE < int(address.path[1:]) else ""
            records = pages[number % DISTINCT_PAGES].replace("@", str(number))
            body = f"<ListRecords>{records}<resumptionToken>{token}</resumptionToken></ListRecords>"
            if query["verb"] == ["ListMetadataFormats"]:
                body = "<ListMetadataFormats/>"
            if query["verb"] == ["Identify"]:
                body = "<Identify><earliestDatestamp>{}</earliestDatestamp></Identify>".format(
                    time.strftime("%Y-%m-%d")
                )
            self.send_response(200)
            self.end_headers()
            self.wfile.write(ENVELOPE.format(body).encode())

        def log_message(self, *args):
            pass

    server = HTTPServer(listener.getsockname(), Handler, bind_and_activate=False)
    server.socket = listener
    ready.set()
    server.serve_forever()


@contextmanager
def plain_sql():
    """The least that stores a record: one column of JSON, and no ORM."""
    with tempfile.TemporaryDirectory() as folder:
        database = sqlite3.connect(f"{folder}/peer.sqlite3")
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE r (id TEXT UNIQUE, dc TEXT)")

        def upsert(rows):
            with database:
                statement = "INSERT INTO r VALUES (?, ?) ON CONFLICT DO UPDATE SET dc = excluded.dc"
                database.executemany(statement, ((key, text) for key, _, text in rows))

        yield upsert


@cache
def peer_model():
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL"},
    }
    settings.configure(DATABASES={"default": database})
    django.setup()

    class Record(models.Model):
        identifier = models.TextField(unique=True)
        title = models.TextField()
        abstract = models.TextField()
        creators = models.JSONField()
        subjects = models.JSONField()
        date = models.TextField()
        url = models.TextField()
        dublin_core = models.JSONField()

        class Meta:
            app_label = "peer"

    return Record


@contextmanager
def django_orm():
    """What a Django portal would write: the usual columns, through bulk_create."""
    model = peer_model()
    columns = [field.name for field in model._meta.fields][2:]

    def upsert(rows):
        records = [
            model(
                None,
                key,
                dc["title"][0],
                dc["description"][0],
                dc["creator"],
                dc["subject"],
                dc["date"][0],
                dc["identifier"][0],
                dc,
            )
            for key, dc, _ in rows
        ]
        model.objects.bulk_create(
            records, update_conflicts=True, unique_fields=["identifier"], update_fields=columns
        )

    with tempfile.TemporaryDirectory() as folder:
        connection.settings_dict["NAME"] = f"{folder}/peer.sqlite3"
        with connection.schema_editor() as editor:
            editor.create_model(model)
        yield upsert
        connection.close()


def peer(url, opensearch, storage):
    """Batches of 1,000 into SQLite and into OpenSearch's bulk API."""
    index = f"{opensearch}/cyclades-benchmark"
    text = {"type": "text", "analyzer": "english"}
    named = {"type": "text", "fields": {"exact": {"type": "keyword"}}}
    mapping = {
        "title": text,
        "description": text,
        "creator": named,
        "subject": named,
        "date": {"type": "keyword"},
    }
    options = {"number_of_replicas": 0, "refresh_interval": "5s"}
    requests.put(
        index, json={"settings": options, "mappings": {"dynamic": False, "properties": mapping}}
    ).raise_for_status()
    try:
        with storage() as upsert:
            start, records = time.perf_counter(), Sickle(url).ListRecords(metadataPrefix="oai_dc")
            while rows := [
                (r.header.identifier, r.metadata, json.dumps(r.metadata))
                for r in islice(records, 1000)
            ]:
                upsert(rows)
                lines = "".join(
                    f'{{"index": {{"_id": "{key}"}}}}\n{text}\n' for key, _, text in rows
                )
                done = requests.post(
                    f"{index}/_bulk",
                    lines.encode(),
                    headers={"Content-Type": "application/x-ndjson"},
                )
                assert done.content.find(b'"errors":false', 0, 100) > 0
            requests.post(f"{index}/_refresh").raise_for_status()
            return time.perf_counter() - start, requests.get(f"{index}/_count").json()["count"]
    finally:
        requests.delete(index)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, action="append", default=[])
    parser.add_argument("--opensearch", help="The address of an OpenSearch of your own.")
    parser.add_argument("--replies", type=Path, help="Repeat the records of these saved replies.")
    options = parser.parse_args()
    listener, ready = socket.create_server(("127.0.0.1", 0)), multiprocessing.Event()
    multiprocessing.Process(
        target=serve, args=[listener, ready, options.replies], daemon=True
    ).start()
    ready.wait()
    base = f"http://127.0.0.1:{listener.getsockname()[1]}"
    if options.opensearch:
        peer(f"{base}/50000", options.opensearch, plain_sql)  # Warms the JVM up.
    for size in options.records:
        with scratch_home() as env:
            cyclades(env, "archive", "add", "bench", f"{base}/{size}", "--delay", 0)
            _, ours, memory = cyclades(env, "harvest")
            found = cyclades(env, "search", "NOT doi:10.0000/none", "--json")[0]
            assert json.loads(found)["count"] == size
        print(f"{size:,} records: Cyclades {ours:.1f} s, peak memory {memory} MB")
        for storage in (django_orm, plain_sql) if options.opensearch else ():
            theirs, count = peer(f"{base}/{size}", options.opensearch, storage)
            assert count == size
            print(f"  peer with {storage.__name__}: {theirs:.1f} s, ratio {theirs / ours:.2f}")


if __name__ == "__main__":
    main()

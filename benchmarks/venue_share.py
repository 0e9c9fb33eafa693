"""The share of harvested articles whose source names a venue and whose BibTeX has it.

Usage: venue_share.py DIRECTORY [--verbose]

DIRECTORY holds recorded OAI-PMH ListRecords replies as .xml files. They are served on loopback,
harvested and exported with the `cyclades` command. Whether a record names a venue is decided from
its XML by a rule that shares no code with the parser, and that errs toward yes. --verbose prints
each miss.
"""

import argparse
import json
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from lxml import etree
from support import cyclades, scratch_home

TOKEN = re.compile(rb"<(\w+:)?resumptionToken[^>]*?(/>|>.*?</(\w+:)?resumptionToken>)", re.DOTALL)
EMPTY_REPLY = '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><{}/></OAI-PMH>'
# These are not part of any venue's name.
NOISE = re.compile(
    r"<?(?:https?://|info:|oai:|www\.)\S+|\[[^\]]*\]\s*$|\b(?:ISSN|ISBN|PMID|doi)\b", re.I
)


def get_values(record, element):
    return [
        " ".join("".join(node.itertext()).split()) for node in record.iterfind(f".//{{*}}{element}")
    ]


def fold_text(text):
    return "".join(filter(str.isalnum, text.casefold()))


def find_venue_texts(record):
    """The values that have words left once the title and all that precedes it are removed."""
    texts = []
    for element in "source", "identifier", "relation", "bibliographicCitation":
        for value in get_values(record, element):
            text = NOISE.sub("", value)
            for title in get_values(record, "title"):
                text = text.rpartition(title)[2] if title else text
            if (element == "source" or " " in value) and re.search(r"[^\W\d_]{3}", text):
                texts.append(text)
    return texts


def read_articles(path):
    """Each live article's venue texts by identifier. "Data from:" marks Dryad's datasets."""
    root = etree.parse(path, etree.XMLParser(recover=True))
    return {
        record.findtext("{*}header/{*}identifier").strip(): find_venue_texts(metadata)
        for record in root.iterfind("{*}ListRecords/{*}record")
        if (metadata := record.find("{*}metadata/{*}dc")) is not None
        and re.search("article", " ".join(get_values(metadata, "type")), re.IGNORECASE)
        and not "".join(get_values(metadata, "title")).startswith("Data from:")
    }


def start_server(paths):
    """Serve the files as the pages of one list, and return its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            body = EMPTY_REPLY.format(query["verb"]).encode()
            if query["verb"] == "ListRecords":
                index = int(query.get("resumptionToken", 0))
                token = index + 1 if index + 1 < len(paths) else ""
                element = f'<resumptionToken completeListSize="1">{token}</resumptionToken>'
                page = TOKEN.sub(b"", paths[index].read_bytes())
                body = re.sub(rb"(?=</(\w+:)?ListRecords>)", element.encode(), page)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/oai"


def export_venues(url):
    """By OAI identifier, the venue of each record whose BibTeX entry has one."""
    with scratch_home() as environment:
        cyclades(environment, "archive", "add", "recorded", url, "--delay", 0)
        cyclades(environment, "harvest")
        items = json.loads(cyclades(environment, "export", "--to", "csl-json")[0])
        bibtex = cyclades(environment, "export", "--to", "bibtex")[0]
    entries = re.split(r"^@", bibtex, flags=re.MULTILINE)[1:]
    return {
        item["archive_location"]: item["container-title"]
        for item, entry in zip(items, entries, strict=True)
        if re.search(r"^  (?:journal|booktitle) = \{.", entry, re.MULTILINE)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    articles = {path: read_articles(path) for path in sorted(arguments.directory.glob("*.xml"))}
    paths = [path for path in articles if articles[path]]
    if not paths:
        parser.error(f"{arguments.directory} has no oai_dc reply with articles.")
    venues, total = export_venues(start_server(paths)), Counter()
    for path in paths:
        counts = Counter(articles=len(articles[path]))
        for identifier, texts in articles[path].items():
            if not texts:
                continue
            venue = fold_text(venues.get(identifier, ""))
            is_found = bool(venue) and any(venue in fold_text(text) for text in texts)
            counts.update(named=1, found=int(is_found))
            if arguments.verbose and not is_found:
                print(f"  missed {identifier}: {venues.get(identifier)!r} for {texts}")
        print(f"{path.name}: {counts['found']} of {counts['named']}, {counts['articles']} articles")
        total += counts
    share = total["found"] / max(total["named"], 1)
    print(
        f"Total: {total['found']} of {total['named']} ({share:.1%}), {total['articles']} articles"
    )


if __name__ == "__main__":
    main()

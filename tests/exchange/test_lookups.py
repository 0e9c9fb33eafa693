import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from django.utils import timezone

from core.models import Job
from exchange.imports import lookups
from exchange.models import ImportLine
from harvest.models import HostTurn
from tests.support.bibliographies import harvested, outcomes
from tests.support.portal import stock, work


class Registries(BaseHTTPRequestHandler):
    """doi.org and arXiv's API, as their documentation has them."""

    def do_GET(self):
        address = urlsplit(self.path)
        self.server.asked.append(unquote(self.path))
        if self.server.is_busy:
            self.reply(429, "", {"Retry-After": "3600"})
        elif address.path == "/arxiv":
            self.arxiv(parse_qs(address.query)["id_list"][0].split(","))
        elif "known" in address.path and "csl+json" in self.headers["Accept"]:
            doi = unquote(address.path[1:])
            self.reply(
                200, json.dumps({"title": f"Of {doi}", "DOI": doi, "type": "journal-article"})
            )
        else:
            self.reply(404, "DOI not found")

    def arxiv(self, ids):
        entry = "<entry><id>http://arxiv.org/abs/{0}v1</id><title>Preprint {0}</title></entry>"
        entries = "".join(entry.format(number) for number in ids if not number.endswith("9"))
        self.reply(
            400 if "2101.0000" in ids else 200,
            f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>',
        )

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def registries(settings, monkeypatch):
    monkeypatch.setattr(lookups, "ARXIV_PAUSE", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Registries) as server:
        server.asked, server.is_busy = [], False
        settings.DOI_RESOLVER = f"http://127.0.0.1:{server.server_port}"
        settings.ARXIV_API = f"{settings.DOI_RESOLVER}/arxiv"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def pasted(person, folder, text):
    job = person.call("POST", f"folders/{folder}/identifiers/", {"text": text})
    work()
    return job


def test_the_catalogue_is_asked_first_and_arxiv_once_for_many(owner, registries):
    stock(
        harvested("Here", identifier="doi:10.1000/here"),
        harvested("Too", identifier="https://arxiv.org/abs/2001.00001"),
    )
    text = (
        "https://doi.org/10.1000/HERE arXiv:2001.00001v2\n10.1000/known, 10.1000/typo\n"
        "arxiv.org/pdf/2101.00001.pdf 2101.00002 2101.00009\nSmith 2020"
    )
    job = pasted(owner, folder := owner.folder("Sea"), text)
    assert outcomes(owner, job) == [
        "matched",
        "matched",
        "imported",
        "refused",
        "imported",
        "imported",
        "refused",
        "refused",
    ]
    assert sorted(owner.titles(folder)) == [
        "Here",
        "Of 10.1000/known",
        "Preprint 2101.00001",
        "Preprint 2101.00002",
        "Too",
    ]
    assert len(registries.asked) == 3
    assert (
        outcomes(owner, pasted(owner, folder, "10.1000/known 2101.00002 10.1000/here"))
        == ["matched"] * 3
    )
    assert (len(registries.asked), len(owner.titles(folder)), owner.finds("preprint")) == (3, 5, [])


def test_one_id_that_arxiv_calls_malformed_does_not_fail_the_others(owner, registries):
    job = pasted(owner, owner.folder("Sea"), "2101.00001 2101.0000 2101.00002")
    assert outcomes(owner, job) == ["imported", "refused", "imported"]


def test_a_failed_look_up_keeps_its_identifier_heeds_the_pause_and_is_tried_again(
    owner, registries
):
    registries.is_busy = True
    job = pasted(owner, folder := owner.folder("Sea"), "10.1000/known1 10.1000/known2")
    assert (outcomes(owner, job), len(registries.asked)) == (["waiting"] * 2, 1)
    assert "doi:10.1000/known1" in owner.sees(f"/imports/{job['id']}/")
    registries.is_busy = False
    for model, field in (HostTurn, "not_before"), (ImportLine, "retry_at"), (Job, "run_at"):
        model.objects.update(**{field: timezone.now()})
    work()
    assert owner.call("GET", f"imports/{job['id']}/")["state"] == "complete"
    assert len(owner.titles(folder)) == 2


def test_text_without_identifiers_and_too_many_are_refused(owner):
    route = f"folders/{owner.folder('Sea')}/identifiers/"
    assert "No DOI" in owner.attempt("POST", route, {"text": "Smith 2020"}).text
    assert (
        "at most 2,000"
        in owner.attempt(
            "POST", route, {"text": " ".join(f"10.1000/{n}" for n in range(2001))}
        ).text
    )

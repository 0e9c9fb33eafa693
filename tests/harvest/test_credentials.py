import base64
import logging

import pytest
from django.test import Client
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from harvest.addresses import base_url, redact_url, remove_credentials, resolve_url
from harvest.models import Source
from tests.support.archive import Archive, days_ago, reply
from tests.support.mailbox import text_of
from tests.support.portal import command, work

SECRETS = ("librarian", "hunter2", "k3yv4lue")


def add_credentials(url):
    return url.replace("//", "//librarian:hunter2@") + "?page=oai&ticket=k3yv4lue"


def assert_no_secrets(*texts):
    assert [secret for secret in SECRETS for text in texts if secret in str(text)] == []


def test_credentials_reach_the_archive_and_appear_nowhere(archive, admin, owner, smtp, caplog):
    caplog.set_level(logging.INFO)
    url = add_credentials(archive.url)
    archive.put(1, title="Tides")
    owner.submits("/proposals/", url=url)
    outputs = [owner.sees("/proposals/"), admin.sees("/admin/archives/"), admin.list("proposals/")]
    body = {"name": "A", "url": url, "delay": 0, "is_offered": True}
    outputs.append(created := admin.call("POST", "archives/", body))
    work()
    assert base64.b64decode(archive.headers[0]["Authorization"][6:]) == b"librarian:hunter2"
    assert archive.requests[0]["ticket"] == "k3yv4lue"
    assert "followed" in smtp.to(owner.email)[0]["Subject"]
    archive.on_ListRecords = lambda _: reply('<error code="badArgument">ticket=k3yv4lue</error>')
    for _ in range(4):
        Source.objects.update(next_at=timezone.now())
        work()
    assert "badArgument" in text_of(smtp.to(admin.email)[-1])
    assert_no_secrets(
        *outputs,
        *map(text_of, smtp.to(admin.email) + smtp.to(owner.email)),
        admin.sees("/admin/archives/"),
        admin.sees(f"/admin/archives/{created['id']}/"),
        admin.call("GET", f"archives/{created['id']}/"),
        command("archive", "list"),
        Client().get("/oai", {"verb": "ListRecords", "metadataPrefix": "oai_dc"}).text,
        caplog.text,
    )


def test_masked_credentials_survive_a_save_but_never_move_to_another_server(archive, admin):
    url = add_credentials(archive.url)
    created = admin.call("POST", "archives/", {"name": "A", "url": url, "delay": 0})
    route, masked_url = f"archives/{created['id']}/", created["url"]
    admin.submits(f"/admin/{route}", name="B", url=masked_url, interval_hours=24, delay=0)
    assert (Source.objects.get().archive.name, Source.objects.get().url) == ("B", url)
    page = admin.submits("/admin/archives/try/", url=masked_url, archive=created["id"])
    assert "Example Repository" in page
    assert archive.requests[-1]["ticket"] == "k3yv4lue"
    with Archive() as other:
        moved_url = masked_url.replace(str(archive.port), str(other.port))
        assert admin.status("PATCH", route, {"url": moved_url}) == 400
    admin.call("PATCH", route, {"url": masked_url.replace("/oai?", "/oai2?")})
    assert Source.objects.get().url == url.replace("/oai?", "/oai2?")
    admin.call("PATCH", route, {"url": archive.url})
    assert Source.objects.get().url == archive.url


@pytest.mark.parametrize("password", ["12/hunter2", "#hunter2", "a/hunter2"])
def test_a_password_that_would_be_read_as_a_path_is_refused(admin, password):
    body = {"name": "A", "url": f"http://librarian:{password}@127.0.0.1/oai"}
    response = admin.attempt("POST", "archives/", body)
    assert response.status_code == 400
    assert_no_secrets(response.text)


@given(st.text("abz019-._~!$+", min_size=1), st.text("abz019-._~", min_size=1))
def test_redaction_removes_secrets_and_is_reversible_from_the_stored_url(password, key):
    url = base_url(f"https://user:SECRET{password}@example.org/oai?{key}X=SECRET&SECRET{key}")
    assert "SECRET" not in redact_url(url)
    assert remove_credentials(url) == "https://example.org/oai"
    assert resolve_url(redact_url(url), url) == url


def test_records_are_served_only_once_offered_and_with_provenance(archive, admin, settings):
    def list_records():
        response = Client().get("/oai", {"verb": "ListRecords", "metadataPrefix": "oai_dc"})
        return etree.fromstring(response.content)

    archive.put(1, days_ago(3), title="Tides")
    internal_hosts, settings.INTERNAL_HOSTS = settings.INTERNAL_HOSTS, []
    command("archive", "add", "A", add_credentials(archive.url), "--delay", 0)
    settings.INTERNAL_HOSTS = internal_hosts
    work()
    assert list_records().find("{*}error").get("code") == "noRecordsMatch"
    admin.call("PATCH", f"archives/{Source.objects.get().pk}/", {"is_offered": True})
    assert "Offered to anyone" in admin.sees("/admin/archives/")
    origin = list_records().find(".//{*}record/{*}about/{*}provenance/{*}originDescription")
    assert [child.text for child in origin] == [
        f"{archive.url}?page=oai",
        "oai:example:1",
        days_ago(3),
        "http://www.openarchives.org/OAI/2.0/oai_dc/",
    ]
    assert origin.get("harvestDate").startswith(days_ago(0))

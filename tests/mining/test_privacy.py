"""Pseudonyms, gateways and hidden terms."""

import zipfile
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from folders.models import Event
from mining import tasks
from mining.models import ClientLink, ClientLinkKey, LoggedSearch, OptOut, UserPseudonym
from portal.operations import backup
from tests.support.logs import build_access_line, communities, loaded, mined, table, zebra
from tests.support.portal import work

TOPIC = ["ebb", "flow", "tide"]


def build_visit(address, days_ago=0, terms=TOPIC):
    at = timezone.now() - timedelta(days_ago, minutes=1)
    return "".join(build_access_line(f"/opac-search.pl?q={t}", address, at) for t in terms).encode()


def count_clients():
    return LoggedSearch.objects.values("client").distinct().count()


def load_and_roll_back(admin, content):
    with transaction.atomic():
        loaded(admin, content, last_day="2026-04-01")
        rows = list(LoggedSearch.objects.order_by("pk").values("fingerprint", "session", "client"))
        transaction.set_rollback(True)
    return rows


@pytest.mark.parametrize(
    "build_log",
    [
        lambda address: build_access_line("/opac-search.pl?q=ebb", address).encode(),
        lambda address: zebra([["ebb"]], address=address),
        lambda address: f"session,term,client\n{address},ebb,{address}\n".encode(),
    ],
)
def test_no_stored_value_confirms_a_guessed_address(admin, build_log):
    [stored], [right_guess], [wrong_guess] = (
        load_and_roll_back(admin, build_log(address))
        for address in ("192.0.2.1", "192.0.2.1", "192.0.2.2")
    )
    assert stored["fingerprint"] == right_guess["fingerprint"] == wrong_guess["fingerprint"]
    assert stored["session"] != right_guess["session"]
    assert stored["client"] != right_guess["client"]


@pytest.mark.django_db(transaction=True)
def test_a_backup_omits_the_links_and_their_key(admin, tmp_path):
    loaded(admin, build_visit("192.0.2.1"))
    backup.write(file := tmp_path / "portal.backup")
    with zipfile.ZipFile(file) as archive:
        content = "".join(archive.read(name).decode() for name in archive.namelist())
    link = ClientLink.objects.get()
    assert str(link.pseudonym) in content
    for private_value in link.digest, ClientLinkKey.objects.get().value, "192.0.2.1":
        assert str(private_value) not in content


def test_a_link_lasts_30_days_after_the_clients_last_search(admin, monkeypatch, settings):
    now = timezone.now()

    def advance_to_day(day):
        monkeypatch.setattr(timezone, "now", lambda: now + timedelta(day))
        tasks.expire.function()

    first_log = build_visit("192.0.2.1", days_ago=10)
    loaded(admin, first_log)
    advance_to_day(19)
    settings.SECRET_KEY = "another key"
    loaded(admin, build_visit("192.0.2.1"))
    assert count_clients() == 1
    advance_to_day(48)
    assert ClientLink.objects.count() == 1
    advance_to_day(50)
    assert loaded(admin, first_log)["known"] == 3
    assert (ClientLink.objects.count(), ClientLinkKey.objects.count()) == (0, 0)
    loaded(admin, build_visit("192.0.2.1"))
    assert count_clients() == 2


def test_old_files_loaded_together_share_their_clients_for_a_day(admin, monkeypatch):
    for days_ago in 300, 200, 100:
        loaded(admin, build_visit("192.0.2.1", days_ago))
    assert communities(admin, mined(admin)) == []
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(hours=25))
    tasks.expire.function()
    assert not ClientLink.objects.exists()


def test_a_grown_log_keeps_its_clients_after_the_links_are_lost(admin):
    loaded(admin, first_log := build_visit("192.0.2.1", days_ago=2))
    ClientLink.objects.update(expires_at=timezone.now() + timedelta(365))  # The clock was ahead.
    work()
    assert not ClientLink.objects.exists()
    loaded(admin, first_log + build_visit("192.0.2.1"))
    assert (LoggedSearch.objects.count(), count_clients()) == (6, 1)


def test_a_long_session_id_continues_in_the_next_file(admin):
    for term in TOPIC:
        loaded(admin, f"session,term\n0123456789abcdef,{term}\n".encode())
    assert mined(admin)["findings"]["sessions"] == 1


def test_opting_out_deletes_after_a_change_of_secret_key(owner, teammate, settings):
    for person in owner, teammate:
        person.sees("/search/", q=person.user.full_name)
    settings.SECRET_KEY = "another key"
    owner.page.force_login(owner.user)
    owner.sees("/search/", q="ebb")
    owner.submits("/settings/search-log/", opt_out="on")
    assert [search.terms[0][1] for search in LoggedSearch.objects.all()] == ["Teammate"]
    assert [row.user_id for row in UserPseudonym.objects.all()] == [teammate.id]


def test_an_interrupted_opt_out_is_finished(owner):
    owner.sees("/search/", q="ebb")
    OptOut.objects.create(user=owner.user)
    work()
    assert not LoggedSearch.objects.exists()


@pytest.mark.parametrize(
    ("log", "gateway"),
    [
        (zebra([TOPIC] * 40, address="192.0.2.1"), "192.0.2.1"),
        (zebra([TOPIC] * 40, address="127.0.0.1"), "localhost"),
        (b"".join(build_visit("::1", days_ago) for days_ago in range(40)), "127.0.0.1"),
        (table([TOPIC] * 40, client="frontend"), "frontend"),
    ],
    ids=["zebra", "loopback", "web", "csv"],
)
def test_only_a_declared_client_is_a_gateway(admin, settings, log, gateway):
    assert "CYCLADES_LOG_GATEWAYS" in loaded(admin, log)["advice"][-1]
    assert communities(admin, mined(admin)) == []
    settings.LOG_GATEWAYS = [gateway]
    assert "CYCLADES_LOG_GATEWAYS" not in str(loaded(admin, log)["advice"])
    assert communities(admin, mined(admin)) == [TOPIC]


@pytest.fixture
def vocabulary(admin):
    loaded(admin, zebra([["jane roe", "jane roe trust", "tide"]] * 3))
    run = mined(admin)
    return {"run": run["id"], **admin.list(f"mining/runs/{run['id']}/vocabularies/")[0]}


def create_community(admin, vocabulary):
    return admin.call("POST", f"mining/vocabularies/{vocabulary['id']}/")["community"]


def get_community_texts(person, folder_id):
    folder = person.call("GET", f"folders/{folder_id}/")
    [item] = person.list(f"folders/{folder_id}/items/")
    return folder["name"], folder["description"], item["query"]


def test_a_hidden_term_leaves_the_community_even_after_its_run_is_deleted(admin, owner, vocabulary):
    folder_id = create_community(admin, vocabulary)
    owner.call("POST", f"folders/{folder_id}/join/")
    original = get_community_texts(owner, folder_id)
    copy_folder_id = owner.folder("Own")
    copy = {"query": original[2], "title": "Records on its vocabulary"}
    owner.call("POST", f"folders/{copy_folder_id}/items/", copy)
    admin.call("DELETE", f"mining/runs/{vocabulary['run']}/")
    hidden = admin.call("POST", "mining/hidden-terms/", {"term": "TIDE"})
    assert get_community_texts(owner, folder_id) == (
        "jane roe, jane roe trust",
        "For people who search for jane roe, jane roe trust.",
        '"jane roe" OR "jane roe trust"',
    )
    assert "tide" not in get_community_texts(owner, copy_folder_id)[2]
    assert "tide" not in str(list(Event.objects.values()))
    assert owner.list(f"folders/{folder_id}/items/", q="tide") == []
    admin.call("DELETE", f"mining/hidden-terms/{hidden['id']}/")
    assert get_community_texts(owner, folder_id) == original


def test_a_hidden_term_is_redacted_in_typed_texts(admin, vocabulary):
    admin.call("PATCH", f"mining/vocabularies/{vocabulary['id']}/", {"name": "On Jane Roe"})
    folder_id = create_community(admin, vocabulary)
    edit = {"description": "Jane Roe, and the Jane Roe Trust.", "version": 1}
    admin.call("PATCH", f"folders/{folder_id}/", edit)
    admin.submits("/admin/mining/hidden-terms/", term="jane roe")
    assert get_community_texts(admin, folder_id) == (
        "On …",
        "…, and the Jane Roe Trust.",
        '"jane roe trust" OR tide',
    )
    for format_name in "csv", "graphml", "solr":
        export = admin.attempt("GET", f"mining/runs/{vocabulary['run']}/export/", to=format_name)
        assert b"jane roe" not in export.getvalue().lower().replace(b"jane roe trust", b"")


def test_a_community_whose_terms_are_all_hidden_still_opens(admin, vocabulary):
    folder_id = create_community(admin, vocabulary)
    for term, _ in vocabulary["terms"]:
        admin.call("POST", "mining/hidden-terms/", {"term": term})
    assert get_community_texts(admin, folder_id) == ("…", "For people who search for ….", "")
    assert "jane" not in admin.sees(f"/folders/{folder_id}/")


def test_a_hidden_term_leaves_failed_searches_of_several_terms(admin):
    log = zebra([["x"]] * 3, hits=0).replace(b'@attr 1=21 "x"', b'@not salt "a + b"')
    loaded(admin, log)
    run = mined(admin)
    assert run["findings"]["found_nothing"] == [["salt + NOT a + b", 3]]
    admin.call("POST", "mining/hidden-terms/", {"term": "a + b"})
    assert admin.call("GET", f"mining/runs/{run['id']}/")["findings"]["found_nothing"] == []

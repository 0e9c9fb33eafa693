import json
from unittest.mock import Mock

import pytest
from django.apps import apps

from catalog import store
from catalog.models import Record
from core import jobs
from core.errors import Refused
from core.models import Job
from exchange.imports import running, services
from folders.models import Deletion
from tests.support.bibliographies import (
    KELP,
    LIBRARY,
    REEFS,
    exported,
    harvested,
    imported,
    outcomes,
)
from tests.support.portal import command, stock, work
from tests.support.references import offer_archives


def contents():
    names = "Folder", "Item", "Tag", "Annotation", "Citation"
    return {name: apps.get_model("folders", name).objects.count() for name in names}


def test_a_preview_changes_nothing_and_the_report_accounts_for_every_entry(owner):
    [kelp], folder = stock(harvested(KELP.upper())), owner.folder("Sea")
    job = imported(owner, folder, LIBRARY + "@misc{,}\n", preview=True)
    assert (job["state"], owner.titles(folder)) == ("preview", [])
    assert outcomes(owner, job) == ["imported", "matched", "imported", "refused"]
    owner.call("POST", f"imports/{job['id']}/")
    work()
    assert owner.list(f"imports/{job['id']}/lines/", outcome="refused")[0]["line"] == 16
    reefs, book, _ = owner.list(f"folders/{folder}/items/", sort="oldest")
    assert (book["record"]["id"], reefs["record"]["private"]) == (kelp, True)
    assert (reefs["tags"], reefs["record"]["doi"]) == (["coral", "heat stress"], "10.1000/reef")
    assert owner.list(f"items/{reefs['id']}/annotations/")[0]["text"] == "Read section three"
    by_name = {each["name"]: each for each in owner.list("folders/")}
    assert by_name["Warm"]["parent"] == by_name["Seas"]["id"]
    assert owner.titles(by_name["Warm"]["id"]) == [REEFS]
    for query in "symbiont", "year:2020", "doi:10.1000/reef", "heat stress NOT kelp":
        assert owner.titles(folder, q=query) == [REEFS]


def test_the_same_file_again_adds_nothing_and_a_changed_one_only_its_changes(owner):
    folder = owner.folder("Sea")
    imported(owner, folder, LIBRARY)
    before = contents(), Record.objects.count()
    assert outcomes(owner, imported(owner, folder, LIBRARY.encode("utf-16"))) == ["matched"] * 3
    assert (contents(), Record.objects.count()) == before
    again = imported(
        owner, folder, LIBRARY.replace("Coral,", "Coral, Lagoon,").replace("three", "four")
    )
    assert len(owner.titles(folder)) == 3
    assert owner.titles(folder, tag="lagoon") == [REEFS]
    owner.call("DELETE", f"imports/{again['id']}/")
    assert contents() == before[0]


def test_one_work_under_two_keys_is_one_item_that_bibtex_can_cite_by_either(owner, monkeypatch):
    monkeypatch.setattr(running, "BATCH", 1)
    folder, entry = owner.folder("Sea"), f"title = {{{KELP}}}, author = {{Syros, E.}}, year = 2018"
    job = imported(owner, folder, f"@book{{one, {entry}}}\n@book{{two, {entry}, keywords = {{x}}}}")
    assert (outcomes(owner, job), owner.titles(folder, tag="x")) == (
        ["imported", "matched"],
        [KELP],
    )
    text = exported(owner, folder, "bibtex")
    assert "@book{one," in text
    assert "@book{two," in text
    assert exported(owner, folder, "ris").count("TY  - ") == 1


def test_undo_takes_all_of_it_to_the_trash_but_spares_what_others_annotated(
    owner, teammate, project
):
    job = imported(owner, project, LIBRARY)
    teammate.annotate(teammate.list(f"folders/{project}/items/", q="kelp")[0]["id"], "Mine")
    assert "1 stays, because" in owner.submits(f"/imports/{job['id']}/undo/")
    assert owner.titles(project) == [KELP]
    assert [each["name"] for each in owner.list("folders/")] == ["Home", "Expedition"]
    [entry] = [each for each in owner.list("trash/") if "2 imported" in each["subject"]]
    owner.call("POST", f"trash/{entry['id']}/")
    assert owner.titles(project, tag="coral") == [REEFS]


def test_what_a_user_brings_is_seen_only_through_the_folder_and_goes_with_it(
    owner, stranger, admin
):
    folder = owner.folder("Sea")
    job = imported(owner, folder, LIBRARY)
    record = owner.list(f"folders/{folder}/items/", q="reef")[0]["record"]["id"]
    assert owner.status("GET", f"records/{record}/") == 200
    for other in stranger, admin:
        for route in f"records/{record}/", f"records/{record}/similar/":
            assert other.status("GET", route) == other.page.get(f"/{route}").status_code == 404
        assert (
            other.status("POST", f"folders/{other.folder('Mine')}/items/", {"record": record})
            == 400
        )
        assert other.finds("") == other.list("archives/") == other.list("imports/") == []
    assert json.loads(command("export", "--to", "csl-json")) == []
    assert REEFS not in admin.sees("/oai", verb="ListRecords", metadataPrefix="oai_dc")
    owner.call("DELETE", f"imports/{job['id']}/")
    Deletion.objects.all().delete()
    work()
    assert not Record.objects.exists()


def test_an_imported_library_gets_recommendations(owner):
    stock(
        "Reef corals under thermal stress", "Medieval coins", harvested(REEFS, "Naxos, Ada", "2020")
    )
    imported(owner, folder := owner.folder("Anything"), LIBRARY.replace("2020", "2019"))
    assert [each["title"] for each in owner.recommended(folder)] == [
        "Reef corals under thermal stress"
    ]


@pytest.mark.parametrize("to", ["bibtex", "ris", "csl-json", "csv"])
def test_a_tree_comes_back_whole_through_each_format(owner, to):
    first, second = owner.folder("First"), owner.folder("Second")
    imported(owner, first, LIBRARY)
    imported(owner, second, exported(owner, first, to, subfolders=True))
    text = exported(owner, second, "bibtex", subfolders=True)
    assert text == exported(owner, first, "bibtex", subfolders=True)
    assert all(
        part in text
        for part in (
            "{naxos20,",
            "shelf = {B12}",
            "secret.pdf",
            "section three",
            "Heat Stress",
            "Warm",
        )
    )


def test_a_selection_and_a_search_are_exported(owner):
    one, _ = records = stock(
        harvested("Tides", source="Sea Letters; Vol. 3 No. 2 (2018); 11-20"), "Moons"
    )
    item = owner.file(folder := owner.folder("Sky", records), one)
    sent = owner.page.post(
        f"/folders/{folder}/bibliography/", {"format": "csl-json", "items": item}
    )
    found = owner.attempt("GET", "records/export/", q="tides", to="csl-json")
    for reply in sent, found:
        [entry] = json.loads(reply.getvalue())
        assert (entry["title"], entry["container-title"], entry["page"]) == (
            "Tides",
            "Sea Letters",
            "11-20",
        )
    assert owner.call("GET", f"records/{one}/citations/")["apa"].startswith(
        "Syros, E. (2018). Tides."
    )


def test_the_bib_link_is_stable_has_no_notes_and_ends_with_its_makers_access(
    owner, teammate, project, client
):
    imported(owner, project, LIBRARY)
    first, _ = (
        owner.file(project, pk) for pk in stock(harvested("Tides I"), harvested("Tides II"))
    )
    offer_archives()
    url = teammate.call("PUT", f"folders/{project}/bib-link/")["url"]
    text = client.get(url).text
    assert "@article{naxos20," in text
    assert not any(private in text for private in ("secret", "section three", "B12", "Heat Stress"))
    last = text[text.rindex("@") :]
    owner.call("DELETE", f"items/{first}/")
    assert client.get(url).text.endswith(last)
    teammate.call("POST", f"folders/{project}/leave/")
    own = owner.call("PUT", f"folders/{project}/bib-link/")["url"]
    owner.call("DELETE", f"folders/{project}/bib-link/")
    assert client.get(url).status_code == client.get(own).status_code == 404


def test_a_correction_reaches_nobody_outside_the_folder(owner, teammate, project):
    form = {
        "title": "Tydes",
        "type": "book",
        "author": "Naxos, Ada\nSea Institute,",
        "issued": "2001",
    }
    owner.submits(f"/folders/{project}/type-in/", **form)
    [typed], [shared] = owner.list(f"folders/{project}/items/"), stock("Moons")
    assert typed["record"]["creators"] == ["Naxos, Ada", "Sea Institute"]
    own = teammate.folder("Own", [typed["record"]["id"], shared])
    owner.annotate(typed["id"], "Stays")
    owner.submits(f"/items/{typed['id']}/description/", **form | {"title": "Tides", "version": 1})
    owner.call(
        "PUT", f"items/{owner.file(project, shared)}/description/", {"csl": {"title": "Moon"}}
    )
    assert (owner.titles(project), teammate.titles(own)) == (["Moon", "Tides"], ["Moons", "Tydes"])
    assert owner.finds("moons") == ["Moons"]
    assert owner.call("GET", f"items/{typed['id']}/")["annotation_count"] == 1
    assert (
        owner.status(
            "PUT", f"items/{typed['id']}/description/", {"csl": {"title": "Late"}, "version": 1}
        )
        == 409
    )


def test_an_admin_loads_a_file_as_an_archive_without_its_notes(admin, owner):
    imported(admin, None, LIBRARY, name="Shelf")
    assert owner.finds("subject:coral") == [REEFS]
    assert outcomes(admin, imported(admin, None, LIBRARY, name="shelf")) == ["matched"] * 3
    text = command("export", "--archive", "Shelf", "--to", "bibtex")
    assert "Sea Letters" in text
    assert "secret" not in text
    assert "section three" not in text


def undone(admin, job):
    admin.call("DELETE", f"imports/{job['id']}/")
    work()
    return admin.call("GET", f"imports/{job['id']}/")["state"] == "undone"


def test_undoing_an_earlier_file_drops_only_what_the_later_ones_lack(admin, owner):
    mended = LIBRARY.replace("Editorial", "Preface")
    elsewhere = imported(admin, None, "@misc{a, title = {Editorial}}", name="Attic")
    first, second, third = (
        imported(admin, None, t, name="Shelf") for t in (LIBRARY, mended, mended)
    )
    assert undone(admin, first)
    assert sorted(owner.finds("")) == ["Editorial", KELP, "Preface", REEFS]
    assert undone(admin, elsewhere)
    assert undone(admin, second)
    assert sorted(owner.finds("")) == [KELP, "Preface", REEFS]
    assert undone(admin, third)
    assert owner.finds("") == []


def test_a_preview_brings_back_what_was_undone_before_it_is_confirmed(admin, owner):
    first = imported(admin, None, LIBRARY, name="Shelf")
    second = imported(admin, None, LIBRARY, name="Shelf", preview=True)
    assert undone(admin, first)
    assert owner.finds("") == []
    admin.call("POST", f"imports/{second['id']}/")
    work()
    assert len(owner.finds("")) == 3
    assert outcomes(admin, second) == ["imported"] * 3


def test_an_undo_in_the_catalogue_shows_its_progress_and_can_go_on(admin, owner, monkeypatch):
    job = imported(admin, None, LIBRARY, name="Shelf")
    page = f"/imports/{job['id']}/"
    monkeypatch.setattr(store, "BATCH", 1)
    assert "Taking its records out" in admin.submits(f"{page}undo/")
    with pytest.raises(jobs.Later):
        running.advance(job["id"], Mock(side_effect=jobs.Later))
    assert 'max="3" value="1"' in admin.sees(page)
    Job.objects.all().delete()  # As if it had failed for good.
    services.tidy_up()
    work()
    assert len(owner.finds("")) == 2
    assert "partly undone" in admin.sees(page)
    assert undone(admin, job)
    assert owner.finds("") == []


def test_the_command_imports_and_exports_and_names_a_cause(owner, tmp_path, settings):
    (path := tmp_path / "library").write_text(LIBRARY)
    place = "--folder", owner.folder("Sea"), "--user", owner.email
    assert "no preview" in command("import", path, *place, "--preview")
    assert command("import", path, *place) == "BibTeX: 3 imported, 0 matched, 0 refused\n"
    assert command("export", *place, "--to", "ris").count("TY  - ") == 3
    path.write_bytes(b"%PDF-1.7")
    with pytest.raises(Refused, match="This is a PDF"):
        command("import", path, *place)
    assert list((settings.MEDIA_ROOT / "imports").iterdir()) == []


def test_a_changed_entry_updates_the_page_and_the_export_but_not_a_correction(owner):
    imported(owner, folder := owner.folder("Sea"), LIBRARY)
    route = f"items/{owner.list(f'folders/{folder}/items/', q='reef')[0]['id']}/"
    csl = owner.call("GET", f"{route}description/")["csl"]
    owner.call("PUT", f"{route}description/", {"csl": csl | {"volume": "9"}})
    imported(owner, folder, LIBRARY.replace("Symbionts adapt", "Symbionts move"))
    assert owner.call("GET", route)["record"]["abstract"] == "Symbionts move."
    entry = json.loads(exported(owner, folder, "csl-json"))[0]
    assert (entry["volume"], entry["abstract"]) == ("9", "Symbionts move.")


def test_a_repeated_key_never_passes_to_another_work_and_a_filed_copy_keeps_its_key(owner, client):
    imported(owner, folder := owner.folder("Sea"), "@misc{k, title={Ebb}}\n@misc{k, title={Flow}}")
    url = owner.call("PUT", f"folders/{folder}/bib-link/")["url"]
    text, (flow, ebb) = client.get(url).text, owner.list(f"folders/{folder}/items/")
    owner.call("DELETE", f"items/{ebb['id']}/")
    assert client.get(url).text.strip() == text[text.rindex("@") :].strip()
    assert "@misc{k-2," in exported(owner, owner.folder("Other", [flow["record"]["id"]]), "bibtex")


def test_a_folders_own_export_adds_nothing_and_a_later_import_inherits_what_it_shares(owner):
    first = imported(owner, folder := owner.folder("Sea"), LIBRARY)
    second = imported(owner, folder, exported(owner, folder, "ris"))
    assert outcomes(owner, second) == ["matched"] * 3
    for job, left in (first, 3), (second, 0):
        owner.call("DELETE", f"imports/{job['id']}/")
        assert len(owner.titles(folder)) == left


def test_a_typed_address_must_be_one(owner, project):
    form, page = {"title": "Tides", "type": "book"}, f"/folders/{project}/type-in/"
    assert "Enter a valid URL" in owner.submits(page, **form, URL="nope")
    assert "https://example.org/a" in owner.submits(page, **form, URL="example.org/a")

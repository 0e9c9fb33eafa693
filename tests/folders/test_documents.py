import os

import pytest

from tests.support.portal import work

PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 100]/Contents 4 0 R"
    b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 45>>stream\nBT /F 12 Tf 9 50 Td (Obsidian blades) Tj ET  \n"
    b"endstream endobj\n"
    b"trailer<</Root 1 0 R>>"
)
PROSE = "Les fouilles de l'été ont livré à côté du musée une lame d'obsidian très bien conservée."


def found(person, query):
    return [match["kind"] for match in person.list("search/", q=query)]


def test_versions_are_kept_and_the_latest_is_searchable(owner, teammate, stranger, project):
    item = owner.upload(f"folders/{project}/documents/", b"<script>first draft", "a.html").json()[
        "id"
    ]
    teammate.upload(f"items/{item}/versions/", PDF, "b.pdf")
    work()
    assert (found(owner, "obsidian blade"), found(owner, "draft")) == (["document"], [])
    assert found(stranger, "obsidian") == []
    download = teammate.page.get(f"/items/{item}/versions/1/")
    assert download.getvalue() == b"<script>first draft"
    assert download["Content-Disposition"] == 'attachment; filename="a.html"'
    assert download["Content-Security-Policy"].startswith("sandbox")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_plain_text_is_searchable_however_it_was_saved(owner, project, encoding):
    owner.upload(f"folders/{project}/documents/", ("Rien. " * 2000 + PROSE).encode(encoding))
    work()
    assert found(owner, '"musee une lame"') == ["document"]
    assert "<mark>musée</mark>" in owner.sees("/search/folders/", q="musee")


@pytest.mark.parametrize("content", [b"", b"%PDF-1.4 torn", bytes(range(256)) * 9])
def test_any_file_can_be_kept(owner, project, content):
    assert owner.upload(f"folders/{project}/documents/", content).status_code == 201
    work()


def test_the_size_limit_the_quota_and_the_kind_of_folder(owner, project, settings):
    settings.MAX_UPLOAD_BYTES, settings.PROJECT_QUOTA_BYTES = 1000, 1500
    route = f"folders/{project}/documents/"
    assert "at most" in owner.upload(route, bytes(1001)).text
    assert owner.upload(route, bytes(2 << 20)).status_code == 413
    item = owner.upload(route, bytes(900)).json()["id"]
    assert "left" in owner.upload(route, bytes(900)).text
    assert owner.status("POST", f"folders/{project}/copy-here/", {"items": [item]}) == 400
    private = owner.folder("Private")
    assert "Only project folders" in owner.upload(f"folders/{private}/documents/", b"x").text
    assert owner.status("POST", f"folders/{private}/move-here/", {"items": [item]}) == 400
    assert len(owner.titles(project)) == len(list(settings.MEDIA_ROOT.glob("*/*"))) == 1


def test_a_file_goes_only_with_its_last_copy(owner, project, settings):
    item = owner.upload(f"folders/{project}/documents/", b"obsidian").json()["id"]
    owner.call("POST", f"folders/{project}/copy-here/", {"items": [item]})
    work()
    assert found(owner, "obsidian") == ["document"] * 2
    [file] = settings.MEDIA_ROOT.glob("*/*")
    os.utime(file, (0, 0))
    for held in owner.list(f"folders/{project}/items/"):
        assert file.exists()
        owner.call("DELETE", f"items/{held['id']}/")
        owner.call("DELETE", f"trash/{owner.list('trash/')[0]['id']}/")
        work()
    assert not file.exists()

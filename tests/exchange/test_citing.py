import pytest

from bibliography.citations import processor
from tests.support.citation_styles import make_style
from tests.support.portal import stock

TITLE_ONLY = '<text variable="title" font-style="italic" suffix="!"/>'


def add_book(user, folder_id, title, family="Tesk"):
    description = {
        "type": "book",
        "title": title,
        "author": [{"family": family, "given": "Ada"}],
        "issued": {"date-parts": [[2020]]},
    }
    return user.call("POST", f"folders/{folder_id}/records/", {"csl": description})["id"]


def get_texts(user, folder_id, **query):
    return [citation["text"] for citation in user.list(f"folders/{folder_id}/citations/", **query)]


def test_an_item_a_selection_and_a_folder_in_a_style_chosen_by_name(owner):
    folder_id = owner.folder("Eels")
    weirs = add_book(owner, folder_id, "Weirs & <dams")
    add_book(owner, folder_id, "Ponds", family="Orr")
    add_book(owner, owner.folder("Young", parent=folder_id), "Elvers")
    owner.link(folder_id)

    assert owner.list("citation-styles/", q="NATURE")[0] == {"name": "nature", "title": "Nature"}
    assert owner.call("GET", f"items/{weirs}/citations/", style="nature") == {
        "nature": "Tesk, A. Weirs & <Dams. (2020)."
    }
    assert get_texts(owner, folder_id, subfolders=True) == [
        "Orr, A. (2020). Ponds.",
        "Tesk, A. (2020a). Elvers.",
        "Tesk, A. (2020b). Weirs & <dams.",
    ]
    assert get_texts(owner, folder_id, item=weirs, style="ieee") == [
        "[1] A. Tesk, Weirs & <dams. 2020."
    ]
    page = owner.submits(f"/folders/{folder_id}/citations/", items=weirs)
    assert "<i>Weirs &amp; &lt;dams</i>" in page
    assert "Orr, A." not in page
    assert "2 references" in owner.sees(f"/folders/{folder_id}/citations/")


def test_a_harvested_record_is_cited_with_its_journal_and_without_its_archive(owner):
    article = {"title": "Eels", "creator": "Tesk, Ada", "date": "2020", "type": "article"}
    [record_id] = stock(article | {"source": "River Notes; Vol. 4 No. 2 (2020); 3-9"})
    expected = "Tesk, A. (2020). Eels. River Notes, 4(2), 3–9."
    assert owner.call("GET", f"records/{record_id}/citations/")["apa"] == expected
    folder_id = owner.folder("Eels", [record_id])
    letter = {
        "type": "manuscript",
        "title": "Letter",
        "archive": "Fen",
        "archive_location": "Box 3",
    }
    owner.call("POST", f"folders/{folder_id}/records/", {"csl": letter})
    letter_text, article_text = get_texts(owner, folder_id)
    assert (article_text, "Box 3" in letter_text) == (expected, True)


def test_a_chosen_style_shows_under_cite_until_it_is_removed(owner, stranger):
    item_id = add_book(owner, owner.folder("Eels"), "Weirs")
    styles_page = "/settings/citation-styles/"
    assert 'value="nature-methods"' in owner.sees(styles_page, name="nature meth")
    assert "Added “Nature Methods”" in owner.submits(styles_page, add="nature-methods")
    assert "among your styles already" in owner.submits(styles_page, add="nature-methods")
    assert "among your styles already" in owner.submits(styles_page, add="apa")
    assert "Tesk, A. <i>Weirs</i>. (2020)." in owner.sees(f"/items/{item_id}/citations/")
    assert len(stranger.list("citation-styles/")) == 4
    owner.call("DELETE", "citation-styles/nature-methods/")
    assert owner.status("DELETE", "citation-styles/nature-methods/") == 400
    assert "Nature" not in owner.sees(f"/items/{item_id}/citations/")


def test_an_uploaded_style_is_private_and_can_be_replaced(owner, teammate, project):
    add_book(owner, project, "Weirs")
    uploaded = owner.upload("citation-styles/", make_style(TITLE_ONLY), "lab.csl")
    assert (uploaded.status_code, uploaded.json()["name"]) == (201, "uploaded-lab-style")
    assert owner.list(f"folders/{project}/citations/", style="uploaded-lab-style") == [
        {"text": "Weirs!", "html": "<i>Weirs</i>!"}
    ]
    assert (
        teammate.status("GET", f"folders/{project}/citations/", style="uploaded-lab-style") == 400
    )

    markup = make_style('<text variable="title" prefix="&lt;script&gt;é"/>')
    latin_1 = markup.decode().replace("utf-8", "iso-8859-1").encode("latin-1")
    assert owner.upload("citation-styles/", latin_1).status_code == 200
    assert "&lt;script&gt;éWeirs" in owner.sees(f"/folders/{project}/citations/")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"@book{a}", "not XML"),
        (b"<html/>", "not a CSL style"),
        (make_style("<txet/>"), "Line 5"),
        (make_style('<text macro="a"/>', '<macro name="a"><text macro="a"/></macro>'), "cannot"),
        (make_style('<text macro="missing"/>'), "cannot format"),
        (
            make_style(TITLE_ONLY).replace(b"<style", b'<!DOCTYPE s [<!ENTITY a "b">]><style'),
            "not a",
        ),
        (make_style(TITLE_ONLY) + b" " * 500_000, "at most 500 kB"),
    ],
    ids=["text", "html", "typo", "recursion", "missing macro", "entity", "size"],
)
def test_a_faulty_style_is_refused_with_its_reason(owner, content, reason):
    response = owner.upload("citation-styles/", content)
    assert (response.status_code, len(owner.list("citation-styles/"))) == (400, 4)
    assert reason in response.json()["detail"]


def test_an_unknown_style_and_too_many_references_are_explained(owner, monkeypatch):
    folder_id = owner.folder("Eels")
    for title in "Weirs", "Ponds":
        add_book(owner, folder_id, title)
    page = f"/folders/{folder_id}/citations/"
    assert "no citation style named “../apa”" in owner.sees(page, style="../apa")
    assert "no citation style named" in owner.sees(page, style="a\0")
    monkeypatch.setattr(processor, "MAX_ENTRIES", 1)
    assert "at most 1 references" in owner.sees(page)

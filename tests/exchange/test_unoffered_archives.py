"""Nothing from an archive leaves without sign-in until an admin offers that archive."""

import pytest
from django.test import Client

from tests.support.bibliographies import KELP, exported, harvested, imported
from tests.support.portal import stock, work
from tests.support.references import (
    FORMATS,
    correct_item,
    find_item,
    get_link_text,
    offer_archives,
)

ABSTRACT = "Quillwort is confidential."
INTERNAL = harvested(KELP, description=ABSTRACT, identifier="https://intranet.example/7")


def get_anonymous_texts(person, folder):
    publication = person.call("PUT", f"folders/{folder}/publication/", {"oai_set": True})
    work()
    query = {"verb": "ListRecords", "metadataPrefix": "oai_dc", "set": f"folder-{folder}"}
    return {
        "oai": Client().get("/oai", query).text,
        "page": Client().get(publication["url"]).text,
        "feed": Client().get(publication["feed"]).text,
        "link": get_link_text(person, folder),
    }


def assert_withheld(person, folder, *secrets):
    for route, text in get_anonymous_texts(person, folder).items():
        for secret in secrets or (ABSTRACT, "kelp forests", "intranet"):
            assert secret not in text, route


def test_a_saved_record_is_withheld_with_a_notice_until_its_archive_is_offered(owner):
    folder = owner.folder("Sea", stock(INTERNAL, archive="Intranet"))
    assert_withheld(owner, folder, ABSTRACT, "kelp forests", "Intranet")
    texts = get_anonymous_texts(owner, folder)
    assert texts["link"].startswith("% References left out: 1.")
    assert "1 more record is left out" in texts["page"]
    assert "1 record is left out" in texts["feed"]
    for page in "bibliography", "settings":
        assert "leaves out 1 work from Intranet" in owner.sees(f"/folders/{folder}/{page}/")
    for route in "publication", "bib-link":
        assert owner.call("GET", f"folders/{folder}/{route}/")["withheld"] == 1
    offer_archives("Intranet")
    for route, text in get_anonymous_texts(owner, folder).items():
        assert ABSTRACT in text, route
        assert "left out" not in text, route


def test_a_correction_and_its_copies_stay_withheld(owner, project):
    item = owner.file(folder := owner.folder("Sea"), stock(INTERNAL)[0])
    correction = {"csl": {"title": "Other kelp forests", "abstract": ABSTRACT}}
    owner.call("PUT", f"items/{item}/description/", correction)
    owner.call("POST", f"folders/{project}/copy-here/", {"items": [item]})
    for each in folder, project:
        assert owner.titles(each) == ["Other kelp forests"]
        assert_withheld(owner, each)


@pytest.mark.parametrize("to", FORMATS)
def test_a_reimported_export_stays_withheld(owner, project, to):
    folder = owner.folder("Sea", stock(INTERNAL))
    correct_item(owner, find_item(owner, folder, KELP), title="Unmatched kelp forests")
    imported(owner, project, exported(owner, folder, to))
    assert owner.titles(project) == ["Unmatched kelp forests"]
    assert_withheld(owner, project)


@pytest.mark.parametrize("is_harvested_first", [True, False])
def test_a_users_own_entry_is_served_without_the_archives_abstract(owner, is_harvested_first):
    folder = owner.folder("Sea")
    abstract = "" if is_harvested_first else ABSTRACT
    entry = (
        f"@book{{own, title={{{KELP}}}, author={{Syros, E.}}, year=2018, abstract={{{abstract}}}}}"
    )
    if is_harvested_first:
        stock(INTERNAL)
    imported(owner, folder, entry)
    if not is_harvested_first:
        stock(INTERNAL)
    assert_withheld(owner, folder, ABSTRACT, "intranet")
    assert "@book{own," in get_link_text(owner, folder)
    assert ABSTRACT in exported(owner, folder, "ris")


def test_an_alert_feed_shows_only_the_offered_copy_of_a_joined_work(owner):
    stock(INTERNAL, "Secret kelp forests", archive="Intranet")
    saved = owner.call("POST", f"folders/{owner.folder('Sea')}/items/", {"query": "kelp"})
    url = owner.call("PUT", f"items/{saved['id']}/alert/", {"feed": True})["feed_url"]
    assert "<entry>" not in Client().get(url).text
    stock(harvested(KELP, description="An open abstract."), archive="Open")
    offer_archives("Open")
    work()
    feed = Client().get(url).text
    assert (feed.count("<entry>"), "An open abstract." in feed) == (1, True)
    assert not any(secret in feed for secret in (ABSTRACT, "Secret", "intranet"))
    assert "need a sign-in are left out" in feed

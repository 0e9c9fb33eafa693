from django.test import Client
from lxml import etree

from tests.support.portal import stock
from tests.support.references import offer_archives


def test_a_published_folder_shows_its_records_and_nothing_else(owner, teammate, stranger, project):
    [record] = stock(
        {"title": "Tides & <moons>", "description": "x < y", "identifier": "https://a.example/1"}
    )
    offer_archives()
    item = teammate.file(project, record)
    teammate.annotate(item, "quillwort")
    teammate.call("PATCH", f"items/{item}/", {"tags": ["quillwort"]})
    teammate.link(project, "quillwort")
    owner.folder("quillwort", stock("quillwort"), parent=project)
    published = owner.call("PUT", f"folders/{project}/publication/")
    page, feed = (Client().get(published[key]) for key in ("url", "feed"))
    assert "Tides &amp; &lt;moons&gt;" in page.text
    titles = etree.fromstring(feed.content).findall(".//{*}title")
    assert [title.text for title in titles] == ["Expedition", "Tides & <moons>"]
    assert not any(word in page.text + feed.text for word in ("quillwort", "Teammate", "Owner"))

    assert stranger.status("GET", f"people/{owner.id}/") == 404
    owner.call("PUT", f"folders/{project}/publication/", {"on_profile": True})
    assert stranger.call("GET", f"people/{owner.id}/")["published"][0]["url"] == published["url"]

    owner.call("DELETE", f"folders/{project}/publication/")
    assert owner.call("PUT", f"folders/{project}/publication/")["url"] != published["url"]
    assert Client().get(published["url"]).status_code == 404


def test_deleting_or_restricting_a_folder_takes_it_off_the_air(owner, project):
    deleted, restricted = (owner.folder(name, parent=project) for name in "AB")
    urls = [owner.call("PUT", f"folders/{pk}/publication/")["url"] for pk in (deleted, restricted)]
    owner.call("DELETE", f"folders/{deleted}/")
    owner.call("PUT", f"folders/{restricted}/restriction/", {"admitted": []})
    assert [Client().get(url).status_code for url in urls] == [404, 404]
    assert owner.status("PUT", f"folders/{restricted}/publication/") == 400

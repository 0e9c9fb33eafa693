"""Every key that a link of release 0.1.0 served stays with its work. See citation_keys/."""

import json
from pathlib import Path

FIXTURE_DIRECTORY = Path(__file__).parent / "citation_keys"

READ_LINKS = """
import json
from django.conf import settings
from django.test import Client
from accounts.models import User
from tests.support.references import get_titles_by_key, offer_archives

settings.ALLOWED_HOSTS = ["*"]
stored = json.load(open({path!r}))
thesis = stored["links"]["thesis"]
client = Client()
client.force_login(User.objects.get(email="owner@example.org"))
offer_archives()
result = {{name: client.get(link["path"]).text for name, link in stored["links"].items()}}
route = f"/api/v1/folders/{{thesis['folder']}}/"
items = client.get(route + "items/").json()["results"]
from exchange import typing_in
from folders import doubles
user = User.objects.get(email="owner@example.org")
doubles.undo(user, thesis["folder"], stored["merge"])
successor = {{"title": "Purged? No", "author": [{{"family": "Kea"}}], "issued": 2020}}
typing_in.add(user, thesis["folder"], successor)
result["later"] = client.get(thesis["path"]).text
print(json.dumps({{
    "titles": {{name: get_titles_by_key(text) for name, text in result.items()}},
    "text": result["thesis"],
    "items": [item["title"] for item in items],
}}))
"""


def test_the_keys_that_links_served_stay_with_their_works(install):
    links_path = FIXTURE_DIRECTORY / "links.json"
    links = json.loads(links_path.read_text())["links"]
    install.run("restore", FIXTURE_DIRECTORY / "portal.backup")
    result = json.loads(install.python(READ_LINKS.format(path=str(links_path))))
    titles = result["titles"]
    assert titles["one"] == links["one"]["current"]
    # That link keeps its own meaning of the key, beside the key that the tree gives the work.
    [(key, title)] = links["two"]["current"].items()
    assert titles["two"] == {key: title, f"{key}-2": title}

    # The release served an uncorrected copy and a merged duplicate with their own descriptions.
    page_titles = {
        "Tydes": "Tides",
        "Flow": "Flow, corrected",
        "Eel migration, a draft": "Eel migration",
    }
    served = links["thesis"]["earlier"] | links["thesis"]["current"]
    expected = {key: page_titles.get(title, title) for key, title in served.items()}
    del expected["Kea2020Purged"]
    assert titles["thesis"] == expected
    assert "note = {Second printing}" in result["text"]
    assert {expected["micro"], expected["macro"], expected["kelp"]} <= set(result["items"])
    assert titles["later"] == expected | {
        "draft": "Eel migration, a draft",
        "Kea2020Purged-2": "Purged? No",
    }
    install.run("doctor")

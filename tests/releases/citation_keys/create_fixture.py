"""Creates portal.backup and links.json, with the code of release 0.1.0 (commit abac640).

Run it in a checkout of that commit, with an empty CYCLADES_HOME and CYCLADES_MODEL=off:

    python manage.py shell --no-imports < create_fixture.py
    python -m cyclades backup portal.backup

links.json has, for each link, the title that the release served under each key: `current` at the
time of the backup, and `earlier` for the keys of items that had been deleted by then.
"""

import json
import re
from pathlib import Path

from django.conf import settings
from django.test import Client

from tests.support.bibliographies import KELP, harvested, imported
from tests.support.people import Person
from tests.support.portal import stock, work

settings.ALLOWED_HOSTS = ["*"]
owner = Person("owner")
links = {}


def fetch_link(name, folder):
    url = owner.call("PUT", f"folders/{folder}/bib-link/")["url"]
    served = dict(
        re.findall(r"(?s)@\w+\{(.*?),.*?\n  title = \{(.*?)\},\n", Client().get(url).text)
    )
    link = links.setdefault(name, {"folder": folder, "current": {}, "earlier": {}})
    link["path"] = url[url.index("/bib/") :]
    link["earlier"] |= {key: title for key, title in link["current"].items() if key not in served}
    link["current"] = {key: re.sub("[{}]", "", title) for key, title in served.items()}


def build_ris(author, title):
    return f"TY  - JOUR\nAU  - {author}\nTI  - {title}\nPY  - 2020\nER  - \n\n"


def find_item(folder, word):
    return owner.list(f"folders/{folder}/items/", q=word, sort="oldest")[0]["id"]


def correct_item(item, **changes):
    csl = owner.call("GET", f"items/{item}/description/")["csl"]
    owner.call("PUT", f"items/{item}/description/", {"csl": csl | changes})


# Two links of one tree serve one key for different works.
for name, title in ("one", "Deep learning for reefs"), ("two", "Deep sea mining and its laws"):
    imported(owner, folder := owner.folder(name), build_ris("Wang, Li", title))
    fetch_link(name, folder)

thesis = owner.folder("Thesis", kind="project")
subfolder = owner.folder("Chapter", parent=thesis)
_, tides, moons = stock(harvested(KELP.upper()), harvested("Tydes"), harvested("Moons", "Ios, Ada"))
work()
for record in tides, moons:
    owner.file(thesis, record)
owner.file(subfolder, tides)
imported(owner, thesis, build_ris("Dalton, Jo", "Exercise and sleep in older adults"))
imported(owner, thesis, build_ris("Kea, Al", "Purged for good"))
kelp = f"title = {{{KELP}}}, author = {{Syros, Emil}}, year = 2018"
economics = "author = {Milos, Greg}, year = 2001, publisher = {Quay}"
imported(
    owner,
    thesis,
    f"""@book{{kelp, {kelp}, note = {{Second printing}}}}
@book{{kelp2, {kelp}}}
@misc{{k, title = {{Ebb}}}}
@misc{{k, title = {{Flow}}, groups = {{Chapter}}}}
@book{{micro, title = {{Basic principles of modern microeconomics}}, {economics}}}
@book{{macro, title = {{Basic principles of modern macroeconomics}}, {economics}}}
@article{{draft, title = {{Eel migration, a draft}}, author = {{Tesk, R.}}, year = 2019}}
""",
)
eels = {"title": "Eel migration", "author": [{"family": "Tesk"}], "container-title": "River Notes"}
article = owner.call("POST", f"folders/{thesis}/records/", {"csl": eels})["id"]
fetch_link("thesis", thesis)

dalton = find_item(thesis, "exercise")
owner.call("POST", f"folders/{subfolder}/copy-here/", {"items": [dalton]})
owner.call("DELETE", f"items/{find_item(thesis, 'purged')}/")
owner.call("DELETE", f"trash/{owner.list('trash/')[0]['id']}/")
owner.call("DELETE", f"items/{dalton}/")
correct_item(find_item(thesis, "tydes"), title="Tides")
correct_item(find_item(thesis, "flow"), title="Flow, corrected")
decision = {"pairs": [{"keeper": article, "double": find_item(thesis, "draft")}], "merge": True}
merge = owner.call("POST", f"folders/{thesis}/duplicates/", decision)["results"][0]["id"]
work()
fetch_link("thesis", thesis)
Path("links.json").write_text(json.dumps({"links": links, "merge": merge}, indent=1) + "\n")

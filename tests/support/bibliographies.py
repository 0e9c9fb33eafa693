from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.portal import work

REEFS = "Thermal tolerance of reef corals in shallow lagoons"
KELP = "Grazing pressure and the recovery of northern kelp forests"

LIBRARY = f"""
@article{{naxos20,
  title = {{{REEFS}}}, author = {{Naxos, Ada and Paros, Bo}}, year = 2020,
  journal = {{Sea Letters}}, volume = 3, pages = {{1--9}}, doi = {{10.1000/REEF}},
  abstract = {{Symbionts adapt.}},
  keywords = {{Coral, Heat Stress}}, annote = {{Read section three}},
  file = {{/home/ada/secret.pdf}}, shelf = {{B12}}, groups = {{Warm}}
}}
@book{{kelp, title = {{{KELP}}}, author = {{Syros, Emil}}, year = 2018}}
@misc{{editorial, title = {{Editorial}}}}
@comment{{jabref-meta: grouping:
0 AllEntriesGroup:;
1 StaticGroup:Seas\\;0\\;1\\;\\;\\;\\;;
2 StaticGroup:Warm\\;0\\;1\\;\\;\\;\\;;
}}
"""


def harvested(title, creator="Syros, Emil", date="2018", **more):
    return {"title": title, "creator": creator, "date": date, **more}


def imported(person, folder, content, **options):
    """The import, once the workers have nothing left to do."""
    file = SimpleUploadedFile(
        "library.txt", content.encode() if isinstance(content, str) else content
    )
    route = f"folders/{folder}/imports/" if folder else "imports/"
    sent = person.api.post(f"/api/v1/{route}", {"file": file, **options})
    assert sent.status_code == 202, sent.content
    work()
    return person.call("GET", f"imports/{sent.json()['id']}/")


def outcomes(person, job):
    return [line["outcome"] for line in person.list(f"imports/{job['id']}/lines/")]


def exported(person, folder, to, **options):
    reply = person.attempt("GET", f"folders/{folder}/bibliography/", to=to, **options)
    assert reply.status_code == 200
    return reply.getvalue().decode()

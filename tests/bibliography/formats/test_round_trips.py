import csv
import io
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bibliography.formats.entries import Entry
from bibliography.formats.fields import DATES, NAMES, TEXTS, TYPES, distinct, tidy
from bibliography.formats.reading import read
from bibliography.formats.tex_writing import is_balanced
from bibliography.formats.writing import FORMATS, write
from tests.bibliography.properties import property_settings

PIECES = [*"{}\\$%&#_^~\"',;|=+-@<>()`. éßŁβ₂中", "Eel", "van", " and ", "Jr.", "DNA", "--", "1999"]
PIECES += ["$x^2$", "\\emph{a}", "@book{a,", "\nER  - ", "\n", "others", "10.5555/a", "http://a.b/"]
PIECES += ["\u202c", "\u200d", "｛", "＼", "﹛", "ễ", "″"]
raw = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
lines = raw.map(lambda text: tidy("title", text)).filter(bool)
names = st.fixed_dictionaries({"literal": raw}) | st.fixed_dictionaries(
    {"family": raw}, optional={"given": raw, "suffix": raw, "dropping-particle": raw}
)
day = st.tuples(st.integers(-500, 2100), st.integers(0, 12), st.integers(0, 28)).map(list)
dates = st.fixed_dictionaries({"date-parts": st.lists(day, min_size=1, max_size=2)}) | raw
variables = st.one_of(
    st.tuples(st.sampled_from(sorted(TEXTS)), raw),
    st.tuples(st.sampled_from(["title", "container-title", "page", "DOI", "URL", "ISSN"]), raw),
    st.tuples(
        st.sampled_from(["author", "editor"]) | st.sampled_from(sorted(NAMES)),
        st.lists(names, max_size=3),
    ),
    st.tuples(st.just("issued") | st.sampled_from(sorted(DATES)), dates),
)


def tidied(kind, pairs):
    return {"type": kind} | {name: value for name, text in pairs if (value := tidy(name, text))}


word = st.sampled_from(["a b", "C:/x.pdf", "7"])
entries = st.builds(
    Entry,
    csl=st.builds(tidied, st.sampled_from(sorted(TYPES)), st.lists(variables, max_size=8)),
    key=st.sampled_from(["Tesk:2019a", "=1", "é+b/c"]),
    keywords=st.lists(raw, max_size=3).map(distinct),
    notes=st.lists(raw, max_size=2),
    groups=st.lists(st.lists(lines, min_size=1, max_size=2), max_size=2, unique_by=tuple),
    extra=st.fixed_dictionaries(
        {},
        optional={
            "bibtex": st.fixed_dictionaries({"file": word}),
            "ris": st.fixed_dictionaries({"AD": st.lists(raw, min_size=1, max_size=2)}),
            "csv": st.fixed_dictionaries({"Read by": raw}),
            "csl-json": st.fixed_dictionaries({"shelf": raw}),
        },
    ),
)


@pytest.mark.parametrize("form", FORMATS)
@property_settings(100)
@given(entries)
@example(Entry(tidied("article", [("author", [{"given": "and {"}]), ("page", "1- -")]), "k"))
def test_export_then_import_changes_no_field(form, entry):
    neighbour = Entry({"type": "book", "title": "Weirs"}, "next")
    text = "".join(write([entry, neighbour], form))
    reading = read(text.encode())
    for found in reading.entries:
        found.line, found.original = 0, ""
    assert reading.entries == [entry, neighbour]
    if form == "bibtex":
        assert is_balanced(text)
    if form == "csv":
        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
        assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)


@pytest.mark.parametrize("form", FORMATS)
def test_an_ordinary_entry_needs_only_the_formats_own_fields(form):
    csl = {
        "type": "chapter",
        "title": "Eels & weirs: 5% of DNA",
        "author": [
            {"family": "Plesk", "given": "Renée", "non-dropping-particle": "van", "suffix": "Jr."},
            {"literal": "Weirs and Sluices, Ltd."},
        ],
        "editor": [{"family": "Orr Tesk", "given": "Ada Siv"}],
        "issued": {"date-parts": [[2019, 3, 14]]},
        "container-title": "Rivers",
        "page": "10-19",
        "publisher": "Fen Books",
        "ISBN": "978-0-00-000000-2",
        "DOI": "10.5555/a_b",
        "URL": "https://example.org/a%20b#c",
    }
    text = "".join(write([Entry(csl, keywords=["eels, glass", "weirs"], notes=["Good"])], form))
    (entry,) = read(text.encode()).entries
    assert "cyclades" not in text
    assert "replaces" not in text
    assert (entry.csl, entry.keywords, entry.notes) == (csl, ["eels, glass", "weirs"], ["Good"])


def test_csl_json_keeps_a_given_id_and_further_variables():
    csl = {"id": "7", "type": "book", "title": "Eels", "archive": "Fens", "archive_location": "o:1"}
    assert json.loads("".join(write([Entry(csl)], "csl-json"))) == [csl | {"citation-key": "Eels"}]

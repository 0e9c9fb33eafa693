import html
import re
from urllib.parse import parse_qs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest.dublin_core import describe
from tests.harvest.conftest import exported
from tests.support.portal import command, stock

TITLE = "Seals on the banks: a census"
VARIABLES = ("container-title", "volume", "issue", "page")


def describe_elements(oai_identifier="oai:example:1", **elements):
    elements = {"title": TITLE, "creator": "Tesk, Anna", "type": "Article"} | elements
    dublin_core = {
        name: [
            value if isinstance(value, tuple) else (value, "")
            for value in (values if isinstance(values, list) else [values])
        ]
        for name, values in elements.items()
    }
    return describe(oai_identifier, [], dublin_core)


def get_numbering(**elements):
    publication = describe_elements(**elements).publication or {}
    return "|".join(publication.get(variable, "") for variable in VARIABLES)


@pytest.mark.parametrize(
    "issue",
    [
        "Vol. 12 No. 3 (2021)",
        "Vol 12, No 3 (2021): Dunes; and more",
        "v. 12 n. 3 (2021)",
        "Vol. 12 Núm. 3 (2021): Enero - Junio 2021",
        "Bd. 12 Nr. 3 (2021)",
        "Том 12 № 3 (2021)",
        "Τόμ. 12 Αρ. 3 (2021)",
        "Cilt 12 Sayı 3 (2021)",
        "Évf. 12 szám 3 (2021)",
        "12. évf. 3. szám (2021)",
        "مجلد ١٢ عدد ٣ (٢٠٢١)",
        "ปีที่ 12 ฉบับที่ 3 (2021)",
        "卷 12 期 3 (2021)",
        "第12卷第3期 (2021)",
        "##issue.vol## 12 ##issue.no## 3 (2021)",
        "Vol. 12 No. 3",
    ],
)
def test_ojs_in_any_language(issue):
    source = ["1234-5679", f"Tides, Dunes & Co; {issue}; 45 - 60", "10.5555/tides.v12i3"]
    assert get_numbering(source=source) == "Tides, Dunes & Co|12|3|45-60"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        # OJS
        ("Tides; Núm. 7 (2021); e123", "Tides||7|e123"),
        ("Tides; Том 7 (2021); 1-9", "Tides|7||1-9"),
        ("Tides; v. 7 n. Especial (2021)", "Tides|7|Especial|"),
        ("Tides; Vol. XII No. 1-2 (2021)", "Tides|XII|1-2|"),
        ("Tides; 2021: Online first; 5-9", "Tides|||5-9"),
        ("Tides; Dunes in 3 seas; 5-9", "Tides|||5-9"),
        ("Tides; ", "Tides|||"),
        # DOAJ
        ("Work, Tide and Sea, Vol 12, Iss 3, Pp 45-60 (2021)", "Work, Tide and Sea|12|3|45-60"),
        ("Tides, Vol 12, Iss 3, p e0123 (2021)", "Tides|12|3|e0123"),
        ("Tides, Vol 12, Iss , Pp 100123- (2021)", "Tides|12||100123"),
        ("Tides, Vol 12, Iss C, Pp 1-9 (2021)", "Tides|12|C|1-9"),
        ("Tides, Vol 12, Iss Suppl 1, Pp S1-S9 (2021)", "Tides|12|Suppl 1|S1-S9"),
        ("Tides, Vol Volume 12, Pp 1-9 (2021)", "Tides|12||1-9"),
        ("Tides, Vol 2021 (2021)", "Tides|2021||"),
        ("Tides, Iss 3, Pp 1-9 (2021)", "Tides||3|1-9"),
        ("Tides, Pp 1-9 (2021)", "Tides|||1-9"),
        ("Tides (2021)", "Tides|||"),
        # Zenodo
        ("Tides, 12(3), 45-60, (2021-09-23)", "Tides|12|3|45-60"),
        ("Tides, 12, 45-60, (2021)", "Tides|12||45-60"),
        ("Tides, ISSN 1234-5679, 12(3), (2021-09)", "Tides|12|3|"),
        ("Tides 12(3) 45-60", "Tides|12|3|45-60"),
        # SciELO, Redalyc, HAL and others
        ("Tides v.12 n.3 2021", "Tides|12|3|"),
        ("Tides (Chile) Num.3 Vol.12", "Tides (Chile)|12|3|"),
        ("Tides, 2021, 12 (3), pp.45-60. ⟨10.5555/1⟩", "Tides|12|3|45-60"),
        ("Tid. Res. Lett. 2021 Mar;12(3):45-60", "Tid. Res. Lett.|12|3|45-60"),
        ("Journal of CO2", "Journal of CO2|||"),
        ("Scopus", "|||"),
        ("reponame:Repositório do Litoral", "|||"),
        ("https://example.org/1", "|||"),
        ("ISSN: 1234-5679", "|||"),
    ],
)
def test_source(source, expected):
    assert get_numbering(source=source) == expected


@pytest.mark.parametrize(
    ("record_type", "citation", "expected"),
    [
        (
            "Article",
            "Tesk, A. (2021) {}. Tides, 12 (3). pp. 45-60. ISSN 1234-5679",
            "Tides|12|3|45-60",
        ),
        ("Article", "Tesk, A <http://x.example/1>; (2021) {} Tides, 12. h541.", "Tides|12||h541"),
        ("Article", "Tesk, A. (2021) {}. Tides, 2021 (1). Art. No. 042.", "Tides|2021|1|042"),
        ("Article", "Tesk, A. (2021) {}. Tides . ISSN 1234-5679 (In Press)", "Tides|||"),
        ("Article", "Tesk, Anna. 2021. “{}.” Tides 12(3): 45-60.", "Tides|12|3|45-60"),
        ("Article", "Tesk, A. (2021). Another wording. Tides, 12(3), 45-60.", "Tides|12|3|45-60"),
        ("Article", "Tesk et al. Tides (2021) 12: 45-60", "Tides|12||45-60"),
        ("Article", "Tides 2021. doi: 10.5555/1", "Tides|||"),
        ("Article", "Tesk, A. (2021) {}. [Journal (Paginated)]", "|||"),
        ("Article", "PMID: 123456", "|||"),
        (
            "Book Section",
            "Tesk, A. (2021) {}. In: Orvin, P., (ed.) Sea life. Dune Press, Kiel, pp. 5-9.",
            "Sea life|||5-9",
        ),
        (
            "Conference Item",
            "Tesk, A. (2021) {}. In: 3rd Tide Days, 1-3 May 2021, Kiel.",
            "3rd Tide Days|||",
        ),
        ("Thesis", "Tesk, A. (2021) {}. PhD thesis, University of Kiel.", "|||"),
        ("Text", "Call Number: 2007/11-19A", "|||"),
    ],
)
def test_citation_in_an_identifier(record_type, citation, expected):
    assert get_numbering(type=record_type, identifier=citation.format(TITLE)) == expected


def test_a_cited_work_or_a_collection_is_not_the_venue():
    assert get_numbering(relation="Orvin, P. (2001). Dunes. Tides, 1(2), 3-4.") == "|||"
    assert get_numbering(type="Text", source="Student newspapers") == "|||"
    assert get_numbering(type="Text", relation="Tides ; vol. 6 no. 2 (2015)") == "Tides|6|2|"


@given(st.lists(st.sampled_from([*"()[];:,.-? 1é²", "Vol", "In: ", "pp", "2021", "Tesk", TITLE])))
def test_any_text_gives_short_strings_or_nothing(parts):
    text = "".join(parts)
    publication = describe_elements(source=text, identifier=text, relation=text).publication or {}
    assert all(isinstance(value, str) and value for value in publication.values())


def test_a_dataset_keeps_its_identity_beside_its_article(followed):
    common = {"creator": "Tesk, Anna", "date": "2021"}
    doi_url = "https://doi.org/10.5555/seal.1"
    followed.put("article", title=TITLE, type="Article", identifier=doi_url, **common)
    followed.put("data", title=TITLE, type="Dataset", relation=doi_url, **common)
    followed.put("dryad", title=f"Data from: {TITLE}", type="Article", relation=doi_url, **common)
    followed.put("reply", title=f"Reply to {TITLE}", type="Article", relation=doi_url, **common)
    followed.put("thesis", title="Seals", type="Thesis", relation=doi_url, **common)
    followed.put("copy", title=TITLE, type="Article", relation=doi_url, **common)
    command("harvest")
    entries = exported()
    assert {key for key, entry in entries.items() if "DOI" in entry} == {"article", "copy"}
    assert entries["dryad"]["type"] == "dataset"
    assert '"count": 5' in command("search", "seals", "--json")


def test_an_arxiv_record_is_a_preprint_without_the_journals_doi(followed):
    identifiers = ["http://arxiv.org/abs/1405.4967", "Tides 9, 12 (2016)", "doi:10.5555/tides.9"]
    followed.put(1, title=TITLE, type="text", date=["2014-05-20", "2016"], identifier=identifiers)
    followed.tamper = lambda _, body: body.replace(b"oai:example:1", b"oai:arXiv.org:1405.4967")
    command("harvest")
    [entry] = exported().values()
    assert (entry["type"], entry["number"]) == ("article", "arXiv:1405.4967")
    assert (entry["DOI"], entry["issued"]) == ("10.48550/arxiv.1405.4967", {"date-parts": [[2014]]})
    assert "container-title" not in entry
    assert "tides.9" not in command("export", "--to", "bibtex")


def test_translations_follow_the_records_language():
    description = describe_elements(
        language="spa",
        title=[("Terraces", "en-US"), ("Terrazas", "es-ES")],
        description=[("On soil.", "en-US"), ("Del suelo.", "es-ES")],
        source=[("Tides; Vol. 1 (2021)", "en-US"), ("Mareas; Vol. 1 (2021)", "es-ES")],
        creator=[(name, tag) for name in ("Tesk, A.", "Orvin, P.") for tag in ("en", "es")],
    )
    assert (description.title, description.other_titles) == ("Terrazas", ["Terraces"])
    assert description.abstract == "Del suelo."
    assert description.publication["container-title"] == "Mareas"
    assert description.creators == ["Tesk, A.", "Orvin, P."]
    assert describe_elements(language="es", title=["Main", ("Alt", "es")]).title == "Main"


def test_lists_and_affiliations_in_one_element():
    description = describe_elements(
        creator=["Lorca, Inés; Universidade do Litoral", "Tesk, Anna; Orvin, Paul"],
        subject=["Ferries; R&amp;D;Tides;", "Tides", "Seals (grey; common)"],
    )
    assert description.creators == ["Lorca, Inés", "Tesk, Anna", "Orvin, Paul"]
    assert description.subjects == ["Ferries", "R&D", "Tides", "Seals (grey; common)"]


@pytest.mark.parametrize(
    "markup",
    [
        "<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]-->",
        "<style type='text/css'>p.MsoNormal {margin: 0}</style>",
        "&lt;style&gt;&lt;!-- p {margin: 0} --&gt;&lt;/style&gt;",
        "<xml><w:Zoom>0</w:Zoom></xml><![if !supportLists]><![endif]>",
        "Normal 0 21 false false false EN-US X-NONE /* Style Definitions */ table.MsoA {a:b}",
    ],
)
def test_hidden_markup_leaves_the_abstract(markup):
    text = f"{markup} <p>In <st1:place>Kiel</st1:place>, x < y.</p>"
    assert describe_elements(description=text).abstract == "In Kiel, x < y."


def test_pages_carry_the_type_venue_and_numbering(owner):
    article, paper, dataset = stock(
        {"title": "A", "type": "Article", "source": ['"Tides" & Co, 12(3), 45-60, (2021)']},
        {"title": "B", "type": "conferenceObject", "source": "Tide Days"},
        {"title": "C", "type": "Dataset"},
    )

    def get_metadata(record_id):
        page = owner.sees(f"/records/{record_id}/")
        tags = re.findall(r'<meta name="(?:citation_|DC\.)(\w+)" content="([^"]*)"', page)
        return {name: html.unescape(content) for name, content in tags}

    def get_openurl(title):
        spans = re.findall(
            r'class="Z3988" title="([^"]*)"', owner.sees("/search/", q=f"title:{title}")
        )
        return {key: value for key, [value] in parse_qs(html.unescape(spans[0])).items()}

    expected = {"volume": "12", "issue": "3", "firstpage": "45", "lastpage": "60"}
    assert get_metadata(article).items() >= {*expected.items(), ("journal_title", '"Tides" & Co')}
    assert get_metadata(paper)["conference_title"] == "Tide Days"
    assert get_metadata(dataset)["type"] == "Dataset"
    expected = {"rft.jtitle": '"Tides" & Co', "rft.volume": "12", "rft.pages": "45-60"}
    assert get_openurl("A").items() >= expected.items()
    assert get_openurl("B").items() >= {("rft.genre", "proceeding"), ("rft.btitle", "Tide Days")}
    assert get_openurl("C")["rft.type"] == "dataset"
    assert re.search(r"journal = \{.*Tides", command("export", "--to", "bibtex"))

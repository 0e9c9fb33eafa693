"""Each spelling finds the others, in the catalogue and in folders, and finds nothing else."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.text import stem
from search import engine as search_engine
from search.analysis import get_term
from search.query import parse
from search.snippets import Highlighter
from search.variant_scan import scan_variant_terms
from search.variants import get_variant_terms
from tests.support.portal import command, work

# By key: the title, and any further RIS lines.
RECORDS = {
    "cpp": ["Templates in C++11"],
    "csharp": ["Games in C#"],
    "vitamin": ["Vitamin C and colds"],
    "unet": ["UNet++ for vitamin scans", "AU  - Tesk, Carla"],
    "hyphen": ["Schools during COVID-19 and pre-training"],
    "closed": ["Pretraining on rumours tagged covid19"],
    "plural": ["LLMs, LMs and GPUs as cataloguers"],
    "singular": ["One LLM, one LM, one GPU"],
    "lms": ["An LMS lets us teach, i.e. we're online"],
    "dotted": ["A Ph.D. in the U.S.A."],
    "undotted": ["PhD students of the USA"],
    "apostrophe": ["Harbour songs", "AU  - O'Dowley, Maeve"],
    "no_apostrophe": ["Harbor maps", "AU  - Odowley, Finn"],
    "okina": ["Birds of Hawaiʻi"],
    "typed_okina": ["Ferns of Hawai'i"],
    "umlaut": ["Deiche für Köln", "AU  - Krüller, Jana"],
    "digraph": ["Deiche im Sommer", "AU  - Krueller, Jens"],
    "plain_u": ["Deiche im Winter", "AU  - Kruller, Ida"],
    "arabic": ["تاريخ المكتبة الإلكترونية", "AU  - مصطفى, علي"],
    "british": ["Text summarisation: analysing colour at the centre"],
    "american": ["Text summarization: analyzing color at the center"],
    "initials": ["Tales of the marsh", "AU  - Varnell, J. R. R."],
    "joined_initials": ["More tales", "AU  - Varnell JRR"],
    "full_name": ["Marsh plants", "AU  - Varnell, Ida", "AU  - Joe Orvin"],
    "particle": ["Vague talk", "AU  - Deemter, Kees van", "AU  - Daumé, Hal, III"],
    "isbn": ["Salt roads", "SN  - 0-306-40615-2"],
    "survey": ["Coral reef fish survey"],
    "atlas": ["Coral reef fish atlas"],
    "dash": ["Kelp at -20 degrees -a review"],
}
EXPECTED = {
    "C++": "cpp",
    '"in c++"': "cpp",
    "title:C#": "csharp",
    "vitamin C": "vitamin",
    "UNet": "unet",
    "unet++": "unet",
    "covid19": "hyphen closed",
    "COVID-19": "hyphen closed",
    "title:pretrained": "hyphen closed",
    "pre-train*": "hyphen closed",
    '"pre-training on rumours"': "closed",
    "rumours OR schools NOT covid19": "closed",
    "LLM": "plural singular",
    "llms": "plural singular",
    "LM": "plural singular",
    "GPUs": "plural singular",
    "usa phd": "dotted undotted",
    "U.S.A. Ph.D.": "dotted undotted",
    "U.S.": "dotted",
    "IE": "",
    "were": "",
    "odowley": "apostrophe no_apostrophe",
    "author:O’Dowley": "apostrophe no_apostrophe",
    "hawaii": "okina typed_okina",
    "Hawai'i": "okina typed_okina",
    "Hawaiʻi": "okina typed_okina",
    "Krüller": "umlaut digraph plain_u",
    "Krueller": "umlaut digraph",
    "Kruller": "umlaut plain_u",
    'author:"Jana Krueller"': "umlaut",
    "fuer koeln": "umlaut",
    "المكتبه": "arabic",
    "مكتبة الكترونيه": "arabic",
    "بالمكتبة": "arabic",
    "مكتب*": "arabic",
    "author:مصطفي": "arabic",
    "summarisation": "british american",
    '"text summarization"': "british american",
    "analyse colors centred": "british american",
    "harbor": "apostrophe no_apostrophe",
    "JRR Varnell": "initials joined_initials",
    "tales Varnell, J.R.R.": "initials joined_initials",
    "J. R. R. Varnell": "initials joined_initials",
    'author:"JRR Varnell"': "initials joined_initials",
    'author:"J. Varnell"': "initials joined_initials",
    'author:"I. Varnell"': "full_name",
    '"Varnell I"': "full_name",
    "I. Varnell": "full_name",
    'author:"I. Orvin"': "",
    'author:"K. van Deemter"': "particle",
    'author:"van Deemter, Kees"': "particle",
    'author:"Hal Daumé III"': "particle",
    "9780306406157": "isbn",
    "isbn:0306406152": "isbn",
    "salt ISBN 978 0 306 40615 7": "isbn",
    "978-0-306-40615-8": "",
    "coral reef fish -survey": "atlas",
    'coral -"fish atlas"': "survey",
    "coral -(atlas OR kelp)": "survey",
    "coral -title:atlas": "survey",
    "coral - atlas": "atlas",
    "kelp -20": "dash",
}
RIS = "".join(
    "\n".join(["TY  - BOOK", f"TI  - {title}", *lines, "ER  - \n"])
    for title, *lines in RECORDS.values()
)
KEYS = {lines[0]: key for key, lines in RECORDS.items()}


def assert_matches(find_titles):
    actual = {query: {KEYS[title] for title in find_titles(query)} for query in EXPECTED}
    assert actual == {query: set(keys.split()) for query, keys in EXPECTED.items()}


def test_catalogue_matches_variants(db, owner, tmp_path):
    path = tmp_path / "records.ris"
    path.write_text(RIS)
    command("import", path, "--archive", "Variants")
    assert_matches(owner.finds)
    assert owner.finds(RECORDS["dash"][0]) == RECORDS["dash"]
    # The recommender's stored stems reach both spellings.
    stems = [stem("summarisation"), stem("summarization")]
    assert search_engine.document_frequencies(stems)[1] == dict.fromkeys(stems, 2)
    assert len(search_engine.closest({stems[0]: 1}, search_engine.Scope(), 9)) == 2


def test_folders_match_variants(owner, tmp_path):
    path = tmp_path / "records.ris"
    path.write_text(RIS)
    command("import", path, "--folder", owner.folder("Variants"), "--user", owner.email)
    work()
    assert_matches(lambda query: [match["title"] for match in owner.list("search/", q=query)])


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("covid19", "In COVID-19 wards", ["COVID-19"]),
        ("COVID-19", "Tagged covid19.", ["covid19"]),
        ("C++", "C, C# and C++.", ["C++"]),
        ("LM", "LMs, not the LMS", ["LMs"]),
        ("summarization", "Self-summarising texts", ["summarising"]),
        ("Krueller odowley", "Krüller and O’Dowley", ["Krüller", "O’Dowley"]),
        ("مكتبه", "تاريخ المكتبة", ["المكتبة"]),
        ("hawaii -birds", "Birds of Hawaiʻi", ["Hawaiʻi"]),
        ("图书", "数字图书馆", ["图书"]),
    ],
)
def test_variants_are_highlighted(query, text, expected):
    marked = html.unescape(Highlighter(parse(query)).mark(text))
    assert re.findall("<mark>(.*?)</mark>", marked) == expected


@pytest.mark.parametrize(
    "pair",
    """organisation:organization optimised:optimizing behavioural:behavior
    neighbourhood:neighborhood
    paediatrics:pediatric haemoglobin:hemoglobin anaemia:anemia kilometres:kilometer
    catalogued:catalog modelling:modeling defence:defenses ageing:aging
    specialised:specialized""".split(),
)
def test_british_and_american_spellings_have_one_term(pair):
    assert len({*map(get_term, pair.split(":"))}) == 1


@pytest.mark.parametrize(
    "pair",
    """expertise:expert improvise:improve paradise:parade four:for tour:tor poet:pet
    parametric:parameter css:cs gps:gp https:http""".split(),
)
def test_unrelated_words_keep_their_terms(pair):
    assert len({*map(get_term, pair.split(":"))}) == 2


chunks = st.lists(st.sampled_from([*"aAsü1-'’.", "LM", "pre", "\ud800"]), max_size=6).map("".join)


@given(st.lists(st.lists(chunks, max_size=4), max_size=4))
def test_scan_finds_the_variants_of_every_chunk(chunk_lists):
    expected = [
        {
            term
            for chunk in text
            for part in chunk.split("\ud800")
            for term in get_variant_terms(part)
        }
        for text in chunk_lists
    ]
    assert [*map(set, scan_variant_terms([*map(" ".join, chunk_lists)]))] == expected

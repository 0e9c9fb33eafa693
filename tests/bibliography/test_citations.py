import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bibliography.citations import processor, styles
from core.errors import Refused
from tests.support.citation_styles import make_style

ADA = {"family": "Tesk", "given": "Ada R."}
JEAN_LUC = {"family": "Orr", "given": "Jean-Luc"}
ARTICLE = {
    "type": "article-journal",
    "title": "Eels in the weirs of Bergen",
    "author": [ADA, JEAN_LUC],
    "container-title": "River Studies",
    "volume": "4",
    "issue": "2",
    "page": "349-369",
    "issued": {"date-parts": [[2019, 9]]},
    "DOI": "10.5555/eel",
}
BOOK = {
    "type": "book",
    "title": "Why weirs?",
    "author": [ADA],
    "edition": "2",
    "publisher": "Fen Books",
    "publisher-place": "Ely",
    "issued": {"date-parts": [[2001]]},
}
CHAPTER = BOOK | {"type": "chapter", "title": "Eels", "container-title": "Rivers", "edition": ""}
CHAPTER |= {"editor": [JEAN_LUC], "page": "3-9"}
EXPECTED = {
    "apa": [
        "Tesk, A. R., & Orr, J.-L. (2019). Eels in the weirs of Bergen. River Studies, 4(2), "
        "349–369. https://doi.org/10.5555/eel",
        "Tesk, A. R. (2001). Why weirs? (2nd ed.). Fen Books.",
        "Tesk, A. R. (2001). Eels. In J.-L. Orr (Ed.), Rivers (pp. 3–9). Fen Books.",
    ],
    "mla": [
        "Tesk, Ada R., and Jean-Luc Orr. “Eels in the Weirs of Bergen.” River Studies, vol. 4, "
        "no. 2, Sept. 2019, pp. 349–69, https://doi.org/10.5555/eel.",
        "Tesk, Ada R. Why Weirs? 2nd ed., Fen Books, 2001.",
        "Tesk, Ada R. “Eels.” Rivers, edited by Jean-Luc Orr, Fen Books, 2001, pp. 3–9.",
    ],
    "chicago": [
        "Tesk, Ada R., and Jean-Luc Orr. “Eels in the Weirs of Bergen.” River Studies 4, no. 2 "
        "(2019): 349–69. https://doi.org/10.5555/eel.",
        "Tesk, Ada R. Why Weirs? 2nd ed. Fen Books, 2001.",
        "Tesk, Ada R. “Eels.” In Rivers, edited by Jean-Luc Orr. Fen Books, 2001.",
    ],
    "ieee": [
        "A. R. Tesk and J.-L. Orr, “Eels in the weirs of Bergen,” River Studies, vol. 4, no. 2, "
        "pp. 349–369, Sep. 2019, doi: 10.5555/eel.",
        "A. R. Tesk, Why weirs?, 2nd ed. Ely: Fen Books, 2001.",
        "A. R. Tesk, “Eels,” in Rivers, J.-L. Orr, Ed., Ely: Fen Books, 2001, pp. 3–9.",
    ],
}


def format_text(description, style_name):
    return processor.format_citation(description, styles.load_style(style_name)).text


@pytest.mark.parametrize("style_name", EXPECTED)
def test_articles_books_and_chapters(style_name):
    texts = [format_text(description, style_name) for description in (ARTICLE, BOOK, CHAPTER)]
    assert texts == EXPECTED[style_name]


@pytest.mark.parametrize(
    ("style_name", "changes", "expected"),
    [
        ("apa", {"author": [{"family": "WANG", "given": "WEI"}]}, "WANG, W. (2019)"),
        ("apa", {"author": [{"family": "Orr", "given": "JC"}]}, "Orr, J. C. (2019)"),
        ("mla", {"author": [{"family": "Orr", "given": "Ann J"}, ADA]}, "Orr, Ann J., and"),
        ("chicago", {"author": [{"family": "Orr", "given": "JC"}, ADA]}, "Orr, J. C., and"),
        ("mla", {"author": [ADA] * 3}, "Tesk, Ada R., et al. “Eels"),
        ("mla", {"title": 'Are "eels" fish?'}, "“Are ‘Eels’ Fish?” River"),
        ("mla", {"title": "β-cells and mRNA in self-made eels"}, "β-Cells and mRNA in Self-Made"),
        ("chicago", {"page": "200-202"}, ": 200–202."),
        ("chicago", {"page": "201-208"}, ": 201–8."),
        ("apa", {"page": "e0123456"}, "4(2), Article e0123456."),
        ("ieee", {"page": "043102"}, "Art. no. 043102"),
        ("nature", {"page": "", "number": "e77"}, "4, e77 (2019)"),
        (
            "apa",
            {"title": r"Eels of $\gamma$ type, Al_{2}O and $x^{\mbox{k}}$"},
            "γ type, Al₂O and xk.",
        ),
        ("apa", {"title": r"M\"uller's \emph{eels} for $5 or $10"}, "Müller’s eels for $5 or $10"),
        ("apa", {"issue": "2-3"}, "4(2–3), 349"),
        ("apa", {"author": []}, "Eels in the weirs of Bergen. (2019). River Studies"),
        ("apa", {"issued": {"literal": "in press"}, "type": "webpage"}, "(in press)."),
        ("nlm-citation-sequence", {}, "River Studies. 2019 Sep;4(2):349–69."),
    ],
)
def test_details_of_an_article(style_name, changes, expected):
    assert expected in format_text(ARTICLE | changes, style_name)


def test_a_thesis_and_a_volume_of_proceedings():
    thesis = BOOK | {"type": "thesis", "genre": "PhD thesis", "edition": "", "title": "Eels"}
    assert format_text(thesis, "apa") == "Tesk, A. R. (2001). Eels [PhD thesis]. Fen Books."
    volume = BOOK | {"author": [], "editor": [ADA], "edition": "", "title": "Proceedings of Eel 01"}
    volume |= {"collection-title": "Fen Notes", "volume": "847"}
    assert format_text(volume, "chicago") == (
        "Tesk, Ada R., ed. Proceedings of Eel 01. Fen Notes 847. Fen Books, 2001."
    )


@pytest.mark.parametrize(
    ("style_name", "name_count"), [("apa", 20), ("mla", 1), ("chicago", 3), ("ieee", 1)]
)
def test_long_lists_of_authors_are_cut(style_name, name_count):
    assert format_text(ARTICLE | {"author": [ADA] * 2_900}, style_name).count("Tesk") == name_count


def test_a_bibliography_is_sorted_numbered_and_disambiguated():
    def format_texts(style_name):
        works = [BOOK, CHAPTER, BOOK | {"author": [{"family": "Ébert", "given": "Zoe"}]}]
        citations = processor.format_bibliography(works, styles.load_style(style_name))
        return [citation.text[:20] for citation in citations]

    assert format_texts("apa") == [
        "Ébert, Z. (2001). Wh",
        "Tesk, A. R. (2001a).",
        "Tesk, A. R. (2001b).",
    ]
    assert [text[:9] for text in format_texts("ieee")] == ["[1] A. R.", "[2] A. R.", "[3] Z. Éb"]


def test_html_has_the_formatting_and_escapes_the_text():
    book = BOOK | {"title": "a < b & \x01c", "author": [{"literal": "R&D"}]}
    citation = processor.format_citation(book, styles.load_style("apa"))
    assert citation.html.startswith("R&amp;D. (2001). <i>a &lt; b &amp; ")
    assert citation.html.count("<i>") == 1


@pytest.mark.parametrize("style_name", EXPECTED)
@pytest.mark.parametrize("odd", [None, "", 7, "-", [], [{}], [None], {"date-parts": [[None, 99]]}])
def test_odd_records_are_cited(style_name, odd):
    description = dict.fromkeys(ARTICLE | CHAPTER, odd) | {"title": "Eels"}
    assert "Eels" in format_text(description, style_name)


TEXTS = st.text("aZé0 .,-&<$\\{}_^\"'“", max_size=8)
NAMES = st.lists(st.dictionaries(st.sampled_from(["family", "given", "literal", "suffix"]), TEXTS))


@settings(max_examples=60)
@given(
    st.dictionaries(st.sampled_from(["title", "page", "volume", "edition", "number"]), TEXTS),
    st.dictionaries(st.sampled_from(["author", "editor"]), NAMES),
    st.sampled_from([ARTICLE, BOOK, CHAPTER]),
    st.sampled_from([*EXPECTED, "nature"]),
)
def test_any_text_is_cited_with_its_year(texts, names, description, style_name):
    year = str(description["issued"]["date-parts"][0][0])
    assert year in format_text(description | texts | names, style_name)


def test_a_style_whose_macros_grow_exponentially_is_stopped():
    macros = "".join(
        f'<macro name="m{level}">' + f'<text macro="m{level + 1}"/>' * 2 + "</macro>"
        for level in range(40)
    )
    macros += f'<macro name="m40"><text value="{"x" * 1000}"/></macro>'
    style = styles.parse_style(make_style('<text macro="m0"/>', macros))
    with pytest.raises(Refused, match="RenderLimitExceeded"):
        processor.format_citation(BOOK, style)

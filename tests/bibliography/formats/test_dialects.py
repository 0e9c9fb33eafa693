"""Fields whose meaning depends on the exporter or on the type of the work."""

import pytest

from bibliography.formats.reading import read
from bibliography.names import name_text
from core.errors import Refused


def read_csl(text):
    return [entry.csl for entry in read(text.encode()).entries]


def build_marc_record(leader, *fields):
    """Each field is written as "245$aTitle$bSubtitle"."""
    datafields = ""
    for tag, *subfields in (field.split("$") for field in fields):
        content = "".join(f'<subfield code="{text[0]}">{text[1:]}</subfield>' for text in subfields)
        datafields += f'<datafield tag="{tag}" ind1=" " ind2="1">{content}</datafield>'
    return f"<record><leader>00000{leader}</leader>{datafields}</record>"


@pytest.mark.parametrize(
    ("csl_type", "lines", "expected"),
    [
        ("JOUR", ["M3  - doi: 10.5555/a"], {"DOI": "10.5555/a"}),
        ("JOUR", ["L3  - 10.5555/a", "M3  - Article"], {"DOI": "10.5555/a"}),
        ("JOUR", ["UR  - https://example.org/doi/abs/10.5555/a"], {"DOI": "10.5555/a"}),
        ("JOUR", ["N1  - Compare with doi: 10.5555/a"], {"DOI": None}),
        ("JOUR", ["T2  - A subtitle", "JF  - Rivers"], {"container-title": "Rivers"}),
        ("JOUR", ["T2  - Rivers", "JO  - Riv"], {"container-title": "Rivers"}),
        (
            "CONF",
            ["T2  - Eel Congress", "C3  - Proceedings"],
            {"container-title": "Proceedings", "event-title": "Eel Congress"},
        ),
    ],
)
def test_ris_tags(csl_type, lines, expected):
    (csl,) = read_csl("\n".join([f"TY  - {csl_type}", "TI  - Eels", *lines, "ER  -"]))
    assert {name: csl.get(name) for name in expected} == expected


def test_medline_group_author_keeps_its_position():
    (csl,) = read_csl(
        "PMID- 1\nTI  - Eels\nFAU - Tesk, Ada\nAU  - Tesk A\nCN  - Weir\n      Group\n"
        "FAU - Orr, Colm\nAU  - Orr C"
    )
    assert [*map(name_text, csl["author"])] == ["Tesk, Ada", "Weir Group", "Orr, Colm"]


def test_refer_types_are_inferred():
    items = read_csl(
        "%A Ada Tesk\n%T Eels\n%B Proc. Weir Conference\n\n%T Weirs\n%R TR-7\n%X One.\n\nTwo.\n\n"
        "%A Colm Orr\n%B Sluices\n%I Fen Books\n\n%A Colm Orr\n%T Locks\n%0 Thesis"
    )
    assert [(csl["type"], csl["title"]) for csl in items] == [
        ("paper-conference", "Eels"),
        ("report", "Weirs"),
        ("book", "Sluices"),
        ("thesis", "Locks"),
    ]
    assert (items[1]["number"], items[1]["abstract"]) == ("TR-7", "One. Two.")


def test_refer_records_without_a_separator_are_refused():
    with pytest.raises(Refused, match="blank line"):
        read(b"%A Ada Tesk\n%T Eels\n%A Colm Orr\n%T Weirs")


def test_bibtex_comments_are_not_refer():
    assert read(b"%A list\n%I made\n@book{a, title = {Eels}}").format == "BibTeX"


def test_pubmed_book_chapter():
    (csl,) = read_csl(
        """<PubmedBookArticle><BookDocument><PMID>2</PMID><Book><BookTitle>Rivers</BookTitle>
        <PubDate><Year>2020</Year><Month>Mar</Month></PubDate>
        <AuthorList Type="editors"><Author><LastName>Orr</LastName></Author></AuthorList></Book>
        <ArticleTitle>Eels</ArticleTitle><Abstract><AbstractText Label="AIM">Count.</AbstractText>
        </Abstract></BookDocument></PubmedBookArticle>"""
    )
    assert csl == {
        "type": "chapter",
        "title": "Eels",
        "container-title": "Rivers",
        "editor": [{"family": "Orr"}],
        "issued": {"date-parts": [[2020, 3]]},
        "abstract": "AIM: Count.",
        "PMID": "2",
    }


def test_marc_book_inside_an_envelope():
    record = build_marc_record(
        "nam",
        "020$a0000000078 (pbk.)",
        "245$aEels :$ba history /$cedited by Ada R. Tesk.",
        "250$a2nd ed.",
        "264$aFenby :$bFen Books,$c[2009]",
        "700$aTesk, Ada R.",
        "700$aOrr, Colm,$etranslator.",
        "700$aWisp, Ivo.$tAnother work.",
    )
    assert read_csl(f"<records><record><recordData>{record}</recordData></record></records>") == [
        {
            "type": "book",
            "title": "Eels: a history",
            "editor": [{"family": "Tesk", "given": "Ada R."}],
            "translator": [{"family": "Orr", "given": "Colm"}],
            "edition": "2nd ed.",
            "publisher": "Fen Books",
            "publisher-place": "Fenby",
            "issued": {"date-parts": [[2009]]},
            "ISBN": "9780000000071",
        }
    ]


def test_unimarc_is_refused():
    with pytest.raises(Refused, match="UNIMARC"):
        read_csl(build_marc_record("nam", "100$a20090101d2009", "200$aEels"))


def test_xml_entities_and_dtds_are_never_loaded(tmp_path):
    (dtd := tmp_path / "local.dtd").write_text('<!ENTITY name "secret">')
    body = "<xml><records><record><titles><title>a&name;</title></titles></record></records></xml>"
    for declaration in '<!ENTITY name "b">', f'<!ENTITY name SYSTEM "{dtd.as_uri()}">':
        with pytest.raises(Refused, match="declares entities"):
            read_csl(f"<!DOCTYPE xml [{declaration}]>{body}")
    assert "secret" not in str(read_csl(f'<!DOCTYPE xml SYSTEM "{dtd.as_uri()}">{body}'))


def test_deeply_nested_xml_is_refused():
    with pytest.raises(Refused, match="malformed"):
        read_csl("<xml><records><record>" + "<a>" * 5000)

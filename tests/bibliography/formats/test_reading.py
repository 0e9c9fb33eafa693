import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bibliography.formats import reading
from bibliography.formats.dates import parse_date
from bibliography.formats.reading import read
from bibliography.formats.writing import FORMATS, write
from bibliography.names import name_text, parse_names
from core.errors import Refused
from tests.bibliography.properties import property_settings

TITLE = "Eel passes of the Mørdal valley"
SAMPLES = {
    "bibtex": f"""@article{{k, author = {{Tesk, Renée and {{Weir Study Group}}}},
  title = {{{TITLE}}},
  journal = {{Rivers}}, year = 2019, volume = 4, pages = {{10--19}}, doi = {{10.5555/EEL.1}},
  keywords = {{eels, weirs}}}}""",
    "ovid": f"""1.
TY  - JOUR
T1  - {TITLE}
A1  - Tesk, Renée
A1  - Weir Study Group,
A2  - Cited, Authors, Only
Y1  - 2019//
JF  - Rivers
VL  - 4
SP  - 10
EP  - 19
DO  - http://dx.doi.org/10.5555/eel.1
KW  - *eels
weirs
N1  - Export Date: 18 November 2019
ER  -
NL  - Riv

Link to the full text""",
    "medline": """PMID- 1
DP  - 2019
TI  - Eel passes of the
      Mørdal valley
JT  - Rivers
VI  - 4
PG  - 10-19
LID - S01 [pii]
LID - 10.5555/eel.1 [doi]
FAU - Tesk, Renée
AU  - Tesk R
CN  - Weir Study Group
OT  - eels
MH  - *weirs""",
    "wos": """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Tesk, R
AF Tesk, Renée
CA Weir Study Group
TI Eel passes of the
   Mørdal valley
SO Rivers
DE eels; weirs
PY 2019
VL 4
BP 10
EP 19
DI 10.5555/eel.1
ER

EF""",
    "endnote": f"""%0 Journal Article
%A Tesk, Renée
%A Weir Study Group,
%T {TITLE}
%J Rivers
%D 2019
%V 4
%P 10-19
%R 10.5555/eel.1
%K eels
weirs""",
    "refer": """%A Renée Tesk
%Q Weir Study Group
%T Eel passes of the
Mørdal valley
%J Rivers
%D 2019
%V 4
%P 10-19
%R 10.5555/eel.1
%K eels; weirs""",
    "refworks": f"""Refworks Export Tagged Format

RT Journal Article
SR Electronic(1)
ID 12
A1 Tesk,Renée
A1 Weir Study Group
T1 {TITLE}
JF Rivers
YR 2019
VO 4
SP 10
OP 19
K1 eels
K1 weirs
DO 10.5555/eel.1""",
    "refworks-xml": f"""<refworks><reference><rt>Journal Article</rt><a1>Tesk,Renée</a1>
<a1>Weir Study Group</a1><t1>{TITLE}</t1><jf>Rivers</jf><yr>2019</yr><vo>4</vo>
<sp>10</sp><op>19</op><k1>eels; weirs</k1><do>10.5555/eel.1</do></reference></refworks>""",
    "endnote-xml": """<?xml version="1.0" encoding="UTF-8" ?><xml><records><record>
<ref-type name="Journal Article">0</ref-type><contributors><authors>
<author><style face="normal">Tesk, Renée</style></author><author>Weir Study Group,</author>
</authors></contributors><titles><title><style face="normal">Eel passes of the </style><style
face="italic">Mørdal</style><style face="normal"> valley</style></title></titles>
<periodical><full-title>Rivers</full-title></periodical><pages>10-19</pages><volume>4</volume>
<keywords><keyword>eels</keyword><keyword>weirs</keyword></keywords><dates><year>2019</year></dates>
<urls><pdf-urls><url>internal-pdf://a.pdf</url></pdf-urls></urls>
<electronic-resource-num>10.5555/eel.1</electronic-resource-num></record></records></xml>""",
    "pubmed-xml": """<?xml version="1.0"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed.dtd">
<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID><Article><Journal><JournalIssue>
<Volume>4</Volume><PubDate><MedlineDate>2019 Winter</MedlineDate></PubDate></JournalIssue>
<Title>Rivers</Title></Journal><ArticleTitle>Eel passes of the <i>Mørdal</i> valley</ArticleTitle>
<Pagination><StartPage>10</StartPage><EndPage>19</EndPage></Pagination>
<ELocationID EIdType="doi">10.5555/eel.1</ELocationID><AuthorList>
<Author><LastName>Tesk</LastName><ForeName>Renée</ForeName></Author>
<Author ValidYN="N"><LastName>Task</LastName></Author>
<Author><CollectiveName>Weir Study Group</CollectiveName></Author></AuthorList></Article>
<KeywordList><Keyword>eels</Keyword></KeywordList><MeshHeadingList><MeshHeading>
<DescriptorName>weirs</DescriptorName></MeshHeading></MeshHeadingList></MedlineCitation>
<PubmedData><ReferenceList><Reference><ArticleIdList><ArticleId IdType="doi">10.5555/cited
</ArticleId></ArticleIdList></Reference></ReferenceList></PubmedData></PubmedArticle>
</PubmedArticleSet>""",
    "marcxml": f"""<m:record xmlns:m="http://www.loc.gov/MARC21/slim">
<m:leader>00000nab a2200000 a 4500</m:leader>
<m:datafield tag="024"><m:subfield code="a">10.5555/eel.1</m:subfield></m:datafield>
<m:datafield tag="100"><m:subfield code="a">Tesk, Renée,</m:subfield>
<m:subfield code="d">1950-</m:subfield></m:datafield>
<m:datafield tag="245"><m:subfield code="a">{TITLE} /</m:subfield></m:datafield>
<m:datafield tag="650"><m:subfield code="a">eels.</m:subfield></m:datafield>
<m:datafield tag="653"><m:subfield code="a">weirs</m:subfield></m:datafield>
<m:datafield tag="710"><m:subfield code="a">Weir Study Group,</m:subfield>
<m:subfield code="e">author.</m:subfield></m:datafield>
<m:datafield tag="773"><m:subfield code="t">Rivers.</m:subfield>
<m:subfield code="g">Vol. 4 (2019), p. 10-19</m:subfield></m:datafield></m:record>""",
    "openalex": f"""id,doi,title,display_name,publication_year,type,ids.pmid,\
primary_location.source.display_name,authorships.author.display_name,biblio.volume,\
biblio.first_page,biblio.last_page,keywords.display_name
W1,https://doi.org/10.5555/eel.1,{TITLE},{TITLE},2019,article,https://example.org/1,\
Rivers,Renée Tesk|Weir Study Group,4,10,19,eels|weirs""",
    "ebsco": f"""title,publicationDate,contributors,docTypes,source,subjects,pageStart,pageEnd,\
volume,doi,pmid
{TITLE},2019,"Tesk, Renée ; Weir Study Group",Article,Rivers,eels ; weirs,10,19,4,\
10.5555/eel.1,E7""",
    "dimensions": f""""About the data: Exported on Mar 03, 2026. Criteria: eels in title."
Rank,DOI,Title,Source title/Anthology title,PubYear,Volume,Pagination,Authors,MeSH terms
1,10.5555/eel.1,{TITLE},Rivers,2019,4,10-19,"Tesk, Renée; Weir Study Group",eels; weirs""",
    "lens": f"""Lens ID,Title,Publication Year,Publication Type,Source Title,Author/s,Volume,\
Issue Number,Start Page,End Page,Keywords,DOI
0-1,{TITLE},2019,journal article,Rivers,Renée Tesk; Weir Study Group,4,,10,19,eels; weirs,\
10.5555/eel.1""",
    "spreadsheet": f"""My reading list
;;
TITLE;authors;Year;Journal;Volume;Start_Page;End Page;DOI;Keywords

{TITLE};"Tesk, Renée; Weir Study Group";2019;Rivers;4;10;19;doi:10.5555/eel.1;eels, weirs
;;;;;;;;""",
    "scopus": f"""Authors,Title,Year,Source title,Volume,Page start,Page end,Author Keywords,\
Funding Text 1,DOI,EID
"Tesk, Renée; Weir Study Group",{TITLE},2019,Rivers,4,10,19,eels; weirs,\
a,b,10.5555/eel.1,2-s2.0-1""",
    "crossref": """{"status": "ok", "message": {"items": [{"type": "journal-article",
 "title": ["Eel passes of the <i>Mørdal</i> valley"], "container-title": ["Rivers"], "volume": 4,
 "author": [{"family": "Tesk", "given": "Renée"}, {"name": "Weir Study Group"}], "page": "10-19",
 "issued": {"date-parts": [[null]]}, "published": {"date-parts": [["2019"]]},
 "DOI": "10.5555/EEL.1", "subject": ["eels", "weirs"]}]}}""",
}
EXPECTED = {
    "type": "article-journal",
    "title": TITLE,
    "author": [{"family": "Tesk", "given": "Renée"}, {"literal": "Weir Study Group"}],
    "issued": {"date-parts": [[2019]]},
    "container-title": "Rivers",
    "volume": "4",
    "page": "10-19",
    "DOI": "10.5555/eel.1",
}


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\r\n")],
)
def test_every_format_gives_the_same_work_however_it_is_saved(sample, encoding, newline):
    text = SAMPLES[sample].replace("\n", newline)
    if sample == "marcxml" and encoding == "cp1252":  # Too little prose to detect it undeclared.
        text = f'<?xml version="1.0" encoding="windows-1252"?>{text}'
    found = read(text.encode(encoding))
    (entry,) = found.entries
    entry.csl.pop("PMID", None)
    assert (entry.csl, entry.keywords, entry.notes) == (EXPECTED, ["eels", "weirs"], [])
    assert found.refused == found.warnings == []


def test_excel_97_workbook():
    (entry,) = read((Path(__file__).parent / "data/web_of_science.xls").read_bytes()).entries
    assert (entry.csl, entry.keywords) == (EXPECTED, ["eels", "weirs"])


@pytest.mark.parametrize("sample", ["endnote", "refer", "refworks"])
@pytest.mark.parametrize("newline", ["\n", "\n\n"])
def test_tagged_records_are_separated_at_any_line_spacing(sample, newline):
    text = "\n\n".join([SAMPLES[sample].removeprefix("Refworks Export Tagged Format")] * 3)
    assert [entry.csl for entry in read(text.replace("\n", newline).encode()).entries] == [
        EXPECTED
    ] * 3


def test_an_accent_far_into_a_file_is_read():
    text = "TY  - JOUR\nTI  - Plain\nAB  - " + "word " * 60_000 + "\nER  -\n" + SAMPLES["ovid"]
    assert read(text.encode()).entries[1].csl["title"] == TITLE


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b"%PDF-1.7", "PDF"),
        (b"PK\x03\x04xl/workbook.xml", "Excel"),
        (b"PK\x03\x04word/document.xml", "Word"),
        (b"<?xml version='1.0'?><xml><records>", "truncated"),
        (b"Dear Ada, write to me@example.org (soon)", "none of these formats"),
        (b'[{"title": "a"},\n{"title": }]', "line 2"),
        (b'[{"title": "a"}', "cut short"),
        (b'{"name": "package"}', "no title, author or DOI"),
        (b"[]", "no entries"),
        (b'Title,Year\n"Open,2001\nNext,2002\n', "line 2 is not closed"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="nested"),
    ],
)
def test_refusals_name_the_cause(content, cause):
    with pytest.raises(Refused, match=cause):
        read(content)


def test_the_size_is_limited(monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 1 << 20)
    with pytest.raises(Refused, match="at most 1 MB"):
        read(b" " * ((1 << 20) + 1))


def test_an_unusual_encoding_is_named():
    found = read("Title,Year\nУгри и плотины северных рек России,2001\n".encode("cp1251"))
    assert found.entries[0].csl["title"] == "Угри и плотины северных рек России"
    assert "1251" in found.warnings[0].reason


def test_what_spreadsheets_do_to_numbers_is_undone():
    (entry,) = read(b"Title,Date,Volume\nEels,43538,12.0\nTotal,,12\n").entries
    assert (entry.csl["issued"], entry.csl["volume"]) == ({"date-parts": [[2019, 3, 14]]}, "12")


@pytest.mark.parametrize(
    "text",
    [
        "TI  - Eels\nTY  - BOOK\nER  -\nTY  - BOOK\nTI\xa0 – Weirs",
        "OWN - ERIC\nTI  - Eels\n\nOWN - ERIC\nTI  - Weirs",
        'PT\tAU\tTI\tSO\nJ\tOrr, C\tEels\t"Rivers\nJ\tOrr, C\tWeirs\tRivers',
        '```json\n{"title": "Eels"}\n{"titles": [{"title": "Weirs"}]}\n```',
    ],
)
def test_rarer_layouts(text):
    assert [entry.csl["title"] for entry in read(text.encode()).entries] == ["Eels", "Weirs"]


def test_rows_that_are_no_references_are_reported():
    found = read(b"Title,Year\nEels,2001\nEels, weirs,2002\nTotal: 2\n")
    assert (len(found.entries), [problem.line for problem in found.refused]) == (1, [3, 4])


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Tesk J.C., de Wisp A.", ["Tesk, J.C.", "de Wisp, A."]),
        ("Tesk, R.J., Orr, K., Jr.", ["Tesk, R.J.", "Orr, K., Jr."]),
        ("Tesk JC, Orr K.", ["Tesk, JC", "Orr, K."]),
        ("J. Tesk; K. -P. Orr", ["Tesk, J.", "Orr, K. -P."]),
        ("Ada Tesk, Colm Orr and Ivo Van Wisp", ["Tesk, Ada", "Orr, Colm", "Van Wisp, Ivo"]),
        ("Tesk, Ada (57202138757); Press, Ivo (7402220509)", ["Tesk, Ada", "Press, Ivo"]),
        ("Eel Research Network", ["Eel Research Network"]),
        ("[No author name available]", []),
    ],
)
def test_lists_of_names(cell, names):
    assert [name_text(name) for name in parse_names(cell)] == names


def test_springers_names_have_nothing_between_them():
    (entry,) = read(b"Item Title,Authors\nEels,Prof. Ada R. McTeskColm Orr\n").entries
    assert [name_text(name) for name in entry.csl["author"]] == ["McTesk, Ada R.", "Orr, Colm"]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("2021/05/02/", [[2021, 5, 2]]),
        ("2019 Apr-Jun", [[2019, 4]]),
        ("14 March 2021", [[2021, 3, 14]]),
        ("14.03.2021", [[2021, 3, 14]]),
        ("01/02/2024", [[2024]]),
        ("2018/2020", [[2018], [2020]]),
        ("2019.0", [[2019]]),
    ],
)
def test_dates(text, parts):
    assert parse_date(text) == {"date-parts": parts}


@property_settings(300)
@given(
    st.sampled_from(sorted(SAMPLES.values())),
    st.lists(
        st.tuples(
            st.integers(0, 800),
            st.integers(0, 12),
            st.sampled_from([*'{}"\\,;@$#%\n\0[]:=²', "", "\\u0000", "\\ud800", "null", " and "]),
        ),
        max_size=4,
    ),
)
@example(SAMPLES["scopus"] + "\n\n", [])
@example(SAMPLES["marcxml"].replace("www.loc.", "}"), [])
def test_damaged_files_are_read_or_refused(text, edits):
    for at, length, insert in edits:
        text = text[:at] + insert + text[at + length :]
    with suppress(Refused):
        entries = read(text.encode()).entries
        for form in FORMATS:
            assert b"\0" not in "".join(write(entries, form)).encode()


def test_the_commands_work_without_django(tmp_path):
    def run(*arguments):
        code = "import sys; sys.modules['django'] = None; from cyclades.cli import main; main()"
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    file = tmp_path / "library.txt"
    file.write_text("\n".join([SAMPLES["bibtex"], "@book{b, title {", SAMPLES["bibtex"]]))
    converted = run("convert", file, "--to", "csl-json")
    assert [item["id"] for item in json.loads(converted.stdout)] == ["k", "k-2"]
    assert "Left out, line 5" in converted.stderr
    assert json.loads(run("duplicates", file, "--json").stdout) == [[0, 1]]
    assert "Certain groups: 1." in run("duplicates", file).stdout

import io
import zipfile
from contextlib import suppress
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bibliography.formats import excel
from bibliography.formats.reading import read
from bibliography.formats.spreadsheet_columns import FIELD_LABELS, HEADINGS
from core.errors import Refused
from tests.bibliography.properties import property_settings

TABLE = b"Title,Outlet,Year,Source,DOI,Notes\nEels,Rivers,2019,Scopus,none,Read\n"
SHEET = "xl/worksheets/sheet1.xml"


def build_workbook(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(output := io.BytesIO())
    return output.getvalue()


def edit_sheet(content, edit):
    output = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            target.writestr(name, edit(source.read(name)) if name == SHEET else source.read(name))
    return output.getvalue()


WORKBOOK = build_workbook(Papers=[["Title", "Year"], ["Eels", 2019]])


def test_every_column_is_reported_and_kept():
    reading = read(TABLE)
    assert [tuple(column) for column in reading.columns] == [
        (0, "Title", "title", "Eels"),
        (1, "Outlet", "", "Rivers"),
        (2, "Year", "year", "2019"),
        (3, "Source", "", "Scopus"),
        (4, "DOI", "", "none"),
        (5, "Notes", "notes", "Read"),
    ]
    expected_extra = {"Outlet": "Rivers", "Source": "Scopus", "DOI": "none"}
    assert reading.entries[0].extra == {"csv": expected_extra}


def test_override_changes_a_columns_field():
    reading = read(TABLE, {1: "container-title", 5: "", 2: "DOI"})
    (entry,) = reading.entries
    assert entry.csl == {"type": "article-journal", "title": "Eels", "container-title": "Rivers"}
    assert (entry.notes, entry.extra["csv"]["Notes"]) == ([], "Read")
    assert [column.field for column in reading.columns][:3] == ["title", "container-title", ""]
    assert "“Year” could be used as “DOI”" in reading.warnings[0].reason


def test_override_takes_precedence_over_a_known_heading():
    (entry,) = read(TABLE, {1: "title"}).entries
    assert (entry.csl["title"], entry.extra["csv"]["Title"]) == ("Rivers", "Eels")


def test_submitting_the_reported_mapping_changes_nothing():
    content = b'Authors,Author full names,Title\nTesk R.,"Tesk, Renee",Eels\n'
    reading = read(content)
    overrides = {column.index: column.field for column in reading.columns}
    assert read(content, overrides).entries == reading.entries
    assert reading.entries[0].csl["author"] == [{"family": "Tesk", "given": "Renee"}]


def test_web_of_science_tags_can_be_overridden():
    reading = read(b"PT\tAU\tTI\tSO\tZ9\nJ\tOrr, C\tEels\tRivers\t7\n", {4: "volume"})
    assert [column.field for column in reading.columns][2:] == [
        "title",
        "container-title",
        "volume",
    ]
    assert (reading.entries[0].csl["volume"], reading.entries[0].csl["type"]) == (
        "7",
        "article-journal",
    )


def test_table_with_an_unknown_title_heading_can_be_mapped():
    content = b"Authors,Year,Paper\nAda Tesk,2019,Eels\n"
    assert "no title" in read(content).warnings[0].reason
    assert read(content, {2: "title"}).entries[0].csl["title"] == "Eels"


@pytest.mark.parametrize(
    ("overrides", "cause"), [({9: "title"}, "no column 9"), ({0: "colour"}, "not a field")]
)
def test_invalid_override_is_refused(overrides, cause):
    with pytest.raises(Refused, match=cause):
        read(TABLE, overrides)


def test_numbers_as_spreadsheets_format_them():
    content = "Title,Year,Volume,Issue,ISBN\nEels,2.019E+03,１２,#REF!,9.78E+12\n"
    (entry,) = read(content.encode()).entries
    issued = {"date-parts": [[2019]]}
    assert entry.csl == {"type": "document", "title": "Eels", "issued": issued, "volume": "12"}
    assert entry.extra == {"csv": {"ISBN": "9.78E+12"}}


def test_every_written_column_has_a_label():
    assert HEADINGS.keys() <= FIELD_LABELS.keys()


def test_pubmed_citation_column_gives_the_location():
    (entry,) = read(
        b"Title,Citation\nEels,Rivers. 2021 Mar 2;4(2):10-19. doi: 10.5555/a.\n"
    ).entries
    assert [entry.csl[name] for name in ("volume", "issue", "page")] == ["4", "2", "10-19"]


def test_workbook_with_dates_numbers_and_several_sheets():
    headings = ["Title", "Date", "Volume", "Pages"]
    reading = read(
        build_workbook(
            About=[["Exported today"]],
            First=[["My list"], [], headings, ["Eels", date(2019, 3, 14), 4.0, date(2026, 5, 9)]],
            Second=[headings, [1984, None, None, None, "unlabelled"]],
        )
    )
    first, second = reading.entries
    assert (first.line, first.csl["volume"], second.csl["title"]) == (4, "4", "1984")
    assert first.csl["issued"] == {"date-parts": [[2019, 3, 14]]}
    assert "page" not in first.csl
    assert second.extra == {"csv": {"column 5": "unlabelled"}}
    sheet_warning, date_warning = (warning.reason for warning in reading.warnings)
    assert "“About”" in sheet_warning
    assert "converted to a date" in date_warning


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda xml: xml + b" " * (2 << 20), "unpack to at most 1 MB"),
        (lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml, "DTD"),
        (lambda xml: xml.replace(b'<row r="2"', b'<row r="999999999"'), "1,000 cells"),
        (lambda xml: xml.replace(b'r="B2"', b'r="XFD2"'), "1,000 cells"),
        (lambda xml: xml[:-40], "damaged"),
    ],
)
def test_workbook_limits(monkeypatch, edit, cause):
    monkeypatch.setattr(excel, "MAX_UNPACKED_BYTES", 1 << 20)
    monkeypatch.setattr(excel, "MAX_CELL_COUNT", 1000)
    with pytest.raises(Refused, match=cause):
        read(edit_sheet(WORKBOOK, edit))


@property_settings(40)
@given(st.booleans(), st.integers(0, 5000), st.binary(max_size=4))
def test_damaged_workbook_is_read_or_refused(is_xls, offset, replacement):
    def damage(content):
        start = offset % len(content)
        return content[:start] + replacement + content[start + len(replacement) :]

    xls = (Path(__file__).parent / "data/web_of_science.xls").read_bytes()
    with suppress(Refused):
        assert read(damage(xls) if is_xls else edit_sheet(WORKBOOK, damage)).entries

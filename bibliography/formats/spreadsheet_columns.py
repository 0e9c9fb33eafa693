"""Maps a table's columns to fields, by the headings that exporters and people use."""

from collections.abc import Iterable, Mapping

from core.errors import Refused
from core.tables import column_name

# We write the first name of each. Where a file has several, the first that is filled counts.
_NAMES = {
    "key": "Key|Citation key|Citekey|BibTeX key",
    "type": "Item Type|Type|Document Type|Content Type|Document Identifier|Reference type"
    "|Publication Type|Entry type|docType|docTypes|pubType|pubTypes|Work type",
    "title": "Title|Document Title|Item Title|Article Title|Paper title|Primary title|Titel|Titre"
    "|Título|Titolo",
    "author": "Author|Author full names|Authors|Author Names|Creator|Creators|Autor"
    "|Autoren|Auteur|Auteurs|Autores|authorships.author.display_name"
    "|authorships.raw_author_name",
    "year": "Publication Year|Year|Pub Year|PubYear|Year published|Published Year|Jahr|Année|Año"
    "|Ano|Year of publication",
    "date": "Date|Publication Date|Date published|Published|Issued|Date of Publication|pubdate"
    "|Publication Date (print)|Publication Date (online)|coverDate",
    "container-title": "Publication Title|Anthology title|Source title|Source title/Anthology title"
    "|Journal|Journal Book|Journal title"
    "|Journal name|Publication|Container title|Secondary title|Booktitle|Book title|Venue"
    "|Zeitschrift|Revue|Revista|Periodical|pubtitle|primary_location.source.display_name"
    "|primary_location_display_name|host_venue_display_name",
    "volume": "Volume|Journal Volume|Vol|Volume Number|biblio.volume",
    "issue": "Issue|Journal Issue|Issue Number|Issue No.|biblio.issue",
    "page": "Pages|Page|Pagination|Page range|Page numbers|Seiten",
    "DOI": "DOI|Item DOI|DOI Link|DOI URL|digitalObjectIdentifier|ids.doi",
    "URL": "Url|Link|PDF Link|ArticleURL|External URL|Source Linkout|Document URL"
    "|primary_location.landing_page_url|Source URLs|plink",
    "abstract": "Abstract Note|Abstract|Summary|Résumé|Resumen|Resumo",
    "keywords": "Manual Tags|Keywords|Keyword|Tags|Author Keywords|Index Keywords|Automatic Tags"
    "|IEEE Terms|Keywords Plus|Subjects|Subject Terms|MeSH terms|identifierKeywords"
    "|keywords.display_name",
    "notes": "Notes|Note|Comment|Comments|Annotation|Annotations",
    "editor": "Editor|Editors|Book Editors",
    "publisher": "Publisher|primary_location.source.host_organization_name",
    "publisher-place": "Place|Publisher City|Place published|publisherLocation|publisherLocations"
    "|Place of publication",
    "collection-title": "Series|Book Series Title|Series title",
    "edition": "Edition|bookEdition",
    "number": "Number|Art. No.|Article Number",
    "ISBN": "ISBN|ISBNs",
    "ISSN": "ISSN|ISSNs|eISSN|primary_location.source.issn|primary_location.source.issn_l",
    "PMID": "PMID|PubMed ID|Medline PMID|ids.pmid",
    "PMCID": "PMCID|pubMedCentralId|ids.pmcid",
    "language": "Language|Language of Original Document",
    "title-short": "Short Title",
    "container-title-short": "Journal Abbreviation|Abbreviated Source Title",
    "event-title": "Conference Name|Conference Title",
    "number-of-pages": "Num Pages|Page count|Number of Pages",
    "accessed": "Access Date",
    "archive": "Archive",
    "archive_location": "Archive Location",
    "carried": "Other Fields",
}
HEADINGS = {field: names.partition("|")[0] for field, names in _NAMES.items()}
# Read, but never written.
_OTHER_NAMES = {
    "first page": "Page start|Start page|First page|biblio.first_page",
    "last page": "Page end|End page|Last page|biblio.last_page",
    "group author": "Group Authors|Corporate Authors",
    "citation": "Citation",
}
# These have other meanings too, so they count only where no other column has the field.
_AMBIGUOUS_NAMES = {
    "title": "display_name|Name",
    "author": "Contributors|First Author",
    "container-title": "Source|Conference",
    "issue": "Number",
}

FIELD_LABELS = {
    "": "Other field",
    "key": "Citation key",
    "type": "Type",
    "title": "Title",
    "author": "Authors",
    "group author": "Group authors",
    "editor": "Editors",
    "year": "Year",
    "date": "Date",
    "container-title": "Journal or book",
    "volume": "Volume",
    "issue": "Issue",
    "page": "Pages",
    "first page": "First page",
    "last page": "Last page",
    "citation": "Volume, issue and pages",
    "DOI": "DOI",
    "URL": "URL",
    "abstract": "Abstract",
    "keywords": "Keywords",
    "notes": "Notes",
    "publisher": "Publisher|primary_location.source.host_organization_name",
    "publisher-place": "Place",
    "collection-title": "Series",
    "edition": "Edition|bookEdition",
    "number": "Article or report number",
    "ISBN": "ISBN",
    "ISSN": "ISSN|ISSNs|eISSN|primary_location.source.issn|primary_location.source.issn_l",
    "PMID": "PMID",
    "PMCID": "PMCID|pubMedCentralId|ids.pmcid",
    "language": "Language",
    "title-short": "Short title",
    "container-title-short": "Journal abbreviation",
    "event-title": "Conference",
    "number-of-pages": "Number of pages",
    "accessed": "Access date",
    "archive": "Archive",
    "archive_location": "Location in archive",
    "carried": "Cyclades' own fields",
}


def normalize_heading(heading: str) -> str:
    """The same for "Page start", "page_start" and "pageStart"."""
    return column_name(heading).replace(" ", "")


def _index_names(names_by_field: dict[str, str]) -> dict[str, tuple[str, int]]:
    return {
        normalize_heading(name): (field, rank)
        for field, names in names_by_field.items()
        for rank, name in enumerate(names.split("|"))
    }


_FIELDS_AND_RANKS = _index_names(_NAMES | _OTHER_NAMES)
_AMBIGUOUS_FIELDS_AND_RANKS = _index_names(_AMBIGUOUS_NAMES)


def find_fields(headings: Iterable[str]) -> list[str]:
    """Return the field of each column, or "" for an unknown heading."""
    names = [normalize_heading(heading) for heading in headings]
    fields = [_FIELDS_AND_RANKS.get(name, ("", 0))[0] for name in names]
    for index, name in enumerate(names):
        field, _ = _AMBIGUOUS_FIELDS_AND_RANKS.get(name, ("", 0))
        if field and field not in fields:
            fields[index] = field
    return fields


def map_columns(
    headings: list[str], default_fields: list[str], overrides: Mapping[int, str]
) -> dict[str, list[int]]:
    """Return the column indexes of each field, in order of precedence."""
    for index, field in overrides.items():
        if index not in range(len(headings)):
            raise Refused(
                f"There is no column {index!r}: indexes run from 0 to {len(headings) - 1}."
            )
        if field not in FIELD_LABELS:
            raise Refused(
                f"“{field}” is not a field. Choose one of: {', '.join(filter(None, FIELD_LABELS))}."
            )

    def get_rank(index: int) -> int:
        if overrides.get(index, default_fields[index]) != default_fields[index]:
            return -1
        name = normalize_heading(headings[index])
        return 0 if name == "authorfullnames" else _FIELDS_AND_RANKS.get(name, ("", 0))[1] + 1

    indexes_by_field: dict[str, list[int]] = {}
    for index in sorted(range(len(headings)), key=get_rank):
        if field := overrides.get(index, default_fields[index]):
            indexes_by_field.setdefault(field, []).append(index)
    return indexes_by_field

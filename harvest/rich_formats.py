"""Metadata formats that have elements for a venue and its numbering, which Dublin Core lacks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lxml import etree

from core.text import plain_text
from harvest.numbering import Variables, normalize_pages, parse_numbering
from harvest.venues import MAX_VENUE_LENGTH, is_venue


@dataclass(frozen=True)
class RichFormat:
    """Each path field holds ElementPath alternatives, separated by "|", without namespaces."""

    namespace_marker: str  # Prefixes vary between archives, but namespaces do not.
    venue: str
    volume: str
    issue: str
    first_page: str
    last_page: str = ""
    numbering: str = field(default="", doc="Free text, such as 'Vol. 3, no. 2, p. 11-20'.")

    def parse(self, metadata: etree._Element) -> Variables:
        venue = _find_text(metadata, self.venue)
        if not is_venue(venue):
            return {}
        pages = f"{_find_text(metadata, self.first_page)}-{_find_text(metadata, self.last_page)}"
        variables = {
            "container-title": venue,
            "volume": _find_text(metadata, self.volume),
            "issue": _find_text(metadata, self.issue),
            "page": normalize_pages(pages.strip("-")),
        }
        numbering = _find_text(metadata, self.numbering)
        parsed = parse_numbering(f"_, {numbering}") if numbering else {}
        return parsed | {variable: value for variable, value in variables.items() if value}


def _build_marc_paths(*subfields: str) -> str:
    return "|".join(
        f"datafield[@tag='{subfield[:3]}']/subfield[@code='{subfield[3]}']"
        for subfield in subfields
    )


_JATS = "article-meta/"
_MODS = "relatedItem[@type='host']/"
_DATACITE = "relatedItem[@relationType='IsPublishedIn']/"
_JATS_PATHS = (
    "journal-meta//journal-title",
    f"{_JATS}volume",
    f"{_JATS}issue",
    f"{_JATS}fpage|{_JATS}elocation-id",
    f"{_JATS}lpage",
)
# Best first.
RICH_FORMATS = (
    RichFormat("doaj.org/", "journalTitle", "volume", "issue", "startPage", "endPage"),
    RichFormat("nlm.nih.gov", *_JATS_PATHS),
    RichFormat(
        "prismstandard.org/", "publicationName", "volume", "number", "startingPage", "endingPage"
    ),
    RichFormat(
        "openaire.eu/schema/oaire",
        "citationTitle",
        "citationVolume",
        "citationIssue",
        "citationStartPage",
        "citationEndPage",
    ),
    RichFormat(
        "loc.gov/mods",
        f"{_MODS}titleInfo/title",
        "part/detail[@type='volume']/number",
        "part/detail[@type='issue']/number|part/detail[@type='number']/number",
        "part/extent/start|part/extent/list",
        "part/extent/end",
        numbering=f"{_MODS}part/text",
    ),
    # Invenio, and so Zenodo, adds subfields to 773 and uses 909 for journals.
    RichFormat(
        "loc.gov/marc21",
        _build_marc_paths("773t", "773p", "909p"),
        _build_marc_paths("773v", "909v"),
        _build_marc_paths("909n"),
        _build_marc_paths("773c", "909c"),
        numbering=_build_marc_paths("773g"),
    ),
    RichFormat(
        "datacite.org/",
        f"{_DATACITE}titles/title",
        f"{_DATACITE}volume",
        f"{_DATACITE}issue",
        f"{_DATACITE}firstPage",
        f"{_DATACITE}lastPage",
    ),
)


def choose_format(namespaces: Mapping[str, str]) -> tuple[str, RichFormat] | None:
    """Return the best format and its prefix, given an archive's namespaces by prefix."""
    for rich_format in RICH_FORMATS:
        prefixes = [
            prefix
            for prefix, namespace in namespaces.items()
            if rich_format.namespace_marker in namespace.lower()
        ]
        if prefixes:
            # PubMed Central's pmc_fm is pmc without the full text.
            return min(prefixes, key=lambda prefix: not prefix.endswith("_fm")), rich_format
    return None


def _find_text(metadata: etree._Element, paths: str) -> str:
    for path in filter(None, paths.split("|")):
        steps = "/".join(step and f"{{*}}{step}" for step in path.split("/"))
        for element in metadata.iterfind(f".//{steps}"):
            if text := plain_text("".join(element.itertext())):
                return text[: MAX_VENUE_LENGTH + 1]
    return ""

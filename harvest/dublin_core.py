"""Keeps a record's Dublin Core as it was sent, and derives the clean fields that pages show."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import filterfalse

from lxml import etree

from bibliography.identifiers import (
    ARXIV_DOI_PREFIX,
    build_arxiv_doi,
    build_doi_url,
    parse_arxiv_id,
    parse_doi,
)
from bibliography.names import split_name_field
from catalog.description import DC_NAMESPACE, ELEMENTS, Description
from catalog.record_types import parse_type
from core.languages import language_code
from core.text import plain_text
from harvest.markup import clean_text
from harvest.venues import find_venue

MAX_URL_LENGTH = 2000

Values = tuple[str, ...]

_CITATION = "bibliographicCitation"  # Not part of oai_dc, but some archives add it.
_NOTHING: dict[str, Values] = dict.fromkeys((*ELEMENTS, _CITATION), ())
_NAMES = {f"{{{DC_NAMESPACE}}}{name}": name for name in ELEMENTS}
_NAMES[f"{{http://purl.org/dc/terms/}}{_CITATION}"] = _CITATION
_TRANSLATED_ELEMENTS = ("title", "description", "source")
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_YEAR = re.compile(r"(?<![\d/])(\d{4})(?:\d{4})?(?!\d)|(?<=/)(\d{4})(?!\d)")
_EMBARGO = re.compile("embargo|withheld", re.IGNORECASE)
_TIME = re.compile(r"\d\d:\d\d")
_DATASET_TITLE = re.compile(
    r"(?:(?:replication|research|raw|source|supporting|supplementary) )?data ?(?:sets?)?"
    r"(?: and code)? (?:(?:from|for|to) ?(?::|[\"“]|(?:the )?(?:article|paper|publication)\b))",
    re.IGNORECASE,
)
_DERIVED_TITLE = re.compile(
    r"\W?(?:(?:author |publisher )?correction|erratum|corrigendum|retraction|addendum|comments? on"
    r"|commentary|(?:a )?(?:reply|response) to|(?:book |peer )?review(?: of|:)|supplement\w*"
    r"|supporting|additional file|appendix|(?:data ?(?:set)?|code|slides|poster) (?:for|from))\b",
    re.IGNORECASE,
)
_SUBJECT_SEPARATOR = re.compile(r"[;；؛](?![^()]{0,200}\))")
_OTHER_WORK = re.compile(r" |/semantics/(?!altIdentifier/)", re.IGNORECASE)
_HOME_PAGE = re.compile(r"\w+://[^/?]+/?")
_is_link = re.compile(r"(?i:https?)://[^\s<>\"]+").fullmatch
_FILE = re.compile(r"\.(?:pdf|docx?|zip|jpe?g|png|gif|txt|xml|ps|gz)$", re.IGNORECASE)
_VERSION_TYPE = re.compile(r"version$|^(non)?peer-?reviewed$|^draft$", re.IGNORECASE)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_LATEST_YEAR = datetime.now(UTC).year + 5


def elements(metadata: etree._Element) -> dict[str, list[tuple[str, str]]]:
    """Every Dublin Core value under an element, with its language."""
    found: dict[str, list[tuple[str, str]]] = {}
    for element in metadata.iter():
        if name := _NAMES.get(element.tag):  # type: ignore[arg-type]
            text = _nested_text(element) if len(element) else element.text
            if text and (text := text.strip()):
                language = element.get(_LANGUAGE, "") if element.keys() else ""  # The quicker call.
                found.setdefault(name, []).append((text, language))
    return found


def describe(
    identifier: str, sets: list[str], found: dict[str, list[tuple[str, str]]], datestamp: str = ""
) -> Description:
    sent: dict[str, Values] = _NOTHING.copy()
    for name, pairs in found.items():
        sent[name] = (pairs[0][0],) if len(pairs) == 1 else tuple([value for value, _ in pairs])
    language = _language(sent["language"])
    if language:
        for name in _TRANSLATED_ELEMENTS:
            if len(sent[name]) > 1:
                sent[name] = _sort_by_language(found[name], sent["language"])
    titles, abstracts = _clean(sent["title"]), _abstracts(_clean(sent["description"]))
    title, record_type = titles[0] if titles else "", _type(sent["type"])
    creators = _parse_creators(found.get("creator", []), language)
    if parse_type(record_type) in ("document", "article-journal") and _DATASET_TITLE.match(title):
        record_type = "dataset"  # Dryad gives a dataset the type and citation of its article.
    doi = _find_own_doi(sent["identifier"], record_type)
    if not doi and sent["relation"]:
        doi = _find_related_doi(sent, record_type, title)
    url = _link(sent["identifier"], doi, sent["relation"] + sent["source"])
    publication = None
    if arxiv_id := _find_arxiv_id(identifier, doi):
        # arXiv's own DOI and citation elements describe the published version.
        record_type, doi = "preprint", build_arxiv_doi(arxiv_id)
        publication = {"publisher": "arXiv", "number": f"arXiv:{arxiv_id}"}
    elif sent["source"] or sent[_CITATION] or " " in "".join(sent["identifier"] + sent["relation"]):
        csl_type = parse_type(record_type)
        if identifier.startswith("oai:pubmedcentral.nih.gov:"):  # Its articles have the type Text.
            publication = find_venue(sent, "article-journal", titles, creators)
            publication["type"] = "article-journal"
        else:
            publication = find_venue(sent, csl_type, titles, creators)
    return Description(
        identifier,
        title,
        abstracts[0] if abstracts else "",
        creators,
        _parse_subjects(sent["subject"]),
        _year(sent["date"]),
        doi,
        url,
        record_type,
        language,
        titles[1:],
        abstracts[1:],
        sets,
        found,
        publication=publication,
        source_datestamp=datestamp,
    )


def _clean(values: Values) -> list[str]:
    if len(values) == 1:
        return [only] if (only := clean_text(values[0])) else []
    return [*dict.fromkeys(filter(None, map(clean_text, values)))]


def _sort_by_language(pairs: list[tuple[str, str]], languages: Values) -> Values:
    """Move translations behind the values that have one of the record's `languages`, or none."""
    codes = {"", *map(language_code, languages)}
    if language_code(pairs[0][1]) not in codes:
        own_codes = codes - {""}
        pairs = sorted(pairs, key=lambda pair: language_code(pair[1]) not in own_codes)
    return tuple([value for value, _ in pairs])


def _parse_creators(pairs: list[tuple[str, str]], language: str) -> list[str]:
    """Repeated names are kept, since they may be namesakes."""
    if pairs and pairs[0][1]:
        counts = Counter(tag for _, tag in pairs)
        # OJS lists every author once for each of the journal's languages.
        if len(counts) > 1 and "" not in counts and _are_translations(pairs, counts):
            own_tag = next((tag for tag in counts if language_code(tag) == language), pairs[0][1])
            pairs = [pair for pair in pairs if pair[1] == own_tag]
    return [name for value, _ in pairs for name in split_name_field(value)]


def _are_translations(pairs: list[tuple[str, str]], counts: Counter[str]) -> bool:
    """Whether every language has the same names. Transliterated names cannot be told apart."""
    names = {frozenset(value for value, own in pairs if own == tag) for tag in counts}
    return len(names) == 1 and len(set(counts.values())) == 1


def _parse_subjects(values: Values) -> list[str]:
    subjects = _clean(values)
    if not _SUBJECT_SEPARATOR.search("".join(subjects)):
        return subjects
    parts = (part.strip() for subject in subjects for part in _SUBJECT_SEPARATOR.split(subject))
    return [*dict.fromkeys(filter(None, parts))]


def _nested_text(element: etree._Element) -> str:
    # Children with no text between them are parts, as in <year/><month/>; others are markup.
    is_markup = (element.text or "").strip() or any((child.tail or "").strip() for child in element)
    return ("" if is_markup else " ").join(element.itertext())


def _abstracts(descriptions: list[str]) -> list[str]:
    """Descriptions of some length come first; the short ones are page counts and comments."""
    if len(descriptions) < 2:
        return descriptions
    enough = min(max(map(len, descriptions)) * 0.4, 300)
    return sorted(descriptions, key=lambda text: len(text) < enough or text.startswith("Comment:"))


@lru_cache(maxsize=10_000)
def _year(dates: Values) -> int | None:
    """Dates with a time are those of the deposit; of the rest, the earliest is the work's.

    Prose counts only where there is no plain date."""
    candidates = []
    for date in dates:
        if not _EMBARGO.search(date):
            years = (int(match[1] or match[2]) for match in _YEAR.finditer(date))
            if year := next((year for year in years if 1000 <= year <= _LATEST_YEAR), None):
                candidates.append((bool(_TIME.search(date)), date[0].isalpha(), year))
    return min(candidates)[-1] if candidates else None


def _find_own_doi(identifiers: Values, record_type: str) -> str:
    """A DOI inside a citation comes last, and in a dataset's record it is the article's."""
    texts = [text for text in identifiers if "10." in text]
    if len(texts) > 1 or record_type == "dataset":
        values = [text for text in texts if text.count(" ") < 2]
        texts = values if record_type == "dataset" else values + texts
    return next(filter(None, map(parse_doi, texts)), "")


def _find_related_doi(sent: dict[str, Values], record_type: str, title: str) -> str:
    """EPrints and DSpace send a publication's own DOI as a relation.

    Several DOIs are cited works. A dataset's, a preprint's or a comment's is another work's.
    """
    relations = [text for text in sent["relation"] if "10." in text]
    for text in relations:
        if "/semantics/altIdentifier/doi/" in text:
            return parse_doi(text)
    dois = {*map(parse_doi, filterfalse(_OTHER_WORK.search, relations))} - {""}
    if len(dois) != 1:
        return ""
    doi, csl_type = dois.pop(), parse_type(record_type)
    is_eprints = any(text.endswith("PeerReviewed") for text in sent["type"])
    if csl_type in ("chapter", "book", "report") or (is_eprints and csl_type == "article-journal"):
        return doi if is_eprints else ""
    is_publication = csl_type in ("article-journal", "paper-conference")
    if (is_publication or record_type in ("", "text")) and not _DERIVED_TITLE.match(title):
        return doi
    return ""


def _find_arxiv_id(identifier: str, doi: str) -> str:
    """The id of a record that describes the arXiv preprint, rather than linking to it."""
    if identifier[:9].lower() == "oai:arxiv":
        return parse_arxiv_id(identifier)
    return parse_arxiv_id(doi) if doi.startswith(ARXIV_DOI_PREFIX) else ""


def _link(identifiers: Values, doi: str, others: Values) -> str:
    """The landing page if there is one. Only http and https ever become a link."""
    home_page = ""
    for link in _links_best_first(identifiers, doi, others):
        if len(link) <= MAX_URL_LENGTH:
            if not _HOME_PAGE.fullmatch(link):
                return link
            home_page = home_page or link
    return home_page


def _links_best_first(identifiers: Values, doi: str, others: Values) -> Iterator[str]:
    links, related = [*filter(_is_link, identifiers)], [*filter(_is_link, others)]
    # EPrints gives the file as an identifier, and the page that it lies under as a relation.
    for page in related:
        folder = f"{page.rstrip('/')}/"
        if any(link.startswith(folder) for link in links[:10]) and re.search(r"\d/?$", page):
            yield page
    yield from filterfalse(_FILE.search, links)
    yield from filter(_FILE.search, links)
    if doi:
        yield build_doi_url(doi)
    yield from (f"https://hdl.handle.net/{text[4:]}" for text in identifiers if text[:4] == "hdl:")
    yield from related


@lru_cache(maxsize=1000)
def _type(types: Values) -> str:
    """The most telling type, in plain words: "info:eu-repo/semantics/bookPart" is "book part"."""
    names = [plain_text(text).rpartition("/semantics/")[2] for text in types]
    names = [name for name in names if not ("://" in name or _VERSION_TYPE.search(name))]
    names.sort(key=lambda name: name.lower() in ("text", "other", ""))
    return _CAMEL_HUMP.sub(" ", names[0]).lower()[:100] if names else ""


@lru_cache(maxsize=1000)
def _language(names: Values) -> str:
    return next(filter(None, map(language_code, names)), "")

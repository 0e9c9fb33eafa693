"""PubMed XML, as NCBI's EFetch and the annual baseline files give it."""

from bibliography.formats.dates import parse_date
from bibliography.formats.entries import Entry, Reading
from bibliography.formats.fields import clean, distinct, finish, left_over, page_range
from bibliography.formats.xml_records import (
    Element,
    compile_start_pattern,
    find_text,
    find_texts,
    get_text,
    read_records,
)
from bibliography.names import Name, tidy_name

START = compile_start_pattern(r"<Pubmed(?:Book)?Article(?:Set)?[\s>]")

_ARTICLE = "MedlineCitation/Article"
_BOOK = "BookDocument/Book"
# The first path that has text gives the value. References have ids too, so no path uses "//".
_PATHS = {
    "title": (
        f"{_ARTICLE}/ArticleTitle",
        f"{_ARTICLE}/VernacularTitle",
        "BookDocument/ArticleTitle",
    ),
    "container-title": (f"{_ARTICLE}/Journal/Title", f"{_BOOK}/BookTitle"),
    "container-title-short": (f"{_ARTICLE}/Journal/ISOAbbreviation",),
    "collection-title": (f"{_BOOK}/CollectionTitle",),
    "volume": (f"{_ARTICLE}/Journal/JournalIssue/Volume", f"{_BOOK}/Volume"),
    "issue": (f"{_ARTICLE}/Journal/JournalIssue/Issue",),
    "page": (f"{_ARTICLE}/Pagination/MedlinePgn", "BookDocument/Pagination/MedlinePgn"),
    "edition": (f"{_BOOK}/Edition",),
    "publisher": (f"{_BOOK}/Publisher/PublisherName",),
    "publisher-place": (f"{_BOOK}/Publisher/PublisherLocation",),
    "ISSN": (f"{_ARTICLE}/Journal/ISSN",),
    "ISBN": (f"{_BOOK}/Isbn",),
    "DOI": (
        "*/ArticleIdList/ArticleId[@IdType='doi']",
        f"{_ARTICLE}/ELocationID[@EIdType='doi']",
    ),
    "PMID": ("*/PMID",),
    "PMCID": ("*/ArticleIdList/ArticleId[@IdType='pmc']",),
    "language": (f"{_ARTICLE}/Language", "BookDocument/Language"),
}
_DATE_PATHS = (
    f"{_ARTICLE}/Journal/JournalIssue/PubDate",
    f"{_ARTICLE}/ArticleDate",
    f"{_BOOK}/PubDate",
)


def read(text: str) -> Reading:
    return read_records(text, "PubMed XML", ("PubmedArticle", "PubmedBookArticle"), _build_entry)


def _build_entry(record: Element) -> Entry:
    values = {
        variable: clean(variable, next(filter(None, (find_text(record, p) for p in paths)), ""))
        for variable, paths in _PATHS.items()
    }
    is_book = record.tag == "PubmedBookArticle"
    document = "BookDocument" if is_book else _ARTICLE
    publication_types = find_texts(record, f"{document}/PublicationTypeList/PublicationType")
    csl_type = "article" if "Preprint" in publication_types else "article-journal"
    if is_book:
        csl_type = "chapter" if values["title"] else "book"
        values["title"] = values["title"] or values.pop("container-title")
    values["page"] = values["page"] or page_range(
        find_text(record, f"{document}/Pagination/StartPage"),
        find_text(record, f"{document}/Pagination/EndPage"),
    )
    dates = (parse_date("-".join(find_texts(record, f"{path}/*"))) for path in _DATE_PATHS)
    csl = {
        "type": csl_type,
        **values,
        "author": _read_names(record, document, "authors") or _read_names(record, _BOOK, "authors"),
        "editor": _read_names(record, _BOOK, "editors"),
        "issued": next(filter(None, dates), None),
        "abstract": _read_abstract(record, document),
    }
    keywords = find_texts(record, "*/KeywordList/Keyword")
    keywords += find_texts(record, "*/MeshHeadingList/MeshHeading/DescriptorName")
    affiliations = find_texts(record, f"{document}/AuthorList/Author/AffiliationInfo/Affiliation")
    other_fields = {"PT": publication_types, "AD": distinct(affiliations)}
    return Entry(finish(csl), keywords=distinct(keywords), extra=left_over("medline", other_fields))


def _read_names(record: Element, path: str, role: str) -> list[Name]:
    names = [
        {
            "literal": find_text(author, "CollectiveName"),
            "family": find_text(author, "LastName"),
            "given": find_text(author, "ForeName") or find_text(author, "Initials"),
            "suffix": find_text(author, "Suffix"),
        }
        for name_list in record.iterfind(f"{path}/AuthorList")
        if name_list.get("Type", "authors") == role
        for author in name_list.iterfind("Author")
        if author.get("ValidYN") != "N"  # A misspelling that an erratum corrected.
    ]
    return [*filter(None, map(tidy_name, names))]


def _read_abstract(record: Element, document: str) -> str:
    sections = []
    for section in record.iterfind(f"{document}/Abstract/AbstractText"):
        label = section.get("Label", "UNLABELLED")
        sections.append(
            get_text(section) if label == "UNLABELLED" else f"{label}: {get_text(section)}"
        )
    return clean("abstract", " ".join(sections))

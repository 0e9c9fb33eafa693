"""What matching needs to know of a description, without differences of spelling."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from bibliography.formats.dates import first_parts
from bibliography.identifiers import find_arxiv_id, find_isbns, is_preprint_doi
from core.text import words

MAX_TITLE = 600
MAX_AUTHORS = 12
MAX_ISBN_COUNT = 4


class Facts(NamedTuple):
    title: str  # Folded words, with spaces between them.
    main_title: str  # The same, up to a subtitle or a remark in brackets.
    authors: tuple[str, ...]  # The last word of each family name.
    given: str  # The first author's first given name, or initial.
    year: int
    doi: str
    arxiv: str
    venue: str
    volume: str
    issue: str
    first_page: str
    last_page: str
    edition: str
    kind: str  # A CSL type. A preprint's is PREPRINT, whatever it claims to be.
    symbols: tuple[str, ...]  # The title's words whose sign has a meaning, such as "c++".
    isbns: tuple[str, ...]  # Only of a whole book: its chapters all share them.
    number: str  # The digits of a report's, patent's or article's number.
    pmid: str
    url: str


PREPRINT = "article"

_PREPRINT_VENUE = re.compile(r"rxiv|preprint|^corr$|^ssrn|^research square")
# What databases add to a title: "[Review] [45 refs]", "[German]", "(Structured abstract)".
_REMARK = re.compile(
    r"(?<=.{12})(?:\[(?![^\]]{0,40}\b(?:part|[ivx]+)\b)[^\[\]]{0,40}\]"
    r"|\((?:structured|provisional) abstract\))[. ]*$",
    re.IGNORECASE,
)
_LATER_NOTICE = re.compile(r"(?<=.{12})\[(?:erratum|published|retraction in|reprint in)", re.I)
_SUBTITLE = re.compile(r"[:?]|\.\s|\s[-–—]+\s|--|—|\s[\[(]")
_GREEK = dict(
    zip("αβγδεκλμω", "alpha beta gamma delta epsilon kappa lambda mu omega".split(), strict=True)
)
_GREEK_LETTERS = str.maketrans(_GREEK)
_SYMBOL = re.compile(r"(?<!\w)(?:\w+\(?\+{1,2}|[a-z]#|[a-z]\*)")
_SYMBOL_SPELLINGS = str.maketrans("⁺＋♯∗", "++#*")
_KINDS_WITH_ISBN = frozenset({"book", "report", "thesis", "document"})
_KINDS_WITH_DATED_ISSUES = frozenset({"article-newspaper", "article-magazine", "post-weblog"})
_NUMBER = re.compile(r"\d{1,12}")
_PAGES = re.compile(r"([a-z]{0,4})0*(\d{1,12})[a-z]*(?:\s*[-–—]+\s*[a-z]{0,4}(\d{1,12}))?")
_MADE_A_DATE = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")  # By a spreadsheet.
_NOBODY = frozenset({"anonymous", "anon", "unknown", "al", "others", "na", "available", "listed"})
_NOT_FAMILY = frozenset({"jr", "sr", "2nd", "3rd", "ii", "iii"})
_VENUE_FILLER = frozenset("the of and for on in de der fur und la et a an".split())


def of_csl(csl: dict[str, Any]) -> Facts:
    title = _without_remarks(str(csl.get("title") or "")[:MAX_TITLE])
    names = (csl.get("author") or csl.get("editor") or [])[:MAX_AUTHORS]
    people = [
        _person(n.get("family") or n.get("literal") or "", n.get("given") or "") for n in names
    ]
    people = [person for person in people if person[0]]
    doi = str(csl.get("DOI") or "").lower()
    venue = _venue(str(csl.get("container-title") or ""))
    kind, arxiv = str(csl.get("type") or "document"), ""
    if kind == PREPRINT and venue and csl.get("volume"):  # Some tools call any article so.
        kind = "article-journal"
    if is_preprint_doi(doi) or (venue and _PREPRINT_VENUE.search(venue)):
        kind, venue = PREPRINT, ""
    if not venue:
        places = (csl.get(name) or "" for name in ("container-title", "volume", "URL", "number"))
        if arxiv := find_arxiv_id(f"{' '.join(map(str, places))} {doi}"):
            kind = PREPRINT
    whole, subtitle = _folded(title), _SUBTITLE.search(title, 3)
    year, volume = _year(csl.get("issued")), _number(csl.get("volume"))
    issue = _number(csl.get("issue"))
    if (
        kind in _KINDS_WITH_DATED_ISSUES
        and not issue
        and len(date := first_parts(csl.get("issued"))) == 3
    ):
        issue = f"{date[1]}-{date[2]}"
    is_whole_book = kind in _KINDS_WITH_ISBN and not (kind == "document" and venue)
    number = csl.get("number") or (kind == "report" and csl.get("issue"))  # RIS has it there.
    return Facts(
        whole,
        _folded(title[: subtitle.start()]) if subtitle else whole,
        tuple(family for family, _ in people),
        people[0][1] if people else "",
        year,
        # A short DOI is another name for a long one, and an arXiv DOI for the id.
        "" if doi.startswith(("10/", "10.48550/")) else doi,
        arxiv,
        venue,
        "" if kind == PREPRINT or volume == str(year) else volume,
        issue,
        *_pages(str(csl.get("page") or "")),
        _number(csl.get("edition")) or str(csl.get("version") or ""),
        kind,
        _find_symbols(title),
        _find_isbns(csl.get("ISBN")) if is_whole_book else (),
        _join_digits(number) if number and kind != PREPRINT else "",
        _number(csl.get("PMID")),
        str(csl.get("URL") or ""),
    )


def _find_symbols(title: str) -> tuple[str, ...]:
    title = title if title.isascii() else title.translate(_SYMBOL_SPELLINGS)
    if "+" not in title and "#" not in title and "*" not in title:
        return ()
    return tuple(sorted({word.replace("(", "") for word in _SYMBOL.findall(title.lower())}))


def _find_isbns(value: Any) -> tuple[str, ...]:
    return tuple(sorted(find_isbns(str(value)[:200]))[:MAX_ISBN_COUNT]) if value else ()


def _join_digits(value: Any) -> str:
    return "-".join(digits.lstrip("0") for digits in _NUMBER.findall(str(value)[:60]))


def _without_remarks(title: str) -> str:
    title = title.strip('" ')
    if "[" in title and (notice := _LATER_NOTICE.search(title)):
        title = title[: notice.start()]
    for _ in range(4):
        if not title.endswith(("]", ")", "].", ").")) or not (remark := _REMARK.search(title)):
            break
        title = title[: remark.start()].rstrip()
    return title


def _folded(text: str) -> str:
    # The signs are a fact of their own, so they must not depend on how `words` treats them.
    folded = " ".join(words(text.replace("&", " and ").replace("+", " ").replace("#", " ")))
    folded = folded if folded.isascii() else folded.translate(_GREEK_LETTERS)
    return folded.removeprefix("the ").removeprefix("a ").removeprefix("an ")


@lru_cache(maxsize=100_000)
def _person(family: str, given: str) -> tuple[str, str]:
    """The family name's last word is the one that stays when a name is split wrongly."""
    parts = [word for word in words(family[:200].replace("'", "")) if word not in _NOT_FAMILY]
    if not family.isascii() and all(len(part) == 1 for part in parts):  # An unspaced script.
        return "".join(parts + words(given[:50])), ""
    last = next((word for word in reversed(parts) if len(word) > 1), "".join(parts))
    return "" if last in _NOBODY else last, "".join(words(given[:40])[:1])


@lru_cache(maxsize=50_000)
def _venue(text: str) -> str:
    return " ".join(word for word in words(text[:300]) if word not in _VENUE_FILLER)


def _year(issued: Any) -> int:
    try:
        return int(issued["date-parts"][0][0])
    except LookupError, TypeError, ValueError:
        return 0


def _number(value: Any) -> str:
    return found[0].lstrip("0") if value and (found := _NUMBER.search(str(value))) else ""


def _pages(text: str) -> tuple[str, str]:
    """MEDLINE's 349-69 ends on page 369."""
    text = text[:60].lower()
    if not (found := _PAGES.search(text)) or _MADE_A_DATE.search(text):
        return "", ""
    first, last = found[2], found[3] or ""
    return first, last and first[: max(len(first) - len(last), 0)] + last

"""The one parser for DOIs, arXiv ids and ISBNs.

A `parse_` function takes a value that should be an identifier, and a `find_` function searches any
text. Both return the normalised form, or an empty value.
"""

import re
from urllib.parse import quote, unquote

from core.text import plain_text

MAX_LENGTH = 300
ARXIV_DOI_PREFIX = "10.48550/arxiv."

_DOI_PREFIX = r"10\.\d{4,9}(?:\.\d+){0,3}/"
_DOI = rf"{_DOI_PREFIX}(?:(?![,;|](?:doi:|https?:|arxiv:|10\.\d{{4}}))[^\s\"“”{{}}])+"
_ARXIV_ID = (
    r"\d\d(?:0[1-9]|1[0-2])\.\d{4,5}"
    r"|[a-z]{2,8}(?:-[a-z]{2,4})?(?:\.[a-z-]{2,20})?/\d\d(?:0[1-9]|1[0-2])\d{3}"
)
_ARXIV_LABEL = r"arxiv(?:\.org)?(?:: ?|/[a-z]+/)|10\.48550/arxiv\."
_DOI_OR_SHORT_DOI = re.compile(rf"(?<![\w.])(?:{_DOI}|10/[a-z0-9]+(?![\w/]))", re.IGNORECASE)
# A library's proxy rewrites the resolver's host: "doi-org.proxy.example.edu".
_LABELLED_DOI = re.compile(
    rf"(?:^|\bdoi[.-](?:\w+\.)?org[\w.:-]*/|doi[:/ ]+(?:(?:abs|full|e?pdf|book)/)?)({_DOI})",
    re.IGNORECASE,
)
_WHOLE_DOI = re.compile(
    rf"(?:(?:https?://|www\.|(?:dx\.)?doi\.org/)\S*?|(?:info:|urn:)?doi[:/] ?)?(?<![\w.])({_DOI})",
    re.IGNORECASE,
)
_WHOLE_ARXIV_ID = re.compile(
    rf"(?:(?:oai:|doi:|(?:https?://)?(?:\w+\.)?(?:doi\.org/)?)(?:{_ARXIV_LABEL}))?"
    rf"({_ARXIV_ID})(?:v\d+)?(?:\.pdf)?/?(?:[?#]\S*| ?\[[\w.-]+\])?[.,;]?",
    re.IGNORECASE,
)
_LABELLED_ARXIV_ID = re.compile(
    rf"(?:{_ARXIV_LABEL}|\bcorr,? abs/)({_ARXIV_ID})(?!\d)", re.IGNORECASE
)
_PASTED_IDENTIFIER = re.compile(
    rf"(?<![\d.])(?P<doi>{_DOI})"
    rf"|(?:arxiv(?:\.org)?(?::|/[a-z]+/)|(?<![\w./=-]))(?P<arxiv>{_ARXIV_ID})(?:v\d+)?(?!\w|\.\d)"
    r"|nature\.com/articles/(?P<nature>[a-z][\w-]+)",
    re.IGNORECASE,
)
_URL_START = re.compile(r"://|doi\.org/|^www\.", re.IGNORECASE)
_RESOLVER_URL = re.compile(r"doi[.-]org[\w.:-]*/$", re.IGNORECASE)
# What publishers append to the DOI in the URL of a page.
_PAGE_SUFFIX = re.compile(
    r"(?:/(?:full|abstract|e?pdf|epub|meta|html|xml|fulltext(?:\.html)?|references|figures|tables"
    r"|metrics|summary|download)|\.pdf)?/?$"
)
# bioRxiv and medRxiv: a version is part of the URL, never of the DOI.
_BIORXIV_VERSION = re.compile(r"(10\.(?:1101|64898)/[\d.]*\d)(?:v\d+)?(?:\.[a-z][a-z+.-]*)?")
# Oxford Academic and other Silverchair sites append an article id and a title or a file name.
_SILVERCHAIR_PATH = re.compile(r"/(?:[\w-]*article[\w-]*|chapter[\w-]*)/doi/$")
_SILVERCHAIR_SUFFIX = re.compile(r"/\d{5,}(?:/[^/]*)?$")
_PREPRINT_DOI = re.compile(
    r"10\.(?:48550/|(?:1101|64898)/\d|2139/ssrn|21203/rs|20944/|26434/|3123[45]/|31219/|36227/)"
)
_SUBJECT_CLASS = re.compile(r"\.[a-z-]+(?=/)")
_OPENING_BRACKETS = {")": "(", "]": "[", ">": "<"}
_ISBN = re.compile(r"(?<![\d-])(?:97[89][ -]?)?(?:\d[ -]?){9}[\dXx](?![\dXx]|-\d)")
_ISBN_LABEL = re.compile(r"^(?:urn:)?isbn(?:-1[03])?:? ?", re.IGNORECASE)
_DASHES = str.maketrans("‐‑‒–—−", "------")
_INVISIBLE = re.compile("[\x00\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")


def parse_doi(value: str, *, whole: bool = False) -> str:
    """Return the DOI that starts `value` or follows a label or a resolver's host in it.

    With `whole`, `value` must hold nothing but the DOI, its label or its URL.
    """
    if "10." not in value:
        return ""
    value = _decode_text(value)
    match = _WHOLE_DOI.fullmatch(value) if whole else _LABELLED_DOI.search(value)
    return _normalize_doi(match[1], value[: match.start(1)]) if match else ""


def find_doi(text: str) -> str:
    """Return the first DOI in `text`. A short DOI such as "10/abc" counts."""
    if "10" not in text:
        return ""
    text = _decode_text(text)
    match = _DOI_OR_SHORT_DOI.search(text)
    if not match or (match[0][2] == "/" and match[0][3:].isdigit()):  # "10/2019" is a date.
        return ""
    return _normalize_doi(match[0], text[: match.start()])


def parse_arxiv_id(value: str) -> str:
    """Return the id without its version, if `value` is an id, or its URL, DOI or OAI identifier."""
    match = _WHOLE_ARXIV_ID.fullmatch(value.strip())
    return _normalize_arxiv_id(match[1]) if match else ""


def find_arxiv_id(text: str) -> str:
    """Return the first id in `text` that a label, a URL or a DOI marks as arXiv's."""
    match = _LABELLED_ARXIV_ID.search(text)
    return _normalize_arxiv_id(match[1]) if match else ""


def parse_isbn(value: str) -> str:
    """Return the 13 digits of the ISBN that `value` is, if its check digit is valid."""
    value = _ISBN_LABEL.sub("", value.strip().translate(_DASHES))
    return _normalize_isbn(value) if _ISBN.fullmatch(value) else ""


def find_isbns(text: str) -> list[str]:
    """Return each valid ISBN in `text` once, as 13 digits."""
    isbns = map(_normalize_isbn, _ISBN.findall(text.translate(_DASHES)))
    return [isbn for isbn in dict.fromkeys(isbns) if isbn]


def build_doi_url(doi: str) -> str:
    return f"https://doi.org/{quote(doi, safe='/():;')}"


def build_arxiv_doi(arxiv_id: str) -> str:
    return ARXIV_DOI_PREFIX + arxiv_id


def is_preprint_doi(doi: str) -> bool:
    return bool(_PREPRINT_DOI.match(doi))


def find(text: str) -> tuple[list[str], list[str]]:
    """Return the distinct "doi:…" and "arxiv:…" in pasted `text`, and the lines without any."""
    identifiers: list[str] = []
    unmatched_lines = []
    for raw_line in text.splitlines():
        words = _INVISIBLE.sub("", raw_line).split()
        line_identifiers = [identifier for word in words for identifier in _find_in_word(word)]
        identifiers += line_identifiers
        if words and not line_identifiers:
            unmatched_lines.append(" ".join(words))
    return list(dict.fromkeys(identifiers)), unmatched_lines


def _find_in_word(word: str) -> list[str]:
    word = unquote(word).replace("\\_", "_")
    identifiers = []
    for match in _PASTED_IDENTIFIER.finditer(word):
        if match["nature"]:
            identifier = f"doi:10.1038/{match['nature'].lower()}"
        elif match["arxiv"]:
            identifier = f"arxiv:{_normalize_arxiv_id(match['arxiv'])}"
        elif doi := _normalize_doi(match["doi"], word[max(match.start() - 500, 0) : match.start()]):
            arxiv_id = parse_arxiv_id(doi)
            identifier = f"arxiv:{arxiv_id}" if arxiv_id else f"doi:{doi}"
        else:
            continue
        if len(identifier) <= MAX_LENGTH and identifier.isprintable():
            identifiers.append(identifier)
    return identifiers


def _decode_text(text: str) -> str:
    text = plain_text(unquote(text) if "%" in text else text).replace("\\_", "_")
    return text if text.isascii() else _INVISIBLE.sub("", text)


def _normalize_doi(doi: str, preceding_text: str) -> str:
    if len(doi) > MAX_LENGTH * 10:
        return ""
    doi = doi.lower().partition("](")[0]  # A Markdown link.
    url = preceding_text.rpartition(" ")[2]
    is_url = bool(_URL_START.search(url))
    if is_url:
        doi = re.split(r"[?&]|#(?=.)|;jsessionid=", doi)[0]
    doi = _strip_punctuation(doi)
    if is_url:
        if _SILVERCHAIR_PATH.search(url):
            doi = _strip_silverchair_suffix(doi)
        doi = doi.removesuffix("/") if _RESOLVER_URL.search(url) else _PAGE_SUFFIX.sub("", doi)
        doi = _strip_punctuation(doi)
    if preprint := _BIORXIV_VERSION.fullmatch(doi):
        return preprint[1]
    if doi.startswith(ARXIV_DOI_PREFIX) and (arxiv_id := parse_arxiv_id(doi)):
        return build_arxiv_doi(arxiv_id)
    return doi if doi.partition("/")[2] else ""


def _strip_punctuation(doi: str) -> str:
    """Remove a sentence's punctuation, and closing brackets that the DOI did not open."""
    while (last := doi[-1]) in ".,;:!?'’" or (
        last in _OPENING_BRACKETS and doi.count(last) > doi.count(_OPENING_BRACKETS[last])
    ):
        doi = doi[:-1]
    return doi


def _strip_silverchair_suffix(doi: str) -> str:
    start = doi.index("/") + 1
    suffix = _SILVERCHAIR_SUFFIX.search(doi, start)
    return doi[: suffix.start()] if suffix else doi


def _normalize_arxiv_id(arxiv_id: str) -> str:
    return _SUBJECT_CLASS.sub("", arxiv_id.lower())


def _normalize_isbn(text: str) -> str:
    from stdnum import isbn  # Imported on use: most commands never meet an ISBN.

    return isbn.to_isbn13(isbn.compact(text)) if isbn.is_valid(text) else ""

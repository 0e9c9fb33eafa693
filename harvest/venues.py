"""Finds the journal, proceedings or book of a record, which Dublin Core has no element for."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bibliography.names import split_name
from catalog.record_types import PART_TYPES
from core.text import plain_text
from harvest.numbering import (
    Variables,
    find_pages,
    parse_doaj_source,
    parse_numbering,
    parse_ojs_source,
)

MAX_CITATION_LENGTH = 2000  # Counted from the end: hundreds of authors may precede the title.
MAX_VENUE_LENGTH = 400
MAX_VALUES = 8  # Of each element. Further values are cited works.

_URI_PREFIXES = ("http", "info:", "oai:", "doi:", "10.")
_ISSN = re.compile(r"(?:^|issn[: ]+)(\d{4}-\d{3}[\dX])(?![\d-])", re.IGNORECASE)
_INLINE_IDENTIFIER = re.compile(r"<https?://[^<>]*>|, ISSN:? \d{4}-?\d{3}[\dX](?=,)")
_TRAILING_NOTES = re.compile(
    r"[⟨\[(]?\b(?:doi\b|https?://|10\.\d{4,9}/|e?-?IS[SB]N|PMC?ID|Epub|arXiv:|Retrieved from"
    r"|Available (?:at|from|online)|(?:online )?in (?:advance of print|press))"
    r"|\((?:Unpublished|Submitted|coll\.)|\[[^\[\]]*\]\.?$|\. [^.:]{1,60}: Retrieved from",
    re.IGNORECASE,
)
_HOST_PREFIX = re.compile(r"(?:In:? |(?:Paper|Poster) presented at:? (?:the )?)(?!Vi[vt]|Silico)")
_EDITORS = re.compile(r"^.{0,300}?\((?:eds?|editors?|Hrsg|Hg|orgs?|dir)\.?,?\)[,.: ]*", re.I)
_HOST_END = re.compile(
    r"(?<=[^\s.]{2})(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})(?<!\b[A-Z][a-z]{3})\.(?: |$)"
    r"|,? \(?(?:pp?|Vol|eds?)\. ?|, edited by|, \(?\d| ?[,:] [A-Z][a-z]+ \d\d?\b| \((?=[^()]*,)"
)
_SENTENCE_END = re.compile(r"\b[a-z]\w+\)?\. |[?”] |\(\d{4}[a-z]?\)[.:,]? (?![Vv]ol)(?=[^\W\d])")
_LOCAL_CODE = re.compile(r"[\w ]{1,20}: ?\S+$|\S+$|(?!.*[^\W\d_]{3})")
# dc:source also names the database or repository that a record was copied from.
_NOT_A_VENUE = re.compile(
    r"^(?:\w+:\S|www\.|\W*\d[\d\W]*X?$)|\brepositor|\bweb ?(?:domain|site)\b|^(?:Prof|Dr)\.? "
    r"|^(?:scopus|crossref|pubmed|pmc|medline|wos|isi|web of science|arxiv|orcid|doaj|manual"
    r"|elsevier|springer|wiley|ieee|acm|ssrn|publisher|authors?|unknown|n/a)$",
    re.IGNORECASE,
)
_NUMBERING = {"volume", "issue", "page"}
_CONFERENCE = re.compile(r"confer|proceedings|symposium|workshop|congress", re.IGNORECASE)


def find_venue(
    values: Mapping[str, Sequence[str]], csl_type: str, titles: list[str], creators: list[str]
) -> Variables:
    """Return CSL variables for the venue, with a `type` if they contradict `csl_type`.

    `values` holds each element's values, those in the record's language first.
    """
    if csl_type != "document" and csl_type not in PART_TYPES:
        return {}
    family_name = split_name(creators[0])[0] if creators else ""
    excluded = {text.casefold().rstrip(".") for text in (*titles, *creators[:3])}
    candidates = [
        candidate
        for candidate in _parse_candidates(values, csl_type, titles, family_name)
        if is_venue(venue := candidate.get("container-title", ""))
        and venue.casefold() not in excluded
    ]
    if not candidates:
        return {}
    best = max(candidates, key=lambda candidate: len(candidate.keys() & _NUMBERING))
    identifiers = [*values["source"], *values["identifier"], *values["bibliographicCitation"]]
    if issn := next(filter(None, map(_ISSN.search, identifiers[: 3 * MAX_VALUES])), None):
        best["ISSN"] = issn[1].upper()
    if csl_type == "document":
        if not (best.keys() & {"volume", "issue", "ISSN", "type"}):
            return {}
        best.setdefault("type", "article-journal")
    elif csl_type != "article-journal" or best.get("type") == csl_type:
        best.pop("type", None)
    return best


def is_venue(text: str) -> bool:
    has_letters = sum(map(str.isalpha, text[:20])) > 1
    return has_letters and len(text) <= MAX_VENUE_LENGTH and not _NOT_A_VENUE.search(text)


def _parse_candidates(
    values: Mapping[str, Sequence[str]], csl_type: str, titles: list[str], family_name: str
) -> Iterator[Variables]:
    relations = _get_texts(values["relation"])
    for text in _get_texts([*values["source"], *values["bibliographicCitation"]]):
        remainder = _skip_title(text, titles)
        if remainder is None and (variables := _parse_journal_source(text, family_name)):
            yield {"type": "article-journal", **variables}
        else:
            yield _parse_citation(text, remainder, csl_type, family_name, relations)
    for text in _get_texts(values["identifier"]):
        remainder = _skip_title(text, titles)
        # Call numbers look like citations, so without its title only an article's counts.
        if remainder is None and (csl_type not in PART_TYPES or _LOCAL_CODE.match(text)):
            continue
        variables = _parse_citation(text, remainder, csl_type, family_name, relations)
        if remainder or len(variables) > 1 or re.search(r" [a-z]{2,}\b| \d{4}\b", text):
            yield variables
    for text in relations:
        if _has_author(text, family_name) or re.search(r"\d{4}\)\.? \w", text):
            continue  # A cited work.
        variables = _parse_journal_source(text, family_name)
        if variables.keys() & {"volume", "issue"}:
            yield variables
        elif csl_type in PART_TYPES and ";" not in text and len(relations) <= 2:
            variables = _parse_citation(text, None, csl_type, "", [])
            if variables.keys() & {"volume", "issue"} or _has_own_doi(values):
                yield variables


def _parse_journal_source(text: str, family_name: str) -> Variables:
    if len(text) > 2 * MAX_VENUE_LENGTH or (family_name and text.startswith(f"{family_name},")):
        return {}
    return parse_doaj_source(text) or parse_ojs_source(text)


def _has_own_doi(values: Mapping[str, Sequence[str]]) -> bool:
    """DSpace sends a published version as two relations: its DOI and its venue's name."""
    return any(re.match(r"(?:doi:/*|\S*doi\.org/)?10\.\d+/", text) for text in values["relation"])


def _get_texts(values: Sequence[str]) -> list[str]:
    return [
        plain_text(_INLINE_IDENTIFIER.sub("", plain_text(value[-MAX_CITATION_LENGTH:])))
        for value in values[:MAX_VALUES]
        if not value.startswith(_URI_PREFIXES)
    ]


def _skip_title(text: str, titles: list[str]) -> str | None:
    """Return what follows the title in a full citation, or None if no title follows an author."""
    for title in titles[:MAX_VALUES]:
        words = [(word.casefold(), word) for word in re.findall(r"\w+", title)]
        if not words or len(text) < len(title) or words[-1][0] not in text.casefold():
            continue
        tokens = list(re.finditer(r"\w+", text))
        folded = " ".join(token[0].casefold() for token in tokens)
        offset = f"{folded} ".find(f" {' '.join(word for word, _ in words)} ")
        if offset < 0:
            continue
        first_index = folded.count(" ", 0, offset + 1)
        preceding_text = text[: tokens[first_index].start()].rstrip(" \"“«'‘")
        if preceding_text.endswith((".", ")", ",", ":")) or preceding_text[-1:].isdigit():
            remainder = text[tokens[first_index + len(words) - 1].end() :]
            return re.sub(r"^(?:(?![(\[]\w)\W)+", "", remainder)
    return None


def _has_author(text: str, family_name: str) -> bool:
    if re.search(r"\bet al\b|^[^\W\d]+, (?:[A-Z]\.|[A-Z]{1,3}[;,])", text):
        return True
    return bool(family_name) and bool(re.search(rf"\b{re.escape(family_name)}[,.;]", text[:200]))


def _remove_lead_author(text: str, family_name: str) -> str:
    """For short citations such as "Tesk et al. Tides (2015) 81: 60-66"."""
    return re.sub(rf"^(?:\S+ et al\.?|{re.escape(family_name)}\.) (?=[A-Z])", "", text)


def _parse_citation(
    text: str, remainder: str | None, csl_type: str, family_name: str, relations: list[str]
) -> Variables:
    """Parse `remainder`, the text after the title, or else all of `text`."""
    has_author = remainder is None and _has_author(text, family_name)
    text = text if remainder is None else remainder
    if notes := _TRAILING_NOTES.search(text):
        text = text[: notes.start()]
    text = text[-2 * MAX_VENUE_LENGTH :].strip(" ,;")
    if has_author and not _SENTENCE_END.search(untitled := _remove_lead_author(text, family_name)):
        text, has_author = untitled, _has_author(untitled, family_name)
    if has_author and (host := re.search(r"[.?”] (?=In:? [A-Z])", text)):
        text, has_author = text[host.end() :], False
    if prefix := _HOST_PREFIX.match(text):
        return _parse_host(_EDITORS.sub("", text[prefix.end() :]))
    variables = parse_numbering(text)
    venue = variables.get("container-title", "")
    if has_author:
        # The citation words the title differently, so the venue is its last sentence.
        named = [relation for relation in relations if venue.endswith(f" {relation}")]
        venue = named[0] if named else _SENTENCE_END.split(venue)[-1]
        if _has_author(venue, family_name) or len(variables) == 1:
            venue = ""
    if csl_type in ("paper-conference", "chapter") and not variables.keys() & {"volume", "issue"}:
        host_variables = _parse_host(text if venue == variables.get("container-title") else venue)
        return variables | host_variables
    is_abbreviated = ". " in venue and text.startswith(f"{venue.rstrip('.')}. ")
    return variables | {"container-title": venue.rstrip(" .") + ("." if is_abbreviated else "")}


def _parse_host(text: str) -> Variables:
    """Parse a book or a conference, whose title precedes a series, a publisher or dates."""
    end = _HOST_END.search(text)
    venue = text[: end.start() if end else None].strip(" ,.")
    variables = {
        "container-title": venue,
        "type": "paper-conference" if _CONFERENCE.search(text) else "chapter",
    }
    return variables | ({"page": pages} if (pages := find_pages(text)) else {})

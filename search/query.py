"""The query tree that engines translate, and how it is built from a query's syntax tree."""

import re
from binascii import b2a_base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bibliography.identifiers import parse_arxiv_id, parse_doi, parse_isbn
from core.fingerprints import fingerprint
from core.text import word_groups
from search import syntax
from search.analysis import get_term, normalize_letters, spell_out_symbols, tokenize_text
from search.syntax import ANY as ANY
from search.syntax import AUTHOR as AUTHOR
from search.syntax import DOI, ISBN, YEAR, Expression, Group, Negation, Term
from search.syntax import MAX_LENGTH as MAX_LENGTH
from search.syntax import SUBJECT as SUBJECT
from search.syntax import TITLE as TITLE
from search.syntax import VENUE as VENUE
from search.variants import get_query_variants

MIN_PREFIX = 2
MAX_INITIALS = 4
TEXT_FIELDS = (ANY, TITLE, AUTHOR, SUBJECT, VENUE)


@dataclass(frozen=True)
class Words:
    """Folded words that stand in this order in a field."""

    field: str
    words: tuple[str, ...]

    @property
    def terms(self) -> list[str]:
        """As the index holds them. Names are not stemmed."""
        return [*map(normalize_letters if self.field == AUTHOR else get_term, self.words)]


@dataclass(frozen=True)
class Prefix:
    field: str
    start: str


@dataclass(frozen=True)
class Years:
    first: int
    last: int


@dataclass(frozen=True)
class Key:
    """A value that names a record as a whole; see `title_key` and `doi_key`."""

    value: str


@dataclass(frozen=True)
class Facet:
    """An exact value of `archive`, `set`, `creator`, `topic`, `venue_key`, `type` or `language`."""

    field: str
    value: str | int


@dataclass(frozen=True)
class FacetRange:
    """Any of these numbers as `creator` or `topic`; see `key_numbers`."""

    field: str
    numbers: range


@dataclass(frozen=True)
class ArrivedAfter:
    """Records with a higher id than `first`, up to and including `last`."""

    first: int
    last: int


@dataclass(frozen=True)
class AllOf:
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Not:
    part: Node


Node = Words | Prefix | Years | Key | Facet | FacetRange | ArrivedAfter | AllOf | AnyOf | Not
NOTHING = AnyOf(())

_YEARS = re.compile(r"(\d{1,4})?(\.\.|-|–)?(\d{1,4})?", re.ASCII)
# "G", "J.R.R.", "J.-P.", "JRR", or "jrr", which has no vowel and so is no word.
_INITIALS = re.compile(r"(?:[^\W\d_](?:\.-?|-|\b)){1,4}|[A-Z]{2,3}|[b-df-hj-np-tv-xz]{2,3}")
_SPACED_ISBN = re.compile(r"(?i)(?<![^\s(])(?:isbn(?:-1[03])?:? ?)?\d[\d -]{8,15}[\dX](?![^\s)])")


def title_key(folded_title: str) -> str:
    """Hashed, since an index takes time for each letter of a term that occurs once."""
    return b2a_base64(fingerprint(folded_title.encode()).to_bytes(8)[2:], newline=False).decode()


def doi_key(doi: str) -> str:
    return "doi:" + doi.lower()[:500]


def arxiv_key(text: str) -> str | None:
    arxiv_id = parse_arxiv_id(text)
    return f"arxiv:{arxiv_id}" if arxiv_id else None


def get_isbn_key(isbn: str) -> str:
    return f"isbn:{isbn}"


def spell_out_minus(text: str) -> str:
    """For title keys, so that "word sense -survey" is not the title "Word sense survey"."""
    return syntax.MINUS.sub("NOT ", text) if "-" in text else text


def parse(text: str, *, titles: bool = True, variants: bool = True) -> Node | None:
    """The tree for a query, or None for a blank one.

    With `titles`, the query also matches as a whole title. With `variants`, each word also matches
    in its other spellings.
    """
    if not text.strip():
        return None
    if len(text) <= MAX_LENGTH:
        text = _SPACED_ISBN.sub(_compact_isbn, text)
    expression = syntax.parse_expression(text)
    tree = _build_node(expression, variants) if expression else None
    # A pasted title is found, and first, even if it looks like syntax: "TO BE OR NOT TO BE".
    title_words = tokenize_text(spell_out_minus(text))
    is_short_negation = len(title_words) < 4 and tree and has_negation(tree)
    if titles and title_words and not is_short_negation:
        tree = _join(AnyOf, [tree, Key(title_key(" ".join(title_words)))])
    return tree or NOTHING


def sought(node: Node | None) -> Iterator[Words | Prefix]:
    """The words whose presence makes a match."""
    if isinstance(node, Words | Prefix):
        yield node
    elif isinstance(node, AllOf | AnyOf):
        for part in node.parts:
            yield from sought(part)


def has_negation(node: Node) -> bool:
    parts = node.parts if isinstance(node, AllOf | AnyOf) else ()
    return isinstance(node, Not) or any(map(has_negation, parts))


def _compact_isbn(match: re.Match[str]) -> str:
    """Make one term of an ISBN that has spaces or a label."""
    isbn = parse_isbn(match[0]) if " " in match[0] or not match[0][0].isdigit() else ""
    return isbn or match[0]


def _build_node(expression: Expression, variants: bool) -> Node | None:
    match expression:
        case Term():
            return _build_identifier_node(expression) or _build_text_node(expression, variants)
        case Negation(part):
            node = _build_node(part, variants)
            return Not(node) if node else None
        case Group(operator, parts):
            nodes = [_build_node(part, variants) for part in parts]
            if variants and operator == "AND":
                for index, node in enumerate(nodes):
                    nodes[index] = _join(AnyOf, [node, *_find_author_phrases(parts, index)])
            return _join(AllOf if operator == "AND" else AnyOf, nodes)


def _build_identifier_node(term: Term) -> Node | None:
    if term.field == YEAR:
        return years(term.text)
    keys: list[str | None] = []
    searched_text = term.text
    if term.field in (ANY, DOI) and (doi := parse_doi(term.text, whole=True)):
        keys = [doi_key(doi), arxiv_key(doi)]
        searched_text = doi
    elif term.field in (ANY, DOI) and (key := arxiv_key(term.text)):
        keys = [key]
    elif term.field in (ANY, ISBN) and (isbn := parse_isbn(term.text.rstrip(".,;"))):
        keys = [get_isbn_key(isbn)]
    nodes: list[Node | None] = [Key(key) for key in keys if key]
    if nodes and term.field == ANY:
        nodes.append(Words(ANY, tuple(tokenize_text(searched_text))))
    return _join(AnyOf, nodes)


def _build_text_node(term: Term, variants: bool) -> Node | None:
    field, text = term.field, term.text
    if field not in TEXT_FIELDS:  # No filter after all, as in the title "One year: a study".
        value = _build_node(Term(ANY, text, term.is_quoted), variants)
        return _join(AllOf, [Words(ANY, (field,)), value])
    spellings = get_query_variants(text) if variants else []
    alternatives: list[Node | None] = [Words(field, spelling) for spelling in spellings]
    if term.is_quoted:
        if variants and field in (ANY, AUTHOR):
            alternatives.append(_build_author_phrase(text.split()))
        return _join(AnyOf, [Words(field, tuple(tokenize_text(text))), *alternatives])
    groups = word_groups(spell_out_symbols(text))
    parts: list[Node | None] = [Words(field, group) for group in groups]
    # "A* search" is a name, not a prefix of every word with an a.
    if text.endswith("*") and groups and len(start := groups[-1][0]) >= MIN_PREFIX:
        starts = [start, normalize_letters(start)] if variants else [start]
        parts[-1] = _join(AnyOf, [Prefix(field, each) for each in starts])
        alternatives = [Prefix(field, spelling[0]) for spelling in spellings if len(spelling) == 1]
    return _join(AnyOf, [_join(AllOf, parts), *alternatives])


def _find_author_phrases(parts: Sequence[Expression], index: int) -> list[Node | None]:
    """If `parts[index]` can be initials, the names that they form with the adjacent words."""

    def get_text(position: int) -> str:
        part = parts[position] if 0 <= position < len(parts) else None
        return part.text if isinstance(part, Term) and part.field in (ANY, AUTHOR) else ""

    if not _split_initials(get_text(index)):
        return []
    first = last = index
    while index - first < MAX_INITIALS and len(_split_initials(get_text(first - 1))) == 1:
        first -= 1
    while last - index < MAX_INITIALS and len(_split_initials(get_text(last + 1))) == 1:
        last += 1
    before, *initials, after = map(get_text, range(first - 1, last + 2))
    return [_build_author_phrase([before, *initials]), _build_author_phrase([*initials, after])]


def _build_author_phrase(texts: list[str]) -> Words | None:
    """The name with a word for each initial, if `texts` has both initials and another word."""
    texts = [text for text in texts if text]
    initials = [*map(_split_initials, texts)]
    if all(initials) or not any(initials):
        return None
    spaced = (" ".join(letters) or text for text, letters in zip(texts, initials, strict=True))
    return Words(AUTHOR, tuple(tokenize_text(" ".join(spaced))))


def _split_initials(text: str) -> list[str]:
    text = text.rstrip(",;")
    return [letter for letter in text if letter.isalpha()] if _INITIALS.fullmatch(text) else []


def years(value: str) -> Years | None:
    match = _YEARS.fullmatch(value.rstrip(".,;") if not value.endswith("..") else value)
    if not match or not (match[1] or match[3]) or (match[3] and not match[2]):
        return None
    if not match[2]:
        return Years(int(match[1]), int(match[1]))
    return Years(*sorted((int(match[1] or 0), int(match[3] or 9999))))


def _join(kind: type[AllOf] | type[AnyOf], nodes: list[Node | None]) -> Node | None:
    parts = tuple(dict.fromkeys(node for node in nodes if node))
    return kind(parts) if len(parts) > 1 else parts[0] if parts else None

"""Counts by facet, with labels as people spell them; also for browsing and completion."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain, islice
from operator import attrgetter
from typing import Any, NamedTuple

from bibliography.names import format_sort_name
from catalog.models import Archive, ArchiveSet, Record
from catalog.selectors import LISTED
from core.languages import language_name
from core.web import parse_id
from search import engine
from search.analysis import normalize_letters, tokenize_text
from search.documents import creator_keys, topic_keys
from search.key_numbers import INITIALS, beginning_like, number_of
from search.query import AUTHOR, SUBJECT, VENUE, AllOf, FacetRange, Node, Prefix, Words
from search.searching import Search

# Query parameter to index field.
FIELDS = {name: name for name in ("archive", "year", "creator", "type", "language", "set")} | {
    "subject": "topic",
    "venue": "venue_key",
}
# The facets that are indexed as numbers, each with the text field that has its words.
NAMED_FACETS = {"creator": AUTHOR, "subject": SUBJECT, "venue": VENUE}
SHOWN = ("archive", "year", "creator", "venue", "subject", "type", "language")
BROWSABLE = ("archive", "set", "creator", "venue", "subject", "year")
MOST_BROWSED = 300
COMMONEST_COUNTED, MOST_COUNTED = 3000, 60_000  # Both engines allow 65,000.
MOST_YEARS = 1100
COMPLETIONS = 8
MOST_TYPED = 10  # Words.


@dataclass(frozen=True)
class Choice:
    value: str
    label: str
    count: int
    group: str = ""  # In a list of sets, the archive.


class _Named(NamedTuple):
    """A creator, a subject or a venue."""

    key: str
    spelling: str
    records: int

    def choice(self) -> Choice:
        return Choice(self.spelling, self.spelling, self.records)


def counts(search: Search, wanted: Iterable[str] = SHOWN, size: int = 8) -> dict[str, list[Choice]]:
    """The commonest values of each facet among the matches; of years, all of them, in order."""
    fields = {FIELDS[name]: name for name in wanted}
    found = engine.count_by(fields.keys() - {"year"}, search.tree, search.scope(), size)
    if "year" in fields:
        found["year"] = sorted(
            engine.count_by(["year"], search.tree, search.scope(), MOST_YEARS)["year"]
        )
    return {name: _labelled(name, found[field]) for field, name in fields.items()}


def browse(name: str, start: str = "") -> list[Choice]:
    """A facet's commonest values in the catalogue, in order; creators go by family name."""
    if name in NAMED_FACETS:
        # Codes, such as a classification's, come after the words.
        found = _starting(name, _tokenize_key(name, start))
        found.sort(key=lambda each: (each.key[:1].isdigit(), each.key))
        spell = format_sort_name if name == "creator" else str
        return [replace(each.choice(), label=spell(each.spelling)) for each in found]
    choices = counts(Search(), [name], MOST_BROWSED)[name]
    if name == "set":
        owners = {choice: choice.value.partition(":")[0] for choice in choices}
        archives = labels("archive", [*set(owners.values())])
        choices = [replace(each, group=archives.get(pk, "")) for each, pk in owners.items()]
    return choices[::-1] if name == "year" else sorted(choices, key=attrgetter("group", "label"))


def complete(name: str, typed: str) -> list[Choice]:
    """The values that have the typed words, in any order; the last may be unfinished."""
    if not (parts := _tokenize_key(name, typed)[:MOST_TYPED]) or len("".join(parts)) < 2:
        return []
    *whole, last = parts
    near = engine.count_by([FIELDS[name]], _with_words(name, parts), engine.Scope(), 200)
    fitting = [
        each.choice()
        for each in _named(name, near[FIELDS[name]])
        if set(whole) <= set(own := each.key.split()) and any(w.startswith(last) for w in own)
    ]
    return fitting[:COMPLETIONS]


def labels(name: str, values: list[str]) -> dict[str, str]:
    """For values as a query parameter gives them."""
    if name == "archive":
        known = Archive.objects.filter(pk__in=map(parse_id, values))
        return {str(archive.pk): archive.name for archive in known}
    if name == "set":
        specs = {value: value.partition(":")[2] for value in values}
        named = ArchiveSet.objects.filter(
            spec__in=[spec for spec in specs.values() if "\0" not in spec]
        )
        titles = {f"{known.archive_id}:{known.spec}": known.name for known in named}
        return {value: titles.get(value, spec) for value, spec in specs.items()}
    spell = {"language": language_name, "type": str.capitalize}.get(name, str)
    return {value: spell(value) for value in values}


def _labelled(name: str, found: list[tuple[Any, int]]) -> list[Choice]:
    if name in NAMED_FACETS:
        return [each.choice() for each in _named(name, found)]
    counted = {str(key if isinstance(key, str) else int(key)): count for key, count in found}
    known = labels(name, list(counted))
    return [
        Choice(value, known[value], count) for value, count in counted.items() if value in known
    ]


def _tokenize_key(name: str, text: str) -> list[str]:
    return (
        [*map(normalize_letters, tokenize_text(text))] if name == "creator" else tokenize_text(text)
    )


def _with_words(name: str, typed: list[str]) -> Node:
    field = NAMED_FACETS[name]
    return AllOf((*(Words(field, (word,)) for word in typed[:-1]), Prefix(field, typed[-1])))


def _starting(name: str, typed: list[str]) -> list[_Named]:
    """The commonest that begin so. Their records' other creators or subjects get counted too."""
    field, start = FIELDS[name], " ".join(typed)
    if not start:
        return _named(name, engine.count_by([field], None, engine.Scope(), MOST_BROWSED)[field])
    numbers = beginning_like(start)
    holders = engine.Scope(FacetRange(field, numbers))
    tree = _with_words(name, typed[:MOST_TYPED]) if start.encode()[INITIALS:] else None

    def among(counted: Iterable[tuple[int, int]]) -> Iterator[_Named]:
        alike = sorted((p for p in counted if p[0] in numbers), key=lambda p: -p[1])
        for some in batched(alike, MOST_BROWSED):
            yield from (each for each in _named(name, some) if each.key.startswith(start))

    counted = engine.count_by([field], tree, holders, COMMONEST_COUNTED)[field]
    found = [*islice(among(counted), MOST_BROWSED)]
    if len(found) < MOST_BROWSED and len(counted) == COMMONEST_COUNTED:  # Crowded out by those.
        counted += engine.count_upwards(field, tree, holders, numbers[0], MOST_COUNTED)
        found = [*islice(among(dict(counted).items()), MOST_BROWSED)]
    return found


def _named(name: str, counted: Sequence[tuple[int, int]]) -> list[_Named]:
    """Commonest first. The index has only numbers, so each is read from a record that holds it."""
    holders = engine.holders_of(FIELDS[name], [number for number, _ in counted])
    lists = Record.objects.values_list(name if name == "venue" else f"{name}s", flat=True)
    own, of_copies = lists.filter(pk__in=holders), lists.filter(LISTED, work__in=holders)
    values = [*own, *of_copies]
    texts = [*dict.fromkeys(values if name == "venue" else chain.from_iterable(values))]
    keys = creator_keys(texts) if name == "creator" else topic_keys(texts)
    # The first spelling wins, so a work's own record comes before its copies.
    spelt = dict(zip(reversed(keys), reversed(texts), strict=True))
    held = dict(counted)
    found = [_Named(key, text, n) for key, text in spelt.items() if (n := held.get(number_of(key)))]
    return sorted(found, key=lambda each: (-each.records, each.key))

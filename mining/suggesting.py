"""Query expansion from the published run."""

from collections import defaultdict
from datetime import datetime
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

from core.text import words
from mining.engine import choices
from mining.engine.terms import MAX_LENGTH, term_key
from mining.hidden_terms import HiddenTermFilter
from mining.models import Run, Suggestions, Vocabulary
from mining.own_searches import terms_of

KEPT = 20
MOST_ASKED = 10


class Suggestion(NamedTuple):
    term: str
    is_related: bool  # Or merely popular.
    additional: str  # The query with the term added.
    alternative: str  # The query for the term alone.


def published() -> Run | None:
    return Run.objects.filter(is_published=True, state=Run.State.COMPLETE).first()


def lookup_key(term: str) -> str:
    return " ".join(words(term))[:MAX_LENGTH]


def suggest(run: Run, query: str, limit: int) -> list[Suggestion]:
    """Nothing for a query of which the run knows no term."""
    typed = [query, *(text for _, text, is_negated in terms_of(query) if not is_negated)][
        :MOST_ASKED
    ]
    preferred: list[str] = []
    if run.authority:
        known = run.authority.headings.filter(
            key__in=[term_key(text).replace("\0", "") for text in typed]
        )
        preferred += known.values_list("preferred", flat=True)
    rows = list(run.suggestions.filter(words__in=map(lookup_key, typed + preferred)))
    term_filter = HiddenTermFilter()
    if not (rows := [row for row in rows if not term_filter.is_hidden(row.term)]):
        return []
    in_turn = chain.from_iterable(zip_longest(*(_get_related_terms(run, row) for row in rows)))
    offered = dict.fromkeys([*(row.term for row in rows), *filter(None, in_turn)], True)
    if run.expansion in (choices.BLEND, choices.POPULAR):
        offered |= {term: False for term in run.findings["popular"] if term not in offered}
    typed_keys = {lookup_key(text) for text in (*typed, "")}
    start = f"({query})" if " OR " in query else query
    return [
        Suggestion(term, is_related, f"{start} {as_query(term)}", as_query(term))
        for term, is_related in offered.items()
        if lookup_key(term) not in typed_keys and not term_filter.is_hidden(term)
    ][:limit]


def _get_related_terms(run: Run, row: Suggestions) -> list[str]:
    if run.expansion != choices.COMMUNITY or run.threshold == run.measured_threshold:
        return list(row.related.get(run.expansion, []))
    # The logs may be gone, so another threshold's suggestions come from its stored communities.
    communities = _index_communities(run.pk, run.created_at, run.threshold).get(row.term, [])
    session_counts = dict(chain.from_iterable(communities))
    neighbours = [term for term in row.related[choices.NEIGHBOURS] if term in session_counts]
    by_popularity = sorted(session_counts, key=session_counts.__getitem__, reverse=True)
    return list(dict.fromkeys([row.term, *neighbours, *by_popularity]))[1 : KEPT + 1]


@lru_cache(maxsize=1)
def _index_communities(
    run_id: int, created_at: datetime, threshold: float
) -> dict[str, list[list[tuple[str, int]]]]:
    """Each term's communities. `created_at` keys the cache, since a restore can reuse an id."""
    index = defaultdict(list)
    vocabularies = Vocabulary.objects.filter(run=run_id, threshold=threshold)
    for terms in vocabularies.values_list("terms", flat=True):
        for term, _ in terms:
            index[term].append(terms)
    return index


def as_query(term: str) -> str:
    """A logged term is text, whatever operators it holds. A heading's parts may lie apart."""
    parts = (" ".join(part.split()) for part in term.translate(_QUOTES).split("--"))
    return " ".join(
        part if part.isalnum() and not part.isupper() else f'"{part}"' for part in parts if part
    )


_QUOTES = str.maketrans('"“”„', "    ")

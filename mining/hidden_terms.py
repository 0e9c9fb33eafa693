"""The one filter for hidden terms. All that shows, exports or suggests a logged term uses it."""

import re
from collections.abc import Collection, Iterable
from itertools import combinations

from mining.engine.terms import term_key
from mining.models import HiddenTerm, Vocabulary

TERM_SEPARATOR = " + "  # Between the terms of a search that found nothing.
NEGATION_PREFIX = "NOT "
REDACTION = "…"


class HiddenTermFilter:
    """The terms that were hidden when it was created."""

    def __init__(self) -> None:
        self.keys = frozenset(HiddenTerm.objects.values_list("key", flat=True))

    def is_hidden(self, term: str) -> bool:
        return bool(self.keys) and term_key(term) in self.keys

    def filter_terms(self, terms: Iterable[str]) -> list[str]:
        return [term for term in terms if not self.is_hidden(term)]

    def filter_vocabularies(self, vocabularies: Iterable[Vocabulary]) -> list[Vocabulary]:
        """Changes the instances, which must then be saved only with `update_fields`."""
        vocabularies = list(vocabularies)
        for vocabulary in vocabularies if self.keys else []:
            terms = [term for term, _ in vocabulary.terms]
            hidden = {*filter(self.is_hidden, terms)}
            vocabulary.name = self.redact_text(vocabulary.name, terms)
            vocabulary.terms = [entry for entry in vocabulary.terms if entry[0] not in hidden]
            vocabulary.pairs = [pair for pair in vocabulary.pairs if hidden.isdisjoint(pair[:2])]
        return vocabularies

    def filter_failed_searches(self, searches: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
        return [(text, count) for text, count in searches if not self._has_hidden_term(text)]

    def redact_text(self, text: str, terms: Collection[str]) -> str:
        """Replace the hidden ones of `terms` in `text`, except inside a longer, visible term."""
        if not (text and any(map(self.is_hidden, terms))):
            return text
        folded_text = text.casefold()
        candidates = [term for term in terms if _split_heading(term)[0].casefold() in folded_text]
        patterns = [
            r"\s*--\s*".join(map(re.escape, _split_heading(term)))
            for term in sorted(candidates, key=len, reverse=True)
        ]
        return re.sub(
            rf"(?i)(?<!\w)(?:{'|'.join(patterns)})(?!\w)",
            lambda match: REDACTION if self.is_hidden(match[0]) else match[0],
            text,
        )

    def _has_hidden_term(self, search: str) -> bool:
        parts = search.split(TERM_SEPARATOR)  # A term may itself contain the separator.
        return bool(self.keys) and any(
            self.is_hidden(term := TERM_SEPARATOR.join(parts[start:end]))
            or self.is_hidden(term.removeprefix(NEGATION_PREFIX))
            for start, end in combinations(range(len(parts) + 1), 2)
        )


def _split_heading(term: str) -> list[str]:
    return [part.strip() for part in term.split("--")]

"""Shows where a text matches a query."""

import re
from bisect import bisect_left
from functools import lru_cache

import regex
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from core.text import WORD, fold
from search.analysis import get_term, tokenize_text
from search.query import ANY, Node, Prefix, Words, sought
from search.variants import get_variant_terms

LEAD_IN = 50
MAX_SCANNED = 5000

_TEX = re.compile(r"\$\$[^$]+\$\$|\$[^\s$][^$]*(?<!\s)\$(?!\d)|\\\(.{1,500}?\\\)")
_COMPOUND = regex.compile(r"[\w\p{M}]+(?:[-‐‑'’.][\w\p{M}]+)*(?:\+\+|#)?")
_fold = lru_cache(maxsize=50_000)(fold)


class Highlighter:
    def __init__(self, tree: Node | None, field: str = ANY) -> None:
        leaves = [leaf for leaf in sought(tree) if leaf.field in (ANY, field)]
        self.stems = {get_term(w) for leaf in leaves if isinstance(leaf, Words) for w in leaf.words}
        self.prefixes = tuple(leaf.start for leaf in leaves if isinstance(leaf, Prefix))

    def mark(self, text: str) -> SafeString:
        """The whole text as HTML, with matching words in <mark>."""
        return _html(text, self._spans(text), 0, len(text))

    def snippet(self, text: str, length: int = 260) -> SafeString:
        """The passage with the most matches, as HTML."""
        skipped = self._skippable(text)
        text = text[skipped : skipped + MAX_SCANNED + length]
        spans = self._spans(text)
        starts = [start for start, _ in spans]

        def matches_from(position: int) -> int:
            return bisect_left(starts, position + length - LEAD_IN) - bisect_left(starts, position)

        best = max(starts, key=matches_from, default=0)
        start = max(0, min(best - LEAD_IN, len(text) - length))
        if start:
            start = text.find(" ", start, best) + 1 or start
        end = start + length
        if end < len(text):
            end = max(text.rfind(" ", end - LEAD_IN, end), 0) or end
        for formula in _TEX.finditer(text):  # Half a formula cannot be rendered.
            start = formula.start() if formula.start() < start < formula.end() else start
            end = formula.end() if formula.start() < end < formula.end() else end
        return _html(text, spans, start, end)

    def _skippable(self, text: str) -> int:
        """How much of a long text comes well before anything that looks like a match."""
        if len(text) <= MAX_SCANNED:
            return 0
        lowered = text.lower()
        found = [
            at
            for word in (*self.stems, *self.prefixes)
            if (at := lowered.find(word[:-1] or word)) >= 0
        ]
        return max(min(found, default=0) - 2 * LEAD_IN, 0)

    def _spans(self, text: str) -> list[tuple[int, int]]:
        if not (self.stems or self.prefixes):
            return []
        # A mark inside TeX would keep the page from rendering it.
        text = (
            _TEX.sub(lambda formula: " " * len(formula[0]), text)
            if "$" in text or "\\(" in text
            else text
        )
        spans = []
        for match in _COMPOUND.finditer(text, endpos=MAX_SCANNED):
            chunk = match[0]
            if chunk.isascii() and chunk.isalpha() and chunk[1:].islower():  # Most words.
                spans += [match.span()] if self._matches_word(chunk) else []
            elif self._matches_compound(chunk):
                spans.append(match.span())
            else:
                parts = WORD.finditer(text, *match.span())
                spans += [part.span() for part in parts if self._matches_word(part[0])]
        return spans

    def _matches_word(self, word: str) -> bool:
        folded = _fold(word)
        return get_term(folded) in self.stems or folded.startswith(self.prefixes)

    def _matches_compound(self, chunk: str) -> bool:
        """Whether it matches as a whole, as C++ does, or COVID-19 for "covid19"."""
        terms = [*get_variant_terms(chunk)]
        if chunk.endswith(("++", "#")):
            terms += map(get_term, tokenize_text(chunk)[-1:])
        return any(term in self.stems or term.startswith(self.prefixes) for term in terms)


def _html(text: str, spans: list[tuple[int, int]], start: int, end: int) -> SafeString:
    pieces, position = ["… " if start else ""], start
    for left, right in spans:
        if start <= left and right <= end:
            pieces += [escape(text[position:left]), f"<mark>{escape(text[left:right])}</mark>"]
            position = right
    pieces += [escape(text[position:end]), "\u00a0…" if end < len(text) else ""]
    return mark_safe("".join(pieces).replace("</mark><mark>", ""))

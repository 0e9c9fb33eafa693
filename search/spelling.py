"""Did you mean: the query with each unknown word replaced by a near one from the catalogue."""

from difflib import SequenceMatcher, get_close_matches
from math import log

from core.text import WORD, fold, stem
from search import engine
from search.query import Words, parse, sought
from search.searching import Search

MOST_WORDS = 5


def suggestion(search: Search) -> str | None:
    """Only a query that finds something is suggested."""
    leaves = sought(parse(search.text, variants=False))
    typed = {word for leaf in leaves if isinstance(leaf, Words) for word in leaf.words}
    _, holders = engine.document_frequencies(map(stem, typed))
    unknown = [
        word
        for word in typed
        if not holders[stem(word)] and 3 <= len(word) <= 30 and word.isalpha()
    ]
    if not 0 < len(unknown) <= MOST_WORDS:
        return None
    better = {word: near for word in unknown if (near := _nearest(word))}
    text = WORD.sub(lambda match: better.get(fold(match[0]), match[0]), search.text)
    return text if better and engine.find(parse(text), search.scope(), 1).count else None


def _nearest(word: str) -> str | None:
    # The other starts mend a swap or a slip at the very beginning.
    starts = word[:2], word[0] + word[2], word[1] + word[0], word[1:3]
    known = {
        other
        for start in starts
        for other in engine.written_words(start)
        if abs(len(other) - len(word)) < 3
    }
    close = get_close_matches(word, known, 10, 0.7)
    _, holders = engine.document_frequencies(map(stem, close))
    likeness = {
        other: SequenceMatcher(None, word, other).ratio() + log(count) / 100
        for other in close
        if (count := holders[stem(other)])
    }
    return max(likeness, key=likeness.__getitem__, default=None)

"""The terms of a text: stems that say something about its topic."""

from collections import Counter

from core.text import stem, words

_STOP_WORDS = frozenset(
    """a about above across after again against all almost along already also although
    always am among an and another any are around as at be because been before being
    below between both but by can cannot could did do does doing done down due
    during each eg either et etc even ever every few for from further had has have
    having he her here hers him his how however i ie if in into is it its itself
    just least less many may me might more most much must my neither no nor not now
    of off often on once one only onto or other others our out over own per rather
    same several she should since so some still such than that the their them
    themselves then there thereby therefore these they this those though through
    thus to too toward towards two under until up upon us use used uses using very
    via vs was we well were what when where whereas whether which while who whom
    whose why will with within without would yet you your""".split()
)


def topical_words(text: str) -> list[str]:
    """A single character is a word only in scripts that are indexed a character at a time."""
    return [
        word
        for word in words(text)
        if word not in _STOP_WORDS and not word.isdigit() and (len(word) > 1 or word > "\u0dff")
    ]


def count_terms(text: str) -> Counter[str]:
    return Counter(map(stem, topical_words(text)))


def spellings(text: str) -> dict[str, str]:
    """How the text first spells each of its terms."""
    return {stem(word): word for word in reversed(topical_words(text))}

"""English title case. Capitals are only added, since any word may be a name."""

import re

_STOP_WORDS = frozenset(
    """a about above across after against along among an and around as at before behind below
    beneath beside between beyond but by despite down during except for from in inside into like
    near nor of off on onto or out over per since so than the through throughout till to toward
    towards under underneath until up upon versus via vs with within without yet
    de van von""".split()
)
_FOREIGN_STOP_WORDS = frozenset("der und des et les del y für een het".split())
_WORD = re.compile(r"(?<![\w'’.&@#\\$])[^\W\d_][\w'’]*+(?![.@]\w)")


def to_title_case(title: str) -> str:
    words = title.split()
    has_plain_letters = all(char.isascii() for char in title if char.isalpha())
    is_english = has_plain_letters or not _STOP_WORDS.isdisjoint(words)
    if not is_english or not _FOREIGN_STOP_WORDS.isdisjoint(words):
        return title

    def capitalize_word(match: re.Match[str]) -> str:
        word = match[0]
        if not word.islower() or not word[0].isascii():  # Such as mRNA, or the symbol in β-cell.
            return word
        preceding = title[: match.start()].rstrip(" “‘\"'")
        is_first = not preceding or preceding.endswith((":", "?", "!"))
        is_last = match.end() == len(title)
        is_stop_word = word in _STOP_WORDS and not (is_first or is_last)
        return word if is_stop_word else word[0].upper() + word[1:]

    return _WORD.sub(capitalize_word, title)

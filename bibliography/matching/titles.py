"""How two titles differ: by slips of the pen, or by words that change the work."""

import re
from enum import IntEnum

from rapidfuzz.distance import OSA, Indel

from bibliography.matching.facts import Facts


class Likeness(IntEnum):
    UNLIKE = 0
    SIBLING = 1  # Another part, a reply or a correction.
    RELATED = 2  # Such as two translations.
    CLOSE = 3  # A few words differ.
    SHORTENED = 4  # One lacks a subtitle.
    ONE_EDIT = 5  # A typing error, or another work: "Microeconomics" and "Macroeconomics".
    SAME = 6  # But for British and American spelling, and plurals.


_FILLER = frozenset("a an the of in on for and with to by at from or as".split())
_NUMERALS = dict(zip("i ii iii iv v vi vii viii ix x".split(), range(1, 11), strict=True))
_NUMERALS |= dict(zip("one two three four five six".split(), range(1, 7), strict=True))
_SPELLING_VARIANTS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\w{2})our", "or"),
        (r"(?<=\w{3}[iy])s(?=e|ing|ation)", "z"),
        (r"(?<=\w{2}[tb])re(?=s?\b)", "er"),
        (r"(?<=\w{3}e)ll(?=ing|ed|er|or)", "l"),
        (r"(?<=\w{3})(?:me|ue)(?<=gramme|alogue)", ""),
        (r"(?<=\w{3})(?<![isu])s\b", ""),
        (r"[ao]e(?=\w{3}|a\b)", "e"),
        ("sulph", "sulf"),
        ("ageing", "aging"),
    )
]
_DIGITS = re.compile(r"\d+")
_ABOUT_ANOTHER = re.compile(
    r"\b(?:errat|corrigend|correction|retract|reply|re\b|respon(?:se to|ds?\b)|comment|rejoinder"
    r"|addendum|discussion|supplement|appendix|revisited|reprint|vol \d+ pg)"
    r"|^(?:replication |supporting |raw )?(?:data|dataset|data set|code) (?:for|from)\b"
)
_PART = re.compile(r"\b(?:part|vol|volume|teil|partie|chapter|no) (\d+|[ivx]+|[a-d])\b(?! pg)")
_GENERIC = re.compile(
    r"(?:(?:guest|editors?|editorial|book|invited|general|authors?|presidents?|special|issue|to|the"
    r"|from|of|for|in|this|and|a|table|list|front|back|introduction|preface|foreword|reviews?"
    r"|letters?|reply|response|comments?|commentary|errat\w+|corrigendum|corrections?|index|notes?"
    r"|contents|abstracts?|news|obituary|conclusions?|discussion|matter|cover|board|message|title"
    r"|untitled|announcements?|acknowledge?ments?|references|bibliography|appendix|report|annual"
    r"|chapter|part|volume|page|section|minitrack|welcome|keynote|call|papers|correspondence"
    r"|summary|overview|information|contributors|vorwort|einleitung|presentacion|\d+|[ivx]+)"
    r"(?: |$))*+"
)


def likeness(a: Facts, b: Facts) -> Likeness:
    if not (a.title and b.title):
        return Likeness.UNLIKE
    first, second = a.title.replace(" ", ""), b.title.replace(" ", "")
    has_same_symbols = a.symbols == b.symbols
    if first == second:
        return Likeness.SAME if has_same_symbols else Likeness.ONE_EDIT
    share = Indel.normalized_similarity(first, second)
    short, long = (a, b) if len(first) < len(second) else (b, a)
    is_shortened = short.title == long.main_title or (
        len(short.title) >= 30 and short.title in long.title
    )
    if share < 0.55 and not is_shortened:
        return Likeness.UNLIKE
    if are_siblings(a, b):
        return Likeness.SIBLING
    if share >= 0.85 and _differ_in_spelling(a.title, b.title):
        is_variant = has_same_symbols and _are_spelling_variants(a.title, b.title)
        return Likeness.SAME if is_variant else Likeness.ONE_EDIT
    if is_shortened:
        return Likeness.SHORTENED
    if share < 0.85:
        return Likeness.RELATED
    return Likeness.CLOSE if _numbers(a.title) == _numbers(b.title) else Likeness.RELATED


def are_siblings(a: Facts, b: Facts) -> bool:
    if bool(_ABOUT_ANOTHER.search(a.title)) != bool(_ABOUT_ANOTHER.search(b.title)):
        return True
    if _parts(a.title) != _parts(b.title):
        return True
    ours, theirs = _numbers(a.title), _numbers(b.title)
    return bool(ours - theirs and theirs - ours)


def is_generic(title: str) -> bool:
    return bool(_GENERIC.fullmatch(title))


def is_telling(title: str) -> bool:
    """So long that an author is unlikely to use it twice in a year."""
    return title.count(" ") >= 3 and len(title) >= 18 and not is_generic(title)


def _parts(title: str) -> list[str]:
    return [str(_NUMERALS.get(part, part)) for part in _PART.findall(title)]


def _numbers(title: str) -> set[str]:
    numerals = {str(_NUMERALS[word]) for word in title.split() if word in _NUMERALS}
    return numerals.union(_DIGITS.findall(title))


def _are_spelling_variants(first: str, second: str) -> bool:
    return _normalize_spelling(first) == _normalize_spelling(second)


def _normalize_spelling(title: str) -> str:
    title = " ".join(str(_NUMERALS.get(word, word)) for word in title.split() if word != "the")
    for pattern, replacement in _SPELLING_VARIANTS:
        title = pattern.sub(replacement, title)
    return title.replace(" ", "")


def _differ_in_spelling(first: str, second: str) -> bool:
    ours, theirs = (
        [str(_NUMERALS.get(word, word)) for word in title.split() if word not in _FILLER]
        for title in (first, second)
    )
    at = other_at = 0
    for same in Indel.opcodes(ours, theirs).as_matching_blocks():  # The last one is empty.
        if not _is_slip("".join(ours[at : same.a]), "".join(theirs[other_at : same.b])):
            return False
        at, other_at = same.a + same.size, same.b + same.size
    return True


def _is_slip(old: str, new: str) -> bool:
    """As tumour for tumor, but not female for male or hyper for hypo."""
    if old == new:
        return True
    shorter = min(len(old), len(new))
    if shorter < 4 or _DIGITS.findall(old) != _DIGITS.findall(new):
        return False
    return OSA.distance(old, new) <= (2 if shorter >= 8 and old[:5] == new[:5] else 1)

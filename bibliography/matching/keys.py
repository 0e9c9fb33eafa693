"""Blocking keys. Two descriptions are compared only if they share one."""

from bibliography.matching.facts import Facts
from core.fingerprints import fingerprint

_TITLE_START = 48
_TITLE_END = 24
_SHORT = 20


def keys(facts: Facts) -> list[int]:
    """At most four numbers and one for each ISBN, the same in every process."""
    return [fingerprint(text.encode(errors="replace")) for text in _texts(facts)]


def _texts(facts: Facts) -> list[str]:
    """Each key survives faults that break the others."""
    letters = facts.title.replace(" ", "")
    author = facts.authors[0] if facts.authors else ""
    texts = []
    if name := facts.arxiv or facts.doi:
        texts.append(f"i {name}")
    if len(letters) >= _SHORT:
        texts.append(f"t {letters[:_TITLE_START]}")
    elif letters:  # Thousands of works are called "Editorial".
        texts.append(f"t {letters} {facts.year} {author[:1]}")
    if author and letters:
        texts.append(f"a {author} {letters[:10]}")
    if facts.volume and facts.first_page:
        texts.append(f"p {facts.volume} {facts.first_page} {author[:2]}")
    elif facts.arxiv and facts.doi:
        texts.append(f"i {facts.doi}")
    if len(texts) < 4 and len(letters) >= _TITLE_END:
        texts.append(f"e {letters[-_TITLE_END:]} {author[:1]}")
    return texts + [f"b {isbn}" for isbn in facts.isbns]

"""Whether two descriptions are of one work. A wrong join costs more than a missed one."""

import re
from enum import Enum

from rapidfuzz.distance import OSA

from bibliography.matching.facts import PREPRINT, Facts
from bibliography.matching.titles import Likeness, are_siblings, is_generic, is_telling, likeness

# Exports mix up articles, papers and chapters, but hardly these.
_DISTINCT_KINDS = frozenset({"thesis", "dataset", "software", "patent", "book", "report", "speech"})
_NON_TEXT_KINDS = frozenset({"dataset", "software"})
_YEARS_TO_PRINT = 4
_URL = re.compile(r"\w+://(?:www\.)?(?P<host>[^/]+)(?P<path>[^#]*)")


class Verdict(Enum):
    CERTAIN = "certain"
    DOUBTFUL = "doubtful"
    DIFFERENT = "different"


def compare(a: Facts, b: Facts) -> Verdict:
    title, is_named_alike = likeness(a, b), _share_identifier(a, b)
    is_named_alike = is_named_alike or _share_isbn(a, b)
    if title <= Likeness.SIBLING and not (is_named_alike or _share_pages(a, b)):
        return Verdict.DIFFERENT
    authors = _authors_agree(a, b)
    if not contradict(a, b) and _is_proven(a, b, title, authors):
        return Verdict.CERTAIN
    if is_named_alike:
        is_likely = title >= Likeness.RELATED or bool(authors) or not (a.title and b.title)
    elif _share_pages(a, b):
        is_likely = bool(authors) and title != Likeness.SIBLING
    else:
        least = Likeness.RELATED if _one_is_preprint(a, b) and authors else Likeness.CLOSE
        is_likely = (
            title >= least
            and (authors or (authors is None and is_telling(a.title) and is_telling(b.title)))
            and _years_apart(a, b) <= _YEARS_TO_PRINT
            and not (is_generic(a.title) or is_generic(b.title))
        )
    return Verdict.DOUBTFUL if is_likely else Verdict.DIFFERENT


def contradict(a: Facts, b: Facts) -> bool:
    """Whether the two must stay apart, even if a third description matches both."""
    if _one_is_preprint(a, b) or _differ(a.arxiv, b.arxiv) or _differ(a.edition, b.edition):
        return True
    if a.title != b.title and are_siblings(a, b):
        return True
    kinds = {a.kind, b.kind}
    if len(kinds) == 2 and "document" not in kinds and kinds & _NON_TEXT_KINDS:
        return True  # Repositories give data the DOI of the article that it supports.
    if _share_identifier(a, b):
        # A whole supplement of abstracts may have one DOI, but then the titles differ.
        return False
    if _differ(a.doi, b.doi) or _differ(a.volume, b.volume) or _authors_agree(a, b) is False:
        return True
    if _share_isbn(a, b):
        return False  # A reprint has another year.
    if (a.isbns and b.isbns) or _differ(a.number, b.number) or _differ(a.pmid, b.pmid):
        return True
    if _share_pages(a, b):
        return _years_apart(a, b) > 1
    return (
        _pages_differ(a, b)
        or (a.symbols != b.symbols and a.title == b.title)
        or _years_apart(a, b) > 1
        or _venues_agree(a, b) is False
        or (len(kinds) == 2 and "document" not in kinds and bool(kinds & _DISTINCT_KINDS))
    )


def is_anchored(a: Facts, b: Facts) -> bool:
    """Whether more than title, authors and year ties the two together."""
    return _share_identifier(a, b) or _share_isbn(a, b) or _share_pages(a, b)


def _is_proven(a: Facts, b: Facts, title: Likeness, authors: bool | None) -> bool:
    if not (a.title and b.title):
        return False
    telling = is_telling(a.title) and is_telling(b.title)
    if _share_identifier(a, b):
        if is_generic(a.title) or is_generic(b.title):
            return title == Likeness.SAME and authors is not False and not _pages_differ(a, b)
        if title >= Likeness.ONE_EDIT:
            return authors is not False or telling
        if authors and _share_range(a, b):
            return True
        return title >= Likeness.CLOSE and bool(authors) and not _pages_differ(a, b)
    if _share_isbn(a, b):
        return title == Likeness.SAME or (title >= Likeness.SHORTENED and bool(authors))
    venues = _venues_agree(a, b)
    if _share_pages(a, b):
        if title >= Likeness.ONE_EDIT:
            return (telling and (bool(authors) or venues is not False)) or bool(authors and venues)
        # Several abstracts by one team can share a page, but not a run of pages.
        if authors and _share_range(a, b):
            return title >= Likeness.RELATED or (bool(venues) and _is_one_team(a, b))
        return bool(authors) and venues is not False and title >= Likeness.SHORTENED
    lacks_subtitle = a.title == b.main_title or b.title == a.main_title
    is_same_title = title == Likeness.SAME or (title == Likeness.SHORTENED and lacks_subtitle)
    return bool(authors) and is_same_title and _is_proven_by_title(a, b, title)


def _is_proven_by_title(a: Facts, b: Facts, title: Likeness) -> bool:
    """Where the authors agree, but neither an identifier nor pages tie the two."""
    telling, venues = is_telling(a.title) and is_telling(b.title), _venues_agree(a, b)
    is_alone = len(a.authors) == 1 == len(b.authors)
    if is_alone and a.authors == b.authors and _differ(a.given[:1], b.given[:1]):
        return False
    if _differ(a.issue, b.issue) and (is_alone or a.title.count(" ") < 6):
        return False  # A column that every issue has.
    if a.year != b.year or not a.year:
        # Online first, and in print the next year.
        is_early = bool(a.volume) != bool(b.volume) and a.kind == b.kind == "article-journal"
        is_misdated = not (a.year and b.year) or bool(a.volume and a.volume == b.volume)
        return title == Likeness.SAME and telling and bool(venues) and (is_early or is_misdated)
    if title == Likeness.SHORTENED:
        return telling and bool(venues) and a.authors == b.authors and not _differ(a.issue, b.issue)
    if telling:
        return True
    is_whole = a.kind == b.kind and a.kind in _DISTINCT_KINDS
    is_placed = bool(venues and a.issue) and a.issue == b.issue
    is_by_team = _is_one_team(a, b)
    return not is_generic(a.title) and (
        is_whole or is_placed or is_by_team or _is_short_title_unopposed(a, b)
    )


def _is_short_title_unopposed(a: Facts, b: Facts) -> bool:
    """An archive may hold many items with one creator, year and title, such as "Portrait"."""
    has_same_kind = a.kind == b.kind or "document" in (a.kind, b.kind)
    has_same_given_name = a.given.startswith(b.given) or b.given.startswith(a.given)
    first_url, second_url = (_URL.match(facts.url) for facts in (a, b))
    are_separate_items = bool(
        first_url
        and second_url
        and first_url["host"] == second_url["host"]
        and first_url["path"] != second_url["path"]
    )
    is_initials = min(len(a.given), len(b.given)) < 3 and a.given[:1] == b.given[:1]
    return (
        a.authors == b.authors
        and has_same_kind
        and (has_same_given_name or is_initials)
        and not are_separate_items
    )


def _differ(ours: str, theirs: str) -> bool:
    return bool(ours and theirs) and ours != theirs


def _years_apart(a: Facts, b: Facts) -> int:
    return abs(a.year - b.year) if a.year and b.year else 0


def _one_is_preprint(a: Facts, b: Facts) -> bool:
    return (a.kind == PREPRINT) != (b.kind == PREPRINT)


def _share_identifier(a: Facts, b: Facts) -> bool:
    return bool((a.doi and a.doi == b.doi) or (a.arxiv and a.arxiv == b.arxiv))


def _share_isbn(a: Facts, b: Facts) -> bool:
    return any(isbn in b.isbns for isbn in a.isbns)


def _share_pages(a: Facts, b: Facts) -> bool:
    if not a.first_page or a.first_page != b.first_page:
        return False
    return bool(a.volume and a.volume == b.volume) or (a.first_page != "1" and _share_range(a, b))


def _share_range(a: Facts, b: Facts) -> bool:
    """Three pages or more. Online journals start every article on page 1."""
    if (a.first_page, a.last_page) != (b.first_page, b.last_page) or not a.last_page:
        return False
    return a.first_page != "1" and int(a.last_page) - int(a.first_page) >= 2


def _pages_differ(a: Facts, b: Facts) -> bool:
    """Page 1 is often only that of the PDF, and two articles do not end on one page."""
    if not _differ(a.first_page, b.first_page):
        return False
    if a.last_page == b.last_page and a.last_page not in ("", a.first_page, b.first_page):
        return False
    return not any(one.first_page == "1" and one.last_page for one in (a, b))


def _authors_agree(a: Facts, b: Facts) -> bool | None:
    if not (a.authors and b.authors):
        return None
    if _is_one_name(a.authors[0], b.authors[0]):
        return True
    if a.authors[0] == b.given and b.authors[0] == a.given:  # Family and given name swapped.
        return True
    shared = sum(any(_is_one_name(ours, theirs) for theirs in b.authors) for ours in a.authors)
    if len(a.authors) == len(b.authors):
        return shared * 2 >= len(a.authors)
    return shared * 2 > min(len(a.authors), len(b.authors))


def _is_one_team(a: Facts, b: Facts) -> bool:
    return len(a.authors) > 1 and a.authors == b.authors


def _is_one_name(ours: str, theirs: str) -> bool:
    """Databases drop accented letters, and join particles to the name."""
    shorter = min(len(ours), len(theirs))
    if ours == theirs or shorter < 4:
        return ours == theirs
    is_inside = ours in theirs or theirs in ours
    return (is_inside and shorter > 4) or OSA.distance(ours, theirs) <= (shorter > 4) + (
        shorter > 8
    )


def _venues_agree(a: Facts, b: Facts) -> bool | None:
    if not (a.venue and b.venue):
        return None
    if a.venue == b.venue:
        return True
    short, long = sorted(
        ([word for word in one.venue.split() if not word[0].isdigit()] for one in (a, b)), key=len
    )
    if len(short) == 1 and len(short[0]) > 2 and short[0] in "".join(word[0] for word in long):
        return True  # An acronym.
    found = sum(any(_abbreviates(word, other) for other in long) for word in short)
    return found >= 0.75 * len(short)


def _abbreviates(ours: str, theirs: str) -> bool:
    """As "j" does "journal", and "natl" does "national"."""
    short, long = sorted((ours, theirs), key=len)
    return long.startswith(short) or (len(short) > 3 and long.startswith(short[:-1]))

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bibliography.matching import grouping
from bibliography.matching.facts import of_csl
from bibliography.matching.grouping import group
from bibliography.matching.keys import keys
from bibliography.matching.verdicts import Verdict, compare
from tests.bibliography.properties import property_settings

CERTAIN, DOUBTFUL, DIFFERENT = Verdict.CERTAIN, Verdict.DOUBTFUL, Verdict.DIFFERENT
TITLE = "Tumour growth in male eels of northern weirs"
PRINTED = {"venue": "Journal of River Studies", "volume": "4", "page": "349-369"}
DOI = {"DOI": "10.5555/eel"}
PREPRINT = {"type": "article", "URL": "https://arxiv.org/abs/2101.00001v2"}


def work(title=TITLE, authors="Mördal Tesk", year=2019, venue="", **more):
    names = [{"family": family, "given": "A."} for family in authors.split()]
    csl = {"type": "article-journal", "title": title, "author": names, "container-title": venue}
    return of_csl(csl | {"issued": {"date-parts": [[year]]}} | more)


def make_book(title, **more):
    return work(title, "Tesk", type="book", **more)


ISBN, OTHER_ISBN = {"ISBN": "978-0-00-000007-1"}, {"ISBN": "9780000000019"}
CASES = {
    "one letter": (
        make_book("Principles of Microeconomics"),
        make_book("Principles of Macroeconomics"),
        DOUBTFUL,
    ),
    "one letter, long title": (work(f"{TITLE} in Iran"), work(f"{TITLE} in Iraq"), DOUBTFUL),
    "a preposition": (work(f"{TITLE} to Spain"), work(f"{TITLE} from Spain"), DOUBTFUL),
    "a letter as a word": (work(f"Vitamin A and {TITLE}"), work(f"Vitamin and {TITLE}"), DOUBTFUL),
    "a longer title": (work(venue="Eels"), work(f"{TITLE} under ice", venue="Eels"), DOUBTFUL),
    "a typo on the same pages": (work(**PRINTED), work(TITLE + "z", **PRINTED), CERTAIN),
    "C and C++": (make_book("Algorithms in C"), make_book("Algorithms in C++"), DOUBTFUL),
    "C++ and C#": (make_book("Algorithms in C++"), make_book("Algorithms in C#"), DOUBTFUL),
    "a sign": (work(f"{TITLE}: HIV+ cases"), work(f"{TITLE}: HIV- cases"), DOUBTFUL),
    "C++ twice": (make_book("Algorithms in C++"), make_book("ALGORITHMS IN C++."), CERTAIN),
    "one ISBN": (
        make_book("Eels: a history", **ISBN),
        make_book("Eels", ISBN="0-00-000007-8"),
        CERTAIN,
    ),
    "one ISBN, a reprint": (
        make_book("Eels", **ISBN),
        make_book("Eels", year=1999, **ISBN),
        CERTAIN,
    ),
    "a set's ISBN": (
        make_book("Eels", volume="1", **ISBN),
        make_book("Eels", volume="2", **ISBN),
        DOUBTFUL,
    ),
    "two ISBNs": (make_book(TITLE, **ISBN), make_book(TITLE, **OTHER_ISBN), DOUBTFUL),
    "two chapters": (work(type="chapter", **ISBN), work("Salt", type="chapter", **ISBN), DIFFERENT),
    "two report numbers": (
        work(type="report", number="TR-2019-1"),
        work(type="report", number="TR-2019-2"),
        DOUBTFUL,
    ),
    "data with the article's DOI": (work(**DOI), work(type="dataset", **DOI), DOUBTFUL),
    "data for an article": (work(**DOI), work(f"Data for: {TITLE}", **DOI), DOUBTFUL),
    "a short title": (work("Glass eels", "Orr"), work("Glass Eels", "Orr", **PRINTED), CERTAIN),
    "a short title, two years": (work("Eels", "Orr"), work("Eels", "Orr", 2020), DOUBTFUL),
    "a short title, two items of an archive": (
        work("Portrait", "Orr", URL="https://example.org/1"),
        work("Portrait", "Orr", URL="https://example.org/2"),
        DOUBTFUL,
    ),
    "a newspaper column": (
        work(type="article-newspaper", issued={"date-parts": [[2019, 1, 2]]}, authors="Orr"),
        work(type="article-newspaper", issued={"date-parts": [[2019, 1, 9]]}, authors="Orr"),
        DOUBTFUL,
    ),
    "two archives": (work(), work(TITLE.upper() + ".", "Mordal Tesk", type="document"), CERTAIN),
    "spelling": (work(), work(TITLE.replace("Tumour", "Tumor")), CERTAIN),
    "abbreviations": (work(**PRINTED), work(venue="J Riv Stud", page="349-69"), CERTAIN),
    "a database's remark": (work(), work(f"[{TITLE}]. [Review] [45 refs]"), CERTAIN),
    "no subtitle": (work(**PRINTED), work(f"{TITLE}: a count", **PRINTED), CERTAIN),
    "online first": (work(**PRINTED, **DOI), work(year=2017, page="1-21", **DOI), CERTAIN),
    "two versions of a preprint": (work(**PREPRINT), work(year=2021, **PREPRINT), CERTAIN),
    "preprint and article": (work(**PREPRINT), work(year=2020, **PRINTED), DOUBTFUL),
    "preprint with the article's DOI": (work(**PREPRINT, **DOI), work(**DOI), DOUBTFUL),
    "a DOI alone": (work(**DOI), work("Salt roads revisited", "Orr", **DOI), DIFFERENT),
    "a DOI and no title": (work(**DOI), work("", **DOI), DOUBTFUL),
    "two DOIs": (work(**DOI), work(DOI="10.5555/other"), DOUBTFUL),
    "talk and article": (work(venue="Eel Congress"), work(**PRINTED), DOUBTFUL),
    "thesis and article": (work(type="thesis"), work(), DOUBTFUL),
    "editions": (work(type="book", edition="2"), work(type="book", edition="3rd"), DOUBTFUL),
    "one word": (work(**PRINTED), work(TITLE.replace("male", "female")), DOUBTFUL),
    "a column": (work(authors="Orr", issue="1"), work(authors="Orr", issue="2"), DOUBTFUL),
    "other authors": (work(), work(authors="Orr Wisp"), DIFFERENT),
    "parts": (work(f"{TITLE}. Part I"), work(f"{TITLE}. Part II"), DIFFERENT),
    "erratum": (work(), work(f"Erratum: {TITLE}"), DIFFERENT),
    "generic": (work("Editorial"), work("Editorial"), DIFFERENT),
    "generic and long": (work("Letter to the editor"), work("Letter to the editor"), DIFFERENT),
}


@pytest.mark.parametrize("case", CASES)
def test_verdicts(case):
    a, b, verdict = CASES[case]
    assert compare(a, b) == compare(b, a) == verdict
    assert group([a, b]) == ([[0, 1]] * (verdict == CERTAIN), [(0, 1)] * (verdict == DOUBTFUL))


@property_settings(100)
@given(
    st.lists(
        st.sampled_from([facts for *pair, _ in CASES.values() for facts in pair]),
        min_size=2,
        max_size=6,
    )
)
def test_verdicts_are_symmetric_and_groups_are_disjoint(descriptions):
    first, second, *_ = descriptions
    assert compare(first, second) == compare(second, first)
    members = [index for members in group(descriptions)[0] for index in members]
    assert len(members) == len(set(members))


def test_keys_are_few_and_do_not_change():
    """They are stored, so a change here needs a new RULES_VERSION."""
    assert keys(work(**PRINTED, **DOI)) == [
        5879964048489933964,
        5824591724219800311,
        8958336663112638737,
        6635678317464277891,
    ]
    assert keys(of_csl({})) == []


def test_a_bare_description_does_not_chain_two_works():
    certain, doubtful = group([work(**DOI), work(), work(DOI="10.5555/other"), work(**DOI)])
    assert (certain, doubtful) == ([[0, 3]], [(0, 1), (0, 2), (1, 2)])


def test_large_blocks_cost_linear_time(monkeypatch):
    compared = []
    monkeypatch.setattr(grouping, "compare", lambda a, b: compared.append(a) or compare(a, b))
    volumes = [work(f"{TITLE} and southern sluices, part {number}") for number in range(300)]
    certain, _ = group([*volumes, volumes[7]._replace(doi="10.5555/a"), *[work()] * 300])
    assert certain == [[7, 300], list(range(301, 601))]
    assert len(compared) < 601 * 4 * grouping.NEIGHBOURS

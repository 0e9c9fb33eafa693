"""Finds the duplicates among many descriptions, in time close to linear."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from bibliography.matching.facts import Facts
from bibliography.matching.keys import keys
from bibliography.matching.verdicts import Verdict, compare, contradict, is_anchored

MAX_BLOCK = 24  # In a larger block, each is compared only with its neighbours by title.
NEIGHBOURS = 6
MAX_CHECKED = 16  # Of a group's members, so many are asked before another joins.

Pair = tuple[int, int]


def group(all_facts: Sequence[Facts]) -> tuple[list[list[int]], list[Pair]]:
    """The disjoint groups that are certainly one work, and the pairs that may be; by position."""
    groups = _Groups(all_facts)
    anchored: list[Pair] = []
    loose: list[Pair] = []
    doubtful: list[Pair] = []
    for pair in _candidates(all_facts, groups):
        a, b = all_facts[pair[0]], all_facts[pair[1]]
        verdict = compare(a, b)
        if verdict is Verdict.CERTAIN:
            (anchored if is_anchored(a, b) else loose).append(pair)
        elif verdict is Verdict.DOUBTFUL:
            doubtful.append(pair)
    doubtful += [pair for pair in anchored if not groups.join(*pair)]
    torn = _torn(loose, groups)
    doubtful += [pair for pair in loose if not (torn.isdisjoint(pair) and groups.join(*pair))]
    leaders = ((groups.of(a)[0], groups.of(b)[0]) for a, b in doubtful)
    return groups.listed(), sorted({(min(a, b), max(a, b)) for a, b in leaders if a != b})


class _Groups:
    def __init__(self, all_facts: Sequence[Facts]) -> None:
        self.facts = all_facts
        self.members: dict[int, list[int]] = {}  # A group's members share one list.

    def of(self, position: int) -> list[int]:
        return self.members.get(position) or [position]

    def clash(self, a: int, b: int) -> bool:
        if self.of(a)[0] == self.of(b)[0]:
            return False
        ours, theirs = (self._sample(position) for position in (a, b))
        return any(contradict(*pair) for pair in product(ours, theirs))

    def join(self, a: int, b: int, *, are_copies: bool = False) -> bool:
        if not are_copies and self.clash(a, b):
            return False
        small, large = sorted((self.of(a), self.of(b)), key=len)
        if small[0] != large[0]:
            large += small
            self.members |= dict.fromkeys([large[0], *small], large)
        return True

    def listed(self) -> list[list[int]]:
        return sorted(sorted(group) for first, group in self.members.items() if first == group[0])

    def _sample(self, position: int) -> set[Facts]:
        members = self.of(position)
        ends = members[: MAX_CHECKED // 2] + members[-MAX_CHECKED // 2 :]
        return {self.facts[member] for member in (position, *ends)}


def _candidates(all_facts: Sequence[Facts], groups: _Groups) -> Iterator[Pair]:
    """Each pair that shares a key, once. Exact copies are joined here, and not compared again."""
    originals: dict[Facts, int] = {}
    firsts: dict[int, int] = {}  # Most keys occur once, and get no list.
    blocks: dict[int, list[int]] = {}
    for position, facts in enumerate(all_facts):
        original = originals.setdefault(facts, position)
        if original != position and compare(facts, facts) is Verdict.CERTAIN:
            groups.join(position, original, are_copies=True)
            continue
        for key in keys(facts):
            if (first := firsts.setdefault(key, position)) != position:
                blocks.setdefault(key, [first]).append(position)
    del originals, firsts
    seen: set[Pair] = set()
    for block in blocks.values():
        for pair in _pairs(block, all_facts):
            if pair not in seen:
                seen.add(pair)
                yield pair


def _pairs(block: list[int], all_facts: Sequence[Facts]) -> Iterator[Pair]:
    if len(block) <= MAX_BLOCK:
        yield from combinations(block, 2)
        return
    block.sort(key=lambda at: (all_facts[at].title, all_facts[at].authors[:1], all_facts[at].year))
    for number, a in enumerate(block):
        for b in block[number + 1 : number + 1 + NEIGHBOURS]:
            yield min(a, b), max(a, b)


def _torn(pairs: list[Pair], groups: _Groups) -> set[int]:
    """Bare descriptions that fit two works, such as a talk and the article of the same title."""
    matches: dict[int, list[int]] = {}
    for a, b in pairs:
        matches.setdefault(a, []).append(b)
        matches.setdefault(b, []).append(a)
    return {
        position
        for position, others in matches.items()
        if any(groups.clash(others[0], other) for other in others[1:MAX_CHECKED])
    }

"""Makes up the sample's records, the same ones every time."""

import random

from catalog.description import Description
from harvest.dublin_core import describe
from portal.sample.topics import Topic

PER_TOPIC = 250

# Nobody real is meant: every family name is an island of the Cyclades.
GIVEN_NAMES = (
    """Ada Bruno Chloe Dimitra Emil Farah Goran Hana Ilias Jun Kira Leon Mina Noor""".split()
)
ISLANDS = """Amorgos Anafi Andros Delos Donousa Folegandros Iraklia Kimolos Kythnos Milos
    Mykonos Naxos Paros Serifos Sifnos Sikinos Syros Tinos""".split()

_TITLES = [
    "{thing} and {measure} in {setting}",
    "{method} of {thing} in {setting}",
    "Estimating {measure} from {thing} with {method}",
    "{thing} in {setting}: evidence from {method}",
    "What {thing} can tell us about {measure}",
    "Rethinking {thing}: {measure} and {other_measure} in {setting}",
    "From {thing} to {other_thing}: a study of {measure}",
    "Comparing {method} and {other_method} for {thing}",
]
_SENTENCES = [
    [
        "Little is known about {thing} in {setting}.",
        "Work on {thing} has long centred on {measure}.",
        "The link between {thing} and {measure} remains disputed.",
    ],
    [
        "We apply {method} to {count} cases drawn from {setting}.",
        "This study combines {method} with {other_method} across {setting}.",
        "Using {method}, we trace {thing} and {other_thing} over {count} observations.",
    ],
    [
        "Estimates of {measure} differ by {percent}% once we account for {other_thing}.",
        "We find that {measure} varies with {other_measure} more than earlier accounts allow.",
        "Results from {method} explain {percent}% of the variation in {measure}.",
    ],
    [
        "The findings call for a new look at {thing}.",
        "We close with open questions on {other_thing} and {other_measure}.",
        "These results should guide further {other_method} in {setting}.",
    ],
]


def invent(topic: Topic) -> list[Description]:
    chance = random.Random(topic.name)
    authors = [f"{chance.choice(ISLANDS)}, {chance.choice(GIVEN_NAMES)}" for _ in range(20)]
    found: dict[str, Description] = {}
    while len(found) < PER_TOPIC:
        words = {"count": str(chance.randint(12, 900)), "percent": str(chance.randint(5, 70))}
        for slot in "thing", "method", "setting", "measure":
            words[slot], words[f"other_{slot}"] = chance.sample(getattr(topic, f"{slot}s"), 2)
        title = _capitalised(chance.choice(_TITLES).format(**words))
        elements = {
            "title": [title],
            "creator": list(dict.fromkeys(chance.sample(authors, chance.randint(1, 4)))),
            "subject": [topic.name, _capitalised(words["thing"])],
            "description": [" ".join(chance.choice(part) for part in _SENTENCES).format(**words)],
            "date": [str(round(chance.triangular(2005, 2026, 2025)))],
            "type": chance.choices(["article", "preprint", "thesis", "dataset"], [6, 3, 1, 1]),
            "language": ["en"],
            "rights": ["Invented for the sample library. This document does not exist."],
        }
        sent = {name: [(value, "") for value in values] for name, values in elements.items()}
        found.setdefault(title, describe(f"sample:{topic.slug}:{len(found)}", [topic.slug], sent))
    return list(found.values())


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]

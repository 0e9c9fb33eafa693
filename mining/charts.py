"""Coordinates for the dashboard's SVG charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from mining.models import Vocabulary

LEFT, RIGHT, TOP, BOTTOM = 52, 460, 14, 156
GRAPH_WIDTH, GRAPH_HEIGHT, GRAPH_TERMS = 760, 440, 25


class Point(NamedTuple):
    x: int
    y: int
    label: str
    value: float
    is_marked: bool


@dataclass(frozen=True)
class Curve:
    points: list[Point]
    grid: list[tuple[int, str]]


def curve(rows: Sequence[dict[str, Any]], along: str, marked: float | None) -> Curve:
    """Coverage, with the rows evenly spaced."""
    rows = [row for row in rows if "coverage" in row][:16]
    highest = max((row["coverage"] for row in rows), default=0) or 1
    step = (RIGHT - LEFT - 16) / max(len(rows) - 1, 1)

    def height(share: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * share)

    points = [
        Point(
            round(LEFT + 12 + place * step),
            height(row["coverage"] / highest),
            f"{row[along]:g}",
            100 * row["coverage"],
            row[along] == marked,
        )
        for place, row in enumerate(rows)
    ]
    return Curve(
        points,
        [
            (height(share), f"{100 * share * highest:.2g}%".replace("1e+02", "100"))
            for share in (0, 0.5, 1)
        ],
    )


def shares(points: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each access point with its place in a bar that is 1,000 wide."""
    widths = [round(1000 * point["share"]) for point in points]
    starts = accumulate(widths, initial=0)
    return [
        {**point, "x": x, "width": width, "percent": 100 * point["share"]}
        for point, x, width in zip(points, starts, widths, strict=False)
    ]


def graph(vocabulary: Vocabulary) -> dict[str, Any]:
    """Its commonest terms: a larger dot for more sessions, a thicker line for more shared ones."""
    import networkx as nx
    import numpy as np

    counts = dict(vocabulary.terms[:GRAPH_TERMS])
    pairs = [pair for pair in vocabulary.pairs if pair[0] in counts and pair[1] in counts]
    drawn: nx.Graph[str] = nx.Graph()
    drawn.add_nodes_from(counts)
    drawn.add_edges_from((first, second) for first, second, _ in pairs)
    layout = nx.spring_layout(drawn, k=2.5, seed=0)
    spots = np.array([*layout.values()]).reshape(-1, 2)
    # Each axis is stretched by itself, so that the labels have all of the box.
    low, high = spots.min(axis=0, initial=0), spots.max(axis=0, initial=0)
    stretched = (spots - (low + high) / 2) / np.maximum(high - low, 1e-6)
    pixels = (
        stretched * (GRAPH_WIDTH - 220, GRAPH_HEIGHT - 80) + (GRAPH_WIDTH / 2, GRAPH_HEIGHT / 2 - 8)
    ).round()
    places = dict(zip(layout, pixels.astype(int).tolist(), strict=True))
    most, strongest = max(counts.values(), default=1), max((n for *_, n in pairs), default=1)
    return {
        "nodes": [
            (term, *places[term], round(5 + 11 * (n / most) ** 0.5), n)
            for term, n in counts.items()
        ],
        "edges": [(*places[a], *places[b], 1 + round(4 * n / strongest)) for a, b, n in pairs],
    }

"""Coverage curves, and where they bend."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mining.engine.choices import DEFAULT_THRESHOLD
from mining.engine.communities import Community, Found


def knee(points: Sequence[tuple[float, float]]) -> float:
    """Where a falling curve bends: at its shoulder if it has one, or else at its foot.

    That is the point farthest from the line between its ends, with x on a logarithmic scale.
    """
    x, y = np.array(sorted(points)).T
    scaled = np.log(x + 0.01)
    above = (y - np.interp(scaled, scaled[[0, -1]], y[[0, -1]])).round(9)
    return float(x[above.argmax() if above.max() > 0 else above.argmin()])


def suggested_threshold(sweep: Sequence[Found]) -> float:
    points = [(found.threshold, found.coverage) for found in sweep if found.communities]
    return knee(points) if points else DEFAULT_THRESHOLD


def size_curve(components: Sequence[Community], terms: int) -> list[tuple[int, int, float]]:
    """Each size, its number of components, and the coverage of those at least that large."""
    curve, covered = [], sum(map(len, components))
    for size, number in sorted(Counter(map(len, components)).items()):
        curve.append((size, number, covered / terms))
        covered -= size * number
    return curve


def suggested_size(curve: Sequence[tuple[int, int, float]]) -> int | None:
    return int(knee([(size, coverage) for size, _, coverage in curve])) if curve else None

import numpy as np
import pytest
import scipy.sparse as sp

from recommend.engine import vectors


@pytest.mark.parametrize(("width", "count"), [(0, 5), (4, 5), (30, 5), (1003, 5), (1003, 100)])
def test_top_is_exact(width, count):
    scores = np.random.default_rng(width).normal(size=(7, width))
    for row, columns in zip(scores, vectors.top(scores, count), strict=True):
        assert set(columns) - {-1} == {c for c in np.argsort(-row)[:count] if row[c] > 0}


@pytest.mark.parametrize("density", [0, 0.05, 0.5])
def test_products_equal_the_plain_ones(density):
    rng = np.random.default_rng(0)
    first, second, others = (
        sp.random_array((rows, 40), density=density, format="csr", rng=rng) for rows in (6, 6, 30)
    )
    places = rng.integers(30, size=(6, 9))
    chosen = vectors.products_at([first, second], others, places)
    for rows, found in zip((first, second), chosen, strict=True):
        plain = (rows @ others.T).toarray()
        assert np.allclose(vectors.products(rows, others.T.tocsr()), plain)
        assert np.allclose(found, np.take_along_axis(plain, places, 1))

"""Fits embeddings to a catalogue, so that their cosines tell its topics apart."""

from dataclasses import dataclass

import numpy as np

from recommend.engine import vectors
from recommend.engine.vectors import Floats

SHRINKAGE = 0.2


@dataclass(frozen=True)
class Projection:
    """Centres and whitens: what all records share says nothing about any."""

    mean: Floats
    matrix: Floats

    @classmethod
    def fit(cls, embeddings: Floats) -> Projection:
        # A few records say little about the space, so they move the model's own only a little.
        count, width = embeddings.shape
        mean = embeddings.mean(axis=0) * count / (count + width / 4)
        centred = embeddings - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / count)
        floor = variances.mean() * (SHRINKAGE + width / count) + 1e-9
        matrix = axes / np.sqrt(np.maximum(variances, 0) + floor)
        return cls(mean.astype(np.float32), matrix.astype(np.float32))

    def __call__(self, embeddings: Floats) -> Floats:
        """Also right for a mean of embeddings, up to its length."""
        return vectors.unit((embeddings.astype(np.float32) - self.mean) @ self.matrix)

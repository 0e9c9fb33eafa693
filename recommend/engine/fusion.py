"""Turns a candidate's signals into one score, by a small network that each library fits."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from recommend.engine.signals import COSINES, VOTES, Measured
from recommend.engine.vectors import Floats

HIDDEN, STEPS, CASES_PER_STEP = 24, 400, 32
RATE, DECAY = 0.02, 0.005
AVERSION = 8.0

FEATURES = (
    *(f"{name}{form}" for name in VOTES for form in ("", ":relative", ":root")),
    *(f"{name}{form}" for name in COSINES for form in ("", ":relative")),
    *("holders", "length", "size"),
)
# For a library too young to learn from. Set by reason, not fitted: content leads, co-filing helps.
_START = {"terms": 4.0, "meaning": 4.0, "nearest_three": 2.0, "walk": 2.0, "alike": 2.0}


def features(measured: Measured) -> Floats:
    columns: list[Floats] = []
    for name in VOTES + COSINES:
        values = measured.signals[name]
        leaders = np.sort(values, axis=1)[:, -10:].mean(axis=1, keepdims=True)
        relative = np.clip(values / np.maximum(leaders, 1e-4), -3, 10)
        columns += (
            [np.tanh(values), relative, np.sqrt(relative)] if name in VOTES else [values, relative]
        )
    sizes = np.broadcast_to(measured.sizes[:, None], measured.records.shape)
    columns += [np.log1p(counts) / 3 for counts in (measured.holders, measured.lengths, sizes)]
    return np.stack(columns, axis=-1, dtype=np.float32)


@dataclass
class Fusion:
    """A weighted sum of the features, plus one hidden layer for how they act together."""

    linear: Floats = field(
        default_factory=lambda: np.array([_START.get(n, 0) for n in FEATURES], np.float32)
    )
    inward: Floats = field(default_factory=lambda: np.zeros((len(FEATURES), HIDDEN), np.float32))
    bias: Floats = field(default_factory=lambda: np.zeros(HIDDEN, np.float32))
    outward: Floats = field(default_factory=lambda: np.zeros(HIDDEN, np.float32))

    def scores(self, measured: Measured) -> Floats:
        fused = self._forward(features(measured))[0] - AVERSION * measured.aversion
        return np.where(measured.records >= 0, fused, -np.inf)

    def _forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        flat = inputs.reshape(-1, inputs.shape[-1])
        hidden = np.maximum(flat @ self.inward + self.bias, 0)
        return (hidden @ self.outward + flat @ self.linear).reshape(inputs.shape[:-1]), hidden


def fit(cases: Sequence[tuple[Measured, Floats]]) -> Fusion:
    """Each case has the share of a folder's hidden records that each candidate is.

    Adam on the softmax loss of each list. The weights are averaged over the last steps.
    """
    width = max(shares.shape[1] for _, shares in cases)

    def joined(arrays: list[Floats]) -> Floats:
        padding = [[(0, 0), (0, width - a.shape[1])] + [(0, 0)] * (a.ndim - 2) for a in arrays]
        return np.concatenate([np.pad(a, pad) for a, pad in zip(arrays, padding, strict=True)])

    inputs, shares = joined([features(m) for m, _ in cases]), joined([s for _, s in cases])
    is_real = joined([(m.records >= 0).astype(np.float32) for m, _ in cases]) > 0
    useful = np.flatnonzero(shares.any(axis=1))
    if not len(useful):
        return Fusion()
    mean, spread = inputs[is_real].mean(axis=0), inputs[is_real].std(axis=0) + 1e-2
    inputs = (inputs - mean) / spread
    rng, model = np.random.default_rng(0), Fusion()
    model.inward = (rng.normal(size=model.inward.shape) / np.sqrt(len(FEATURES))).astype(np.float32)
    model.linear *= spread
    weights = list(vars(model).values())
    speeds, sizes, average = ([np.zeros_like(w) for w in weights] for _ in range(3))
    for step in range(1, STEPS + 1):
        batch = rng.choice(useful, CASES_PER_STEP)
        scores, hidden = model._forward(inputs[batch])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True)) * is_real[batch] + 1e-20
        expected = odds / odds.sum(axis=1, keepdims=True) * shares[batch].sum(axis=1, keepdims=True)
        errors = ((expected - shares[batch]) / CASES_PER_STEP).ravel()
        flat, inner = (
            inputs[batch].reshape(len(errors), -1),
            np.outer(errors, model.outward) * (hidden > 0),
        )
        gradients = errors @ flat, flat.T @ inner, inner.sum(axis=0), errors @ hidden
        for weight, gradient, speed, size, mean_weight in zip(
            weights, gradients, speeds, sizes, average, strict=True
        ):
            pull = gradient + DECAY * weight
            speed += 0.1 * (pull - speed)
            size += 0.01 * (pull**2 - size)
            weight -= RATE * speed / (1 - 0.9**step) / (np.sqrt(size / (1 - 0.99**step)) + 1e-8)
            mean_weight += (weight - mean_weight) / max(step - STEPS // 2, 1)
    linear, inward, bias, outward = average
    inward = inward / spread[:, None]
    return Fusion(linear / spread, inward, bias - mean @ inward, outward)

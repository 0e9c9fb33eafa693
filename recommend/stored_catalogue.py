"""The engine's view of the catalogue: the index finds records, and the database describes them."""

from dataclasses import dataclass, field
from itertools import batched, islice

import numpy as np

from catalog.models import Archive, Record
from catalog.selectors import LISTED
from core import jobs
from recommend import embeddings
from recommend.engine import vectors
from recommend.engine.meaning import Projection
from recommend.engine.terms import count_terms
from recommend.engine.vectors import Floats, Ints, Matrix, Vocabulary
from search import engine
from search.query import AllOf, AnyOf, Facet, Node, Not

QUERY_TERMS = 40  # A profile's lighter terms slow the index down, and count again in the ranking.


class NotEmbedded(Exception):
    """Too many of the records have no embedding yet for the caller to wait."""


class Terms(Vocabulary):
    """A vocabulary that knows how many records hold each term."""

    def __init__(self) -> None:
        super().__init__()
        self.total, self.holders = engine.document_frequencies([])[0], np.zeros(0)

    def weigh(self, texts: list[str]) -> Matrix:
        counts = self.matrix([count_terms(text) for text in texts])
        self.holders = np.pad(self.holders, (0, len(self) - len(self.holders)))
        unknown = np.unique(counts.indices[self.holders[counts.indices] == 0])
        found = engine.document_frequencies(self.terms[column] for column in unknown)[1]
        self.holders[unknown] = [*found.values()]
        return vectors.tfidf(counts, self.holders, self.total)

    def weights(self, matrix: Matrix, row: int = 0) -> dict[str, float]:
        """A row by term, the heaviest first."""
        cells = slice(matrix.indptr[row], matrix.indptr[row + 1])
        columns, data = matrix.indices[cells], matrix.data[cells]
        return {
            self.terms[columns[cell]]: float(data[cell]) for cell in vectors.best(data, len(data))
        }


@dataclass
class StoredCatalogue:
    terms: Terms
    projection: Projection | None = None  # None works on terms alone.
    nearby: embeddings.Nearby | None = None
    may_embed: float = 0  # How many records it may embed on the spot.
    without_samples: bool = True
    within: Node | None = None
    texts: dict[int, str] = field(default_factory=dict)  # Also of stand-ins that are no records.
    described_by: dict[int, int] = field(default_factory=dict)  # A work, by which of its records.
    unlisted: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # Filed, but private.
    raw: dict[int, Floats] = field(default_factory=dict)

    def describe(self, records: Ints) -> tuple[Matrix, Floats | None]:
        ids: list[int] = records.tolist()
        for unread in batched([pk for pk in ids if pk not in self.texts], 5000):
            wanted = {self.described_by.get(pk, pk): pk for pk in unread}
            for pk, title, abstract, subjects in Record.objects.filter(pk__in=wanted).values_list(
                "pk", "title", "abstract", "subjects"
            ):
                self.texts[wanted[pk]] = " ".join([title, abstract, *subjects])
        weighed = self.terms.weigh([self.texts.get(pk, "") for pk in ids])
        if self.projection is None:
            return weighed, None
        self._gather_embeddings([pk for pk in ids if pk not in self.raw and pk in self.texts])
        blank = self.projection.mean
        return weighed, self.projection(
            np.array([self.raw.get(pk, blank) for pk in ids]).reshape(len(ids), len(blank))
        )

    def closest(self, profiles: Matrix, centres: Floats | None, held: Matrix, count: int) -> Ints:
        samples = (
            Archive.objects.filter(is_sample=True).values_list("pk", flat=True)
            if self.without_samples
            else []
        )
        limits = [
            self.within,
            Not(AnyOf(tuple(Facet("archive", pk) for pk in samples))) if samples else None,
        ]
        within = AllOf(tuple(limit for limit in limits if limit)) if any(limits) else None
        found = np.full((profiles.shape[0], 2 * count), -1)
        for row in range(profiles.shape[0]):
            own = np.setdiff1d(vectors.columns_of(held, row), self.unlisted)
            weights = dict(islice(self.terms.weights(profiles, row).items(), QUERY_TERMS))
            ids = engine.closest(weights, engine.Scope(within, without_records=own.tolist()), count)
            if self.nearby and centres is not None:
                near = self.nearby.find(
                    centres[row], count + min(len(own), count), without_samples=self.without_samples
                )
                listed = Record.objects.filter(LISTED, pk__in=near.tolist(), work=None)
                is_new = np.isin(near, [*listed.values_list("pk", flat=True)]) & ~np.isin(near, own)
                ids += near[is_new][:count].tolist()
            ids = [pk for pk in ids if pk < held.shape[1] - 1]  # Later ones came after we began.
            found[row, : len(ids)] = ids
        return found

    def _gather_embeddings(self, ids: list[int]) -> None:
        for batch in batched(ids, 5000):
            self.raw |= embeddings.stored(batch)
        missing = [pk for pk in ids if pk not in self.raw]
        if len(missing) > self.may_embed:
            raise NotEmbedded
        self.may_embed -= len(missing)
        for batch in batched(missing, 256):
            jobs.pause()
            self.raw |= embeddings.make(batch)
        if stand_ins := [pk for pk in missing if pk not in self.raw]:
            self.raw |= zip(
                stand_ins, embeddings.of_texts([self.texts[pk] for pk in stand_ins]), strict=True
            )

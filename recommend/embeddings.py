"""Records' embeddings: making, storing and searching them."""

import io
import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import batched

import numpy as np
import numpy.typing as npt
from django.conf import settings
from django.db import transaction
from django.db.models import F

from catalog.models import Record
from catalog.selectors import still_present
from core import counters
from core.bulk import insert
from recommend import model_files
from recommend.engine import embedder, vectors
from recommend.engine.meaning import Projection
from recommend.engine.vectors import Floats, Ints
from recommend.models import Embedding, Profile, Setup

FITTED_ON = 20_000
SHORTLIST = 5


def is_ready() -> bool:
    name = settings.EMBEDDING_MODEL
    return bool(name and name == Setup.current().model and model_files.find(name))


def prepare() -> bool:
    """Fetch the model if need be. Embeddings by another model are dropped."""
    if not (name := settings.EMBEDDING_MODEL):
        return False
    if is_ready():
        model_files.share(name)
        return True
    try:
        if not model_files.find(name):
            embedder.download(name, embedder.local_folder(name, settings.HOME))
        _model(name).embed(["A test"])
        model_files.share(name)
    except Exception as error:  # The hub's client and ONNX each have errors of their own.
        Setup.change(model_error=" ".join(str(error).split())[:500])
        return False
    with transaction.atomic():
        if Setup.current().model != name:
            Embedding.objects.all().delete()
            Profile.objects.update(centre=b"", stamp=F("stamp") + 1)
            Setup.change(model=name, projection=b"", projected_from=0, fusion=None)
        Setup.change(model_error="")
    return True


def stored(ids: Sequence[int]) -> dict[int, Floats]:
    found = Embedding.objects.filter(record__in=ids, digest=F("record__digest"))
    return {
        pk: np.frombuffer(vector, np.float16)
        for pk, vector in found.values_list("record", "vector")
    }


def of_texts(texts: Sequence[str]) -> Floats:
    return _model(Setup.current().model).embed(texts)


def make(ids: Sequence[int]) -> dict[int, Floats]:
    rows = list(Record.objects.filter(pk__in=ids).values_list("pk", "digest", "title", "abstract"))
    if not rows:
        return {}
    made = dict(
        zip(
            (row[0] for row in rows),
            of_texts([embedder.text_to_embed(*row[2:]) for row in rows]),
            strict=True,
        )
    )
    with transaction.atomic():
        counters.lock("recommend.embeddings")  # So that ids commit in order, for `Nearby`.
        present = still_present(made.keys())
        Embedding.objects.filter(record__in=made).delete()
        new = [(pk, digest, made[pk].tobytes()) for pk, digest, *_ in rows if pk in present]
        insert(Embedding, ("record_id", "digest", "vector"), new)
    return made


def refit_if_grown() -> None:
    """The projection is fitted again whenever the embeddings have doubled, up to a limit."""
    if (before := Setup.current().projected_from) >= FITTED_ON:
        return
    real = Embedding.objects.filter(record__archive__is_sample=False)
    chosen = (real if real.exists() else Embedding.objects.all())[:FITTED_ON]
    if (count := chosen.count()) and count >= min(2 * before, FITTED_ON):
        fitted, packed = (
            Projection.fit(_matrix(list(chosen.values_list("vector", flat=True)))),
            io.BytesIO(),
        )
        np.savez(packed, mean=fitted.mean, matrix=fitted.matrix)
        Setup.change(projection=packed.getvalue(), projected_from=count)


def projection() -> Projection | None:
    """None while there are no embeddings to work with."""
    setup = Setup.current()
    return (
        _projection(setup.model, setup.projected_from)
        if setup.projected_from and is_ready()
        else None
    )


class Nearby:
    """Finds near embeddings by their signs, which take 48 bytes a record."""

    def __init__(self, projection: Projection) -> None:
        self.projection, self._last, self._lock = projection, 0, threading.Lock()
        self._ids, self._is_sample = np.zeros(0, np.int64), np.zeros(0, bool)
        self._signs = self._signs_of(np.zeros((0, len(projection.mean))))

    def find(self, centre: Floats, count: int, *, without_samples: bool) -> Ints:
        with self._lock:
            self._load_new()
        distances = np.zeros(len(self._ids), np.uint16)
        for words, own in zip(self._signs, self._signs_of(centre[None]), strict=True):
            distances += np.bitwise_count(words ^ own)
        far = np.iinfo(distances.dtype).max
        distances[self._is_sample & without_samples] = far
        near = (
            np.argpartition(distances, min(SHORTLIST * count, len(distances) - 1))[
                : SHORTLIST * count
            ]
            if len(distances)
            else self._ids
        )
        found = stored(self._ids[near[distances[near] < far]].tolist())
        if not found:
            return self._ids[:0]
        cosines = self.projection(np.array([*found.values()])) @ centre
        return np.array([*found])[vectors.best(cosines, count)]

    def _load_new(self) -> None:
        rows = Embedding.objects.filter(pk__gt=self._last).order_by("pk")
        remaining = rows.values_list(
            "pk", "record", "record__archive__is_sample", "vector"
        ).iterator(5000)
        parts = [(self._ids, self._is_sample, self._signs)]
        for batch in batched(remaining, 20_000):
            pks, ids, is_sample, packed = zip(*batch, strict=True)
            parts.append(
                (
                    np.array(ids),
                    np.array(is_sample),
                    self._signs_of(self.projection(_matrix(packed))),
                )
            )
            self._last = pks[-1]
        if len(parts) > 1:
            self._ids, self._is_sample, self._signs = (
                np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)
            )

    @staticmethod
    def _signs_of(rows: Floats) -> npt.NDArray[np.uint64]:
        """A row for each 64 dimensions, so that a scan reads memory in order."""
        padded = np.pad(rows > 0, [(0, 0), (0, -rows.shape[1] % 64)])
        return np.ascontiguousarray(np.packbits(padded, axis=1).view(np.uint64).T)


def _matrix(packed: Sequence[bytes | memoryview]) -> Floats:
    return np.frombuffer(b"".join(packed), np.float16).reshape(len(packed), -1).astype(np.float32)


@lru_cache(maxsize=1)
def _model(name: str) -> embedder.Embedder:
    return embedder.Embedder(model_files.find(name) or embedder.local_folder(name, settings.HOME))


@lru_cache(maxsize=1)
def _projection(model: str, projected_from: int) -> Projection:
    return Projection(**np.load(io.BytesIO(Setup.objects.get().projection)))

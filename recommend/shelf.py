"""Every folder's profile, held in a worker's memory and brought up to date before each use."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import batched

import numpy as np
import scipy.sparse as sp
from django.conf import settings

from catalog.models import Archive, Record
from folders.models import Folder, Membership
from recommend import embeddings, privacy
from recommend.engine import vectors
from recommend.engine.fusion import FEATURES, Fusion
from recommend.engine.library import Library
from recommend.engine.methods import GroupScorer, Recommender
from recommend.engine.vectors import Flags, Floats, Ints, Matrix
from recommend.models import Profile, Setup
from recommend.profiles import id_width
from recommend.stored_catalogue import StoredCatalogue, Terms
from search import engine

MOST_TERMS = 1_500_000


@dataclass(frozen=True)
class _Row:
    stamp: int
    records: Ints
    ratings: Floats
    terms: Ints
    weights: Floats
    centre: bytes
    is_sample: bool


@dataclass
class Grouping:
    """Users or communities, each with the folders of the library that are theirs."""

    ids: list[int]
    members: Matrix
    score: GroupScorer


class Snapshot:
    """The library at one moment, for real folders or, with the sample in it, for the others."""

    def __init__(self, shelf: Shelf, *, with_sample: bool) -> None:
        self.shelf, self.width, self.setup = shelf, id_width(), Setup.current()
        live = Folder.objects.values_list("pk", "parent", "root", "root__is_sample")
        places = {
            pk: (parent, root)
            for pk, parent, root, is_sample in live
            if with_sample or not is_sample
        }
        rows = {
            pk: row
            for pk, row in shelf.rows.items()
            if pk in places and (with_sample or not row.is_sample or not len(row.records))
        }
        self.folders, self.row_of = (
            np.array([*rows], np.int64),
            {pk: place for place, pk in enumerate(rows)},
        )
        self.roots = np.array([places[pk][1] for pk in rows], np.int64)
        self.parents = np.array([self.row_of.get(places[pk][0] or 0, -1) for pk in rows], np.int64)
        self.is_filled = np.array([len(row.records) > 0 for row in rows.values()], bool)
        self.library = Library(
            _stack([(row.records, row.ratings) for row in rows.values()], self.width),
            _stack([(row.terms, row.weights) for row in rows.values()], len(shelf.terms)),
            self._centres(list(rows.values())),
            np.isin(self.folders, list(privacy.public().values_list("pk", flat=True))),
        )

    @cached_property
    def unlisted(self) -> Ints:
        """Records that users brought. They tie folders together, but are never recommended."""
        private = Record.objects.filter(
            archive__in=Archive.objects.filter(is_private=True), pk__lt=self.width - 1
        )
        return np.fromiter(private.values_list("pk", flat=True), np.int64)

    def allowed_for(self, folder: Folder) -> Flags:
        own = (self.roots == folder.root_id) & (not folder.is_shared)
        allowed: Flags = (
            (self.library.is_public | own) & (self.folders != folder.pk) & self.is_filled
        )
        return allowed[None]

    def recommender(self, catalogue: StoredCatalogue) -> Recommender:
        fitted = self.setup.fusion or {}
        fits = (
            fitted
            and fitted["has_meaning"] == bool(catalogue.projection)
            and fitted["features"] == list(FEATURES)
        )
        fusion = (
            Fusion(
                **{name: np.array(values, np.float32) for name, values in fitted["weights"].items()}
            )
            if fits
            else Fusion()
        )
        return Recommender(catalogue, self.library, self.parents, fusion)

    @cached_property
    def users(self) -> Grouping:
        joined = Membership.objects.filter(user__in=privacy.recommendable_users())
        return self._grouping(joined.values_list("user", "root"), self.setup.user_method)

    @cached_property
    def communities(self) -> Grouping:
        listed = Folder.objects.filter(parent=None, kind=Folder.Kind.COMMUNITY, is_listed=True)
        return self._grouping(listed.values_list("pk", "pk"), self.setup.record_method)

    def _grouping(self, pairs: Iterable[tuple[int, int]], method: str) -> Grouping:
        in_tree = defaultdict(list)
        of_group: dict[int, list[int]] = defaultdict(list)
        for row in np.flatnonzero(self.library.is_public).tolist():
            in_tree[int(self.roots[row])].append(row)
        for group, root in pairs:
            if root in in_tree:
                of_group[group] += in_tree[root]
        members = vectors.from_rows(list(of_group.values()), 1.0, len(self.folders))
        return Grouping(
            list(of_group),
            members,
            self.recommender(StoredCatalogue(self.shelf.terms)).groups(method, members),
        )

    def _centres(self, rows: list[_Row]) -> Floats | None:
        if not self.shelf.nearby:
            return None
        projection = self.shelf.nearby.projection
        blank = bytes(2 * len(projection.mean))
        packed = [row.centre if len(row.centre) == len(blank) else blank for row in rows]
        raw = np.frombuffer(b"".join(packed), np.float16).reshape(len(rows), len(projection.mean))
        centres: Floats = projection(raw) * np.array([own is not blank for own in packed])[:, None]
        return centres


class Shelf:
    def __init__(self) -> None:
        self.place, self.terms = settings.INDEX_DIR, Terms()
        self.rows: dict[int, _Row] = {}
        self.nearby: embeddings.Nearby | None = None

    def is_worn(self) -> bool:
        """Its counts of terms are out of date once the catalogue has changed by a tenth."""
        change = abs(engine.document_frequencies([])[0] - self.terms.total)
        return (
            change > self.terms.total / 10
            or len(self.terms) > MOST_TERMS
            or self.place != settings.INDEX_DIR
        )

    def catalogue(self, may_embed: float | None) -> StoredCatalogue:
        """None leaves the embeddings out."""
        if may_embed is None or not self.nearby:
            return StoredCatalogue(self.terms)
        return StoredCatalogue(self.terms, self.nearby.projection, self.nearby, may_embed)

    def snapshot(self, *, with_sample: bool) -> Snapshot:
        stamps = dict(Profile.objects.values_list("pk", "stamp"))
        self.rows = {pk: row for pk, row in self.rows.items() if stamps.get(pk) == row.stamp}
        for changed in batched(sorted(stamps.keys() - self.rows.keys()), 2000):
            for profile in Profile.objects.filter(pk__in=changed).defer("spellings"):
                held = np.array(profile.ratings).reshape(-1, 2)
                terms = profile.terms if profile.ratings else {}  # A name alone lends nothing.
                self.rows[profile.pk] = _Row(
                    profile.stamp,
                    held[:, 0].astype(np.int32),
                    held[:, 1].astype(np.float32),
                    np.fromiter(map(self.terms.__getitem__, terms), np.int32),
                    np.fromiter(terms.values(), np.float32),
                    bytes(profile.centre),
                    profile.is_sample,
                )
        return Snapshot(self, with_sample=with_sample)


_lock = threading.RLock()
_shelf: Shelf | None = None


@contextmanager
def taken() -> Iterator[Shelf]:
    """This process's shelf. Its vocabulary grows as it is used, so threads take turns."""
    global _shelf
    with _lock:
        nearby, projection = _shelf.nearby if _shelf else None, embeddings.projection()
        if _shelf is None or _shelf.is_worn():
            _shelf = Shelf()
        if not (nearby and nearby.projection is projection):
            nearby = embeddings.Nearby(projection) if projection else None
        _shelf.nearby = nearby
        yield _shelf


def _stack(rows: list[tuple[Ints, Floats]], width: int) -> Matrix:
    starts = np.cumsum([0, *(len(columns) for columns, _ in rows)], dtype=np.int32)
    columns = np.concatenate([np.zeros(0, np.int32), *(row[0] for row in rows)])
    data = np.concatenate([np.zeros(0, np.float32), *(row[1] for row in rows)])
    # A record that was removed with its archive may have had the highest id.
    stacked = sp.csr_array(
        (data, columns, starts), (len(rows), max(width, int(columns.max(initial=0)) + 1))
    )
    return stacked if stacked.shape[1] == width else stacked[:, :width]

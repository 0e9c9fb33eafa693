"""A folder as the engine takes it, and its stored profile."""

import time
from dataclasses import dataclass

import numpy as np
from django.db import transaction
from django.db.models import Avg

from catalog.models import Record
from folders import events
from folders.models import Folder, Item
from folders.selectors import WORK
from recommend import privacy
from recommend.engine import vectors
from recommend.engine.library import UNRATED, Targets, Topics, liking
from recommend.engine.terms import spellings
from recommend.models import Kind, Profile, Recommendations
from recommend.stored_catalogue import StoredCatalogue, Terms

MOST_RECORDS = 2000


def id_width() -> int:
    """Columns for every record id, and a last one for a folder's name."""
    return (Record.objects.order_by("-pk").values_list("pk", flat=True).first() or 0) + 2


@dataclass
class Subject:
    """One folder, read for the engine. It keeps sample records from its catalogue if it must."""

    folder: Folder
    catalogue: StoredCatalogue
    ratings: list[tuple[int, float]]
    targets: Targets
    topics: Topics
    as_of_event: int

    @classmethod
    def read(cls, folder: Folder, catalogue: StoredCatalogue, width: int = 0) -> Subject:
        as_of_event, is_real = events.latest_id(), privacy.holds_real_records(folder)
        width, catalogue.without_samples = width or id_width(), is_real
        filed = folder.items.filter(record__archive__is_sample=not is_real, record__lt=width - 1)
        means = filed.annotate(mean=Avg("ratings__value")).order_by("-pk")[:MOST_RECORDS]
        by_work = {}
        for work, pk, mean in means.values_list(WORK, "record", "mean"):
            if work < width - 1 and (mean or work not in by_work):
                by_work[work] = mean or UNRATED
                if work != pk:  # The record that stands for the work may be another user's.
                    catalogue.described_by[work] = pk
        ratings = sorted(by_work.items())
        own = dict(ratings)
        if not own and not folder.home_of_id:  # An empty folder starts from its name.
            own, catalogue.texts[width - 1] = (
                {width - 1: UNRATED},
                f"{folder.name}. {folder.description}",
            )
        dismissed = set(
            folder.dismissals.filter(kind=Kind.RECORDS, target__lt=width - 1).values_list(
                "target", flat=True
            )
        )
        ever_filed = (
            Item.with_trash.alias(work=WORK)
            .filter(folder=folder, work__lt=width - 1)
            .values_list(WORK, flat=True)
        )
        targets = Targets(
            vectors.from_rows([list(own)], [own.values()], width),
            np.zeros((1, 0), bool),
            dismissed=vectors.from_rows([sorted(dismissed - own.keys())], 1.0, width),
            hidden=vectors.from_rows(
                [
                    np.union1d(
                        catalogue.unlisted, [*ever_filed, *(() if folder.is_shared else dismissed)]
                    )
                    .astype(int)
                    .tolist()
                ],
                1.0,
                width,
            ),
            muted=[
                [
                    catalogue.terms[term]
                    for term in folder.muted_terms.values_list("term", flat=True)
                ]
            ],
        )
        return cls(
            folder,
            catalogue,
            ratings,
            targets,
            Topics(catalogue, targets.ratings, targets.muted),
            as_of_event,
        )

    def profile(self) -> Profile:
        terms, texts = self.catalogue.terms.weights(self.topics.profiles), self.catalogue.texts
        spelt = spellings(" ".join(texts.get(pk, "") for pk in self.topics.records.tolist()))
        centre = b""
        if self.catalogue.projection and self.ratings:
            raw = np.array([self.catalogue.raw[pk] for pk, _ in self.ratings], np.float32)
            centre = (vectors.mean_rows(liking(self.topics.own)) @ raw).astype(np.float16).tobytes()
        return Profile(
            folder=self.folder,
            terms={term: round(weight, 5) for term, weight in terms.items()},
            spellings={term: spelt.get(term, term) for term in terms},
            ratings=self.ratings,
            centre=centre,
            is_sample=not self.catalogue.without_samples,
            as_of_event=self.as_of_event,
            stamp=time.time_ns(),
        )


def save_unless_outdone(row: Profile | Recommendations) -> bool:
    """The folder may be gone, or another job may have stored a later state, by now."""
    with transaction.atomic():
        exists = Folder.objects.select_for_update().filter(pk=row.pk).exists()
        if (
            not exists
            or type(row).objects.filter(pk=row.pk, as_of_event__gt=row.as_of_event).exists()
        ):
            return False
        row.save()
        return True


def current(folder: Folder) -> Profile:
    """The stored profile or, if the workers have not caught up, one made now."""
    stored = Profile.objects.filter(folder=folder).first()
    if stored and not events.has_changed(folder, stored.as_of_event):
        return stored
    return Subject.read(folder, StoredCatalogue(Terms())).profile()

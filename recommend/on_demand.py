"""What a page or the API computes while the user waits. It uses no other folder and no model."""

from collections.abc import Callable

import numpy as np

from catalog.models import Record
from folders.models import Folder
from recommend import embeddings, profiles
from recommend.engine import records, signals, vectors
from recommend.engine.fusion import Fusion
from recommend.engine.library import UNRATED, Library, Targets, Topics
from recommend.profiles import Subject
from recommend.stored_catalogue import NotEmbedded, StoredCatalogue, Terms
from search.query import Node

# A record is on a topic if either cosine reaches its mark.
RELEVANT = {"terms": 0.05, "meaning": 0.25}


def relevant_to(folder: Folder, within: Node, count: int) -> list[int] | None:
    """Best first; None if the folder has no topic yet."""

    def attempt(catalogue: StoredCatalogue) -> list[int] | None:
        subject = Subject.read(folder, catalogue)
        return (
            _rank(catalogue, subject.targets, subject.topics, count)
            if subject.topics.profiles.nnz
            else None
        )

    return _with_what_is_stored(attempt, within)


def similar_to(record: Record, count: int) -> list[int]:
    def attempt(catalogue: StoredCatalogue) -> list[int]:
        catalogue.without_samples = not record.archive.is_sample
        targets = Targets(
            vectors.from_rows(
                [[record.pk if record.archive.is_private else record.work_key]],
                UNRATED,
                profiles.id_width(),
            ),
            np.zeros((1, 0), bool),
        )
        return _rank(catalogue, targets, Topics(catalogue, targets.ratings), count)

    return [pk for pk in _with_what_is_stored(attempt, None) if pk != record.work_key]


def _with_what_is_stored[Result](
    attempt: Callable[[StoredCatalogue], Result], within: Node | None
) -> Result:
    try:
        return attempt(StoredCatalogue(Terms(), embeddings.projection(), within=within))
    except NotEmbedded:
        return attempt(StoredCatalogue(Terms(), within=within))


def _rank(catalogue: StoredCatalogue, targets: Targets, topics: Topics, count: int) -> list[int]:
    library = Library.empty(targets.ratings.shape[1])
    measured = signals.measure(
        catalogue, library, targets, topics, only_new=True, count=max(count, 20)
    )
    is_relevant = np.any(
        [measured.signals[name] >= mark for name, mark in RELEVANT.items()], axis=0
    )
    [ranking] = records.ranked(
        np.where(is_relevant, measured.records, -1), Fusion().scores(measured), 2 * max(count, 20)
    )
    found: list[int] = ranking[:count].tolist()
    return found

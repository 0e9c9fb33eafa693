"""Runs the engine on a folder of JSON lines."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from threadpoolctl import threadpool_limits

from core.errors import Refused
from recommend.engine import embedding_cache, records, vectors
from recommend.engine.embedder import text_to_embed
from recommend.engine.fusion import Fusion
from recommend.engine.library import BLOCK, UNRATED, InMemory, Targets, Topics, blocks, library_of
from recommend.engine.meaning import Projection
from recommend.engine.methods import Recommender
from recommend.engine.terms import count_terms
from recommend.engine.vectors import Flags, Ints, Matrix

MOST_THREADS = 4


@dataclass
class Files:
    record_ids: list[Any]
    texts: list[tuple[str, str]]
    is_new: Flags
    folder_ids: list[Any]
    owners: list[Any]
    parents: Ints
    ratings: Matrix
    targets: Ints


def read(folder: Path) -> Files:
    found, folders = _lines(folder / "records.jsonl"), _lines(folder / "folders.jsonl")
    if not folders:
        raise Refused("folders.jsonl is empty.")
    column, row = (
        {key: place for place, key in enumerate(entries)} for entries in (found, folders)
    )
    held, parents = [], []
    for key, entry in folders.items():
        where, parent = f"folders.jsonl: folder {key!r}", entry.get("parent")
        if not isinstance(listed := entry.get("records") or [], list):
            raise Refused(f"{where} must have a list as its records.")
        if unknown := [record for record in listed if not _is_id(record) or record not in column]:
            raise Refused(f"{where} holds {unknown[0]!r}, which is not in records.jsonl.")
        if parent is not None and (not _is_id(parent) or parent not in row):
            raise Refused(f"{where} has the parent {parent!r}, which is no folder.")
        if entry.get("owner") is not None and not _is_id(entry["owner"]):
            raise Refused(f"{where} must have a text, a number or null as its owner.")
        held.append(sorted({column[record] for record in listed}))
        parents.append(row.get(parent, -1))
    _require_trees(np.array(parents, int), list(folders))
    return Files(
        record_ids=list(found),
        texts=[
            (str(entry.get("title") or ""), str(entry.get("abstract") or ""))
            for entry in found.values()
        ],
        is_new=np.array([_flag(entry, "new") for entry in found.values()], bool),
        folder_ids=list(folders),
        owners=[entry.get("owner") for entry in folders.values()],
        parents=np.array(parents, int),
        ratings=vectors.from_rows(held, UNRATED, len(found)),
        targets=np.flatnonzero([_flag(entry, "target") for entry in folders.values()]),
    )


def catalogue_of(texts: list[tuple[str, str]], home: Path | None) -> InMemory:
    """Without a home for the model and its cache, terms alone."""
    counts = vectors.Vocabulary().matrix(
        [count_terms(f"{title} {abstract}") for title, abstract in texts]
    )
    terms = vectors.tfidf(counts, np.bincount(counts.indices).astype(float), len(texts))
    raw = (
        embedding_cache.embeddings([text_to_embed(*text) for text in texts], home) if home else None
    )
    return InMemory(terms, None if raw is None else Projection.fit(raw)(raw))


def recommend(
    files: Files, kind: str, method: str, limit: int, only_new: bool, home: Path
) -> Iterator[tuple[Any, list[Any]]]:
    """Each target folder's id with its ranking of record ids or owners."""
    if not (files.record_ids and len(files.targets)):
        yield from ((files.folder_ids[row], []) for row in files.targets)
        return
    catalogue = catalogue_of(files.texts, home if method == "default" else None)
    library = library_of(catalogue, files.ratings)
    recommender = Recommender(
        catalogue.only(files.is_new) if only_new else catalogue, library, files.parents, Fusion()
    )
    # NumPy and SciPy let go of the interpreter, so blocks run side by side, each on one core.
    with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        if kind == "users":
            rank = _user_ranker(recommender, files, method, limit)
        else:
            if method == "default":
                tune = records.tune_for_new if only_new else records.tune
                recommender.fusion = tune(catalogue, library, each=pool.map)
            rank = _record_ranker(recommender, files, method, limit, only_new)
        rows = (
            files.targets[start : start + BLOCK] for start in range(0, len(files.targets), BLOCK)
        )

        def answer(block: Ints) -> list[tuple[Any, list[Any]]]:
            [(_, targets)] = blocks(library, block)
            rankings = rank(block, targets, Topics(catalogue, targets.ratings))
            return [
                (files.folder_ids[row], ranking)
                for row, ranking in zip(block, rankings, strict=True)
            ]

        for answers in pool.map(answer, rows):
            yield from answers


Ranker = Callable[[Ints, Targets, Topics], list[list[Any]]]


def _record_ranker(
    recommender: Recommender, files: Files, method: str, limit: int, only_new: bool
) -> Ranker:
    def rank(block: Ints, targets: Targets, topics: Topics) -> list[list[Any]]:
        wanted = len(files.record_ids) if only_new and method != "default" else limit
        rankings, _ = recommender.records(method, targets, topics, wanted, only_new=only_new)
        eligible = (found[files.is_new[found]] if only_new else found for found in rankings)
        return [[files.record_ids[record] for record in found[:limit]] for found in eligible]

    return rank


def _user_ranker(recommender: Recommender, files: Files, method: str, limit: int) -> Ranker:
    folders_of: dict[Any, list[int]] = defaultdict(list)
    for row, owner in enumerate(files.owners):
        if owner is not None:
            folders_of[owner].append(row)
    owners = list(folders_of)
    recommender.library.is_public[[owner is None for owner in files.owners]] = False
    score = recommender.groups(
        method, vectors.from_rows(list(folders_of.values()), 1.0, len(files.owners))
    )

    def rank(block: Ints, targets: Targets, topics: Topics) -> list[list[Any]]:
        rankings = (vectors.best(scores, limit + 1) for scores in score(targets, topics))
        return [
            [owners[user] for user in ranking if owners[user] != files.owners[row]][:limit]
            for row, ranking in zip(block, rankings, strict=True)
        ]

    return rank


def _lines(path: Path) -> dict[Any, dict[str, Any]]:
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Refused(f"{path} is not UTF-8, as JSON must be. Save it as UTF-8.") from None
    entries: dict[Any, dict[str, Any]] = {}
    for number, line in enumerate(lines, 1):
        try:
            entry = orjson.loads(line) if line.strip() else ...
        except orjson.JSONDecodeError as error:
            raise Refused(f"{path.name}, line {number}, is not JSON: {error.msg}.") from None
        if entry is ...:
            continue
        if not isinstance(entry, dict) or not _is_id(entry.get("id")) or entry["id"] in entries:
            raise Refused(f"{path.name}, line {number}, must be an object with an id of its own.")
        entries[entry["id"]] = entry
    return entries


def _is_id(value: object) -> bool:
    return isinstance(value, str | int)


def _flag(entry: dict[str, Any], name: str) -> bool:
    if entry.get(name) not in (None, True, False):
        raise Refused(f"{entry['id']!r} must have true or false as its {name}.")
    return bool(entry.get(name))


def _require_trees(parents: Ints, ids: list[Any]) -> None:
    above = parents
    for _ in range(len(parents).bit_length()):
        above = np.where(above >= 0, above[above], -1)
    if (above >= 0).any():
        raise Refused(f"folders.jsonl: folder {ids[above.max()]!r} is inside itself.")

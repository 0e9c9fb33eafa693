"""One worker fetches the embedding model; on S3, the other machines take its copy."""

import hashlib
import logging
import shutil
import uuid
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from recommend.engine import embedder

logger = logging.getLogger(__name__)


def find(name: str) -> Path | None:
    """The folder on this machine that holds the model."""
    shared = _shared_as(name)
    copy: Path = settings.HOME / shared
    for folder in embedder.local_folder(name, settings.HOME), copy:
        if embedder.is_at_hand(folder):
            return folder
    try:
        if not (settings.S3_BUCKET and _is_shared(name)):
            return None
        for file in embedder.MODEL_FILES:
            draft = (copy / file).with_suffix(f".{uuid.uuid4().hex}")
            draft.parent.mkdir(parents=True, exist_ok=True)
            with default_storage.open(f"{shared}/{file}") as source, draft.open("wb") as target:
                shutil.copyfileobj(source, target)
            draft.replace(copy / file)
    except Exception as error:  # Recommendations then work on terms, until the next try.
        logger.warning("The model could not be copied from S3: %s", type(error).__name__)
        return None
    return copy


def share(name: str) -> None:
    if settings.S3_BUCKET and not _is_shared(name) and (folder := find(name)):
        for file in embedder.MODEL_FILES:
            with (folder / file).open("rb") as content:
                default_storage.save(f"{_shared_as(name)}/{file}", File(content))


def _is_shared(name: str) -> bool:
    return all(default_storage.exists(f"{_shared_as(name)}/{f}") for f in embedder.MODEL_FILES)


def _shared_as(name: str) -> str:
    return f"models/{hashlib.sha256(name.encode()).hexdigest()[:16]}"

"""Uploads, in a folder or on S3."""

from collections.abc import Iterator

from django.core.files.storage import default_storage


def files_under(folder: str = "") -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:  # S3 has no folders, so asking whether one exists says nothing.
        return
    prefix = f"{folder}/" if folder else ""
    yield from (prefix + name for name in files)
    for name in folders:
        yield from files_under(prefix + name)

from collections.abc import Iterable
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from core.storage import files_under


def delete_unused(folder: str, used: Iterable[str]) -> None:
    """A day's grace spares a file whose row is still on its way."""
    for path in set(files_under(folder)) - set(used):
        if timezone.now() - default_storage.get_modified_time(path) > timedelta(1):
            default_storage.delete(path)

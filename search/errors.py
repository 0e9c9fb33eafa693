from django.utils.translation import gettext

from core.errors import Refused, Unavailable


class IndexRebuilding(Unavailable):
    """The index lacks records, so any answer from it would be partial."""

    def __init__(self, percent: int = 0) -> None:
        message = gettext(
            "The search index is being rebuilt (%(percent)s%% done). No data is lost, and your "
            "folders still work. Try again in a moment."
        )
        super().__init__(message % {"percent": percent})
        self.percent = percent


class SearchBackendError(Refused):
    """OpenSearch rejected a request, and will reject it again until an admin acts."""

    status = 502

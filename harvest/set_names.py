"""An archive's sets, to choose from and to show by name."""

from contextlib import suppress

from catalog.models import ArchiveSet
from core import jobs
from core.errors import Refused
from harvest.client import IN_WORKER, Client
from harvest.models import Source

PAGES_AT_A_TIME = 5
MOST_PAGES = 200


def fetch(
    client: Client, token: str = "", pages: int = PAGES_AT_A_TIME
) -> tuple[dict[str, str], str]:
    """Names by spec, and the token for more. An archive without sets answers with an error."""
    names: dict[str, str] = {}
    for _ in range(pages):
        reply = client.ask({"verb": "ListSets", **({"resumptionToken": token} if token else {})})
        found, token = reply.sets(), reply.token
        if not token or found.keys() <= names.keys():
            return names | found, ""
        names |= found
    return names, token


def _remember(archive_id: int, names: dict[str, str]) -> None:
    ArchiveSet.objects.bulk_create(
        (
            ArchiveSet(archive_id=archive_id, spec=spec, name=name)
            for spec, name in names.items()
            if len(spec) <= 300
        ),
        update_conflicts=True,
        unique_fields=["archive", "spec"],
        update_fields=["name"],
    )


@jobs.task("harvest.set_names", jobs.LONG)
def learn(archive_id: int) -> None:
    for source in Source.objects.filter(pk=archive_id, paused=False):
        if not source.archive.records.exclude(sets=[]).exists():
            return
        with suppress(Refused):  # Until the next full pass, sets then show by their spec.
            client = Client(source.url, source.delay, IN_WORKER)
            _remember(archive_id, fetch(client, pages=MOST_PAGES)[0])

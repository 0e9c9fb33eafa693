from collections import defaultdict
from collections.abc import Sequence, Set

from django.db.models import Q, QuerySet

from catalog.models import Archive, Record
from core.errors import Refused

BULKY_FIELDS = ("elements", "sets", "other_titles", "other_abstracts")
LISTED = Q(withdrawn=False, archive__is_private=False)


def records() -> QuerySet[Record]:
    """Records as lists show them."""
    return Record.objects.select_related("archive").defer(*BULKY_FIELDS)


def live_records(ids: Sequence[int]) -> list[Record]:
    """Those that are in the shared catalogue, in the order asked for."""
    found = records().filter(LISTED).in_bulk(ids)
    return with_copies([found[pk] for pk in ids if pk in found])


def with_copies(found: list[Record]) -> list[Record]:
    """Each with the catalogue's other records of the same work."""
    works = defaultdict(list)
    same = Q(work__in={r.work_key for r in found}) | Q(pk__in={r.work_id for r in found} - {None})
    for copy in records().filter(LISTED, same).defer("abstract").order_by("pk") if found else []:
        works[copy.work_key].append(copy)
    for record in found:
        record.copies = [copy for copy in works[record.work_key] if copy != record]
    return found


def still_present(ids: Set[int]) -> Set[int]:
    """For use under a lock, so it fetches no rows unless some have gone."""
    found = Record.objects.filter(pk__in=ids)
    return ids if found.count() == len(ids) else set(found.values_list("pk", flat=True))


def archives() -> QuerySet[Archive]:
    return Archive.objects.filter(removed_at=None, is_private=False).order_by("name")


def archive_named(name: str) -> Archive:
    if archive := archives().filter(name__iexact=name).first():
        return archive
    known = ", ".join(archives().values_list("name", flat=True))
    raise Refused(f"There is no archive named “{name}”. Known archives: {known or 'none'}.")

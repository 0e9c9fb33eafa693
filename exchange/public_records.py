"""What may be served without sign-in: no record of an archive that an admin has not offered.

That covers a description taken from such a record by a correction, a copy or a re-import. A user's
own description of the same work is served, but without its abstract.
"""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from catalog.models import Archive, Record
from catalog.selectors import archives
from folders.models import Item, Reference
from folders.references.attaching import attach_items


@dataclass(frozen=True)
class WithheldWorks:
    count: int
    archive_names: list[str]


def get_public_archive_ids() -> list[int]:
    """The sample archive is included: its records are invented, and labelled as such."""
    public = Archive.objects.filter(Q(is_offered=True) | Q(is_sample=True), is_private=False)
    return list(public.values_list("pk", flat=True))


def get_unoffered_archives() -> QuerySet[Archive]:
    return archives().filter(is_offered=False, is_sample=False)


def filter_public_items(items: QuerySet[Item]) -> QuerySet[Item]:
    attach_items(items)
    return items.filter(_build_public_filter("reference__"), reference__record__isnull=False)


def get_withheld_works(items: QuerySet[Item]) -> WithheldWorks:
    """Count the works among `items` that `filter_public_items` leaves out."""
    attach_items(items)
    references = Reference.objects.filter(pk__in=items.values("reference"))
    withheld = references.exclude(_build_public_filter(""))
    sources = Archive.objects.filter(pk__in=withheld.values("source_archive_id"))
    return WithheldWorks(withheld.count(), sorted(sources.values_list("name", flat=True)))


def get_ids_with_withheld_abstract(references: Collection[Reference]) -> set[int]:
    """Return the ids of the references whose abstract may be that of an unoffered archive."""
    own_descriptions = {
        reference.pk: reference.record.pk
        for reference in references
        if reference.record and reference.record.archive.is_private and reference.record.abstract
    }
    items = Item.with_trash.filter(reference__in=own_descriptions)
    pairs = {*own_descriptions.items(), *items.values_list("reference", "record")}
    records = Record.objects.filter(pk__in={record_id for _, record_id in pairs})
    restricted_ids = set(_filter_unoffered_works(records).values_list("pk", flat=True))
    return {reference_id for reference_id, record_id in pairs if record_id in restricted_ids}


def filter_servable_records(records: QuerySet[Record]) -> QuerySet[Record]:
    """Return those of `records` that may be served whole, abstract included."""
    unoffered_references = Reference.objects.exclude(_build_public_filter(""))
    is_derived = Exists(unoffered_references.filter(items__record=OuterRef("pk")))
    has_withheld_abstract = ~Q(abstract="") & Exists(
        _filter_unoffered_works(Record.objects.filter(pk=OuterRef("pk")))
    )
    is_own = Q(archive__is_private=True) & ~is_derived & ~has_withheld_abstract
    return records.filter(Q(archive__in=get_public_archive_ids()) | is_own)


def _build_public_filter(prefix: str) -> Q:
    field = f"{prefix}source_archive_id"
    return Q(**{field: None}) | Q(**{f"{field}__in": get_public_archive_ids()})


def _filter_unoffered_works(records: QuerySet[Record]) -> QuerySet[Record]:
    """Return those of `records` whose work has a record in an archive that is not offered."""
    unoffered = Record.objects.filter(
        archive__is_private=False, archive__is_offered=False, archive__is_sample=False
    )
    return records.alias(leader_id=Coalesce("work", "pk")).filter(
        Exists(unoffered.filter(pk=OuterRef("leader_id")))
        | Exists(unoffered.filter(work=OuterRef("leader_id")))
    )

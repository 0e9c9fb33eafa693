"""Derives every harvested record's fields again from its stored Dublin Core."""

from collections.abc import Iterator
from typing import Any

from django.db import migrations, transaction
from tqdm import tqdm

from catalog import store
from catalog.batching import split_by_size
from harvest.dublin_core import describe

COLUMNS = (
    *("title", "abstract", "doi", "url", "type", "language", "creators", "subjects"),
    *("other_titles", "other_abstracts", "elements", "year", "publication", "venue", "digest"),
)
PAGE_SIZE = 200


def build_changed_rows(records: Any) -> Iterator[dict[str, Any] | None]:
    """Yield each record's new column values, or None if they are unchanged."""
    last_id = 0
    fields = "pk", "identifier", "sets", "elements", "abstract", "digest"
    while page := list(records.filter(pk__gt=last_id).values_list(*fields)[:PAGE_SIZE]):
        for last_id, identifier, sets, elements, abstract, digest in page:
            dublin_core = {
                name: [(abstract if text is None else text, language) for text, language in pairs]
                for name, pairs in elements.items()
            }
            values = store.as_row(describe(identifier, sets, dublin_core))
            row = dict(zip(store.ROW_COLUMNS, values, strict=True))
            yield None if row["digest"] == digest else row | {"id": last_id}


def remap_records(apps: Any, schema_editor: Any) -> None:
    """A new change number makes the index, the matcher and the embeddings read a record again."""
    record_model, connection = apps.get_model("catalog", "Record"), schema_editor.connection
    counters = apps.get_model("core", "Counter").objects
    records = record_model.objects.filter(
        csl__isnull=True, archive__is_private=False, archive__is_sample=False
    ).order_by("pk")
    if not (record_count := records.count()):
        return
    assignments = ", ".join(f"{connection.ops.quote_name(column)} = %s" for column in COLUMNS)
    statement = f"UPDATE {record_model._meta.db_table} SET {assignments}, change = %s WHERE id = %s"
    rows = tqdm(build_changed_rows(records), "Records", record_count, disable=None, leave=False)
    for batch in split_by_size(
        filter(None, rows),
        lambda row: len(row["elements"]),
        max_size=store.MAX_BATCH_CHARACTERS,
        max_count=store.BATCH,
    ):
        with transaction.atomic(), connection.cursor() as cursor:
            sequence = counters.select_for_update().get_or_create(name=store.SEQUENCE)[0]
            parameters = [
                [*(row[column] for column in COLUMNS), change, row["id"]]
                for change, row in enumerate(batch, sequence.value + 1)
            ]
            cursor.executemany(statement, parameters)
            sequence.value += len(batch)
            sequence.save(update_fields=["value"])


class Migration(migrations.Migration):
    atomic = False  # Each batch commits, and a repeated run skips the finished records.

    dependencies = [
        ("catalog", "0003_venues_and_offers"),
        ("core", "0001_initial"),
        ("harvest", "0004_run_enrichment"),
    ]

    operations = [migrations.RunPython(remap_records, migrations.RunPython.noop)]

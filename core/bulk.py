from collections.abc import Sequence
from itertools import batched, chain, groupby
from typing import Any

from django.db import connection, models

GROUP = 100  # One statement serves every group, so it is prepared only once.


def insert(
    model: type[models.Model],
    columns: Sequence[str],
    rows: Sequence[Sequence[Any]],
    on_conflict: str = "DO NOTHING",
) -> None:
    """Plain SQL that SQLite and PostgreSQL share, for values as the database takes them.

    bulk_create spends longer on model instances than the database does on the rows.
    """
    names = ", ".join(map(connection.ops.quote_name, columns))
    row = f"({', '.join(['%s'] * len(columns))})"
    with connection.cursor() as cursor:
        for size, alike in groupby(batched(rows, GROUP), len):
            cursor.executemany(
                f"INSERT INTO {model._meta.db_table} ({names}) "
                f"VALUES {', '.join([row] * size)} ON CONFLICT {on_conflict}",
                [[*chain.from_iterable(group)] for group in alike],
            )

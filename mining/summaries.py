"""What a log's row says about its searches."""

from typing import Any

from django.db.models import Count, Max, Min, QuerySet

from mining.logs.searches import split_databases
from mining.models import LoggedSearch

MAX_DATABASES = 100


def summarize_searches(searches: QuerySet[LoggedSearch]) -> dict[str, Any]:
    """Values for the `Log` fields added, first_at, last_at and databases."""
    summary = searches.aggregate(added=Count("pk"), first_at=Min("at"), last_at=Max("at"))
    counts = searches.values_list("database").annotate(count=Count("pk")).order_by("-count")
    names = {name for joined, _ in counts[:MAX_DATABASES] for name in split_databases(joined)}
    return {**summary, "databases": sorted(names)}

"""Times every page and API route on installs that large_install.py has built.

Usage: every_route.py HOME... [--only PATTERN] [--sql]. Requests go through Django's whole stack, as
the manager of the largest folder or else as whoever may. Writes are rolled back. The installs take
turns at each route. Name a small one before its large one, and the growth is summed up.
"""

import argparse
import json
import re
import statistics
import time
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

from large_install import in_each
from support import vocabulary

SIMPLEST = "GET", "settings/tokens/"
LEFT_OUT = "sample"  # No rollback takes it out of the index. every_task.py times its commands.
REPEATS, LONG_SECONDS = 7, 0.3
WORDS = vocabulary(2000)


class Timing(NamedTuple):
    seconds: float
    status: int
    queries: list


@cache
def people_and_ids():
    from django.conf import settings

    from tests.support.archive import Archive

    saved = json.loads((settings.HOME / "world.json").read_text())
    people = {
        who: SimpleNamespace(
            email=email,
            api=SimpleNamespace(defaults={"HTTP_AUTHORIZATION": token}),
            page=SimpleNamespace(cookies={"sessionid": SimpleNamespace(value=session)}),
        )
        for who, (email, token, session) in saved["people"].items()
    }
    return people, saved["ids"] | {"archive_url": Archive().__enter__().url}


def routes(only):
    from tests.access.rules import RULES

    return [
        (method, route)
        for route, rule in RULES.items()
        for method in sorted(rule.keys() - {"ids"})
        if re.search(only, f"{method} {route}") and LEFT_OUT not in route
    ]


def measure(method, route, repeats=REPEATS):
    """The median after a first request, and the last one's status and queries."""
    from django.db import connection, transaction

    from tests.access.world import request, rule_for

    def noted(execute, sql, *arguments):
        start = time.perf_counter()
        try:
            return execute(sql, *arguments)
        finally:
            queries.append((time.perf_counter() - start, sql))

    people, all_ids = people_and_ids()
    allowed, body, ids = rule_for(route, method, all_ids)
    who = next((w for w in ("manager", "member", "admin") if w in allowed), "stranger")
    asks = "search" in route or route.endswith(("records/", "records/export/", "expansions/"))
    times, queries = [], []
    for word in WORDS[500 :: 1500 // (repeats + 1)].tolist():
        queries.clear()
        with transaction.atomic(), connection.execute_wrapper(noted):
            start = time.perf_counter()
            response = request(people[who], method, route, body, ids, asks and {"q": word})
            response.getvalue()
            times.append(time.perf_counter() - start)
            transaction.set_rollback(True)
        if min(times) > LONG_SECONDS and times[1:]:
            break
    return Timing(statistics.median(times[1:]), response.status_code, queries)


def main(options):
    installs = in_each(options.homes)
    simplest = [call(measure, *SIMPLEST, 40).seconds for call in installs]
    table = {
        route: [call(measure, *route) for call in installs]
        for route in installs[0](routes, options.only)
    }
    print("For each install: ms, times its simplest signed-in page, queries")
    for (method, route), row in sorted(table.items(), key=lambda pair: -max(pair[1]).seconds):
        for timing, unit in zip(row, simplest, strict=True):
            ms, times = 1000 * timing.seconds, timing.seconds / unit
            print(f"{ms:7.1f} {times:5.1f}x {len(timing.queries):3}", end=" |")
        print(f" {row[-1].status} {method} /{route}")
        for took, sql in sorted(row[-1].queries, reverse=True)[: 3 * options.sql]:
            print(f"{'':12}{1000 * took:.1f} ms {sql.partition(' FROM ')[2][:700] or sql[:200]}")
    columns = list(zip(*table.values(), strict=True))
    for home, unit, column in zip(options.homes, simplest, columns, strict=True):
        within = sum(timing.seconds <= 5 * unit for timing in column)
        median = 1000 * statistics.median(timing.seconds for timing in column)
        print(
            f"{home}: simplest {1000 * unit:.1f} ms, median {median:.1f} ms, "
            f"{within} of {len(column)} within 5x"
        )
    for small, large in zip(columns[::2], columns[1::2], strict=False):
        pairs = list(zip(small, large, strict=True))
        steady = sum(big.seconds <= 2 * little.seconds for little, big in pairs)
        more = sum(len(big.queries) > len(little.queries) for little, big in pairs)
        print(f"Larger: {steady} of {len(pairs)} at most 2x slower, {more} with more queries")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", nargs="+")
    parser.add_argument("--only", default="", help="Routes that match this pattern.")
    parser.add_argument("--sql", action="store_true", help="Show each one's slowest queries.")
    main(parser.parse_args())

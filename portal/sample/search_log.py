"""An invented Zebra log on the sample's topics, loaded and mined like a real one."""

import io
import random
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.utils import timezone

from mining import ingest, runs
from mining.models import Log, Run
from portal.sample.records import GIVEN_NAMES, ISLANDS
from portal.sample.topics import TOPICS

DAYS, SESSIONS = 180, 1500
MISSES = ["quantum computting", "opening hours", "coral reaf", "exam papers"]


def load() -> None:
    now = timezone.now()
    log = Log.objects.create(name="An invented log (sample)", source=Log.Source.SAMPLE)
    ingest.load(log, io.BytesIO("".join(_lines(now)).encode()))
    period = {"first_day": (now - timedelta(DAYS // 2 - 1)).date(), "last_day": now.date()}
    is_first = not Run.objects.filter(is_published=True).exists()
    runs.mine.enqueue(Run.objects.create(is_sample=True, is_published=is_first, **period).pk)


def remove() -> None:
    Run.objects.filter(is_sample=True).delete()
    Log.objects.filter(source=Log.Source.SAMPLE).delete()


def _lines(now: datetime) -> Iterator[str]:
    chance = random.Random(0)
    for number in range(1, SESSIONS + 1):
        moment = now - timedelta(DAYS * (1 - number / SESSIONS))
        start = f"{moment:%H:%M:%S-%d/%m} zebrasrv({number})"
        # Lately the first topic has appeared, and the second has caught on.
        weights = [1, 3] if number > SESSIONS // 2 + 10 else [0, 0.8]
        topic = chance.choices(TOPICS, weights + [1] * (len(TOPICS) - 2))[0]
        yield f"{start} [session] Session - OK {number} tcp:192.0.2.{chance.randrange(1, 250)}\n"
        for result_set in range(1, chance.choice([2, 3, 3, 4, 4, 5])):
            use, terms = chance.choices(
                [
                    (21, topic.things),
                    (1016, topic.things[:4] + topic.methods[:3]),
                    (4, chance.choice(TOPICS).settings),
                    (1003, [f"{chance.choice(ISLANDS)}, {chance.choice(GIVEN_NAMES)}"]),
                    (1016, MISSES),
                ],
                [9, 7, 1 + len(topic.archive) % 4, 2, 0.5],
            )[0]
            term = chance.choices(terms, [1 / (2 + rank) for rank in range(len(terms))])[0]
            database, hits = (
                "-".join(topic.archive.lower().split()[:2]),
                0 if terms is MISSES else 25,
            )
            yield (
                f"{start} [request] Search {database} OK {hits} {result_set} 1+0 "
                f'RPN @attrset Bib-1 @attr 1={use} "{term}"\n'
            )

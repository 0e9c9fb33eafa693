"""Builds a large install of generated data, for the other benchmarks.

Usage: large_install.py HOME [--scale 0.1]. At scale 1 it has a million records, 5,000 users, 20,000
folders, 500,000 items, a million events and a million log sessions. DATABASE_URL is heeded.
"""

import argparse
import json
import math
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from pathlib import Path

import numpy as np
from django.apps import apps
from mining_speed import write_sessions
from support import timed, vocabulary, zipf

WORDS, TOPICS, TOPIC_WORDS, ARCHIVES = 200_000, 2000, 60, 4
FOLDERS_PER_USER, USERS_PER_COMMUNITY = 3, 25


def open_install(home):
    os.environ.update(
        CYCLADES_HOME=str(home),
        CYCLADES_URL="http://testserver",
        CYCLADES_INTERNAL_HOSTS="127.0.0.1",
    )
    os.environ["DJANGO_SETTINGS_MODULE"] = "cyclades.settings"
    if (noted := Path(home, "database-url")).exists():
        os.environ["DATABASE_URL"] = noted.read_text().strip()
    sys.path.append(str(Path(__file__).parent.parent))  # For the tests' list of routes.
    from cyclades import install

    install.open_current()
    noted.write_text(os.environ.get("DATABASE_URL", ""))


def in_each(homes):
    """For each install, a function that calls another in a process that has it open."""
    pools = [ProcessPoolExecutor(1, initializer=open_install, initargs=[home]) for home in homes]
    return [lambda *call, pool=pool: pool.submit(*call).result() for pool in pools]


class Builder:
    """A record's topic is its id modulo TOPICS. Its embedding is its topic's centre plus noise."""

    def __init__(self, scale):
        self.scale, self.rng, self.words = scale, np.random.default_rng(0), vocabulary(WORDS)

    def world(self):
        """The people and the project on which the routes are timed. Later steps make it large."""
        from django.conf import settings

        from tests.access.world import World

        self.small = World("")
        people = {
            who: [
                person.email,
                person.api.defaults["HTTP_AUTHORIZATION"],
                person.page.cookies["sessionid"].value,
            ]
            for who, person in self.small.people.items()
        }
        (settings.HOME / "world.json").write_text(
            json.dumps({"ids": self.small.ids, "people": people})
        )

    def records(self):
        from catalog import store
        from catalog.models import Record
        from harvest.dublin_core import describe
        from search.indexing import Indexing

        rng, words = self.rng, self.words
        own_words = rng.integers(500, WORDS, (TOPICS, TOPIC_WORDS))
        archives = [store.create_archive(f"Generated {n}") for n in range(ARCHIVES)]
        self.first = Record.objects.latest("pk").pk + 1
        self.last = self.first + int(1_000_000 * self.scale)
        with Indexing() as indexing:
            for start in range(self.first, self.last, 1000):
                ids = np.arange(start, start + 1000)
                topical = own_words[ids[:, None] % TOPICS, zipf(rng, TOPIC_WORDS, (1000, 30))]
                texts = words[np.hstack([topical, zipf(rng, WORDS, (1000, 120))])]
                names = words[rng.integers(WORDS, size=(1000, 3))]
                described = {}
                for pk, text, families in zip(ids.tolist(), texts, names, strict=True):
                    sent = {
                        "title": [" ".join([*text[:5], *text[-4:]])],
                        "description": [" ".join(text[5:-4])],
                        "creator": [f"{family}, {family[-1]}.".title() for family in families],
                        "subject": [words[own_words[pk % TOPICS, 0]]],
                        "date": [str(1990 + pk % 37)],
                    }
                    described[str(pk)] = describe(
                        str(pk), [], {k: [(v, "") for v in vs] for k, vs in sent.items()}
                    )
                store.apply(archives[start // 1000 % ARCHIVES], described)
                indexing.stored(1000)

    def embeddings(self):
        from django.db import transaction

        from catalog.models import Record
        from core.bulk import insert
        from recommend import embeddings
        from recommend.models import Embedding

        if not embeddings.prepare():
            return
        centres = self.rng.normal(size=(TOPICS, 384))
        for start in range(self.first, self.last, 1000):
            rows = list(
                Record.objects.filter(pk__range=(start, start + 999)).values_list("pk", "digest")
            )
            made = centres[[pk % TOPICS for pk, _ in rows]] + 1.5 * self.rng.normal(
                size=(1000, 384)
            )
            vectors = (vector.tobytes() for vector in (made / 35).astype(np.float16))
            with transaction.atomic():
                insert(
                    Embedding,
                    ("record_id", "digest", "vector"),
                    [(*r, v) for r, v in zip(rows, vectors, strict=True)],
                )
        embeddings.refit_if_grown()

    def folders(self):
        from django.db import transaction

        from accounts.models import User
        from folders import tree
        from folders.models import Folder, Membership

        ours = [self.small.people[who].user for who in ("manager", "member")]
        project, users = Folder.objects.get(pk=self.small.ids["root"]), []
        with transaction.atomic():
            for number in range(int(5000 * self.scale)):
                users.append(
                    user := User.objects.create(
                        email=f"{number}@example.org", is_approved=True, discoverable=True
                    )
                )
                for _ in range(FOLDERS_PER_USER):
                    self.fill(
                        tree.create(user, "Topic"), [user], 5 + int(self.rng.lognormal(2.8, 0.9))
                    )
                if number % USERS_PER_COMMUNITY == USERS_PER_COMMUNITY - 1:
                    community = tree.create(user, f"Community {number}", "community", is_open=True)
                    joiners = users[-USERS_PER_COMMUNITY:-1] + (ours if number < 250 else [])
                    Membership.objects.bulk_create(
                        Membership(root=community, user=u, role="member") for u in joiners
                    )
                    self.fill(community, joiners, 200)
            Membership.objects.bulk_create(
                Membership(root=project, user=u, role="member") for u in users[:50]
            )
            for folder in (
                project,
                Folder.objects.get(pk=self.small.ids["folder_id"]),
                tree.home(ours[0]),
            ):
                self.fill(folder, ours, int(10_000 * self.scale), topics=50)

    def fill(self, folder, people, count, topics=1):
        """Each item has two events; some have a rating, a tag or an annotation."""
        from folders.models import Annotation, Event, Item, Rating, Tag

        rng, places = self.rng, (self.last - self.first) // TOPICS - 1
        chosen = rng.choice(TOPICS, max(topics, math.ceil(1.5 * count / places)), replace=False)
        ranks = np.arange(1, places + 1).repeat(len(chosen))
        appeal = 1 / ranks if topics == 1 else np.ones(len(ranks))
        candidates = ranks * TOPICS + np.tile(chosen, places)
        ids = rng.choice(candidates, count, replace=False, p=appeal / appeal.sum()).tolist()
        new = [Item(folder=folder, record_id=pk, created_by=people[pk % len(people)]) for pk in ids]
        for item in new[::5]:
            item.rating, item.rating_count = 4, 1
        new = Item.objects.bulk_create(new)
        Event.objects.bulk_create(
            Event(folder=folder, item=item, actor=item.created_by, verb=verb, subject="A record")
            for item in new
            for verb in ("created", "changed")
        )
        Rating.objects.bulk_create(
            Rating(item=item, user=item.created_by, value=4) for item in new[::5]
        )
        Tag.objects.bulk_create(Tag(item=item, name=f"tag {item.pk % 40}") for item in new[::4])
        Annotation.objects.bulk_create(
            Annotation(item=i, created_by=i.created_by, text="A remark") for i in new[::10]
        )

    def profiles(self):
        from django.db import transaction

        from core import counters
        from folders import events
        from folders.models import Folder
        from recommend import shelf
        from recommend.profiles import Subject, id_width
        from recommend.tasks import refresh_fully

        width = id_width()
        with shelf.taken() as current, transaction.atomic():
            for folder in Folder.objects.filter(home_of=None):
                Subject.read(folder, current.catalogue(math.inf), width).profile().save()
        for cursor in "recommend.events", "exchange.events":
            counters.write(cursor, events.latest_id())
        refresh_fully.function(self.small.ids["folder_id"])

    def duplicates(self):
        from catalog import duplicates
        from search import index

        duplicates.catch_up()
        index.catch_up()

    def log(self):
        from django.utils import timezone

        from mining import library

        with tempfile.TemporaryDirectory() as folder:
            write_sessions(path := Path(folder, "sessions.csv"), int(1_000_000 * self.scale))
            assert not library.load_file(path, last_day=timezone.now() - timedelta(1)).error

    def mining(self):
        from mining import runs
        from mining.models import Run

        Run.objects.filter(pk=self.small.ids["run_id"]).update(
            state="queued", is_published=True, threshold=None
        )
        vocabularies = Run.objects.get(pk=self.small.ids["run_id"]).vocabularies
        vocabularies.update(run=Run.objects.create(state="failed"))  # The routes name one of them.
        runs.mine.function(self.small.ids["run_id"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_args()
    open_install(options.home)
    builder = Builder(options.scale)
    for step in "world records embeddings folders profiles duplicates log mining".split():
        print(f"{step}: {timed(getattr(builder, step))[0]:.1f} s", flush=True)
    for label in "catalog.Record accounts.User folders.Folder folders.Item folders.Event".split():
        print(f"{label}: {apps.get_model(label).objects.count():,}")

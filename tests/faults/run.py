"""Users work and a harvest runs while processes are killed and servers fail; then the checks."""

import json
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import cycle

from tests.faults.users import ACCOUNTS, Failed, User
from tests.support import topics
from tests.support.archive import Archive
from tests.support.mailbox import Mailbox, text_of
from tests.support.waiting import eventually

SETTLE_SECONDS = 600
REPORTS_DUE = """
from django.utils import timezone
from activity.models import Subscription
from activity.tasks import start_due_reports
Subscription.objects.update(next_at=timezone.now())
start_due_reports()
"""
# A harvest that met an outage would pause for five minutes, which the run skips.
UNFINISHED = """
from datetime import timedelta
from django.utils import timezone
from core.models import Job, Mail
from harvest.models import Source
Source.objects.filter(failures__gt=0).update(next_at=timezone.now())
left = [f"{job.name}: {job.state} {job.error}" for job in Job.objects.all()]
left += ["mail"] * Mail.objects.filter(state="waiting").count()
left += ["harvest"] * Source.objects.filter(complete_until=None).count()
print(left or "", end="")
"""


class Run:
    def __init__(self, setup, kills, rounds, users=50, pause=2.0, between=3.0, lease=30):
        self.setup, self.kills, self.rounds, self.between = setup, kills, rounds, between
        self.user_count, self.pause, self.lease = users, pause, lease
        self.done, self.bulletins, self.problems = Counter(), [], []
        self.calm = threading.Event()

    def go(self):
        """Return the figures. What went wrong is under "problems"."""
        with Archive() as self.archive, Mailbox() as self.mailbox, self.setup:
            self.prepare()
            started = time.monotonic()
            try:
                self.storm()
            finally:
                self.calm.set()
                for user in self.users:
                    user.leaving.set()
            for user in self.users:
                user.join()
            statuses = sum((user.statuses for user in self.users), Counter())
            stormed = time.monotonic()
            self.settle()
            return {
                "faults": dict(self.done),
                "seconds of faults": round(stormed - started),
                "seconds to settle": round(time.monotonic() - stormed),
                "answers": {str(status): count for status, count in statuses.most_common()},
                **self.verify(statuses),
                "problems": self.problems,
            }

    def prepare(self):
        self.setup.prepare()
        self.install = install = self.setup.install
        install.mail_through(self.mailbox)
        install.env.update(
            CYCLADES_INTERNAL_HOSTS="127.0.0.1",
            CYCLADES_MODEL="off",
            CYCLADES_LEASE_SECONDS=str(self.lease),
        )
        install.serve()
        tokens = json.loads(install.python(ACCOUNTS.format(count=self.user_count)))
        self.admin, *self.users = (
            User(number, token, self.setup.urls(), self.pause)
            for number, token in enumerate(tokens)
        )
        news = {"name": "Bulletin", "kind": "community", "open": True}
        community = self.admin.call("POST", "folders/", news)["id"]
        for user in self.users:
            user.move_in(community)
        # In a folder of its own, or a report's lines would be used up by who joined.
        news = {"name": "News", "parent": community}
        self.bulletin = self.admin.call("POST", "folders/", news)["id"]
        # Paced, so that the harvest outlasts the faults.
        self.archive.page_size = 20
        self.archive.tamper = lambda number, body: self.calm.wait(0.5) and None
        titles = cycle([title for topic in topics.WORDS for title in topics.titles(topic)])
        for number in range(200 * self.kills):
            self.archive.put(number, "2020-01-01", title=f"{next(titles)} {number}")
        self.admin.call("POST", "archives/", {"name": "A", "url": self.archive.url, "delay": 0})
        eventually(lambda: self.archive.records_sent)
        for user in self.users:
            user.start()

    def storm(self):
        outages = [("mail server stopped", self.no_mail), *self.setup.outages().items()]
        waiting, victims = outages * self.rounds, cycle(self.setup.victims)
        total = len(waiting)
        for number in range(1, self.kills + 1):
            self.wait(self.between)
            self.setup.kill(next(victims))
            self.done["kill -9"] += 1
            while total - len(waiting) < total * number / self.kills:
                name, outage = waiting.pop(0)
                if name == "OpenSearch killed":
                    self.insist(self.admin.call, "GET", "records/")
                with outage():
                    self.wait(self.between)
                    if name == "OpenSearch killed":
                        self.use_folders_without_search()
                self.done[name] += 1

    def wait(self, seconds):
        time.sleep(seconds)
        self.setup.restart_the_dead()

    def insist(self, action, *arguments):
        def works():
            with suppress(Failed):
                action(*arguments)
                return True
            self.wait(0.5)
            return False

        eventually(works, 180)

    @contextmanager
    def no_mail(self):
        """Everyone's report falls due while nothing can be sent."""
        title = f"Bulletin {len(self.bulletins)}."
        body = {"url": f"https://example.org/{len(self.bulletins)}", "title": title}
        self.insist(self.admin.call, "POST", f"folders/{self.bulletin}/items/", body)
        self.bulletins.append(title)
        self.mailbox.stop()
        self.install.python(REPORTS_DUE)
        yield
        self.mailbox.start()

    def use_folders_without_search(self):
        self.insist(self.admin.call, "GET", f"folders/{self.bulletin}/items/")
        self.insist(self.admin.call, "POST", "folders/", {"name": f"At {time.time()}"})
        with suppress(Failed):
            self.admin.call("GET", "records/", q="reef")
            self.problems.append("Search answered although it was down.")

    def settle(self):
        deadline = time.monotonic() + SETTLE_SECONDS
        self.insist(self.admin.call, "GET", "records/")
        while True:
            self.wait(1)
            left = self.install.python(UNFINISHED)
            if not left and not (doctor := self.install.attempt("doctor", "--strict")).returncode:
                return
            if time.monotonic() > deadline:
                self.problems.append(f"It did not settle: {(left or doctor.stdout)[:2000]}")
                return

    def verify(self, statuses):
        """`settle` has seen every job done and the doctor content, index comparison included."""
        eventually(self.install.is_healthy)
        writes = Counter(is_there for user in self.users for is_there in user.writes())
        reports = Counter(
            sum(title in text_of(message) for message in self.mailbox.to(user.email))
            for user in self.users
            for title in self.bulletins
        )
        found = self.admin.call("GET", "records/")["count"]
        figures = {
            "acknowledged writes": writes.total(),
            "writes lost": writes[False],
            "reports due": reports.total(),
            "reports lost": reports[0],
            "reports sent twice": reports.total() - reports[0] - reports[1],
            "records in the archive": len(self.archive.records),
            "records searchable": found,
        }
        checks = {
            "Nothing was written.": not writes,
            "Writes were lost.": writes[False],
            "Reports were lost.": reports[0],
            "The catalogue differs from the archive.": found != len(self.archive.records),
            "A request met an internal error.": statuses[500],
        }
        self.problems += [problem for problem, holds in checks.items() if holds]
        return figures

"""Simulated users, who remember every write that the portal acknowledged."""

import random
import threading
from collections import Counter
from itertools import count

import requests

ACCOUNTS = """
import json
from accounts import credentials, services
from activity import subscriptions
found = []
for number in range({count} + 1):
    user = services.create_user(f"user{{number}}@example.org", is_admin=not number)
    subscriptions.change(user)
    found.append(credentials.create_token(user, "Fault run")[1])
print(json.dumps(found))
"""


class Failed(Exception):
    pass


class User(threading.Thread):
    def __init__(self, number, token, urls, pause):
        super().__init__(daemon=True)
        self.email, self.urls, self.pause = f"user{number}@example.org", urls, pause
        self.headers = {"Authorization": f"Bearer {token}"}
        self.chance, self.numbers = random.Random(number), count()
        self.leaving, self.statuses = threading.Event(), Counter()
        self.items, self.ratings, self.annotations, self.uploads = {}, {}, {}, {}

    def send(self, method, route, **options):
        url = f"{self.chance.choice(self.urls)}/api/v1/{route}"
        try:
            reply = requests.request(method, url, headers=self.headers, timeout=90, **options)
        except requests.RequestException:
            self.statuses["no answer"] += 1
            raise Failed("no answer") from None
        self.statuses[reply.status_code] += 1
        if not reply.ok:
            raise Failed(f"{method} {route}: {reply.status_code} {reply.text[:200]}")
        return reply

    def call(self, method, route, body=None, **query):
        return self.send(method, route, json=body, params=query).json()

    def all(self, route):
        for offset in count(0, 100):
            page = self.call("GET", route, limit=100, offset=offset)
            yield from page["results"]
            if not page["next"]:
                return

    def move_in(self, community):
        self.folder = self.call("POST", "folders/", {"name": "Work", "kind": "project"})["id"]
        self.send("POST", f"folders/{community}/join/")

    def run(self):
        actions = self.read, self.read, self.file, self.link, self.rate, self.annotate, self.upload
        while not self.leaving.wait(self.chance.uniform(0, 2 * self.pause)):
            try:
                self.chance.choice(actions if self.items else [self.link])()
            except Failed:
                continue

    def read(self):
        self.call("GET", f"folders/{self.folder}/items/")

    def file(self):
        word = self.chance.choice(["volcano", "reef", "manuscript"])
        if found := self.call("GET", "records/", q=word)["results"]:
            self._add({"record": self.chance.choice(found)["id"]})

    def link(self):
        number = next(self.numbers)
        self._add({"url": f"https://example.org/{number}", "title": f"Link {number}"})

    def rate(self):
        if fresh := [item for item in self.items if item not in self.ratings]:
            item, value = fresh[0], self.chance.randint(1, 5)
            self.send("PUT", f"items/{item}/rating/", json={"value": value})
            self.ratings[item] = value

    def annotate(self):
        item, text = self.chance.choice([*self.items]), f"Note {next(self.numbers)}"
        self.call("POST", f"items/{item}/annotations/", {"text": text})
        self.annotations.setdefault(item, set()).add(text)

    def upload(self):
        content = f"Document {next(self.numbers)} of {self.email}. ".encode() * 100
        route = f"folders/{self.folder}/documents/"
        item = self.send("POST", route, files={"file": ("notes.txt", content)}).json()["id"]
        self.uploads[item] = content

    def _add(self, body):
        item = self.call("POST", f"folders/{self.folder}/items/", body)
        self.items[item["id"]] = item["title"]

    def writes(self):
        """For each acknowledged write, whether it is there."""
        held = {item["id"]: item for item in self.all(f"folders/{self.folder}/items/")}
        yield from (held.get(item, {}).get("title") == title for item, title in self.items.items())
        yield from (held.get(item, {}).get("rating") == n for item, n in self.ratings.items())
        for item, texts in self.annotations.items():
            found = {note["text"] for note in self.all(f"items/{item}/annotations/")}
            yield from (text in found for text in texts)
        for item, content in self.uploads.items():
            yield item in held and self.send("GET", f"items/{item}/versions/1/").content == content

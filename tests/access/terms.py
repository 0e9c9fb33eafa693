"""The words in which rules are written: kinds of person, bodies and shapes of rule."""

MANAGER = {"manager"}
MEMBERS = MANAGER | {"member"}
WRITERS = MEMBERS | {"contributor"}
READERS = WRITERS | {"reader"}
ADMIN = {"admin"}
OUTSIDERS = ADMIN | {"stranger", "ex-member"}
SIGNED_IN = READERS | OUTSIDERS
ANYONE = SIGNED_IN | {"anonymous"}
AUTHOR = {"member"}  # Wrote the annotation and the note, and is asked for the review.
INVITEE = {"stranger"}

FILE = {"file": b"content"}
TEXT = {"text": "New text", "version": 1}
ARCHIVE = {"name": "New", "url": "http://127.0.0.1/new", "delay": 1, "interval_hours": 24}
ROOT = {"folder_id": "{root}"}
TYPED = {"item_id": "{typed}"}


def on(ids, **methods):
    """A rule whose route takes other ids than the usual ones."""
    return {"ids": ids, **methods}


def post(who, **body):
    return {"POST": (who, body)}


def form(who, **body):
    return {"GET": who, "POST": (who, body)}

"""Reads a search from a request, and runs it plainly or by a folder's topic."""

from dataclasses import replace

from django.http import FileResponse, QueryDict

from accounts.models import User
from core.web import parse_id
from exchange import exports
from folders import default_collections, policy
from folders.models import Folder
from recommend import filtered_search
from search import engine
from search.searching import Results, Search


def read(user: User, sent: QueryDict) -> tuple[Search, Folder | None]:
    """A search for a folder looks in its default collections, unless `collection` is sent."""
    asked = Search.from_parameters(user, sent)
    by_folder = policy.folder(user, parse_id(sent.get("folder"))) if sent.get("folder") else None
    place = by_folder
    if not place and (into := parse_id(sent.get("into"))):
        place = policy.folders(user).filter(pk=into).first()
    if place and "collection" not in sent:
        asked = replace(asked, collections=default_collections.of(place))
    return asked, by_folder


def export(user: User, sent: QueryDict) -> FileResponse:
    """The first matches, as many as can be listed."""
    asked, _ = read(user, sent)
    ids = engine.find(asked.tree, asked.scope(), engine.DEEPEST_HIT, sort=asked.sort).ids
    return exports.download(exports.of_ids(ids), sent.get("to", "csl-json"), asked.text)


def run(asked: Search, by_folder: Folder | None, limit: int, offset: int) -> Results:
    if by_folder and asked.sort == "relevance":
        return filtered_search.run(asked, by_folder, limit, offset)
    return asked.run(limit, offset)

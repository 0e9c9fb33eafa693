"""Joins the search page to log mining: what it suggests, and what it logs."""

from typing import Any

from django.http import HttpResponse

from accounts.web import SignedIn
from core.web import afterwards
from mining import own_searches, suggesting
from search.searching import Search

SUGGESTIONS_SHOWN = 6


def suggestions(asked: Search) -> dict[str, Any]:
    if not (asked.text and (run := suggesting.published())):
        return {}
    found = suggesting.suggest(run, asked.text, SUGGESTIONS_SHOWN)
    return {"expansions": found, "expansions_are_sample": run.is_sample}


def log_afterwards(request: SignedIn, response: HttpResponse, asked: Search, count: int) -> None:
    """A search for a folder is private, and a suggestion that is followed would confirm itself."""
    sent, hits = request.GET, None if asked.parameters() else count
    if not (sent.get("folder") or sent.get("into") or sent.get("suggested") == asked.text):
        afterwards(response, lambda: own_searches.record(request.user, asked.text, hits))

"""Takes every route, with every method, as each kind of person."""

import io
import re
import zipfile

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver

from harvest import presets
from portal.sample import library
from tests.access.rules import RULES
from tests.access.rules.accounts import ALLAUTH
from tests.access.terms import ANYONE, OUTSIDERS, READERS
from tests.access.world import SECRET, World, request, rule_for


def all_routes(patterns=None, prefix=""):
    for pattern in patterns or get_resolver().url_patterns:
        route = re.sub(r"\(\?P(<\w+>).*?\)", r"\1", str(pattern.pattern)).strip("^$")
        route = prefix + re.sub(r"<\w+:", "<", route)
        if hasattr(pattern, "url_patterns"):
            yield from all_routes(pattern.url_patterns, route)
        else:
            yield route


def test_every_route_has_a_rule_and_every_rule_a_route():
    assert set(all_routes()) == set(RULES) | {f"accounts/{route}" for route in ALLAUTH}


def send(world, who, method, route, body, ids):
    """The response and its text, and whether the database changed. Then all is put back."""
    with transaction.atomic():
        with CaptureQueriesContext(connection) as queries:
            response = request(world.people.get(who), method, route, body, ids)
        wrote = any(query["sql"].startswith(("INSERT", "UPDATE", "DELETE")) for query in queries)
        after = snapshot() if wrote else None
        transaction.set_rollback(True)
    return response, text_of(response), wrote and after != snapshot()


def snapshot():
    models = [m for m in apps.get_models(include_auto_created=True) if m.__name__ != "Session"]
    return {model: list(model._base_manager.order_by("pk").values_list()) for model in models}


def text_of(response):
    content = response.getvalue()
    if content.startswith(b"PK"):
        files = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(files.read, files.namelist()))
    return content.decode(errors="replace")


def outcome(response):
    if response.status_code == 302 and response.url.startswith("/accounts/login/?"):
        return 401
    return response.status_code


@pytest.fixture
def world(db, monkeypatch, archive):
    monkeypatch.setattr(library, "_populate", lambda: None)  # Slow, and tested on its own.
    monkeypatch.setattr(presets, "DEFAULT_DELAY", 0)
    return World(archive.url)


@pytest.mark.parametrize("who", sorted(ANYONE))
def test_each_person_gets_what_the_rules_say_and_a_refusal_changes_nothing(world, who):
    problems = []
    for route in RULES:
        is_api = route.startswith("api/")
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE") if is_api else ("GET", "POST"):
            allowed, body, ids = rule_for(route, method, world.ids)
            response, text, changed = send(world, who, method, route, body, ids)
            status, label = outcome(response), f"{method} /{route}: {response.status_code}"
            if allowed is None:
                if (changed and status >= 400) or (is_api and status not in (401, 405)):
                    problems.append(f"{label} has no rule for this method")
                elif changed and send(world, who, "GET", route, {}, ids)[2] is False:
                    problems.append(f"{label} changes something without a rule")
            elif who in allowed:
                if status >= 400:
                    problems.append(f"{label} was refused: {text[:80]}")
            elif status not in (401, 403, 404) or changed:
                problems.append(f"{label} was not refused, or changed something")
            elif who in OUTSIDERS and allowed <= READERS and status != 404:
                problems.append(f"{label} gives away that the object exists")
            is_own_writing = who == "ex-member" and "export" in route
            if who not in READERS and SECRET in text and not is_own_writing:
                problems.append(f"{label} leaks")
    for route in ALLAUTH:
        response, text, changed = send(world, who, "GET", f"accounts/{route}", {}, world.ids)
        if changed or response.status_code >= 500 or (who not in READERS and SECRET in text):
            problems.append(f"GET /accounts/{route} changes or leaks something")
    assert problems == []


def test_an_admin_has_no_page_that_shows_a_private_folder(world):
    def showing_it(who):
        ids = world.ids | world.private_ids
        routes = (route for route, rule in RULES.items() if "GET" in rule and "ids" not in rule)
        return {
            route
            for route in routes
            if f"Private {SECRET}" in send(world, who, "GET", route, {}, ids)[1]
        }

    assert len(showing_it("manager")) > 20
    assert showing_it("admin") == showing_it("member") == set()

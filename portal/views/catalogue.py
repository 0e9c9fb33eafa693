import math
import string
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.web import SignedIn
from catalog.description import ELEMENTS
from catalog.selectors import with_copies
from core.errors import Refused
from core.web import parse_id, refusals_on, typed
from folders import policy, selectors
from portal import asking, search_log
from portal.forms import AdvancedForm
from portal.own_search import Matches
from search import collections, facets, query, spelling
from search.engine import DEEPEST_HIT
from search.errors import IndexRebuilding
from search.facets import BROWSABLE
from search.query import TITLE
from search.searching import Search
from search.snippets import Highlighter

PAGE_SIZE = 20
REBUILD_REFRESH_SECONDS = 5
MAX_URL_LENGTH = 128_000  # The default of 16,384 is less than 2,000 percent-encoded CJK characters.
YEARS_SHOWN = 40
HINTS, SHORTEST_HINTED, LONGEST_HINTED = 4, 3, 60


def search(request: SignedIn) -> HttpResponse:
    number = min(parse_id(request.GET.get("page")) or 1, DEEPEST_HIT // PAGE_SIZE)
    context: dict[str, Any] = {"q": request.GET.get("q", "")}
    try:
        asked, by_folder = asking.read(request.user, request.GET)
        found = asking.run(asked, by_folder, PAGE_SIZE, (number - 1) * PAGE_SIZE)
    except Refused as problem:
        context |= {"problem": problem, "is_rebuilding": isinstance(problem, IndexRebuilding)}
        response = render(request, "portal/search.html", context, status=problem.status)
        if isinstance(problem, IndexRebuilding):
            response["Retry-After"] = response["Refresh"] = REBUILD_REFRESH_SECONDS
        return response
    if 0 < found.count <= (number - 1) * PAGE_SIZE:
        sent = request.GET.copy()
        sent["page"] = str(math.ceil(found.count / PAGE_SIZE))
        return redirect(f"{request.path}?{sent.urlencode()}", max_length=MAX_URL_LENGTH)
    held = selectors.holdings(request.user, found.records)
    titles, abstracts = Highlighter(asked.tree, TITLE), Highlighter(asked.tree)
    context |= {
        "asked": asked,
        "by_folder": by_folder,
        "count": found.count,
        "hits": [
            (record, titles.mark(str(record)), abstracts.snippet(record.abstract), held[record.pk])
            for record in found.records
        ],
        "page": Paginator(range(min(found.count, DEEPEST_HIT)), PAGE_SIZE).get_page(number),
        "applied": _applied(request.GET, asked),
        "collections": collections.visible(request.user),
        "suggestion": None if found.count else spelling.suggestion(asked),
        **search_log.suggestions(asked),
    }
    response = render(request, "portal/search.html", context)
    search_log.log_afterwards(request, response, asked, found.count)
    return response


def export(request: SignedIn) -> HttpResponseBase:
    return asking.export(request.user, request.GET)


def search_facets(request: SignedIn) -> HttpResponse:
    """Loaded after the results, which then need not wait for the counting."""
    asked, _ = asking.read(request.user, request.GET)
    found = facets.counts(asked)
    years = found.pop("year")[-YEARS_SHOWN:]
    context = {
        "years": _bars(years, request.GET),
        "facets": {
            name: [
                (choice, _with(request.GET, name, [*asked.filters.get(name, []), choice.value]))
                for choice in choices
                if choice.value not in asked.filters.get(name, [])
            ]
            for name, choices in found.items()
        },
    }
    return render(request, "portal/_facets.html", context)


def advanced(request: SignedIn) -> HttpResponse:
    form = AdvancedForm(request.user, request.GET or None)
    if form.is_valid():
        with refusals_on(form):
            return redirect(
                f"{reverse('search')}?{form.build_query_string()}", max_length=MAX_URL_LENGTH
            )
    return render(request, "portal/advanced.html", {"form": form})


def complete(request: SignedIn) -> HttpResponse:
    name = next((name for name in facets.NAMED_FACETS if name in request.GET), "subject")
    choices = facets.complete(name, typed(request, name))
    return render(request, "portal/_completions.html", {"choices": choices})


def hints(request: SignedIn) -> HttpResponse:
    """The creators and subjects that what is in the search box could become."""
    text, into = typed(request, "q"), parse_id(request.GET.get("into"))
    found = [
        (name, choice, urlencode({name: choice.value} | ({"into": str(into)} if into else {})))
        for name in ("creator", "subject")
        if SHORTEST_HINTED <= len(text) <= LONGEST_HINTED
        for choice in facets.complete(name, text)[:HINTS]
    ]
    return render(request, "portal/_hints.html", {"hints": found})


def browse(request: SignedIn, by: str) -> HttpResponse:
    if by not in BROWSABLE:
        raise Http404
    start = typed(request, "start")
    context = {"by": by, "ways": BROWSABLE, "start": start, "letters": string.ascii_uppercase}
    return render(request, "portal/browse.html", {**context, "choices": facets.browse(by, start)})


def record(request: SignedIn, record_id: int) -> HttpResponse:
    shown = get_object_or_404(policy.records(request.user), pk=record_id)
    with_copies([shown])
    sent = shown.dublin_core
    context = {
        "record": shown,
        "held": selectors.holdings(request.user, [shown])[shown.pk],
        "dublin_core": [(name, sent[name]) for name in ELEMENTS if name in sent],
    }
    return render(request, "portal/record.html", context)


def search_folders(request: SignedIn) -> HttpResponse:
    text = request.GET.get("q", "")
    try:
        tree = query.parse(text)
    except Refused as problem:
        return render(
            request, "portal/own_search.html", {"q": text, "problem": problem}, status=400
        )
    page = Paginator(Matches(request.user, tree), PAGE_SIZE).get_page(request.GET.get("page"))
    marker = Highlighter(tree)
    titles = Highlighter(tree, TITLE)
    hits = [(match, titles.mark(match.title), marker.snippet(match.text)) for match in page]
    return render(request, "portal/own_search.html", {"q": text, "page": page, "hits": hits})


def _with(sent: QueryDict, name: str, values: Sequence[object]) -> str:
    """The address of this search with other values for one parameter."""
    changed = sent.copy()
    changed.setlist(name, [str(value) for value in values] or [""])
    changed.pop("page", None)
    return f"{reverse('search')}?{changed.urlencode()}"


def _applied(sent: QueryDict, asked: Search) -> list[tuple[str, str]]:
    """Each filter's label, and the address of the search without it."""
    applied = []
    for name, values in asked.filters.items():
        labels = facets.labels(name, values)
        applied += [
            (labels.get(v, v), _with(sent, name, [o for o in values if o != v])) for v in values
        ]
    for collection in asked.collections:
        others = [other.pk for other in asked.collections if other != collection]
        applied.append((collection.name, _with(sent, "collection", others)))
    return applied


def _bars(years: list[facets.Choice], sent: QueryDict) -> list[tuple[facets.Choice, int, int, str]]:
    """For a chart 100 high: each year with its place, its height and its address."""
    highest = max((year.count for year in years), default=1)
    return [
        (year, place, max(3, 100 * year.count // highest), _with(sent, "year", [year.value]))
        for place, year in enumerate(years)
    ]

"""The terms in the URLs of Blacklight's search results."""

import re

from mining.logs.indexes import access_point
from mining.logs.searches import ANY, AUTHOR, OTHER, SUBJECT, TITLE, Term
from mining.logs.web import Parameters

_CATALOG_PATH = re.compile(r"/catalog(?:\.html)?/?$")
# Records, facets, forms, feeds and completions repeat the current search's parameters.
_OTHER_ACTION = re.compile(
    r"/catalog/|/(?:facet|facet_suggest|suggest|opensearch|advanced|page_links|range_limit|track)\b"
    r"|\.\w+$"
)
_CLAUSE_QUERY = re.compile(r"(clause\[\d+\])\[query\]")
_ANY_FIELD_NAMES = ("all_fields", "all_field", "all", "search", "everything")


def is_results_page(path: str, query: str) -> bool:
    """Outside /catalog, as at the site's root, only Blacklight's own parameters identify it."""
    if _CATALOG_PATH.search(path):
        return True
    return ("search_field=" in query or "clause" in query) and not _OTHER_ACTION.search(path)


def extract_terms(parameters: Parameters) -> tuple[Term, ...]:
    values = dict(parameters)
    search_field = values.get("search_field", "")
    is_advanced = search_field == "advanced"
    terms: list[Term] = []
    for name, text in values.items():
        if name == "q":
            terms.append((ANY if is_advanced else _map_field(search_field), text, False))
        elif clause := _CLAUSE_QUERY.fullmatch(name):
            operator = values.get(f"{clause[1]}[op]") or values.get("op")
            point = _map_field(values.get(f"{clause[1]}[field]", ""))
            terms.append((point, text, operator == "must_not"))
        elif is_advanced and name.isidentifier() and (point := _map_field(name)) != OTHER:
            terms.append((point, text, False))  # The plugin has a parameter for each field.
    return tuple((point, text.strip(), negated) for point, text, negated in terms if text.strip())


def _map_field(name: str) -> str:
    """Sites name their own search fields, such as title, search_title and subject_terms."""
    if not name or name.lower() in _ANY_FIELD_NAMES or access_point(name) == ANY:
        return ANY
    points = {access_point(word) for word in re.findall("[a-z]{4,}", name.lower())}
    return next((point for point in (AUTHOR, TITLE, SUBJECT) if point in points), OTHER)

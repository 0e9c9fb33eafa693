"""A run's vocabularies as files."""

import csv
import io
import re
from collections.abc import Callable

from django.http import FileResponse
from django.utils.translation import gettext

from core.errors import Refused
from core.tables import as_cell
from core.text import xml_safe
from core.web import attachment
from mining import runs
from mining.hidden_terms import HiddenTermFilter
from mining.models import Run, Vocabulary


def _csv(found: list[Vocabulary]) -> bytes:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["community", "name", "community_sessions", "trend", "term", "term_sessions"])
    for number, each in enumerate(found, 1):
        start = number, as_cell(each.name), each.sessions, each.trend
        writer.writerows((*start, as_cell(term), sessions) for term, sessions in each.terms)
    return text.getvalue().encode("utf-8-sig")


def _graphml(found: list[Vocabulary]) -> bytes:
    import networkx as nx

    graph: nx.Graph[str] = nx.Graph()
    for number, each in enumerate(found, 1):
        for term, sessions in each.terms:
            others = graph.nodes.get(xml_safe(term), {}).get("communities", "")
            graph.add_node(
                xml_safe(term), sessions=sessions, communities=f"{others} {number}".strip()
            )
        counts = dict(each.terms)  # Without hidden terms.
        for first, second, sessions in each.pairs if each.edges is None else each.edges:
            if first not in counts or second not in counts:
                continue
            if (weight := sessions / max(counts[first], counts[second])) >= each.threshold:
                graph.add_edge(xml_safe(first), xml_safe(second), sessions=sessions, weight=weight)
    nx.write_graphml(graph, content := io.BytesIO(), named_key_ids=True)
    return content.getvalue()


def _synonyms(found: list[Vocabulary]) -> bytes:
    """For Solr's SynonymGraphFilter: a line a community, with its syntax escaped."""
    lines = (
        ", ".join(re.sub(r"[\\,=#]", r"\\\g<0>", " ".join(term.split())) for term, _ in each.terms)
        for each in found
        if each.terms[1:]
    )
    return "".join(f"{line}\n" for line in lines).encode()


FORMATS: dict[str, tuple[str, Callable[[list[Vocabulary]], bytes]]] = {
    "csv": ("communities.csv", _csv),
    "graphml": ("communities.graphml", _graphml),
    "solr": ("synonyms.txt", _synonyms),
}


def download(run: Run, to: str, threshold: float | None) -> FileResponse:
    if to not in FORMATS:
        raise Refused(gettext("Export to one of: %(formats)s.") % {"formats": ", ".join(FORMATS)})
    name, write = FORMATS[to]
    vocabularies = runs.vocabularies(run, threshold)
    if write is _graphml:
        vocabularies = vocabularies.defer(None)
    content = write(HiddenTermFilter().filter_vocabularies(vocabularies))
    return attachment(io.BytesIO(content), name)

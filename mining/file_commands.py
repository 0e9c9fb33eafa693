"""`cyclades logs parse`, `mine` and `suggest`, which need neither Django nor a database."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import orjson
from tqdm import tqdm

from core import memory
from core.encoding import encoding_of
from mining.engine import choices
from mining.logs import reading
from mining.logs.searches import ACCESS_POINTS, INTERESTS, SUBJECT, Report, Search, split_databases
from mining.logs.table import InBulk

if TYPE_CHECKING:
    from mining.engine.sessions import Sessions

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
Command = Callable[..., None]

encoding_option = click.option("--encoding", default="", help="Of the terms. By default UTF-8.")


def _mining_options(command: Command) -> Command:
    for option in (
        click.argument("file", type=FILE),
        encoding_option,
        click.option(
            "--access-point",
            "points",
            multiple=True,
            type=click.Choice(ACCESS_POINTS, False),
            help="By default all but `other`.",
        ),
        click.option("--database", "databases", multiple=True, help="Only these collections."),
        click.option("--authority", type=FILE, help="Count only this file's headings."),
        click.option(
            "--min-sessions",
            "least",
            type=click.IntRange(1),
            help="That hold a pair. By default 3.",
        ),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("file", type=FILE)
@encoding_option
def parse(file: Path, encoding: str) -> None:
    """Print a JSON line for each search of a log."""
    for search in _searches(file, Report(), encoding):
        _print(
            {
                "session": search.session,
                "database": search.database,
                "terms": [term[:2] for term in search.terms],
                "negated": [place for place, term in enumerate(search.terms) if term[2]],
                "hits": search.hits,
            }
        )


@click.command()
@_mining_options
@click.option("--method", type=click.Choice(choices.METHODS, False), help="By default louvain.")
@click.option(
    "--threshold", "thresholds", multiple=True, type=click.FloatRange(0, 1), help="By default 0.1."
)
@click.option("--sweep", is_flag=True, help="Try thresholds from 0.02 to 0.7, and suggest one.")
@click.option("--min-size", type=click.IntRange(1), help="Terms in a community. By default 3.")
@click.option("--paper", is_flag=True, help="The 2003 paper's settings. They show single sessions.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def mine(
    method: str | None,
    thresholds: tuple[float, ...],
    sweep: bool,
    min_size: int | None,
    paper: bool,
    as_json: bool,
    least: int | None,
    **source: Any,
) -> None:
    """Find the communities of terms in a log."""
    from mining.engine import curves
    from mining.engine.communities import Graph

    usual: tuple[float, ...] = choices.SWEEP if sweep else (choices.DEFAULT_THRESHOLD,)
    if paper:
        method = method or (choices.COMPONENTS if SUBJECT in source["points"] else choices.CLIQUES)
        usual, least = choices.PAPER_THRESHOLDS.get(method, usual), least or 1
        min_size = min_size or (1 if method == choices.COMPONENTS else None)
    sessions, _ = _sessions(**source)
    graph = Graph(sessions, least or choices.PRIVATE_BELOW)
    method, min_size = method or choices.DEFAULT_METHOD, min_size or choices.DEFAULT_SIZE
    found = [graph.find(method, threshold, min_size) for threshold in thresholds or usual]
    name, terms = sessions.terms.__getitem__, sessions.term_count
    results: list[dict[str, Any]] = []
    for result in found:
        communities = [sorted(map(name, community)) for community in result.communities]
        results.append(
            {**vars(result), "communities": communities, "giant": sorted(map(name, result.giant))}
        )
        if method == choices.COMPONENTS:
            curve = curves.size_curve(result.communities, terms)
            results[-1]["suggested_size"] = curves.suggested_size(curve)
    summary = {"sessions": len(sessions), "terms": terms, "robots": sessions.robots}
    suggested = curves.suggested_threshold(found) if found[2:] else None
    if as_json:
        _print({**summary, "method": method, "suggested_threshold": suggested, "results": results})
    else:
        _describe(results, suggested)


@click.command()
@_mining_options
@click.option("--terms", "listed", type=FILE, required=True, help="A file with a term a line.")
@click.option("--limit", default=5, show_default=True, type=click.IntRange(1, 1000))
def suggest(listed: Path, limit: int, least: int | None, **source: Any) -> None:
    """Print a JSON line of suggestions for each of some terms."""
    from mining.engine.communities import Graph
    from mining.engine.expansion import Expander, filled
    from mining.engine.terms import term_key

    content = listed.read_bytes()
    text = content.decode(encoding_of(content), "replace")
    asked = [line for line in text.splitlines() if line.strip()]
    sessions, headings = _sessions(**source)
    expander = Expander(Graph(sessions, least or choices.PRIVATE_BELOW))
    ids = {term_key(sessions.terms[term]): term for term in expander.is_known.nonzero()[0].tolist()}
    terms = [ids.get(term_key(headings.get(term_key(line), line)), -1) for line in asked]
    known = sorted(set(terms) - {-1})
    related = dict(zip(known, expander.suggest(choices.BLEND, known, limit), strict=True))
    popular = expander.popular(limit + 1)
    for line, term in zip(asked, terms, strict=True):
        others = filled(choices.BLEND, term, related.get(term, []), popular, limit)
        suggestions = [sessions.terms[other] for other in others]
        _print({"term": line, "suggestions": suggestions, "related": len(related.get(term, []))})


def _searches(
    path: Path, report: Report, encoding: str, in_bulk: InBulk | None = None
) -> Iterator[Search]:
    memory.collect_rarely()
    gateways = os.environ.get("CYCLADES_LOG_GATEWAYS", "").replace(",", " ").split()
    size = path.stat().st_size
    with (
        path.open("rb") as file,
        tqdm(total=size, unit="B", unit_scale=True, disable=None, leave=False) as bar,
    ):
        for search in reading.read(file, report, encoding, gateways=gateways, in_bulk=in_bulk):
            if not report.searches % 4096:
                bar.update(file.tell() - bar.n)
            yield search
    if report.format:
        summary = f"{report.format}: {report.searches:,} searches in {report.lines:,} lines"
        click.echo(summary, err=True)
    for line in *report.problems(), *report.advice:
        click.echo(line, err=True)


def _sessions(
    file: Path,
    encoding: str,
    points: tuple[str, ...],
    databases: tuple[str, ...],
    authority: Path | None,
) -> tuple[Sessions, dict[str, str]]:
    from mining.engine.sessions import ROBOT_ABOVE, Tally

    headings = None
    if authority:
        from mining.engine import authorities

        headings = authorities.read(authority.read_bytes())
    gc.disable()  # All that is made from here on is needed until the command ends.
    tally, report = Tally(points or INTERESTS), Report()
    for session, terms, database, client, _, _, is_paging, _ in _searches(
        file, report, encoding, None if databases else tally.add_many
    ):
        if not is_paging and (not databases or set(databases) & set(split_databases(database))):
            tally.add(session, terms, client)
    sessions = tally.sessions(headings)
    if sessions.robots:
        click.echo(
            f"Left out {sessions.robots:,} sessions with over {ROBOT_ABOVE} terms.", err=True
        )
    return sessions, headings or {}


def _describe(results: list[dict[str, Any]], suggested: float | None) -> None:
    for result in results:
        mark = " (suggested)" if result["threshold"] == suggested else ""
        click.echo(
            f"Threshold {result['threshold']:g}{mark}: {len(result['communities']):,} communities, "
            f"coverage {result['coverage']:.1%}, overlap {result['overlap']:.4f}"
        )
        if result["giant"]:
            click.echo(f"  A giant component of {len(result['giant']):,} terms is left out.")
        for community in result["communities"]:
            # A client chose these characters, and some would steer a terminal.
            click.echo("  " + "".join(c if c.isprintable() else " " for c in " | ".join(community)))


def _print(value: dict[str, Any]) -> None:
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))

"""Formats references in a CSL style, with citeproc-py."""

import io
from functools import lru_cache
from typing import Any

import orjson
from citeproc import Citation, CitationItem, CitationStylesBibliography, CitationStylesStyle, model
from citeproc.disambig import Disambiguation
from citeproc.source import BibliographySource, Name, Reference
from citeproc.source.json import CiteProcJSON
from lxml import etree

from bibliography.citations import elements, markup
from bibliography.citations.markup import FormattedCitation
from bibliography.citations.preparation import prepare_entry
from bibliography.citations.styles import CSL_NAMESPACE, Style
from bibliography.formats import fields
from bibliography.formats.entries import Csl
from core.errors import Refused

MAX_ENTRIES = 1_000
BASE_CPU_SECONDS = 3
CPU_SECONDS_PER_ENTRY = 0.06
DISAMBIGUATED_NAME_COUNT = 10  # Disambiguation renders a citation again for each further name.


class _ParsedStyle(CitationStylesStyle):
    """The base class offers no way to choose the classes of elements."""

    def __init__(self, style: Style, cpu_seconds: float) -> None:
        lookup = etree.ElementNamespaceClassLookup()
        classes = lookup.get_namespace(CSL_NAMESPACE)
        classes[None] = model.CitationStylesElement
        for element in model.CitationStylesElement.__subclasses__():
            if element.__module__ == model.__name__:
                classes[element.__name__.replace("_", "-").lower()] = element
        classes.update(elements.ELEMENTS_BY_TAG)
        parser = etree.XMLParser(remove_comments=True, remove_pis=True, resolve_entities=False)
        parser.set_element_class_lookup(lookup)
        root: Any = etree.parse(io.BytesIO(style.xml), parser).getroot()
        self.root = root
        macros = self.root.iterchildren(f"{{{CSL_NAMESPACE}}}macro")
        self.root.render_state = elements.RenderState(
            {macro.get("name"): macro for macro in macros}, cpu_seconds
        )
        self.root.formatter = markup.FORMATTER
        self.root.set_locale_list(style.locale or self.root.get("default-locale", "en-US"), False)


def format_citation(description: Csl, style: Style) -> FormattedCitation:
    """The work's entry in a bibliography, without its number."""
    return _format_citation(orjson.dumps(description), style)


def format_bibliography(descriptions: list[Csl], style: Style) -> list[FormattedCitation]:
    """Sorted, numbered and with year suffixes, as the style demands."""
    if len(descriptions) > MAX_ENTRIES:
        raise Refused(f"A bibliography can have at most {MAX_ENTRIES:,} references. Select fewer.")
    return _format_bibliography(orjson.dumps(descriptions), style)


@lru_cache(maxsize=1024)
def _format_citation(description_json: bytes, style: Style) -> FormattedCitation:
    return _render_descriptions([orjson.loads(description_json)], style, is_numbered=False)[0]


@lru_cache(maxsize=8)
def _format_bibliography(descriptions_json: bytes, style: Style) -> list[FormattedCitation]:
    return _render_descriptions(orjson.loads(descriptions_json), style, is_numbered=True)


def _render_descriptions(
    descriptions: list[Csl], style: Style, *, is_numbered: bool
) -> list[FormattedCitation]:
    try:
        prints_numbers = prints_article_numbers(style)
        entries = [
            prepare_entry(csl, prints_article_numbers=prints_numbers) for csl in descriptions
        ]
        return _render_entries(entries, style, is_numbered=is_numbered)
    except Exception as error:  # citeproc-py has no error class for what it does not implement.
        raise Refused(
            f"The style “{style.title}” cannot format this ({type(error).__name__}). "
            "Choose another style."
        ) from error


@lru_cache(maxsize=64)
def prints_article_numbers(style: Style) -> bool:
    probe = {"type": "article-journal", "container-title": "J", "volume": "1", "number": "e98765"}
    return "98765" in _render_entries([probe | {"title": "T"}], style, is_numbered=False)[0].text


def _render_entries(
    entries: list[Csl], style: Style, *, is_numbered: bool
) -> list[FormattedCitation]:
    parsed_style = _ParsedStyle(style, BASE_CPU_SECONDS + CPU_SECONDS_PER_ENTRY * len(entries))
    parsed_style.root.render_state.is_numbered = is_numbered
    source = BibliographySource()
    for index, entry in enumerate(entries):
        source.add(_make_reference(str(index), entry))
    bibliography = CitationStylesBibliography(parsed_style, source, markup.FORMATTER)
    for key in source:
        bibliography.register(Citation([CitationItem(key)]))
    if parsed_style.has_bibliography():
        bibliography.sort()
        _add_year_suffixes(bibliography)
    return [_render_item(item, parsed_style.root) for item in bibliography.items]


def _render_item(item: CitationItem, root: Any) -> FormattedCitation:
    """A style may keep a type of work, or all works, out of the bibliography and in the notes."""
    root.citation.cites = []
    for section in root.bibliography, root.citation:
        if section is not None and (texts := section.layout.render_bibliography([item])):
            return markup.convert_markup(str(texts[0]))
    return markup.convert_markup(item.reference.get("title", "?"))


def _make_reference(key: str, entry: Csl) -> Reference:
    """Set directly, since the library's JSON source does not know CSL 1.0.2's variables."""
    reference = Reference(key, entry["type"])
    for variable, value in entry.items():
        if variable in fields.NAMES:
            names = [Name(**name) for name in value]
            reference[variable] = reference[variable.replace("-", "_")] = names
        elif variable in fields.DATES:
            reference[variable.replace("-", "_")] = CiteProcJSON([]).parse_date(value)
        else:
            reference[variable.replace("-", "_")] = value
    return reference


def _add_year_suffixes(bibliography: CitationStylesBibliography) -> None:
    """Tell "2020a" from "2020b", and drop what else the library adds to tell citations apart."""
    citation = bibliography.style.root.citation
    if len(bibliography.items) < 2 or citation.get("disambiguate-add-year-suffix") != "true":
        return
    references = list(bibliography.source.values())
    full_names = [{role: ref[role] for role in fields.NAMES & ref.keys()} for ref in references]
    for reference, names_by_role in zip(references, full_names, strict=True):
        for role, names in names_by_role.items():
            reference[role] = names[:DISAMBIGUATED_NAME_COUNT]
    Disambiguation(bibliography).run()
    for reference, names_by_role in zip(references, full_names, strict=True):
        reference.update(names_by_role)
        reference.pop("_disambig", None)

"""Authority files: plain lists, MARC 21, UNIMARC and SKOS."""

import io
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from xml.sax import SAXException

import pymarc
import rdflib
from rdflib.exceptions import ParserError
from rdflib.namespace import SKOS

from core.encoding import encoding_of
from core.errors import Refused
from mining.engine.terms import MAX_LENGTH, term_key

Heading = tuple[str, list[str]]  # The preferred form, and its variants.

_MARC_21 = ("100", "110", "111", "130", "147", "148", "150", "151", "155")
_UNIMARC = ("200", "210", "215", "216", "220", "230", "235", "240", "245", "250", "260", "280")
_ISO_2709 = re.compile(rb"\d{5}[a-z ]{2}.{17}\d{12}", re.DOTALL)
_TURTLE = re.compile(r"(?im)^\s*(?:@prefix|prefix \w*:|@base|<[a-z]+:[^>\s]*>\s+<)")

for _library in "pymarc", "rdflib":
    logging.getLogger(_library).setLevel(logging.CRITICAL)  # They remark on every odd record.


def read(content: bytes) -> dict[str, str]:
    """The preferred form of each heading and variant, by key."""
    try:
        headings = [(_tidy(form), variants) for form, variants in _headings(content)]
    except (
        SAXException,
        ParserError,
        SyntaxError,
        ValueError,
        AssertionError,
        IndexError,
    ) as error:
        cause = " ".join(str(error).split())[:200]
        raise Refused(f"The authority file is damaged: {cause}") from None
    meanings = defaultdict(set)
    for form, variants in headings:
        for variant in variants:
            meanings[term_key(variant)].add(form)
    # A variant of two headings cannot say which is meant.
    forms = {key: min(found) for key, found in meanings.items() if len(found) == 1}
    forms |= {term_key(form): form for form, _ in headings}
    forms = {
        key: form
        for key, form in forms.items()
        if key and form and max(len(key), len(form)) <= MAX_LENGTH
    }
    if not forms:
        raise Refused(
            "The file has no headings. Give a list with one a line, MARC 21 or UNIMARC authority "
            "records, or SKOS as RDF/XML, Turtle or N-Triples."
        )
    return forms


def _headings(content: bytes) -> Iterable[Heading]:
    if _ISO_2709.match(content):
        # UNIMARC's leader does not say that a record is in UTF-8.
        is_unicode = encoding_of(content) == "utf-8"
        reader = pymarc.MARCReader(content, force_utf8=is_unicode, hide_utf8_warnings=True)
        return [heading for record in _whole(reader) for heading in _of_marc(record)]
    text = content.decode(encoding_of(content), "replace").lstrip("\ufeff \r\n")
    if _TURTLE.search(text[:5000]):
        return _of_skos(text.encode(), "turtle")
    if text.startswith(("{", "[{", "%PDF")) or "\0" in text:
        return []
    if not text.startswith("<"):
        lines = (
            re.split(r"[\t|;]", line) for line in text.splitlines() if not line.startswith("#")
        )
        return [(form, variants) for form, *variants in lines]
    if "22-rdf-syntax-ns" in text[:5000]:
        return _of_skos(content.lstrip(), "xml")
    found: list[Heading] = []
    xml = io.BytesIO(content.lstrip())
    pymarc.map_xml(lambda record: found.extend(_of_marc(record)), xml)  # type: ignore[no-untyped-call]
    return found


def _whole(reader: pymarc.MARCReader) -> Iterator[pymarc.Record]:
    for number, record in enumerate(reader, 1):
        if record is None:
            raise Refused(f"Record {number:,} of the authority file is damaged or cut short.")
        yield record


def _of_marc(record: pymarc.Record) -> Iterator[Heading]:
    is_unimarc = not record.get("008") and bool(record.get_fields(*_UNIMARC))
    is_deleted = str(record.leader)[5] in "dsx"
    for heading in (
        [] if is_deleted else record.get_fields(*(_UNIMARC if is_unimarc else _MARC_21))[:1]
    ):
        fields = [heading, *(field for field in record.fields if field.tag.startswith("4"))]
        forms = [_form(field.subfields, is_unimarc) for field in fields]
        # People search for a name without its dates.
        dates = "f" if is_unimarc else "dq"
        undated = [
            _form([part for part in field.subfields if part.code not in dates], is_unimarc)
            for field in fields
        ]
        yield forms[0], [*forms[1:], *undated]


def _form(subfields: Iterable[pymarc.Subfield], is_unimarc: bool) -> str:
    text = ""
    for code, value in subfields:
        if code in ("jxyz" if is_unimarc else "vxyz"):
            text = f"{text.rstrip('.')} -- {value}"
        elif code.isalpha() and code not in "iw":
            text += f"{', ' if is_unimarc and text and not text.endswith(',') else ' '}{value}"
    return text


class _Labels(rdflib.Graph):
    """Keeps only labels: a whole thesaurus as a graph would take gigabytes."""

    def __init__(self) -> None:
        super().__init__()
        self.labels: dict[Any, list[tuple[int, str]]] = defaultdict(list)

    def add(self, triple: Any) -> _Labels:
        concept, relation, label = triple
        if relation == SKOS.prefLabel:
            language = getattr(label, "language", None) or "en"
            self.labels[concept].append((0 if language.startswith("en") else 1, str(label)))
        elif relation in (SKOS.altLabel, SKOS.hiddenLabel):
            self.labels[concept].append((2, str(label)))
        return self


def _of_skos(content: bytes, syntax: str) -> Iterator[Heading]:
    graph = _Labels()
    graph.parse(data=content, format=syntax)
    for labels in graph.labels.values():
        (rank, form), *others = sorted(labels, key=lambda label: label[0])
        if rank < 2:
            yield form, [label for _, label in others]


def _tidy(form: str) -> str:
    return " ".join(form.replace("\0", " ").split()).rstrip(",").strip('"')

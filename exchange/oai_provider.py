"""This portal as an OAI-PMH 2.0 repository, in oai_dc."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import urlsplit

from django.conf import settings
from django.core import signing
from django.db.models import Min, Prefetch, Q, QuerySet
from django.http import QueryDict
from django.urls import reverse
from django.utils import timezone
from lxml import etree
from lxml.builder import ElementMaker

from catalog.batching import split_by_size
from catalog.description import DC_NAMESPACE, ELEMENTS
from catalog.models import Archive, Record
from core.text import xml_safe
from core.web import parse_id, public_url
from exchange import oai_sets
from exchange.models import SetEntry
from exchange.public_records import filter_servable_records
from harvest.addresses import remove_credentials

PAGE_SIZE = 500
MAX_PAGE_VALUES = 50_000  # Dublin Core values, since one record can have thousands of authors.

_OAI = "http://www.openarchives.org/OAI/2.0/"
_OAI_DC = f"{_OAI}oai_dc/"
_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_LOCATION, _LANGUAGE = f"{{{_XSI}}}schemaLocation", "{http://www.w3.org/XML/1998/namespace}lang"
_E = ElementMaker(namespace=_OAI, nsmap={None: _OAI, "xsi": _XSI})
_PROVENANCE = f"{_OAI}provenance"
_P = ElementMaker(namespace=_PROVENANCE, nsmap={None: _PROVENANCE})
_LANGUAGE_TAG = re.compile(r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*")
# A reply repeats the arguments, so they must fit the protocol's schema.
_NAME = r"[A-Za-z0-9_.!~*'()-]+"
_DATE = r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?"
_SYNTAX = {
    "metadataPrefix": _NAME,
    "set": rf"{_NAME}(:{_NAME})*",
    "from": _DATE,
    "until": _DATE,
    "identifier": r"[A-Za-z][A-Za-z0-9.+-]*:(//[\w.-]+(:\d{1,5})?(?=/)|(?!//))"
    r"([\w.!~*'();/?:@&=+$,-]|%[0-9A-Fa-f]{2})+",
    "resumptionToken": r"[ -~]+",
}

Arguments = dict[str, str]
Elements = list[etree._Element]


class Problem(Exception):
    def __init__(self, code: str, text: str) -> None:
        self.code, self.text = code, text


def answer(sent: QueryDict) -> bytes:
    started, repeated = _stamp(timezone.now()), {}
    try:
        verb, arguments = _checked(sent)
        repeated = {"verb": verb, **arguments}
        body = _E(verb, *_VERBS[verb][0](arguments))
    except Problem as problem:
        repeated = {} if problem.code in ("badVerb", "badArgument") else repeated
        body = _E.error(problem.text, code=problem.code)
    location = {_LOCATION: f"{_OAI} {_OAI}OAI-PMH.xsd"}
    root = _E(
        "OAI-PMH", location, _E.responseDate(started), _E.request(_base_url(), repeated), body
    )
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8")


def _checked(sent: QueryDict) -> tuple[str, Arguments]:
    if len(verbs := sent.getlist("verb")) != 1 or verbs[0] not in _VERBS:
        raise Problem("badVerb", f"Send one verb: {', '.join(_VERBS)}.")
    arguments = {name: values[0] for name, values in sent.lists() if name != "verb"}
    _, required, optional = _VERBS[verbs[0]]
    is_resumed = verbs[0] in ("ListSets", "ListIdentifiers", "ListRecords") and set(arguments) == {
        "resumptionToken"
    }
    if not is_resumed and not required <= set(arguments) <= required | optional:
        raise Problem("badArgument", "An argument is missing, or does not belong to this verb.")
    for name, value in arguments.items():
        if len(sent.getlist(name)) > 1 or not re.fullmatch(_SYNTAX[name], value, re.ASCII):
            raise Problem("badArgument", f"The argument {name} is repeated or malformed.")
    _period(arguments)
    return verbs[0], arguments


def _identify(arguments: Arguments) -> Elements:
    earliest = Record.objects.aggregate(at=Min("changed_at"))["at"] or timezone.now()
    return [
        _E.repositoryName(f"Cyclades at {urlsplit(settings.PUBLIC_URL).netloc}"),
        _E.baseURL(_base_url()),
        _E.protocolVersion("2.0"),
        _E.adminEmail(settings.CONTACT or "no-contact-set@cyclades.invalid"),
        _E.earliestDatestamp(_stamp(earliest)),
        _E.deletedRecord("transient"),
        _E.granularity("YYYY-MM-DDThh:mm:ssZ"),
    ]


def _formats(arguments: Arguments) -> Elements:
    if "identifier" in arguments:
        _one(arguments["identifier"])
    parts = (
        _E.metadataPrefix("oai_dc"),
        _E.schema(f"{_OAI}oai_dc.xsd"),
        _E.metadataNamespace(_OAI_DC),
    )
    return [_E.metadataFormat(*parts)]


def _sets(arguments: Arguments) -> Elements:
    if arguments:
        raise Problem("badResumptionToken", "The list of sets has one page.")
    if not (folders := oai_sets.offered().order_by("pk")):
        raise Problem("noSetHierarchy", "No folder is offered as a set.")
    return [
        _E.set(_E.setSpec(f"{oai_sets.PREFIX}{f.pk}"), _E.setName(xml_safe(f.name)))
        for f in folders
    ]


def _get_record(arguments: Arguments) -> Elements:
    found = _one(arguments["identifier"])
    _require_dublin_core(arguments)
    return [_record(found, None)]


def _list(write: Callable[[Record, int | None], etree._Element], arguments: Arguments) -> Elements:
    """Pages follow the datestamp, so a record that changes meanwhile comes again, never not."""
    is_resumed = "resumptionToken" in arguments
    found = _offered().order_by("changed_at", "pk")
    if is_resumed:
        try:
            arguments, at, pk = signing.loads(arguments["resumptionToken"], salt=__name__)
        except signing.BadSignature:
            raise Problem("badResumptionToken", "This token is not one of ours.") from None
        found = found.filter(Q(changed_at__gt=at) | Q(pk__gt=pk), changed_at__gte=at)
    _require_dublin_core(arguments)
    folder_id = None
    if spec := arguments.get("set"):
        if not oai_sets.offered().exists():
            raise Problem("noSetHierarchy", "No folder is offered as a set.")
        folder_id = (
            parse_id(spec.removeprefix(oai_sets.PREFIX)) if spec.startswith(oai_sets.PREFIX) else 0
        )
        found = found.filter(pk__in=_entries().filter(folder=folder_id).values("record"))
    page, has_more = _read_page(found.filter(**_period(arguments)))
    if not page:
        raise Problem("noRecordsMatch", "No record matches.")
    elements = [write(record, folder_id) for record in page]
    if has_more:
        place = arguments, page[-1].changed_at.isoformat(), page[-1].pk
        return [*elements, _E.resumptionToken(signing.dumps(place, salt=__name__))]
    return [*elements, _E.resumptionToken()] if is_resumed else elements


def _read_page(records: QuerySet[Record]) -> tuple[list[Record], bool]:
    """Return the first records that fit a page, and whether more follow."""

    def count_values(record: Record) -> int:
        return sum(map(len, record.elements.values()))

    remaining = records[: PAGE_SIZE + 1].iterator(chunk_size=50)
    pages = split_by_size(remaining, count_values, max_size=MAX_PAGE_VALUES, max_count=PAGE_SIZE)
    return next(pages, []), next(remaining, None) is not None


def _period(arguments: Arguments) -> dict[str, datetime]:
    texts = {name: arguments[name] for name in ("from", "until") if name in arguments}
    try:
        moments = {
            name: datetime.fromisoformat(text).replace(tzinfo=UTC) for name, text in texts.items()
        }
    except ValueError:
        raise Problem("badArgument", "There is no such date.") from None
    if len(texts) == 2 and (
        len(texts["from"]) != len(texts["until"]) or texts["from"] > texts["until"]
    ):
        raise Problem("badArgument", "from and until need one granularity, and from comes first.")
    period = {"changed_at__gte": moments["from"]} if "from" in moments else {}
    if "until" in moments and moments["until"].year < 9999:
        period["changed_at__lt"] = moments["until"] + timedelta(
            seconds=1 if "T" in texts["until"] else 86400
        )
    return period


def _require_dublin_core(arguments: Arguments) -> None:
    if arguments["metadataPrefix"] != "oai_dc":
        raise Problem("cannotDisseminateFormat", "Only oai_dc is offered.")


def _entries() -> QuerySet[SetEntry]:
    return SetEntry.objects.filter(folder__in=oai_sets.offered())


def _offered() -> QuerySet[Record]:
    set_records = Record.objects.filter(pk__in=_entries().values("record"))
    chosen = Q(pk__in=filter_servable_records(set_records).values("pk"))
    # Named one by one, so that with none the database does not look through every record.
    if archives := list(Archive.objects.filter(is_offered=True).values_list("pk", flat=True)):
        chosen |= Q(archive__in=archives)
    found = Record.objects.filter(chosen, archive__is_sample=False)
    return found.select_related("archive__source").prefetch_related(
        Prefetch("set_entries", _entries())
    )


def _one(identifier: str) -> Record:
    if found := _offered().filter(pk=parse_id(identifier.removeprefix(_id_prefix()))).first():
        return found
    raise Problem("idDoesNotExist", "No record has this identifier.")


def _header(record: Record, folder_id: int | None) -> etree._Element:
    """To the harvester of one set, a record that has left that set is deleted."""
    sets = [entry.folder_id for entry in record.set_entries.all() if not entry.is_removed]
    is_present = folder_id in sets if folder_id else record.archive.is_offered or bool(sets)
    return _E.header(
        {} if is_present and not record.withdrawn else {"status": "deleted"},
        _E.identifier(f"{_id_prefix()}{record.pk}"),
        _E.datestamp(_stamp(record.changed_at)),
        *(_E.setSpec(f"{oai_sets.PREFIX}{pk}") for pk in sorted({*sets, folder_id or 0} - {0})),
    )


def _record(record: Record, folder_id: int | None) -> etree._Element:
    if (header := _header(record, folder_id)).get("status"):
        return _E.record(header)
    location, names = (
        {_LOCATION: f"{_OAI_DC} {_OAI}oai_dc.xsd"},
        {"oai_dc": _OAI_DC, "dc": DC_NAMESPACE},
    )
    metadata = etree.Element(f"{{{_OAI_DC}}}dc", location, names)
    sent = record.dublin_core
    for name in ELEMENTS:
        for value, language in sent.get(name, []):
            language = language.replace("_", "-")
            attributes = {_LANGUAGE: language} if _LANGUAGE_TAG.fullmatch(language) else {}
            etree.SubElement(metadata, f"{{{DC_NAMESPACE}}}{name}", attributes).text = xml_safe(
                value
            )
    return _E.record(header, _E.metadata(metadata), *_build_provenance(record))


def _build_provenance(record: Record) -> Elements:
    """The `about` container of a harvested record. Other records have no OAI-PMH origin."""
    source = getattr(record.archive, "source", None)
    if source is None:
        return []
    harvest_date = _stamp(record.harvested_at or record.arrived_at)
    # The element is required, and 0.1.0 did not store it: the harvest date is its upper bound.
    datestamp = record.source_datestamp if _is_datestamp(record.source_datestamp) else harvest_date
    origin = _P.originDescription(
        _P.baseURL(xml_safe(remove_credentials(source.url))),
        _P.identifier(xml_safe(record.identifier)),
        _P.datestamp(datestamp),
        _P.metadataNamespace(_OAI_DC),
        harvestDate=harvest_date,
        altered="false",
    )
    return [_E.about(_P.provenance(origin, {_LOCATION: f"{_PROVENANCE} {_PROVENANCE}.xsd"}))]


def _is_datestamp(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return bool(re.fullmatch(_DATE, text, re.ASCII))


def _id_prefix() -> str:
    return f"oai:{urlsplit(settings.PUBLIC_URL).hostname}:"


def _base_url() -> str:
    return public_url(reverse("oai"))


def _stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


_SELECTION = {"from", "until", "set"}
# Each verb's answer, its required arguments and its optional ones.
_VERBS: dict[str, tuple[Callable[[Arguments], Elements], set[str], set[str]]] = {
    "Identify": (_identify, set(), set()),
    "ListMetadataFormats": (_formats, set(), {"identifier"}),
    "ListSets": (_sets, set(), set()),
    "GetRecord": (_get_record, {"identifier", "metadataPrefix"}, set()),
    "ListIdentifiers": (partial(_list, _header), {"metadataPrefix"}, _SELECTION),
    "ListRecords": (partial(_list, _record), {"metadataPrefix"}, _SELECTION),
}

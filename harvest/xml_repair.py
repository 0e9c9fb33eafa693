"""Turns an archive's bytes into a strictly parsed document, mending what archives get wrong.

A recovering parser would be shorter, but it drops text silently and accepts half a page.
"""

import codecs
import html.entities
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

from lxml import etree

from core.text import NOT_XML


class Unreadable(Exception):
    """The bytes are no complete OAI-PMH reply. The message completes "The archive sent ..."."""


class Unsafe(Unreadable):
    """The reply is built to exhaust a parser; asking again is pointless."""


@dataclass
class Document:
    root: etree._Element
    repairs: Counter[str] = field(default_factory=Counter)
    dropped: list[str] = field(default_factory=list)
    serialized_records: list[bytes] = field(default_factory=list)

    def iterate_records(self, verb: str) -> Iterator[etree._Element]:
        for content in self.serialized_records:
            yield etree.fromstring(content, etree.XMLParser(huge_tree=True, **_PARSER_OPTIONS))
        yield from self.root.iterfind(f"{{*}}{verb}/{{*}}record")


# A tree takes up to eight times the size of its XML, so larger replies are not held as one.
MAX_TREE_BYTES = 8 << 20

_PARSER_OPTIONS: dict[str, Any] = {
    "resolve_entities": False,
    "remove_comments": True,
    "remove_pis": True,
}
_PREFIX = r"(?:[\w.-]{1,50}:)?"
_ROOT_START = re.compile(rf"<({_PREFIX}OAI-PMH)(?:\s[^<>]*)?>")
_ENCODING = re.compile(rb"""<\?xml[^<>]{0,100}?encoding\s*=\s*["']([\w.-]{1,40})""")
_PAIR = re.compile(r"&#(x[dD][89abAB]\w\w|5[56]\d{3});&#(x[dD][c-fC-F]\w\w|5[67]\d{3});", re.ASCII)
_MARKUP = re.compile(
    r"(?P<cdata><!\[CDATA\[.*?(?:\]\]>|\Z))"
    r"|(?P<declaration><\?xml\s[^<>]*>)"
    r"|&#(?P<number>[0-9]{1,8}|x[0-9a-fA-F]{1,7});"
    r"|&(?!(?:amp|lt|gt|quot|apos);)(?:(?P<name>[A-Za-z][A-Za-z0-9]{1,31});)?"
    r"|(?P<less><)(?![^\W\d]|[/!?])"
    r"|(?P<close>\]\]>)",
    re.DOTALL,
)
_FIELD_START = re.compile(r"<(dc:\w+)(?:\s[^<>]*)?(?<!/)>")
_IDENTIFIER = re.compile(rf"<{_PREFIX}identifier>\s*([^<]{{1,500}}?)\s*<")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
NOT_OAI = (
    "something other than OAI-PMH, such as a web page. An OAI-PMH address often ends in /oai or "
    "/oai/request; look for it on the repository's About page"
)
_ENTITIES_REFUSED = "a reply that declares XML entities, which is refused as unsafe"


def read(body: bytes) -> Document:
    if b"<!ENTITY" in body[: max(body.find(b"<responseDate"), 0) or None]:
        raise Unsafe(_ENTITIES_REFUSED)
    try:
        document = _parse_strictly(body, huge_tree=False)
    except etree.XMLSyntaxError:
        return _repair(body)
    if document.root.getroottree().docinfo.doctype:
        return _repair(body)  # Without its DTD, so that no entity is left unresolved.
    return document


def _parse_strictly(content: bytes, *, huge_tree: bool) -> Document:
    if len(content) <= MAX_TREE_BYTES:
        parser = etree.XMLParser(huge_tree=huge_tree, **_PARSER_OPTIONS)
        return Document(etree.fromstring(content, parser))
    events = etree.iterparse(
        BytesIO(content), tag="{*}record", huge_tree=huge_tree, **_PARSER_OPTIONS
    )
    serialized_records = []
    for _, record in events:
        parent = record.getparent()
        if parent is not None and str(parent.tag).endswith("ListRecords"):
            serialized_records.append(etree.tostring(record, encoding="utf-8", with_tail=False))
            record.clear(keep_tail=True)
    assert events.root is not None
    for record_list in events.root.iterfind("{*}ListRecords"):
        etree.strip_elements(record_list, "{*}record")
    return Document(events.root, serialized_records=serialized_records)


def _parse(text: str) -> Document | None:
    try:
        # libxml2's own size limits can go: the text has no DTD, and its length is capped.
        return _parse_strictly(text.encode(), huge_tree=True)
    except etree.XMLSyntaxError:
        return None


def _repair(body: bytes) -> Document:
    repairs: Counter[str] = Counter()
    text = _decode(body, repairs)
    if not (start := _ROOT_START.search(text)):
        raise Unreadable(NOT_OAI if body else "nothing")
    closing = f"</{start[1]}"
    if (end := text.rfind(closing)) < 0 or not (after := text.find(">", end) + 1):
        raise Unreadable("a page that breaks off before its end")
    if text[after:].strip() or not text.startswith(("<?xml", start[0])):
        repairs["Text around the reply"] += 1
    text, repairs["Control characters"] = NOT_XML.subn(" ", text[start.start() : after])
    text = _MARKUP.sub(lambda match: _mend(match, repairs), _PAIR.sub(_join_surrogates, text))
    dropped: list[str] = []
    prefix = start[1].removesuffix("OAI-PMH")
    document = _parse(text) or _parse(_isolate_records(text, prefix, repairs, dropped))
    if document is None:
        raise Unreadable("XML that is broken beyond repair")
    return Document(document.root, +repairs, dropped, document.serialized_records)


def _decode(body: bytes, repairs: Counter[str]) -> str:
    declared = _ENCODING.search(body)
    try:
        text = body.decode(declared[1].decode() if declared else "utf-8", "surrogateescape")
    except LookupError, ValueError:
        text = body.decode("utf-8", "surrogateescape")
    # Bytes that are not UTF-8 were nearly always pasted from Windows.
    text, repairs["Invalid bytes"] = _STRAY_BYTE.subn(
        lambda byte: bytes([ord(byte[0]) - 0xDC00]).decode("cp1252", "replace"), text
    )
    return text.removeprefix(codecs.BOM_UTF8.decode())


def _code_point(reference: str) -> int:
    return int(reference[1:], 16) if reference[0] == "x" else int(reference)


def _join_surrogates(pair: re.Match[str]) -> str:
    try:
        halves = "".join(chr(_code_point(half)) for half in pair.groups())
        return f"&#{ord(halves.encode('utf-16', 'surrogatepass').decode('utf-16'))};"
    except ValueError, TypeError:
        return pair[0]


def _mend(match: re.Match[str], repairs: Counter[str]) -> str:
    if match["cdata"]:
        return match[0]
    if match["number"]:
        code = _code_point(match["number"])
        if code <= 0x10FFFF and not NOT_XML.match(chr(code)):
            return match[0]
        kind, mended = "References to forbidden characters", " "
    elif match["declaration"]:
        kind, mended = "XML declarations inside the reply", ""
    elif characters := html.entities.html5.get(f"{match['name']};"):
        kind, mended = "HTML entities", "".join(f"&#{ord(c)};" for c in characters)
    else:
        kind, mended = "Unescaped & or <", html.escape(match[0])
    repairs[kind] += 1
    return mended


def _isolate_records(text: str, prefix: str, repairs: Counter[str], dropped: list[str]) -> str:
    """Mend or drop each record that is ill-formed, so that it does not take the page with it."""
    opening = re.compile(rf"(?=<{re.escape(prefix)}record(?:\s[^<>]*)?>\s*<{_PREFIX}header[\s>])")
    head, *records = opening.split(text)
    closing = f"</{prefix}record>"
    # Without a token after it, a torn last record may be where a crash cut the list short.
    ending = rf"(.*)(<{re.escape(prefix)}resumptionToken[\s/>].*)|(.*{re.escape(closing)})(.*)"
    if not records or not (parts := re.match(ending, records.pop(), re.DOTALL)):
        return text
    last, tail = (part for part in parts.groups() if part is not None)
    ancestors = re.findall(rf"<({_PREFIX}(?:OAI-PMH|ListRecords|GetRecord))(\s[^<>]*)?>", head)
    before = "".join(f"<{name}{attributes}>" for name, attributes in ancestors)
    after = "".join(f"</{name}>" for name, _ in reversed(ancestors))
    kept = []
    for record in (*records, last):
        if _parse(before + record + after) is not None:
            kept.append(record)
        elif _parse(before + (escaped := _escape_fields(record)) + after) is not None:
            repairs["Unbalanced markup in a field"] += 1
            kept.append(escaped)
        else:
            dropped.append(found[1] if (found := _IDENTIFIER.search(record)) else "")
    return head + "".join(kept) + tail


def _escape_fields(record: str) -> str:
    pieces, position = [], 0
    while (start := _FIELD_START.search(record, position)) and (
        (end := record.find(f"</{start[1]}>", start.end())) >= 0
    ):
        content = record[start.end() : end]
        pieces += [record[position : start.end()]]
        pieces += [content if "<![CDATA[" in content else content.replace("<", "&lt;")]
        position = end
    return "".join(pieces) + record[position:]

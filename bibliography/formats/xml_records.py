"""Streams the records of an XML file, without loading a DTD or expanding an entity."""

import io
import re
from collections.abc import Callable
from contextlib import suppress

from lxml import etree

from bibliography.formats.entries import Entry, Reading
from core.errors import Refused
from core.text import xml_safe

Element = etree._Element

_DECLARATION = re.compile(r"\A(\s*)<\?xml\s[^>\n]*+>")


def compile_start_pattern(marker: str) -> re.Pattern[str]:
    """Matches at offset 0 if the text is XML and holds the pattern `marker`."""
    return re.compile(rf"\A\s*+(?=<).*?(?:{marker})", re.DOTALL)


def read_records(
    text: str, label: str, tags: tuple[str, ...], build_entry: Callable[[Element], Entry | None]
) -> Reading:
    """Call `build_entry` on each element named in `tags`, with namespaces removed."""
    if "<!ENTITY" in text:
        raise Refused("The XML declares entities, which no export needs. Export the file again.")
    # The text is decoded already, so the declared encoding no longer applies.
    content = xml_safe(_DECLARATION.sub(r"\1", text)).encode()
    events = etree.iterparse(
        io.BytesIO(content),
        tag=[f"{{*}}{tag}" for tag in tags],
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    reading = Reading(label)
    try:
        for _, element in events:
            original = etree.tostring(element, encoding="unicode", with_tail=False)
            for descendant in element.iter(etree.Element):
                if (tag := str(descendant.tag)).startswith("{"):
                    with suppress(ValueError):  # The parser reports the malformed name next.
                        descendant.tag = tag.rpartition("}")[2]
            if entry := build_entry(element):
                reading.add(entry, element.sourceline or 1, original)
            element.clear()
    except etree.XMLSyntaxError as error:
        raise Refused(f"The XML is malformed or truncated: {error.msg}.") from None
    return reading


def get_text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


def find_text(element: Element, path: str) -> str:
    return get_text(element.find(path))


def find_texts(element: Element, path: str) -> list[str]:
    return [text for match in element.iterfind(path) if (text := get_text(match))]

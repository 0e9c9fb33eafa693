"""Reads the description of a record or reference as an entry."""

from bibliography.formats.entries import Csl, Entry
from bibliography.names import parse_name
from catalog import csl
from catalog.models import Record
from folders.models import Reference


def get_record_csl(record: Record) -> Csl:
    """A catalogue record names its archive, which lets an import recognise it."""
    has_inverted_names = any("," in creator for creator in record.creators)

    def parse_creator(creator: str) -> dict[str, str]:
        # Where an archive inverts personal names, one without a comma is an organisation.
        if has_inverted_names and "," not in creator:
            return {"literal": creator}
        return parse_name(creator)

    variables = csl.item(record, parse_creator)
    if not record.archive.is_private:
        variables |= {"archive": record.archive.name, "archive_location": record.identifier}
    return variables


def get_reference_entry(reference: Reference) -> Entry:
    """`reference.record` must be set, as it is for the reference of every attached item."""
    assert reference.record
    return Entry(get_record_csl(reference.record), reference.key, extra=reference.extra)

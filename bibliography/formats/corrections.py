"""Applies a user's corrections to an entry that came from a file."""

from dataclasses import replace

from bibliography.formats import bibtex
from bibliography.formats.entries import Csl, Entry

# For each CSL variable, the further BibTeX fields that restate or qualify its value.
_DEPENDENT_FIELDS = {
    "type": (bibtex.KIND, "type", "entrysubtype"),
    "genre": ("type",),
    "title": ("title",),
    "issued": ("date", "month"),
    "container-title": ("journal-iso", "shortjournal"),
    **{role: (role,) for role in bibtex.ROLES},  # "and others".
}


def apply_corrections(entry: Entry, corrected_csl: Csl) -> Entry:
    """Return `entry` with `corrected_csl`, less the unmodelled fields that this makes obsolete."""
    fields = dict(entry.extra.get("bibtex", {}))
    aliases = bibtex.fields_for(entry.csl.get("type", ""))
    for variable in entry.csl.keys() | corrected_csl.keys():
        if entry.csl.get(variable) != corrected_csl.get(variable):
            for name in (*_DEPENDENT_FIELDS.get(variable, ()), *aliases.get(variable, ())):
                fields.pop(name, None)
    old_url = entry.csl.get("URL")
    if (
        old_url
        and old_url != corrected_csl.get("URL")
        and old_url in fields.get("howpublished", "")
    ):
        del fields["howpublished"]
    extra = {name: value for name, value in (entry.extra | {"bibtex": fields}).items() if value}
    return replace(entry, csl=corrected_csl, extra=extra)

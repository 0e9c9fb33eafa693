"""Matches an import's entries with each other, the works of the tree, and the catalogue."""

from collections.abc import Sequence
from itertools import batched

from django.db.models import Q
from django.utils.translation import gettext

from bibliography.formats.dates import first_parts
from bibliography.formats.entries import Entry
from bibliography.matching.facts import Facts, of_csl
from bibliography.matching.grouping import group
from bibliography.matching.keys import keys
from catalog import csl, duplicates, match_keys
from catalog.models import MatchKey, Record
from core import counters, jobs
from exchange.describing import fingerprint
from exchange.imports import filing
from exchange.imports.references import append_reason
from exchange.models import Import, ImportLine
from exchange.reference_updates import find_source_records
from folders.models import Item, Reference
from folders.references.aliases import (
    AliasIndex,
    build_entry_alias,
    build_record_alias,
    get_work_aliases,
)
from folders.references.attaching import attach_items
from folders.references.keys import KeyAllocator, clean_key

BATCH_SIZE = 1000

Outcome = ImportLine.Outcome


def match_entries(job: Import, lines: Sequence[ImportLine], entries: Sequence[Entry]) -> None:
    """Set each line's predicted outcome, its `twin`, and the records that it matches."""
    assert job.folder
    assert job.created_by
    root_id = job.folder.root_id or 0
    attach_items(Item.with_trash.filter(folder__root=root_id), jobs.pause)
    duplicates.catch_up_if_quick()
    facts = [of_csl(entry.csl) for entry in entries]
    entry_aliases = [build_entry_alias(entry) for entry in entries]
    first_indexes, tree_record_ids = group_with_tree(root_id, facts, entry_aliases)
    key_index = KeyAllocator(root_id, (entry.key for entry in entries))
    for index, record_id in _match_by_key(key_index, entries).items():
        tree_record_ids[first_indexes[index]] = record_id
    catalogue_ids = _match_catalogue(entries, facts)
    work_aliases = get_work_aliases({pk for pk in catalogue_ids if pk})
    all_aliases = []
    for index, line in enumerate(lines):
        first = first_indexes[index]
        line.twin = entry_aliases[first].partition(":")[2]
        line.record_id = catalogue_ids[first] or catalogue_ids[index]
        aliases = [entry_aliases[index], *work_aliases.get(line.record_id or 0, [])]
        line.made = {}
        if tree_record_id := tree_record_ids.get(first):
            # Not in `line.record`, which the report shows: it may be in a restricted folder.
            line.made["tree_record"] = tree_record_id
            aliases.append(build_record_alias(tree_record_id))
        all_aliases.append(aliases)
    alias_index = AliasIndex(root_id, (alias for aliases in all_aliases for alias in aliases))
    folder_reference_ids = set(job.folder.items.values_list("reference", flat=True))
    fingerprints = [fingerprint(entry) for entry in entries]
    imported_items = filing.get_imported_items(job.created_by, job.folder, fingerprints)
    key_owners: dict[str, int] = {}
    for index, (line, entry) in enumerate(zip(lines, entries, strict=True)):
        first = first_indexes[index]
        references = alias_index.find_references(all_aliases[index] + all_aliases[first])
        is_in_folder = any(reference.pk in folder_reference_ids for reference in references)
        line.outcome = Outcome.MATCHED
        if is_in_folder or fingerprints[index] in imported_items:
            line.reason = gettext(filing.IN_FOLDER)
        elif first != index:
            line.reason = gettext("It is the same work as line %(number)s.") % {
                "number": lines[first].number
            }
        elif line.record_id:
            line.reason = gettext(filing.IN_CATALOGUE)
        else:
            line.outcome = Outcome.IMPORTED
            line.reason = ""
        key = "" if references else clean_key(entry.key)
        if key and (key_index.get_row(key) or key_owners.setdefault(key.lower(), first) != first):
            message = gettext("The key “%(key)s” belongs to another work, so it gets a suffix.")
            append_reason(line, message % {"key": key[:100]})


def group_with_tree(
    root_id: int, facts: Sequence[Facts], entry_aliases: Sequence[str]
) -> tuple[list[int], dict[int, int]]:
    """Return the index of the first entry of each entry's work, and by it the tree's record."""
    candidates = _get_tree_candidates(root_id, facts)
    groups, _ = group([*facts, *map(csl.facts, candidates)])
    first_by_member = {member: members[0] for members in groups for member in members}
    tree_record_ids = {
        members[0]: candidates[tree_members[0] - len(facts)].pk
        for members in groups
        if (tree_members := [member for member in members if member >= len(facts)])
    }
    # A web page without an author and a year is never a certain match, not even of itself.
    first_by_alias: dict[str, int] = {}
    first_indexes = [
        first_by_alias.setdefault(alias, first_by_member.get(index, index))
        for index, alias in enumerate(entry_aliases)
    ]
    return first_indexes, tree_record_ids


def _get_tree_candidates(root_id: int, facts: Sequence[Facts]) -> list[Record]:
    """The records of the tree's references that share a blocking key with one of `facts`."""
    described_ids = Reference.objects.filter(root=root_id).values("record")
    records = Record.objects.filter(pk__in=described_ids).only(*csl.FIELDS).order_by("pk")
    if len(facts) > BATCH_SIZE:
        return list(records)
    has_no_keys = Q(change__gt=counters.read(match_keys.CURSOR)) | Q(archive__is_sample=True)
    shared_keys = MatchKey.objects.filter(key__in={key for each in facts for key in keys(each)})
    return list(records.filter(has_no_keys | Q(pk__in=shared_keys.values("record"))))


def _match_by_key(key_index: KeyAllocator, entries: Sequence[Entry]) -> dict[int, int]:
    """Map an entry's index to the record of the reference with its key, title and year."""
    rows = {index: key_index.get_row(clean_key(entry.key)) for index, entry in enumerate(entries)}
    reference_ids = {index: row.reference_id for index, row in rows.items() if row}
    described = {}
    for batch in batched(set(reference_ids.values()), BATCH_SIZE):
        records = Record.objects.filter(tree_references__in=batch)
        for row in records.values_list("tree_references", "title", "year", "pk"):
            described[row[:3]] = row[3]
    matches = {}
    for index, reference_id in reference_ids.items():
        entry_csl = entries[index].csl
        year = next(iter(first_parts(entry_csl.get("issued"))), None)
        if record_id := described.get((reference_id, entry_csl.get("title", ""), year)):
            matches[index] = record_id
    return matches


def _match_catalogue(entries: Sequence[Entry], facts: Sequence[Facts]) -> list[int | None]:
    matches = [pk for batch in batched(facts, BATCH_SIZE) for pk in duplicates.in_catalogue(batch)]
    source_records = find_source_records([entry.csl for entry in entries])
    return [record.pk if record else pk for record, pk in zip(source_records, matches, strict=True)]

"""Gives each work of a tree one reference, and keeps every key that a link has served.

Release 0.1.0 stored descriptions and keys for each item, in `Citation`, and the keys of each
link in `BibLink.keys`, as "ITEM_ID IMPORTED_KEY" -> served key.
"""

import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import batched, count
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F
from django.utils import timezone

from bibliography.formats.entries import Csl, Entry
from bibliography.formats.writing import citation_key, sanitize_key
from bibliography.matching.facts import of_csl
from bibliography.matching.verdicts import Verdict, compare
from bibliography.names import parse_name
from exchange.describing import describe
from folders.references.aliases import build_entry_alias, build_record_alias
from search.sql import searchable

BATCH_SIZE = 500
MAX_NORMALIZED_KEY_LENGTH = 500
CHANGE_SEQUENCE = "catalog.changes"

type Row = Any  # An instance of a historical model.


@dataclass(eq=False)
class Work:
    items: list[Row] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    reference: Row = None


class TreeMigration:
    def __init__(self, apps: Apps, root_id: int, archive_ids: dict[str, int]) -> None:
        self.get_model: Any = apps.get_model
        self.root_id = root_id
        self.archive_ids = archive_ids
        items = self.get_model("folders.Item")._base_manager.filter(folder__root=root_id)
        items = items.exclude(record=None)
        loaded = items.select_related("record__archive", "folder").defer(
            "search_text", "record__elements"
        )
        self.items = {item.pk: item for item in loaded.order_by("pk")}
        self.item_id_by_record = {item.record_id: pk for pk, item in self.items.items()}
        pairs = self.get_model("folders.ItemPair").objects.filter(double__in=items)
        self.merges = [pair for pair in pairs.order_by("pk") if pair.moved is not None]
        self.citation_owner_ids: dict[tuple[int, str], int] = {}
        self.citations = self.load_citations(items)
        self.key_rows: dict[str, Row] = {}
        self.work_by_item: dict[int, Work] = {}

    def load_citations(self, items: Any) -> dict[int, list[Row]]:
        """By the item that each was imported for: a merge handed them to the kept item."""
        owner_ids: dict[int, int] = {}
        for pair in self.merges:
            for pk in pair.moved.get("folders.Citation", []):
                owner_ids.setdefault(pk, pair.double_id)
        citations = defaultdict(list)
        rows = self.get_model("folders.Citation").objects.filter(item__in=items)
        for citation in rows.defer("original").order_by("pk"):
            owner_id = owner_ids.get(citation.pk, citation.item_id)
            citations[owner_id].append(citation)
            if citation.key:
                self.citation_owner_ids.setdefault((citation.item_id, citation.key), owner_id)
        return citations

    def run(self) -> None:
        for item in list(self.items.values()):
            self.split_wrong_joins(item)
        works = self.group_items()
        for work in works:
            work.reference = self.build_reference(work)
        self.get_model("folders.Reference").objects.bulk_create(work.reference for work in works)
        self.claim_served_keys()
        for work in works:
            for item in work.items:
                for citation in self.citations[item.pk]:
                    if "bib" in citation.format.lower():
                        self.claim_key(work, citation.key, is_imported=True)
        # The keys that users chose come before those that are generated.
        for work in sorted(works, key=lambda work: not work.reference.key):
            self.choose_primary_key(work)
        self.save_aliases(works)
        for work in works:
            for item in work.items:
                item.reference = work.reference
        self.apply_merges()
        self.get_model("folders.CitationKey").objects.bulk_create(self.key_rows.values())
        self.get_model("folders.Reference").objects.bulk_update(
            [work.reference for work in works], ["key", "merged_into", "merged_item_ids"], 100
        )
        item_manager = self.get_model("folders.Item")._base_manager
        item_manager.bulk_update(self.items.values(), ["reference"], 100)

    def split_wrong_joins(self, item: Row) -> None:
        """Release 0.1.0 joined some different works, such as Micro- and Macroeconomics."""
        citations = self.citations[item.pk]
        if not citations or any(each.corrections or not each.format for each in citations):
            return
        first = self.get_shown_citation(item)
        if not item.record.archive.is_private and is_other_work(
            first.csl, get_outline(item.record)
        ):
            self.assign_private_record(item, first.csl)
        for key, latest in {each.key: each for each in citations}.items():
            if not is_other_work(latest.csl, first.csl):
                continue
            new_item = self.get_model("folders.Item")(
                folder=item.folder,
                created_by_id=item.created_by_id,
                created_at=item.created_at,
                trash_id=item.trash_id,
            )
            self.assign_private_record(new_item, latest.csl)
            moved = [each for each in citations if each.key == key]
            for citation in moved:
                self.citation_owner_ids[citation.item_id, key] = new_item.pk
                citation.item = new_item
                citation.save(update_fields=["item"])
            self.items[new_item.pk] = new_item
            self.citations[new_item.pk] = moved
            self.citations[item.pk] = [each for each in self.citations[item.pk] if each.key != key]

    def assign_private_record(self, item: Row, csl: Csl) -> None:
        item.record = record = self.create_private_record(csl)
        tags = item.tags.values_list("name", flat=True) if item.pk else []
        item.search_text = searchable(
            record.title, *tags, *record.creators, record.abstract, str(record.year or "")
        )
        item.save()

    def group_items(self) -> list[Work]:
        """Join the items that share a record, an imported entry, or a work and its title."""
        work_by_identity: dict[tuple[Any, ...], int] = {}
        for item in self.items.values():
            work = self.work_by_item[item.pk] = Work([item])
            record = item.record
            identities = [
                ("record", record.pk),
                ("record", self.find_source_record_id(record.csl or {}) or record.pk),
                *(("entry", each.fingerprint) for each in self.citations[item.pk] if each.format),
                ("work", record.work_id or record.pk, normalize_title(record.title), record.type),
            ]
            for identity in identities:
                other = self.work_by_item[work_by_identity.setdefault(identity, item.pk)]
                # Two items of one folder are for its users to merge.
                if other is not work and (identity[0] == "record" or are_disjoint(work, other)):
                    other.items += work.items
                    self.work_by_item |= {each.pk: other for each in work.items}
                    work = other
        return list(dict.fromkeys(self.work_by_item.values()))

    def find_source_record_id(self, csl: Csl) -> int | None:
        archive_id = self.archive_ids.get(csl.get("archive", ""))
        if not (archive_id and csl.get("archive_location")):
            return None
        records = self.get_model("catalog.Record").objects.filter(archive=archive_id)
        record_ids = records.filter(identifier=csl["archive_location"]).values_list("pk", flat=True)
        return next(iter(record_ids), None)

    def get_shown_citation(self, item: Row) -> Row:
        """The latest entry under the item's first key."""
        latest = {citation.key: citation for citation in self.citations[item.pk]}
        return next(iter(latest.values()), None)

    def build_reference(self, work: Work) -> Row:
        def rank(item: Row) -> tuple[bool, bool, bool, int]:
            citation = self.get_shown_citation(item)
            is_corrected = bool(citation and citation.corrections)
            return is_live(item), is_corrected, bool(citation), -item.pk

        item = max(work.items, key=rank)
        record = item.record
        reference = self.get_model("folders.Reference")(root_id=self.root_id, record=record)
        if citation := self.get_shown_citation(item):
            extra = Entry(citation.csl, extra=citation.extra).public().extra
            for role in citation.corrections.keys() & {"author", "editor"}:
                extra.get("bibtex", {}).pop(role, None)  # "and others" ended the earlier list.
            reference.key = sanitize_key(citation.key)
            reference.extra = extra
            reference.corrections = citation.corrections
            if not record.archive.is_private:
                # An entry that matched the catalogue was exported as the user's file had it.
                abstract = {"abstract": record.abstract} if record.abstract else {}
                reference.record = self.create_private_record(
                    abstract | citation.csl, record.work_id or record.pk
                )
        if not reference.record.archive.is_private:
            reference.source_archive_id = record.archive_id
        elif (csl := reference.record.csl or {}).get("archive_location"):
            reference.source_archive_id = self.archive_ids.get(csl.get("archive", ""))
        return reference

    def create_private_record(self, csl: Csl, work_id: int | None = None) -> Row:
        description = describe(uuid.uuid4().hex, csl)
        archives = self.get_model("catalog.Archive").objects
        archive, _ = archives.get_or_create(is_private=True, defaults={"name": "Added by a member"})
        archives.filter(pk=archive.pk).update(record_count=F("record_count") + 1)
        sequence, _ = self.get_model("core.Counter").objects.get_or_create(name=CHANGE_SEQUENCE)
        sequence.value += 1
        sequence.save()
        column_names = (
            "identifier title abstract creators subjects year doi url type language "
            "other_titles other_abstracts sets csl"
        ).split()
        return self.get_model("catalog.Record").objects.create(
            **{name: getattr(description, name) for name in column_names},
            archive=archive,
            elements=description.dublin_core,
            venue=csl.get("container-title", ""),
            work_id=work_id,
            digest=sequence.value,
            change=sequence.value,
            changed_at=timezone.now(),
            arrived_at=timezone.now(),
        )

    def claim_key(self, work: Work, key: str, **flags: bool) -> bool:
        """Return whether `key` belongs to `work` afterwards."""
        if not (key := sanitize_key(key)):
            return False
        normalized_key = key.lower()[:MAX_NORMALIZED_KEY_LENGTH]
        if normalized_key not in self.key_rows:
            self.key_rows[normalized_key] = self.get_model("folders.CitationKey")(
                root_id=self.root_id,
                reference=work.reference,
                key=key,
                normalized_key=normalized_key,
            )
            work.keys.append(key)
        row = self.key_rows[normalized_key]
        if row.reference is not work.reference:
            return False
        for name, value in flags.items():
            setattr(row, name, value)
        return True

    def claim_served_keys(self) -> None:
        links = self.get_model("exchange.BibLink").objects.filter(folder__root=self.root_id)
        links = list(links.select_related("folder").order_by("pk"))
        claims = [(link, *claim) for link in links for claim in self.get_served_keys(link)]
        for link, key, work, _ in sorted(claims, key=lambda claim: not claim[3]):
            if not self.claim_key(work, key, is_exported=True):
                link.key_overrides[key] = work.reference.pk
        for link in links:
            link.save(update_fields=["key_overrides"])

    def get_served_keys(self, link: Row) -> list[tuple[str, Work, bool]]:
        """Return each key of `link`, its work, and whether the link still served it."""
        entries = []
        for name, key in link.keys.items():
            item_id, _, imported_key = name.partition(" ")
            item = self.items.get(int(item_id))
            is_served = bool(
                item and is_live(item) and item.folder.path.startswith(link.folder.path)
            )
            entries.append((not is_served, int(item_id), imported_key, sanitize_key(key)))
        claims: dict[str, tuple[str, Work, bool]] = {}
        for is_absent, item_id, imported_key, key in sorted(entries):
            work = self.work_by_item.get(
                self.citation_owner_ids.get((item_id, imported_key), item_id)
            )
            if key.lower() in claims:
                if is_absent or claims[key.lower()][1] is work:
                    continue
                # The writer numbered a key that two entries of one file shared.
                candidates = (f"{key}-{number}" for number in count(2))
                key = next(each for each in candidates if each.lower() not in claims)
            work = work or self.get_absent_work(item_id, key)
            claims[key.lower()] = key, work, not is_absent
        return list(claims.values())

    def get_absent_work(self, item_id: int, key: str) -> Work:
        """The work of an item that was moved to another tree, absorbed or deleted for good."""
        items = self.get_model("folders.Item")._base_manager.filter(pk=item_id)
        record_id = items.values_list("record", flat=True).first()
        if record_id in self.item_id_by_record:
            return self.work_by_item[self.item_id_by_record[record_id]]
        references = self.get_model("folders.Reference").objects
        work = Work(reference=references.create(root_id=self.root_id, key=key))
        if record_id:
            work.reference.aliases.create(root_id=self.root_id, value=build_record_alias(record_id))
        self.work_by_item[item_id] = work
        return work

    def choose_primary_key(self, work: Work) -> None:
        reference = work.reference
        base_key = reference.key or citation_key(get_outline(reference.record))
        if reference.key or not work.keys:
            self.claim_key(work, base_key)
        for number in count(2):
            if work.keys:
                break
            self.claim_key(work, f"{base_key}-{number}")
        reference.key = next((k for k in work.keys if k.lower() == base_key.lower()), work.keys[0])

    def save_aliases(self, works: list[Work]) -> None:
        alias_model = self.get_model("folders.ReferenceAlias")
        rows = []
        for work in works:
            record_ids = {work.reference.record_id, *(item.record_id for item in work.items)}
            aliases = set(map(build_record_alias, record_ids))
            aliases.update(
                build_entry_alias(Entry(citation.csl, citation.key, extra=citation.extra))
                for item in work.items
                for citation in self.citations[item.pk]
            )
            rows += [
                alias_model(root_id=self.root_id, reference=work.reference, value=alias)
                for alias in aliases
            ]
        alias_model.objects.bulk_create(rows, BATCH_SIZE)

    def apply_merges(self) -> None:
        for pair in self.merges:
            keeper, double = self.items.get(pair.keeper_id), self.items[pair.double_id]
            if not (keeper and double.trash_id) or keeper.reference is double.reference:
                continue
            merged = double.reference
            others = [
                item
                for item in self.items.values()
                if item.reference is merged and item is not double
            ]
            merged.merged_into = keeper.reference
            merged.merged_item_ids = [double.pk, *(item.pk for item in others)]
            for item in double, *others:
                item.reference = keeper.reference


def is_live(item: Row) -> bool:
    return not (item.trash_id or item.folder.trash_id)


def are_disjoint(work: Work, other: Work) -> bool:
    folder_ids = {item.folder_id for item in work.items}
    return folder_ids.isdisjoint(item.folder_id for item in other.items)


def normalize_title(title: str) -> str:
    return title.casefold().rstrip(". ")


def get_outline(record: Row) -> Csl:
    return record.csl or {
        "title": record.title,
        "author": [*filter(None, map(parse_name, record.creators[:20]))],
        "issued": {"date-parts": [[record.year]]} if record.year else {},
        "DOI": record.doi,
    }


def is_other_work(csl: Csl, other_csl: Csl) -> bool:
    titles = {normalize_title(each.get("title", "")) for each in (csl, other_csl)}
    return len(titles) > 1 and compare(of_csl(csl), of_csl(other_csl)) is not Verdict.CERTAIN


def create_references(apps: Apps, schema_editor: object) -> None:
    archives = apps.get_model("catalog.Archive").objects.filter(is_private=False)
    archive_ids = dict(archives.order_by("pk").values_list("name", "pk"))
    roots = apps.get_model("folders.Folder")._base_manager.filter(parent=None)
    for root_id in list(roots.values_list("pk", flat=True)):
        TreeMigration(apps, root_id, archive_ids).run()


def convert_imports(apps: Apps, schema_editor: object) -> None:
    """Fill in what an undo now reads, and stop counting a failed import's lines as imported."""
    line_model = apps.get_model("exchange.ImportLine")
    item_manager = apps.get_model("folders.Item")._base_manager
    for job in apps.get_model("exchange.Import").objects.exclude(state__in=["reading", "preview"]):
        lines = line_model.objects.filter(of=job)
        if not job.folder_id:  # An undo in the catalogue cleared `is_done`.
            undone = lines.filter(is_done=False, entry__isnull=True)
            undone.update(is_done=True, is_undone=True)
            job.items_added = lines.filter(is_done=True, outcome="imported").count()
        if job.state in ("failed", "undoing", "undone"):
            lines.filter(is_done=False).update(
                outcome="refused",
                reason="The import stopped before this entry.",
                is_done=True,
                entry=None,
            )
        if job.state == "undone":
            lines.update(is_undone=True)
        done_lines = lines.filter(is_done=True).exclude(outcome="refused") if job.folder_id else []
        for batch in batched(done_lines, BATCH_SIZE):
            created_ids = [pk for line in batch for pk in line.made.get("item", [])]
            reference_ids = dict(
                item_manager.filter(pk__in=created_ids).values_list("pk", "reference")
            )
            filed = item_manager.filter(
                folder=job.folder_id, record__in=[line.record_id for line in batch], trash=None
            )
            filed_items = {item.record_id: item for item in filed.only("record", "reference")}
            for line in batch:
                own_ids = line.made.get("item", [])
                job.items_added += len(own_ids)
                job.created_folder_ids += line.made.pop("folder", [])
                line.reference_id = next(filter(None, map(reference_ids.get, own_ids)), None)
                if (item := filed_items.get(line.record_id)) and item.pk not in own_ids:
                    line.made["used_item"] = [item.pk]
                    line.reference_id = item.reference_id
            line_model.objects.bulk_update(batch, ["made", "reference"], 100)
        job.save()


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0003_venues_and_offers"),
        ("core", "0001_initial"),
        ("exchange", "0003_import_progress"),
        ("folders", "0003_citation_key_usage"),
    ]
    operations = [migrations.RunPython(create_references), migrations.RunPython(convert_imports)]

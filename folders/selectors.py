"""Reading folders for pages and the API."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Prefetch, Q, QuerySet, Subquery, TextField
from django.db.models.functions import Coalesce, Lower
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from accounts.models import User
from catalog.models import Record
from catalog.selectors import BULKY_FIELDS
from folders import policy, tree
from folders.items import of_works
from folders.models import Annotation, Event, Folder, Item, Rating, ReadMark, Tag
from folders.policy import Action
from search import engine, sql
from search.query import Node, has_negation, parse

WORK = Coalesce("record__work", "record")  # Of an item.


@dataclass
class Branch:
    folder: Folder
    size: int
    label: str = ""
    children: list[Branch] = field(default_factory=list)


def forest(user: User) -> list[Branch]:
    """The user's home folder, then their communities and projects, each with its subfolders."""
    folders = list(policy.folders(user))
    if not any(folder.home_of_id for folder in folders):
        folders.append(tree.home(user))
    sizes = dict(policy.items(user).values_list("folder").annotate(Count("pk")).order_by())
    branches = {folder.pk: Branch(folder, sizes.get(folder.pk, 0)) for folder in folders}
    roots: list[Branch] = []
    for folder in sorted(folders, key=lambda f: (len(f.lineage), f.is_shared, f.name.casefold())):
        branch, parent = branches[folder.pk], branches.get(folder.parent_id or 0)
        (parent.children if parent else roots).append(branch)
        is_top = parent is None or parent.folder.home_of_id
        branch.label = folder.name if is_top or not parent else f"{parent.label} / {folder.name}"
    return roots


def walk(branches: Iterable[Branch]) -> Iterator[Branch]:
    for branch in branches:
        yield branch
        yield from walk(branch.children)


def destinations(branches: Iterable[Branch]) -> list[Branch]:
    """The folders that the viewer may add to."""
    return [branch for branch in walk(branches) if policy.may(branch.folder, Action.CONTRIBUTE)]


def last_used(user: User) -> int | None:
    """The folder that the user last made or added to."""
    made = Event.objects.filter(actor=user, verb=Event.Verb.CREATED).order_by("-pk")
    return made.values_list("folder", flat=True).first()


ORDERS: dict[str, tuple[StrOrPromise, Any]] = {
    "added": (gettext_lazy("Latest added"), F("pk").desc()),
    "oldest": (gettext_lazy("Earliest added"), F("pk").asc()),
    "title": (
        gettext_lazy("Title"),
        Lower(
            Coalesce("reference__record__title", "record__title", "title", output_field=TextField())
        ).asc(),
    ),
    "year": (
        gettext_lazy("Year"),
        Coalesce("reference__record__year", "record__year").desc(nulls_last=True),
    ),
    "rating": (gettext_lazy("Rating"), F("rating").desc(nulls_last=True)),
}


def contents(
    user: User,
    folder: Folder,
    q: str = "",
    tag: str = "",
    kind: str = "",
    read: bool | None = None,
    sort: str = "added",
) -> QuerySet[Item]:
    """The items of a folder that the policy has loaded, narrowed and sorted."""
    found = folder.items.all()
    if tree := parse(q):
        found = matching_items(found, tree)
    if tag:
        found = found.filter(tags__name=tag.lower())
    if kind:
        found = found.filter(kind=kind)
    found = detailed(user, found).order_by(ORDERS[sort][1], "-pk")
    return found if read is None else found.filter(is_read=read)  # type: ignore[misc]


def detailed(user: User, found: QuerySet[Item]) -> QuerySet[Item]:
    """Items with all that a list shows of them, in a fixed number of queries."""
    bulky_fields = [
        f"{path}__{name}" for path in ("record", "reference__record") for name in BULKY_FIELDS
    ]
    written = Annotation.objects.filter(item=OuterRef("pk")).values("item").annotate(n=Count("pk"))
    return (
        found.select_related("record__archive", "reference__record", "created_by")
        .defer("search_text", *bulky_fields)
        .prefetch_related("tags", "versions")
        .annotate(
            is_read=Exists(ReadMark.objects.filter(item=OuterRef("pk"), user=user)),
            my_rating=Subquery(
                Rating.objects.filter(item=OuterRef("pk"), user=user).values("value")
            ),
            annotation_count=Coalesce(Subquery(written.values("n")), 0),
        )
    )


def detailed_item(user: User, item_id: int) -> Item:
    place = policy.item(user, item_id).folder
    item = get_object_or_404(detailed(user, place.items.all()), pk=item_id)
    item.folder = place
    return item


def matching_items(found: QuerySet[Item], tree: Node) -> QuerySet[Item]:
    """By title, tag or address; a record also by all that the index knows of it."""
    # The index has the catalogue's description, which a tree may have replaced by its own.
    # These are subqueries because the negation of a nullable join would drop links and documents.
    described = found.filter(reference__record__archive__is_private=True)
    has_own_description = Q(pk__in=described.values("pk"))
    corrected_ids = described.exclude(reference__corrections={}).values("pk")
    indexed = found.exclude(record=None).exclude(pk__in=corrected_ids)
    works = dict(indexed.values_list("pk", WORK))
    matching = set(engine.matching_among(tree, set(works.values())))
    by_record = Q(pk__in=[pk for pk, work in works.items() if work in matching])
    # An item's text lacks a catalogue record's abstract, so it cannot tell that a word is absent.
    is_whole = Q(record=None) | Q(record__archive__is_private=True) | has_own_description
    by_text = has_own_description & sql.matching(tree, "reference__record")
    by_text |= ~has_own_description & sql.matching(tree, "record")
    by_text &= is_whole if has_negation(tree) else Q()
    return found.filter(by_record | by_text)


def tags_in(folder: Folder) -> list[str]:
    used = Tag.objects.filter(item__in=folder.items.all()).values_list("name", flat=True)
    return list(used.distinct())


def holdings(user: User, records: Iterable[Record]) -> dict[int, list[Item]]:
    """For each record's id, where the user can see its work filed."""
    works = {record.pk: record.work_key for record in records}
    found: dict[int, list[Item]] = defaultdict(list)
    places = Prefetch("folder", policy.folders(user))
    filed = of_works(policy.items(user), set(works.values())).prefetch_related(places)
    for item in filed.annotate(work=WORK).order_by("pk"):
        found[item.work].append(item)
    return {pk: found[work] for pk, work in works.items()}


def subfolders(branches: list[Branch], folder: Folder) -> list[Branch]:
    """The home folder also shows the communities and projects that its owner has joined."""
    own = next(branch.children for branch in walk(branches) if branch.folder.pk == folder.pk)
    return own + branches[1:] if folder.home_of_id else own

"""Putting things into folders, describing them and taking them out."""

from collections.abc import Collection, Iterable, Sequence

from django.db.models import Q, QuerySet
from django.http import QueryDict
from django.utils.translation import gettext

from accounts.models import User
from catalog.models import Record
from core.errors import Refused
from core.templatetags.translating import word
from core.validation import check, revise, tidy
from folders import events, policy, trash
from folders.default_collections import require_usable
from folders.models import Event, Folder, Item, ReadMark, Tag
from folders.policy import Action
from folders.references.aliases import AliasIndex, get_work_aliases
from folders.references.attaching import attach_batch
from folders.references.search_text import build_search_text
from search import query as query_language
from search.searching import Search

MAX_TAGS = 50

_OWN_FIELDS = {
    Item.Kind.RECORD: set(),
    Item.Kind.LINK: {"title", "url"},
    Item.Kind.QUERY: {"title", "query"},
    Item.Kind.DOCUMENT: {"title"},
}


@events.changing()
def file_record(actor: User, folder_id: int, record_id: int) -> tuple[Item, bool]:
    """Return the item, and whether it is new: filing a work twice changes nothing."""
    folder = policy.folder(actor, folder_id, Action.CONTRIBUTE)
    if not (record := policy.records(actor).filter(pk=record_id).first()):
        raise Refused(gettext("There is no record %(record_id)s.") % {"record_id": record_id})
    if held := of_works(folder.items.all(), [record.work_key]).first():
        return held, False
    aliases = get_work_aliases([record.pk])[record.pk]
    references = AliasIndex(folder.root_id or 0, aliases).find_references(aliases)
    if held := folder.items.filter(reference__in=references).first():
        return held, False
    same_record = policy.items(actor).filter(record=record).select_related("reference")
    if not record.archive.is_private:
        same_record = same_record.filter(created_by=actor)
    source = same_record.order_by("pk").first()
    item = Item(folder=folder, record=record, created_by=actor)
    # A catalogue record is saved as the catalogue shows it, and takes only the key along.
    if source and record.archive.is_private:
        item.reference = source.reference
    _save(item, [])
    source_key = source.reference.key if source and source.reference else ""
    attach_batch(Item.objects.filter(pk=item.pk), {item.pk: source_key})
    item.refresh_from_db(fields=["reference", "search_text"])
    for citation in source.citations.order_by("pk") if source else []:
        citation.pk = None
        citation.item = item
        citation.save()
    events.log(actor, Event.Verb.CREATED, folder, item)
    return item, True


@events.changing()
def add_link(actor: User, folder_id: int, url: str, title: str = "") -> Item:
    folder, url = policy.folder(actor, folder_id, Action.CONTRIBUTE), _with_scheme(url)
    title = tidy(title) or url.partition("://")[2][:300]
    return add(actor, folder, Item(kind=Item.Kind.LINK, url=url, title=title))


@events.changing()
def save_query(actor: User, folder_id: int, query: str, title: str = "", filters: str = "") -> Item:
    """`filters` holds the search page's other parameters."""
    folder, query = policy.folder(actor, folder_id, Action.CONTRIBUTE), tidy(query)
    search = Search.from_parameters(actor, QueryDict(filters))
    require_usable(folder, search.collections)
    if not (query or search.parameters()):
        raise Refused(gettext("The query is empty."))
    title = tidy(title) or query[:300] or gettext("A search by filters")
    return add(
        actor,
        folder,
        Item(kind=Item.Kind.QUERY, query=query, filters=search.parameters(), title=title),
    )


def of_works(found: QuerySet[Item], works: Collection[int]) -> QuerySet[Item]:
    same = Record.objects.filter(Q(pk__in=works) | Q(work__in=works))
    return found.filter(record__in=same.values("pk"))


def search_text(item: Item, tags: Iterable[str]) -> str:
    return build_search_text(item, tags)


def add(actor: User, folder: Folder, item: Item) -> Item:
    """Store a new item in a folder that the actor may add to."""
    item.folder, item.created_by = folder, actor
    _save(item, [])
    events.log(actor, Event.Verb.CREATED, folder, item)
    return item


@events.changing()
def edit(
    actor: User,
    item_id: int,
    version: int | None = None,
    tags: Iterable[str] | None = None,
    **texts: str,
) -> Item:
    """Change the tags, or the title, address or query."""
    item = policy.item(actor, item_id, Action.CHANGE)
    if foreign := texts.keys() - _OWN_FIELDS[Item.Kind(item.kind)]:
        raise Refused(
            gettext("A %(kind)s has no %(field)s to change.")
            % {"kind": item.get_kind_display().lower(), "field": word(min(foreign))}
        )
    if "url" in texts:
        texts["url"] = _with_scheme(texts["url"])
    # Tags take part in the check for conflicts as one more text.
    item.tag_list = ", ".join(sorted(tag.name for tag in item.tags.all()))
    after = parse_tag_names([item.tag_list] if tags is None else tags)
    if revise(item, version or item.version, **texts, tag_list=", ".join(after)):
        _save(item, after)
        events.log(actor, Event.Verb.CHANGED, item.folder, item)
    return item


@events.changing()
def add_tags(actor: User, item_id: int, tags: Iterable[str]) -> None:
    edit(
        actor, item_id, tags=[*(tag.name for tag in policy.item(actor, item_id).tags.all()), *tags]
    )


@events.changing()
def mark_read(actor: User, item_id: int, is_read: bool) -> None:
    item = policy.item(actor, item_id)
    set_read_marks(actor, item.folder, [item], is_read)


def set_read_marks(actor: User, folder: Folder, items: Sequence[Item], is_read: bool) -> int:
    """Mark `items` of a `folder` that the policy loaded. Return how many marks changed."""
    marks = ReadMark.objects.filter(item__in=items, user=actor)
    if not is_read:
        Event.objects.filter(item__in=items, actor=actor, verb=Event.Verb.READ).delete()
        return marks.delete()[0]
    read_ids = set(marks.values_list("item", flat=True))
    unread = [item for item in items if item.pk not in read_ids]
    ReadMark.objects.bulk_create(ReadMark(item=item, user=actor) for item in unread)
    if folder.is_shared:
        Event.objects.bulk_create(
            events.build_event(actor, Event.Verb.READ, folder, item) for item in unread
        )
    return len(unread)


@events.changing()
def remove(actor: User, item_id: int) -> Item:
    item = policy.item(actor, item_id, Action.CHANGE)
    events.log(actor, Event.Verb.DELETED, item.folder, item)
    trash.discard(actor, Item.objects.filter(pk=item.pk), "item", str(item), item.folder)
    return item


def _save(item: Item, tags: list[str]) -> None:
    check(item)
    for field in _OWN_FIELDS[Item.Kind(item.kind)]:
        if not getattr(item, field) and not (field == "query" and item.filters):
            name = str(Item._meta.get_field(field).verbose_name)  # type: ignore[union-attr]
            raise Refused(gettext("The %(field)s is empty.") % {"field": word(name)})
    query_language.parse(item.query)
    item.search_text = build_search_text(item, tags)
    item.save()
    # Unchanged tags keep their ids, by which undoing a merge or an import finds them.
    Tag.objects.filter(item=item).exclude(name__in=tags).delete()
    Tag.objects.bulk_create([Tag(item=item, name=name) for name in tags], ignore_conflicts=True)


def parse_tag_names(tags: Iterable[str]) -> list[str]:
    names = sorted(
        {" ".join(part.split()).lower() for tag in tags for part in tag.split(",")} - {""}
    )
    require_tag_count(len(names))
    for name in names:
        check(Tag(name=name))
    return names


def require_tag_count(tag_count: int) -> None:
    if tag_count > MAX_TAGS:
        raise Refused(
            gettext("An item can have at most %(max_tags)s tags.") % {"max_tags": MAX_TAGS}
        )


def _with_scheme(url: str) -> str:
    url = url.strip()
    return url if "://" in url or not url else f"https://{url}"

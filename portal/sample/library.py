"""Loads and removes the sample library."""

import random

from django.db.models import Q

from accounts.models import User
from catalog import duplicates, store
from catalog.models import Archive, Record
from communities import forums, membership
from communities.models import Note
from core import counters, locks
from folders import annotations, events, items, ratings, trash, tree
from folders.models import Annotation, Event, Folder, Item
from portal.sample import records, search_log
from portal.sample.topics import TOPICS, Topic
from recommend.tasks import refresh_folder
from search import collections, index

FOLDER_SIZE = 8
LOCK_NAME = "sample"
INCOMPLETE_FLAG = "sample.is_incomplete"


def is_loaded() -> bool:
    return Archive.objects.filter(is_sample=True).exists()


def load() -> bool:
    """Return False if the sample was loaded already. Each step commits, so writers do not wait."""
    with locks.everywhere(LOCK_NAME):
        if counters.read(INCOMPLETE_FLAG):  # An earlier load or removal was interrupted.
            _delete_sample()
        if is_loaded():
            return False
        counters.write(INCOMPLETE_FLAG, 1)
        _populate()
        counters.write(INCOMPLETE_FLAG, 0)
    index.catch_up()
    return True


def remove() -> list[Folder] | None:
    """Return the communities that stay for the real work in them, or None if nothing is loaded."""
    with locks.everywhere(LOCK_NAME):
        return _delete_sample() if is_loaded() else None


def _delete_sample() -> list[Folder]:
    counters.write(INCOMPLETE_FLAG, 1)
    archives = list(Archive.objects.filter(is_sample=True))
    for archive in archives:
        store.withdraw_all(archive)
    index.catch_up()
    _delete_sample_items(archives)
    sample_roots = list(Folder.with_trash.filter(is_sample=True))
    kept_roots = [root for root in sample_roots if _delete_unless_used(root)]
    with events.changing():
        User.objects.filter(is_sample=True).delete()
        trash.drop_empty_entries()
    search_log.remove()
    for archive in archives:
        duplicates.purge(store.unused(archive))
    with events.changing():
        _delete_sample_items(archives)  # Those filed since the first call.
        Record.objects.filter(archive__in=archives).delete()
        Archive.objects.filter(is_sample=True).delete()
        counters.write(INCOMPLETE_FLAG, 0)
    return kept_roots


@events.changing()
def _delete_sample_items(archives: list[Archive]) -> None:
    """Delete the items of sample records from all folders, and the sample users' events."""
    filed = Item.with_trash.filter(record__archive__in=archives)
    real_folders = filed.exclude(folder__root__is_sample=True).values_list("folder", flat=True)
    for folder_id in set(real_folders):
        refresh_folder.enqueue(folder_id)
    Event.objects.filter(Q(item__in=filed) | Q(actor__is_sample=True)).delete()
    filed.delete()


@events.changing()
def _delete_unless_used(root: Folder) -> bool:
    """Return True if `root` stays. Work counts even if its author has left or is deleted."""
    by_sample = Q(created_by__is_sample=True)
    tree_items = Item.with_trash.filter(folder__root=root)
    tree_notes = Note.with_trash.filter(folder__root=root)
    annotated = Annotation.with_trash.filter(item__in=tree_items).exclude(by_sample).values("item")
    tree_items.filter(by_sample).exclude(pk__in=annotated).delete()
    tree_notes.filter(by_sample).exclude(
        pk__in=tree_notes.exclude(by_sample).values("thread")
    ).delete()
    if tree_items.exists() or tree_notes.exists() or root.subtree().exclude(by_sample).exists():
        Folder.with_trash.filter(pk=root.pk).update(is_sample=False)
        return True
    root.delete()
    return False


def _populate() -> None:
    names = dict.fromkeys(topic.archive for topic in TOPICS)
    archives = {name: store.create_archive(name, is_sample=True) for name in names}
    for topic in TOPICS:
        store.apply(archives[topic.archive], {r.identifier: r for r in records.invent(topic)})
        archives[topic.archive].set_names.create(spec=topic.slug, name=topic.name)
    people = [
        _person(given, island)
        for given, island in zip(records.GIVEN_NAMES, records.ISLANDS, strict=False)
    ]
    chance = random.Random(0)
    for number, topic in enumerate(TOPICS):
        readers = people[number : number + 3]
        for reader, thing in zip(readers, topic.things, strict=False):
            _fill(tree.create(reader, thing.capitalize()), [reader], topic, thing, chance)
        if number % 2 == 0:
            about = (
                f"An invented community that reads about {', '.join(topic.things[:3])} and more."
            )
            community = tree.create(readers[0], topic.name, "community", None, about, is_open=True)
            for reader in readers[1:]:
                membership.join(reader, community.pk)
            _fill(community, readers, topic, topic.things[0], chance)
            thing = topic.things[1]
            subfolder = tree.create(readers[0], thing.capitalize(), parent_id=community.pk)
            _fill(subfolder, readers, topic, thing, chance)
            collections.save(
                readers[0],
                name=f"{topic.name} (sample)",
                archives=[archives[topic.archive].pk],
                is_shared=True,
                filter=f'subject:"{topic.name}"',
            )
            _discuss(community, readers, topic, chance)
    search_log.load()


def _person(given: str, island: str) -> User:
    """Inactive, with no password, at a domain that cannot exist: nobody can sign in."""
    person = User(
        email=f"{given}.{island}@sample.invalid".lower(),
        full_name=f"{given} {island} (sample)",
        affiliation="An invented institute",
        is_sample=True,
        is_active=False,
        is_approved=True,
        discoverable=True,
    )
    person.set_unusable_password()
    person.save()
    return person


def _fill(
    folder: Folder, readers: list[User], topic: Topic, thing: str, chance: random.Random
) -> None:
    about = Archive.objects.get(name=topic.archive).records.filter(title__icontains=thing)
    ids = list(about.order_by("pk").values_list("pk", flat=True))
    for record_id in chance.sample(ids, FOLDER_SIZE):
        items.file_record(chance.choice(readers), folder.pk, record_id)


def _discuss(community: Folder, readers: list[User], topic: Topic, chance: random.Random) -> None:
    first, second, third = readers
    for item in community.items.order_by("-pk")[:4]:
        for reader in chance.sample(readers, chance.randint(1, 3)):
            ratings.rate(reader, item.pk, chance.randint(3, 5))
        remark = f"The part on **{chance.choice(topic.methods)}** is worth a close read."
        annotations.add(chance.choice(readers), item.pk, remark)
        items.add_tags(first, item.pk, [chance.choice(["to read", "method", "key paper"])])
    items.save_query(
        first, community.pk, f'"{topic.things[2]}" year:2020..', f"Recent {topic.things[2]}"
    )
    question = f"Shall we spend this month on {topic.things[0]}?"
    thread = forums.start(first, community.pk, "What to read next", question)
    answer = forums.reply(second, thread.pk, f"Yes, and {topic.things[1]} after that.")
    forums.reply(third, answer.pk, f"@{second} I have started a subfolder for it.")

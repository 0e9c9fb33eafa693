import pytest

from core import jobs
from core.errors import Forbidden
from folders import policy, purging, tree
from folders.models import Annotation, Deletion, Event, Folder, Item
from tests.support.portal import work


def test_purge_tree_hides_at_once_and_resumes_after_an_interruption(owner, teammate, project):
    subfolder = owner.folder("Child", parent=project)
    item = owner.link(subfolder)
    owner.annotate(item, "Text")
    owner.thread(subfolder, "Text")
    owner.call("DELETE", f"folders/{owner.folder('Deleted earlier', parent=subfolder)}/")
    survivor = owner.link(owner.folder("Private"))

    purging.purge_tree(Folder.objects.get(pk=project))
    assert teammate.status("GET", f"items/{item}/") == 404
    assert owner.list("trash/") == []
    jobs.stopping.set()
    try:
        with pytest.raises(jobs.Later):
            purging.delete_purged_entry.function(Deletion.objects.get(is_purged=True).pk)
    finally:
        jobs.stopping.clear()
    work()
    assert not Folder.with_trash.filter(root=project).exists()
    assert [row.pk for row in Item.with_trash.all()] == [survivor]
    assert not Annotation.with_trash.exists()
    assert not Deletion.objects.exists()


def test_deleting_a_user_after_purge_tree_does_not_cascade(owner):
    owner.link(owner.folder("Private"))
    purging.purge_tree(tree.home(owner.user))
    owner.user.delete()
    assert Item.with_trash.count() == 1
    work()
    assert not Folder.with_trash.exists()


def test_create_subfolders_builds_levels_and_checks_access(owner, teammate, project):
    root = policy.folder(owner.user, project)
    parent = Folder(name="Parent", parent=root)
    children = [Folder(name=f"Child {index}", parent=parent) for index in range(3)]
    tree.create_subfolders(owner.user, [parent, *children])
    stored = Folder.objects.get(pk=children[2].pk)
    assert stored.lineage == children[2].lineage == [project, parent.pk, stored.pk]
    assert teammate.call("GET", f"folders/{stored.pk}/")["kind"] == "project"
    assert Event.objects.filter(folder__in=[parent, *children], verb="created").count() == 4
    root.memberships.filter(user=teammate.user).update(role="reader")
    with pytest.raises(Forbidden):
        tree.create_subfolders(teammate.user, [Folder(name="Denied", parent=root)])

"""Three users work in their homes and in one community, through the API, in random order."""

from itertools import count

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from hypothesis import event
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from core import jobs
from core.models import Job
from tests.state_machines.library_state import read_library_state

# The first two are also in the catalogue. Three would get the key Wang2020Deep.
WORKS = [
    ("Wang, Li", "Deep learning for coral reefs"),
    ("Orr, Bo", "Grazing pressure on northern kelp forests"),
    ("Wang, Li", "Deep sea mining and its regulation"),
    ("Wang, Li", "Deep time in the river terraces of Bergen"),
    ("Tesk, Ada", "Eel migration along regulated lowland rivers"),
]
CATALOGUE_WORK_COUNT = 2
MARKER = "marginalia"  # In every annotation that a user writes.

INDEXES = st.integers(0, 59)
WORK_SETS = st.sets(st.integers(0, len(WORKS) - 1), min_size=1, max_size=3)
ASYNC = {"Prefer": "respond-async"}


def get_work_url(work_index):
    return f"https://example.org/works/{work_index}"


def make_bibtex(work_indexes):
    """Two works share a key, and odd ones bring a tag, a note and a subfolder."""
    extras = ", keywords = {imported}, annote = {An imported note}, groups = {Odd}"
    return "\n".join(
        f"@book{{key{index % 4}, author = {{{WORKS[index][0]}}}, title = {{{WORKS[index][1]}}}, "
        f"year = 2020, url = {{{get_work_url(index)}}}{extras * (index % 2)}}}"
        for index in sorted(work_indexes)
    )


def pick_by_index(values, index):
    values = list(values)
    return values[index % len(values)]


def run_due_jobs():
    """Without the periodic tasks, which would refresh recommendations after each step."""
    while job := Job.objects.exclude(name__startswith="recommend.").order_by("pk").first():
        jobs.run(job.pk)
        assert not Job.objects.exclude(error="").values_list("error")


def has_items(machine):
    return machine.state.items


def has_subfolders(machine):
    return machine.get_subfolder_ids()


class LibraryMachine(RuleBasedStateMachine):
    """The first user manages the community and stays in it. The others come and go."""

    def __init__(self, users, record_ids):
        super().__init__()
        self.users, self.record_ids = users, record_ids
        self.savepoint = transaction.savepoint_create()
        self.serial_numbers = count()
        self.contributions = set()
        self.imports = []
        self.merges = []
        self.item_ids_by_import = {}
        self.undone_item_ids = set()  # A later import of the same work may have taken them over.
        self.roles_by_root = {
            user.list("folders/")[0]["id"]: {user.id: "manager"} for user in users
        }
        self.community_id = users[0].folder("Community", kind="community", open=True)
        self.roles_by_root[self.community_id] = {users[0].id: "manager"}
        self.state = read_library_state()
        self.last_root_id = self.community_id
        self.has_written = False

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    def get_subfolder_ids(self):
        return [pk for pk, folder in self.state.folders.items() if folder.parent_id]

    def can_read(self, user, folder_id):
        return folder_id in self.state.get_readable_folder_ids(user.id, self.roles_by_root)

    def pick_actor(self, folder_id, index):
        """Mostly someone who can read the folder."""
        readers = [user for user in self.users if self.can_read(user, folder_id)]
        return pick_by_index(readers * 4 + self.users, index)

    def pick_folder(self, user, index):
        """Mostly one that `user` can read, and often the community."""
        readable_ids = [pk for pk in self.state.folders if self.can_read(user, pk)]
        return pick_by_index([self.community_id, *readable_ids] * 3 + [*self.state.folders], index)

    def pick_item(self, item_index, actor_index):
        item_id = pick_by_index(self.state.items, item_index)
        folder_id = self.state.items[item_id].folder_id
        return self.pick_actor(folder_id, actor_index), item_id, folder_id

    def send(self, user, method, route, body=None, folder_ids=(), headers=None):
        """Return the reply's JSON, or None for a refusal, which must change nothing."""
        is_hidden = not all(self.can_read(user, folder_id) for folder_id in folder_ids)
        if folder_ids:
            self.last_root_id = self.state.folders[folder_ids[-1]].root_id
        options = {} if body and "file" in body else {"content_type": "application/json"}
        request = getattr(user.api, method.lower())
        response = request(f"/api/v1/{route}", body or {}, headers=headers, **options)
        run_due_jobs()
        self.previous_state, self.state = self.state, read_library_state()
        event(f"{method} {route.rstrip('/0123456789').rpartition('/')[2]}", response.status_code)
        assert response.status_code < 500
        assert response.status_code == 404 or not is_hidden
        if response.status_code >= 400:
            assert self.state == self.previous_state, response.content
            return None
        self.has_written |= method != "GET"
        return response.json() if response.content else {}

    def get_added_item_ids(self):
        return self.state.items.keys() - self.previous_state.items.keys()

    def get_removed_item_ids(self):
        return self.previous_state.items.keys() - self.state.items.keys()

    @initialize()
    def join_and_import(self):
        for index in 1, 2:
            self.join_or_leave(index, "member")
        self.start_import(1, 0, {0, 2, 3}, is_previewed=False)

    @rule(actor_index=st.integers(1, 2), role=st.sampled_from(["member", "contributor"]))
    def join_or_leave(self, actor_index, role):
        user, roles = self.users[actor_index], self.roles_by_root[self.community_id]
        route = f"folders/{self.community_id}"
        if roles.pop(user.id, None):
            user.call("POST", f"{route}/leave/")
        else:
            user.call("POST", f"{route}/join/")
            self.users[0].call("PUT", f"{route}/members/{user.id}/", {"role": role})
            roles[user.id] = role
        self.has_written = True
        self.state = read_library_state()

    @rule(actor_index=INDEXES, folder_index=INDEXES, is_restricted=st.booleans())
    def create_folder(self, actor_index, folder_index, is_restricted):
        user = pick_by_index(self.users, actor_index)
        parent_id = self.pick_folder(user, folder_index)
        body = {"name": f"Folder {next(self.serial_numbers)}", "parent": parent_id}
        folder = self.send(user, "POST", "folders/", body, [parent_id])
        if folder and is_restricted:
            route = f"folders/{folder['id']}/restriction/"
            self.send(self.users[0], "PUT", route, {"admitted": [user.id]}, [folder["id"]])

    @rule(actor_index=INDEXES, folder_index=INDEXES, record_index=INDEXES)
    def save_record(self, actor_index, folder_index, record_index):
        user = pick_by_index(self.users, actor_index)
        folder_id = self.pick_folder(user, folder_index)
        body = {"record": pick_by_index(self.record_ids, record_index)}
        if item := self.send(user, "POST", f"folders/{folder_id}/items/", body, [folder_id]):
            assert self.state.items[item["id"]].folder_id == folder_id
            assert self.get_added_item_ids() <= {item["id"]}

    @precondition(has_items)
    @rule(item_index=INDEXES, actor_index=INDEXES)
    def add_contributions(self, item_index, actor_index):
        user, item_id, folder_id = self.pick_item(item_index, actor_index)
        tag = f"tag{next(self.serial_numbers)}"
        text = f"{MARKER} {tag}"
        route, tags = f"items/{item_id}/", [tag, *self.state.items[item_id].tags]
        if self.send(user, "PATCH", route, {"tags": tags}, [folder_id]):
            self.contributions.add(tag)
        if self.send(user, "POST", f"{route}annotations/", {"text": text}, [folder_id]):
            self.contributions.add(text)
        self.send(user, "PUT", f"{route}rating/", {"value": 1 + item_index % 5}, [folder_id])

    @precondition(has_items)
    @rule(item_index=INDEXES, actor_index=INDEXES)
    def correct_item(self, item_index, actor_index):
        user, item_id, folder_id = self.pick_item(item_index, actor_index)
        route = f"items/{item_id}/description/"
        if description := self.send(user, "GET", route, folder_ids=[folder_id]):
            title = f"{description['csl']['title']}, revision {next(self.serial_numbers)}"
            description["csl"] |= {"title": title, "type": "report"}
            if self.send(user, "PUT", route, description):
                assert user.call("GET", f"items/{item_id}/")["title"] == title

    @rule(actor_index=INDEXES, folder_index=INDEXES, works=WORK_SETS, is_previewed=st.booleans())
    def start_import(self, actor_index, folder_index, works, is_previewed):
        user = pick_by_index(self.users, actor_index)
        folder_id = self.pick_folder(user, folder_index)
        file = SimpleUploadedFile("library.bib", make_bibtex(works).encode())
        body = {"file": file, "preview": is_previewed}
        if job := self.send(user, "POST", f"folders/{folder_id}/imports/", body, [folder_id]):
            self.imports.append((user, f"imports/{job['id']}/"))
            self.check_import_counts(*self.imports[-1])

    def check_import_counts(self, user, route):
        counts = user.call("GET", route)["counts"]
        self.item_ids_by_import[route] = self.get_added_item_ids()
        assert counts.get("items_added", 0) == len(self.get_added_item_ids())
        assert not self.get_removed_item_ids()

    @precondition(lambda machine: machine.imports)
    @rule(import_index=INDEXES)
    def confirm_import(self, import_index):
        user, route = pick_by_index(self.imports, import_index)
        job = self.send(user, "GET", route)
        if self.send(user, "POST", route) and job["state"] == "preview":
            self.check_import_counts(user, route)

    @precondition(lambda machine: machine.imports)
    @rule(import_index=INDEXES)
    def undo_import(self, import_index):
        user, route = pick_by_index(self.imports, import_index)
        if self.send(user, "DELETE", route) is not None:
            self.undone_item_ids |= self.item_ids_by_import.get(route, set())
        if removed_ids := self.get_removed_item_ids():
            assert removed_ids <= self.undone_item_ids
            assert user.call("GET", route)["counts"]["items_removed"] == len(removed_ids)

    @rule(actor_index=INDEXES, works=WORK_SETS)
    def import_and_undo(self, actor_index, works):
        expected, import_count = self.state, len(self.imports)
        self.start_import(actor_index, actor_index // 3, works, is_previewed=False)
        if len(self.imports) > import_count:
            self.undo_import(import_count)
        assert self.state == expected

    @precondition(has_items)
    @rule(item_index=INDEXES, actor_index=INDEXES, target_index=INDEXES, is_move=st.booleans())
    def copy_or_move_item(self, item_index, actor_index, target_index, is_move):
        user, item_id, folder_id = self.pick_item(item_index, actor_index)
        target_id = self.pick_folder(user, target_index)
        route = f"folders/{target_id}/{'move' if is_move else 'copy'}-here/"
        body = {"items": [item_id], "confirm": True}
        if reply := self.send(user, "POST", route, body, [folder_id, target_id], ASYNC):
            item = self.state.items.get(item_id)
            has_moved = not item or item.folder_id != folder_id
            assert reply["item_count"] == (has_moved if is_move else len(self.get_added_item_ids()))

    @precondition(has_subfolders)
    @rule(folder_index=INDEXES, actor_index=INDEXES, target_index=INDEXES, is_move=st.booleans())
    def copy_or_move_folder(self, folder_index, actor_index, target_index, is_move):
        folder_id = pick_by_index(self.get_subfolder_ids(), folder_index)
        user = self.pick_actor(folder_id, actor_index)
        target_id = self.pick_folder(user, target_index)
        route = f"folders/{target_id}/{'move' if is_move else 'copy'}-here/"
        body = {"folders": [folder_id], "confirm": True}
        if not (reply := self.send(user, "POST", route, body, [folder_id, target_id], ASYNC)):
            return
        if is_move:
            assert self.state.folders[folder_id].parent_id == target_id
            assert self.state.items == self.previous_state.items
        else:
            assert reply["folder_count"] == len(self.state.folders) - len(
                self.previous_state.folders
            )
            assert reply["item_count"] == len(self.get_added_item_ids())

    @precondition(has_items)
    @rule(item_index=INDEXES, other_index=INDEXES, actor_index=INDEXES, is_undone=st.booleans())
    def merge_items(self, item_index, other_index, actor_index, is_undone):
        user, item_id, folder_id = self.pick_item(item_index, actor_index)
        items = self.state.items
        other_ids = [pk for pk in items if items[pk].folder_id == folder_id and pk != item_id]
        if not other_ids:
            return
        expected, route = self.state, f"folders/{folder_id}/duplicates/"
        pair = {"keeper": item_id, "double": pick_by_index(other_ids, other_index)}
        self.record_merge(user, pair)
        if reply := self.send(user, "POST", route, {"pairs": [pair], "merge": True}, [folder_id]):
            assert self.get_removed_item_ids() == {pair["double"]}
            self.merges.append((user, f"{route}{reply['results'][0]['id']}/"))
            if is_undone:
                self.undo_merge(len(self.merges) - 1)
                assert self.state == expected

    def record_merge(self, user, pair):
        """For subclasses: called before a merge is sent."""

    @precondition(lambda machine: machine.merges)
    @rule(merge_index=INDEXES)
    def undo_merge(self, merge_index):
        user, route = pick_by_index(self.merges, merge_index)
        self.send(user, "DELETE", route)
        assert not self.get_removed_item_ids()

    @precondition(has_items)
    @rule(item_index=INDEXES, actor_index=INDEXES, is_undone=st.booleans())
    def delete_item(self, item_index, actor_index, is_undone):
        user, item_id, folder_id = self.pick_item(item_index, actor_index)
        self.delete_and_restore(user, f"items/{item_id}/", folder_id, is_undone)

    @precondition(has_subfolders)
    @rule(folder_index=INDEXES, actor_index=INDEXES, is_undone=st.booleans())
    def delete_folder(self, folder_index, actor_index, is_undone):
        folder_id = pick_by_index(self.get_subfolder_ids(), folder_index)
        user = self.pick_actor(folder_id, actor_index)
        self.delete_and_restore(user, f"folders/{folder_id}/", folder_id, is_undone)

    def delete_and_restore(self, user, route, folder_id, is_undone):
        expected = self.state
        if self.send(user, "DELETE", route, folder_ids=[folder_id]) is not None and is_undone:
            self.send(user, "POST", f"trash/{user.list('trash/')[0]['id']}/")
            assert self.state == expected

    @rule(actor_index=INDEXES, entry_index=INDEXES)
    def restore_entry(self, actor_index, entry_index):
        user = pick_by_index(self.users, actor_index)
        if entries := user.list("trash/", limit=100):
            self.send(user, "POST", f"trash/{pick_by_index(entries, entry_index)['id']}/")
            assert not self.get_removed_item_ids()

    @invariant()
    def check_state_after_writes(self):
        if self.has_written:
            self.check_state()
        self.has_written = False

    def check_state(self):
        self.check_that_contributions_are_live_or_restorable()
        self.check_that_users_read_what_the_model_allows()

    def check_that_contributions_are_live_or_restorable(self):
        if self.contributions <= self.state.get_texts():
            return
        savepoint = transaction.savepoint_create()
        for user in self.users[1:]:  # What a user deleted in private is theirs alone to restore.
            user.call("POST", f"folders/{self.community_id}/join/")
            route = f"folders/{self.community_id}/members/{user.id}/"
            self.users[0].call("PUT", route, {"role": "manager"})
        while not self.contributions <= read_library_state().get_texts():
            statuses = [
                user.status("POST", f"trash/{entry['id']}/")
                for user in self.users
                for entry in user.list("trash/", limit=100)
            ]
            assert 204 in statuses, self.contributions - read_library_state().get_texts()
        transaction.savepoint_rollback(savepoint)

    def check_that_users_read_what_the_model_allows(self):
        for user in self.users:
            folder_ids = self.state.get_readable_folder_ids(user.id, self.roles_by_root)
            assert {folder["id"] for folder in user.list("folders/", limit=100)} == folder_ids
            items = [item for item in self.state.items.values() if item.folder_id in folder_ids]
            expected = [text for item in items for text in item.annotations if MARKER in text]
            assert len(user.list("search/", q=MARKER, limit=100)) == len(expected)

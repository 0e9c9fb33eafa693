"""Adds to the library machine: whatever shows a work in a tree shows one description and key."""

import html
from collections import defaultdict

from bibliography.formats import writing
from tests.state_machines.library_machine import LibraryMachine, pick_by_index
from tests.support.bibliographies import exported
from tests.support.references import get_link_text, parse_entries


def summarize_description(csl):
    return csl["URL"], csl["type"], csl["title"], tuple(name["family"] for name in csl["author"])


def read_entries(text):
    """The set of (key, summary) in an exported file."""
    entries = parse_entries(text)
    assert len({entry.key for entry in entries}) == len(entries)
    return {(entry.key, summarize_description(entry.csl)) for entry in entries}


class ReferenceMachine(LibraryMachine):
    def __init__(self, users, record_ids):
        super().__init__(users, record_ids)
        self.urls_by_key = defaultdict(dict)  # By root id: the work that each key first had.
        self.merged_urls = set()

    def record_merge(self, user, pair):
        """Keys pass between merged works, so those are exempt from the check of keys."""
        for item_id in pair.values():
            if (
                response := user.attempt("GET", f"items/{item_id}/description/")
            ).status_code == 200:
                self.merged_urls.add(response.json()["csl"]["URL"])

    def check_state(self):
        super().check_state()
        self.check_that_pages_exports_and_the_link_agree()

    def check_that_pages_exports_and_the_link_agree(self):
        root_id, state = self.last_root_id, self.state
        item_ids = [
            pk
            for pk, item in state.items.items()
            if state.folders[item.folder_id].root_id == root_id
        ]
        if not item_ids:
            return
        manager = next(user for user in self.users if user.id in self.roles_by_root[root_id])
        descriptions = {
            pk: manager.call("GET", f"items/{pk}/description/")["csl"] for pk in item_ids
        }
        shown = {(csl["citation-key"], summarize_description(csl)) for csl in descriptions.values()}

        exports = {}
        for format_name in writing.FORMATS:
            exports[format_name] = read_entries(
                exported(manager, root_id, format_name, subfolders=True)
            )
        linked = read_entries(get_link_text(manager, root_id))
        assert linked == exports.pop("bibtex")
        assert all(entries == shown for entries in exports.values()), (shown, exports)
        # BibTeX repeats a description under each further key that a manuscript may cite.
        assert shown <= linked
        assert {summary for _, summary in linked} == {summary for _, summary in shown}

        item_id = pick_by_index(item_ids, next(self.serial_numbers))
        title = descriptions[item_id]["title"]
        assert html.escape(title) in manager.sees(f"/items/{item_id}/")
        assert title in manager.call("GET", f"items/{item_id}/citations/", style="apa")["apa"]
        self.check_that_keys_stay(root_id, linked)

    def check_that_keys_stay(self, root_id, linked):
        urls_by_key = {key: summary[0] for key, summary in linked}
        for key, url in self.urls_by_key[root_id].items():
            if url not in self.merged_urls:
                is_live = url in urls_by_key.values()
                assert urls_by_key.get(key) == (url if is_live else None), key
        self.urls_by_key[root_id] = urls_by_key | self.urls_by_key[root_id]

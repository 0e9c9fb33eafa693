from importlib import import_module

from django.apps import apps

from communities.models import Note
from folders.models import Annotation, Item
from portal import search_text
from tests.support.portal import work

ONLY_EMBEDDED = True
migration = import_module("search.migrations.0001_refresh_search_text")


def test_text_stored_by_the_first_release_gains_its_variants(owner, project, monkeypatch):
    tables = [table._replace(batch_size=1) for table in search_text.TABLES]
    monkeypatch.setattr(search_text, "TABLES", tables)
    text = "Summarisation in C++"
    item_ids = [owner.link(project, text) for _ in range(2)]
    owner.annotate(item_ids[0], text)
    owner.thread(project, text)
    for model in Item, Annotation, Note:
        model.objects.update(search_text=" summaris in c | summarisation ")
    assert len(owner.list("search/", q="summarisation")) == 4
    assert owner.list("search/", q="C++") == []

    migration.enqueue_refresh(apps, None)
    work()
    assert len(owner.list("search/", q="summarization C++")) == 4

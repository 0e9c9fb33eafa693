"""Enqueues the job that adds spelling variants to the stored `search_text` columns."""

from typing import Any

from django.db import migrations


def enqueue_refresh(apps: Any, schema_editor: Any) -> None:
    models = [apps.get_model(label) for label in ("folders.Item", "communities.Note")]
    if any(model._base_manager.exists() for model in models):
        apps.get_model("core.Job").objects.get_or_create(
            name="portal.refresh_search_text", arguments="[0, 0]", defaults={"queue": "batch"}
        )


class Migration(migrations.Migration):
    dependencies = [
        ("communities", "0001_initial"),
        ("core", "0001_initial"),
        ("folders", "0001_initial"),
    ]

    operations = [migrations.RunPython(enqueue_refresh, migrations.RunPython.noop)]

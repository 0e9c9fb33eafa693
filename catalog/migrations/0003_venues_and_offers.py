from typing import Any

from django.db import migrations, models
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce


def copy_venues(apps: Any, schema_editor: Any) -> None:
    records = apps.get_model("catalog", "Record").objects.filter(csl__has_key="container-title")
    records.update(
        venue=Coalesce(
            KT("csl__container-title"), models.Value(""), output_field=models.TextField()
        )
    )


def stop_offering_archives(apps: Any, schema_editor: Any) -> None:
    """0.1.0 set `is_offered` by default, so a stored True does not prove an admin's consent."""
    apps.get_model("catalog", "Archive").objects.filter(removed_at=None).update(is_offered=False)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_record_publication")]

    operations = [
        migrations.RunPython(copy_venues, migrations.RunPython.noop),
        migrations.RunPython(stop_offering_archives, migrations.RunPython.noop),
    ]

from typing import Any

from django.db import migrations

from harvest.addresses import redact_text, redact_url


def redact_credentials(apps: Any, schema_editor: Any) -> None:
    for proposal in apps.get_model("harvest", "Proposal").objects.all():
        proposal.url = redact_url(proposal.url)[:1000]
        proposal.save(update_fields=["url"])
    for run in apps.get_model("harvest", "Run").objects.exclude(error="").select_related("source"):
        run.error = redact_text(run.error, run.source.url)
        run.save(update_fields=["error"])


class Migration(migrations.Migration):
    dependencies = [("harvest", "0002_scope_and_empty_sets")]

    operations = [migrations.RunPython(redact_credentials, migrations.RunPython.noop)]

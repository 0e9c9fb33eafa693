from typing import Any

from django.db import migrations


def revoke_suspended_credentials(apps: Any, schema_editor: Any) -> None:
    """0.1.0 kept a suspended account's sessions and tokens, which reinstating would reactivate."""
    apps.get_model("accounts", "User").objects.filter(is_active=False).update(session_generation=1)
    apps.get_model("accounts", "ApiToken").objects.filter(user__is_active=False).delete()


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_session_generation_and_mailed_links")]

    operations = [migrations.RunPython(revoke_suspended_credentials, migrations.RunPython.noop)]

"""Replace queued mail that holds a secret link with the ids from which it is composed later."""

import re
from typing import Any

from django.core.signing import b64_decode
from django.db import migrations


def remove_links(apps: Any, schema_editor: Any) -> None:
    mail_model = apps.get_model("core", "Mail")
    composer_names = {
        "Invitation": "account invitation",
        "Password reset": "password reset",
        "Address confirmation": "address confirmation",
    }
    seen = set()
    for mail in mail_model.objects.filter(kind__in=composer_names, state="waiting").order_by("-pk"):
        if "text" not in mail.content:
            continue
        target_id = _find_targets(apps, mail).values_list("pk", flat=True).first()
        if target_id and (mail.kind, target_id) not in seen:
            mail.content = {"composer": composer_names[mail.kind], "ids": [target_id]}
        else:  # Its link was revoked, or a later message replaces it.
            mail.content = {}
            mail.state = "expired"
        seen.add((mail.kind, target_id))
        mail.save()


def _find_targets(apps: Any, mail: Any) -> Any:
    if mail.kind == "Invitation":
        links = apps.get_model("accounts", "OneTimeLink").objects
        return links.filter(purpose="invitation", email__iexact=mail.recipient)
    if mail.kind == "Password reset":
        return apps.get_model("accounts", "User").objects.filter(email__iexact=mail.recipient)
    # Several accounts can claim one unconfirmed address. The signed key starts with the row's id.
    match = re.search(r"/confirm-email/([\w-]+)", mail.content["text"])
    address_id = int(b64_decode(match[1].encode())) if match else 0
    addresses = apps.get_model("account", "EmailAddress").objects
    return addresses.filter(pk=address_id, email__iexact=mail.recipient)


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0002_cache_table"),
        ("accounts", "0001_initial"),
        ("account", "0001_initial"),
    ]
    operations = [migrations.RunPython(remove_links, migrations.RunPython.noop)]

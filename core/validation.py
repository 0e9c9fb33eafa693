from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.text import capfirst
from django.utils.translation import gettext

from core.errors import EditConflict, Refused
from core.templatetags.translating import word


def check(instance: models.Model) -> None:
    """Hold a row to its model's rules, for callers that came through no form."""
    for field in instance._meta.fields:
        value = getattr(instance, field.attname)
        if not isinstance(value, str):
            continue
        facts = {"field": word(str(field.verbose_name)), "most": f"{field.max_length or 0:,}"}
        if "\0" in value:
            raise Refused(gettext("The %(field)s holds a null character.") % facts)
        if field.max_length and len(value) > field.max_length:
            raise Refused(gettext("The %(field)s can have at most %(most)s characters.") % facts)
    unchecked = [f.name for f in instance._meta.fields if f.is_relation or (f.null and not f.blank)]
    try:
        instance.full_clean(unchecked, validate_unique=False, validate_constraints=False)
    except ValidationError as error:
        name, problems = next(iter(error.message_dict.items()))
        labels = {field.name: word(str(field.verbose_name)) for field in instance._meta.fields}
        label = f"{capfirst(labels[name])}: " if name in labels else ""
        raise Refused(label + problems[0]) from None


def revise(instance: Any, version: int | None, **texts: str) -> bool:
    """Set texts that were edited starting from `version`, and tell whether any differs.

    The caller holds a lock, and saves.
    """
    tidied = {name: tidy(text) for name, text in texts.items()}
    changed = {name: text for name, text in tidied.items() if text != getattr(instance, name)}
    if not changed:
        return False
    if version != instance.version:
        raise EditConflict(
            changed, {name: getattr(instance, name) for name in changed}, instance.version
        )
    for name, text in changed.items():
        setattr(instance, name, text)
    instance.version += 1
    check(instance)
    return True


def tidy(text: str) -> str:
    """Typed text with one kind of line break, whichever client sent it."""
    return text.replace("\r\n", "\n").strip()

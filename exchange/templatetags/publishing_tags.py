from django import template

from exchange import public_records
from folders.models import Folder

register = template.Library()


@register.simple_tag
def get_withheld_works(folder: Folder) -> public_records.WithheldWorks:
    return public_records.get_withheld_works(folder.items.all())


@register.simple_tag
def has_unoffered_archives() -> bool:
    return public_records.get_unoffered_archives().exists()

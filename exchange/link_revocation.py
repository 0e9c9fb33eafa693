from django.db.models import QuerySet

from exchange.models import Alert, BibLink
from folders.models import Folder, Item


def revoke_links(folders: QuerySet[Folder], items: QuerySet[Item]) -> int:
    """Revoke the .bib links of `folders` and the feeds of `items`, and return their number."""
    link_count, _ = BibLink.objects.filter(folder__in=folders).delete()
    feeds = Alert.objects.filter(item__in=items).exclude(feed_key="")
    return link_count + feeds.update(feed_key="")

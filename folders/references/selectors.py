from django.db.models import Exists, OuterRef, Prefetch, Q

from accounts.models import User
from catalog.models import Record
from folders import policy
from folders.models import Annotation, Item, Tag

MAX_RELATED_ITEMS = 50


def get_related_items(user: User, item: Item) -> list[Item]:
    """Return the other items of the same work that `user` may read, in any tree.

    Only those with a rating, an annotation or a tag are returned, and those are prefetched.
    """
    if not item.record:
        return []
    work_key = item.record.work_key
    same_records = Record.objects.filter(Q(pk=work_key) | Q(work=work_key)).values("pk")
    is_same_work = Q(record__in=same_records)
    if item.reference_id:
        is_same_work |= Q(reference=item.reference_id)
    has_contents = (
        Q(rating_count__gt=0)
        | Exists(Annotation.objects.filter(item=OuterRef("pk")))
        | Exists(Tag.objects.filter(item=OuterRef("pk")))
    )
    annotations = Annotation.objects.select_related("created_by").order_by("pk")
    related = policy.items(user).filter(is_same_work, has_contents).exclude(pk=item.pk)
    loaded = related.select_related("folder__root").prefetch_related(
        "tags", Prefetch("annotations", annotations)
    )
    return list(loaded.order_by("pk")[:MAX_RELATED_ITEMS])

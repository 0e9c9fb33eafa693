"""Whose folders may shape whose recommendations."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from folders import policy
from folders.models import Folder, Item


def public() -> QuerySet[Folder]:
    """The folders whose owners or managers let them count for others. Restricted ones never do."""
    allowed = (
        Q(root__home_of__discoverable=True, root__home_of__is_active=True)
        | Q(root__is_open=True)
        | Q(root__is_sample=True)
        | Q(root__shapes_recommendations=True)
    )
    return Folder.objects.filter(allowed, ~Exists(policy.gates()))


def counting_for(target: Folder) -> QuerySet[Folder]:
    """The public folders and, for a private one, its owner's others."""
    own = Q(pk__in=[]) if target.is_shared else Q(root=target.root_id)
    return Folder.objects.filter(Exists(public().filter(pk=OuterRef("pk"))) | own).exclude(
        pk=target.pk
    )


def recommendable_users() -> QuerySet[User]:
    return User.objects.filter(
        Q(is_active=True) | Q(is_sample=True), discoverable=True, is_approved=True
    )


def holds_real_records(folder: Folder) -> bool:
    """Sample data never reaches such a folder."""
    return Item.objects.filter(folder=folder, record__archive__is_sample=False).exists()

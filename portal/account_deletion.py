"""Account deletion: one short transaction anonymizes the account, and batches delete its rows."""

import time
from collections.abc import Iterator

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.db.models import SET_NULL, ForeignObjectRel
from django.utils.translation import gettext

from accounts import credentials, services
from accounts.models import OneTimeLink, User
from communities import membership, mentions
from communities.models import Invitation, Mention, Notification
from core import jobs
from core.errors import Refused
from core.models import Mail
from exchange.models import Import
from folders import events, purging
from folders.models import Deletion, Folder
from mining import own_searches
from search import collections

INLINE_SECONDS = 1.0  # Enough for most accounts, whose deletion then needs no worker.
UPDATE_BATCH_SIZE = 1000


def delete_account(user: User, email: str) -> None:
    """Delete the private folders. Contributions to shared folders stay, without the name."""
    if email.strip().lower() != user.email:
        raise Refused(gettext("Type your own e-mail address to confirm."))
    _close_account(user)
    deadline = time.monotonic() + INLINE_SECONDS
    for _ in _iterate_deletion_batches(user.pk):
        if time.monotonic() >= deadline:
            break


@jobs.task("portal.delete_account", jobs.BATCH)
def finish_account_deletion(user_id: int) -> None:
    for _ in _iterate_deletion_batches(user_id):
        jobs.yield_to_waiting_jobs()


@events.changing()
def _close_account(user: User) -> None:
    """Remove the credentials, the profile and the home folder, and free the address."""
    admin_ids = set(services.lock_active_admins().values_list("pk", flat=True))
    if admin_ids == {user.pk}:
        raise Refused(gettext("You are the portal's only admin. Make someone else an admin first."))
    credentials.revoke_credentials(user)
    for account_model in EmailAddress, SocialAccount:
        account_model.objects.filter(user=user).delete()
    Mail.objects.filter(recipient=user.email).delete()
    Notification.objects.filter(detail=user.email).delete()
    OneTimeLink.objects.filter(email=user.email).delete()
    Invitation.objects.filter_invitee(user).delete()
    # These belong to a group or to the portal, and outlive their creator.
    Invitation.objects.filter(invited_by=user).update(invited_by=None)
    Import.objects.filter(created_by=user, folder=None).update(created_by=None)
    collections.release_shared_collections(user)
    for home in Folder.with_trash.filter(home_of=user):
        purging.purge_tree(home)
    tombstone = User(
        pk=user.pk, email=f"{user.pk}@deleted.invalid", is_active=False, is_deleted=True
    )
    tombstone.set_unusable_password()
    tombstone.save()
    finish_account_deletion.enqueue(user.pk)


def _iterate_deletion_batches(user_id: int) -> Iterator[object]:
    """Yield after each transaction. Safe to restart, and to run in two processes at once."""
    if not (user := User.objects.filter(pk=user_id, is_deleted=True).first()):
        return
    while _leave_next_group(user):
        yield None
    while _erase_next_mention(user):
        yield None
    while _purge_next_private_trash_entry(user):
        yield None
    own_searches.forget(user)
    yield from _iterate_unlink_batches(user)
    yield from purging.iterate_delete_batches(User.objects.filter(pk=user.pk))


@events.changing()
def _leave_next_group(user: User) -> bool:
    if not (root := Folder.with_trash.filter(memberships__user=user).first()):
        return False
    if membership.is_last_member(user, root):
        purging.purge_tree(root)
    elif root.trash_id:
        root.memberships.filter(user=user).delete()
    else:
        membership.leave(user, root.pk)
    return True


@events.changing()
def _erase_next_mention(user: User) -> bool:
    if mention := Mention.objects.filter(user=user).first():
        mentions.erase_mention(mention)
    return mention is not None


@events.changing()
def _purge_next_private_trash_entry(user: User) -> bool:
    """What was deleted from a private folder stays private when that folder moves to a group."""
    entries = Deletion.objects.filter(
        deleted_by=user, was_private=True, is_purged=False, folder__root__trash=None
    )
    if entry := entries.first():
        entries.filter(pk=entry.pk).update(is_purged=True)
        purging.delete_purged_entry.enqueue(entry.pk)
    return entry is not None


def _iterate_unlink_batches(user: User) -> Iterator[None]:
    """Apply the SET_NULL rules, which `delete` would do for all rows in one transaction."""
    for relation in User._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and relation.on_delete is SET_NULL:
            field_name = relation.field.name
            rows = relation.field.model._base_manager.filter(**{field_name: user})
            while ids := list(rows.values_list("pk", flat=True)[:UPDATE_BATCH_SIZE]):
                with events.changing():
                    rows.filter(pk__in=ids).update(**{field_name: None})
                yield

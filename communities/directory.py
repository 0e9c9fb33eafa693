"""The list of communities and projects, which shows names and descriptions but never contents."""

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils.translation import gettext

from accounts.models import User
from communities import membership
from core.errors import NeedsConfirmation, Refused
from core.text import words
from core.validation import check
from folders import events
from folders.models import Event, Folder, Membership
from folders.policy import Action

ACCESS_FIELDS = "is_open", "is_listed", "joiner_role", "shapes_recommendations"


def listed(viewer: User, text: str = "") -> QuerySet[Folder]:
    found = Folder.objects.filter(parent=None, is_listed=True)
    if typed := words(text):
        # Folded in Python: SQLite ignores case only in ASCII, and neither database ignores accents.
        texts = found.values_list("pk", "name", "description")
        folded = {pk: " ".join(words(f"{name} {about}")) for pk, name, about in texts}
        found = found.filter(pk__in=[pk for pk in folded if all(w in folded[pk] for w in typed)])
    own = Membership.objects.filter(root=OuterRef("pk"), user=viewer)
    found = found.annotate(member_count=Count("memberships"), is_joined=Exists(own))
    return found.order_by("-member_count", "name", "pk")


@events.changing()
def configure(actor: User, folder_id: int, *, confirm: bool = False, **choices: object) -> bool:
    """Set any of `ACCESS_FIELDS`, and return whether a value changed."""
    root = membership.shared_root(actor, folder_id, Action.MANAGE)
    was_open = root.is_open
    previous = {name: getattr(root, name) for name in ACCESS_FIELDS}
    for name, value in choices.items():
        setattr(root, name, value)
    if root.is_open and root.kind != Folder.Kind.COMMUNITY:
        raise Refused(gettext("Only a community can be open."))
    check(root)
    if root.is_open and not was_open and not confirm:
        raise NeedsConfirmation(
            gettext(
                "Anyone with an account will be able to join “%(group)s”, and then read its "
                "folders, annotations and forums."
            )
            % {"group": root}
        )
    root.is_listed |= root.is_open
    is_changed = any(getattr(root, name) != value for name, value in previous.items())
    if is_changed:
        root.save(update_fields=ACCESS_FIELDS)
        events.log(actor, Event.Verb.CHANGED, root, noun="folder")
    return is_changed

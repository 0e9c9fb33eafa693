"""@mentions: a full name or first name that only one reader of the folder has, or `Name #id`."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.utils.text import get_text_list
from django.utils.translation import gettext

from accounts.models import User
from communities import mention_syntax
from communities.models import Mention, Note
from core import mail
from core.text import fold
from folders import policy
from folders.models import Folder
from search.sql import searchable

MAX_MENTIONS = 50
MAX_WARNINGS = 5


@dataclass
class MentionMatches:
    """The mentions in a text, by their spelling including the @."""

    unique: dict[str, User] = field(default_factory=dict)
    ambiguous: dict[str, list[User]] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)


def update(note: Note) -> list[str]:
    """Notify those whom the note names for the first time. Return warnings for its author."""
    matches = _match_mentions(note) if "@" in note.text else MentionMatches()
    notified_ids = set(note.mentions.values_list("user", flat=True))
    note.mentions.all().delete()
    for spelling, user in list(matches.unique.items())[:MAX_MENTIONS]:
        Mention.objects.create(note=note, user=user, spelling=spelling)
        if user.pk not in notified_ids and user.pk != note.created_by_id and user.is_active:
            letter.post(user.email, note.pk, user.pk)
    return _build_warnings(matches)


def get_completions(user: User, folder: Folder) -> list[dict[str, str]]:
    """For each other reader of `folder`, a `handle` that mentions only them."""
    readers = list(policy.readers(folder).order_by("full_name", "pk"))
    name_counts = Counter(name for reader in readers for name in {*map(fold, _get_names(reader))})
    return [
        {
            "handle": str(reader) if name_counts[fold(str(reader))] == 1 else _get_handle(reader),
            "affiliation": reader.affiliation,
        }
        for reader in readers
        if reader != user
    ]


def erase_mention(mention: Mention) -> None:
    """Delete `mention`, and replace the name in its note."""
    note = Note.with_trash.get(pk=mention.note_id)
    # The other mentions take part in matching, or "@Lena" would also match in "@Lena Berg".
    names = [spelling[1:] for spelling in note.mentions.values_list("spelling", flat=True)]
    replacement = "@" + gettext("former member")
    note.text = mention_syntax.replace(
        note.text,
        names,
        lambda spelling, name: (
            replacement if fold(name) == fold(mention.spelling[1:]) else spelling
        ),
    )
    note.search_text = searchable(note.title, note.text)
    note.save(update_fields=["text", "search_text"])
    mention.delete()


def _get_names(user: User) -> list[str]:
    return [str(user), *str(user).split()[:1]]


def _get_handle(user: User) -> str:
    return f"{user} #{user.pk}"


def _match_mentions(note: Note) -> MentionMatches:
    users_by_name: dict[str, set[User]] = defaultdict(set)
    names = set()
    for reader in policy.readers(note.folder):
        for name in *_get_names(reader), _get_handle(reader):
            users_by_name[fold(name)].add(reader)
            names.add(name)
    matches = MentionMatches()

    def record_mention(spelling: str, name: str) -> str:
        users = users_by_name[fold(name)]
        # An author who shares a name with one other reader means that reader.
        candidates = [user for user in users if user.pk != note.created_by_id] or list(users)
        if len(candidates) == 1:
            matches.unique[spelling] = candidates[0]
        else:
            matches.ambiguous[spelling] = sorted(candidates, key=_get_handle)
        return "#"

    # Only names that occur in the text go into the pattern, which keeps a large group's short.
    folded_text = fold(note.text)
    occurring_names = [name for name in names if fold(name) in folded_text]
    remainder = mention_syntax.replace(note.text, occurring_names, record_mention)
    matches.unknown = mention_syntax.find_mention_candidates(remainder)
    return matches


def _build_warnings(matches: MentionMatches) -> list[str]:
    warnings = []
    if len(matches.unique) > MAX_MENTIONS:
        message = gettext("Only the first %(max_count)s mentions in a note notify anyone.")
        warnings.append(message % {"max_count": MAX_MENTIONS})
    for spelling, users in matches.ambiguous.items():
        name_counts = Counter(fold(str(user)) for user in users)
        handles = [
            f"@{user}"
            if name_counts[fold(str(user))] == 1 and fold(str(user)) != fold(spelling[1:])
            else f"@{_get_handle(user)}"
            for user in users[:MAX_WARNINGS]
        ]
        message = gettext(
            "“%(mention)s” matches %(count)s people, so it notified nobody. "
            "Edit your note, and write %(handles)s."
        )
        choices = get_text_list(handles, gettext("or"))
        warnings.append(message % {"mention": spelling, "count": len(users), "handles": choices})
    message = gettext("“%(mention)s” matches no reader of this folder, so it notified nobody.")
    warnings += [message % {"mention": spelling[:60]} for spelling in matches.unknown]
    return warnings[:MAX_WARNINGS]


@mail.composer("mention")
def letter(note_id: int, user_id: int) -> mail.Composed | None:
    note = Note.objects.filter(pk=note_id, mentions__user=user_id).first()
    user = note and policy.readers(note.folder).filter(pk=user_id, is_active=True).first()
    if not (note and user) or note.folder.trash_id:
        return None
    return mail.Composed(user.email, mail.compose("mention", note=note))

"""Portal communities that are made from a vocabulary, and whose texts follow the hidden terms."""

from typing import NamedTuple

from django.db.models import F, Q
from django.utils.translation import gettext

from accounts.models import User
from core.errors import Refused
from folders import events, items, tree
from folders.models import Event, Folder, Item
from mining.hidden_terms import REDACTION, HiddenTermFilter
from mining.models import MinedCommunity, Vocabulary
from mining.suggesting import as_query
from search.query import MAX_LENGTH

MAX_QUERY_TERMS = 30
QUERY_OPERATOR = " OR "


class _Texts(NamedTuple):
    name: str
    description: str
    query: str


def create_community(actor: User, vocabulary_id: int) -> Folder:
    """An open community with a saved search for any of the terms. The caller holds the lock."""
    vocabulary = Vocabulary.objects.get(pk=vocabulary_id)
    term_filter = HiddenTermFilter()
    terms = term_filter.filter_terms(term for term, _ in vocabulary.terms)[:MAX_QUERY_TERMS]
    if not terms:
        raise Refused(gettext("All of this vocabulary's terms are hidden."))
    texts = _generate_texts(terms)
    name = term_filter.filter_vocabularies([vocabulary])[0].name or texts.name
    folder = tree.create(actor, name, Folder.Kind.COMMUNITY, None, texts.description, is_open=True)
    item = items.save_query(actor, folder.pk, texts.query, gettext("Records on its vocabulary"))
    MinedCommunity.objects.create(folder=folder, saved_search=item, terms=terms, shown_terms=terms)
    Vocabulary.objects.filter(pk=vocabulary_id).update(community=folder)
    return folder


def apply_hidden_terms() -> None:
    """Remove hidden terms from each community's texts, and restore those that show again."""
    term_filter = HiddenTermFilter()
    for community in MinedCommunity.objects.all():
        if term_filter.filter_terms(community.terms) != community.shown_terms:
            _rewrite_community(community.pk)


@events.changing()
def _rewrite_community(community_id: int) -> None:
    if not (community := MinedCommunity.objects.filter(pk=community_id).first()):
        return
    term_filter = HiddenTermFilter()
    shown_terms = term_filter.filter_terms(community.terms)
    old, new = _generate_texts(community.shown_terms), _generate_texts(shown_terms)

    def rewrite_text(text: str) -> str:
        """Generated text is generated again. Text that someone edited is only redacted."""
        replacements = {old.name: new.name, old.description: new.description}
        return replacements.get(text) or term_filter.redact_text(text, community.terms)

    folder = community.folder
    Folder.with_trash.filter(pk=folder.pk).update(
        name=rewrite_text(folder.name),
        description=rewrite_text(folder.description),
        version=F("version") + 1,
    )
    history = Event.objects.filter(folder=folder, url=folder.get_absolute_url())
    for subject in set(history.values_list("subject", flat=True)):
        history.filter(subject=subject).update(subject=rewrite_text(subject))
    if (new_name := rewrite_text(folder.name)) != folder.name:
        Event.objects.filter(place=folder.name).update(place=new_name)  # Moves from or to it.
    hidden_clauses = {as_query(term) for term in community.terms if term_filter.is_hidden(term)}
    original_or_copy = Q(pk=community.saved_search_id)
    if QUERY_OPERATOR in old.query:  # Anyone could have typed a query of one term.
        original_or_copy |= Q(query=old.query, title=gettext("Records on its vocabulary"))
    for item in Item.with_trash.filter(original_or_copy):
        clauses = [part for part in item.query.split(QUERY_OPERATOR) if part not in hidden_clauses]
        edited_query = term_filter.redact_text(QUERY_OPERATOR.join(clauses), community.terms)
        item.query = new.query if item.query == old.query else edited_query
        item.search_text = items.search_text(item, item.tags.values_list("name", flat=True))
        item.version += 1
        item.save(update_fields=["query", "search_text", "version"])
    community.shown_terms = shown_terms
    community.save(update_fields=["shown_terms"])


def _generate_texts(terms: list[str]) -> _Texts:
    clauses = [*map(as_query, terms)]
    while len(query := QUERY_OPERATOR.join(clauses)) > MAX_LENGTH:
        clauses.pop()
    description = gettext("For people who search for %(terms)s.") % {
        "terms": ", ".join(terms[:8]) or REDACTION
    }
    return _Texts(", ".join(terms[:3])[:200].strip() or REDACTION, description[:2000], query)

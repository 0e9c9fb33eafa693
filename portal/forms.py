from typing import Any
from urllib.parse import urlencode

from django import forms
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy

from accounts.models import User
from catalog.selectors import archives
from search import collections, facets, syntax
from search.syntax import Expression, Group, Negation, Term


def _completed(name: str) -> forms.TextInput:
    asks = {"hx-get": reverse_lazy("complete"), "hx-trigger": "input changed delay:150ms"}
    return forms.TextInput(
        {**asks, "hx-target": f"#{name}s", "list": f"{name}s", "autocomplete": "off"}
    )


class AdvancedForm(forms.Form):
    """Builds a query's syntax tree. The results page shows it in the search box's language."""

    every = forms.CharField(label=gettext_lazy("All of these words"), required=False)
    phrase = forms.CharField(label=gettext_lazy("This exact phrase"), required=False)
    some = forms.CharField(label=gettext_lazy("Any of these words"), required=False)
    none = forms.CharField(label=gettext_lazy("None of these words"), required=False)
    title = forms.CharField(label=gettext_lazy("In the title"), required=False)
    creator = forms.CharField(
        label=gettext_lazy("Creator"), required=False, widget=_completed("creator")
    )
    subject = forms.CharField(
        label=gettext_lazy("Subject"), required=False, widget=_completed("subject")
    )
    venue = forms.CharField(label=gettext_lazy("Venue"), required=False, widget=_completed("venue"))
    doi = forms.CharField(label=gettext_lazy("DOI, arXiv id or ISBN"), required=False)
    first = forms.IntegerField(
        label=gettext_lazy("From the year"), required=False, min_value=0, max_value=9999
    )
    last = forms.IntegerField(
        label=gettext_lazy("To the year"), required=False, min_value=0, max_value=9999
    )
    collection = forms.MultipleChoiceField(
        label=gettext_lazy("In these collections"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data)
        self.fields["collection"].choices = collections.visible(user).values_list("pk", "name")  # type: ignore[attr-defined]

    def build_query_string(self) -> str:
        """Raises Refused if the fields together exceed the limits of a query."""
        expression = self._build_expression()
        text = syntax.format_expression(expression) if expression else ""
        syntax.parse_expression(text)
        return urlencode({"q": text, "collection": self.cleaned_data["collection"]}, doseq=True)

    def _build_expression(self) -> Expression | None:
        values = self.cleaned_data
        excluded = _parse_alternatives(values["none"])
        has_years = values["first"] is not None or values["last"] is not None
        years = "..".join(
            "" if values[end] is None else str(values[end]) for end in ("first", "last")
        )
        parts = [
            *_split_conjunction(syntax.parse_expression(values["every"])),
            syntax.create_phrase(syntax.ANY, values["phrase"]),
            syntax.combine_expressions("OR", _parse_alternatives(values["some"])),
            # A minus in this field repeats what the field means.
            *(part if isinstance(part, Negation) else Negation(part) for part in excluded),
            *_split_conjunction(syntax.parse_expression(values["title"], syntax.TITLE)),
            syntax.create_phrase(syntax.AUTHOR, values["creator"]),
            syntax.create_phrase(syntax.SUBJECT, values["subject"]),
            syntax.create_phrase(syntax.VENUE, values["venue"]),
            syntax.parse_expression(values["doi"]),
            Term(syntax.YEAR, years) if has_years else None,
        ]
        return syntax.combine_expressions("AND", parts)


def _split_conjunction(expression: Expression | None) -> list[Expression]:
    if isinstance(expression, Group) and expression.operator == "AND":
        return list(expression.parts)
    return [expression] if expression else []


def _parse_alternatives(text: str) -> list[Expression]:
    """The words, phrases and bracketed groups of `text`, whether or not OR stands between them."""
    expression = syntax.parse_expression(text)
    is_disjunction = isinstance(expression, Group) and expression.operator == "OR"
    parts = expression.parts if isinstance(expression, Group) and is_disjunction else [expression]
    return [operand for part in parts for operand in _split_conjunction(part)]


class CollectionForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=100)
    description = forms.CharField(
        label=gettext_lazy("Description"),
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )
    archives = forms.TypedMultipleChoiceField(
        label=gettext_lazy("Archives"),
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    sets = forms.MultipleChoiceField(
        label=gettext_lazy("Sets"), required=False, widget=forms.CheckboxSelectMultiple
    )
    filter = forms.CharField(
        label=gettext_lazy("Filter"),
        max_length=2000,
        required=False,
        help_text=gettext_lazy(
            "A query that its records must match, such as: coral year:2015.. NOT aquarium. "
            "With nothing ticked, it applies to the whole catalogue."
        ),
    )
    is_shared = forms.BooleanField(
        label=gettext_lazy("Share it with everyone on this portal"), required=False
    )

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        names = dict(archives().values_list("pk", "name"))
        keys = [*(choice.value for choice in facets.browse("set")), *initial.get("sets", [])]
        sets = {
            key: f"{names[archive]}: {label}"
            for key, label in facets.labels("set", keys).items()
            if (archive := int(key.partition(":")[0])) in names
        }
        self.fields["archives"].choices = names  # type: ignore[attr-defined]
        self.fields["sets"].choices = sets  # type: ignore[attr-defined]
        if not sets:
            del self.fields["sets"]

from typing import Any

from django import forms
from django.utils.translation import gettext, gettext_lazy

from bibliography.formats.dates import date_text, parse_date
from bibliography.formats.fields import TYPES
from bibliography.identifiers import find_doi
from bibliography.names import marked_text, parse_names
from core.errors import Refused
from exchange.typing_in import validate_date

_COMMON = {
    "article-journal": gettext_lazy("Journal article"),
    "paper-conference": gettext_lazy("Conference paper"),
    "article": gettext_lazy("Preprint"),
    "book": gettext_lazy("Book"),
    "chapter": gettext_lazy("Chapter"),
    "thesis": gettext_lazy("Thesis"),
    "report": gettext_lazy("Report"),
    "webpage": gettext_lazy("Web page"),
}
_KINDS = _COMMON | {
    kind: kind.replace("-", " ").replace("_", " ").capitalize()
    for kind in sorted(TYPES - {*_COMMON})
}


def _text(label: str, rows: int = 0, help_text: str = "") -> forms.CharField:
    widget = forms.Textarea({"rows": rows}) if rows else None
    return forms.CharField(
        label=label, required=False, widget=widget, help_text=help_text, max_length=100_000
    )


class FileForm(forms.Form):
    file = forms.FileField(label=gettext_lazy("File"))


class ArchiveFileForm(FileForm):
    name = forms.CharField(
        label=gettext_lazy("Archive's name"),
        max_length=100,
        help_text=gettext_lazy("With the name of a loaded archive, the file adds to it."),
    )


class DescriptionForm(forms.Form):
    """Its fields are named as CSL's variables, and leave all others as they are."""

    def __init__(self, data: Any, description: dict[str, Any], version: int = 0) -> None:
        self.description = description
        written = {
            role: "\n".join(map(marked_text, description.get(role, [])))
            for role in ("author", "editor")
        }
        written["issued"] = date_text(description.get("issued", {}))
        super().__init__(data, initial={**description, **written, "version": version})
        self.fields |= {
            "title": forms.CharField(label=gettext("Title"), max_length=100_000),
            "author": _text(
                gettext("Authors"),
                3,
                gettext("One a line, as Family, Given. End an organisation's name with a comma."),
            ),
            "type": forms.ChoiceField(label=gettext("Type"), choices=list(_KINDS.items())),
            "issued": _text(gettext("Year or date")),
            "container-title": _text(gettext("Journal, book or conference")),
            "volume": _text(gettext("Volume")),
            "issue": _text(gettext("Issue")),
            "page": _text(gettext("Pages")),
            "publisher": _text(gettext("Publisher")),
            "DOI": _text("DOI"),
            "URL": _text(gettext("Web address")),
            "citation-key": _text(
                gettext("Citation key"),
                help_text=gettext("A key that was exported stays in BibTeX beside a new one.")
                if description
                else gettext("Leave it empty to have one made."),
            ),
            "editor": _text(gettext("Editors"), 2),
            "abstract": _text(gettext("Abstract"), 5),
            "version": forms.IntegerField(widget=forms.HiddenInput, required=False),
        }

    def clean_DOI(self) -> str:
        if (typed := self.cleaned_data["DOI"]) and not find_doi(typed):
            raise forms.ValidationError(gettext("A DOI looks like 10.1000/xyz123."))
        return str(typed)

    def clean_issued(self) -> str:
        typed = str(self.cleaned_data["issued"])
        if "issued" in self.changed_data:
            try:
                validate_date(typed)
            except Refused as refusal:
                raise forms.ValidationError(str(refusal)) from None
        return typed

    def clean_URL(self) -> str:
        typed = str(self.cleaned_data["URL"])
        if typed and "URL" in self.changed_data:
            return str(forms.URLField(assume_scheme="https").clean(typed))
        return typed

    def described(self) -> dict[str, Any]:
        changed = {name: self.cleaned_data[name] for name in self.changed_data if name != "version"}
        for role in changed.keys() & {"author", "editor"}:
            # A line that was not edited keeps its name, however that would be parsed.
            unedited = {marked_text(name): [name] for name in self.description.get(role, [])}
            lines = [line.strip() for line in changed[role].splitlines()]
            changed[role] = [
                name for line in lines for name in unedited.get(line) or parse_names(line)
            ]
        if "issued" in changed:
            changed["issued"] = parse_date(changed["issued"])
        return {name: value for name, value in (self.description | changed).items() if value}

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy

from folders.models import Item
from folders.selectors import ORDERS


def version_field() -> forms.IntegerField:
    return forms.IntegerField(required=False, widget=forms.HiddenInput)


class FolderForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=200)
    description = forms.CharField(
        label=gettext_lazy("Description"),
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 3}),
    )


class FolderEditForm(FolderForm):
    version = version_field()


class LinkForm(forms.Form):
    url = forms.CharField(label=gettext_lazy("Address"), max_length=2000)
    title = forms.CharField(label=gettext_lazy("Title"), max_length=300, required=False)


class QueryForm(forms.Form):
    query = forms.CharField(
        label=gettext_lazy("Query"),
        max_length=2000,
        help_text=gettext_lazy("As you would type it into the search box."),
    )
    title = forms.CharField(label=gettext_lazy("Title"), max_length=300, required=False)


class DocumentForm(forms.Form):
    file = forms.FileField(label=gettext_lazy("File"), allow_empty_file=True)
    title = forms.CharField(
        label=gettext_lazy("Title"),
        max_length=300,
        required=False,
        help_text=gettext_lazy("Empty means the file's name."),
    )


class ItemForm(forms.Form):
    title = forms.CharField(label=gettext_lazy("Title"), max_length=300)
    url = forms.CharField(label=gettext_lazy("Address"), max_length=2000)
    query = forms.CharField(label=gettext_lazy("Query"), max_length=2000)
    tag_list = forms.CharField(
        label=gettext_lazy("Tags"), required=False, help_text=gettext_lazy("Separated by commas.")
    )
    version = version_field()

    def __init__(self, item: Item, data: Any) -> None:
        initial = {name: getattr(item, name) for name in ("title", "url", "query", "version")}
        tags = ", ".join(tag.name for tag in item.tags.all())
        super().__init__(data, initial={**initial, "tag_list": tags})
        for name in "title", "url", "query":
            if not initial[name]:
                del self.fields[name]


class Narrowing(forms.Form):
    """The controls above a folder's list. A value that makes no sense is left out."""

    q = forms.CharField(required=False)
    tag = forms.CharField(required=False)
    kind = forms.ChoiceField(choices=Item.Kind, required=False)
    read = forms.NullBooleanField(required=False)
    sort = forms.ChoiceField(
        choices={key: label for key, (label, _) in ORDERS.items()}, required=False
    )

    def chosen(self) -> dict[str, Any]:
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value not in ("", None)}

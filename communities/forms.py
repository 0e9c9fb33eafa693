from typing import Any

from django import forms
from django.utils.translation import gettext_lazy

from folders.forms import FolderForm
from folders.models import Folder

KINDS = {
    "closed": gettext_lazy("A closed community: people join by invitation"),
    "open": gettext_lazy("An open community: anyone here can join"),
    "project": gettext_lazy("A project: by invitation, and it also holds uploaded documents"),
}


class NewGroupForm(FolderForm):
    kind = forms.ChoiceField(
        label=gettext_lazy("Kind"), choices=KINDS, initial="closed", widget=forms.RadioSelect
    )


class AccessForm(forms.ModelForm[Folder]):
    class Meta:
        model = Folder
        fields = ("is_open", "joiner_role", "is_listed", "shapes_recommendations")
        labels = {
            "is_open": gettext_lazy("Open: anyone here can join"),
            "joiner_role": gettext_lazy("People who join by themselves become"),
            "is_listed": gettext_lazy("Show its name and description in the directory"),
            "shapes_recommendations": gettext_lazy(
                "Let its folders shape other people's recommendations"
            ),
        }
        help_texts = {
            "is_listed": gettext_lazy("An open community always shows."),
            "shapes_recommendations": gettext_lazy(
                "Nobody sees the folders or their names. An open community always counts; "
                "restricted subfolders never do."
            ),
        }

    def __init__(self, root: Folder, data: Any) -> None:
        super().__init__(data, initial=vars(root))
        if root.kind != Folder.Kind.COMMUNITY:
            del self.fields["is_open"], self.fields["joiner_role"]

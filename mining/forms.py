from typing import Any

from django import forms
from django.utils.translation import gettext, gettext_lazy

from mining import library
from mining.logs.times import DAY_FIRST, MONTH_FIRST
from mining.models import Log, Policy, Run

ENCODINGS = "utf-8 latin-1 windows-1252 iso-8859-2 iso-8859-7 windows-1251 windows-1253".split()


def _day() -> forms.DateInput:
    return forms.DateInput({"type": "date"}, "%Y-%m-%d")


class _Files(forms.FileField):
    class widget(forms.FileInput):
        allow_multiple_selected = True

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, file) for file in data or [None]]


class LogForm(forms.Form):
    file = _Files(label=gettext_lazy("Log files"), allow_empty_file=True)
    encoding = forms.ChoiceField(
        label=gettext_lazy("Encoding of the terms"),
        required=False,
        choices=[
            ("", gettext_lazy("UTF-8, or as a table was saved")),
            *((name, name) for name in ENCODINGS),
        ],
    )
    date_order = forms.ChoiceField(
        label=gettext_lazy("Dates like 01/02"),
        required=False,
        choices=[
            ("", gettext_lazy("Tell from the file")),
            (DAY_FIRST, gettext_lazy("Day first")),
            (MONTH_FIRST, gettext_lazy("Month first")),
        ],
    )
    last_day = forms.DateField(
        label=gettext_lazy("The log ends by"),
        required=False,
        widget=_day(),
        help_text=gettext_lazy("YAZ writes no year. Give a day if the log is over a year old."),
    )


class PolicyForm(forms.ModelForm[Policy]):
    class Meta:
        model = Policy
        fields = ("records_searches", "kept_days", "watch_hours")


class RunForm(forms.ModelForm[Run]):
    databases = forms.MultipleChoiceField(
        label=gettext_lazy("Collections"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=gettext_lazy("With none ticked, all of them together."),
    )

    class Meta:
        model = Run
        fields = (
            *("first_day", "last_day", "access_point", "method", "databases", "threshold"),
            *("min_sessions", "min_size", "authority", "is_sample"),
        )
        widgets = {"first_day": _day(), "last_day": _day()}
        labels = {
            "first_day": gettext_lazy("From"),
            "last_day": gettext_lazy("To"),
            "access_point": gettext_lazy("Access point"),
            "method": gettext_lazy("Method"),
            "threshold": gettext_lazy("Threshold"),
            "min_sessions": gettext_lazy("Sessions that must hold a pair"),
            "min_size": gettext_lazy("Terms in a community, at least"),
            "authority": gettext_lazy("Authority file"),
            "is_sample": gettext_lazy("Mine the sample log, not the real ones"),
        }
        help_texts = {
            "first_day": gettext_lazy("A period is compared with the one before it."),
            "threshold": gettext_lazy("Empty takes the one at the knee of the coverage curve."),
        }

    def __init__(self, data: object) -> None:
        sources = set(Log.objects.values_list("source", flat=True))
        super().__init__(data, initial={"is_sample": sources == {Log.Source.SAMPLE}})  # type: ignore[arg-type]
        collections = [(name, name or gettext("Unnamed")) for name in library.databases()]
        points = Run._meta.get_field("access_point").choices or ()
        every = "", gettext("Author, title, subject and any")
        self.fields["access_point"].choices = [every, *points]  # type: ignore[attr-defined]
        self.fields["databases"].choices = collections  # type: ignore[attr-defined]
        self.fields["authority"].queryset = library.get_usable_authorities()  # type: ignore[attr-defined]
        self.fields["authority"].empty_label = gettext("None: count every term")  # type: ignore[attr-defined]
        if Log.Source.SAMPLE not in sources:
            del self.fields["is_sample"]

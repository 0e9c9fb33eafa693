import re
from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy

from harvest import presets
from harvest.addresses import base_url
from harvest.models import Proposal, Source
from harvest.presets import Preset

PERIODS = {
    "30": gettext_lazy("The last 30 days"),
    "365": gettext_lazy("The last year"),
    "all": gettext_lazy("Everything"),
}


class SetsField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return re.findall(r"[^\s,;]+", super().clean(value))


class FollowForm(forms.Form):
    url = forms.CharField(
        label=gettext_lazy("OAI-PMH address"),
        max_length=1000,
        widget=forms.URLInput({"placeholder": "https://repository.example.edu/oai"}),
    )
    sets = SetsField(
        label=gettext_lazy("Sets"),
        required=False,
        help_text=gettext_lazy("Separated by commas. Empty means everything."),
    )
    period = forms.ChoiceField(
        label=gettext_lazy("Start with"),
        choices=PERIODS,
        initial="30",
        widget=forms.RadioSelect,
        help_text=gettext_lazy("New records then arrive every day."),
    )
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=100,
        required=False,
        help_text=gettext_lazy("Empty means the archive's own name."),
    )

    def __init__(self, preset: Preset | None, data: Any, url: str) -> None:
        super().__init__(data, initial={"url": url})
        self.preset = preset
        if preset:
            del self.fields["url"]
            if preset.lag_days:
                self.fields["period"].help_text = gettext(
                    "%(name)s releases records about a month late, so the period starts a month "
                    "earlier. New records then arrive every day."
                ) % {"name": preset.name}
            self.fields["sets"].label = preset.parts_label
            self.fields["sets"].widget.attrs["placeholder"] = preset.parts_example

    def set_specs(self) -> list[str]:
        parts: list[str] = self.cleaned_data["sets"]
        return [self.preset.set_spec(part) for part in parts] if self.preset else parts

    def since(self) -> date | None:
        """A lagging feed's period ends at its newest record, not today."""
        if (period := self.cleaned_data["period"]) == "all":
            return None
        lag = presets.lag(self.preset.url if self.preset else base_url(self.cleaned_data["url"]))
        return timezone.now().date() - timedelta(int(period)) - lag

    def needs_confirmation(self) -> bool:
        """Whether the first harvest will take hours and the admin has not yet accepted that."""
        if not self.preset or self.cleaned_data["sets"]:
            return False
        period = self.cleaned_data["period"]
        return period in self.preset.slow_periods and self.data.get("confirmed_period") != period


class SettingsForm(forms.ModelForm[Source]):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=100)
    sets = SetsField(
        label=gettext_lazy("Sets"),
        required=False,
        help_text=gettext_lazy("Separated by commas. Empty means everything."),
    )

    is_offered = forms.BooleanField(
        label=gettext_lazy("Offer its records to anyone, without sign-in"),
        help_text=gettext_lazy(
            "At /oai and in published folders, with their abstracts. Check that the archive's "
            "terms allow it."
        ),
        required=False,
    )

    class Meta:
        model = Source
        fields = ("name", "url", "sets", "since", "interval_hours", "delay")
        widgets = {"since": forms.DateInput({"type": "date"}, "%Y-%m-%d")}
        labels = {"since": gettext_lazy("Since")}
        help_texts = {
            "since": gettext_lazy("Only records added or changed since then. Empty means all.")
        }


class ProposalForm(forms.ModelForm[Proposal]):
    class Meta:
        model = Proposal
        fields = ("url", "reason")
        widgets = {"reason": forms.Textarea({"rows": 3})}

from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.utils.translation import gettext, gettext_lazy

from accounts.address_lists import parse_address_list
from accounts.models import OneTimeLink, Registration, User, time_zones
from accounts.services import PROFILE_FIELDS
from core.errors import Refused

LABELS = {
    "full_name": gettext_lazy("Full name"),
    "affiliation": gettext_lazy("Affiliation"),
    "postal_address": gettext_lazy("Postal address"),
    "phone": gettext_lazy("Phone"),
    "fax": gettext_lazy("Fax"),
}


class BrowserTimeZone(forms.CharField):
    """Filled in by the page's script."""

    def clean(self, value: Any) -> str:
        return str(value) if value in time_zones() else "UTC"


def newcomer_fields() -> dict[str, forms.Field]:
    fields = forms.fields_for_model(User, ["full_name", "discoverable"])
    fields["full_name"].label = LABELS["full_name"]
    fields["full_name"].required = True
    fields["full_name"].widget.attrs["autocomplete"] = "name"
    return fields | {"time_zone": BrowserTimeZone(required=False, widget=forms.HiddenInput)}


class OneTimeLinkForm(forms.Form):
    email = forms.EmailField(label=gettext_lazy("E-mail address"), max_length=254)
    password = forms.CharField(
        label=gettext_lazy("Password"),
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=gettext_lazy("At least 10 characters."),
    )

    def __init__(self, link: OneTimeLink, data: Any) -> None:
        super().__init__(data, initial={"email": link.email})
        self.fields["email"].disabled = bool(link.email)
        if link.purpose != OneTimeLink.Purpose.RESET:
            self.fields.update(newcomer_fields())
            self.order_fields(["full_name", "email", "password", "discoverable"])


class ProfileForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = [name for name in PROFILE_FIELDS if name != "time_zone"]
        labels = LABELS
        widgets = {"postal_address": forms.Textarea({"rows": 3})}


class RegistrationForm(forms.ModelForm[Registration]):
    class Meta:
        model = Registration
        fields = ("mode", "domains", "two_factor")
        labels = {"domains": gettext_lazy("Domains")}
        widgets = {"mode": forms.RadioSelect, "two_factor": forms.RadioSelect}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["two_factor"].required = False

    def clean_two_factor(self) -> str:
        """Left out, it stays as it is."""
        return str(self.cleaned_data["two_factor"] or self.instance.two_factor)


class InvitationForm(forms.Form):
    email = forms.CharField(label=gettext_lazy("E-mail address"), max_length=1000)

    def clean_email(self) -> str:
        """Accept an address with a display name, as mail clients copy it."""
        try:
            addresses = parse_address_list(self.cleaned_data["email"]).addresses
        except Refused as error:
            raise forms.ValidationError(str(error)) from None
        if len(addresses) != 1:
            raise forms.ValidationError(gettext("Enter exactly one e-mail address."))
        return addresses[0]

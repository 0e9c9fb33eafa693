"""allauth's forms, in the portal's words and with what it asks of a newcomer."""

from typing import Any

from allauth.account import forms as allauth
from allauth.socialaccount.forms import SignupForm as AllauthProviderSignupForm
from django import forms
from django.db import transaction
from django.utils.translation import gettext, gettext_lazy

from accounts import credentials
from accounts.forms import newcomer_fields


class Reworded(forms.Form):
    """allauth's fields, labelled as the portal's own are."""

    labels = {
        "login": gettext_lazy("E-mail address"),
        "email": gettext_lazy("E-mail address"),
        "oldpassword": gettext_lazy("Current password"),
        "password1": gettext_lazy("New password"),
        "password2": gettext_lazy("New password, again"),
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.label = self.labels.get(name, field.label)
            field.widget.attrs.pop("placeholder", None)
        if "password1" in self.fields:
            self.fields["password1"].help_text = gettext("At least 10 characters.")


class LoginForm(Reworded, allauth.LoginForm):
    pass


class AddEmailForm(Reworded, allauth.AddEmailForm):
    labels = {"email": gettext_lazy("New address")}


class ChangePasswordForm(Reworded, allauth.ChangePasswordForm):
    pass


class SetPasswordForm(Reworded, allauth.SetPasswordForm):
    pass


class ResetPasswordForm(Reworded, allauth.ResetPasswordForm):
    pass


class ResetPasswordKeyForm(Reworded, allauth.ResetPasswordKeyForm):
    @transaction.atomic
    def save(self) -> None:
        super().save()
        credentials.revoke_credentials(self.user)


class Newcomer(Reworded):
    labels = Reworded.labels | {"password1": gettext_lazy("Password")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields.update(newcomer_fields())
        self.order_fields(["full_name", "email", "password1", "discoverable"])


class SignupForm(Newcomer, allauth.SignupForm):  # type: ignore[misc]
    pass


class ProviderSignupForm(Newcomer, AllauthProviderSignupForm):  # type: ignore[misc]
    pass

from django import forms
from django.utils.translation import gettext_lazy

from accounts.models import time_zones
from activity.models import Subscription


class SubscriptionForm(forms.Form):
    frequency = forms.ChoiceField(
        label=gettext_lazy("Send me a report"),
        choices=Subscription.Frequency,
        widget=forms.RadioSelect,
    )
    hour = forms.TypedChoiceField(
        label=gettext_lazy("At"), coerce=int, choices={h: f"{h:02}:00" for h in range(24)}
    )
    time_zone = forms.ChoiceField(
        label=gettext_lazy("Time zone"),
        choices=lambda: [(zone, zone) for zone in sorted(time_zones())],
        help_text=gettext_lazy("Pages show times in this zone too."),
    )
    with_recommendations = forms.BooleanField(
        label=gettext_lazy("Include my folders' new recommendations"), required=False
    )

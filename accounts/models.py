from functools import cache
from typing import ClassVar, Self
from zoneinfo import available_timezones

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy
from stdnum import isni

time_zones = cache(available_timezones)


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    full_name = models.CharField(max_length=150, blank=True)
    affiliation = models.CharField(max_length=200, blank=True)
    orcid = models.CharField("ORCID iD", max_length=50, blank=True)
    postal_address = models.TextField(max_length=500, blank=True)
    phone = models.CharField(max_length=40, blank=True)
    fax = models.CharField(max_length=40, blank=True)
    shares_contact = models.BooleanField(
        gettext_lazy("Show my contact details on my profile"),
        default=False,
        help_text=gettext_lazy("Your e-mail address, postal address, phone and fax."),
    )
    discoverable = models.BooleanField(
        gettext_lazy("Make me discoverable"),
        default=False,
        help_text=gettext_lazy(
            "Your private folders then shape other people's recommendations, and you can be "
            "recommended to people with similar interests. Nobody sees the folders or their "
            "names."
        ),
    )
    time_zone = models.CharField(max_length=64, default="UTC")
    is_admin = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    is_approved = models.BooleanField(default=False)
    is_sample = models.BooleanField(default=False)
    is_deleted = models.BooleanField(
        default=False, help_text="Anonymized, while a job deletes the account's rows."
    )
    session_generation = models.PositiveIntegerField(
        default=0, help_text="Incrementing it invalidates all sessions."
    )
    joined_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    def __str__(self) -> str:
        if self.is_deleted:
            return gettext("A former member")
        # Other people see this, so it never falls back on the address.
        return self.full_name or gettext("Member %(number)s") % {"number": self.pk}

    def get_absolute_url(self) -> str:
        return reverse("person", args=[self.pk])

    def get_session_auth_hash(self) -> str:
        # Generation 0 has no suffix, so that sessions stored by 0.1.0 stay valid.
        suffix = f":{self.session_generation}" if self.session_generation else ""
        return super().get_session_auth_hash() + suffix

    def clean(self) -> None:
        self.email = self.email.lower()
        if self.time_zone not in time_zones():
            raise ValidationError({"time_zone": gettext("Give a zone such as Europe/Athens.")})
        if self.orcid:
            digits = isni.compact(self.orcid.rstrip("/").rpartition("/")[2])
            if not isni.is_valid(digits):
                problem = gettext("This is not an ORCID iD. One looks like 0000-0002-1825-0097.")
                raise ValidationError({"orcid": problem})
            self.orcid = isni.format(digits).replace(" ", "-")

    @property
    def initials(self) -> str:
        names = [name for name in self.full_name.split() if name[0].isalpha()]
        return "".join(name[0] for name in names[:1] + names[1:][-1:]).upper() or "?"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_on = models.DateField(null=True)


class OneTimeLink(models.Model):
    """Lets its holder choose a password: for the first admin, an invitee or an existing user."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first-admin"
        INVITATION = "invitation"
        RESET = "reset"

    purpose = models.CharField(max_length=20, choices=Purpose)
    email = models.EmailField(blank=True)
    digest = models.CharField(max_length=64, unique=True)
    mailed_digest = models.CharField(
        max_length=64, blank=True, help_text="Of a second secret, created when the mail is sent."
    )
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    expires_at = models.DateTimeField()


class Registration(models.Model):
    """Who may make an account, and who needs a second factor. There is one row."""

    class Mode(models.TextChoices):
        APPROVAL = "approval", gettext_lazy("An admin approves each new account")
        OPEN = "open", gettext_lazy("Open to anyone")
        DOMAINS = "domains", gettext_lazy("Open to addresses in these domains")
        INVITATION = "invitation", gettext_lazy("By invitation only")

    class TwoFactor(models.TextChoices):
        NOBODY = "nobody", gettext_lazy("Nobody: it is each person's choice")
        ADMINS = "admins", gettext_lazy("Admins")
        EVERYONE = "everyone", gettext_lazy("Everyone")

    mode = models.CharField(
        gettext_lazy("Who may register"), max_length=20, choices=Mode, default=Mode.APPROVAL
    )
    domains = models.CharField(
        max_length=1000,
        blank=True,
        help_text=gettext_lazy(
            "Separated by commas, such as example.edu. Subdomains are included."
        ),
    )
    two_factor = models.CharField(
        gettext_lazy("Who must use two-factor sign-in"),
        max_length=20,
        choices=TwoFactor,
        default=TwoFactor.NOBODY,
        help_text=gettext_lazy("They set it up at their next visit. API tokens keep working."),
    )

    @classmethod
    def current(cls) -> Registration:
        return cls.objects.first() or cls(pk=1)

    def clean(self) -> None:
        if self.mode == self.Mode.DOMAINS and not self.domain_list:
            raise ValidationError({"domains": gettext("Name at least one domain.")})

    @property
    def domain_list(self) -> list[str]:
        names = self.domains.lower().replace(",", " ").replace(";", " ").split()
        return [domain for name in names if (domain := name.strip("@*."))]

    def admits(self, email: str) -> bool:
        domain = "." + email.lower().rpartition("@")[2]
        return self.mode != self.Mode.DOMAINS or any(
            domain.endswith(f".{allowed}") for allowed in self.domain_list
        )


class AdminAction(models.Model):
    """Something that an admin changed. It holds no text that anyone typed."""

    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=200)
    request = models.CharField(max_length=200, blank=True, help_text="Blank for a command.")
    done_at = models.DateTimeField(default=timezone.now, db_index=True)

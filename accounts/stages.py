from typing import cast

from allauth.account.stages import LoginStage
from django.http import HttpResponse
from django.shortcuts import redirect

from accounts.models import User


class ApprovalStage(LoginStage):
    """The last step of signing in."""

    key = "approval"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        if cast(User, self.login.user).is_approved:
            return None, True
        return redirect("awaiting-approval"), False

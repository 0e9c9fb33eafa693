from tests.access.terms import ADMIN, ANYONE, AUTHOR, SIGNED_IN, form, on, post

RULES = {
    "accounts/link/<secret>/": form(ANYONE),
    "accounts/awaiting-approval/": {"GET": ANYONE},
    "settings/": form(SIGNED_IN, full_name="New"),
    "settings/tokens/": form(SIGNED_IN, name="New"),
    "settings/tokens/<token_id>/revoke/": post(AUTHOR),
    "admin/people/": {"GET": ADMIN},
    "admin/people/<user_id>/": post(ADMIN, action="suspend"),
    "admin/registration/": form(ADMIN, mode="open"),
    "admin/invitations/<link_id>/revoke/": post(ADMIN),
    "admin/outbox/": {"GET": ADMIN},
    "api/v1/me/": {"GET": SIGNED_IN, "PATCH": (SIGNED_IN, {"discoverable": True})},
    # These requests send a token, so all are refused.
    "api/v1/me/tokens/": {"GET": SIGNED_IN, "POST": ({"browser session"}, {"name": "New"})},
    "api/v1/me/tokens/<token_id>/": {"DELETE": AUTHOR},
    "api/v1/accounts/": {"GET": ADMIN},
    "api/v1/accounts/<user_id>/": {"PATCH": (ADMIN, {"is_active": False})},
    "api/v1/accounts/<user_id>/approval/": on({"user_id": "{applicant}"}, POST=ADMIN, DELETE=ADMIN),
    "admin/log/": {"GET": ADMIN},
    "api/v1/admin-log/": {"GET": ADMIN},
}

# django-allauth's pages act on the caller's account alone. A visit must change nothing.
ALLAUTH = {
    *("login/", "logout/", "inactive/", "signup/", "email/", "confirm-email/", "reauthenticate/"),
    *("reauthenticate/code/", "reauthenticate/code/confirm/", "login/code/confirm/"),
    *("password/change/", "password/set/", "password/reset/", "password/reset/done/"),
    *("password/reset/key/done/", "confirm-email/<key>/", "password/reset/key/<uidb36>-<key>/"),
    *("2fa/", "2fa/authenticate/", "2fa/reauthenticate/"),
    *("2fa/totp/activate/", "2fa/totp/deactivate/", "2fa/recovery-codes/"),
    *("2fa/recovery-codes/generate/", "2fa/recovery-codes/download/"),
    *("providers/", "providers/signup/", "providers/login/cancelled/", "providers/login/error/"),
    *("sso/login/", "sso/callback/", "orcid/login/", "orcid/callback/"),
}

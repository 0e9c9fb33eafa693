from allauth.socialaccount.providers.openid_connect import views as openid_connect
from django.urls import include, path

from accounts import admin_views, api, single_sign_on, views

pages = [
    path("accounts/link/<slug:secret>/", views.one_time_link, name="one-time-link"),
    path("accounts/awaiting-approval/", views.awaiting_approval, name="awaiting-approval"),
    path("accounts/", include("allauth.account.urls")),
    path("accounts/2fa/", include("allauth.mfa.urls")),
    path("accounts/providers/", include("allauth.socialaccount.urls")),
    *(
        path(f"accounts/{key}/{route}", view, {"provider_id": key}, name=f"openid_connect_{name}")
        for key in single_sign_on.PROVIDERS
        for route, view, name in [
            ("login/", single_sign_on.login, "login"),
            ("callback/", openid_connect.callback, "callback"),
        ]
    ),
    path("settings/", views.profile, name="profile"),
    path("settings/tokens/", views.tokens, name="tokens"),
    path("settings/tokens/<id:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    path("admin/people/", admin_views.people, name="people"),
    path("admin/people/<id:user_id>/", admin_views.decide, name="decide-account"),
    path("admin/registration/", admin_views.registration, name="registration"),
    path(
        "admin/invitations/<id:link_id>/revoke/",
        admin_views.revoke_invitation,
        name="revoke-account-invitation",
    ),
    path("admin/outbox/", admin_views.outbox, name="outbox"),
    path("admin/log/", admin_views.admin_log, name="admin-log"),
]

routes = [
    path("me/", api.Me.as_view()),
    path("me/tokens/", api.Tokens.as_view()),
    path("me/tokens/<id:token_id>/", api.Token.as_view()),
    path("accounts/", api.Accounts.as_view()),
    path("accounts/<id:user_id>/", api.Account.as_view()),
    path("accounts/<id:user_id>/approval/", api.Approval.as_view()),
    path("admin-log/", api.AdminLog.as_view()),
]

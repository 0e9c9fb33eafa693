from tests.access.terms import ANYONE, READERS, SIGNED_IN, form, on, post

RULES = {
    "settings/report/": form(SIGNED_IN, frequency="never", hour=1, time_zone="UTC"),
    "unsubscribe/<key>/": on({"key": "{unsubscribe}"}, **form(ANYONE)),
    "folders/<folder_id>/history/": {"GET": READERS},
    "folders/<folder_id>/catch-up/": post(READERS),
    "api/v1/feed/": {"GET": SIGNED_IN},
    "api/v1/me/report/": {"GET": SIGNED_IN, "PATCH": (SIGNED_IN, {"hour": 1})},
    "api/v1/folders/<folder_id>/history/": {"GET": READERS},
    "api/v1/folders/<folder_id>/news/": form(READERS),
}

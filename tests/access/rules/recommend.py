from tests.access.terms import ADMIN, AUTHOR, MEMBERS, READERS, SIGNED_IN, form, on, post

RULES = {
    "folders/<folder_id>/recommendations/": {"GET": READERS},
    "folders/<folder_id>/triage/": post(
        READERS, action="dismiss", kind="records", target="{record_id}"
    ),
    "folders/<folder_id>/topic/": {"GET": READERS, "POST": (MEMBERS, {"mute": "moons"})},
    "folders/<folder_id>/whats-new/": form(READERS),
    "records/<record_id>/similar/": {"GET": SIGNED_IN},
    "people/<user_id>/contact/": on({"user_id": "{bystander}"}, **post(READERS)),
    "contacts/": {"GET": SIGNED_IN},
    "contacts/<contact_id>/": post(AUTHOR, accept="yes"),
    "admin/recommender/": form(ADMIN, record_method="paper"),
    "api/v1/folders/<folder_id>/recommendations/": {"GET": READERS},
    "api/v1/folders/<folder_id>/dismissals/": form(READERS, id="{record_id}"),
    "api/v1/folders/<folder_id>/dismissals/<kind>/<target>/": {"DELETE": READERS},
    "api/v1/folders/<folder_id>/profile/": {
        "GET": READERS,
        "POST": (MEMBERS, {"term": "moons", "muted": True}),
    },
    "api/v1/folders/<folder_id>/whats-new/": form(READERS),
    "api/v1/records/<record_id>/similar/": {"GET": SIGNED_IN},
    "api/v1/contacts/": {"GET": SIGNED_IN, "POST": (READERS, {"user": "{bystander}"})},
    "api/v1/contacts/<contact_id>/": {"PUT": (AUTHOR, {"accept": True})},
    "api/v1/recommender/": {"GET": ADMIN, "PATCH": (ADMIN, {"user_method": "paper-3"})},
}

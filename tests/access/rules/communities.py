from tests.access.terms import (
    ADMIN,
    AUTHOR,
    INVITEE,
    MANAGER,
    READERS,
    ROOT,
    SIGNED_IN,
    TEXT,
    WRITERS,
    form,
    on,
    post,
)

RULES = {
    "admin/unmanaged/": {"GET": ADMIN},
    "admin/unmanaged/<folder_id>/": on({"folder_id": "{orphan}"}, **post(ADMIN, user="{user_id}")),
    "communities/": {"GET": SIGNED_IN},
    "communities/new/": form(SIGNED_IN, name="New", kind="open"),
    "folders/<folder_id>/join/": on(ROOT, **post(READERS)),
    "folders/<folder_id>/leave/": on(ROOT, **form(READERS)),
    "folders/<folder_id>/access/": on(ROOT, **post(MANAGER, is_listed="on")),
    "folders/<folder_id>/members/": on(ROOT, GET=READERS),
    "folders/<folder_id>/members/<user_id>/": on(
        ROOT, **post(MANAGER, role="manager", confirm="yes")
    ),
    "folders/<folder_id>/invite/": on(ROOT, **post(MANAGER, emails="a@example.org", role="reader")),
    "invitations/<invitation_id>/accept/": post(INVITEE),
    "invitations/<invitation_id>/withdraw/": post(INVITEE | MANAGER),
    "invitations/<invitation_id>/resend/": post(MANAGER),
    "invitations/<invitation_id>/link/": post(ADMIN & MANAGER),  # Needs both roles at once.
    "invitations/link/<secret>/": {"GET": set()},  # The secret is not an invitation's.
    "notifications/dismiss/": post(SIGNED_IN),
    "api/v1/notifications/": {"GET": SIGNED_IN, "DELETE": SIGNED_IN},
    "folders/<folder_id>/forum/": {"GET": READERS, "POST": (WRITERS, {"title": "New", **TEXT})},
    "threads/<note_id>/": {"GET": READERS},
    "threads/<note_id>/moderate/": post(MANAGER, is_locked="yes"),
    "notes/<note_id>/reply/": post(WRITERS, **TEXT),
    "notes/<note_id>/edit/": post(AUTHOR, **TEXT),
    "notes/<note_id>/delete/": post(AUTHOR | MANAGER),
    "items/<item_id>/reviews/": post(MANAGER, reviewers="{contributor}"),
    "reviews/<review_id>/submit/": post(AUTHOR, **TEXT),
    "reviews/<review_id>/cancel/": post(AUTHOR | MANAGER),
    "reviews/<review_id>/release/": on({"review_id": "{report}"}, **post(MANAGER)),
    "api/v1/unmanaged/": {"GET": ADMIN},
    "api/v1/unmanaged/<folder_id>/": on({"folder_id": "{orphan}"}, **post(ADMIN, user="{user_id}")),
    "api/v1/communities/": {"GET": SIGNED_IN},
    "api/v1/folders/<folder_id>/join/": on(ROOT, POST=READERS),
    "api/v1/folders/<folder_id>/leave/": on(ROOT, POST=READERS),
    "api/v1/folders/<folder_id>/access/": on(ROOT, GET=READERS, PATCH=(MANAGER, {"listed": True})),
    "api/v1/folders/<folder_id>/members/": on(ROOT, GET=READERS),
    "api/v1/folders/<folder_id>/members/<user_id>/": on(
        ROOT, PUT=(MANAGER, {"role": "manager"}), DELETE=MANAGER
    ),
    "api/v1/folders/<folder_id>/blocks/": on(ROOT, GET=MANAGER),
    "api/v1/folders/<folder_id>/blocks/<user_id>/": on(
        {**ROOT, "user_id": "{ex-member}"}, PUT=MANAGER, DELETE=MANAGER
    ),
    "api/v1/folders/<folder_id>/invitations/": on(ROOT, **form(MANAGER, email="a@example.org")),
    "api/v1/invitations/": {"GET": SIGNED_IN},
    "api/v1/invitations/<invitation_id>/": {"POST": INVITEE, "DELETE": INVITEE | MANAGER},
    "api/v1/folders/<folder_id>/threads/": {
        "GET": READERS,
        "POST": (WRITERS, {"title": "New", **TEXT}),
    },
    "api/v1/threads/<note_id>/": {"GET": READERS, "PATCH": (MANAGER, {"is_pinned": True})},
    "api/v1/notes/<note_id>/": {"PUT": (AUTHOR, TEXT), "DELETE": AUTHOR | MANAGER},
    "api/v1/notes/<note_id>/replies/": post(WRITERS, **TEXT),
    "api/v1/items/<item_id>/reviews/": {
        "GET": READERS,
        "POST": (MANAGER, {"reviewers": ["{contributor}"]}),
    },
    "api/v1/reviews/": {"GET": SIGNED_IN},
    "api/v1/reviews/<review_id>/": {"PUT": (AUTHOR, TEXT), "DELETE": AUTHOR | MANAGER},
    "api/v1/reviews/<review_id>/release/": on({"review_id": "{report}"}, POST=MANAGER),
}

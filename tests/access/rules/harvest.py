from tests.access.terms import ADMIN, ARCHIVE, AUTHOR, SIGNED_IN, form, post

RULES = {
    "proposals/": form(SIGNED_IN, url="http://127.0.0.1/proposed"),
    "proposals/<proposal_id>/decline/": post(AUTHOR | ADMIN),
    "admin/archives/try/": post(ADMIN, url="not an address"),
    "admin/archives/<archive_id>/sweep/": post(ADMIN),
    "admin/archives/<archive_id>/remove/": post(ADMIN),
    "admin/archives/<archive_id>/offer/": post(ADMIN),
    "api/v1/archives/<archive_id>/offer/": {"PUT": (ADMIN, {"is_offered": False})},
    "admin/archives/": {"GET": ADMIN},
    "admin/archives/follow/": form(ADMIN),
    "admin/archives/<archive_id>/": form(ADMIN, **ARCHIVE),
    "admin/archives/<archive_id>/harvest/": post(ADMIN),
    "admin/archives/<archive_id>/pause/": post(ADMIN),
    "api/v1/proposals/": form(SIGNED_IN, url="http://127.0.0.1/proposed"),
    "api/v1/proposals/<proposal_id>/": {"DELETE": AUTHOR | ADMIN},
    "api/v1/archives/try/": post(ADMIN, url="{archive_url}"),
    "api/v1/archives/<archive_id>/sweep/": post(ADMIN, withdraw=False),
    "api/v1/archives/": {"GET": SIGNED_IN, "POST": (ADMIN, ARCHIVE)},
    "api/v1/archives/<archive_id>/": {
        "GET": ADMIN,
        "PATCH": (ADMIN, {"paused": True}),
        "DELETE": ADMIN,
    },
    "api/v1/archives/<archive_id>/harvests/": form(ADMIN),
}

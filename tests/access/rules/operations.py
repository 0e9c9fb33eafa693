from tests.access.terms import ADMIN, post

RULES = {
    "admin/operations/": {"GET": ADMIN},
    "admin/operations/retry/": post(ADMIN),
    "admin/operations/backup/": post(ADMIN),
    "metrics": {"GET": set()},  # Only its own token opens it.
}

from accounts import credentials
from accounts.models import OneTimeLink, User


def first_admin_link() -> str | None:
    """A new link each time, until the portal has an admin."""
    if User.objects.filter(is_admin=True).exists():
        return None
    return credentials.create_link(OneTimeLink.Purpose.FIRST_ADMIN)

import click

from accounts import audit, credentials, services, two_factor
from accounts.models import OneTimeLink


@click.group()
def user() -> None:
    """Make and rescue accounts."""


@user.command()
@click.argument("email")
@click.option("--name", default="", help="The person's full name.")
@click.option("--admin", is_flag=True, help="Let the account run the portal.")
@click.option("--token", is_flag=True, help="Print only a new API token.")
def add(email: str, name: str, admin: bool, token: bool) -> None:
    """Make a verified account, and print a one-time link to choose its password."""
    account = services.create_user(email, full_name=name, is_admin=admin)
    audit.note_command(f"Add account {account.pk}{' as an admin' if admin else ''}")
    if token:
        click.echo(credentials.create_token(account, "Command line")[1])
    else:
        click.echo(credentials.create_link(OneTimeLink.Purpose.RESET, account.email))


@user.command()
@click.argument("email")
def reset(email: str) -> None:
    """Revoke sessions, API tokens and two-factor, and print a link to choose a new password."""
    account = services.user_with_address(email)
    two_factor.clear(account)
    token_count = credentials.revoke_credentials(account)
    audit.note_command(f"Reset account {account.pk}")
    click.echo(credentials.create_link(OneTimeLink.Purpose.RESET, account.email))
    click.echo(f"Signed out everywhere. API tokens revoked: {token_count}.", err=True)
    if not account.is_active:
        click.echo("The account is suspended: an admin must reinstate it first.", err=True)

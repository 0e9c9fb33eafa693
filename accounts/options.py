"""Command options that other apps share."""

import click

from accounts.services import user_with_address

acting_user = click.option(
    "--user",
    "actor",
    required=True,
    metavar="EMAIL",
    callback=lambda context, option, email: user_with_address(email),
    help="Act as this account.",
)
ID = click.IntRange(0, 10**18)

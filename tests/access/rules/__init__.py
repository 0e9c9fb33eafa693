"""Who may use each route, on the project that `test_routes` builds. One module for each app.

A rule is `method: who` or `method: (who, body)`. A string in braces, in a body, stands for an id.
"""

from tests.access.rules import (
    accounts,
    activity,
    communities,
    exchange,
    folders,
    harvest,
    mining,
    operations,
    portal,
    recommend,
)

RULES = {
    **accounts.RULES,
    **activity.RULES,
    **communities.RULES,
    **exchange.RULES,
    **folders.RULES,
    **harvest.RULES,
    **mining.RULES,
    **operations.RULES,
    **portal.RULES,
    **recommend.RULES,
}

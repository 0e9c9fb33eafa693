"""`STATE_MACHINE_EXAMPLES=500` explores further than CI does, from a random seed."""

import os

from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.state_machines.library_machine import (
    CATALOGUE_WORK_COUNT,
    WORKS,
    get_work_url,
)
from tests.state_machines.reference_machine import ReferenceMachine
from tests.support.portal import stock
from tests.support.references import offer_archives

EXAMPLE_COUNT = int(os.environ.get("STATE_MACHINE_EXAMPLES", "0"))


def test_several_users_act_in_random_order(owner, teammate, stranger):
    record_ids = stock(
        *(
            {"title": title, "creator": author, "date": "2020", "identifier": get_work_url(index)}
            for index, (author, title) in enumerate(WORKS[:CATALOGUE_WORK_COUNT])
        )
    )
    offer_archives()
    run_state_machine_as_test(
        lambda: ReferenceMachine([owner, teammate, stranger], record_ids),
        settings=settings(
            max_examples=EXAMPLE_COUNT or 6,
            derandomize=not EXAMPLE_COUNT,
            stateful_step_count=30,
            phases=[Phase.generate],  # Shrinking would take many minutes.
        ),
    )

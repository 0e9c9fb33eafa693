import dataclasses

import pytest

from folders import operations, trash


@pytest.fixture
def small_batches(db, monkeypatch):
    """Two ids per batch, so that a few items make a large operation."""
    for name, step in operations._steps.items():
        monkeypatch.setitem(operations._steps, name, dataclasses.replace(step, batch_size=2))
    monkeypatch.setattr(trash, "MAX_IMMEDIATE_PURGE_COUNT", 2)

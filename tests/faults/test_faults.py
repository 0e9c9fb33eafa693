import os

import pytest

from tests.faults.run import Run
from tests.faults.setups import Embedded, Several


@pytest.mark.servers
@pytest.mark.parametrize("kind", [Embedded, Several])
def test_a_short_fault_run_loses_nothing(kind, tmp_path):
    if "TEST_S3_URL" not in os.environ:
        pytest.skip("The servers are missing; see `make test-servers`")
    figures = Run(kind(tmp_path), kills=5, rounds=1, pause=4, between=1.5, lease=9).go()
    print(figures)
    assert figures["problems"] == []

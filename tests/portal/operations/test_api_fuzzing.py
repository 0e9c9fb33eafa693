"""schemathesis sends every operation valid and invalid input. `make fuzz` sends much more."""

import os
import socket
from collections import Counter
from contextlib import suppress

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, connection, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from accounts.models import User
from tests.access.test_routes import world  # noqa: F401

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))


@pytest.fixture
def enclosed(monkeypatch):
    """Made-up addresses lead nowhere, and requests leave the test's transaction open."""

    def no_such_host(*arguments, **options):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", no_such_host)
    for signal in signals.request_started, signals.request_finished:
        signal.disconnect(close_old_connections)
    yield
    for signal in signals.request_started, signals.request_finished:
        signal.connect(close_old_connections)


@pytest.mark.servers
def test_no_input_gives_a_server_error(world, enclosed):  # noqa: F811
    manager = world.people["manager"]
    User.objects.filter(pk=manager.id).update(is_admin=True)
    headers = {"Authorization": manager.api.defaults["HTTP_AUTHORIZATION"], "Host": "testserver"}
    schema = schemathesis.openapi.from_wsgi(
        "/api/v1/schema/?format=json", get_wsgi_application(), headers=headers
    )
    statuses, errors = [], {}

    def send(case, with_real_ids):
        if with_real_ids:
            case.path_parameters = {k: world.ids.get(k, v) for k, v in case.path_parameters.items()}
        with transaction.atomic():
            statuses.append(status := case.call(headers=headers).status_code)
            if status >= 500:
                errors[case.operation.label] = case.path_parameters, case.query, case.body
            elif connection.vendor == "postgresql":
                connection.check_constraints()  # As a commit would.
            transaction.set_rollback(True)

    operations = [found.ok() for found in schema.get_all_operations()]
    quick = settings(
        max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=[*HealthCheck]
    )
    for operation in operations:
        for mode in GenerationMode:
            cases = operation.as_strategy(generation_mode=mode)
            with suppress(Unsatisfiable):  # It takes no input that could be invalid.
                quick(given(cases, st.sampled_from([True, True, True, False]))(send))()
    print(f"{len(statuses):,} requests to {len(operations)} operations: {Counter(statuses)}")
    assert errors == {}
    assert sum(status < 300 for status in statuses) > len(operations)

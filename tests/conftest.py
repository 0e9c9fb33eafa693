import os
import socket
import uuid
from datetime import timedelta

import pytest
import requests
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from hypothesis.internal.conjecture import providers

from core import jobs
from tests.support.archive import Archive
from tests.support.browser import browser_page, chromium  # noqa: F401
from tests.support.install import Install
from tests.support.mailbox import Mailbox
from tests.support.people import Person

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
hypothesis_settings.load_profile("seeded")
# Hypothesis mixes in constants from the modules loaded so far, so examples would vary with the
# order of the tests. It has no setting for that.
pytest.MonkeyPatch().setattr(providers, "_get_local_constants", lambda: providers._local_constants)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Choose what is worth running a second time, on PostgreSQL and Redis."""
    for item in items:
        has_database = {"db", "transactional_db", "install"} & {*item.fixturenames}
        options = getattr(getattr(item, "callspec", None), "params", {})
        adds_little = (
            {"chromium"} & {*item.fixturenames}
            or item.path.name
            in ("test_http_worker.py", "test_outside_installs.py", "test_sample.py")
            or (item.path.name == "test_serve.py" and "upgrade" not in item.name)  # The supervisor.
            or options.get("who", "manager") != "manager"  # A manager reaches the most routes.
            or options.get("engine") == "tantivy"
            or "sqlite_steps" in item.fixturenames
        )
        if has_database and not adds_little:
            item.add_marker("database")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TESTS_MUST_RUN"):
        report.outcome, report.longrepr = "failed", f"Must not be skipped: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def isolated(settings, tmp_path, monkeypatch):
    settings.INDEX_DIR, settings.MEDIA_ROOT = tmp_path / "index", tmp_path / "uploads"
    settings.BACKUP_FOLDER = tmp_path / "backups"
    # Renewing uses another connection, which cannot see a job in a test's open transaction.
    monkeypatch.setattr(jobs, "LEASE", timedelta(hours=1))
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost"), f"A test tried to reach {host}"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture
def opensearch(settings):
    """The portal in this process searches with OpenSearch."""
    if not (url := os.environ.get("TEST_OPENSEARCH_URL")):
        pytest.skip("OpenSearch is not running; see `make test-servers`")
    settings.OPENSEARCH_URL, settings.OPENSEARCH_PREFIX = url, f"test-{uuid.uuid4().hex}"
    yield url
    requests.delete(f"{url}/{settings.OPENSEARCH_PREFIX}-*", timeout=30)


@pytest.fixture
def archive():
    with Archive() as server:
        yield server


@pytest.fixture
def mailbox():
    with Mailbox() as server:
        yield server


@pytest.fixture
def smtp(mailbox, settings):
    """A mail server that the portal in this process is set to use."""
    settings.SMTP_HOST = "127.0.0.1"
    settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": mailbox.port}}}
    return mailbox


@pytest.fixture
def install(tmp_path):
    with Install(tmp_path) as new:
        yield new


@pytest.fixture
def owner(db):
    return Person("owner")


@pytest.fixture
def teammate(db):
    return Person("teammate")


@pytest.fixture
def stranger(db):
    return Person("stranger")


@pytest.fixture
def admin(db):
    return Person("admin", is_admin=True)


@pytest.fixture
def project(owner, teammate):
    """Managed by `owner`, with `teammate` as a member."""
    folder = owner.folder("Expedition", kind="project")
    owner.invites(folder, teammate)
    return folder

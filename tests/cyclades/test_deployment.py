"""The deployment files, as far as they can be tried without a container engine or systemd."""

import json
import os
import shutil
import ssl
import subprocess
import sys
from contextlib import suppress

import pytest
import requests

from tests.support.cluster import COMPOSE
from tests.support.servers import TOOLS
from tests.support.slow_clients import open_slow_clients, open_socket
from tests.support.waiting import eventually, free_port

ROOT = COMPOSE.parent
SETTINGS = {"CYCLADES_HOST": "a.example", "CYCLADES_SECRET_KEY": "k", "POSTGRES_PASSWORD": "p"}


def tool(name):
    if not (program := shutil.which(name, path=f"{TOOLS}/bin:{os.environ['PATH']}")):
        pytest.skip(f"{name} is not installed; see `make servers`")
    return program


@pytest.mark.servers
def test_compose_publishes_only_the_proxy_and_has_no_default_secret(tmp_path):
    def read(variables, *options):
        (tmp_path / ".env").write_text("".join(f"{k}={SETTINGS[k]}\n" for k in variables))
        command = [tool("docker-compose"), *options, "config", "--format", "json"]
        return subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)

    shutil.copy(COMPOSE, tmp_path)
    for missing in SETTINGS:
        assert f"Set {missing} in .env" in read(SETTINGS.keys() - {missing}).stderr
    assert "opensearch" not in json.loads(read(SETTINGS).stdout)["services"]
    services = json.loads(read(SETTINGS, "--profile", "opensearch").stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["upgrade"]
    assert list(services["opensearch"]["networks"]) == ["inside"]


@pytest.mark.servers
def test_the_systemd_unit_is_valid(tmp_path):
    unit = (ROOT / "deploy/cyclades.service").read_text().replace("/opt/cyclades", sys.prefix)
    (file := tmp_path / "cyclades.service").write_text(unit)
    done = subprocess.run([tool("systemd-analyze"), "verify", file], capture_output=True, text=True)
    assert (done.returncode, "cyclades.service" in done.stderr) == (0, False)


@pytest.mark.servers
def test_behind_the_proxy_everything_is_secure(install, tmp_path):
    host, plain_port = f"localhost:{free_port()}", free_port()
    install.env.update(CYCLADES_URL=f"https://{host}", CYCLADES_PROXIES="1")
    install.env["DJANGO_SETTINGS_MODULE"] = "cyclades.settings"
    check = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    assert "no issues (2 silenced)" in subprocess.check_output(check, env=install.env, text=True)
    install.serve()
    local = "admin off\nlocal_certs\nskip_install_trust\ndefault_bind 127.0.0.1\n"
    local += f"http_port {plain_port}"
    caddyfile = f"{{\n{local}\n}}\n{(ROOT / 'deploy/Caddyfile').read_text()}"
    (tmp_path / "Caddyfile").write_text(caddyfile)
    env = {"HOME": str(tmp_path), "CYCLADES_HOST": host, "CYCLADES_UPSTREAM": install.url}
    authority = tmp_path / ".local/share/caddy/pki/authorities/local/root.crt"

    def sign_in_page():
        with suppress(OSError):
            return requests.get(f"https://{host}/", verify=str(authority), timeout=5)

    with subprocess.Popen([tool("caddy"), "run"], cwd=tmp_path, env=env) as proxy:
        try:
            page = eventually(sign_in_page)
            context = ssl.create_default_context(cafile=authority)
            proxy_port = int(host.rpartition(":")[2])

            def connect():
                return context.wrap_socket(open_socket(proxy_port), server_hostname="localhost")

            with open_slow_clients(install, host, connect, count_per_kind=25):
                url = f"https://{host}/accounts/login/?q={'%E6%B5%B7' * 2000}"
                assert requests.get(url, verify=str(authority), timeout=30).status_code == 200
        finally:
            proxy.kill()
    assert page.url == f"https://{host}/accounts/login/?next=/"
    assert page.headers["Strict-Transport-Security"] == "max-age=31536000"
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert [cookie.secure for cookie in page.cookies] == [True]
    plain = requests.get(install.url, headers={"X-Forwarded-Proto": "http"}, allow_redirects=False)
    assert plain.headers["Location"].startswith("https://")


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ("CYCLADES_UNUSED", "False False"),
        ("CYCLADES_HSTS_SUBDOMAINS", "True False"),
        ("CYCLADES_HSTS_PRELOAD", "True True"),
    ],
)
def test_hsts_for_subdomains_and_preload_are_opt_in(variable, expected):
    code = "from cyclades.settings import *; "
    code += "print(SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD)"
    env = os.environ | {"CYCLADES_URL": "https://a.example", variable: "1"}
    output = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert output.strip() == expected

"""The package, installed away from the checkout. uv works offline, from what it has cached."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.cyclades.test_serve import do_main_job

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.check_output([*map(str, command)], text=True, **options)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_outside_install_runs_the_main_job(install, archive, tmp_path, origin):
    if not (program := os.environ.get("UV") or shutil.which("uv")):
        pytest.skip("uv is not installed")
    uv, source = (program, "--offline", "--quiet"), tmp_path / "source"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    if origin == "wheel":
        run(*uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, source)
        [package] = tmp_path.glob("*.whl")
    else:
        author = "-c", "user.name=Test", "-c", "user.email=test@example.org"
        for step in ["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Test"]:
            run("git", *step, cwd=source)
        package = f"git+{source.as_uri()}"
    env = os.environ | dict.fromkeys(
        ["UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV"], str(tmp_path / "env")
    )
    dependencies_only = "--frozen", "--no-dev", "--no-install-project", "--python", sys.executable
    run(*uv, "sync", *dependencies_only, env=env, cwd=ROOT)
    run(*uv, "pip", "install", package, env=env, cwd=tmp_path)
    shutil.rmtree(source)

    install.program = tmp_path / "env" / "bin" / "cyclades"
    install.serve()
    page = requests.get(install.first_admin_link()).text
    assets = re.findall(r'"(/static/[^"]+)"', page)
    assert len(assets) >= 4
    assert all(requests.get(install.url + asset).ok for asset in assets)
    do_main_job(install, archive)


def test_a_first_command_that_has_to_compile_its_libraries_prints_no_warning(install, tmp_path):
    install.env["PYTHONPYCACHEPREFIX"] = str(tmp_path / "bytecode")
    done = install.attempt("archive", "list")
    assert (done.returncode, done.stderr) == (0, "")

import json
import os
import shutil
import subprocess

import pytest
import requests

from tests.cyclades.test_serve import do_main_job
from tests.support.cluster import MACHINES, Cluster
from tests.support.install import Install
from tests.support.waiting import eventually

pytestmark = pytest.mark.servers


@pytest.fixture
def cluster(tmp_path):
    if not {"TEST_S3_URL", "TEST_MODEL"} <= os.environ.keys():
        pytest.skip("The servers or the model are missing; see `make test-servers`")
    with Cluster(tmp_path, os.environ) as new:
        yield new


def test_machines_that_share_no_disk_do_the_main_job(cluster, archive, tmp_path):
    # Only the workers for long jobs can get this model, as if they alone reached the hub.
    cluster.env.update(CYCLADES_MODEL="example/model", CYCLADES_LOG_LEVEL="info")
    for machine in "long-worker-1", "long-worker-2":
        shutil.copytree(os.environ["TEST_MODEL"], tmp_path / machine / "models/example/model")
    cluster.serve()
    do_main_job(cluster, archive)

    call = cluster.api("ada@example.org")
    signed = {"headers": {"Authorization": f"Bearer {call.token}"}}
    project = call("POST", "folders/", {"name": "Project", "kind": "project"})["id"]
    route, file = f"api/v1/folders/{project}/documents/", ("notes.txt", b"On quillworts")
    item = requests.post(f"{cluster.url}/{route}", files={"file": file}, **signed).json()["id"]
    cluster.url = cluster.urls[1]
    download = f"api/v1/items/{item}/versions/1/"
    assert requests.get(f"{cluster.url}/{download}", **signed).content == file[1]
    eventually(lambda: call("GET", "search/", q="quillworts")["results"])

    records = call("GET", "records/", q="reef", limit=3)["results"]

    def short_jobs_have_the_model():
        folder = call("POST", "folders/", {"name": os.urandom(4).hex()})["id"]
        call("POST", f"folders/{folder}/items/", {"record": records[0]["id"]})
        eventually(lambda: call("GET", f"folders/{folder}/recommendations/")["results"])
        return list((tmp_path / "worker-1").glob("models/*/tokenizer.json"))

    eventually(short_jobs_have_the_model)
    report = [*map(json.loads, cluster.run("doctor", "--json").splitlines())]
    assert [found["part"] for found in report if found["level"] != "ok"] == ["mail"]
    assert f"{len(MACHINES)} processes" in str(report)
    assert not list(tmp_path.glob("*/index")) + list(tmp_path.glob("*/uploads"))
    log = [*map(json.loads, cluster.log.read_text().splitlines())]
    assert [line for line in log if line["level"] not in ("info", "warning")] == []
    assert "api/v1/search/" in {line.get("route") for line in log}
    assert "quillwort" not in str(log)
    for service in "worker", "scheduler":
        check = cluster.services[service]["healthcheck"]["test"]
        for machine, is_well in (f"{service}-1", True), ("web-1", False):
            assert (subprocess.call(check, shell=True, cwd=tmp_path / machine) == 0) == is_well

    cluster.run("backup", backup := tmp_path / "portal.backup")
    with Install(tmp_path / "one-machine", postgres=None, broker=None) as small:
        small.run("restore", backup)
        assert [found.read_bytes() for found in small.home.glob("uploads/documents/*")] == [file[1]]
    del cluster.env["CYCLADES_SECRET_KEY"]
    assert "Set CYCLADES_SECRET_KEY" in cluster.attempt("scheduler").stderr

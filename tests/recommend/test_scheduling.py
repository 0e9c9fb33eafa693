from pathlib import Path

import huggingface_hub

from core import jobs
from core.models import Job
from recommend import tasks
from recommend.engine import choices, embedder
from recommend.models import Recommendations
from tests.support.portal import work


def run_short_jobs():
    """Return how many ran."""
    job_ids = list(Job.objects.filter(queue=jobs.SHORT).values_list("pk", flat=True))
    for job_id in job_ids:
        jobs.run(job_id)
    return len(job_ids)


def test_a_bulk_change_takes_one_short_job_and_an_opened_folder_goes_first(
    owner, shelf, monkeypatch
):
    monkeypatch.setattr(tasks, "REFRESH_BATCH_SIZE", 8)
    work()
    folder_ids = [owner.folder(f"Group {index}", shelf["reef"][:1]) for index in range(20)]
    refreshed = Recommendations.objects.filter(folder__in=folder_ids)
    tasks.follow_events()
    assert (run_short_jobs(), refreshed.count()) == (1, 0)

    assert owner.recommended(folder_ids[-1]) == []
    assert (run_short_jobs(), refreshed.count()) == (1, 1)
    assert len(owner.recommended(folder_ids[-1])) == 9
    work()
    assert refreshed.count() == 20


def test_the_model_is_downloaded_at_a_fixed_revision(monkeypatch):
    requests = set()

    def record_request(repository, file, revision, **options):
        requests.add((repository, revision))

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", record_request)
    embedder.download(choices.DEFAULT_MODEL, Path())
    embedder.download("lab/model@v2", Path())
    assert requests == {
        ("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"),
        ("lab/model", "v2"),
    }

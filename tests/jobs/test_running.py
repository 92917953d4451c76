"""The runner, under a clock that was set back, a memory limit, and a system that cannot fork."""

import os
import sys
import time

import pytest

from app.storage import galleries, jobs
from tests.support.server import ok, wait_until


def customised(folder, code):
    """Every Python process runs `code` first. Python only warns if that fails, so it leaves a mark."""
    (folder / "sitecustomize.py").write_text(f"{code}\nopen({str(folder / 'ran')!r}, 'w').close()")
    return {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}


def test_an_erasure_that_was_queued_before_the_clock_was_set_back_runs_and_later_jobs_follow_it(new_server, store_of):
    server = new_server().start()
    gallery, store = server.api.gallery("vector", 3, train={}), store_of(server)
    ok(server.api.delete(f"{gallery.path}/subjects/s0"), 204)
    ahead = f"{int((time.time() + 3600) * 1e6):014x}0000000000"
    with store.database.write() as connection:
        own = galleries.by_name(connection, gallery.name).id
        for job in jobs.unfinished(connection, own):
            if job.status == "queued":
                jobs.change(connection, job, not_before=job.not_before + 3600, created=job.created + 3600)
        first = jobs.find(connection, gallery.jobs()[-1]["id"])
        jobs.change(connection, first, id=ahead)
    wait_until(lambda: not gallery.read()["erasure_pending"], what="the erasure")
    assert ok(gallery.train())["id"] > ahead


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the limit is Linux's")
def test_the_memory_limit_leaves_out_what_is_reserved_and_never_used(new_server, tmp_path):
    # As OpenBLAS reserves its buffers on a machine with many cores.
    env = customised(tmp_path, "import mmap; buffers = mmap.mmap(-1, 2**30, mmap.MAP_PRIVATE)")
    server = new_server(env={"NEARSPAN_JOB_MEMORY_MB": "400", **env}).start()
    assert server.api.gallery("vector", 6, train={}).best(2) == "s2"
    assert (tmp_path / "ran").exists()


@pytest.mark.slow
def test_jobs_run_where_a_process_must_not_be_forked(new_server, tmp_path):
    server = new_server(env=customised(tmp_path, "import os, app.jobs.runner as r; r.CAN_FORK = False; del os.fork"))
    server.start()
    assert server.api.gallery("vector", 6, train={}).best(2) == "s2"
    assert (tmp_path / "ran").exists()

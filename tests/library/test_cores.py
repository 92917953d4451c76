import os

import pytest

from nearspan.core.cpu import usable_cores

V1 = "cpu,cpuacct/cpu.cfs_"


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="control groups are Linux's")
@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {}, 32),
        ("0::/", {"cpu.max": "max 100000"}, 32),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "6400000 100000"}, 32),
        ("0::/pod/box", {"pod/box/cpu.max": "max 100000", "pod/cpu.max": "400000 100000"}, 4),
        ("5:cpuset:/x\n4:cpu,cpuacct:/docker/x", {f"{V1}quota_us": "200000", f"{V1}period_us": "100000"}, 2),
        ("4:cpu,cpuacct:/", {f"{V1}quota_us": "-1", f"{V1}period_us": "100000"}, 32),
    ],
)
def test_a_containers_quota_bounds_the_cores(tmp_path, monkeypatch, membership, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32))
    for name, text in {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{n}": t for n, t in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_cores(tmp_path) == cores

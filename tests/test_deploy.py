"""The files in deploy/, as their own programs read them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import ok

CHECKOUT = Path(__file__).resolve().parents[1]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_finds_no_fault_in_the_units(tmp_path):
    for unit in (CHECKOUT / "deploy/systemd").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/nearspan/bin/nearspan", sys.executable))
    units = [tmp_path / unit.name.replace("@", "@staff") for unit in tmp_path.iterdir()]
    checked = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert len(units) == 3 and not checked.returncode and "nearspan" not in checked.stderr, checked.stderr


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_a_camera_that_stays_offline_raises_one_alert_and_a_quiet_script_none():
    line = ["promtool", "test", "rules", CHECKOUT / "tests/support/alerts-test.yml"]
    checked = subprocess.run(line, capture_output=True, text=True)
    assert not checked.returncode, checked.stdout + checked.stderr


def test_the_alerts_name_only_metrics_that_the_server_has(api):
    gallery = api.gallery("vector", 3, train={})
    ok(gallery.verify("s0", 1, source="door"))
    used = set(re.findall(r"nearspan_\w+", (CHECKOUT / "deploy/alerts.yml").read_text()))
    assert used and used <= set(re.findall(r"^nearspan_\w+", api.get("/metrics").text, re.MULTILINE))

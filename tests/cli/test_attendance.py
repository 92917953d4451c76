import json
import zipfile

from tests.support.server import ok
from tests.support.sightings import at, recording, see


def test_a_day_is_corrected_summed_up_and_saved(run, server, tmp_path):
    gallery = recording(server.api)
    ok(server.api.patch(f"{gallery.path}/subjects/s1", json={"display_name": "Zoë"}))
    see(gallery, 0, first_seen=at(0), direction="in")
    show = f"attendance {gallery.name} --timezone UTC --month {at(0)[:7]}"
    [wrong] = json.loads(run(f"sightings {gallery.name} --json").stdout)
    assert "Zoë (s1), in" in run(f"sighting change {gallery.name} {wrong['id']} --subject s1").stdout
    added = json.loads(run(f"sighting add {gallery.name} s1 {at(5400)} --direction out --note Forgot --json").stdout)
    assert "added: Forgot" in run(f"sightings {gallery.name}").stdout
    assert run(show).stdout.split()[-7:] == ["Zoë", "(s1)", "12:00:00", "13:30:00", "2", "1.50", "corrected"]
    assert run(f"{show} --totals").stdout.split()[-5:] == ["1", "1.50", "0", "1", "-"]
    assert "out at" in run(f"audit --gallery {gallery.name} --action add_sighting").stdout
    assert ", was no. 1" in run(f"audit --gallery {gallery.name} --action change_sighting").stdout
    assert "subject_not_found" in run(f"{show} --subject Zoë", 2).stderr
    assert "before `since`" in run(f"attendance {gallery.name} --since 2027-01-02 --until 2027-01-01", 2).stderr
    run(f"{show} --xlsx {tmp_path / 'month.xlsx'}")
    assert zipfile.is_zipfile(tmp_path / "month.xlsx")
    run(f"sighting delete {gallery.name} {added['id']} --yes")
    assert json.loads(run(f"{show} --json").stdout)[0]["hours"] is None
    assert "have expired" in run(f"attendance {gallery.name} --month 2020-01").stderr


def test_a_clerk_reads_and_writes_times_by_the_clocks_of_one_zone(run, server):
    name, berlin = recording(server.api, days=36_500).name, "--timezone Europe/Berlin"
    add = f"sighting add {name} s0 {berlin}"
    assert "in at 2025-10-25 22:00:00" in run(f"{add} 2025-10-25T22:00 --direction in").stdout
    for changed, choices in (
        ("2025-10-26T02:30", "2025-10-26T02:30:00+02:00 or 2025-10-26T02:30:00+01:00"),
        ("2025-03-30T02:30", "2025-03-30T01:30:00+01:00 or 2025-03-30T03:30:00+02:00"),
    ):
        assert choices in run(f"{add} {changed} --direction out", 2).stderr
    run(f"{add} 2025-10-26T02:30:00+01:00 --direction out")
    assert run(f"attendance {name} {berlin}").stdout.split()[-6:-1] == ["22:00:00", "02:30:00", "+1", "2", "5.50"]
    assert "2025-10-25 22:00:00" in run(f"sightings {name} {berlin}").stdout
    assert "2025-10-26 05:00:00" in run(f"sightings {name} --timezone Asia/Tokyo").stdout
    assert "tz database" in run(f"sightings {name} --timezone Berlin", 2).stderr

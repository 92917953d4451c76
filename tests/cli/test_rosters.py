import json

import pytest

from tests.support.pictures import picture, zipped

ROSTER = "Staff no.;Name\n42;Ada\n43;Bram\n"


@pytest.fixture
def staff(tmp_path):
    (tmp_path / "badges").mkdir()
    files = {f"badges/{stem}.png": picture("face_crop", n, 0) for n, stem in enumerate(["0042", "0099"])}
    for path, data in {**files, "staff.csv": ROSTER.encode(), "badges.zip": zipped(files)}.items():
        (tmp_path / path).write_bytes(data)
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize(("command", "pictures"), [("enroll", "badges"), ("import", "badges.zip")])
def test_a_roster_is_rehearsed_before_its_gallery_exists_and_then_enrolled(server, staff, command, pictures):
    name = f"roster-{command}"
    line = (command, name, staff / pictures, "--roster", staff / "staff.csv", "--subject-column", "staff no")
    rehearsed = server.command(*line, "--dry-run")
    assert rehearsed.returncode == 0 and server.api.get(f"/v1/galleries/{name}").status_code == 404
    done = server.command(*line, "--kind", "face_crop")
    for run in (rehearsed, done):
        assert "Rows with no picture: 43\nPictures with no row: badges/0099.png" in run.stdout, run.stderr
    listed = json.loads(server.command("subject", "list", name, "--json").stdout)
    assert [{name: each[name] for name in ("name", "sample_count", "metadata")} for each in listed] == [
        {"name": "0042", "sample_count": 1, "metadata": {"Name": "Ada"}},
        {"name": "43", "sample_count": 0, "metadata": {"Name": "Bram"}},
    ]
    named = server.command("classify", name, staff / "badges/0042.png", "--false-match-rate", "1")
    assert named.stdout.rstrip().endswith("Ada")


@pytest.mark.slow
def test_metadata_is_set_a_field_at_a_time_and_by_a_roster_alone(server, staff):
    name = server.api.gallery().name
    server.command("subject", "set", name, "42", "--metadata", '{"floors": [1, 3], "old": 1}')
    server.command("subject", "set", name, "42", "team=a=b", "--unset", "old")
    run = server.command("import", name, "--roster", staff / "staff.csv", "--subject-column", "Staff no.")
    assert "1 new, 1 updated" in run.stdout
    assert (
        server.command("subject", "show", name, "42").stdout
        == "Display name: Ada\nfloors: [1, 3]\nteam: a=b\nName: Ada\n"
    )

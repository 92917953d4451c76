import io
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from nearspan import Client, NearspanError, datasets
from tests.files.pictures import oriented
from tests.support.pictures import archive_of, encoded, picture, zipped

PROBE = datasets.face(4, 9)
PIXELS = np.asarray(PROBE)
DOCS = Path(__file__).resolve().parents[2] / "docs" / "client.md"


def test_importing_the_client_loads_no_numerics_and_no_server():
    script = "import sys, nearspan; print(*{'numpy', 'scipy', 'PIL', 'cv2', 'pydantic', 'app'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_every_way_of_giving_a_picture_gets_the_same_score(client, trained, tmp_path):
    path = tmp_path / 'Zoë "4".png'
    PROBE.save(path)
    sideways = Image.open(io.BytesIO(oriented(PIXELS.T[::-1], 6, "PNG")))
    arrays = [PIXELS, PIXELS[..., None], np.dstack([PIXELS] * 3)[..., ::-1], PIXELS * np.uint16(257)]
    given = [
        path,
        str(path),
        encoded(PROBE),
        io.BytesIO(encoded(PROBE)),
        PROBE,
        PROBE.convert("RGBA"),
        sideways,
        *arrays,
    ]
    results = [client.classify(trained, one).results[0] for one in given]
    assert results[0].filename == path.name
    assert {(result.subject, round(result.candidates[0].score, 3)) for result in results} == {
        ("s4", round(results[0].candidates[0].score, 3))
    }
    assert [result.subject for result in client.classify(trained, np.stack([PIXELS] * 2)).results] == ["s4", "s4"]


def test_vectors_are_lists_or_arrays(client, name):
    client.create_gallery(name, "vector")
    rows = np.array([picture("vector", 0, take) for take in range(4)], np.float32)
    assert len(client.enroll(name, "a", rows).samples) == 4
    for again in (rows[0], rows[0].tolist(), list(rows[0]), [rows[0]], rows[:1].tolist()):
        assert [sample.status for sample in client.enroll(name, "a", again).samples] == ["duplicate"]
    with pytest.raises(NearspanError) as raised:
        client.enroll(name, "a", rows * np.nan)
    assert raised.value.code == "invalid_request"


@pytest.mark.parametrize("probes", [[], [b"picture", [1.0, 2.0]], np.zeros((9, 9, 3))])
def test_what_cannot_be_sent_is_refused_before_sending(client, trained, probes):
    with pytest.raises(ValueError):
        client.classify(trained, probes)


def test_a_verification_is_true_only_for_a_match(client, trained):
    assert client.verify(trained, "s4", [PROBE, datasets.face(4, 8)], combine=True)
    assert not client.verify(trained, "s5", PROBE)


def test_options_reach_the_server_and_nested_answers_are_typed(client, trained):
    good, bad = client.classify(trained, [PROBE, b"text"], top_k=2, explain=True).results
    assert len(good.candidates) == 2 and good.explanation.errors[0].subject == "s4"
    assert bad.error.code == "unsupported_format"


def test_a_problem_is_raised_with_its_code_detail_and_extras(client, name):
    client.create_gallery(name, "face_crop")
    with pytest.raises(NearspanError, match=r"subject_from.*\(ambiguous_layout\)") as raised:
        client.import_archive(name, zipped({"ann.png": encoded(PROBE), "bob.png": encoded(PROBE)}))
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.status, error.problem["options"]["filename"]) == (422, ["ann", "bob"])


def test_exist_ok_accepts_only_the_same_kind(client, trained):
    assert client.create_gallery(trained, "face_crop", exist_ok=True).subjects == 12
    with pytest.raises(NearspanError, match="gallery_exists"):
        client.create_gallery(trained, "knuckle", exist_ok=True)


@pytest.mark.parametrize("subject", ["50% a?b#c", "山田 太郎", "a\\b", "%2e%2e", "..."])
def test_any_name_survives_the_url(client, name, subject):
    client.create_gallery(name, "face_crop")
    (sample,) = client.enroll(name, subject, PROBE, box=(0, 0, 90, 100)).samples
    assert client.subject(name, subject).samples[0].id == sample.id
    assert np.array_equal(Image.open(io.BytesIO(client.sample_image(name, sample.id))), PIXELS[:100, :90])
    assert client.rename_subject(name, subject, "other").name == "other"
    client.delete_sample(name, sample.id)
    assert client.gallery(name).subjects == 0


@pytest.mark.parametrize("subject", ["..", ".", "", "../../other"])
def test_a_name_cannot_turn_one_deletion_into_another(client, trained, subject):
    with pytest.raises(ValueError):
        client.delete_subject(trained, subject)
    assert client.gallery(trained).subjects == 12


def test_lists_go_on_past_one_page(client, name):
    client.create_gallery(name, "vector")
    assert client.import_archive(name, archive_of("vector", range(510), takes=1)).enrolled == 510
    assert len({subject.name for subject in client.subjects(name)}) == 510
    assert [subject.name for subject in client.subjects(name, search="S509")] == ["s509"]


def test_a_job_can_be_watched_outwaited_and_cancelled(client, trained):
    job, seen = client.start_evaluate(trained, protocol={"type": "random", "repeats": 50}), []
    with pytest.raises(TimeoutError):
        client.wait(job.id, timeout=0, on_progress=seen.append)
    client.cancel(job.id)
    with pytest.raises(NearspanError, match="cancelled"):
        client.wait(job.id)
    assert seen[0].id == next(client.jobs(trained)).id == job.id


def test_a_key_works_until_it_is_revoked(client, server, trained, monkeypatch):
    made = client.create_key("door", "enroll", trained)
    listed = client.keys()
    assert made.key not in repr(made) and made.id in [key.id for key in listed]
    monkeypatch.setenv("NEARSPAN_URL", server.url.removeprefix("http://") + "/")
    monkeypatch.setenv("NEARSPAN_API_KEY", made.key + "\n")
    with Client() as limited:
        assert limited.whoami().galleries == [gallery.name for gallery in limited.galleries()] == [trained]
        client.revoke_key(made.id)
        with pytest.raises(NearspanError, match="unauthorized"):
            limited.gallery(trained)
        assert limited.alive() and limited.ready()
    assert next(client.audit()).action == "revoke_key"
    assert "nearspan_" in client.metrics()


def test_a_failed_download_leaves_the_old_file_and_a_good_one_is_private(client, trained, tmp_path):
    target = tmp_path / "out.zip"
    target.write_text("old")
    with pytest.raises(NearspanError):
        client.export("missing", target)
    assert target.read_text() == "old" and list(tmp_path.iterdir()) == [target]
    client.export(trained, target)
    assert target.read_bytes().startswith(b"PK") and target.stat().st_mode & 0o777 == 0o600


def test_the_manual_names_every_method():
    assert [name for name in vars(Client) if name[0] != "_" and f"`{name}" not in DOCS.read_text()] == []


@pytest.mark.slow
def test_the_manuals_examples_run(server, tmp_path):
    (tmp_path / "demo" / "probes").mkdir(parents=True)
    for subject, name in enumerate(["Ada", *"BCDEFGHIJKL"]):
        (folder := tmp_path / "demo" / "faces" / name).mkdir(parents=True)
        for take in range(5):
            datasets.photo(subject, take).save(folder / f"{take}.jpg", quality=92)
    for subject, name in ((0, "ada"), (12, "stranger")):
        datasets.photo(subject, 5).save(tmp_path / "demo" / "probes" / f"{name}-face.jpg", quality=92)
    script = "\n".join(re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL))
    run = subprocess.run([sys.executable, "-c", script], env=server.env, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "<svg" in (tmp_path / "cmc.svg").read_text()

import json
from pathlib import Path

import pytest
from PIL import Image

from app.cli.files import BATCH_FILES
from nearspan import datasets
from nearspan.client.transport import is_this_machine
from tests.support.pictures import archive_of, encoded, npy, picture, zipped
from tests.support.server import free_port


def face(subject, take=9):
    return picture("face_crop", subject, take)


def printed(result):
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def faces(server):
    return server.api.gallery("face_crop", subjects=12, takes=3, train={}).name


def test_a_folder_tree_is_enrolled_past_its_bad_files_and_resumes(run, api, write):
    gallery = api.gallery()
    write({f"team/{name}/{take}.PNG": face(n, take) for n, name in enumerate(["Zoë", "bob"]) for take in range(3)})
    write({"team/README": b"hello", "team/bob/._1.PNG": b"fork", "team/bob/cut.png": face(1)[:300]})
    Path("team/bob/circle").symlink_to("..")
    Path("team/bob/gone.png").symlink_to("nowhere")
    first = run(f"enroll {gallery.name} team", 2)
    assert first.stdout == "Enrolled 6 samples, 2 skipped, 2 failed.\n"
    assert "team/bob/cut.png: The picture is truncated" in first.stderr
    write({"team/bob/cut.png": face(1)})
    Path("team/bob/gone.png").unlink()
    second = printed(run(f"enroll {gallery.name} team/Zoë team/bob/ team/README --subject-from leaf --dry-run --json"))
    assert second[0] == {"name": "Zoë", "sample_count": 6}  # Three more through the link.
    assert run(f"enroll {gallery.name} team").stdout == "Enrolled 1 sample, 6 already enrolled, 2 skipped.\n"
    assert gallery.subjects() == {"Zoë": 3, "bob": 4}


def test_a_folder_is_enrolled_by_one_import_whatever_it_is_called(run, api, write):
    gallery = api.gallery()
    write({".MATLAB/ann/yale.happy": face(0), ".MATLAB/bob/1.png": face(1), ".MATLAB/bob/film.mov": b"film"})
    assert run(f"enroll {gallery.name} .MATLAB --dry-run").stdout.endswith("Would enrol 2 samples, 1 skipped.\n")
    assert gallery.jobs() == []
    assert run(f"enroll {gallery.name} .MATLAB --box 0,0,60,70").stdout == "Enrolled 2 samples, 1 skipped.\n"
    assert [job["type"] for job in gallery.jobs() if not job["automatic"]] == ["import"]
    [sample] = printed(run(f"subject show {gallery.name} ann --json"))["samples"]
    run(f"sample save {gallery.name} {sample['id']} kept.png")
    assert (sample["filename"], Image.open("kept.png").size) == ("yale.happy", (60, 70))


def test_one_subjects_files_are_enrolled_past_their_bad_ones(run, api, write):
    gallery = api.gallery()
    write({**{f"ann/{take}.png": face(0, take) for take in range(4)}, "ann/cut.png": face(0)[:300], "ann/notes": b"a"})
    Path("ann/gone.png").symlink_to("nowhere")
    result = printed(run(f"enroll {gallery.name} -s Ann ann --json", 2))
    assert (result["enrolled"], result["skipped"]) == (4, 1)
    failed = {file["path"]: file["code"] for file in result["failed"]}
    assert failed == {"ann/cut.png": "unreadable_image", "ann/gone.png": "unreadable_file"}
    assert "nearly that of 'Ann'" in run(f"enroll {gallery.name} -s ANN ann/0.png --dry-run").stderr
    write({"a.npy": npy([picture("vector", 0, take) for take in range(3)]), "bad.npy": b"text"})
    done = run(f"enroll {api.gallery('vector').name} -s ann a.npy bad.npy", 2)
    assert done.stdout == "Enrolled 3 samples, 1 failed.\n"


def test_loose_files_need_a_subject(run, api, write):
    gallery = api.gallery()
    write({"ann.png": face(0), "bob.png": face(1), "all.zip": zipped({})})
    assert "--subject-from" in run(f"enroll {gallery.name} ann.png bob.png", 2).stderr
    assert "nearspan import" in run(f"enroll {gallery.name} all.zip", 2).stderr
    assert "nope.png: No such file" in run(f"enroll {gallery.name} -s ann ann.png nope.png", 2).stderr
    assert "not a knuckle" in run(f"enroll {gallery.name} -s ann ann.png --kind knuckle", 2).stderr
    assert gallery.subjects() == {}
    run(f"enroll {gallery.name} . --subject-from filename")
    assert "warning: The same sample" in run(f"enroll {gallery.name} -s cat ann.png").stderr
    assert gallery.subjects() == {"ann": 1, "bob": 1, "cat": 1}


def test_several_faces_lists_boxes_that_can_be_pasted(run, api, write):
    scene = Image.new("L", (640, 320), 95)
    for left in (80, 400):
        scene.paste(datasets.face(1, 0).resize((144, 168)), (left, 76))
    write({"two.png": encoded(scene)})
    line = f"enroll {api.gallery('face').name} -s ann two.png"
    assert "Enrolled 1 sample." in run(f"{line} --box {run(line, 2).stderr.split()[-1]}").stdout


def test_exit_codes_tell_named_unknown_and_failure_apart(run, faces, write):
    write({"known.png": face(3), "stranger.png": face(50), "bad.png": b"text"})
    assert run(f"classify {faces} known.png").stdout.splitlines()[1].split()[:2] == ["known.png", "s3"]
    assert "(unknown)" in run(f"classify {faces} known.png stranger.png", 1).stdout
    assert "(unsupported_format)" in run(f"classify {faces} .", 2).stdout
    assert "unsupported_format" in run(f"classify {faces} bad.png", 2).stderr
    assert printed(run(f"verify {faces} s3 known.png --json"))["match"] is True
    assert run(f"verify {faces} s4 known.png", 1).stdout.startswith("No match")
    assert "subject_not_found" in run(f"verify {faces} nobody known.png", 2).stderr


def test_a_bad_file_alone_in_the_last_batch_loses_no_answers(run, faces, write):
    write({**{f"{n:02}.png": face(n % 12) for n in range(BATCH_FILES)}, "zz.png": b"text"})
    results = printed(run(f"classify {faces} . --json", 2))["results"]
    assert [result["index"] for result in results] == list(range(BATCH_FILES + 1))
    assert [result["subject"] for result in results] == [*(f"s{n % 12}" for n in range(BATCH_FILES)), None]


def test_explanations_are_saved_as_pictures(run, faces, write):
    write({"a.png": face(3), "b.png": face(3, 8)})
    assert len(printed(run(f"classify {faces} a.png b.png --combine --explain why --json"))["results"]) == 1
    assert Image.open("why/1-seen.png").size == Image.open("why/1-reconstruction.png").size


def test_vectors_come_in_npy_files(run, write):
    write({f"v/s{s}/all.npy": npy([picture("vector", s, t) for t in range(4)]) for s in range(12)})
    write({"v/s0/bad.npy": b"text", "probes.npy": npy([picture("vector", s, 9) for s in (5, 7)])})
    assert run("enroll cli-vectors v --kind vector", 2).stdout == "Enrolled 48 samples, 1 failed.\n"
    run("train cli-vectors")
    results = printed(run("classify cli-vectors probes.npy --json"))["results"]
    assert [(r["filename"], r["subject"]) for r in results] == [("probes.npy[0]", "s5"), ("probes.npy[1]", "s7")]


def test_an_export_imports_and_is_not_overwritten_unasked(run, faces):
    run(f"export {faces}")
    assert "exists" in run(f"export {faces}", 2).stderr
    assert printed(run(f"import cli-copy {faces}.zip --kind face_crop --json"))["enrolled"] == 36
    assert "Would enrol 0 samples, 36 already" in run(f"import cli-copy {faces}.zip --dry-run").stdout
    assert run(f"export {faces} -").stdout_bytes.startswith(b"PK")


def test_models_and_jobs_can_be_managed(run, api, write):
    name = api.gallery().name
    write({"a.zip": archive_of("face_crop", range(3))})
    job = run(f"import {name} a.zip --no-wait").stdout.strip()
    assert "succeeded" in run(f"job wait {job}").stdout
    assert job in run(f"job list {name}").stdout
    assert printed(run(f"job cancel {job} --json")) == printed(run(f"job show {job} --json"))
    recipe = printed(run(f"train {name} --method nomr --size 32x40 --equalize --no-activate --json"))["recipe"]
    assert (recipe["method"], recipe["size"], recipe["equalize"]) == ("nomr", [32, 40], True)
    assert "is not active" in run(f"model show {name} 1").stdout
    assert printed(run(f"gallery show {name} --json"))["model"] is None
    run(f"model activate {name} 1")
    assert run(f"model list {name}").stdout.rstrip().endswith("active")
    run(f"model delete {name} 1 --yes")
    assert printed(run(f"gallery show {name} --json"))["model"] is None


def test_evaluate_prints_a_row_a_recipe_and_saves_plots(run, faces):
    recipes = "-r nomr,size=32x40 -r mnsmc,projection=lda,name=1997"
    lines = run(
        f"evaluate {faces} {recipes} --repeats 1 --train-per-subject 2 --out e --comparisons"
    ).stdout.splitlines()
    assert "RANK-1" in lines[0] and "nom" in lines[1] and "lda" in lines[2]
    plots = [name + ending for name in ("cmc", "det", "dims", "scores") for ending in (".svg", "-curve.csv")]
    assert {path.name for path in Path("e").iterdir()} == {*plots, "scores.csv", "comparisons.csv"}
    assert Path("e/scores.csv").read_text().splitlines()[-1].startswith("1997,")
    assert "colour" in run(f"evaluate {faces} -r colour=red", 2).stderr


def test_erasing_needs_a_yes(run, api):
    gallery = api.gallery(subjects=3, takes=2)
    sample = printed(run(f"subject show {gallery.name} s2 --json"))["samples"][0]["id"]
    run(f"sample save {gallery.name} {sample} kept.png")
    assert Image.open("kept.png").size == datasets.FACE_SIZE
    for line in (f"sample delete {gallery.name} {sample}", f"subject delete {gallery.name} s0"):
        assert "--yes" in run(line, 2).stderr
        run(f"{line} --yes")
    assert "--merge" in run(f"subject rename {gallery.name} s2 s1", 2).stderr
    run(f"subject rename {gallery.name} s2 s1 --merge")
    assert gallery.subjects() == {"s1": 3}
    run(f"gallery delete {gallery.name} -y")
    assert gallery.name not in run("gallery list").stdout


def test_names_stay_text_in_a_table(run, faces, write):
    write({"[red]\x1b[2J.png": face(3)})
    assert "[red]\\x1b[2J.png" in run(f"classify {faces} .").stdout


def test_a_new_key_is_alone_on_standard_output_and_can_be_revoked(run, faces):
    secret = run(f"key create cli-door --gallery {faces}").stdout.strip()
    assert "forbidden" in run("gallery list", 2, NEARSPAN_API_KEY=secret).stderr
    (key,) = [key for key in printed(run("key list --json")) if key["name"] == "cli-door"]
    assert printed(run(f"key edit {key['id']} --all-galleries --json"))["galleries"] is None
    assert f"cli-door ({key['id'][-6:]})" in run("audit --action update_key").stdout
    run(f"key revoke {key['id']}")
    assert "refuses the key in NEARSPAN_API_KEY" in run("gallery list", 2, NEARSPAN_API_KEY=secret).stderr


def test_the_data_folders_key_is_used_for_this_machine_only(run, server, write):
    assert "No key was found" in run("gallery list", 2, NEARSPAN_API_KEY=None, NEARSPAN_DATA_DIR=None).stderr
    write({"models_store/admin.key": f"{server.key}\n".encode()})
    run("gallery list", NEARSPAN_API_KEY=None, NEARSPAN_DATA_DIR=None)
    assert all(map(is_this_machine, ["http://localhost:1", "https://[::1]", "http://0.0.0.0:8000"]))
    assert not any(
        map(is_this_machine, ["http://localhost.example", "http://127.0.0.1@example.org", "http://192.0.2.1"])
    )


def test_a_server_that_is_down_is_one_line(run):
    result = run(f"gallery list --url http://127.0.0.1:{free_port()}", 2)
    assert result.stdout == "" and result.stderr.count("\n") == 1 and "nearspan serve" in result.stderr

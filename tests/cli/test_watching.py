"""`nearspan watch`, on files and on stand-in cameras."""

import json
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.harness.videos import Walk, encode, write_video
from nearspan import datasets
from tests.support.cameras import PASSWORD, Camera
from tests.support.server import ok, wait_until

ROOM = Image.new("RGB", (480, 320), (90, 90, 90))
STRANGER = 77


def door(api):
    """A gallery that keeps sightings, and a key that may only recognise."""
    gallery = api.gallery("face", 12, takes=3, train={})
    ok(api.patch(gallery.path, json={"keep_sightings_days": 7}))
    return gallery, ok(
        api.post("/v1/keys", json={"name": "door", "role": "recognize", "galleries": [gallery.name]}), 201
    )


def sightings(gallery):
    return gallery.api.everything(f"{gallery.path}/sightings")[::-1]


def online(gallery):
    return {source["name"]: source["online"] for source in gallery.api.everything(f"{gallery.path}/sources")}


def showing(subject):
    picture = ROOM.copy()
    picture.paste(datasets.photo(subject, 1), (80, 40))
    return picture


@contextmanager
def watching(server, key, *arguments):
    """The running command, and what waits for it to say something."""
    log = server.home / "watch.log"
    line, env = [sys.executable, "-m", "app.cli", "watch", *arguments], {**server.env, "NEARSPAN_API_KEY": key["key"]}
    with log.open("w") as output, subprocess.Popen(line, env=env, stdout=output, stderr=output) as process:

        def says(words):
            wait_until(lambda: words in log.read_text() or process.poll() is not None, what=repr(words))
            assert words in log.read_text()

        try:
            yield process, says
        finally:
            process.kill()
    assert PASSWORD not in log.read_text() and "Traceback" not in log.read_text()


@pytest.mark.slow
def test_a_file_gives_one_sighting_for_each_passage_at_its_own_times(run, api, tmp_path):
    gallery, key = door(api)
    walks = [
        Walk("", datasets.photo(subject, 1), start, 1.2, (0.45, 0.5), (0.55, 0.5), 0.9)
        for subject, start in ((3, 0.4), (STRANGER, 3.4), (5, 6.4))
    ]
    write_video(tmp_path / "front: door.mp4", ROOM, walks, 7.6)
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(days=1)
    line = f"watch {gallery.name} 'front: door.mp4' --source door --start {start.isoformat()} --json"
    for _ in range(2):  # Watching a file again adds nothing.
        printed = [json.loads(text) for text in run(line, NEARSPAN_API_KEY=key["key"]).stdout.splitlines()]
        for seen in (printed, sightings(gallery)):
            assert [(one["subject"], one["source"]) for one in seen] == [("s3", "door"), (None, "door"), ("s5", "door")]
            times = [datetime.fromisoformat(one[end]) - start for one in seen for end in ("first_seen", "last_seen")]
            assert [time.total_seconds() for time in times] == pytest.approx([0.4, 1.6, 3.4, 4.6, 6.4, 7.6], abs=0.35)
    undated = run(f"watch {gallery.name} 'front: door.mp4'")
    assert undated.stdout.startswith("0:00:00  front: door.mp4  s3  ") and "--start" in undated.stderr
    assert len(sightings(gallery)) == 3


def test_what_cannot_work_is_said_at_once_and_never_with_the_password(run, api, tmp_path):
    faces, knuckles, address = api.gallery("face").name, api.gallery("knuckle").name, f"admin:{PASSWORD}@127.0.0.1/live"
    write_video(tmp_path / "room.mp4", ROOM, [], 0.2)
    (tmp_path / "notes.mp4").write_text("no video")
    ROOM.save(tmp_path / "bare.mjpeg", "JPEG")
    for arguments, cause in {
        f"{faces} {address}": "is no file",
        f"rtsp://{address} {faces}": "no gallery's name",
        f"{faces} rtsp://{address} --start 2020-01-01": "--start is for a file",
        f"{faces} notes.mp4": "is no video",
        f"{faces} room.mp4 --start yesterday": "--start needs a time",
        f"{faces} room.mp4 --zone 0,0,320,240": "shares of the picture",
        f"{faces} room.mp4 --liveness require": "no liveness network",
        f"{faces} bare.mjpeg --start 2020-01-01": "--frame-rate",
        f"{knuckles} room.mp4": "of kind knuckle",
        "absent room.mp4": "gallery_not_found",
    }.items():
        said = run(f"watch {arguments}", 2).stderr
        assert cause in said and PASSWORD not in said
    key = ok(api.post("/v1/keys", json={"name": "door", "role": "recognize", "galleries": [knuckles]}), 201)
    assert "limited to other galleries" in run(f"watch {faces} room.mp4", 2, NEARSPAN_API_KEY=key["key"]).stderr
    assert run(f"watch {faces} room.mp4").stdout == ""


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_stream_outlasts_a_lost_camera_and_ends_with_its_key(server, api, scheme):
    gallery, key = door(api)
    with Camera(scheme, showing(3)) as camera, watching(server, key, gallery.name, camera.address) as (process, says):
        says("camera  s3")
        camera.picture = None
        says("gives no pictures")
        camera.picture = showing(5)
        says("camera  s5")
        assert [one["subject"] for one in sightings(gallery)] == ["s3", "s5"]
        ok(api.delete(f"/v1/keys/{key['id']}"), 204)
        camera.picture = showing(7).transform(ROOM.size, Image.Transform.AFFINE, (1, 0, 150, 0, 1, 0))
        says("refuses the key")
        assert process.wait(60) == 2


@pytest.mark.slow
def test_a_passage_waits_for_a_lost_server_and_keeps_its_time(new_server):
    server = new_server().start()
    gallery, key = door(server.api)
    server.stop()
    with Camera("http", showing(3)) as camera, watching(server, key, gallery.name, camera.address) as (process, says):
        says("kept until the server is back")
        back = datetime.now(UTC)
        server.start()
        says("camera  s3")
        process.terminate()
        assert process.wait(60) == 0
    (sighting,) = sightings(gallery)
    # They were still there when the server came back, and the sighting lasts until the watching ended.
    assert datetime.fromisoformat(sighting["first_seen"]) < back < datetime.fromisoformat(sighting["last_seen"])


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_wrong_password_is_not_repeated(server, api, scheme):
    gallery, key = api.gallery("face"), {"key": server.key}
    with Camera(scheme, ROOM) as camera:
        wrong = camera.address.replace(PASSWORD, f"{PASSWORD}!")
        with watching(server, key, gallery.name, wrong) as (process, says):
            says("check its address and password")
            process.terminate()
            assert process.wait(60) == 0 and camera.sent == 0


@pytest.mark.slow
def test_one_process_watches_each_camera_of_a_file_within_its_zone(server, api):
    gallery, key = door(api)
    both = Image.new("RGB", (2 * ROOM.width, ROOM.height))
    for place, subject in enumerate((5, 7)):
        both.paste(showing(subject), (place * ROOM.width, 0))
    with Camera("rtsp", showing(3)) as front, Camera("http", both) as back, Camera("http", None) as dead:
        (path := server.home / "cameras.toml").write_text(f"""
            camera = [
                {{name = "front", address = "{front.address}", direction = "in"}},
                {{name = "back", address = "{back.address}", direction = "out", zone = [0.5, 0, 0.5, 1]}},
                {{name = "yard", address = "{dead.address}"}},
            ]""")
        with watching(server, key, gallery.name, path) as (process, says):
            for words in ("front  s3", "back  s7", "yard: The camera gives no pictures"):
                says(words)
            wait_until(lambda: online(gallery) == {"front": True, "back": True, "yard": False}, what="the heartbeats")
            process.terminate()
            assert process.wait(60) == 0
    assert online(gallery) == {"front": False, "back": False, "yard": False}
    seen = {(one["source"], one["subject"], one["direction"]) for one in sightings(gallery)}
    assert seen == {("front", "s3", "in"), ("back", "s7", "out")}


@pytest.mark.slow
def test_a_print_is_shown_as_refused_and_the_person_is_named(new_server, liveness_networks, shared_data):
    server = new_server(env={"NEARSPAN_NETWORKS_DIR": str(liveness_networks)}).start()
    name, gallery = min((shared_data / "prints").iterdir()).name, server.api.gallery("face").name
    live, prints = (sorted((shared_data / kind / name).rglob("*.jpg")) for kind in ("webcam", "prints"))
    assert server.command("enroll", gallery, "--subject", "Ada", live[0]).returncode == 0
    shown = [cv2.imread(str(prints[0]))] * 4 + [np.zeros((480, 640, 3), np.uint8)] * 8 + [cv2.imread(str(live[4]))] * 4
    film = encode(server.home / "door.mp4", shown, 4)
    lines = server.command("watch", gallery, film, "--liveness", "require").stdout.splitlines()
    assert [line.split("  ")[2] for line in lines] == ["(not_live: picture)", "Ada"]

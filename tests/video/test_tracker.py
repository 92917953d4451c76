"""Passages, from frames that are drawn as they are needed."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.harness.videos import RATE, Walk, frames
from nearspan import datasets
from nearspan.core.domain import Limits
from nearspan.faces import FaceFinder, Networks
from nearspan.video.area import Area
from nearspan.video.frame import Frame
from nearspan.video.tracker import Tracker

WALL = Image.new("RGB", (640, 360), (90, 90, 90))
LEFT, MIDDLE, RIGHT = (0.2, 0.5), (0.5, 0.5), (0.8, 0.5)


def watched(tracker, walks, seconds, every=3, filmed=lambda pixels: pixels):
    """Each passage, and when it was given."""
    given = []
    for number, pixels in enumerate(frames(WALL, walks, seconds)):
        if number % every == 0:
            given += [(passage, number / RATE) for passage in tracker.see(Frame.of(filmed(pixels), number / RATE))]
    return sorted(given + [(passage, seconds) for passage in tracker.finish()], key=lambda one: one[0].first_seen)


def spans(given):
    return np.array([(passage.first_seen, passage.last_seen) for passage, _ in given])


def drawn(subject, start, seconds, source=MIDDLE, target=MIDDLE):
    return Walk("", datasets.face(subject, 0), start, seconds, source, target, 0.45)


def test_the_cascades_follow_two_people_in_view_as_two_passages():
    given = watched(Tracker(FaceFinder()), [drawn(0, 0.2, 1.2, LEFT, (0.35, 0.5)), drawn(1, 0.7, 1, RIGHT, RIGHT)], 3.5)
    assert spans(given) == pytest.approx(np.array([(0.2, 1.4), (0.7, 1.7)]), abs=0.3)
    assert all(1 <= len(passage.pictures) <= 3 and passage.last_seen < when < 3.5 for passage, when in given)


def test_somebody_who_stays_is_given_once_and_without_waiting_for_them_to_leave():
    tracker, frame = Tracker(FaceFinder(), patience=1), next(frames(WALL, [drawn(0, 0, 9)], 1))
    given = [len(tracker.see(Frame.of(frame, seconds))) for seconds in np.arange(0, 3, 0.25)]
    assert sum(given) == 1 and 4 <= given.index(1) <= 6
    (whole,) = tracker.finish()
    assert (whole.first_seen, whole.last_seen, whole.pictures) == (0, 2.75, whole.continues.pictures)


def test_an_empty_room_has_no_passage():
    assert watched(Tracker(FaceFinder()), [], 1) == []


@pytest.fixture(scope="module")
def finder(networks):
    return FaceFinder(Networks.open(networks))


@pytest.fixture(scope="module")
def walk(shared_data):
    def walking(photo, start, seconds, source=MIDDLE, target=MIDDLE):
        head = Image.open(shared_data / "photos" / f"{photo}.jpg").crop((60, 40, 190, 200))
        return Walk(photo, head, start, seconds, source, target, 0.4)

    return walking


def whose(finder, walks, passage):
    """For each of a passage's pictures, the walk whose photo it is most like."""

    def embedding(source):
        photo = finder.open(source, Limits())
        return photo.cut(photo.find()[0])[1].embedding

    known = np.array([embedding(one.photo) for one in walks])
    return {walks[int(np.argmax(known @ embedding(picture)))].subject[:4] for picture in passage.pictures}


def test_people_who_cross_keep_their_own_passages(finder, walk):
    walks = [walk("p000/01", 0, 2.4, LEFT, RIGHT), walk("p002/01", 0.3, 2.1, RIGHT, LEFT)]
    given = watched(Tracker(finder), walks, 2.5)
    assert [whose(finder, walks, passage) for passage, _ in given] == [{"p000"}, {"p002"}]


def test_one_who_takes_anothers_place_is_a_new_passage_and_a_change_of_pose_is_not(finder, walk):
    walks = [walk(photo, 0.6 * place, 0.6) for place, photo in enumerate(("p000/01", "p000/02", "p002/01", "p004/01"))]
    given = watched(Tracker(finder), walks, 2.5)
    assert [whose(finder, walks, passage) for passage, _ in given] == [{"p000"}, {"p002"}, {"p004"}]


def test_a_face_that_is_hidden_for_a_moment_is_one_passage_and_one_that_returns_later_is_two(finder, walk):
    walks = [walk("p000/01", 0, 0.6, LEFT, LEFT), walk("p000/02", 1.4, 0.6, RIGHT, RIGHT), walk("p000/01", 4, 0.6)]
    assert spans(watched(Tracker(finder), walks, 4.7)) == pytest.approx(np.array([(0, 2), (4, 4.6)]), abs=0.3)


def test_the_sharpest_frame_comes_first_and_is_never_enlarged(finder, walk):
    tracker, sharp = Tracker(finder), next(frames(WALL, [walk("p000/01", 0, 9)], 1))
    for number in range(9):
        tracker.see(Frame.of(sharp if number == 5 else cv2.GaussianBlur(sharp, (0, 0), 1.5), number / 4))
    (passage,) = tracker.finish()
    detail = [
        cv2.Laplacian(np.asarray(Image.open(io.BytesIO(picture))), cv2.CV_32F).std() for picture in passage.pictures
    ]
    assert detail[0] > 1.5 * max(detail[1:], default=0)
    seen, sent = (finder.open(pixels, Limits()).find()[0] for pixels in (sharp[..., ::-1], passage.pictures[0]))
    assert sent.size == pytest.approx(seen.size, rel=0.15)


def test_the_face_that_is_sent_has_its_scene_and_no_larger_neighbour(finder, walk):
    small = replace(walk("p000/01", 0, 0.5, (0.4, 0.5), (0.4, 0.5)), height=0.45)
    walks = [small, replace(walk("p002/01", 0, 0.5, (0.57, 0.5), (0.57, 0.5)), height=0.55)][::-1]
    given = watched(Tracker(finder), walks, 0.5)
    assert sorted(name for passage, _ in given for name in whose(finder, walks, passage)) == ["p000", "p002"]
    for passage, _ in given:
        photo = finder.open(passage.pictures[0], Limits())
        (face,) = photo.find()
        assert min(photo.picture.size) / face.size == pytest.approx(2.7, rel=0.12)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_camera_is_found_out_once_and_keeps_its_zone(finder, walk, turns, monkeypatch):
    walks = [walk("p000/01", 0, 1.5, LEFT, LEFT), walk("p002/01", 0, 1.5, RIGHT, RIGHT)]
    tracker = Tracker(finder, zone=Area(0.5, 0, 1, 1).turned(turns))
    given = watched(tracker, walks, 1.5, filmed=lambda pixels: np.rot90(pixels, turns).copy())
    assert [whose(finder, walks, passage) for passage, _ in given] == [{"p002"}]
    scans = []
    monkeypatch.setattr(finder.detector, "glance", lambda pixels: scans.append(pixels.shape) or [])
    for number in range(8):
        tracker.see(Frame.of(np.rot90(np.full((360, 640, 3), 30 * number, np.uint8), turns).copy(), 2 + number / 4))
    assert len(scans) == 8


def test_a_frame_every_two_seconds_gives_one_passage_for_each_visit(finder, walk):
    tracker, visits = Tracker(finder), [walk(photo, 0, 8, LEFT, RIGHT) for photo in ("p000/01", "p002/01")]
    passages = []
    for seconds in range(0, 24, 2):
        visits[seconds // 12].draw(pixels := np.array(WALL), seconds % 12)
        passages += tracker.see(Frame.of(pixels, seconds))
    assert [(one.first_seen, one.last_seen) for one in passages + tracker.finish()] == [(0, 6), (12, 18)]


@pytest.mark.slow
def test_a_queue_at_night_is_one_passage_for_each_person(finder, walk, shared_data):
    people, rng = sorted(path.name for path in (shared_data / "photos").iterdir())[50:58], np.random.default_rng(0)

    def at_night(pixels):
        grey = 0.4 * cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), (0, 0), 1.2) + 20
        grainy = (grey + rng.normal(0, 5, grey.shape)).clip(0, 255).astype(np.uint8)
        return cv2.imdecode(cv2.imencode(".jpg", grainy, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], cv2.IMREAD_COLOR)

    walks = [walk(f"{person}/06", 1.5 * place, 1) for place, person in enumerate(people)]
    given = watched(Tracker(finder), walks, 12, filmed=at_night)
    assert spans(given) == pytest.approx(np.array([(one.start, one.start + 1) for one in walks]), abs=0.4)


@pytest.mark.parametrize("patience", [None, 1])
@pytest.mark.parametrize(("hangs_there", "passages"), [(True, 1), (False, 3)])
def test_a_portrait_has_one_passage_and_a_motionless_visitor_one_for_each_visit(
    finder, walk, patience, hangs_there, passages
):
    tracker, shown, given = Tracker(finder, patience=patience), next(frames(WALL, [walk("p000/01", 0, 9)], 1)), []
    for seconds in np.arange(0, 12, 0.25):
        pixels = shown.copy()
        if seconds % 4 < 2 and not hangs_there:
            pixels = np.array(WALL)
        elif seconds % 4 >= 2 and hangs_there:
            pixels[:, 240:400] = 30 + 10 * seconds
        given += tracker.see(Frame.of(pixels, seconds))
    assert sum(not passage.continues for passage in given + tracker.finish()) == passages

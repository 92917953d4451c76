"""Passages, from frames that are drawn as they are needed."""

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.harness.videos import RATE, Walk, frames
from nearspan import datasets
from nearspan.core.domain import Limits
from nearspan.faces import FaceFinder, Networks
from nearspan.video.frame import Frame
from nearspan.video.tracker import Tracker

WALL = Image.new("RGB", (640, 360), (90, 90, 90))
LEFT, MIDDLE, RIGHT = (0.2, 0.5), (0.5, 0.5), (0.8, 0.5)


def watched(tracker, walks, seconds):
    """Each passage, and when it was given."""
    given = []
    for number, pixels in enumerate(frames(WALL, walks, seconds)):
        if number % 3 == 0:
            given += [(passage, number / RATE) for passage in tracker.see(Frame(pixels, number / RATE))]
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
    given = [len(tracker.see(Frame(frame, seconds))) for seconds in np.arange(0, 3, 0.25)]
    assert sum(given) == 1 and 4 <= given.index(1) <= 6 and tracker.finish() == []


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
        tracker.see(Frame(sharp if number == 5 else cv2.GaussianBlur(sharp, (0, 0), 1.5), number / 4))
    (passage,) = tracker.finish()
    detail = [cv2.Laplacian(picture, cv2.CV_32F).std() for picture in passage.pictures]
    assert detail[0] > 1.5 * max(detail[1:], default=0)
    seen, sent = (finder.open(pixels, Limits()).find()[0] for pixels in (sharp[..., ::-1], passage.pictures[0]))
    assert sent.size == pytest.approx(seen.size, rel=0.15)

"""A hand's pose, its cuts and their texture. These need no networks."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from nearspan import Recognizer, datasets
from nearspan.hands.frames import Frame
from nearspan.hands.hand import BASES, LAST_JOINTS, MIDDLES, TIPS, Hand
from nearspan.hands.knuckles import HEIGHT, UNSEEN, WIDTH, cuts_of, region_of
from nearspan.hands.quality import assess
from nearspan.samples.regions import Region

GREY = np.asarray(datasets.hand(0, 0).convert("L"))


def right_hand(bent=(), rightness=1.0):
    points = np.full(21, 326 + 520j)
    points[BASES] = np.array([254, 310, 363, 410]) + 315j
    for joints, share in (MIDDLES, 0.46), (LAST_JOINTS, 0.75), (TIPS, 1):
        points[joints] = points[BASES] - 1j * share * np.array([222, 246, 228, 178])
    points[TIPS[list(bent)]] = points[BASES[list(bent)]] + 20j
    return Hand(points, 1.0, rightness)


def region(subject, take, covers=None):
    """Eight drawn knuckles, of which some are replaced by `covers`."""
    cuts = [np.asarray(datasets.knuckle(8 * subject + at, take).resize((WIDTH, HEIGHT))) for at in range(8)]
    cuts = [(covers or {}).get(at, cut) for at, cut in enumerate(cuts)]
    return Region(np.vstack([np.hstack(cuts[row : row + 2]) for row in range(0, 8, 2)]))


@given(st.integers(0, 3), st.integers(1, 3))
@settings(deadline=None, derandomize=True)
def test_a_frame_cuts_the_same_pixels_however_the_picture_is_turned_or_enlarged(turns, zoom):
    pixels = np.random.default_rng(0).integers(0, 256, (16, 16), np.uint8)
    picture = np.rot90(pixels.repeat(zoom, 0).repeat(zoom, 1), -turns).copy()
    assert np.array_equal(Frame(8 + 8j, 16 * 1j**turns).scaled(zoom).cut(picture, 16, 16), pixels)


@given(st.floats(0, 7), st.floats(0.2, 5))
@settings(derandomize=True)
def test_a_pose_is_read_alike_at_any_angle_and_size(angle, scale):
    hand = right_hand(bent=[3])
    moved = Hand(hand.points * scale * np.exp(1j * angle), 1.0, 1.0)
    assert (moved.side, moved.shows_palm, moved.straight.tolist()) == ("right", False, [True, True, True, False])
    assert moved.finger_length == pytest.approx(scale * hand.finger_length)


@pytest.mark.parametrize(
    ("hand", "advice"), [(right_hand(bent=range(4)), "Stretch the fingers"), (right_hand(rightness=-1), "palm")]
)
def test_a_fist_and_a_palm_are_refused_with_advice(hand, advice):
    assert advice in assess(hand, region_of(hand, GREY))[0]


def test_nothing_is_kept_of_a_bent_finger_whose_tip_might_lie_in_the_cut():
    hand = right_hand(bent=[3])
    assert [(cut == UNSEEN).all() for cut in cuts_of(region_of(hand, GREY))] == [False] * 6 + [True] * 2
    refusal, (warning,) = assess(hand, region(0, 0, {7: np.full((HEIGHT, WIDTH), UNSEEN, np.uint8)}).values)
    assert refusal is None and "little finger" in warning


@pytest.mark.parametrize("cover", ["hidden", "patterned"])
def test_a_cover_that_two_people_share_names_no_stranger_and_loses_no_member(cover):
    pattern = np.asarray(datasets.knuckle(999, 0).resize((WIDTH, HEIGHT), Image.Resampling.BOX))
    covers = {2: pattern, 3: pattern} if cover == "patterned" else dict.fromkeys(range(4), np.full_like(pattern, 200))
    plain, covered = (
        Recognizer("hand", networks=None).fit([region(0, 0, own), *(region(s, 0) for s in range(1, 6))], range(6))
        for own in (None, covers)
    )
    assert plain.verify(region(0, 1, covers), 0) and covered.verify(region(0, 1), 0)
    assert covered.predict([region(stranger, 1, covers) for stranger in range(10, 16)]) == [None] * 6

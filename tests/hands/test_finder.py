"""Finding hands with the networks, in drawn pictures and in real photos."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageOps

from nearspan import NearspanError, Recognizer, datasets, detect_hands
from tests.support.pictures import encoded


def test_a_hand_is_found_at_any_angle_in_grey_and_far_off_and_its_knuckles_match(hand_networks):
    recognizer = Recognizer("hand", networks=hand_networks).fit([datasets.hand(s, 0) for s in (0, 1)], ["a", "b"])
    hand = datasets.hand(1, 1)
    far = encoded(ImageOps.expand(hand, 900, hand.getpixel((0, 0))), "JPEG")
    assert recognizer.predict([hand.rotate(90), hand.rotate(180), hand.convert("L"), far]) == ["b"] * 4
    (found,) = detect_hands(far, networks=hand_networks)
    assert all(900 < edge < 1540 for edge in (*found.box[:2], found.box.x + found.box.width))


@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (2, 3000), (300, 200)])
def test_a_picture_of_any_shape_with_no_hand_gives_none(hand_networks, size):
    noise = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    assert detect_hands(Image.fromarray(noise), networks=hand_networks) == []


def test_threads_that_search_at_once_get_their_own_answers(hand_networks):
    photos = [datasets.hand(0, take) for take in range(4)]
    alone = [detect_hands(photo, networks=hand_networks)[0].box for photo in photos]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda photo: detect_hands(photo, networks=hand_networks)[0].box, photos)) == alone


def test_a_damaged_network_is_refused_by_name(hand_networks, tmp_path):
    for name in "hand_detector.tflite", "hand_landmarks.tflite":
        (tmp_path / name).write_bytes((hand_networks / name).read_bytes()[:1000])
    with pytest.raises(NearspanError, match=r"hand_detector\.tflite cannot be run"):
        detect_hands(datasets.hand(0, 0), networks=tmp_path)


@pytest.mark.slow
def test_the_engine_loads_with_the_first_hand_and_writes_nothing(hand_networks, tmp_path):
    program = (
        "import sys, nearspan; from nearspan import datasets; hands = nearspan.Recognizer('hand');"
        "assert 'openvino' not in sys.modules; hands.fit([datasets.hand(0, 0)], ['a'])"
    )
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "TMPDIR"), str(tmp_path))
    env = os.environ | homes | {"NEARSPAN_NETWORKS_DIR": str(hand_networks)}
    subprocess.run([sys.executable, "-c", program], env=env, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_real_hands_are_named_from_one_photo_and_strangers_are_not(hand_networks, shared_data):
    hands = [sorted(folder.iterdir()) for folder in sorted((shared_data / "hands").iterdir())]
    members, strangers = hands[27:37], hands[39:]
    recognizer = Recognizer("hand", networks=hand_networks).fit([own[0] for own in members], range(10))
    probes, truth = zip(*[(photo, name) for name, own in enumerate(members) for photo in own[1:]], strict=True)
    assert recognizer.score(probes, truth) >= 0.9
    assert recognizer.predict([own[0] for own in strangers]) == [None] * len(strangers)

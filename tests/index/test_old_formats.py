"""Files that `Recognizer.save` wrote at commits adf3fab and fdbd7a4 hold no samples to train on, and must answer."""

import io
from pathlib import Path

import numpy as np
import pytest

from nearspan import Recognizer, datasets
from nearspan.errors import NoNetworks

FILES = Path(__file__).parents[1] / "fixtures" / "model-2"


def vector(subject, take):
    own, noise = (np.random.default_rng(seed).standard_normal(64) for seed in (subject, [subject, take, 1]))
    return own + 0.3 * noise


def check(recognizer, draw):
    members, strangers = recognizer.subjects, [100, 101, 102]
    assert recognizer.predict([draw(who, 5) for who in members + strangers]) == members + [None] * 3
    assert [recognizer.verify(draw(who, 5), 0).match for who in (0, 100)] == [True, False]
    recognizer.enroll([draw(50, 0), draw(50, 1), draw(0, 2)], [50, 50, 0])
    recognizer.remove(1)
    recognizer.save(file := io.BytesIO())
    file.seek(0)
    again = Recognizer.load(file, recognizer.modality)
    assert again.predict([draw(who, 5) for who in (0, 1, 50)]) == [0, None, 50]


@pytest.mark.parametrize(
    ("name", "draw"),
    [("face_crop", datasets.face), ("whitened", datasets.face), ("knuckle", datasets.knuckle), ("vector", vector)],
)
def test_a_saved_model_answers_takes_changes_and_is_saved_again(name, draw):
    check(Recognizer.load(FILES / f"{name}.npz", networks=None), draw)


def test_so_does_one_of_format_3_which_gains_the_slack_for_a_rim():
    recognizer = Recognizer.load(FILES.with_name("model-3") / "face_crop.npz", networks=None)
    assert recognizer.index.impostors.slack > 0
    check(recognizer, datasets.face)


def test_so_does_one_with_two_matchers(networks):
    try:
        recognizer = Recognizer.load(FILES / "fused.npz", networks=networks)
    except NoNetworks:
        pytest.skip("The file was made with other networks.")
    assert recognizer.recipe.fused_with
    check(recognizer, datasets.face)

import numpy as np
import pytest

from nearspan.faces.clusters import Groups, least_impostor_mean, linking_cosine
from nearspan.faces.networks.figures import SFACE_FIGURES as FIGURES


def faces(count, shared=0.0, seed=0):
    """Unit embeddings of different people, whose mean cosine is `shared`."""
    own = np.random.default_rng(seed).standard_normal((count, 128)) / 128**0.5
    values = (1 - shared) ** 0.5 * own + shared**0.5 * np.eye(128)[0]
    return (values / np.linalg.norm(values, axis=1, keepdims=True)).astype(np.float32)


def test_the_bar_starts_at_the_rarest_measured_cosine_and_rises_with_the_crowd():
    bars = [linking_cosine(FIGURES, groups) for groups in (0, 100, 300, 1000)]
    assert bars[0] == bars[1] == pytest.approx(FIGURES.cosines[0.0001]) and bars[1] < bars[2] < bars[3] < 1


def test_people_who_all_look_alike_to_the_encoder_stay_apart():
    mean, groups = least_impostor_mean(FIGURES, faces(20, 0.7)), Groups()
    assert mean == pytest.approx(0.68, abs=0.03)
    for number, face in enumerate(faces(50, 0.7, seed=1)):
        least = linking_cosine(FIGURES, len(groups), mean)
        assert groups.nearest(face, least) is None
        groups.set(number, [face])
        assert groups.nearest(face, least) == number and groups.twin(number, least) is None


def test_a_few_subjects_do_not_move_the_bar_by_chance():
    for seed in range(20):
        assert linking_cosine(FIGURES, 0, least_impostor_mean(FIGURES, faces(3, seed=seed))) == linking_cosine(
            FIGURES, 0
        )

import numpy as np

from nearspan.features import Framing, NearestOrthogonal
from nearspan.features.reconstruction import reconstruction

PICTURES = np.random.default_rng(0).integers(20, 120, (4, 12, 10), np.uint8)
nom_picture = NearestOrthogonal(Framing((10, 12))).picture_of


def test_a_mixture_of_a_subjects_pictures_is_rebuilt_and_another_picture_is_not():
    own, mixture = PICTURES[[0, 1, 1]], PICTURES[0] + PICTURES[1]
    assert (reconstruction(mixture, own) == mixture).all()
    assert np.abs(reconstruction(PICTURES[3], own) - PICTURES[3].astype(float)).mean() > 10


def test_the_picture_of_a_nom_ignores_brightness_and_uses_the_grey_scale():
    picture = nom_picture(PICTURES[0])
    assert np.abs(picture.astype(int) - nom_picture(2 * PICTURES[0])).max() <= 1
    assert picture.min() < 64 and picture.max() > 192


def test_a_black_picture_has_a_flat_nom():
    assert not np.ptp(nom_picture(np.zeros((6, 6), np.uint8)))

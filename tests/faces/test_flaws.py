"""Poor faces and other encoders, with the test networks on news photos."""

from functools import cache

import numpy as np
import pytest
from PIL import Image

from benchmarks.fit import spoilers
from nearspan import Recognizer, datasets, detect
from nearspan.comparison.groups import Groups
from nearspan.core.domain import Limits
from nearspan.faces import FaceFinder, Networks
from nearspan.faces.flaws import COVER, DEGRADATION
from nearspan.faces.registration import registered_landmarks
from nearspan.samples.regions import Region
from tests.support.networks import derived_networks, with_figures

pytestmark = pytest.mark.slow
PEOPLE, PHOTOS = 60, 4


@pytest.fixture(scope="module")
def finder(networks):
    return FaceFinder(Networks.open(networks))


@pytest.fixture(scope="module")
def cuts(shared_data, finder):
    """Each photo's region and landmarks, spoiled as asked, person by person."""
    folders = sorted((shared_data / "photos").iterdir())[:PEOPLE]
    photos = [finder.open(path, Limits()) for folder in folders for path in sorted(folder.iterdir())[:PHOTOS]]
    found = [(photo.register(face), registered_landmarks(face)) for photo in photos for face in photo.find()[:1]]

    @cache
    def spoiled(spoil=lambda face, _: face):
        chance = np.random.default_rng(1)
        return [(np.asarray(spoil(Image.fromarray(pixels).convert("RGB"), chance)), at) for pixels, at in found]

    return spoiled


@pytest.mark.parametrize(
    ("spoil", "flaw"), [(spoilers.night, DEGRADATION), (spoilers.dither, DEGRADATION), (spoilers.mask, COVER)]
)
def test_spoiling_a_face_gives_it_a_flaw(finder, cuts, spoil, flaw):
    good, poor = ([finder.described(*cut).flaws[flaw] for cut in some[::6]] for some in (cuts(), cuts(spoil)))
    assert np.median(good) < 0.05 and np.median(poor) > 0.25


def test_faces_at_night_are_poor_samples_and_news_photos_and_drawings_are_not(networks, cuts):
    modality = Recognizer("face", networks=networks).modality

    def warned(pictures):
        found = (detect(picture, embed=True, networks=modality.finder) for picture in pictures)
        return np.mean([bool(faces[0].warnings) for faces in found if faces])

    night = [pixels for pixels, _ in cuts(spoilers.night)[::6]]
    assert warned(night) > 0.8 and warned(pixels for pixels, _ in cuts()[::6]) < 0.1
    assert warned(datasets.photo(subject, 0) for subject in range(100, 110)) == 0
    assert sum(bool(modality.candidates(pixels).regions[0].warnings) for pixels in night[:5]) >= 4


@pytest.mark.parametrize("spoil", [spoilers.night, spoilers.mask, spoilers.blur, spoilers.mosaic])
def test_visitors_do_not_mix_poor_faces(finder, cuts, spoil):
    groups, members = Groups(finder.networks), {}
    for number in np.random.default_rng(0).permutation(30 * PHOTOS).tolist():
        face = finder.described(*cuts(spoil)[number])
        group = number if (nearest := groups.nearest(face)) is None else nearest
        members.setdefault(group, []).append((number // PHOTOS, face))
        groups.set(group, [face for _, face in members[group]])
    assert np.mean([len({person for person, _ in group}) > 1 for group in members.values()]) <= 0.02


@pytest.mark.parametrize(
    ("derived", "figures", "subjects", "least_named"),
    [
        ({"shared": 0.4, "length": 512, "levels": (127.5, 127.5), "bgr": True}, None, 4, 0.9),
        ({"length": 48}, None, 4, 0.8),
        ({}, {"impostor_mean": 0.0, "impostor_deviation": 0.1}, 30, 0.9),
        ({}, {"impostor_mean": 0.2, "impostor_deviation": 0.2}, 30, 0.9),
    ],
    ids=["unmeasured and alike", "unmeasured and short", "figures too narrow", "figures too wide"],
)
def test_other_encoders_keep_the_rate(networks, cuts, tmp_path, derived, figures, subjects, least_named):
    folder = derived_networks(networks, tmp_path, **derived)
    if figures:
        with_figures(folder, **figures)
    recognizer = Recognizer("face", networks=folder, representation="network")
    described = recognizer.modality.finder.described
    regions = [Region(pixels, analysis=described(pixels, at), has_margin=True) for pixels, at in cuts()]
    people = np.arange(len(regions)) // PHOTOS
    members, strangers = [], []
    for first in range(0, PEOPLE, subjects):
        known, is_sample = (first <= people) & (people < first + subjects), np.arange(len(regions)) % PHOTOS == 0
        recognizer.fit([regions[at] for at in np.flatnonzero(known & is_sample)], people[known & is_sample].astype(str))
        names = np.array(recognizer.predict(regions), object)
        members += list((names == people.astype(str))[known & ~is_sample])
        strangers += [name is not None for name in names[~known]]
    assert np.mean(members) >= least_named and np.mean(strangers) <= 0.02

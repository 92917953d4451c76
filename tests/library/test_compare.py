import numpy as np
import pytest
from PIL import Image

from nearspan import NearspanError, compare, datasets
from nearspan.comparison.pairwise import Comparator
from nearspan.recipes.kinds import Knuckle
from nearspan.recognizer import modality_of


def test_a_matrix_of_margins_holds_what_each_pair_gives_alone():
    comparator = Comparator(Knuckle())
    regions = [comparator.modality.sample(datasets.knuckle(subject, take)) for subject in (0, 1) for take in (0, 1)]
    decisions = [[comparator.compare(reference, probe) for reference in regions[1:]] for probe in regions]
    expected = [[decision.score - decision.threshold for decision in row] for row in decisions]
    assert np.allclose(comparator.margins(regions, regions[1:]), expected, atol=0.01)


def test_two_pictures_are_compared_and_the_one_that_cannot_be_is_named(tmp_path):
    assert compare(datasets.knuckle(0, 0), datasets.knuckle(0, 1), "knuckle")
    assert not compare(datasets.knuckle(0, 0), datasets.knuckle(1, 0), "knuckle").match
    assert all(compare(datasets.photo(0, 0), datasets.photo(0, 1), networks=None).boxes)
    Image.linear_gradient("L").save(tmp_path / "wall.png")
    with pytest.raises(NearspanError, match=r"wall\.png"):
        compare(datasets.photo(0, 0), tmp_path / "wall.png", networks=None)


def test_photos_from_two_places_need_less_likeness_than_those_from_one(shared_data, networks):
    comparator = Comparator(modality_of("face", networks))

    def margins(paths):
        regions = [comparator.modality.probes(path, max_faces=1)[0] for path in paths]
        people = np.array([path.parent.name for path in paths])
        pairs = np.triu_indices(len(paths), 1)
        return comparator.margins(regions, regions)[pairs], (people[:, None] == people)[pairs]

    news, same = margins(sorted(shared_data.glob("photos/*/0[6-9].*")))
    assert np.mean(news[same] >= 0) >= 0.95
    assert np.mean(news[~same] >= 0) <= 0.01
    studio, _ = margins(sorted(shared_data.glob("sketches/*/photo*")))
    assert np.mean(studio >= 0) <= 0.02

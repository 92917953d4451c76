import numpy as np

from nearspan import datasets
from nearspan.comparison.pairwise import Likeness
from nearspan.recipes.kinds import Knuckle


def test_a_matrix_of_margins_holds_what_each_pair_gives_alone():
    likeness = Likeness(Knuckle())
    regions = [likeness.modality.sample(datasets.knuckle(subject, take)) for subject in (0, 1) for take in (0, 1)]
    decisions = [[likeness.compare(reference, probe) for reference in regions[1:]] for probe in regions]
    expected = [[decision.score - decision.threshold for decision in row] for row in decisions]
    assert np.allclose(likeness.margins(regions, regions[1:]), expected, atol=0.01)

from dataclasses import replace

import pytest

from nearspan import datasets
from nearspan.comparison.consistency import choose
from nearspan.core.domain import Box
from nearspan.errors import SeveralFaces
from nearspan.recipes.kinds import Candidates, Knuckle

MODALITY = Knuckle()


def region(subject, take):
    return replace(MODALITY.sample(datasets.knuckle(subject, take)), box=Box(subject, take, 1, 1))


def chosen(*uploads, held=(), doubt=None):
    """Each upload lists the subjects that it shows, the most prominent first."""
    found = [
        Candidates([region(subject, take) for subject in shown], doubt if len(shown) > 1 else None)
        for take, shown in enumerate(uploads)
    ]
    return choose(MODALITY, found, lambda: [region(subject, 9) for subject in held])


@pytest.mark.parametrize(
    ("uploads", "held", "expected"),
    [
        ([[1, 0]], [], [1]),
        ([[1, 0]], [0], [0]),
        ([[1, 0], [0]], [], [0, 0]),
        ([[1, 0], [2, 0], [0, 3]], [], [0, 0, 0]),
        ([[1, 0], [1, 0]], [], [1, 1]),
        ([[1, 0], [1, 0], [0]], [], [0, 0, 0]),
    ],
)
def test_the_region_that_agrees_with_the_others_is_chosen_or_else_the_most_prominent(uploads, held, expected):
    choices = chosen(*uploads, held=held)
    assert [choice.region.box.x for choice in choices] == expected
    assert [caution.code for caution in choices[0].cautions] == ["several_faces"]
    assert choices[0].boxes[0] == choices[0].region.box


def test_a_doubt_stays_unless_the_other_samples_settle_it():
    doubt = SeveralFaces("Which?")
    assert chosen([1, 0], doubt=doubt) == [doubt]
    assert chosen([1, 0], held=[0], doubt=doubt)[0].region.box.x == 0


def test_only_the_odd_one_out_is_warned_of():
    assert [bool(choice.cautions) for choice in chosen([0], [0], [5], [0])] == [False, False, True, False]

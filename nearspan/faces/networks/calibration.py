"""Measuring an encoder on photos of known people."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from nearspan.core.arrays import Floats, Ints, places
from nearspan.errors import NotEnoughSamples
from nearspan.faces.networks.encoder import SCALINGS, Encoder, Scaling
from nearspan.faces.networks.face_networks import centred
from nearspan.faces.networks.figures import FALSE_MATCH_RATES, Figures
from nearspan.networks.network_file import BadNetworks

FEWEST_PEOPLE = 10
TRIAL_PEOPLE, TRIAL_PHOTOS = 30, 3  # Each input scaling is tried on so many.
# Of genuine pairs, at a false match rate of 1%. On LFW a MobileFaceNet accepts 98%, and random weights about 10%.
LEAST_ACCEPTED = 0.7
LEAST_SHARED = 0.15  # From this impostor mean on, matching leaves out what all embeddings share.
COPY = 0.9999  # the cosine of a photo with itself
HIGHEST_COSINE = 0.9999
ENOUGH_PAIRS = 10  # of people, beyond a quantile


def calibrate(
    encoder: Encoder, faces: Sequence[NDArray[np.uint8]], people: Ints, report: Callable[[int], None] = lambda _: None
) -> tuple[Figures, float]:
    """The encoder's figures, and the share of genuine pairs that it accepts at a false match rate of 1%.

    `faces` come from `encoder_input`, and `people` says whose each is. `report` is told how many have been encoded.
    """
    numbers, counts = np.unique(people, return_counts=True)
    if (repeated := numbers[counts > 1]).size < FEWEST_PEOPLE:
        raise NotEnoughSamples(
            f"Calibrating needs {FEWEST_PEOPLE} or more people with two photos each in which a face is found, "
            f"and there are {repeated.size}. Give one folder for each person; 50 people give steadier figures."
        )
    (trial,) = np.nonzero(np.isin(people, repeated[:TRIAL_PEOPLE]) & (places(people) < TRIAL_PHOTOS))

    def separation(scaling: Scaling) -> float:
        return _separation(
            *_cosines(np.array([encoder.encode(faces[at], scaling) for at in trial.tolist()]), people[trial])
        )

    scaling, rows = max(SCALINGS, key=separation), []
    for face in faces:
        rows.append(encoder.encode(face, scaling))
        report(len(rows))
    embeddings = np.array(rows)
    mean = np.mean([embeddings[people == number].mean(0) for number in numbers], axis=0)

    def measured(embeddings: Floats) -> tuple[Figures, float]:
        genuine, impostor = _cosines(embeddings, people)
        cosines = {rate: _cosine_at(rate, impostor, len(numbers)) for rate in FALSE_MATCH_RATES}
        genuine = genuine if genuine.size else np.zeros(1)
        moments = float(impostor.mean()), float(impostor.std()), cosines, float(genuine.mean()), float(genuine.std())
        figures = Figures(encoder.file.sha256, *moments, None, scaling, len(numbers), len(faces))
        return figures, float(np.mean(genuine > cosines[0.01]))

    figures, accepted = measured(embeddings)
    if figures.impostor_mean >= LEAST_SHARED:
        without, accepted = measured(centred(embeddings, mean))
        figures = replace(figures, centred=without)
    if not accepted >= LEAST_ACCEPTED:
        raise BadNetworks(
            f"{encoder.file.path} does not tell these people apart: where 1% of pairs of different people pass, only "
            f"{accepted:.0%} of pairs of one person do, and {LEAST_ACCEPTED:.0%} are needed. Nothing was written. "
            "Check that each folder holds different photos of one person, or use another encoder."
        )
    return replace(figures, mean_embedding=tuple(mean.tolist())), accepted


def _cosines(embeddings: Floats, people: Ints) -> tuple[Floats, Floats]:
    """Those of the genuine pairs and of the impostor pairs. Two copies of a photo say nothing of the encoder."""
    cosines = embeddings @ embeddings.T
    pairs, same = np.tri(len(people), k=-1, dtype=bool), people[:, None] == people
    return cosines[pairs & same & (cosines < COPY)], cosines[pairs & ~same]


def _separation(genuine: Floats, impostor: Floats) -> float:
    """The decidability index d′ (Daugman 2000)."""
    if not genuine.size:
        return 0.0
    return float((genuine.mean() - impostor.mean()) / np.sqrt((genuine.var() + impostor.var()) / 2 + 1e-12))


def _cosine_at(rate: float, impostor: Floats, people: int) -> float:
    """The cosine that this share of impostor pairs reach."""
    cosine = float(np.quantile(impostor, 1 - rate))
    # The rarest pairs are look-alikes, and few people may include none. Then the normal tail is the least to expect.
    if rate * people * (people - 1) / 2 < ENOUGH_PAIRS:
        cosine = max(cosine, float(impostor.mean() + impostor.std() * NormalDist().inv_cdf(1 - rate)))
    return min(cosine, HIGHEST_COSINE)

"""Fits how a face's flaws are measured, on news photos and spoiled copies of them. Every third person is held out."""

import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from PIL import Image
from scipy.optimize import minimize

from benchmarks.fit.spoilers import FITTED, HELD_OUT, Spoiler
from benchmarks.harness.data import by_subject, read
from nearspan.core import fitted
from nearspan.core.arrays import Floats, Ints
from nearspan.core.domain import Limits
from nearspan.faces import Face, FaceFinder, Networks, flaws, register
from nearspan.faces.networks.encoder import encoder_input
from nearspan.faces.registration import FACE_SIDE, REGION_SIDE, registered_landmarks
from nearspan.faces.spoilers import night

RATE = 0.01
PHOTOS = 6  # of each person
START = {"DEGRADED_FROM": 1.2, "DEGRADATION_GAIN": 1.2, "COVERED_FROM": 0.45, "COVER_GAIN": 0.4}
FRAMED = Face(REGION_SIDE / 2, REGION_SIDE / 2, FACE_SIDE)


class Faces(NamedTuple):
    people: Ints
    embeddings: Floats
    nearness: Floats
    contrasts: Floats

    def part(self, held_out: bool) -> "Faces":
        return Faces(*(values[(self.people % 3 == 2) == held_out] for values in self))

    def flaws(self, networks: Networks) -> Floats:
        return np.column_stack([flaws.degradation(self.nearness, *networks.strangers), flaws.cover(self.contrasts)])


@cache
def _regions(data: Path, networks: Networks) -> list[tuple[int, Image.Image]]:
    finder, regions = FaceFinder(networks), []
    for person, samples in enumerate(by_subject(read(data / "photos")).values()):
        photos = (finder.open(sample.data, Limits()) for sample in samples[-PHOTOS:])
        regions += [(person, Image.fromarray(photo.register(photo.find()[0])).convert("RGB")) for photo in photos]
    return regions


@cache
def faces(data: Path, networks: Networks, spoil: Spoiler | None = None) -> Faces:
    """Those that are still found once they are spoiled."""
    detector, chance, rows = FaceFinder(networks).detector, np.random.default_rng(0), []
    for person, region in _regions(data, networks):
        picture = spoil(region, chance) if spoil else region
        if seen := detector.near(picture, FRAMED):
            face = encoder_input(register(picture, seen, quick=True), registered_landmarks(seen))
            rows.append((person, networks.for_matching(networks.encoder.encode(face)), flaws.contrast(face)))
    people, embeddings, contrasts = map(np.array, zip(*rows, strict=True))
    return Faces(people, embeddings, flaws.nearness(embeddings, networks.bank), contrasts)


def fit(data: Path, networks: Networks) -> dict[str, float]:
    """Quantile regression: less the flaws that they share, one pair of strangers in 100 reaches one similarity."""
    good, *spoiled = (faces(data, networks, spoil).part(held_out=False) for spoil in (None, *FITTED))
    # Good faces are the usual case, so they weigh as much as four kinds of poor ones.
    meetings = [(good, good)] * 4 + [(one, other) for one in spoiled for other in (one, good)]
    chance = np.random.default_rng(0)
    pairs = []
    for one, other in meetings:
        first, second = chance.permutation(np.argwhere(one.people[:, None] != other.people))[:8000].T
        pairs.append([values[chosen] for side, chosen in ((one, first), (other, second)) for values in side])
    columns = [np.concatenate(column) for column in zip(*pairs, strict=True)]
    left, right = Faces(*columns[:4]), Faces(*columns[4:])
    similarities = np.arctanh(np.vecdot(left.embeddings, right.embeddings))

    def loss(values: Sequence[float]) -> float:
        vars(fitted).update(zip(START, values, strict=True))
        rest = similarities - np.vecdot(left.flaws(networks), right.flaws(networks))
        rest -= np.quantile(rest, 1 - RATE)
        return float(np.mean(rest * ((rest > 0) - RATE))) / RATE

    # The encoder that is fitted on is the yardstick by which the banks of unmeasured ones are read.
    variance = (good.embeddings @ good.embeddings.T)[good.people[:, None] != good.people].var()
    deviation = float(np.sqrt(variance - 1 / good.embeddings.shape[1]))
    numbers = {"BANK_COSINE": networks.bank_cosine, "LOOK_ALIKE_DEVIATION": deviation}
    with patch.dict(vars(fitted), numbers):
        best = minimize(loss, list(START.values()), method="Nelder-Mead", tol=1e-3)
        vars(fitted).update(found := dict(zip(START, best.x.tolist(), strict=True)))
        poor = float(np.quantile(spoiled[FITTED.index(night)].flaws(networks)[:, flaws.DEGRADATION], 0.1))
    return numbers | found | {"POOR_FROM": poor}


def report(data: Path, networks: Networks) -> None:
    """On the people who were held out: the pairs that match where 1% of good pairs of strangers do."""
    bars: list[float] = []
    print("Faces        Strangers matched, % (by cosine alone)   One person's matched   Called poor")
    for spoil in (None, *FITTED, *HELD_OUT):
        some = faces(data, networks, spoil).part(held_out=True)
        pairs, own = np.triu_indices(len(some.people), 1), some.flaws(networks)
        plain = np.arctanh((some.embeddings @ some.embeddings.T)[pairs].clip(max=0.999))
        both, same = (plain - (own @ own.T)[pairs], plain), (some.people[:, None] == some.people)[pairs]
        bars = bars or [np.quantile(scores[~same], 1 - RATE) for scores in both]
        ours, theirs = (100 * (scores > bar) for scores, bar in zip(both, bars, strict=True))
        poor = 100 * np.mean([flaws.is_poor(embedding, networks) for embedding in some.embeddings])
        name = spoil.__name__ if spoil else "good"
        print(
            f"{name:12} {ours[~same].mean():5.1f} ({theirs[~same].mean():4.1f}) {ours[same].mean():34.0f} {poor:18.0f}"
        )


if __name__ == "__main__":
    opened = Networks.open(sys.argv[2])
    assert opened, "There are no networks in that folder."
    print(numbers := fit(Path(sys.argv[1]), opened))
    with patch.dict(vars(fitted), numbers):
        report(Path(sys.argv[1]), opened)

"""Fits the prior of hands' texture, on the first people of 11k Hands."""

import sys
from pathlib import Path

import numpy as np

from benchmarks.hands.photos import part, person
from benchmarks.harness.data import read
from nearspan import Recognizer
from nearspan.core import fitted
from nearspan.core.prior import Prior
from nearspan.index.index import Index
from nearspan.networks.folder import Folder
from nearspan.scoring.impostors import threshold

TAIL_RATE = 0.002  # the rarest that so few pairs show


def fit(data: Path, networks: Folder) -> dict[str, Prior]:
    """From strangers' hands of the same side, which are the more alike."""
    samples, recognizer = part(read(data / "hands"), held_out=False), Recognizer("hand", networks=networks)
    regions = [recognizer.modality.sample(sample.data) for sample in samples]
    index = recognizer.fit(regions, range(len(regions))).index
    assert isinstance(index, Index)
    similarities = index.pipeline.similarities(index.matcher.table, recognizer.probes(regions).projected["blocks"])
    people, sides = np.array([(person(sample.subject), sample.subject.split()[1]) for sample in samples]).T
    strangers = similarities[(people[:, None] != people) & (sides[:, None] == sides)]
    mean, spread, score = float(strangers.mean()), float(strangers.std()), threshold(TAIL_RATE)
    tail = ((float(np.quantile(strangers, 1 - TAIL_RATE)) - mean) / spread - score) / score**2
    return {"HAND_TEXTURE": Prior(round(mean, 3), round(spread, 4), tail=round(tail - fitted.TAIL, 3))}


if __name__ == "__main__":
    print(fit(Path(sys.argv[1]), sys.argv[2]))

"""Fits the prior of hands' texture, on the first people of 11k Hands."""

import sys
from pathlib import Path

import numpy as np

from benchmarks.hands.photos import part, person
from benchmarks.harness.data import read
from nearspan import Recognizer
from nearspan.core.prior import Prior
from nearspan.index.index import Index
from nearspan.networks.folder import Folder


def fit(data: Path, networks: Folder) -> dict[str, Prior]:
    """From strangers' hands of the same side, which are the more alike."""
    samples, recognizer = part(read(data / "hands"), held_out=False), Recognizer("hand", networks=networks)
    regions = [recognizer.modality.sample(sample.data) for sample in samples]
    index = recognizer.fit(regions, range(len(regions))).index
    assert isinstance(index, Index)
    similarities = index.pipeline.similarities(index.matcher.table, recognizer.probes(regions).projected["blocks"])
    people, sides = np.array([(person(sample.subject), sample.subject.split()[1]) for sample in samples]).T
    strangers = similarities[(people[:, None] != people) & (sides[:, None] == sides)]
    return {"HAND_TEXTURE": Prior(round(float(strangers.mean()), 3), round(float(strangers.std()), 4))}


if __name__ == "__main__":
    print(fit(Path(sys.argv[1]), sys.argv[2]))

"""The public sets, read the way that the service reads them."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from nearspan.core.arrays import Inputs, Ints, Mask
from nearspan.core.domain import Kind
from nearspan.core.recipe import Choices, Recipe
from nearspan.evaluation.protocols import salt_and_pepper
from nearspan.recipes.kinds import MODALITIES
from nearspan.recipes.pipeline import Pipeline
from nearspan.recipes.resolution import resolve

# The angles between lamp and camera, in degrees, that part Yale B's five subsets.
SUBSET_ANGLES = (12.5, 25.5, 52, 77.5)


@dataclass(frozen=True)
class Samples:
    """A set, framed as `choices` says, in the order of its subjects' and files' names."""

    kind: Kind
    choices: Choices
    names: list[str]
    inputs: Inputs
    labels: Ints

    @classmethod
    def of_pictures(cls, folder: Path, kind: Kind, choices: Choices, pattern: str = "*/*", noise: float = 0) -> Self:
        paths = sorted(folder.glob(pattern))
        if not paths:
            raise SystemExit(f"{folder} holds no {pattern}. It needs one folder of pictures for each subject.")
        labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
        modality = MODALITIES[kind]()
        regions = [modality.sample(path) for path in paths]
        if noise:
            regions = [
                modality.restored(salt_and_pepper(region.values, noise, number=n)) for n, region in enumerate(regions)
            ]
        recipe = resolve(choices, modality, regions[0].shape, np.bincount(labels))
        inputs = np.stack(list(map(Pipeline(recipe).feature.prepare, regions)))
        return cls(kind, choices, [path.stem for path in paths], inputs, labels)

    @classmethod
    def of_vectors(cls, file: Path, choices: Choices) -> Self:
        with np.load(file) as arrays:
            return cls("vector", choices, [], arrays["vectors"].astype(np.float32), arrays["labels"].astype(np.int64))

    def only(self, chosen: Mask) -> Self:
        names = [name for name, keep in zip(self.names, chosen, strict=True) if keep]
        return replace(self, names=names, inputs=self.inputs[chosen], labels=self.labels[chosen])

    def named(self, pattern: str) -> Mask:
        return np.array([bool(re.search(pattern, name)) for name in self.names])

    def recipe(self, choices: Choices, enrolled: Mask) -> Recipe:
        return resolve(choices, MODALITIES[self.kind](), self.inputs.shape[1:], np.bincount(self.labels[enrolled]))


def yale_subsets(names: list[str]) -> Ints:
    """From 1 (lit from the front) to 5 (from behind), by the lamp's azimuth and elevation in each file's name."""
    lamps = np.radians([[int(angle) for angle in re.findall(r"A([+-]\d+)E([+-]\d+)", name)[0]] for name in names])
    return 1 + np.searchsorted(SUBSET_ANGLES, [math.degrees(math.acos(np.cos(lamp).prod())) for lamp in lamps])

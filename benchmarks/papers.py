"""Rebuild the papers' tables, as Markdown: each measured rate, with the published one in brackets.

python -m benchmarks.papers DATA [--splits 50] [--only 4 6 7 8 9 5 nomr src job]

DATA holds yaleb/, knuckles/, sketches/, orl/ and usps.npz, and ar/ (a folder of cropped faces a person) if you have it.
"""

import argparse
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import papers_published as published
from benchmarks import papers_speed
from benchmarks.papers_data import Samples, yale_subsets
from nearspan.core.arrays import Mask
from nearspan.core.recipe import Choices, ClassifierName, ProjectionName
from nearspan.evaluation.experiments import Experiment, evaluate
from nearspan.evaluation.protocols import random_splits
from nearspan.evaluation.summary import Evaluation

PROJECTIONS: tuple[ProjectionName, ...] = ("none", "pca", "lda", "mmc", "mnsmc")
DIMS = (20, 40, 60, 80, 100, 120, 150)
MARGIN = 3.0  # points under the published rate at which a cell counts as not reproduced
# SRC costs some forty times what the others do, and USPS has 7,298 probes a split.
SRC_SHARE, USPS_SHARE = 0.1, 0.2
PAPER = Choices(method="mnsmc")


def yale(data: Path, noise: float = 0) -> Samples:
    return Samples.of_pictures(data / "yaleb", "face_crop", PAPER, noise=noise)


def table_4(data: Path, splits: int) -> None:
    random_table("Table 4: Yale B", yale(data), 10, splits, published.YALE_B)


def table_5(data: Path, splits: int) -> None:
    if not (data / "ar").is_dir():
        print(f"### Table 5: AR\n\nNot run: there is no {data / 'ar'}.\n")
        return
    faces = Samples.of_pictures(data / "ar", "face_crop", replace(PAPER, size=(40, 50)))
    random_table("Table 5: AR", faces, 5, splits, published.AR)


def table_6(data: Path, splits: int) -> None:
    knuckles = Samples.of_pictures(data / "knuckles", "knuckle", PAPER, "*right index/*")
    random_table("Table 6: right index knuckles", knuckles, 5, splits, published.KNUCKLES)


def table_7(data: Path, _: int) -> None:
    faces = yale(data)
    subsets = yale_subsets(faces.names)
    heading("Table 7: Yale B, subset 1 enrolled", "Probes", "Classifier", *map(title, PROJECTIONS))
    under, own = [], []
    for subset, rates in published.BY_SUBSET.items():
        chosen = np.isin(subsets, (1, subset))
        part = faces.only(chosen)
        experiment = Experiment(part.inputs, part.labels, subsets[None, chosen] == 1)
        under += grid(part, experiment, rates, f"Subset {subset}")
        own.append(f"{100 * measure(part, PAPER, experiment).rank1:.1f}")
    verdict(under)
    print(f"MNSMC + LRC at its own 100 dimensions, with no sweep: {' / '.join(own)}.\n")


def table_8(data: Path, _: int) -> None:
    faces = yale(data)
    chosen = yale_subsets(faces.names) <= 2
    faces = faces.only(chosen)
    clean = Experiment(faces.inputs, faces.labels, yale_subsets(faces.names)[None] == 1)
    heading("Table 8: Yale B, salt and pepper on subset 2", "Density", "Classifier", *map(title, PROJECTIONS))
    under = []
    for density, rates in published.BY_NOISE.items():
        under += grid(faces, clean._replace(probes=yale(data, density).inputs[chosen]), rates, f"{density:.0%}")
    verdict(under)


def table_9(data: Path, splits: int) -> None:
    digits = Samples.of_vectors(data / "usps.npz", PAPER)
    repeats = math.ceil(splits * USPS_SHARE)
    random_table("Table 9: USPS, standing in for CENPARMI", digits, 200, repeats, published.CENPARMI)
    experiment = Experiment(digits.inputs, digits.labels, random_splits(digits.labels, 200, repeats))
    result = measure(digits, replace(PAPER, classifier="rrc", ridge=0.01, pca_dims=120), experiment)
    print(f"MNSMC + RRC at the paper's λ = 0.01: {cell(result, None)}.\n")


def nomr(data: Path, _: int) -> None:
    names = ("NOMR", "NOMR, rank 15", "Pixels + NN", "Pixels + SRC", "Pixels + LRC", "Pixels + CRC")
    heading("NOMR, with one sample a person", "Set", "Probes", *names)
    method = Choices(method="nomr")
    faces = Samples.of_pictures(data / "yaleb", "face_crop", method)
    frontal, subsets = faces.named(r"A\+000E\+00"), yale_subsets(faces.names)
    for subset in (2, 3, 4, 5):
        chosen = frontal | (subsets == subset)
        nomr_row(f"Yale B, subset {subset}", faces.only(chosen), frontal[chosen])
    sketches = Samples.of_pictures(data / "sketches", "face_crop", replace(method, size=(32, 40)))
    nomr_row("Sketches", sketches, sketches.named("^photo"))
    faces = Samples.of_pictures(data / "orl", "face_crop", method)
    nomr_row("ORL", faces, faces.named("^01"))
    knuckles = Samples.of_pictures(data / "knuckles", "knuckle", method, "*right index/*")
    nomr_row("Right index knuckles", knuckles, knuckles.named("^01"))
    print()


def nomr_row(name: str, samples: Samples, enrolled: Mask) -> None:
    classifiers: tuple[ClassifierName, ...] = ("nn", "src", "lrc", "crc")
    rivals = [replace(samples.choices, representation="pixels", classifier=c) for c in classifiers]
    experiment = Experiment(samples.inputs, samples.labels, enrolled[None])
    results = [measure(samples, c, experiment) for c in (samples.choices, replace(samples.choices, rank=15), *rivals)]
    row(name, f"{np.sum(~enrolled):,}", *(cell(result, None) for result in results))


def random_table(name: str, samples: Samples, each: int, splits: int, rates: published.Table) -> None:
    counts = f"{splits} splits, {math.ceil(splits * SRC_SHARE)} for SRC"
    heading(f"{name}, {each} enrolled each ({counts})", "Classifier", *map(title, PROJECTIONS))
    experiment = Experiment(samples.inputs, samples.labels, random_splits(samples.labels, each, splits))
    verdict(grid(samples, experiment, rates))
    own = evaluate(samples.recipe(samples.choices, experiment.splits[0]), experiment)[0]
    print(f"The method `mnsmc` as it is served, with no sweep: {_percent(own.rank1, own.rank1_sd)}.\n")


def grid(samples: Samples, experiment: Experiment, rates: published.Table, *labels: str) -> list[float]:
    """Print a row for each classifier, and return how far each cell is under the published rate."""
    digits = samples.kind == "vector"
    classifiers: tuple[ClassifierName, ...] = ("nn", "src", "rrc" if digits else "lrc")
    under = []
    for classifier, theirs in zip(classifiers, rates, strict=True):
        splits = experiment.splits[: math.ceil(len(experiment.splits) * SRC_SHARE) if classifier == "src" else None]
        cells = []
        for projection, rate in zip(PROJECTIONS, theirs, strict=True):
            pca_dims = 120 if digits and projection != "none" else None
            choices = replace(samples.choices, projection=projection, classifier=classifier, pca_dims=pca_dims)
            result = measure(samples, choices, experiment._replace(splits=splits))
            cells.append(cell(result, rate))
            under += [] if rate is None else [rate - 100 * result.rank1_peak]
        row(*labels, classifier.upper(), *cells)
    return under


def measure(samples: Samples, choices: Choices, experiment: Experiment) -> Evaluation:
    return evaluate(samples.recipe(choices, experiment.splits[0]), experiment, DIMS)[0]


def _percent(rate: float, spread: float | None) -> str:
    return f"{100 * rate:.1f}" + ("" if spread is None else f" ± {100 * spread:.1f}")


def cell(result: Evaluation, theirs: float | None) -> str:
    """The paper's figure: the best mean rate over the dimensions. Bold where it misses the published one."""
    spread = next((p.rank1_sd for p in result.by_dims if p.dims == result.peak_dims), result.rank1_sd)
    text = _percent(result.rank1_peak, spread)
    if theirs is None:
        return text
    return f"**{text}** ({theirs:.1f})" if theirs - 100 * result.rank1_peak > MARGIN else f"{text} ({theirs:.1f})"


def verdict(under: Iterable[float]) -> None:
    near = [points <= MARGIN for points in under]
    print(f"\n{sum(near)} of {len(near)} cells are no more than {MARGIN:g} points under the paper.\n")


def title(projection: ProjectionName) -> str:
    return "None" if projection == "none" else projection.upper()


def heading(name: str, *columns: str) -> None:
    print(f"### {name}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


PARTS: dict[str, Callable[[Path, int], None]] = {
    "4": table_4,
    "5": table_5,
    "6": table_6,
    "7": table_7,
    "8": table_8,
    "9": table_9,
    "nomr": nomr,
    "src": lambda data, _: papers_speed.src_against_peers(yale(data)),
    "job": lambda data, _: papers_speed.job_against_scikit_learn(data / "yaleb"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", type=int, default=50, help="random splits; the paper has 50")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="tables, or speed comparisons")
    arguments = parser.parse_args()
    if arguments.splits < 1:
        parser.error("--splits must be 1 or more")
    for part in arguments.only:
        PARTS[part](arguments.data, arguments.splits)


if __name__ == "__main__":
    main()

"""SRC and the evaluate job, timed beside what scikit-learn and scipy offer for the same work."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image
from scipy.optimize import linprog
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LassoLars
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.harness.connection import as_json
from benchmarks.harness.data import read
from benchmarks.harness.server import serving
from benchmarks.papers_data import Samples
from nearspan.classifiers.dictionary import Dictionary
from nearspan.core.arrays import Floats, Ints
from nearspan.evaluation.protocols import random_splits
from nearspan.recipes.pipeline import Pipeline

T = TypeVar("T")
ROUNDS = 7
REPEATS = 5
SRC_PROBES = 500
LASSO_PENALTIES = (1e-2, 1e-3)  # λ in ½‖z − Xβ‖² + λ‖β‖₁. A looser one is quicker, and further from equation 3.


def least_l1_by_linprog(samples: Floats, probes: Floats) -> Floats:
    """Equation 3 as a linear programme in β's positive and negative parts."""
    both, ones = np.hstack([samples.T, -samples.T]), np.ones(2 * len(samples))
    parts = np.array([linprog(ones, A_eq=both, b_eq=probe, options={"presolve": False}).x for probe in probes])
    return parts[:, : len(samples)] - parts[:, len(samples) :]


def labels_from_codes(codes: Floats, samples: Floats, labels: Ints, probes: Floats) -> Ints:
    """Equation 4."""
    subjects = np.unique(labels)
    errors = [((probes - codes[:, labels == s] @ samples[labels == s]) ** 2).sum(1) for s in subjects]
    return subjects[np.argmin(errors, axis=0)]


def src_against_peers(faces: Samples) -> None:
    enrolled = random_splits(faces.labels, 10, 1)[0]
    recipe, labels = faces.recipe(faces.choices, enrolled), faces.labels[enrolled]
    features = Pipeline(recipe).feature.all_samples(faces.inputs)
    projected = Pipeline(recipe).learned(features[enrolled], labels).space.project(features)[:, 0, 0]
    chosen = np.random.default_rng(0).choice(np.flatnonzero(~enrolled), SRC_PROBES, replace=False)
    samples, probes = projected[enrolled].astype(np.float64), projected[chosen].astype(np.float64)

    def lasso(penalty: float) -> Callable[[], Ints]:
        model = LassoLars(alpha=penalty / samples.shape[1], fit_intercept=False, precompute=True, fit_path=False)
        return lambda: labels_from_codes(model.fit(samples.T, probes.T).coef_, samples, labels, probes)

    solvers: dict[str, Callable[[], Ints]] = {
        "nearspan": lambda: np.unique(labels)[
            Dictionary.of(samples, np.bincount(labels)).sparse_errors(probes).argmin(1)
        ],
        **{f"scikit-learn's LassoLars, λ = {penalty:g}": lasso(penalty) for penalty in LASSO_PENALTIES},
        "scipy's linprog (exact)": lambda: labels_from_codes(
            least_l1_by_linprog(samples, probes), samples, labels, probes
        ),
    }
    with threadpool_limits(1):
        runs = [timed(solver, time.process_time) for solver in solvers.values()]
    print(f"### SRC: {SRC_PROBES} Yale B probes against {len(samples)} samples of {recipe.dims} dimensions\n")
    print("| Solver | ms a probe | Times nearspan's | Same label as exact | Rank-1 |\n|---|---|---|---|---|")
    for name, (seconds, answers) in zip(solvers, runs, strict=True):
        agreement, right = np.mean(answers == runs[-1][1]), np.mean(answers == faces.labels[chosen])
        times = f"{1000 * seconds / SRC_PROBES:.2f} | {seconds / runs[0][0]:.0f}"
        print(f"| {name} | {times} | {agreement:.1%} | {right:.1%} |")
    print()


def job_against_scikit_learn(folder: Path) -> None:
    """Wall-clock time from asking to having the rate. Each side reads and resizes its pictures in every round."""
    paths = sorted(folder.glob("*/*"))
    with serving() as server:
        gallery = server.gallery("face_crop", read(folder))

        def job(**recipe: str) -> float:
            body = {"recipes": [recipe], "protocol": {"type": "random", "train_per_subject": 10, "repeats": REPEATS}}
            return gallery.job("evaluate", as_json(body))["results"][0]["rank1"]

        sides: dict[str, Callable[[], float]] = {
            "nearspan's job, MNSMC + LRC": lambda: job(method="mnsmc"),
            "nearspan's job, LDA + NN": lambda: job(method="mnsmc", projection="lda", classifier="nn"),
            "scikit-learn's PCA + LDA + 1-NN": lambda: fisherfaces(paths, "auto"),
            "The same, with the exact PCA solver": lambda: fisherfaces(paths, "full"),
            "The same, with that solver on one thread": threadpool_limits.wrap(1)(lambda: fisherfaces(paths, "full")),
        }
        rounds = [[timed(side, time.perf_counter) for side in sides.values()] for _ in range(ROUNDS)]
    seconds, rates = np.median(rounds, axis=0).T
    print(f"### {REPEATS} splits of Yale B, 10 enrolled each (the median of {ROUNDS} interleaved rounds)\n")
    print("| | Seconds | Times nearspan's | Rank-1 |\n|---|---|---|---|")
    for name, taken, rate in zip(sides, seconds, rates, strict=True):
        print(f"| {name} | {taken:.2f} | {taken / seconds[0]:.1f} | {rate:.1%} |")
    print()


def fisherfaces(paths: list[Path], solver: str) -> float:
    pictures = (Image.open(path).convert("L").resize((32, 32), Image.Resampling.BILINEAR) for path in paths)
    x = normalize(np.array([np.asarray(picture).ravel() for picture in pictures], np.float32))
    labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    model = make_pipeline(
        PCA(150, svd_solver=solver, random_state=0), LinearDiscriminantAnalysis(), KNeighborsClassifier(1)
    )
    splits = random_splits(labels, 10, REPEATS)
    return statistics.mean(model.fit(x[split], labels[split]).score(x[~split], labels[~split]) for split in splits)


def timed(work: Callable[[], T], clock: Callable[[], float]) -> tuple[float, T]:
    start = clock()
    outcome = work()
    return clock() - start, outcome

"""Finds the numbers that name most members while every sort of gallery keeps the requested rate."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.fit.similarities import Gallery
from nearspan.core import fitted
from nearspan.core.arrays import Floats
from nearspan.core.prior import Prior
from nearspan.recipes.pipeline import Pipeline
from nearspan.scoring.impostors import threshold

RATE, LOOSE_RATE = 0.01, 0.1
SOFTNESS = 0.1  # Each decision is blurred by so much of a score, so that a small step changes the objective.
SLACK = 1.25  # A row has few strangers, so it may pass so many times its share by chance.
COST = 0.3  # in members, for each factor of e by which it passes more
SHARED = (
    "CAUTION",
    "TAIL",
    "PROBE_DOUBT",
    "SPREAD_DOUBT",
    "MEAN_DOUBT",
    "TAIL_DOUBT",
    "SPREAD_WEIGHT",
    "TWIN_SHARE",
)
FUSION = "TEXTURE_IN_PHOTOS", "TEXTURE_IN_CROPS"
STEPS = 0.1, 0.05  # of a number's size, in each round


class Measured(NamedTuple):
    title: str
    weight: float
    claims_last: bool
    galleries: list[Gallery]

    def rates(self, softness: float = 1e-9) -> Floats:
        """Members named, strangers named, false claims accepted, and strangers named at the loose rate."""

        def passing(scores: Floats, bar: float) -> tuple[float, int]:
            return float(np.sum(1 + np.tanh((scores - bar) / softness / 2))) / 2, scores.size

        counts = []
        for gallery in self.galleries:
            members, strangers = np.split(gallery.scores(), [len(gallery.truth)])
            bar, loose = (threshold(rate, members.shape[1]) for rate in (RATE, LOOSE_RATE))
            named = passing(members.max(1)[members.argmax(1) == gallery.truth], bar)[0], gallery.members
            claims = passing(strangers[:, gallery.last] if self.claims_last else strangers, threshold(RATE))
            counts.append([named, passing(strangers.max(1), bar), claims, passing(strangers.max(1), loose)])
        passed, tried = np.sum(counts, axis=0).T
        return passed / np.maximum(tried, 1)

    def merit(self) -> float:
        members, *strangers = self.rates(SOFTNESS)
        excess = np.log(np.maximum(np.divide(strangers, (RATE, RATE, LOOSE_RATE)) / SLACK, 1))
        return self.weight * members - COST * float(excess @ (1, 0.5, 0.25))

    def priors(self) -> list[Prior]:
        return [Pipeline(one.recipe).feature.prior for gallery in self.galleries for one in gallery.matchers]


def search(rows: Sequence[Measured], steps: Sequence[float] = STEPS, report: Callable[[str], None] = print) -> None:
    """Move one number of `fitted` at a time, for as long as that helps. A prior's fields that are zero stay so."""
    fitted.CORRELATION = round(_correlation(rows), 2)
    merits = np.array([row.merit() for row in rows])
    for step in steps:
        for name, field, touched in _numbers(rows):
            for sign in (1, -1):
                moves = 0
                while moves < 2:
                    old = getattr(fitted, name)
                    setattr(fitted, name, _moved(old, field, sign * step))
                    new = [rows[place].merit() for place in touched]
                    if sum(new) <= merits[touched].sum() + 1e-3:
                        setattr(fitted, name, old)
                        break
                    merits[touched], moves = new, moves + 1
                if moves:
                    break
        report(f"After steps of {step:.0%}, the merit is {merits.sum():.2f}.")


def _correlation(rows: Sequence[Measured]) -> float:
    """Between two matchers' scores of strangers, as nine in ten of the galleries that have two stay under."""
    galleries = [gallery for row in rows for gallery in row.galleries if len(gallery.matchers) > 1]
    scores = ([one.scored()[2][len(gallery.truth) :].ravel() for one in gallery.matchers] for gallery in galleries)
    return float(np.quantile([np.corrcoef(both).min() for both in scores], 0.9))


def _numbers(rows: Sequence[Measured]) -> Iterator[tuple[str, str | None, list[int]]]:
    """Each number, and the rows that it can change."""
    for name, prior in list(vars(fitted).items()):
        if isinstance(prior, Prior):
            before = [row.priors() for row in rows]
            setattr(fitted, name, prior._replace(spread=2 * prior.spread))
            touched = [place for place, row in enumerate(rows) if row.priors() != before[place]]
            setattr(fitted, name, prior)
            yield from ((name, field, touched) for field, value in prior._asdict().items() if value and touched)
    yield from ((name, None, list(range(len(rows)))) for name in SHARED)
    both = [place for place, row in enumerate(rows) if len(row.galleries[0].matchers) > 1]
    yield from ((name, None, both) for name in FUSION)


def _moved(value: Any, field: str | None, step: float) -> Any:
    if field is None:
        return float(f"{value * np.exp(step):.3g}")
    old = getattr(value, field)
    new = (
        old + 2 * step * value.spread
        if field in ("mean", "rise", "lead")
        else old * np.exp(step / 2 if field == "spread" else step)
    )
    return value._replace(**{field: float(f"{new:.3g}")})

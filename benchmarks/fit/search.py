"""Finds the numbers that name most members while every sort of gallery keeps the requested rate."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from benchmarks.fit.similarities import Gallery, Matched
from nearspan.core import fitted
from nearspan.core.arrays import Floats
from nearspan.core.prior import Prior
from nearspan.recipes.pipeline import Pipeline
from nearspan.scoring.impostors import threshold

RATE, LOOSE_RATE = 0.01, 0.1
SOFTNESS = 0.1  # Each decision is blurred by so much of a score, so that a small step changes the objective.
SLACK = 1.25  # A row has few strangers, so it may pass so many times its share by chance.
SPOILED_SLACK = 2.0  # where every stranger shares a flaw with one member
MOST, MOST_SPOILED = 0.02, 0.03  # of strangers, among people who were held out
COST = 0.3  # in members, for the first factor of e by which it passes more, and then more steeply
SHARED = (
    "CAUTION",
    "TAIL",
    "PROBE_DOUBT",
    "SPREAD_DOUBT",
    "MEAN_DOUBT",
    "SPREAD_WEIGHT",
    "TWIN_SHARE",
    "SURPRISE_ABOVE",
    "SURPRISE_BELOW",
)
STEPS = 0.25, 0.06  # of a number's size
LEAST_GAIN = 0.02  # A step that gains less only follows chance.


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
        slack = SPOILED_SLACK if self.claims_last else SLACK
        excess = np.log(np.maximum(np.divide(strangers, (RATE, RATE, LOOSE_RATE)) / slack, 1))
        return self.weight * members - COST * float((excess + excess**2) @ (1, 0.5, 0.25))

    def leaks(self) -> bool:
        """Whether it passes the most that is allowed by two standard errors. One stranger's probes err together."""
        named, tried = np.zeros((2, 0))
        for gallery in self.galleries:
            scores = gallery.scores()[len(gallery.truth) :]
            named = np.append(named, np.bincount(gallery.strangers, scores.max(1) >= threshold(RATE, scores.shape[1])))
            tried = np.append(tried, np.bincount(gallery.strangers))
        rate, most = named.sum() / tried.sum(), MOST_SPOILED if self.claims_last else MOST
        return bool(rate - 2 * np.linalg.norm(named - rate * tried) / tried.sum() > most)

    def misjudged(self, stretch: float) -> "Measured":
        """The same galleries of embeddings, from an encoder whose deviation is taken to be so many times its own."""

        def changed(one: Matched) -> Matched:
            figures = one.recipe.encoder_figures
            assert figures
            wrong = replace(figures, deviation=stretch * figures.deviation)
            return one._replace(recipe=replace(one.recipe, encoder_figures=wrong))

        galleries = [gallery._replace(matchers=[*map(changed, gallery.matchers)]) for gallery in self.galleries]
        return self._replace(title=f"{self.title}, figures × {stretch}", galleries=galleries)

    def priors(self) -> list[Prior]:
        return [Pipeline(one.recipe).feature.prior for one in self.galleries[0].matchers]


def search(rows: Sequence[Measured], report: Callable[[str], None] = print) -> None:
    """Move one number of `fitted` at a time, until no step helps. So a second search changes nothing."""
    numbers, moved = list(_numbers(rows)), True
    while moved:
        fitted.CORRELATION = round(_correlation(rows), 1)
        merits, moved = np.array([row.merit() for row in rows]), False
        for (name, field, touched), size, sign in product(numbers, STEPS, (1, -1)):
            while True:
                old = getattr(fitted, name)
                setattr(fitted, name, _moved(old, field, sign * size))
                new = [rows[place].merit() for place in touched]
                if sum(new) < merits[touched].sum() + LEAST_GAIN:
                    setattr(fitted, name, old)
                    break
                merits[touched], moved = new, True
        report(f"The merit is {merits.sum():.2f}.")


def _correlation(rows: Sequence[Measured]) -> float:
    """Between two matchers' scores of strangers, as nine in ten of the galleries that have two stay under."""
    galleries = [gallery for row in rows for gallery in row.galleries if len(gallery.matchers) > 1]
    scores = ([one.scores()[len(gallery.truth) :].ravel() for one in gallery.matchers] for gallery in galleries)
    return float(np.quantile([np.corrcoef(both).min() for both in scores], 0.9))


def _numbers(rows: Sequence[Measured]) -> Iterator[tuple[str, str | None, list[int]]]:
    """Each number, and the rows that it can change. A prior's fields that are not set stay so."""
    before = [row.priors() for row in rows]
    for name, value in list(vars(fitted).items()):
        if name.isupper():
            is_prior = isinstance(value, Prior)
            setattr(fitted, name, _moved(value, "spread" if is_prior else None, 1))
            touched = [place for place, row in enumerate(rows) if row.priors() != before[place]]
            setattr(fitted, name, value)
            fields = [k for k, v in value._asdict().items() if v and v is not True] if is_prior else [None]
            yield from ((name, field, touched) for field in fields if touched)
    yield from ((name, None, list(range(len(rows)))) for name in SHARED)
    yield "NETWORK_WEIGHT", None, [place for place, row in enumerate(rows) if len(row.galleries[0].matchers) > 1]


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

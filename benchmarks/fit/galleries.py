"""The galleries that the numbers are fitted on. Every third person of each set is held out of them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.accuracy.spoiling import Spoil, band, burst, plaster
from benchmarks.accuracy.spoiling import spoil as spoil_all
from benchmarks.accuracy.trials import Trial
from benchmarks.fit import spoilers
from benchmarks.harness.data import Sample, Sets, Split, by_subject, encode, first, of, read, shuffled, split
from benchmarks.harness.scenes import pasted_orl
from nearspan import datasets
from nearspan.core.recipe import Choices
from nearspan.faces import FaceFinder
from nearspan.faces.spoilers import blocky, blur, night, smear
from nearspan.recipes.kinds import FacePhoto

SMALL_SPLITS, LARGE_SPLITS = 12, 4
AUTO, NETWORK = Choices(), Choices(representation="network")


class Row(NamedTuple):
    """Galleries of one sort. Together they must keep the rate."""

    title: str
    trials: list[Trial]
    choices: Choices = AUTO
    weight: float = 1.0  # of its members. Rows that only guard the rate have none.
    claims_last: bool = False  # whether strangers claim to be the last subject, and not anybody


def _people(whole: Split, held_out: bool) -> Split:
    names = sorted(by_subject(whole.enrolled))
    return whole.only({name for place, name in enumerate(names) if (place % 3 == 2) == held_out})


def _rows(whole: Split, sizes: list[tuple[int, int]], choices: Choices = AUTO, weight: float = 1) -> Iterator[Row]:
    """For each number of subjects, and of samples of each. At least three people are left to be strangers."""
    for wanted, samples in sizes:
        fewer, subjects = replace(whole, enrolled=first(whole.enrolled, samples)), len(by_subject(whole.enrolled)) - 3
        trials = [
            Trial.of(fewer, n, min(wanted, subjects)) for n in range(SMALL_SPLITS if wanted < 10 else LARGE_SPLITS)
        ]
        how = choices.representation or choices.method
        yield Row(f"{whole.title}, {whole.kind}, {how}, {min(wanted, subjects)} × {samples}", trials, choices, weight)


def _bursts(row: Row) -> Row:
    trials = [replace(t, members=replace(t.members, enrolled=burst(t.members.enrolled, 5))) for t in row.trials]
    return row._replace(title=f"{row.title} burst", trials=trials)


def _spoiled(
    whole: Split, spoil: spoilers.Spoiler, choices: Choices = AUTO, sizes: tuple[int, ...] = (4, 12)
) -> Iterator[Row]:
    """One member has spoiled samples, in turn with good ones and without, and all strangers are spoiled likewise."""
    chance, pool = np.random.default_rng(0), Trial.of(whole, 0)

    def changed(samples: list[Sample]) -> list[Sample]:
        return [one.showing(spoil(one.picture().convert("RGB"), chance)) for one in samples]

    strangers, staff = (
        changed(first(pool.strangers, 3)),
        replace(pool.members, enrolled=first(pool.members.enrolled, 3)),
    )
    for subjects in sizes:
        trials = []
        for seed in range(SMALL_SPLITS if subjects < 10 else LARGE_SPLITS):
            members = Trial.of(staff, seed, subjects).members
            wearer = members.enrolled[-1].subject
            others = [one for one in members.enrolled if seed % 2 or one.subject != wearer]
            probes = [one for one in members.probes if one.subject != wearer]
            enrolled = others + changed(of(members.probes, [wearer])[:3])
            trials.append(Trial(replace(members, enrolled=enrolled, probes=probes), strangers))
        yield Row(
            f"{spoil.__name__}, {whole.kind}, {choices.representation or 'auto'}, {subjects}",
            trials,
            choices,
            0.3,
            True,
        )


def covered_crops(crops: Split, view: Image.Image) -> Iterator[Row]:
    """One member shares a wall or a cover with all strangers."""
    corner = view.crop((0, view.height // 2, view.width // 3, view.height))
    for name, wall in (("view", view), ("corner", corner), ("turned view", view.rotate(90, expand=True))):
        for row in _spoiled(crops, spoilers.backdrop(wall), sizes=(2, 4, 12)):
            yield row._replace(title=f"{row.title}, {name}", weight=0.1)
    yield from _spoiled(crops, band(0.25))
    yield from _spoiled(crops, spoilers.soft)


def covered_probes(whole: Split, cover: Spoil, name: str) -> Row:
    """Everybody was enrolled bare, and comes with the same cover."""
    seen = replace(whole, probes=spoil_all(first(whole.probes, 5), cover))
    trials = [Trial.of(seen, seed) for seed in range(LARGE_SPLITS)]
    trials = [replace(trial, strangers=of(seen.probes, by_subject(trial.strangers))) for trial in trials]
    return Row(f"{whole.title}, {name}", trials, weight=0.5)


def _frontal(sets: Sets, held_out: bool) -> Split:
    """Yale B, from one picture in frontal light."""
    lit = sorted(read(sets.folder / "yaleb"), key=lambda one: "A+000E+00" not in one.name)
    yale = _people(split("Yale B from the front", "face_crop", lit, 1), held_out)
    return replace(yale, probes=shuffled(yale.probes)[:500])


def _framed(photos: Split, finder: FaceFinder) -> Split:
    """Each photo's level face with its surroundings, which is what the spoilers draw on."""
    modality = FacePhoto(finder=finder)

    def cut(samples: list[Sample]) -> list[Sample]:
        return [one.showing(Image.fromarray(modality.probes(one.data, max_faces=1)[0].values)) for one in samples]

    return replace(photos, enrolled=cut(first(photos.enrolled, 3)), probes=cut(first(photos.probes, 3)))


def _studio(sets: Sets, held_out: bool) -> Split:
    """One photo of each person, all under one lamp: the strangers who look most alike."""
    return _people(Split("Studio", "face_crop", read(sets.folder / "sketches", "*/photo*"), []), held_out)


def embeddings(held_out: bool) -> Iterator[Row]:
    """Made-up ones, as callers bring them from their own networks. Some networks give all people a common direction."""
    chance = np.random.default_rng(int(held_out))
    for length, noise, common in ((512, 0.6, 0.0), (128, 0.5, 0.85), (128, 0.5, 0.9)):
        own = chance.standard_normal((40, 1, length)) + noise * chance.standard_normal((40, 12, length))
        people = own + np.sqrt((1 + noise**2) * common / (1 - common)) * chance.choice([-1, 1], length)
        samples = [Sample(str(n), "", one.astype("f").tobytes()) for n, person in enumerate(people) for one in person]
        yield from _rows(split(f"Embeddings at {common}", "vector", samples, 5), [(1, 1), (1, 5), (3, 1)])


def drawn(held_out: bool) -> Iterator[Row]:
    """The demo's faces, which an encoder finds all alike."""
    people = range(100 * held_out, 100 * held_out + 24)
    faces = [Sample(str(n), "", encode(datasets.face(n, take), ".png")) for n in people for take in range(5)]
    yield from _rows(split("Drawn faces", "face_crop", faces, 3), [(4, 3), (12, 3)])


def more_splits(knuckles: Split, faces: Split) -> Iterator[Row]:
    """Galleries that differ so much from each other that a few of them do not show the rate."""
    for whole, subjects, samples, splits in ((knuckles, 1, 1, 50), (knuckles, 3, 5, 30), (faces, 18, 1, 8)):
        fewer = replace(whole, enrolled=first(whole.enrolled, samples))
        subjects_left = min(subjects, len(by_subject(whole.enrolled)) - 3)
        trials = [Trial.of(fewer, SMALL_SPLITS + seed, subjects_left) for seed in range(splits)]
        yield Row(f"{whole.title}, {subjects_left} × {samples}, {splits} more splits", trials, weight=0)


def far_tails(whole: Split, subjects: int, choices: Choices = AUTO) -> Row:
    """A large gallery's threshold lies far out in the tail, which takes many strangers to see."""
    subjects = min(subjects, len(by_subject(whole.enrolled)) - 3)
    trials = [Trial.of(whole, LARGE_SPLITS + seed, subjects) for seed in range(2 * SMALL_SPLITS)]
    how, samples = choices.representation or choices.method, len(whole.enrolled) // len(by_subject(whole.enrolled))
    return Row(f"{whole.title}, {how}, {subjects} × {samples}, more splits", trials, choices, 0)


def poor_views(framed: Split) -> Iterator[Row]:
    """Members come before the poor camera too, and one in three has a sample from it."""
    chance, pool = np.random.default_rng(0), Trial.of(framed, 0)
    for spoil in (blocky, smear):
        enrolled, probes, strangers = (
            [one.showing(spoil(one.picture().convert("RGB"), chance)) for one in some]
            for some in (first(pool.members.enrolled, 1)[::3], pool.members.probes, first(pool.strangers, 3))
        )
        members = replace(pool.members, enrolled=pool.members.enrolled + enrolled, probes=probes)
        trials = [Trial(Trial.of(members, seed, 12).members, strangers) for seed in range(SMALL_SPLITS)]
        yield Row(f"{spoil.__name__} views, network", trials, NETWORK, 4)


def poor_probes(framed: Split) -> Iterator[Row]:
    """Everybody was enrolled well, and comes before a poor camera."""
    chance = np.random.default_rng(0)
    for spoil in (spoilers.high, blocky, spoilers.mask):
        probes = [one.showing(spoil(one.picture().convert("RGB"), chance)) for one in framed.probes]
        seen = replace(framed, enrolled=first(framed.enrolled, 2), probes=probes)
        trials = [Trial.of(seen, seed) for seed in range(SMALL_SPLITS)]
        trials = [replace(trial, strangers=of(probes, by_subject(trial.strangers))) for trial in trials]
        yield Row(f"{spoil.__name__} probes, network", trials, NETWORK, 4)


def other_stages(faces: Split) -> Iterator[Row]:
    """Small galleries whose caller has chosen stages that suit them badly."""
    for subjects in (3, 5):
        trials = [Trial.of(faces, seed, subjects) for seed in range(3 * SMALL_SPLITS)]
        for stage in ({"classifier": "src"}, {"classifier": "crc"}, {"projection": "pca"}):
            title = f"{faces.title}, mnsmc, {subjects} subjects, {', '.join(stage.values())}"
            yield Row(title, trials, replace(Choices("mnsmc"), **stage), 0)  # type: ignore[arg-type]


def pairs(photos: Split) -> Row:
    """What `compare` sees: each person's one photo against their others, and against a few strangers'."""
    whole = split(photos.title, photos.kind, photos.everything, 1)
    names = list(by_subject(whole.enrolled))
    trials = [Trial(whole.only([name]), of(whole.probes, [other])) for name, other in pairwise(names)]
    return Row(f"{photos.title}, pairs", trials, weight=14)


def twins(whole: Split) -> Row:
    """Three people are enrolled under a second name too. The others must still be named."""
    row, trials = next(_rows(whole, [(12, 3)])), []
    for trial in row.trials:
        names = list(by_subject(trial.members.enrolled))
        again = [one._replace(subject=f"{one.subject} again") for one in first(of(whole.probes, names[:3]), 3)]
        enrolled, probes = trial.members.enrolled + again, of(trial.members.probes, names[3:])
        trials.append(replace(trial, members=replace(trial.members, enrolled=enrolled, probes=probes)))
    return row._replace(title=f"{row.title} and twins", trials=trials)


def without_networks(sets: Sets, finder: FaceFinder, held_out: bool = False) -> Iterator[Row]:
    """`finder` only frames the faces that are to be spoiled."""
    orl, yale, knuckles, news = (
        _people(s, held_out) for s in (sets.orl(), sets.yale(), sets.knuckles(), sets.photos())
    )
    for whole in (orl, yale, knuckles):
        many = 60 if whole is knuckles else 15
        yield from _rows(whole, [(1, 1), (2, 1), (4, 1), (many, 1), (1, 5), (2, 5), (3, 5), (10, 5), (many, 5)])
        yield from map(_bursts, _rows(whole, [(1, 1), (many, 1)]))
        yield from _rows(whole, [(1, 5), (3, 5), (many, 5)], Choices("mnsmc"), 0.3)
        yield from _rows(whole, [(1, 1), (3, 1), (1, 5), (many, 5)], Choices("nomr"), 0.3)
    yield from _rows(news, [(1, 5), (2, 5), (4, 5), (8, 3), (25, 1), (25, 4)])
    yield from _rows(_frontal(sets, held_out), [(15, 1)], weight=2)
    yield from _rows(_people(pasted_orl(sets), held_out), [(1, 5), (3, 5)])
    yield from _rows(_people(sets.sketches(), held_out), [(30, 1)])
    for kind in ("face", "face_crop"):
        yield from _rows(replace(_studio(sets, held_out), kind=kind), [(1, 1), (2, 1), (4, 1)], weight=0)
    for whole in (orl, knuckles):
        yield from _rows(replace(whole, kind="image"), [(1, 1), (1, 5), (3, 5)], weight=0.3)
    digits = sets.usps(5, int(held_out))
    yield from _rows(replace(digits, probes=shuffled(digits.probes)[:600]), [(1, 5), (4, 5)], weight=0.3)
    yield from covered_crops(orl, sets.landscape())
    yield covered_probes(orl, band(0.17), "a band over the eyes")
    yield covered_probes(yale, band(2 / 3), "a band over the mouth")
    yield covered_probes(knuckles, plaster, "a plaster")
    yield from drawn(held_out)
    yield from more_splits(knuckles, orl)
    once = replace(yale, enrolled=first(yale.enrolled, 1))
    for whole, choices in ((yale, Choices("nomr")), (once, Choices("nomr")), (once, AUTO)):
        yield far_tails(whole, 18, choices)
    yield _bursts(far_tails(once, 18))
    yield far_tails(_people(sets.sketches(), held_out), 35, Choices("nomr"))
    yield from other_stages(orl)
    yield from embeddings(held_out)
    yield from map(twins, (orl, knuckles))
    framed = _framed(news, finder)
    for spoil in (spoilers.mask, spoilers.sunglasses, blur):
        yield from _spoiled(framed, spoil)


def with_networks(sets: Sets, finder: FaceFinder, held_out: bool = False) -> Iterator[Row]:
    news, orl, kiosk = (_people(s, held_out) for s in (sets.photos(), sets.orl(), pasted_orl(sets)))
    for whole in (news, kiosk):
        yield from _rows(whole, [(1, 1), (2, 1), (4, 1), (8, 1), (4, 3), (20, 1)], weight=2)
    yield from _rows(news, [(25, 5)], NETWORK, 2)
    for samples, subjects in product((1, 5), (20, 35)):
        yield far_tails(replace(news, enrolled=first(news.enrolled, samples)), subjects, NETWORK)
    yield far_tails(_people(sets.sketches(), held_out), 35)
    ten = replace(news, enrolled=first(news.enrolled, 1))
    yield Row("News photos, network, 10 × 1", [Trial.of(ten, seed, 10) for seed in range(2 * SMALL_SPLITS)], NETWORK)
    yield from _rows(orl, [(4, 1), (15, 1)])
    yield from _rows(replace(_studio(sets, held_out), kind="face"), [(1, 1), (2, 1), (4, 1), (8, 1)], weight=0)
    yield from _rows(_people(sets.sketches(), held_out), [(30, 1)], weight=2)
    yield pairs(news)
    yield from drawn(held_out)
    yield from _rows(_frontal(sets, held_out), [(4, 1), (15, 1)])
    framed = _framed(news, finder)
    for spoil in (night, blocky, blur, spoilers.mask, spoilers.sunglasses):
        yield from _spoiled(framed, spoil, NETWORK, (4, 12, 24))
    yield from poor_views(framed)
    yield from poor_probes(framed)

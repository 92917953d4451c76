"""Galleries of ordinary photos, in which the service finds the faces itself."""

from dataclasses import replace
from functools import partial

from benchmarks.accuracy.spoiling import burst
from benchmarks.accuracy.trials import FEW_STRANGERS, SPLITS, Tally, Trial
from benchmarks.harness import timing
from benchmarks.harness.connection import Refused
from benchmarks.harness.data import Sample, first
from benchmarks.harness.gallery import Answer, named, named_rightly, rank1
from benchmarks.harness.parts import Run
from benchmarks.harness.report import GOAL_COLUMNS, Goal, at_most, duration, row, table
from benchmarks.harness.scenes import pasted_orl, twelve_megapixels
from benchmarks.harness.server import serving

OPEN_SPLITS = 5
OPEN_PROBES = 200
ONE_PERSON_PROBES = 30
FRAMES = 5
ROUNDS = 11
INSET_SIDES = (2000, 500)


def photos(run: Run) -> None:
    """News photos, and ORL faces pasted into larger pictures at any place, size and lean."""
    seeds = run.repeats(OPEN_SPLITS)
    note = (
        "01–05 → 06–10. A photo's answer is that for its most prominent face, and a missed face counts as wrong. "
        f"Members and strangers are half of the subjects each, pooled over {len(seeds)} splits."
    )
    table("Faces in photos", note, "Set", "Measure", "Share", *GOAL_COLUMNS)
    cases = [
        (run.sets.photos(), Goal(70, 85), Goal(97, 99.5), Goal(40, 70)),
        (pasted_orl(run.sets), Goal(90, 97), Goal(), Goal(78, 92)),
    ]
    with serving() as server:
        for split, ranked, enrolled, recognised in cases:
            gallery = server.gallery("face")
            refused = gallery.load(split.enrolled)["failed_count"]
            gallery.train()
            row(split.title, "Rank-1", *ranked.cells(rank1(gallery.classify(run.some(split.probes))), "%"))
            refused += server.gallery("face").load(split.probes)["failed_count"]
            row(split.title, "Enrol without a `box`", *enrolled.cells(100 - 100 * refused / len(split.everything), "%"))
            tally = Tally()
            for seed in seeds:
                trial = Trial.of(split, seed)
                tally.probe(run, server.trained(trial.members), trial, OPEN_PROBES, seed)
            row(split.title, "Members named", *recognised.cells(named_rightly(tally.members), "%"))
            row(split.title, "Strangers named", *FEW_STRANGERS.cells(named(tally.strangers), "%", 2))


def one_person(run: Run) -> None:
    """A gallery of one person's five frames, which is what a newcomer tries first."""
    note = (
        f"Pasted ORL faces, pooled over {len(run.repeats(2 * SPLITS))} people. The probes are other poses and places."
    )
    table("One person", note, "Frames", "Recognised", *GOAL_COLUMNS, "Strangers named", *GOAL_COLUMNS)
    scenes = pasted_orl(run.sets)
    with serving() as server:
        for title, still in (("Five poses", False), ("Five near-copies of one pose", True)):
            tally = Tally()
            for seed in run.repeats(2 * SPLITS):
                trial = Trial.of(scenes, seed, 1)
                frames = burst(first(trial.members.enrolled, 1), FRAMES) if still else trial.members.enrolled
                try:
                    gallery = server.trained(replace(trial.members, enrolled=frames))
                except Refused:  # No face was found in any frame, so this person cannot be recognised.
                    tally.members += [Answer(probe.subject, None, 0, None) for probe in trial.members.probes]
                else:
                    tally.probe(run, gallery, trial, ONE_PERSON_PROBES, seed)
            strangers = FEW_STRANGERS.cells(named(tally.strangers), "%", 2)
            row(title, *Goal(50).cells(named_rightly(tally.members), "%"), *strangers)


def megapixels(run: Run) -> None:
    """The time to classify a 12-megapixel JPEG."""
    note = "A landscape of 4000×3000 with an enrolled photo in it, beside Pillow's decoding of the whole file."
    table(
        "A large photo", note, "Photo's width", "File", "Best candidate", "Classify", "Pillow", "Ratio", *GOAL_COLUMNS
    )
    split = Trial.of(run.sets.photos(), 0).members
    with serving() as server:
        gallery = server.trained(split)
        for side in INSET_SIDES:
            photo = twelve_megapixels(run.sets, split.enrolled[0], side)
            best = gallery.classify([photo])[0].best
            works = partial(gallery.post, "classify", gallery.body([photo])), partial(_decode, photo)
            ours, pillows = timing.interleaved(run.repeats(ROUNDS), *(partial(timing.seconds, work) for work in works))
            outcome = "right" if best == photo.subject else "wrong" if best else "none"
            times = duration(ours), duration(pillows), *at_most(2).cells(ours / pillows, "×", 2)
            row(f"{side} px", f"{len(photo.data) / 1e6:.1f} MB", outcome, *times)


def _decode(photo: Sample) -> None:
    photo.picture().load()

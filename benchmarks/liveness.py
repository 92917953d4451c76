"""Liveness on NUAA's live frames and prints, in the library. It needs the networks in NEARSPAN_NETWORKS_DIR.

Each person's first live frame is enrolled. The limits were chosen on four people, and the others are reported apart.
"""

import time
from collections.abc import Callable, Iterable
from functools import cache
from statistics import median

import numpy as np
from PIL import Image, ImageFilter

from benchmarks.harness.data import Sample, encode, first, read
from benchmarks.harness.parts import Run, run_parts
from benchmarks.harness.report import GOAL_COLUMNS, at_most, row, table
from benchmarks.screens import on_screen
from nearspan import Answer, Recognizer, detect
from nearspan.core.domain import Box, Liveness
from nearspan.errors import NoFaceFound

CHOSEN_ON = ("w01", "w04", "w08", "w12")
MODES: tuple[Liveness, ...] = ("off", "check", "require")
Spoiler = Callable[[Sample], Image.Image]


@cache
def _sets(run: Run) -> tuple[Recognizer, list[Sample], list[Sample], list[Sample]]:
    live, prints = read(run.sets.folder / "webcam"), read(run.sets.folder / "prints")
    enrolled = first(live, 1)
    recognizer = Recognizer("face").fit([one.data for one in enrolled], [one.subject for one in enrolled])
    if not recognizer.modality.finder.liveness:
        raise SystemExit("There is no liveness network. Run: nearspan networks fetch")
    kept = [recognizer.modality.sample(one.data).values for one in enrolled]
    recognizer.sample_pixels = kept.__getitem__  # As the service does.
    return recognizer, enrolled, run.some([one for one in live if one not in enrolled]), run.some(prints)


@cache
def _box(sample: Sample) -> Box:
    return detect(sample.data, max_faces=1)[0].box


def _cut(times: float) -> Spoiler:
    def cut(sample: Sample) -> Image.Image:
        box, picture = _box(sample), sample.picture()
        x, y, half = box.x + box.width / 2, box.y + box.height / 2, times * max(box.width, box.height) / 2
        return picture.crop(
            (max(x - half, 0), max(y - half, 0), min(x + half, picture.width), min(y + half, picture.height))
        )

    return cut


SPOILERS: dict[str, Spoiler | None] = {
    "As they are": None,
    "Grey": lambda sample: sample.picture().convert("L"),
    "Blurred by 3 pixels": lambda sample: sample.picture().filter(ImageFilter.GaussianBlur(3)),
    "Cut to 1.25 times the face": _cut(1.25),
    "Cut to 1.6 times the face": _cut(1.6),
    "At 30% of the brightness": lambda sample: sample.picture().point(lambda level: 0.3 * level),
    "A quarter of the size": lambda sample: sample.picture().reduce(4),
}


def _answers(recognizer: Recognizer, sample: Sample, spoil: Spoiler | None) -> dict[Liveness, Answer]:
    data = encode(spoil(sample), ".jpg") if spoil else sample.data
    try:
        regions = recognizer.modality.checked("check").probes(data, max_faces=1)
    except NoFaceFound as error:
        return dict.fromkeys(MODES, Answer(None, [], error))
    return {mode: recognizer.identify(regions, 1, liveness=mode).answers[0] for mode in MODES}


def _is_refused(answer: Answer) -> bool:
    return answer.reason is not None and answer.reason.code == "not_live"


def _is_named(answer: Answer) -> bool:
    return answer.subject is not None


def _counts(found: Iterable[dict[Liveness, Answer]], counted: Callable[[Answer], bool], *modes: Liveness) -> list[str]:
    each = list(found)
    return [f"{sum(counted(answers[mode]) for answers in each)}/{len(each)}" for mode in modes]


def frames(run: Run) -> None:
    """Live frames that are refused, and prints that get a name."""
    recognizer, _, live, prints = _sets(run)
    columns = "Live refused: `check`", "`require`", "Prints named: `off`", "`check`", "`require`"
    table("Single frames", "Counts of frames.", "Frames", "People", *columns)
    for title, spoil in SPOILERS.items():
        for people, chosen in (("held out", False), ("chosen on", True)):
            seen, held_up = (
                [_answers(recognizer, one, spoil) for one in group if (one.subject in CHOSEN_ON) == chosen]
                for group in (live, prints)
            )
            row(title, people, *_counts(seen, _is_refused, *MODES[1:]), *_counts(held_up, _is_named, *MODES))


def screens(run: Run) -> None:
    """Simulated screens, and the enrolled photo sent again."""
    recognizer, enrolled, live, _ = _sets(run)
    rng = np.random.default_rng(0)

    def screen(bezel: bool) -> Spoiler:
        return lambda one: on_screen(one.picture(), _box(one), one.picture().filter(ImageFilter.BoxBlur(2)), bezel, rng)

    cases: list[tuple[str, list[Sample], Spoiler]] = [
        ("A live frame on a device with a bezel", live, screen(True)),
        ("A live frame on a screen that fills the view", live, screen(False)),
        ("The enrolled photo on a screen that fills the view", enrolled * 4, screen(False)),
        ("The enrolled photo, encoded again", enrolled, Sample.picture),
        ("The enrolled photo, at half the size", enrolled, lambda one: one.picture().reduce(2)),
    ]
    table("Simulated attacks that get a name", "The screens are drawn.", "Attack", *MODES)
    for title, samples, spoil in cases:
        row(title, *_counts((_answers(recognizer, one, spoil) for one in samples), _is_named, *MODES))


def time_added(run: Run) -> None:
    """CPU time for one 640×480 frame, from its JPEG to its answer."""
    recognizer, _, live, _ = _sets(run)
    taken: dict[Liveness, list[float]] = {"off": [], "check": []}
    for _ in run.repeats(3):
        for sample in live:
            for mode, times in taken.items():
                started = time.process_time()
                recognizer.identify([sample.data], liveness=mode)
                times.append(1000 * (time.process_time() - started))
    off, check = map(median, taken.values())
    table("Time added", "Medians, taken in turns.", "`off`", "`check`", "Added", *GOAL_COLUMNS)
    row(f"{off:.1f} ms", f"{check:.1f} ms", *at_most(30, 15).cells(100 * (check / off - 1), "%", 0))


if __name__ == "__main__":
    run_parts(__doc__, [frames, screens, time_added])

"""Many files as one answer, however many requests they take."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from app.cli.exits import FAILURE, SUCCESS, UNKNOWN
from app.cli.output import progress, warn
from nearspan.client.errors import ReportedError
from nearspan.schemas.fields import parse
from nearspan.schemas.problems import Problem

# Nobody could be named, and yet nothing is wrong with the file.
NOBODY_CODES = ("no_face_found", "no_hand_found", "face_too_small", "not_live")
ADVISED = ("not_live", "poor_quality")  # Their details say what to do.
BAD_FILE_CODES = ("too_large", "unsupported_format", "unreadable_image", "blank_image", "invalid_request")


def answered(
    label: str,
    requests: Sequence[tuple[list[str], Any]],
    ask: Callable[[Any], Any],
    refused: Callable[[int, str, Problem], Any],
) -> Any:
    """The last request's answer, with the results of all. Each request is what to call its probes, and the probes.

    `refused` makes the result of a bad file from its index, name and problem.
    """

    results, waiting = [], deque(requests)
    answer, refusal, done = None, None, 0
    with progress(label, sum(len(names) for names, _ in requests)) as report:
        while waiting:
            names, probes = waiting.popleft()
            try:
                answer = ask(probes)
                results += [replace(r, index=done + r.index, filename=names[r.index]) for r in answer.results]
            except ReportedError as error:
                if error.problem.get("split") and (half := len(names) // 2):
                    waiting.extendleft([(names[half:], probes[half:]), (names[:half], probes[:half])])
                    continue
                # A bad file that happens to be alone in its request must not lose the others' answers.
                if len(names) > 1 or error.code not in BAD_FILE_CODES:
                    raise
                refusal = error
                results.append(refused(done, names[0], parse(Problem, error.problem)))
            report(done := done + len(names))
    if answer is None:
        assert refusal is not None
        raise refusal
    return replace(answer, results=results)


def exit_code(results: Sequence[Any], is_known: Callable[[Any], object]) -> int:
    return FAILURE if _bad_files(results) else SUCCESS if all(map(is_known, results)) else UNKNOWN


def warn_of_bad_files(results: Sequence[Any]) -> None:
    for problem in _bad_files(results):
        warn(problem.detail)
    refusals = [one.error for one in results if one.box and one.error and one.error.code in ADVISED]
    for advice in dict.fromkeys(refusal.detail for refusal in refusals):
        warn(advice)


def _bad_files(results: Sequence[Any]) -> list[Problem]:
    """A result with a box is of a face or hand that was found, so its file is good."""
    return [one.error for one in results if one.error and not one.box and one.error.code not in NOBODY_CODES]

"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import jobs, options
from app.cli.connection import Server
from app.cli.exits import Failure
from app.cli.output import Shown, counted, percent, progress, say, table, warn
from app.cli.recipes import parse_recipe
from nearspan.schemas.evaluation import EvaluationResult, Interval

MOST_LEFT_OUT_SHOWN = 10


def evaluate(
    client: Server,
    gallery: options.Gallery,
    recipe: Annotated[
        list[str] | None, typer.Option("--recipe", "-r", help="A method, and any fields of `train`. Repeat to compare.")
    ] = None,
    train_per_subject: Annotated[int | None, typer.Option(help="Samples of each subject to train on.")] = None,
    repeats: Annotated[int | None, typer.Option(help="Random splits to average over.")] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of the splits.")] = None,
    probes: Annotated[str | None, typer.Option(metavar="GALLERY", help="Probe with this gallery, not splits.")] = None,
    learn_from: Annotated[str | None, typer.Option(metavar="GALLERY", help="Learn the projection on this one.")] = None,
    dims: Annotated[str | None, typer.Option(metavar="N,N,...", help="Dimensions to sweep.")] = None,
    salt_and_pepper: Annotated[float | None, typer.Option(help="The share of each probe's pixels to spoil.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="[default: GALLERY-evaluation]")] = None,
    plots: Annotated[bool, typer.Option(help="Save the plots, their points and scores.csv in --out.")] = True,
    comparisons: Annotated[bool, typer.Option("--comparisons", help="Save every genuine and impostor score.")] = False,
    as_json: options.Json = False,
) -> None:
    """Measure and compare recipes on a gallery.

    \b
    nearspan evaluate staff -r auto -r mnsmc -r mnsmc,projection=lda,name=Fisherfaces
    """

    splits = _given(train_per_subject=train_per_subject, repeats=repeats, seed=seed)
    if probes and splits:
        raise Failure("--probes makes no random splits. Leave out --train-per-subject, --repeats and --seed.")
    request = _given(
        recipes=recipe and [parse_recipe(text) for text in recipe],
        protocol={"type": "probes", "gallery": probes} if probes else {"type": "random", **splits},
        dims=_numbers(dims) if dims else None,
        salt_and_pepper=salt_and_pepper,
        learn_from=learn_from,
    )
    measured = jobs.follow(client, client.start_evaluate(gallery, **request), "Evaluating", EvaluationResult)
    Shown(measured, lambda: _show(measured, recipe or ["auto"])).show(as_json)
    paths = {}
    if plots:
        paths = {f"{name}.svg": path for name, path in measured.plots.items()} | {"scores.csv": measured.scores}
        paths |= {f"{name}-curve.csv": path for name, path in measured.curves.items()}
    if comparisons:  # Where there were too many to keep, the server says so.
        paths["comparisons.csv"] = measured.scores.replace("scores.csv", "comparisons.csv")
    if paths:
        _save(client, paths, out or Path(f"{gallery}-evaluation"))


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _numbers(text: str) -> list[int]:
    try:
        return [int(number) for number in text.split(",")]
    except ValueError:
        raise Failure("--dims takes whole numbers, such as 20,60,100.") from None


def _show(measured: EvaluationResult, names: list[str]) -> None:
    headings = ["recipe", "stages", "rank-1>", "95% interval>", "eer>"]
    rows = [
        [name, result.label, percent(result.rank1), _span(result.intervals["rank1"]), percent(result.eer)]
        for name, result in zip(names, measured.results, strict=True)
    ]
    if measured.splits > 1:
        headings.append("sd>")
        for row, result in zip(rows, measured.results, strict=True):
            row.append(percent(result.rank1_sd))
    if any(len(result.by_dims) > 1 for result in measured.results):
        headings += ["peak>", "at dims>"]
        for row, result in zip(rows, measured.results, strict=True):
            row += [percent(result.rank1_peak), str(result.peak_dims or "-")]
    if measured.strangers:
        headings += ["members named>", "strangers named>"]
        for row, result in zip(rows, measured.results, strict=True):
            rates = result.open_set
            row += [percent(rates.named_right), percent(rates.strangers_named)] if rates else [None, None]
    table(headings, rows)
    for test in measured.paired_tests:
        lead = f"{100 * test.difference:+.1f} points of rank-1, p = {test.p_value:.2g}"
        say(f"{names[test.first]} against {names[test.second]}: {lead}.")
    counts = {"subject": measured.subjects, "probe": measured.probes, "split": measured.splits}
    say(", ".join(counted(count, noun) for noun, count in counts.items()) + ".")
    if measured.copied_probes:
        warn(f"{counted(measured.copied_probes, 'probe')} had been enrolled or learned from, which flatters the rates.")
    if left_out := measured.left_out:
        shown = ", ".join(left_out[:MOST_LEFT_OUT_SHOWN]) + ", ..." * (measured.left_out_count > MOST_LEFT_OUT_SHOWN)
        say(f"Left out, with too few samples: {counted(measured.left_out_count, 'subject')} ({shown}).")


def _span(interval: Interval) -> str:
    return f"{percent(interval.low)} to {percent(interval.high)}"


def _save(client: Server, paths: dict[str, str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with progress("Saving", len(paths)) as report:
        for done, (name, path) in enumerate(paths.items(), 1):
            client.download(path, folder / name)
            report(done)
    warn(f"Saved in {folder}: {', '.join(paths)}.")

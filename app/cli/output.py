"""Tables, JSON and progress bars. Results go to standard output, and all else to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import typer

Item = TypeVar("Item")
Report = Callable[[float], None]


def printable(text: object) -> str:
    """Names come from callers, and must not be able to steer the terminal."""
    text = str(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show_json(value: Any) -> None:
    print(json.dumps(value, default=vars, indent=2 if sys.stdout.isatty() else None))


@dataclass(frozen=True)
class Shown:
    """What a command ends with: `value` with --json, and otherwise `text`, a sentence or a function that prints."""

    value: Any
    text: str | Callable[[], None]
    exit_code: int = 0

    def show(self, as_json: bool) -> None:
        if as_json:
            show_json(self.value)
        elif isinstance(self.text, str):
            say(self.text)
        else:
            self.text()
        if self.exit_code:
            raise typer.Exit(self.exit_code)


def listing(value: Any, headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> Shown:
    return Shown(value, lambda: table(headings, rows, empty))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> None:
    """One line a row, never wrapped or cut, so that it can be searched. Headings that end in ">" align right."""
    from rich.cells import cell_len

    lines = [["-" if cell is None else printable(cell) for cell in row] for row in rows]
    if not lines:
        warn(empty)
        return
    lines.insert(0, [heading.removesuffix(">").upper() for heading in headings])
    columns = []
    for heading, cells in zip(headings, zip(*lines, strict=True), strict=True):
        lengths = {cell: len(cell) if cell.isascii() else cell_len(cell) for cell in set(cells)}
        pad, width = str.rjust if heading.endswith(">") else str.ljust, max(lengths.values())
        padded = {cell: pad(cell, len(cell) + width - length) for cell, length in lengths.items()}
        columns.append(map(padded.__getitem__, cells))
    top, *body = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    print(typer.style(top, bold=True) if sys.stdout.isatty() else top, "\n".join(body), sep="\n")


def newest(items: Iterable[Item], limit: int) -> list[Item]:
    """The start of a list that has the newest first, or with a limit of 0 all of it. It says if any were left out."""
    found = list(islice(items, limit + 1 if limit else None))
    if 0 < limit < len(found):
        warn(f"There are more than the {limit:,} newest that are listed. Add --limit 0 for all.")
        found.pop()
    return found


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def metadata_line(metadata: Mapping[str, Any] | None) -> str:
    return ", ".join(filter(None, map(as_text, (metadata or {}).values())))


def percent(rate: float | None) -> str | None:
    return None if rate is None else f"{100 * rate:.{2 if 0 < rate < 0.01 else 1}f}%"


def local_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


@contextmanager
def progress(label: str, total: float | None = 1.0, in_bytes: bool = False) -> Iterator[Report]:
    """A bar while the block runs, on a terminal only. Report how much of `total` is done."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress as bars
    from rich.console import Console

    amount = bars.FileSizeColumn() if in_bytes else bars.TaskProgressColumn()
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), amount, bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(label), total=total)
        yield lambda done: bar.update(task, completed=done)


def called(name: str, display_name: str | None) -> str:
    """A subject for a reader, with the name that commands take."""
    return f"{display_name} ({name})" if display_name and display_name != name else name

"""A table's rows, and the limits on its size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nearspan.errors import TooLarge

MOST_ROWS, MOST_COLUMNS = 200_000, 256
MOST_CELLS = 5_000_000  # Empty ones too: a small file can put one in the last column of every row.
MOST_CHARACTERS = 100_000_000  # A workbook stores a text once, however many cells show it.


class Row(NamedTuple):
    number: int  # As the spreadsheet counts them.
    cells: list[str]
    length: int  # With any empty cells at its end.
    faults: dict[int, str]  # By place: why a cell's text is not what was typed or meant.
    hidden: bool


@dataclass
class TableSize:
    cells: int = 0
    characters: int = 0

    def add(self, cells: int, characters: int) -> None:
        self.cells += cells
        self.characters += characters
        if self.cells > MOST_CELLS or self.characters > MOST_CHARACTERS:
            raise TooLarge(
                f"A table has at most {MOST_CELLS:,} cells and {MOST_CHARACTERS:,} characters. "
                "Delete its empty rows and columns, or split it."
            )


def filled(rows: Iterable[Row], size: TableSize) -> Iterator[Row]:
    """Those that are not empty, up to their last filled cell."""
    count = 0
    for row in rows:
        size.add(row.length, sum(map(len, row.cells)))
        cells = [cell.strip() for cell in row.cells]
        while cells and not cells[-1]:
            cells.pop()
        count += bool(cells)
        if count > MOST_ROWS or len(cells) > MOST_COLUMNS:
            raise TooLarge(f"A table has at most {MOST_ROWS:,} rows and {MOST_COLUMNS} columns. Split it.")
        if cells:
            yield row._replace(cells=cells)

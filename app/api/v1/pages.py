"""Lists, a page at a time."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from typing_extensions import TypedDict

from app.api.operations import json_answer
from nearspan.errors import InvalidRequest

T = TypeVar("T")
LONGEST_PAGE = 1000


class Page(TypedDict, Generic[T]):
    items: list[T]
    next: str | None


@dataclass(frozen=True)
class Paging:
    after: str
    limit: int

    @property
    def fetch(self) -> int:
        """One more than a page, which shows whether there is another."""
        return self.limit + 1

    def answer(self, items: Sequence[T], position: Callable[[T], object]) -> Page[T]:
        last = str(position(items[self.limit - 1])) if len(items) > self.limit else None
        cursor = last and base64.urlsafe_b64encode(last.encode()).decode().rstrip("=")
        return Page(items=list(items[: self.limit]), next=cursor)


def bad_cursor() -> InvalidRequest:
    return InvalidRequest("cursor: It is not from this list. Pass on the `next` of the page before, unchanged.")


def paging(longest: int) -> Any:
    """The dependency for a list whose pages have at most so many items."""

    async def read(
        limit: Annotated[int, Query(ge=1, le=longest, description="Items on a page.")] = 100,
        cursor: Annotated[str, Query(description="The `next` of the page before.")] = "",
    ) -> Paging:
        try:
            after = base64.b64decode(cursor + "=" * (-len(cursor) % 4), b"-_", validate=True).decode()
        except ValueError:
            raise bad_cursor() from None
        if "\0" in after:
            raise bad_cursor()
        return Paging(after, limit)

    return Depends(read)


Paged = Annotated[Paging, paging(LONGEST_PAGE)]


@cache
def _page_of(item: Any) -> type:
    """A class with a name of its own, since generators of clients tell schemas apart by their titles."""
    return TypedDict(f"{item.__name__}Page", {"items": list[item], "next": str | None})  # type: ignore[operator]


def page_answer(item: Any, example: Any) -> dict[int, dict[str, Any]]:
    return {200: json_answer(_page_of(item), {"items": [example], "next": None})}

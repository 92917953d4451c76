"""What every group of operations shares: paths, query parameters and pages."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import Any

from nearspan.client.transport import Transport, path_of
from nearspan.schemas.fields import Record, parse

PAGE = 1000


class Caller:
    _transport: Transport

    def _call(self, shape: type[Record], method: str, path: str, **request: Any) -> Record:
        return parse(shape, self._transport.json(method, path, **request))

    def _pages(self, shape: type[Record], path: str, **filters: Any) -> Iterator[Record]:
        cursor = None
        while True:
            page = self._transport.json("GET", path, params=given({"limit": PAGE, "cursor": cursor, **filters}))
            yield from (parse(shape, item) for item in page["items"])
            if (cursor := page["next"]) is None:
                return


def in_gallery(gallery: str, *parts: object) -> str:
    return path_of("galleries", gallery, *parts)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Query parameters, less those that were left at None or False."""
    return {name: _plain(value) for name, value in options.items() if value is not None and value is not False}


def _plain(value: Any) -> Any:
    if isinstance(value, datetime) and value.tzinfo is None:
        value = value.astimezone()  # As everywhere in Python, it is in this machine's zone.
    return value.isoformat() if isinstance(value, date) else value

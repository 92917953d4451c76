"""Reading the subjects and examples of a running CompreFace's recognition service."""

from collections.abc import Callable
from itertools import count
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from nearspan.client.errors import ReportedError
from nearspan.client.transport import Transport, server_url

T = TypeVar("T")
ROOT = "/api/v1/recognition"
PAGE_SIZE = 1000
TIMEOUT_SECONDS, RETRIES = 60.0, 3


class CompreFaceSource(Transport):
    product = "CompreFace"

    def __init__(self, url: str, key: str) -> None:
        super().__init__(server_url(url).partition("/api/v1")[0], key, TIMEOUT_SECONDS, RETRIES, None)

    def image_ids(self) -> dict[str, list[str]]:
        """Each subject's examples. A subject may have none."""
        found: dict[str, list[str]] = self._read("subjects", lambda body: {name: [] for name in body["subjects"]})
        owners: dict[str, str] = {}
        for number in count():
            page, total = self._read("faces", _examples, page=number, size=PAGE_SIZE)
            known = len(owners)
            owners |= page
            if len(owners) >= total:
                break
            if len(owners) == known:  # Pages are counted from the start, so a change between two can hide examples.
                detail = f"{self.url} listed {known:,} of its {total:,} examples. Stop changes to it, and try again."
                raise ReportedError({"code": "source_changed", "detail": detail})
        for image_id, subject in owners.items():
            found.setdefault(subject, []).append(image_id)
        return found

    def image(self, image_id: str) -> bytes:
        """Empty where CompreFace has kept only the example's embedding."""
        return self.content(f"{ROOT}/faces/{quote(image_id, safe='')}/img")

    def _read(self, path: str, pick: Callable[[Any], T], **params: int) -> T:
        body = self.json("GET", f"{ROOT}/{path}", params=params)
        try:
            return pick(body)
        except (KeyError, TypeError, ValueError):
            raise self._unexpected(httpx.Response(httpx.codes.OK)) from None

    def _key_headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key}

    def _problem(self, response: httpx.Response) -> ReportedError:
        try:
            message = response.json()["message"].replace(response.request.headers["x-api-key"], "KEY")
        except (ValueError, KeyError, TypeError, AttributeError):
            return self._unexpected(response)
        detail = f"CompreFace at {self.url} answered {response.status_code}: {message}"
        return ReportedError({"status": response.status_code, "code": "source_refused", "detail": detail})


def _examples(body: Any) -> tuple[dict[str, str], int]:
    return {str(face["image_id"]): str(face["subject"]) for face in body["faces"]}, int(body["total_elements"])

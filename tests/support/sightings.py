"""Recording sightings, and reading the stream of them."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from tests.support.server import ok

YESTERDAY = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0) - timedelta(days=1)


def at(seconds):
    return (YESTERDAY + timedelta(seconds=seconds)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def keep(gallery, days=30, **more):
    return gallery.api.patch(gallery.path, json={"keep_sightings_days": days, **more})


def recording(api, subjects=4, days=30):
    """A trained gallery of vectors that keeps sightings."""
    gallery = api.gallery("vector", subjects, train={})
    ok(keep(gallery, days))
    return gallery


def see(gallery, subject, source="door", **times):
    """Whether the answer was recorded."""
    return ok(gallery.classify(subject, source=source, **times))["results"][0]["recorded"]


def listed(gallery, **filters):
    return gallery.api.everything(f"{gallery.path}/sightings", **filters)


@contextmanager
def stream(gallery, after=None):
    """The id that the stream opens with, and its sightings."""
    headers = {} if after is None else {"Last-Event-ID": after}
    with gallery.api.stream("GET", f"{gallery.path}/sightings/stream", headers=headers) as response:
        assert response.status_code == 200 and response.headers["content-type"].startswith("text/event-stream")
        lines = response.iter_lines()
        yield next(lines).removeprefix("id: "), (json.loads(line[6:]) for line in lines if line.startswith("data: "))


@contextmanager
def passages(gallery):
    """The events of the stream of passages, which is listening once the block has been entered."""
    with gallery.api.stream("GET", f"{gallery.path}/passages/stream") as response:
        assert response.status_code == 200 and response.headers["content-type"].startswith("text/event-stream")
        lines = response.iter_lines()
        assert next(lines).startswith("id: ")
        yield (json.loads(line[6:]) for line in lines if line.startswith("data: "))

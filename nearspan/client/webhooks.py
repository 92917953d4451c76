"""Posting sightings and passages to a webhook, signed as Standard Webhooks."""

import base64
import json
import random
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple

import httpx
from standardwebhooks import Webhook

from nearspan.client.passages import ReceivedPassage
from nearspan.client.transport import NO_ANSWER, asked_pause, is_this_machine
from nearspan.errors import InvalidRequest
from nearspan.schemas.sightings import Sighting

SECRET_PREFIX, SECRET_BYTES, FEWEST_SECRET_BYTES = "whsec_", 32, 24  # The last is the standard's.
ANSWER_SECONDS = 15
FIRST_PAUSE, LONGEST_PAUSE, LONGEST_ASKED_PAUSE = 0.5, 60.0, 3600
PASSAGE_PAUSE = 0.5
PASSING_STATUSES = (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS)


class _Miss(NamedTuple):
    """A post that was not taken."""

    why: str
    asked_pause: float = 0  # How many seconds the receiver asks to be left alone.
    is_refusal: bool = False  # The same post would get the same answer.


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(SECRET_BYTES)).decode()


class Sender:
    """It has a connection of its own, with no key to give away, and follows no redirect.

    `report` is told, in a sentence, of each attempt that fails. The address may hold a token, and is never in one.
    """

    def __init__(self, url: str, secret: str, report: Callable[[str], None]) -> None:
        self._url, self._signer, self._report = _checked_address(url), _signer(secret), report
        direct = httpx.HTTPTransport() if is_this_machine(url) else None
        self._http = httpx.Client(transport=direct)

    def close(self) -> None:
        self._http.close()

    def deliver(self, gallery: str, sighting: Sighting) -> None:
        """Try until it is taken."""
        data = {"gallery": gallery, **vars(sighting)}
        body = json.dumps({"type": "sighting.created", "timestamp": sighting.first_seen, "data": data})
        for attempt in count():
            if (miss := self._post(sighting.id, body)) is None:
                return
            asked = min(miss.asked_pause, LONGEST_ASKED_PAUSE)
            pause = max(min(FIRST_PAUSE * 2 ** min(attempt, 10), LONGEST_PAUSE), asked)
            self._report(f"The webhook did not take {sighting.id}: {miss.why}. Trying again in {round(pause, 1):g} s.")
            time.sleep(pause * random.uniform(1, 1.1))

    def deliver_by(self, deadline: float, gallery: str, passage: ReceivedPassage) -> bool:
        """Try until it is taken, or refused, or the time has come."""
        data = {"gallery": gallery, **passage.as_sent()}
        body = json.dumps({"type": "passage.created", "timestamp": passage.time, "data": data})
        for attempt in count():
            if (miss := self._post(passage.id, body, deadline)) is None:
                return True
            if not attempt:
                self._report(f"The webhook did not take {passage.id}: {miss.why}.")
            pause = max(PASSAGE_PAUSE, miss.asked_pause)
            if miss.is_refusal or time.time() + pause >= deadline:
                break
            time.sleep(pause)
        return False

    def _post(self, message_id: str, body: str, deadline: float | None = None) -> _Miss | None:
        """Nothing is sent after a `deadline`, however long it takes to look up the name and to connect."""

        def check_time(step: str, _: object) -> None:
            if deadline and step.endswith("send_request_headers.started") and time.time() >= deadline:
                raise httpx.ConnectTimeout("it was too late")

        now = datetime.now(UTC)
        seconds = max(deadline - time.time(), PASSAGE_PAUSE) if deadline else ANSWER_SECONDS
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, body),
        }
        try:
            with self._http.stream(
                "POST", self._url, content=body, headers=headers, timeout=seconds, extensions={"trace": check_time}
            ) as response:
                asked = asked_pause(response)
        except NO_ANSWER as error:
            return _Miss(str(error).rstrip(".") or type(error).__name__)
        if response.status_code == httpx.codes.GONE:
            raise InvalidRequest("The webhook answered 410 Gone, which asks for no more. Give another.")
        if response.is_success:
            return None
        is_passing = response.is_server_error or response.status_code in PASSING_STATUSES
        return _Miss(f"it answered {response.status_code} {response.reason_phrase}", asked, not is_passing)


def _checked_address(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (address := httpx.URL(url)).scheme in ("http", "https") and address.host:
            return address
    raise InvalidRequest("The webhook must be an address that starts with https:// or http://.")


def _signer(secret: str) -> Webhook:
    with suppress(ValueError):
        if len(base64.b64decode(secret.removeprefix(SECRET_PREFIX), validate=True)) >= FEWEST_SECRET_BYTES:
            return Webhook(secret)
    raise InvalidRequest(
        f"The secret must be {FEWEST_SECRET_BYTES} bytes or more in base64, after {SECRET_PREFIX}. "
        f"Make one with: openssl rand -base64 {SECRET_BYTES}"
    )

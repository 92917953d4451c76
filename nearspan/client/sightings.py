"""The client's methods for sightings and visitors."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Unpack

from nearspan.client.caller import Caller, given, in_gallery
from nearspan.client.errors import ReportedError, Unreachable
from nearspan.client.options import AttemptFilters, SightingFilters
from nearspan.client.transport import TRANSIENT_STATUSES
from nearspan.errors import NearspanError
from nearspan.schemas.attempts import Attempt
from nearspan.schemas.fields import parse
from nearspan.schemas.galleries import Enrolled, Gallery, Keeping
from nearspan.schemas.sightings import Sighting, Visitor

RECONNECT_SECONDS = 1.0


class SightingOperations(Caller):
    """The part of `Client` that is about them."""

    def update_gallery(self, gallery: str, **changes: Unpack[Keeping]) -> Gallery:
        """Say how long sightings are kept, and whether unknown faces are. Keeping less erases the rest."""
        return self._call(Gallery, "PATCH", in_gallery(gallery), repeatable=True, json=changes)

    def sightings(self, gallery: str, **filters: Unpack[SightingFilters]) -> Iterator[Sighting]:
        """Newest first."""
        return self._pages(Sighting, in_gallery(gallery, "sightings"), **filters)

    def attempts(self, gallery: str, **filters: Unpack[AttemptFilters]) -> Iterator[Attempt]:
        """Faces that were refused as not live, and claims that failed, newest first. It needs an admin key."""
        return self._pages(Attempt, in_gallery(gallery, "attempts"), **filters)

    def follow_sightings(
        self,
        gallery: str,
        after: str | None = None,
        *,
        on_connect: Callable[[str], object] | None = None,
        on_outage: Callable[[NearspanError], object] | None = None,
    ) -> Iterator[Sighting]:
        """Each sighting that is recorded from now on, or `after` the one with that id, once and for ever.

        It outlasts an outage of the server, and raises when the key is revoked or the gallery is erased. `on_connect`
        gets the id that it goes on from. Without `on_outage`, a server that is down from the start raises too.
        """
        patient = on_outage is not None
        while True:
            try:
                for event_id, data in self._transport.events(in_gallery(gallery, "sightings", "stream"), after):
                    patient, after = True, event_id
                    if data:
                        yield parse(Sighting, json.loads(data))
                    elif on_connect:
                        on_connect(event_id)
            except ReportedError as error:
                if not (patient and (isinstance(error, Unreachable) or error.status in TRANSIENT_STATUSES)):
                    raise
                if on_outage:
                    on_outage(error)
            time.sleep(RECONNECT_SECONDS)

    def visitors(self, gallery: str) -> Iterator[Visitor]:
        """Unknown faces, grouped by person, newest first."""
        return self._pages(Visitor, in_gallery(gallery, "visitors"))

    def visitor(self, gallery: str, visitor_id: str) -> Visitor:
        return self._call(Visitor, "GET", in_gallery(gallery, "visitors", visitor_id))

    def visitor_picture(self, gallery: str, visitor_id: str, picture_id: str) -> bytes:
        """As PNG."""
        return self._transport.content(in_gallery(gallery, "visitors", visitor_id, "pictures", picture_id))

    def enroll_visitor(
        self,
        gallery: str,
        visitor_id: str,
        subject: str,
        *,
        pictures: Sequence[str] | None = None,
        sample_id: str | None = None,
    ) -> Enrolled:
        """Their pictures become that subject's samples, and their sightings that subject's.

        Give the `pictures` and the subject's sample that were shown, so that nothing unseen is enrolled.
        """
        path = in_gallery(gallery, "visitors", visitor_id, "enroll")
        return self._call(
            Enrolled, "POST", path, json=given({"subject": subject, "pictures": pictures, "sample_id": sample_id})
        )

    def unenroll_visitor(self, gallery: str, visitor_id: str) -> str:
        """Undo `enroll_visitor`. Return the reference of its samples' erasure."""
        return self._transport.erase(in_gallery(gallery, "visitors", visitor_id, "enroll"))

    def delete_visitor(self, gallery: str, visitor_id: str) -> str:
        """Erase their pictures and sightings. Return the erasure's reference."""
        return self._transport.erase(in_gallery(gallery, "visitors", visitor_id))

"""Turning answers into sightings. Repeating an answer changes nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from app.storage import sightings
from app.storage.records import SightingRow, next_number
from app.storage.sightings import LONGEST_SECONDS

GAP_SECONDS = 60.0  # Answers for one person at one source that are closer than this are one sighting.
UNNUMBERED = 0


class Numbers(Iterator[int]):
    """A gallery's ids for sightings, visitors and pictures. They rise in the order of their commits."""

    def __init__(self, last: int) -> None:
        self.last = last

    def __next__(self) -> int:
        self.last = next_number(self.last)
        return self.last


def merge_in(connection: Connection, gallery_id: int, answers: Sequence[SightingRow], numbers: Iterator[int]) -> None:
    """The gallery is locked, and the answers are `UNNUMBERED`."""
    before = {sighting.id: sighting for sighting in _neighbours(connection, gallery_id, answers)}
    after = {sighting.id: sighting for sighting in merged(list(before.values()), answers, numbers)}
    sightings.remove(connection, gallery_id, list(before.keys() - after.keys()))
    sightings.extend(connection, gallery_id, [now for own, now in after.items() if before.get(own, now) != now])
    sightings.add(connection, gallery_id, sorted(now for own, now in after.items() if own not in before))


def merged(known: Sequence[SightingRow], answers: Sequence[SightingRow], numbers: Iterator[int]) -> list[SightingRow]:
    """What is known once the answers are in. One that comes late may join two sightings, and the earlier id stays.

    What an admin has corrected stays as it is, and an answer that they have taken away does not count again.
    """
    tracks: dict[object, list[SightingRow]] = defaultdict(list)
    corrected: dict[object, list[SightingRow]] = defaultdict(list)
    for sighting in known:
        (corrected if sighting.correction else tracks)[_track(sighting)].append(sighting)
    for answer in answers:
        track, apart = _track(answer), []
        if any(_takes_away(one, answer) for one in corrected.get(track, ())):
            continue
        for other in tracks[track]:
            if joined := _joined(answer, other):
                answer = joined
            else:
                apart.append(other)
        tracks[track] = [*apart, answer if answer.id != UNNUMBERED else answer._replace(id=next(numbers))]
    return [sighting for track in (*tracks.values(), *corrected.values()) for sighting in track]


def _takes_away(corrected: SightingRow, answer: SightingRow) -> bool:
    return corrected.correction == "removed" and corrected.first_seen <= answer.first_seen <= corrected.last_seen


def _track(sighting: SightingRow) -> tuple[object, ...]:
    """What sightings that may be joined have in common. Unknown answers may be of anybody, unless they began alike."""
    if _is_anonymous(sighting):
        return None, None, sighting.source, sighting.direction, sighting.first_seen, sighting.score
    return sighting.subject_id, sighting.visitor_id, sighting.source, sighting.direction


def _is_anonymous(sighting: SightingRow) -> bool:
    return sighting.subject_id is None and sighting.visitor_id is None


def _joined(one: SightingRow, other: SightingRow) -> SightingRow | None:
    if one.first_seen - other.last_seen >= GAP_SECONDS or other.first_seen - one.last_seen >= GAP_SECONDS:
        return None
    first, last = min(one.first_seen, other.first_seen), max(one.last_seen, other.last_seen)
    if last - first > LONGEST_SECONDS:
        return None
    score = max((own for own in (one.score, other.score) if own is not None), default=None)
    return other._replace(id=min(one.id or other.id, other.id), first_seen=first, last_seen=last, score=score)


def _neighbours(connection: Connection, gallery_id: int, answers: Sequence[SightingRow]) -> list[SightingRow]:
    found = sightings.starting_at(connection, gallery_id, {one.first_seen for one in answers if _is_anonymous(one)})
    for field in ("subject_id", "visitor_id"):
        if theirs := [answer for answer in answers if getattr(answer, field) is not None]:
            since, until = min(one.first_seen for one in theirs), max(one.last_seen for one in theirs)
            people = {getattr(answer, field) for answer in theirs}
            found += sightings.of_people(
                connection, gallery_id, field, people, since - GAP_SECONDS, until + GAP_SECONDS
            )
    return found

"""The JSON object that a subject carries for the caller's own use."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import orjson
from sqlalchemy import Connection

from app.storage import galleries, subjects
from app.storage.records import GalleryRow, Metadata, Subject
from nearspan.core.names import updated_fields
from nearspan.errors import InvalidRequest, TooLarge

LARGEST_METADATA = 16 * 1024  # Bytes of compact JSON.
DEEPEST_METADATA = 32


def checked(metadata: Metadata) -> Metadata:
    """Metadata that fits the limits, and will come back exactly as it was given."""
    try:
        size = len(orjson.dumps(metadata))
        if size > LARGEST_METADATA:
            raise TooLarge(
                f"metadata: It has {size:,} bytes of JSON, and the limit is {LARGEST_METADATA:,}. "
                "Keep large values elsewhere, and a link to them here."
            )
        json.dumps(metadata, allow_nan=False)  # orjson writes null for NaN.
    except (TypeError, ValueError):
        raise InvalidRequest(
            "metadata: It holds NaN, infinity, broken Unicode or a whole number past 64 bits. Send those as text."
        ) from None
    if _depth(metadata) > DEEPEST_METADATA:
        raise InvalidRequest(f"metadata: It is nested more than {DEEPEST_METADATA} deep. Flatten it.")
    return metadata


def _depth(value: object) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


@dataclass(frozen=True)
class MetadataChange:
    """Gives subjects their metadata, and makes those who do not exist yet. Nothing is stored until `commit`."""

    created: list[Subject]
    updated: list[Subject]

    @classmethod
    def of(
        cls,
        connection: Connection,
        gallery: GalleryRow,
        given: Mapping[str, Metadata],
        fields: Mapping[str, Mapping[str, Any]] = MappingProxyType({}),
        *,
        keep_other_fields: bool,
    ) -> "MetadataChange":
        """`fields` has new values for some of those subjects' own fields, such as `display_name`."""
        known, updated = subjects.by_names(connection, gallery.id, list(given)), []
        for name, subject in known.items():
            before = subject.metadata or {}
            after = checked(updated_fields(before, given[name])) if keep_other_fields else given[name]
            changed = subject._replace(**fields.get(name, {}))
            if changed != subject or orjson.dumps(after) != orjson.dumps(before):  # To Python, 1 and true are equal.
                updated.append(changed._replace(metadata=after))
        new = enumerate((name for name in given if name not in known), gallery.last_subject + 1)
        return cls([Subject(number, name, 0, given[name], **fields.get(name, {})) for number, name in new], updated)

    def commit(self, connection: Connection, before: GalleryRow) -> GalleryRow:
        """Call it in the transaction that locked the gallery. Return the gallery as it then is."""
        if not self.created and not self.updated:
            return before
        new = self.created
        counts = {"unenrolled": before.unenrolled + len(new), "last_subject": before.last_subject + len(new)}
        gallery = galleries.change(connection, before, **counts)
        subjects.add(connection, gallery, new)
        subjects.describe(connection, gallery, self.updated)
        return gallery

"""API keys, and the audit trail of what each one changed."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypedDict

from nearspan.schemas.fields import Doc

Role = Literal["admin", "enroll", "recognize"]
ROLES: tuple[Role, ...] = ("recognize", "enroll", "admin")


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    role: Role
    galleries: list[str] | None
    created: float
    source: Annotated[str | None, Doc("The source of what it asks through CompreFace's API.")] = None

    def holds(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def reaches(self, gallery: str | None) -> bool:
        return self.galleries is None or gallery in self.galleries


@dataclass(frozen=True)
class NewKey(Key):
    key: str = field(repr=False, kw_only=True)  # The secret.


class KeyUpdate(TypedDict, total=False):
    name: str
    galleries: list[str] | None
    source: str | None


@dataclass(frozen=True)
class AuditEntry:
    id: str
    time: float
    key_id: str
    key_name: str
    action: str
    gallery: str | None
    gallery_erased: bool
    subject: str | None
    subject_id: int | None
    merged_into: int | None
    erasure_pending: bool | None
    details: dict[str, Any]

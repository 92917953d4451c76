"""Offering to retire those whom a roster no longer has."""

from dataclasses import dataclass

from app.cli.connection import Server
from app.cli.exits import confirm
from app.cli.output import counted, warn
from nearspan.errors import NearspanError
from nearspan.schemas.imports import RosterReport


@dataclass(frozen=True)
class Leavers:
    client: Server
    gallery: str
    wanted: bool
    yes: bool

    def offer(self, roster: RosterReport) -> None:
        if not roster.left:
            return
        if not self.wanted:
            warn("To erase the leavers' biometric data and keep their attendance, repeat this with --retire-leavers.")
            return
        leavers = counted(len(roster.left), "leaver")
        confirm(f"Retire {leavers}? Their biometric data is erased for good, and their attendance stays.", self.yes)
        for person in roster.left:
            try:
                self.client.retire_subject(self.gallery, person.name)
            except NearspanError as error:
                if error.code != "subject_not_found":
                    raise
        rest = roster.left_count - len(roster.left)
        warn(f"Retired {leavers}." + (f" Repeat this for the other {rest:,}." if rest else ""))

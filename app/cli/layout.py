"""The options with which `enroll` and `import` say whose each file is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, cast

from typer import Option

from app.cli.exits import Failure
from nearspan.client.options import LayoutOptions
from nearspan.core.domain import SubjectFrom

FOR_A_ROSTER = ("subject_column", "file_column", "roster_encoding", "name_column", "expires_column", "retire_leavers")


@dataclass(frozen=True)
class Layout:
    subject_from: Annotated[SubjectFrom | None, Option(help="Which part of a path names the subject.")] = None
    ask_similar: Annotated[bool, Option("--ask-similar", help="Stop at a new name that is nearly another's.")] = False
    same_as: Annotated[list[str] | None, Option(metavar="NAME=SUBJECT", help="Whom a name means. Repeat it.")] = None
    readmit: Annotated[bool, Option("--readmit", help="Enrol even those who have been erased or retired.")] = False
    roster: Annotated[Path | None, Option(help="A CSV or xlsx file with a row for each subject.")] = None
    subject_column: Annotated[str | None, Option(help="Its column of subjects. The others become metadata.")] = None
    file_column: Annotated[str | None, Option(help="Its column of pictures, if their names do not say.")] = None
    name_column: Annotated[list[str] | None, Option(help="A column of display names. Repeat it; - for none.")] = None
    expires_column: Annotated[str | None, Option(help="Its column of last days, after which they are retired.")] = None
    roster_encoding: Annotated[str | None, Option(help="A CSV's encoding if not UTF-8: windows-1252, say.")] = None
    retire_leavers: Annotated[bool, Option("--retire-leavers", help="Retire those who are not on the roster.")] = False

    def checked(self) -> LayoutOptions:
        """Those that were given, as the client takes them."""
        given = {name: value for name, value in vars(self).items() if value}
        if not self.roster and (stray := [f"--{name.replace('_', '-')}" for name in given if name in FOR_A_ROSTER]):
            raise Failure(f"{', '.join(stray)}: These options need a --roster.")
        if self.same_as:
            if malformed := [answer for answer in self.same_as if "=" not in answer]:
                raise Failure(f"--same-as {malformed[0]!r}: Give NAME=SUBJECT, such as 'ann lee=Ann Lee'.")
            given["same_as"] = dict(answer.split("=", 1) for answer in self.same_as)
        given.pop("retire_leavers", None)
        return cast(LayoutOptions, given)

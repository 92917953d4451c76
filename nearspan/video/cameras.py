"""What to watch, and the TOML file that lists several cameras. No message quotes a value: it may be a password."""

import time
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from nearspan.core.domain import Liveness
from nearspan.errors import InvalidRequest
from nearspan.schemas.sightings import Direction
from nearspan.video.area import WHOLE, Area
from nearspan.video.reader import is_file

LONGEST_NAME = 200
LARGEST_FILE = 1 << 20  # bytes
Zone = tuple[float, float, float, float]


@dataclass(frozen=True)
class Camera:
    """`address` is a file, a stream or a local camera, and `name` is the source of its sightings."""

    __pydantic_config__ = {"extra": "forbid", "coerce_numbers_to_str": True}  # noqa: RUF012

    name: str
    address: str = field(repr=False)
    gallery: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    zone: Zone | None = None
    """The x, y, width and height of where faces count, as shares of the picture."""
    direction: Direction | None = None
    liveness: Liveness | None = None
    min_face: Annotated[int, Field(ge=16)] | None = None
    false_match_rate: Annotated[float, Field(gt=0, le=1)] | None = None
    start: datetime | None = None
    """When a file's recording began. Without it, the file's passages are not recorded."""
    frame_rate: Annotated[float, Field(ge=0.001, le=1000)] | None = None
    """Of a file that does not say, or says wrongly."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.name.strip()) <= LONGEST_NAME or not self.name.isprintable() or "://" in self.name:
            raise InvalidRequest(
                f"A camera's name is no address, and has 1 to {LONGEST_NAME} characters, with no tab or special space."
            )
        left, top, right, bottom = (round(edge, 6) for edge in self.area)
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise InvalidRequest(
                "A zone is x, y, width and height as shares of the picture, and lies inside it. "
                "The right half is 0.5, 0, 0.5, 1."
            )
        if (self.start or self.frame_rate) and not is_file(self.address):
            raise InvalidRequest("A start or a frame rate is for a file. A camera's passages carry their own times.")
        if self.start and self.start.timestamp() > time.time():
            raise InvalidRequest(
                "The start is in the future. Give the time at which the recording began, with its zone."
            )

    @property
    def area(self) -> Area:
        if self.zone is None:
            return WHOLE
        x, y, width, height = self.zone
        return Area(x, y, x + width, y + height)


def camera_of(settings: Mapping[str, Any]) -> Camera:
    """A camera from what a user typed."""
    try:
        return TypeAdapter(Camera).validate_python(settings)
    except ValidationError as error:
        fault = max(error.errors(), key=lambda fault: fault["type"] != "missing")  # A misspelt key is also missing.
        key = str(fault["loc"][0])
        if fault["type"] == "unexpected_keyword_argument":
            named = key if key.isidentifier() else "One key"
            raise InvalidRequest(f"{named} is no setting. They are {', '.join(Camera.__dataclass_fields__)}.") from None
        cause = "Give four numbers: [x, y, width, height]" if key == "zone" else fault["msg"]
        raise InvalidRequest(f"{key}: {cause}.") from None


def read_cameras(path: Path, defaults: Mapping[str, Any]) -> list[Camera]:
    """Each `[[camera]]` of a TOML file. What one does not set comes from the top of the file, or from `defaults`."""
    with path.open("rb") as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise InvalidRequest(f"{path} is larger than a list of cameras may be, 1 MiB.")
    try:
        shared = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InvalidRequest(f"{path} is not in UTF-8, as TOML must be. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidRequest(f"{path} is not TOML: {error}.") from None
    tables = shared.pop("camera", None)
    if not (isinstance(tables, list) and tables and all(isinstance(table, dict) for table in tables)):
        raise InvalidRequest(f"{path} lists no cameras. Begin each with [[camera]], then give its name and address.")
    cameras: dict[str, Camera] = {}
    for number, table in enumerate(tables, 1):
        settings = {**defaults, **shared, **table}
        if isinstance(address := settings.get("address"), str):
            beside = str(path.parent / (address := address.strip()))
            settings["address"] = beside if is_file(beside) else address
        try:
            camera = camera_of(settings)
            if cameras.setdefault(unicodedata.normalize("NFC", camera.name).strip(), camera) is not camera:
                raise InvalidRequest("An earlier camera has the same name.")
        except InvalidRequest as error:
            raise error.about(f"{path}, camera {number}") from None
    return list(cameras.values())

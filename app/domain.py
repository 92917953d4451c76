"""The words that every layer of the service shares, beside those of `nearspan.core.domain`."""

from datetime import tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from nearspan.errors import InvalidRequest

GALLERY_NAME = r"^[A-Za-z0-9_-]{1,64}$"
ADMIN_KEY_FILE = "admin.key"  # In the data folder.
DEFAULT_DATA_DIR = "models_store"


def zone_named(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidRequest("timezone: Give a name from the tz database, such as Europe/Berlin or UTC.") from None

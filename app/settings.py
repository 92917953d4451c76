"""Every setting, read from `NEARSPAN_*` variables."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import Field, PositiveInt, ValidationError, create_model, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.domain import DEFAULT_DATA_DIR
from app.errors import CannotStart
from app.https.addresses import HttpsAddress
from nearspan.core.domain import Limits

if TYPE_CHECKING:
    from app.https.authority import Authority

PREFIX = "NEARSPAN_"
SHORTEST_KEY = 16


class _Variables(BaseSettings):
    model_config = SettingsConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _trimmed(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A secret's file ends in a line break, and a blank variable is one that was not set."""
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}


class Settings(_Variables):
    model_config = SettingsConfigDict(env_prefix=PREFIX)

    data_dir: str = DEFAULT_DATA_DIR
    api_key: str | None = Field(default=None, repr=False)
    database_url: str | None = Field(default=None, repr=False)
    store_url: str | None = None
    networks_dir: str | None = None  # None is the user's cache folder.
    device: str = "cpu"
    cors_origins: str = ""
    https: str | None = None  # PORT or HOST:PORT
    https_names: str = ""
    index_memory_mb: PositiveInt = 2048
    job_memory_mb: PositiveInt | None = None
    job_slots: PositiveInt = 2
    queue_size: PositiveInt = 128
    request_log: bool = True
    limits: Limits = Limits()

    @field_validator("api_key")
    @classmethod
    def _usable_key(cls, key: str | None) -> str | None:
        if key is not None and (len(key) < SHORTEST_KEY or not (key.isascii() and key.isprintable())):
            raise CannotStart(f"{PREFIX}API_KEY needs {SHORTEST_KEY} or more printable ASCII characters.")
        return key

    @model_validator(mode="after")
    def _whole_cluster(self) -> Self:
        if self.database_url and not (self.api_key and self.store_url):
            raise CannotStart(f"With {PREFIX}DATABASE_URL, set {PREFIX}API_KEY and {PREFIX}STORE_URL too.")
        if self.store_url and not self.database_url:
            raise CannotStart(f"With {PREFIX}STORE_URL, set {PREFIX}DATABASE_URL too.")
        return self

    @property
    def folder(self) -> Path:
        return Path(self.data_dir).expanduser().absolute()

    @property
    def https_address(self) -> HttpsAddress | None:
        return HttpsAddress.parse(self.https, self.https_names) if self.https else None

    @property
    def authority(self) -> "Authority":
        from app.https.authority import Authority  # A server without HTTPS does not load cryptography.

        return Authority(self.folder / "https")

    @property
    def origins(self) -> list[str]:
        """Separated by commas or spaces. A browser sends an origin without the trailing slash that people type."""
        return [origin.rstrip("/") for origin in self.cors_origins.replace(",", " ").split()]

    @classmethod
    def from_environment(cls) -> Self:
        maxima: dict[str, Any] = {limit.name: (PositiveInt, limit.default) for limit in fields(Limits)}
        limits = _read(create_model("Maxima", __base__=_Variables, **maxima), f"{PREFIX}MAX_")
        return _read(cls, PREFIX, limits=Limits(**limits.model_dump()))


Read = TypeVar("Read", bound=_Variables)


def _read(shape: type[Read], prefix: str, **given: Any) -> Read:
    try:
        return shape(**{"_env_prefix": prefix, **given})
    except ValidationError as error:
        first = error.errors()[0]
        raise CannotStart(f"{prefix}{str(first['loc'][0]).upper()}: {first['msg']}.") from None

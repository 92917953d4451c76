"""Every setting, read from `NEARSPAN_*` variables."""

import json
import os
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from app.errors import CannotStart
from nearspan.domain import Limits

PREFIX = "NEARSPAN_"
LIMIT_PREFIX = "NEARSPAN_MAX_"
SHORTEST_KEY = 16


@dataclass(frozen=True)
class Settings:
    """A plain dataclass, so that a job's process can take it without the time that importing pydantic costs."""

    data_dir: str = "models_store"
    api_key: str | None = field(default=None, repr=False)
    database_url: str | None = field(default=None, repr=False)
    store_url: str | None = None
    networks_dir: str | None = None
    cors_origins: str = ""
    index_memory_mb: int = 2048
    job_memory_mb: int | None = None
    job_slots: int = 2
    queue_size: int = 128
    request_log: bool = True
    limits: Limits = field(default_factory=Limits)

    @property
    def folder(self) -> Path:
        return Path(self.data_dir).expanduser().absolute()

    @property
    def origins(self) -> list[str]:
        """Separated by commas or spaces. A browser sends an origin without the trailing slash that people type."""
        return [origin.rstrip("/") for origin in self.cors_origins.replace(",", " ").split()]

    @classmethod
    def from_environment(cls) -> Self:
        settings = _read(cls, PREFIX, limits=_read(Limits, LIMIT_PREFIX))
        key = settings.api_key
        if key is not None and (len(key) < SHORTEST_KEY or not (key.isascii() and key.isprintable())):
            raise CannotStart(f"{PREFIX}API_KEY needs {SHORTEST_KEY} or more printable ASCII characters.")
        if settings.database_url and not (key and settings.store_url):
            raise CannotStart(f"With {PREFIX}DATABASE_URL, set {PREFIX}API_KEY and {PREFIX}STORE_URL too.")
        if settings.store_url and not settings.database_url:
            raise CannotStart(f"With {PREFIX}STORE_URL, set {PREFIX}DATABASE_URL too.")
        return settings

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text)
        return cls(**{**values, "limits": Limits(**values["limits"])})


def _read(shape: Any, prefix: str, **given: Any) -> Any:
    from pydantic import TypeAdapter, ValidationError

    texts = {item.name: os.environ.get(prefix + item.name.upper(), "").strip() for item in fields(shape)}
    try:
        read = TypeAdapter(shape).validate_python({name: text for name, text in texts.items() if text} | given)
    except ValidationError as error:
        first = error.errors()[0]
        raise CannotStart(f"{prefix}{str(first['loc'][0]).upper()}: {first['msg']}.") from None
    for name, value in vars(read).items():
        if type(value) is int and value < 1:
            raise CannotStart(f"{prefix}{name.upper()} must be 1 or more.")
    return read

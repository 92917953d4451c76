"""JSON to records. Fields that a newer server adds are passed over."""

from dataclasses import is_dataclass
from types import UnionType
from typing import Any, TypeVar, get_args

Record = TypeVar("Record")


def parse(shape: type[Record], values: dict[str, Any]) -> Record:
    fields = shape.__dataclass_fields__  # type: ignore[attr-defined]
    return shape(**{name: _value(fields[name].type, value) for name, value in values.items() if name in fields})


def _value(shape: Any, value: Any) -> Any:
    if not isinstance(value, dict | list):
        return value
    if isinstance(shape, UnionType):
        shape = get_args(shape)[0]
    if isinstance(value, list):
        (item,) = get_args(shape)
        return [_value(item, each) for each in value]
    return parse(shape, value) if isinstance(shape, type) and is_dataclass(shape) else value

"""Describing a record's fields, and filling them from JSON."""

from dataclasses import is_dataclass
from types import UnionType
from typing import Annotated, Any, TypeVar, get_args, get_origin

Record = TypeVar("Record")


class Doc(str):
    """A field's description in the OpenAPI document: `Annotated[int, Doc("In bytes.")]`."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        return {**handler(schema), "description": str(self)}


def parse(shape: type[Record], values: dict[str, Any]) -> Record:
    """Fields that a newer server adds are passed over."""
    fields = shape.__dataclass_fields__  # type: ignore[attr-defined]
    known = dict(values) if values.keys() <= fields.keys() else {name: values[name] for name in fields.keys() & values}
    for name, value in known.items():
        if type(value) is dict or (type(value) is list and value):
            known[name] = _value(fields[name].type, value)
    return shape(**known)


def _value(shape: Any, value: Any) -> Any:
    if not isinstance(value, dict | list):
        return value
    while get_origin(shape) in (Annotated, UnionType):
        shape = get_args(shape)[0]
    if isinstance(value, list):
        (item,) = get_args(shape) or (Any,)
        return [_value(item, each) for each in value]
    if get_origin(shape) is dict:
        return {key: _value(get_args(shape)[1], each) for key, each in value.items()}
    return parse(shape, value) if isinstance(shape, type) and is_dataclass(shape) else value

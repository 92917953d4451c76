"""Turning a request into a route's arguments, by the annotations that also describe it on the OpenAPI page."""

import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any, get_args, get_origin

from fastapi import Request, params
from pydantic import BaseModel, TypeAdapter, ValidationError, create_model
from pydantic_core import from_json

from app.api.bodies import UTF8_MARK, read_all
from app.api.guard import Call
from app.api.problems import invalid
from nearspan.core.domain import MIB
from nearspan.errors import InvalidRequest

LARGEST_SMALL_BODY = MIB


class Arguments:
    """Where each parameter of a function comes from. It is worked out once, and pydantic does the checking.

    A parameter is the `Call` or the `Request`; a `Depends` on an async function with parameters of its own; a model
    of query parameters, marked `Query()`; a model that is the JSON body; or one value of the path, query or headers.
    """

    def __init__(self, function: Callable[..., Any], path_names: Collection[str]) -> None:
        self._function = function
        self._call = self._request = ""
        self._dependencies: dict[str, Arguments] = {}
        self._query_models: dict[str, type[BaseModel]] = {}
        self._body: tuple[str, TypeAdapter[Any]] | None = None
        self._headers: list[str] = []
        self.query_names: set[str] = set()
        values: dict[str, Any] = {}
        for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
            annotation = parameter.annotation
            kind, *marks = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
            mark = next((mark for mark in marks if isinstance(mark, params.Param | params.Body | params.Depends)), None)
            if _is_a(kind, Call):
                self._call = name
            elif kind is Request:
                self._request = name
            elif isinstance(mark, params.Depends) and mark.dependency:
                self._dependencies[name] = Arguments(mark.dependency, path_names)
                self.query_names |= self._dependencies[name].query_names
            elif isinstance(mark, params.Query) and _is_a(kind, BaseModel):
                self._query_models[name] = kind
                self.query_names |= kind.model_fields.keys()
            elif isinstance(mark, params.Body) or any(_is_a(one, BaseModel) for one in (kind, *get_args(kind))):
                self._body = name, TypeAdapter(annotation)
            else:
                values[name] = (annotation, ... if parameter.default is parameter.empty else parameter.default)
                if isinstance(mark, params.Header):
                    self._headers.append(name)
                elif name not in path_names:
                    self.query_names.add(getattr(mark, "alias", None) or name)
        self._values = create_model(function.__name__, **values) if values else None

    async def read(self, request: Request, call: Call | None, query: dict[str, str]) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        if self._call:
            arguments[self._call] = call
        if self._request:
            arguments[self._request] = request
        try:
            if self._values:
                sent = {name: request.headers.get(name.replace("_", "-")) for name in self._headers}
                headers = {name: value for name, value in sent.items() if value is not None}
                arguments |= vars(self._values.model_validate(query | headers | request.path_params))
            for name, model in self._query_models.items():
                arguments[name] = model.model_validate(query)
            for name, dependency in self._dependencies.items():
                arguments[name] = await dependency._function(**await dependency.read(request, call, query))
            if self._body and call:
                name, shape = self._body
                arguments[name] = shape.validate_python(await _read_json(call))
        except ValidationError as error:
            raise invalid(error.errors(include_url=False, include_input=False)) from None
        return arguments


async def _read_json(call: Call) -> Any:
    """The body, whatever it is called: `curl -d` says that it sends a form."""
    body = (await read_all(call, LARGEST_SMALL_BODY)).removeprefix(UTF8_MARK)
    try:
        return from_json(body) if body else None
    except ValueError as error:
        raise InvalidRequest(f"The body: It is no valid JSON in UTF-8 ({error}).") from None


def _is_a(kind: Any, base: type) -> bool:
    return inspect.isclass(kind) and issubclass(kind, base)

"""What routes are declared with: their router, their role, and the admitted request."""

import inspect
from collections.abc import Callable, Collection, Coroutine
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Path, Request, Response, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from pydantic import BaseModel

from app.api.bodies import as_json_request, refuse_body
from app.api.guard import Call, dialect_of
from app.api.problems import validating
from app.errors import Forbidden
from nearspan.errors import InvalidRequest
from nearspan.schemas.keys import Role

Model = TypeVar("Model", bound=BaseModel)


class GuardedRoute(APIRoute):
    """A route that keeps to the limits on a JSON body, and to its key's share of the threads."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, is_async = super().get_route_handler(), inspect.iscoroutinefunction(self.endpoint)

        async def guarded(request: Request) -> Response:
            call: Call = request.state.call
            if self.body_field:
                request = await as_json_request(call)
            if is_async:
                return await handle(request)
            async with call.context.storage.turn(call.key.id):
                return await handle(request)

        return guarded


def guarded_router(tag: str, prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute)


def needs(role: Role, read_by_route: Collection[str] = ()) -> params.Depends:
    """A dependency that refuses a key with a lesser role, and parameters that the route does not have."""

    async def check(request: Request) -> None:
        call: Call = request.state.call
        if not (key := call.key).holds(role):
            detail = f"This needs a key with the role '{role}', and this one has '{key.role}'."
            raise Forbidden(detail, role=key.role, galleries=key.galleries)
        if request.scope["query_string"]:
            _check_query(request, read_by_route)
        if request.method == "DELETE":
            await refuse_body(call)

    return params.Depends(check)


async def _call(request: Request) -> Call:
    return request.state.call


async def _call_in_gallery(
    request: Request, gallery: Annotated[str, Path(description="The gallery's name.", examples=["staff"])]
) -> Call:
    return request.state.call


Admitted = Annotated[Call, Depends(_call)]
InGallery = Annotated[Call, Depends(_call_in_gallery)]  # The key check has found it: `call.gallery`.
_query_names: dict[Callable[..., Any], set[str]] = {}  # Of each endpoint. Finding them takes longer than a request.


def _check_query(request: Request, read_by_route: Collection[str]) -> None:
    """A misspelt parameter is refused, since its default may be looser than what the caller meant."""
    route: APIRoute = request.scope["route"]
    if (known := _query_names.get(route.endpoint)) is None:
        others = (params.Path, params.Header, params.Cookie)
        declared = [one.alias for one in get_flat_params(route.dependant) if not isinstance(one.field_info, others)]
        known = _query_names[route.endpoint] = {*declared, *read_by_route}
    for name, value in request.query_params.multi_items():
        if name not in known:
            if not dialect_of(request).is_lenient(request):
                raise _unknown(name[:64], known)
        elif value != request.query_params[name]:
            raise InvalidRequest(f"{name}: It was given twice. Give it once.")
        elif "\N{REPLACEMENT CHARACTER}" in value:
            raise InvalidRequest(f"{name}: It is not UTF-8. Percent-encode its UTF-8 bytes.")


def read_query(call: Call, model: type[Model]) -> Model:
    """For the busiest routes. `Annotated[model, Query()]` inspects each field's type in every request."""
    with validating():
        return model.model_validate(dict(call.request.query_params))


def _unknown(name: str, known: Collection[str]) -> InvalidRequest:
    if likely := get_close_matches(name.lower(), known, 1):
        advice = f"Did you mean `{likely[0]}`?"
    else:
        advice = f"The parameters here are {', '.join(sorted(known))}." if known else "This route takes none."
    return InvalidRequest(f"There is no query parameter {name!r}. {advice}")

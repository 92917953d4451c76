"""Declaring routes, with FastAPI's decorators and annotations."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from app.domain import Role

ROLE_FIELD = "x-role"
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    endpoint: Callable[..., Any]
    role: Role | None  # None where no key is needed.
    described: dict[str, Any]  # Arguments for FastAPI's `add_api_route`.


@dataclass(frozen=True)
class Router:
    """A group of routes. Unless it is `open`, a route that names no role is for admins."""

    tag: str
    prefix: str = ""
    open: bool = False
    routes: list[Route] = field(default_factory=list)

    def route(self, method: str, path: str, **described: Any) -> Callable[[Endpoint], Endpoint]:
        role = None if self.open else described.get("openapi_extra", {}).get(ROLE_FIELD, "admin")

        def declare(endpoint: Endpoint) -> Endpoint:
            self.routes.append(Route(method, self.prefix + path, endpoint, role, {"tags": [self.tag], **described}))
            return endpoint

        return declare

    def get(self, path: str, **described: Any) -> Callable[[Endpoint], Endpoint]:
        return self.route("GET", path, **described)

    def post(self, path: str, **described: Any) -> Callable[[Endpoint], Endpoint]:
        return self.route("POST", path, **described)

    def put(self, path: str, **described: Any) -> Callable[[Endpoint], Endpoint]:
        return self.route("PUT", path, **described)

    def patch(self, path: str, **described: Any) -> Callable[[Endpoint], Endpoint]:
        return self.route("PATCH", path, **described)

    def delete(self, path: str, **described: Any) -> Callable[[Endpoint], Endpoint]:
        return self.route("DELETE", path, **described)

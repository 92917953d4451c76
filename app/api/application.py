"""The application: its routes, layers and pages."""

import inspect
from collections.abc import Sequence
from functools import cache, partial
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi_offline import FastAPIOffline
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Lifespan, Receive, Scope, Send

from app.api import compreface, console, health, problems
from app.api.access_log import Observed
from app.api.dispatcher import Dispatcher
from app.api.guard import Dialect
from app.api.routes import Route
from app.api.v1 import (
    audit,
    enrollment,
    evaluation,
    faces,
    galleries,
    imports,
    jobs,
    keys,
    models,
    recognition,
    sightings,
    subjects,
    visitors,
)
from app.errors import Forbidden
from app.settings import Settings
from nearspan.errors import NearspanError

# Routes are matched in this order, so the busiest come first.
ROUTERS = (
    recognition,
    faces,
    galleries,
    enrollment,
    imports,
    subjects,
    models,
    evaluation,
    jobs,
    keys,
    sightings,
    visitors,
    audit,
    health,
)
DIALECTS = (compreface.CompreFace(), Dialect())
PAGES = ("/", "/console", "/docs", "/openapi.json")
TAGS = (
    "Galleries",
    "Enrolling",
    "Models",
    "Recognising",
    "Subjects",
    "Sightings",
    "Evaluating",
    "Jobs",
    "Keys",
    "Operating",
)
DESCRIPTION = """Recognises faces and finger knuckles. Make a gallery, enrol, train, then classify.

Press **Authorize** and give a key; on the server's machine, `nearspan key show` prints the admin's. Every error is an
RFC 9457 problem with a stable `code`. Times are seconds since 1970, UTC, but sightings' are RFC 3339."""


def build_application(settings: Settings, lifespan: Lifespan[FastAPI]) -> FastAPI:
    application: FastAPI = FastAPIOffline(
        title="nearspan",
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True, "defaultModelsExpandDepth": 0},
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # Spans would carry paths, and so names.
        exception_handlers={HTTPException: _no_such_page},
        lifespan=lifespan,
    )
    console.mount(application)
    routers = (*(module.router for module in ROUTERS), *compreface.ROUTERS, health.open_router)
    routes = [route for router in routers for route in router.routes]
    application.openapi = cache(partial(_describe, routes))  # type: ignore[method-assign]
    framework = application.build_middleware_stack()
    http = _with_cors(Observed(Dispatcher(routes, DIALECTS, framework, PAGES), settings.request_log), settings)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        await (http if scope["type"] == "http" else framework)(scope, receive, send)

    application.middleware_stack = serve
    return application


async def _no_such_page(request: Request, error: HTTPException) -> Response:
    try:
        await Dialect().identify(request, request.app.state.context.services.key_lookup)
    except NearspanError as refusal:
        return problems.respond(refusal.problem)
    return problems.respond(problems.of_status(HTTPStatus(error.status_code)), error.headers)


def _with_cors(inner: ASGIApp, settings: Settings) -> ASGIApp:
    if not settings.origins:
        return inner
    return _Cors(
        inner,
        allow_origins=settings.origins,
        allow_methods=("GET", "POST", "PUT", "PATCH", "DELETE"),
        allow_headers=("Authorization", "Content-Type", "Last-Event-ID", "X-Api-Key", "X-Request-Id"),
        expose_headers=("Location", "Retry-After", "X-Request-Id", "Content-Disposition", audit.REFERENCE_HEADER),
    )


class _Cors(CORSMiddleware):
    def preflight_response(self, request_headers: Headers) -> Response:
        response = super().preflight_response(request_headers)
        if response.status_code < 400:
            return response
        return problems.respond(
            Forbidden("This origin, method or header is not allowed. See NEARSPAN_CORS_ORIGINS.").problem
        )


def _describe(routes: Sequence[Route]) -> dict[str, Any]:
    """The OpenAPI document. It is made when it is first asked for, since its models would slow every start."""
    described = APIRouter(generate_unique_id_function=lambda route: route.name)
    for route in (one for one in routes if one.described.get("include_in_schema", True)):
        least_role = f"\n\nThe least role for this is `{route.role}`." if route.role else ""
        description = inspect.cleandoc(route.endpoint.__doc__ or "") + least_role
        described.add_api_route(
            route.path, route.endpoint, methods=[route.method], description=description, **route.described
        )
    document = get_openapi(
        title="nearspan",
        version=version("nearspan"),
        description=DESCRIPTION,
        routes=described.routes,
        tags=[{"name": tag} for tag in TAGS],
    )
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["components"]["schemas"]["Problem"] = problems.Problem.model_json_schema()
    return document

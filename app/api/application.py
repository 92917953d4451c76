"""The FastAPI application: its routers, middleware, exception handlers and pages."""

from functools import cache, partial
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from fastapi_offline import FastAPIOffline
from pydantic import TypeAdapter
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import Lifespan

from app.api import compreface, console, health, problems
from app.api.access_log import AccessLog
from app.api.guard import V1, KeyCheck, check_key, dialect_of, route_path
from app.api.operations import ROLE_FIELD
from app.api.v1 import (
    attempts,
    attendance,
    audit,
    corrections,
    enrollment,
    evaluation,
    faces,
    galleries,
    imports,
    jobs,
    keys,
    kiosks,
    models,
    passages,
    recognition,
    sightings,
    sources,
    subjects,
    visitors,
)
from app.errors import Forbidden, problem_of
from app.settings import Settings
from nearspan.errors import NearspanError
from nearspan.schemas.problems import Problem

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
    kiosks,
    sightings,
    passages,
    sources,
    corrections,
    attendance,
    attempts,
    visitors,
    audit,
    health,
)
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
DESCRIPTION = """Recognises faces and finger knuckles. Make a gallery, enrol, then classify.

Press **Authorize** and give a key; on the server's machine, `nearspan key show` prints the admin's. Every error is an
RFC 9457 problem with a stable `code`. Times are seconds since 1970, UTC, but sightings' are RFC 3339."""


def build_application(settings: Settings, lifespan: Lifespan[FastAPI]) -> FastAPI:
    application: FastAPI = FastAPIOffline(
        title="nearspan",
        version=version("nearspan"),
        description=DESCRIPTION,
        openapi_tags=[{"name": tag} for tag in TAGS],
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True, "defaultModelsExpandDepth": 0},
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # Spans would carry paths, and so names.
        exception_handlers={NearspanError: _refused, RequestValidationError: _invalid, HTTPException: _http_error},
        lifespan=lifespan,
    )
    for router in (*(module.router for module in ROUTERS), *compreface.ROUTERS):
        application.include_router(router)
    console.mount(application, settings)
    application.openapi = cache(partial(_describe, application))  # type: ignore[method-assign]
    # A request meets the last of these first.
    application.add_middleware(KeyCheck, dialects=(compreface.CompreFace(), V1))
    application.add_middleware(AccessLog, every_request=settings.request_log)
    if settings.origins:
        application.add_middleware(
            _Cors,
            allow_origins=settings.origins,
            allow_methods=("GET", "POST", "PUT", "PATCH", "DELETE"),
            allow_headers=(
                "Authorization",
                "Content-Type",
                "If-Match",
                "If-None-Match",
                "Last-Event-ID",
                "X-Api-Key",
                "X-Request-Id",
            ),
            expose_headers=(
                "Location",
                "ETag",
                "Retry-After",
                "X-Request-Id",
                "Content-Disposition",
                audit.REFERENCE_HEADER,
            ),
        )
    return application


async def _refused(request: Request, error: NearspanError) -> Response:
    return dialect_of(request).refusal(problem_of(error))


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    return await _refused(request, problems.invalid(error.errors(), skipped=1))  # "query", "path" or "body"


async def _http_error(request: Request, error: HTTPException) -> Response:
    if not hasattr(request.state, "call"):  # A page's files are open, but learning which are missing needs a key.
        try:
            await check_key(request)
        except NearspanError as refusal:
            return await _refused(request, refusal)
    status, headers = HTTPStatus(error.status_code), dict(error.headers or {})
    if status == HTTPStatus.METHOD_NOT_ALLOWED:  # FastAPI names the methods of one route, where a path has several.
        routes = [route for route in iter_route_contexts(request.app.routes) if route.methods]
        allowed = {m for route in routes if route.path_regex.match(route_path(request)) for m in route.methods or ()}
        headers["Allow"] = ", ".join(sorted(allowed or ["GET"]))
    return dialect_of(request).refusal(problems.of_status(status, error.detail), headers)


class _Cors(CORSMiddleware):
    def preflight_response(self, request_headers: Headers) -> Response:
        response = super().preflight_response(request_headers)
        if response.status_code < 400:
            return response
        return problems.respond(
            problem_of(Forbidden("This origin, method or header is not allowed. See NEARSPAN_CORS_ORIGINS."))
        )


def _describe(application: FastAPI) -> dict[str, Any]:
    """The OpenAPI document, with what FastAPI cannot see: the key, the roles and the shape of a problem."""
    document = FastAPI.openapi(application)
    for methods in document["paths"].values():
        for described in (one for one in methods.values() if ROLE_FIELD in one):
            least_role = f"The least role for this is `{described[ROLE_FIELD]}`."
            described["description"] = f"{described.get('description', '')}\n\n{least_role}"
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["components"]["schemas"]["Problem"] = TypeAdapter(Problem).json_schema()
    return document

"""The FastAPI application: its routes, layers and OpenAPI page."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import Lifespan

from app.api import console, health, problems
from app.api.express import Express
from app.api.guard import ROLE_FIELD, GuardedRoute, authenticate
from app.api.observing import Observed
from app.api.v1 import audit, enrolment, evaluation, galleries, jobs, keys, models, recognition, subjects
from app.errors import Forbidden
from app.settings import Settings
from nearspan.errors import NearspanError

ROUTERS = (recognition, galleries, enrolment, subjects, models, evaluation, jobs, keys, audit, health)
TAGS = ("Galleries", "Enrolling", "Models", "Recognising", "Subjects", "Evaluating", "Jobs", "Keys", "Operating")
DESCRIPTION = """Recognises faces and finger knuckles. Make a gallery, enrol, train, then classify.

Press **Authorize** and give a key; on the server's machine, `nearspan key show` prints the admin's. Every error is an
RFC 9457 problem with a stable `code`. Times are seconds since 1970, UTC."""


def build_application(settings: Settings, lifespan: Lifespan[FastAPI]) -> FastAPI:
    application: FastAPI = FastAPIOffline(
        title="nearspan",
        version=version("nearspan"),
        description=DESCRIPTION,
        openapi_tags=[{"name": tag} for tag in TAGS],
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True, "defaultModelsExpandDepth": 0},
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # Spans would carry paths, and so names.
        lifespan=lifespan,
    )
    for module in ROUTERS:
        application.include_router(module.router)
    application.include_router(health.open_router)
    console.mount(application)
    problems.install(application)
    application.add_exception_handler(HTTPException, _unrouted)  # type: ignore[arg-type]
    classifying = next(r for r in recognition.router.routes if isinstance(r, GuardedRoute) and r.name == "classify")
    application.add_middleware(Express, route=classifying, handle=recognition.classify_directly)
    application.add_middleware(Observed, request_log=settings.request_log)
    if settings.origins:
        application.add_middleware(
            _Cors,
            allow_origins=settings.origins,
            allow_methods=("GET", "POST", "PATCH", "DELETE"),
            allow_headers=("Authorization", "Content-Type", "X-Request-Id"),
            expose_headers=("Location", "Retry-After", "X-Request-Id", "Content-Disposition", audit.REFERENCE_HEADER),
        )
    _complete_openapi(application)
    return application


async def _unrouted(request: Request, error: HTTPException) -> Response:
    """There is no keyless mode, even for learning what is not there."""
    try:
        await authenticate(request)
    except NearspanError as refusal:
        return problems.respond(refusal.problem)
    return problems.from_framework(error)


class _Cors(CORSMiddleware):
    def preflight_response(self, request_headers: Headers) -> Response:
        response = super().preflight_response(request_headers)
        if response.status_code < 400:
            return response
        return problems.respond(
            Forbidden("This origin, method or header is not allowed. See NEARSPAN_CORS_ORIGINS.").problem
        )


def _complete_openapi(application: FastAPI) -> None:
    generate = application.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        components = document["components"]
        if "securitySchemes" not in components:
            components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
            components["schemas"]["Problem"] = problems.Problem.model_json_schema()
            for described in (one for path in document["paths"].values() for one in path.values()):
                if role := described.get(ROLE_FIELD):
                    described["description"] += f"\n\nThe least role for this is `{role}`."
        return document

    application.openapi = openapi  # type: ignore[method-assign]

"""Routes for those who run the server."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response

from app.api.dependencies import Admitted
from app.api.operations import file_answer, json_answer, operation, problems
from app.errors import Busy, Forbidden, StorageUnavailable

router = APIRouter(tags=["Operating"])
TEXT = "text/plain; version=0.0.4; charset=utf-8"


@dataclass(frozen=True)
class Health:
    status: str = "ok"


HEALTHY: dict[int | str, dict[str, Any]] = {200: json_answer(Health, {"status": "ok"})}


@router.get("/healthz", summary="Is the process alive?", responses=HEALTHY)
async def health() -> Health:
    """It needs no key, and touches no storage."""
    return Health()


@router.get("/readyz", summary="Can it serve?", responses=problems([StorageUnavailable, Busy]) | HEALTHY)
def ready(request: Request) -> Health:
    """It needs no key. It fails when the catalogue or the blob store does, and while a gallery is retrained for other
    face networks. `status` is `degraded` where a gallery cannot be served until somebody brings its networks or trains.
    """
    services = request.app.state.context.services
    try:
        services.store.check()
        outdated = services.readiness.outdated()
    except StorageUnavailable:
        raise StorageUnavailable("The catalogue or the blob store cannot be reached. Check them.") from None
    if any(outdated.values()):
        raise Busy("A gallery is being retrained for this server's face networks. Try again in a moment.")
    return Health("degraded" if outdated else "ok")


METRICS = {200: file_answer("text/plain", "Prometheus's text format", 'nearspan_probes_total{outcome="unknown"} 12.0')}


@router.get("/metrics", **operation("enroll", "Read the metrics", METRICS))
def metrics(call: Admitted) -> Response:
    """Summed over this server's workers. They cover every gallery, so the key must too."""
    if call.key.galleries is not None:
        raise Forbidden("The metrics cover every gallery, and this key is limited to some.")
    call.context.metrics.index_bytes.set(call.services.indexes.nbytes)
    stored = call.services.jobs.counts(), call.services.presence.of_every_gallery()
    return Response(call.context.metrics.exposition(*stored), media_type=TEXT)

"""Routes for those who run the server."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response

from app.api.dependencies import Admitted
from app.api.operations import file_answer, json_answer, operation, problems
from app.errors import Forbidden, StorageUnavailable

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


@router.get("/readyz", summary="Can it serve?", responses=problems([StorageUnavailable]) | HEALTHY)
def ready(request: Request) -> Health:
    """It needs no key, and fails when the catalogue or the blob store does."""
    try:
        request.app.state.context.services.store.check()
    except StorageUnavailable:
        raise StorageUnavailable("The catalogue or the blob store cannot be reached. Check them.") from None
    return Health()


METRICS = {200: file_answer("text/plain", "Prometheus's text format", 'nearspan_probes_total{outcome="unknown"} 12.0')}


@router.get("/metrics", **operation("enroll", "Read the metrics", METRICS))
def metrics(call: Admitted) -> Response:
    """Summed over this server's workers. They cover every gallery, so the key must too."""
    if call.key.galleries is not None:
        raise Forbidden("The metrics cover every gallery, and this key is limited to some.")
    call.context.metrics.index_bytes.set(call.services.indexes.nbytes)
    return Response(call.context.metrics.exposition(call.services.jobs.counts()), media_type=TEXT)

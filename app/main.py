"""The ASGI application: `uvicorn app.main:app`."""

import gc
import signal
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress

from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from app.api.application import build_application
from app.api.context import Context
from app.api.upgrades import decline_upgrades
from app.https.listener import serving_https
from app.jobs.local import LocalDispatcher
from app.jobs.run import signal_when_orphaned
from app.logs import configure_logs
from app.settings import Settings
from app.wiring import Services, assemble, check_device, prepare_storage
from nearspan.core.memory import keep_returning_memory
from nearspan.errors import NearspanError


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(application: FastAPI) -> AsyncIterator[None]:
        configure_logs()
        with _running(assemble(settings)) as services, Context.open(services) as context:
            application.state.context = context
            gc.freeze()  # What exists by now lives on, and walking it would stall a request.
            gc.enable()
            async with serving_https(application, settings):
                yield

    return build_application(settings, lifespan)


@contextmanager
def _running(services: Services) -> Iterator[Services]:
    check_device(services)
    prepare_storage(services.store)
    if (made := services.keys.settle_admin(services.settings.api_key)) and sys.stdout.isatty():
        print(f"The admin key is {made}", flush=True)
    # Requests run side by side, so one BLAS thread each fills the cores.
    threadpool_limits(1)
    # One of several workers would otherwise serve on, and hold the port, after its supervisor is killed.
    signal_when_orphaned(signal.SIGTERM)
    with ExitStack() as stack:
        stack.callback(services.store.database.close)
        if isinstance(dispatcher := services.queue.dispatcher, LocalDispatcher):
            dispatcher.start()
            stack.callback(dispatcher.stop)
            with suppress(NearspanError):
                services.store.tidy()
        with suppress(NearspanError):  # Otherwise the first probe of each gallery sees to it.
            services.training.catch_up_all()
        stopping = threading.Event()
        for chore in (
            services.indexes.follow,
            services.recorder.keep_settling,
            services.presence.keep_saving,
            services.retention.keep_expiring,
            services.expiry.keep_retiring,
            keep_returning_memory,
        ):
            threading.Thread(target=chore, args=(stopping,), name=chore.__name__, daemon=True).start()
        stack.callback(stopping.set)
        yield services


decline_upgrades()
app = create_app(Settings.from_environment())

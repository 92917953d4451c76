"""Work that a server process repeats in the background."""

import logging
import threading
from collections.abc import Callable

from nearspan.errors import NearspanError


def in_rounds(
    work: Callable[[], None], seconds: float, stopping: threading.Event, log: logging.Logger, failure: str
) -> None:
    """Do the work now, and again after each pause, until `stopping` is set. A fault is logged as `failure`."""
    while True:
        try:
            work()
        except NearspanError:
            pass  # Storage is down. The next round tries again.
        except Exception:
            log.exception(failure)
        if stopping.wait(seconds):
            return

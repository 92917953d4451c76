"""Giving freed memory back to the system."""

import ctypes
import sys
import threading

RETURN_SECONDS = 2


def return_freed_memory() -> None:
    """glibc keeps what is freed for the thread that had it, and that thread may never need so much again."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def keep_returning_memory(stopping: threading.Event) -> None:
    """So that an idle process holds neither an index that it has dropped nor the room of its largest request."""
    while not stopping.wait(RETURN_SECONDS):
        return_freed_memory()

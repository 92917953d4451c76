"""Giving freed memory back to the system."""

import ctypes
import sys


def return_freed_memory() -> None:
    """glibc keeps what is freed for the thread that had it, and that thread may never need so much again."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)

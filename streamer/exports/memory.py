"""Keeps a job's processes small between its steps."""

import ctypes
import sys


def give_back_memory() -> None:
    """The C library of Linux keeps what a thread has freed for that thread, even once it has ended."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)

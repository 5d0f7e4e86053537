"""Loops that NumPy cannot express, compiled by Numba once there is enough work to repay loading it.

Until then the same functions run as plain Python, so that a small job starts at once. Kernels keep to int64 and
float64 arithmetic, which gives the same results both ways.
"""

import re
import threading
import time
import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

P = ParamSpec("P")
R = TypeVar("R")

# About what it costs to import Numba and load the cached machine code.
_PATIENCE_SECONDS = 0.25
_CHARACTERS_WITHIN_PATIENCE = 6_000
# Kernels allocate nothing and never divide by zero. Counting references to each slice would double their time.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


class _Compiler:
    def __init__(self) -> None:
        self.wanted = False
        self.interpreted_seconds = 0.0
        self.steps: list[Callable[..., Any]] = []
        self._kernels: dict[Callable[..., Any], Callable[..., Any]] = {}
        self._lock = threading.Lock()

    def compiled(self, function: Callable[P, R]) -> Callable[P, R]:
        with self._lock:
            if function not in self._kernels:
                import numba
                from numba.extending import register_jitable

                while self.steps:
                    register_jitable(forceinline=True, **_OPTIONS)(self.steps.pop())
                # Numba names its cache after the function, and would not notice a change to a step in another file.
                function.__qualname__ = f"{function.__name__}_{_source_stamp()}"
                dispatcher: Any = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
                # The public method first imports the whole compiler and SciPy, which takes longer than the load.
                dispatcher._cache.load_overload = dispatcher._cache._load_overload
                self._kernels[function] = dispatcher
            return self._kernels[function]


_compiler = _Compiler()


@cache
def _source_stamp() -> str:
    package = Path(__file__).parent
    sources = sorted(path.read_bytes() for folder in ("text", "copies") for path in (package / folder).rglob("*.py"))
    compiled = [source for source in sources if re.search(rb"^(@step|@kernel|Table =)", source, re.MULTILINE)]
    return f"{zlib.crc32(b''.join([Path(__file__).read_bytes(), *compiled])):08x}"


def use_machine_code(wanted: bool = True) -> None:
    _compiler.wanted = wanted
    _compiler.interpreted_seconds = 0.0


def expect_work(characters: int) -> None:
    if characters > _CHARACTERS_WITHIN_PATIENCE:
        use_machine_code()


def step(function: Callable[P, R]) -> Callable[P, R]:
    """Marks a function that kernels call."""
    _compiler.steps.append(function)
    return function


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Marks an entry point. It works in the arrays that it is given, since code that allocates is slow to compile."""

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        if _compiler.wanted or _compiler.interpreted_seconds > _PATIENCE_SECONDS:
            return _compiler.compiled(function)(*args, **kwargs)
        started = time.perf_counter()
        with np.errstate(over="ignore"):  # hashes wrap around on purpose
            result = function(*args, **kwargs)
        _compiler.interpreted_seconds += time.perf_counter() - started
        return result

    return run


@step
def mix(state: Any, value: Any) -> Any:
    """One step of a 64-bit hash. Stored keys depend on it."""
    product = (np.int64(state) ^ np.int64(value)) * np.int64(0x2545F4914F6CDD1D) + np.int64(0x632BE59BD9B4E019)
    return product ^ ((product >> 32) & 0xFFFFFFFF)

"""Loops that NumPy cannot express, compiled by Numba once there is enough work to repay the wait.

Until then the same functions run as plain Python, so that a small job on a new installation starts at once. Kernels
keep to int64 and float64 arithmetic, which gives the same results both ways.
"""

import threading
import time
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from streamer.compiled import machine_code
from streamer.compiled.arguments import Layout, flatten

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

P = ParamSpec("P")
R = TypeVar("R")

# Compiling takes several times as long as either of these does in plain Python.
_PATIENCE_SECONDS = 6.0
_CHARACTERS_WITHIN_PATIENCE = 50_000


class _Runner:
    def __init__(self) -> None:
        self.wanted = False
        self.interpreted_seconds = 0.0
        self._loaded: dict[tuple[Callable[..., Any], Layout], Callable[..., Any] | None] = {}
        self._lock = threading.Lock()

    def run(self, function: Callable[..., R], arguments: tuple[Any, ...]) -> R:
        numbers: list[float] = []
        key = function, flatten(arguments, numbers)
        result: R
        if loaded := self._loaded.get(key) or self._load(*key):
            result = loaded(*numbers)
            return result
        started = time.thread_time()
        with np.errstate(over="ignore"):  # hashes wrap around on purpose
            result = function(*arguments)
        self.interpreted_seconds += time.thread_time() - started
        return result

    def _load(self, function: Callable[..., Any], layout: Layout) -> Callable[..., Any] | None:
        key = function, layout
        with self._lock:
            if key not in self._loaded:
                self._loaded[key] = machine_code.saved(function, layout)
            if not self._loaded[key] and (self.wanted or self.interpreted_seconds > _PATIENCE_SECONDS):
                self._loaded[key] = machine_code.compiled(function, layout)
            return self._loaded[key]


_runner = _Runner()


def use_machine_code() -> None:
    """From now on, compiles whatever has not been compiled."""
    _runner.wanted = True


def expect_work(characters: int) -> None:
    if characters > _CHARACTERS_WITHIN_PATIENCE:
        use_machine_code()


def step(function: Callable[P, R]) -> Callable[P, R]:
    """Marks a function that kernels call."""
    machine_code.unregistered_steps.append(function)
    return function


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Marks an entry point, which runs without the GIL.

    It takes numbers, contiguous arrays and named tuples of them, by position, and returns one number or nothing.
    It works in the arrays that it is given: it neither allocates nor raises.
    """

    @wraps(function)
    def run(*args: P.args, **_: P.kwargs) -> R:
        return _runner.run(function, args)

    return run


@step
def mix(state: Any, value: Any) -> Any:
    """One step of a 64-bit hash. Stored keys depend on it."""
    product = (np.int64(state) ^ np.int64(value)) * np.int64(0x2545F4914F6CDD1D) + np.int64(0x632BE59BD9B4E019)
    return product ^ ((product >> 32) & 0xFFFFFFFF)

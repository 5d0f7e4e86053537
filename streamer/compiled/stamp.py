"""What a kernel's machine code depends on: its own code, and every step and constant that it reaches, in any file."""

from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def ingredients(value: Any, seen: set[FunctionType]) -> Iterator[bytes]:
    if isinstance(value, FunctionType):
        if value not in seen:
            seen.add(value)
            yield from ingredients((value.__code__, value.__defaults__, *_named_by(value)), seen)
    elif isinstance(value, CodeType):
        yield from ingredients((value.co_code, value.co_names, value.co_consts), seen)
    elif isinstance(value, np.ndarray):
        yield from ingredients((value.dtype, value.shape, value.tobytes()), seen)
    elif isinstance(value, tuple):
        yield b"tuple of %d" % len(value)
        for part in value:
            yield from ingredients(part, seen)
    elif isinstance(value, type):
        yield repr((value.__name__, getattr(value, "_fields", ()))).encode()
    else:
        yield repr(value).encode()


def _named_by(function: FunctionType) -> Iterator[Any]:
    names = function.__code__.co_names
    for name in names:
        value = function.__globals__.get(name)
        if not isinstance(value, ModuleType):
            yield value
        elif value.__name__.partition(".")[0] == function.__module__.partition(".")[0]:
            yield from (vars(value).get(attribute) for attribute in names)

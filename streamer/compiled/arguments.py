"""A kernel's arguments as a C function takes them: an array is its address and its shape, and a tuple is its parts."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np


class Array(NamedTuple):
    dtype: np.dtype[Any]
    dimensions: int


class Group(NamedTuple):
    kind: type
    parts: tuple["Layout", ...]


Layout = Array | Group | type[int] | type[float]


def flatten(value: Any, numbers: list[float]) -> Layout:
    """Adds the value to `numbers`, and says how to put it together again."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("a kernel takes contiguous arrays only")
        numbers += value.ctypes.data, *value.shape
        return Array(value.dtype, value.ndim)
    if isinstance(value, tuple):
        return Group(type(value), tuple([flatten(part, numbers) for part in value]))
    numbers.append(value)
    return float if isinstance(value, float | np.floating) else int


def c_types(layout: Layout) -> list[Any]:
    if isinstance(layout, Array):
        return [ctypes.c_void_p] + [ctypes.c_int64] * layout.dimensions
    if isinstance(layout, Group):
        return [c_type for part in layout.parts for c_type in c_types(part)]
    return [ctypes.c_double if layout is float else ctypes.c_int64]


def reassembly(layout: Layout, numbers: Iterator[str], names: dict[str, Any]) -> str:
    """An expression that makes the value from the variables in `numbers`. What else it uses is added to `names`."""
    if isinstance(layout, Array):
        address, *shape = (next(numbers) for _ in range(1 + layout.dimensions))
        names[layout.dtype.name] = layout.dtype.type
        return f"carray({address}, ({', '.join(shape)},), {layout.dtype.name})"
    if isinstance(layout, Group):
        parts = "".join(f"{reassembly(part, numbers, names)}, " for part in layout.parts)
        if layout.kind is tuple:
            return f"({parts})"
        names[layout.kind.__name__] = layout.kind
        return f"{layout.kind.__name__}({parts})"
    return next(numbers)

"""Compiles a kernel to an object file, and loads it.

Numba has a cache of its own, but importing Numba to read it takes ten times as long as loading the object file.
"""

import ctypes
import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from streamer.compiled.arguments import Layout, c_types, reassembly
from streamer.compiled.stamp import ingredients

Function = Callable[..., Any]

unregistered_steps: list[Function] = []

_RECIPE = 1  # raise it with any change to how kernels are compiled or called
_ENTRY = "streamer_kernel"
_RESULTS = {None: None, int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}
_NUMBA_RUNTIME = ("numba_", "NRT_", "Py", "_Py")

_owners: list[object] = []  # machine code is freed with the object that made it


def saved(function: Function, layout: Layout) -> Function | None:
    name = _file_name(function, layout)
    for folder in _folders():
        with suppress(OSError):
            return _loaded((folder / name).read_bytes(), function, layout)
    return None


def compiled(function: Function, layout: Layout) -> Function:
    entry = _c_function(function, layout)
    module = _reached_from(entry.native_name, entry.inspect_llvm())
    if any(part.is_declaration and part.name.startswith(_NUMBA_RUNTIME) for part in module.functions):
        _owners.append(entry)  # it cannot run without Numba, so there is nothing to save
        return _callable(entry.address, function, layout)
    code = _target_machine().emit_object(module)
    _save(code, _file_name(function, layout))
    return _loaded(code, function, layout)


def _c_function(function: Function, layout: Layout) -> Any:
    import numba
    from numba.extending import register_jitable

    while unregistered_steps:
        register_jitable(forceinline=True, error_model="numpy")(unregistered_steps.pop())
    types: dict[Any, Any] = {ctypes.c_void_p: numba.types.voidptr, ctypes.c_bool: numba.boolean, None: numba.void}
    types |= {ctypes.c_int64: numba.int64, ctypes.c_double: numba.float64}
    signature = types[_result(function)](*(types[c_type] for c_type in c_types(layout)))
    numbers = [f"number_{place}" for place in range(len(signature.args))]
    names = {"kernel": numba.njit(inline="always")(function), "carray": numba.carray}  # type: ignore[attr-defined]
    # Numba needs each argument spelt out.
    entry = eval(f"lambda {', '.join(numbers)}: kernel{reassembly(layout, iter(numbers), names)}", names)
    return numba.cfunc(signature, error_model="numpy")(entry)


def _reached_from(entry: str, assembly: str) -> Any:
    """Drops what the entry point never runs, such as the reporting of exceptions where none is raised."""
    import llvmlite.binding as llvm

    module = llvm.parse_assembly(assembly)
    for part in (*module.functions, *module.global_variables):
        if part.name == entry:
            part.name = _ENTRY
        elif not part.is_declaration:
            part.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_ipsccp_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(_target_machine(), llvm.create_pipeline_tuning_options()))
    return module


def _loaded(code: bytes, function: Function, layout: Layout) -> Function:
    import llvmlite.binding as llvm

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _owners.append(engine)
    return _callable(engine.get_function_address(_ENTRY), function, layout)


def _callable(address: int, function: Function, layout: Layout) -> Function:
    return ctypes.CFUNCTYPE(_result(function), *c_types(layout))(address)


def _result(function: Function) -> Any:
    return _RESULTS[function.__annotations__["return"]]


def _target_machine() -> Any:
    import llvmlite.binding as llvm

    triple, name, features = _processor()
    return llvm.Target.from_triple(triple).create_target_machine(name, features, opt=3, jit=True)


@cache
def _processor() -> tuple[str, str, str]:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = ""
    with suppress(RuntimeError):  # LLVM cannot tell on every system
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _file_name(function: Function, layout: Layout) -> str:
    import llvmlite

    made_of = function, _result(function), layout, _processor(), llvmlite.__version__, _RECIPE
    return f"{function.__name__}-{hashlib.sha256(b'|'.join(ingredients(made_of, set()))).hexdigest()[:32]}.o"


def _folders() -> tuple[Path, Path]:
    """The second serves where the installation cannot be written to."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - no home is no error
    return Path(__file__).with_name("__pycache__"), Path(caches) / "streamer"


def _save(code: bytes, name: str) -> None:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                with (Path(scratch) / name).open("wb") as file:
                    file.write(code)
                    file.flush()
                    os.fsync(file.fileno())
                (Path(scratch) / name).replace(folder / name)
            return

"""The kernels' machine code: kept on disk, and loaded by llvmlite alone.

Numba takes longer to import than a small script takes to run, so it is imported only to compile.
A function is known by its module and name, as in `octcompat._engine.kernels.batch.sweep`.
"""

import contextlib
import ctypes
import functools
import importlib.util
import os
import sys
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np

ON_GLIBC = "CS_GNU_LIBC_VERSION" in getattr(os, "confstr_names", ())
SLOT = "slot of "  # how the symbol of an on-demand function's address begins

_ENGINE = Path(__file__).parent
_SHARED_SOURCES = "codes compiler layout loader numba_internals records"
_NUMBA_SETTINGS = "NUMBA_CPU_NAME", "NUMBA_ENABLE_AVX", "NUMBA_OPT"

# Filled as kernel modules are imported. Each gives the symbols that it needs, and object code.
compilers: dict[str, Callable[[], tuple[list[str], bytes]]] = {}
_addresses: dict[str, int] = {}
_slots: dict[str, ctypes.c_void_p] = {}
_linking = threading.RLock()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_linking.acquire, after_in_parent=_linking.release, after_in_child=_linking.release
    )


def define_symbol(name: str, address: int) -> None:
    """Code that is loaded from now on finds this function under `name`."""
    llvm.add_symbol(name, address)


@functools.cache
def _linker() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    define_symbol(
        "PyExc_TypeError", id(TypeError)
    )  # Numba's code wants the object, not C's pointer
    if sys.platform == "win32":  # a process may hold several C libraries, and this is Python's
        for name in "exp", "log", "pow", "tanh":
            define_symbol(name, ctypes.cast(ctypes.cdll.ucrtbase[name], ctypes.c_void_p).value or 0)
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


@functools.cache
def source_digest() -> int:
    """Of all that a kernel may have compiled into it."""
    shared = (_ENGINE / f"{name}.py" for name in _SHARED_SOURCES.split())
    sources = [*shared, *sorted(_ENGINE.glob("kernels/*.py"))]
    return zlib.crc32(b"".join(path.read_bytes() for path in sources), ON_GLIBC)


@functools.cache
def cpu_features() -> list[str]:
    """Those that Numba compiles for, such as "+fma"."""
    with contextlib.suppress(RuntimeError):  # LLVM cannot tell on every system
        host = llvm.get_host_cpu_features().flatten()
        return os.environ.get("NUMBA_CPU_FEATURES", host).split(",")
    return []


@functools.cache
def _stamp(module: str) -> str:
    """Changes with the source, the processor and the compiler."""
    machine = llvm.get_process_triple(), llvm.get_host_cpu_name(), cpu_features()
    tools = llvmlite.__version__, sys.version, *map(os.environ.get, _NUMBA_SETTINGS)
    spec = importlib.util.find_spec(module)
    source = Path(spec.origin).read_bytes() if spec and spec.origin else b""
    return f"{zlib.crc32(repr((machine, tools)).encode() + source, source_digest()):08x}"


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "octcompat")]
    named = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    own = Path(named or os.path.expanduser("~/.cache"), "octcompat", "kernels")
    return [_ENGINE / "kernels" / "__pycache__", *[own] * own.is_absolute()]


def cache_folder() -> Path | None:
    """Where newly compiled kernels are kept, or None if no folder is writable."""
    import tempfile

    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content, 1).to_bytes(4)


def _stored_or_compiled(name: str) -> bytes:
    """A line of the symbols that it needs, then its object code. Damage costs a compilation."""
    module, _, function = name.rpartition(".")
    file = f"{module.rpartition('.')[2]}.{function}-{_stamp(module)}.nbc"
    for path in (folder / file for folder in _folders()):
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            if stored[:4] == _checksum(stored[4:]):
                return stored[4:]
    importlib.import_module(module)
    needed, code = compilers[name]()
    content = ",".join(needed).encode() + b"\n" + code
    if folder := cache_folder():
        with contextlib.suppress(OSError):  # a reader of half a file fails the checksum
            (folder / file).write_bytes(_checksum(content) + content)
    return content


def _slot(name: str) -> ctypes.c_void_p:
    """Holds a function's address once that is loaded."""
    place = _slots.setdefault(name, ctypes.c_void_p())
    define_symbol(SLOT + name, ctypes.addressof(place))
    return place


def load(name: str) -> int:
    """Link a function, and all that it calls, into this process. Returns its address."""
    if name not in _addresses:
        needed, _, code = _stored_or_compiled(name).partition(b"\n")
        for symbol in filter(None, needed.decode().split(",")):
            _slot(symbol.removeprefix(SLOT)) if symbol.startswith(SLOT) else load(symbol)
        with _linking:
            if name not in _addresses:
                _linker().add_object_file(llvm.ObjectFileRef.from_data(code))
                _linker().finalize_object()
                define_symbol(name, address := _linker().get_function_address(name))
                _slot(name).value = _addresses[name] = address
    return _addresses[name]


class _MethodDefinition(ctypes.Structure):
    """Python's `PyMethodDef`."""

    _fields_ = (
        ("name", ctypes.c_char_p), ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int), ("doc", ctypes.c_char_p),
    )  # fmt: skip


@functools.cache
def python_function(name: str) -> Any:
    """A `record_kernel` as a built-in function, which takes a tuple of arguments."""
    definition = _MethodDefinition(name.encode(), load(name), 1)  # METH_VARARGS
    kinds = ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.py_object
    create = ctypes.PYFUNCTYPE(*kinds)(("PyCFunction_NewEx", ctypes.pythonapi))
    # The function keeps its `self` alive, and so the definition.
    return create(ctypes.addressof(definition), (np.ndarray, definition), __name__)

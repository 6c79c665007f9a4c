"""Every use of a private or undocumented part of Numba and llvmlite. Check it for each release."""

import contextlib
import ctypes
import functools
import inspect
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache, NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import intrinsic, register_jitable

Function = Callable[..., Any]
Result = TypeVar("Result")

_COMPILER_STACK = 16 * 2**20
# No fastmath: it would reorder sums and fuse multiplies with adds.
_ARITHMETIC = {"error_model": "numpy"}

# Numba's cache is keyed by the same features, so these never disagree with cached code.
CPU_FEATURES: list[str] = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_kept_code: list[Any] = []  # compiled code lives only as long as its owner
_unlinked: list[Callable[[], None]] = []  # in order of definition, so callees come first
_slots: dict[str, tuple[ctypes.c_void_p, Function, Any]] = {}

if hasattr(os, "register_at_fork"):  # or a child could wait for ever on its parent's compilation
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class _RepairingCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, except that trouble with a file costs only a compilation."""

    def __init__(self, function: Function, allocates: bool) -> None:
        super().__init__(function)
        self.allocates = allocates

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own would import all that it can compile, SciPy's BLAS included.
        if self.allocates:
            rtsys.initialize(context)
        try:
            compiled = self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise almost anything
            compiled = None
            with contextlib.suppress(OSError):
                self.flush()
        if compiled is None:
            _explain_the_pause()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):  # a full disk, or damage that could not be repaired
            super().save_overload(signature, compiled)


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _explain_the_pause()


def _cache_for(function: Function, allocates: bool = False) -> Any:
    try:
        return _RepairingCache(function, allocates)
    except RuntimeError:  # no folder is writable
        return _NoCache()


def cache_folder_for(source: Path) -> Path | None:
    """Where the functions of a source file are cached, or None if no folder is writable."""
    resident = FunctionType((lambda: None).__code__.replace(co_filename=str(source)), {})
    folder = _cache_for(resident).cache_path
    return None if folder is None else Path(folder)


@functools.cache
def _explain_the_pause() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("octcompat: compiling for this machine, once...", file=sys.stderr, flush=True)


def _compile(work: Callable[..., Result], *arguments: Any) -> Result:
    """Run the compiler, once the shared functions are in place."""

    def locked() -> Result:
        with global_compiler_lock:
            while _unlinked:
                _unlinked[0]()
                del _unlinked[0]  # only now, in case of Ctrl-C
            return work(*arguments)

    if global_compiler_lock.is_locked():
        return work(*arguments)
    return locked() if threading.current_thread() is threading.main_thread() else _deep(locked)


def _deep(work: Callable[[], Result]) -> Result:
    """The compiler recurses further than the stack of a user's thread may allow."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    with global_compiler_lock:  # the size is a setting of the whole process
        usual = threading.stack_size(_COMPILER_STACK)
        try:
            threading.Thread(target=run, name="octcompat compiler").start()
        finally:
            threading.stack_size(usual)
    return outcome.result()


def dispatcher(function: Function, *, allocates: bool = True) -> Any:
    """A cached `njit` function that releases the GIL. One that cannot allocate is lighter."""
    options = {"nogil": True, "no_cfunc_wrapper": True, "_nrt": allocates, **_ARITHMETIC}
    compiled = numba.njit(**options)(function)
    compiled._cache = _cache_for(function, allocates)
    compiled.compile = functools.partial(_compile, compiled.compile)
    return compiled


def entry_point(
    function: Function, argument_types: tuple[Any, ...], allocates: bool, checked: bool
) -> Function:
    """Compile a function for these types alone. Unless `checked`, a call takes them on trust."""
    return _compile(_entry_point, function, argument_types, allocates, checked)


@functools.cache
def _entry_point(
    function: Function, argument_types: tuple[Any, ...], allocates: bool, checked: bool
) -> Function:
    compiled = dispatcher(function, allocates=allocates)
    unchecked = compiled.compile(argument_types)
    compiled.disable_compile()
    _kept_code.append(compiled)
    return cast(Function, compiled if checked else unchecked)


def inlined(function: Function) -> Function:
    jitable = register_jitable(forceinline=True, no_cfunc_wrapper=True, **_ARITHMETIC)
    return cast(Function, jitable(function))


def shared(function: Function, signature: Any) -> Function:
    """What kernels use to call the one copy of a function, which is compiled before they are."""
    symbol = f"octcompat_{function.__qualname__}"
    _unlinked.append(lambda: define_symbol(symbol, _address_of(function, signature)))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, symbol, context.get_value_type(signature.return_type), *values)

    return _fixed_intrinsic(function, signature, emit, [*inspect.signature(function).parameters])


def shared_on_demand(function: Function, signature: Any) -> Function:
    """Like `shared`, but called through a slot that stays empty until `require` fills it."""
    symbol, slot = f"octcompat_slot_{function.__qualname__}", ctypes.c_void_p()
    _slots[function.__name__] = slot, function, signature
    _kept_code.append(slot)
    define_symbol(symbol, ctypes.addressof(slot))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = context.get_value_type(signature.return_type)
        kind = ir.FunctionType(result, [value.type for value in values]).as_pointer()
        module = builder.module
        place = module.globals.get(symbol) or ir.GlobalVariable(module, kind, symbol)
        address = builder.load(place)
        if signature.return_type == types.void:
            return builder.call(address, values)
        outcome = variable(builder, result(0))
        with builder.if_then(cgutils.is_not_null(builder, address)):
            builder.store(builder.call(address, values), outcome)
        return builder.load(outcome)

    return _fixed_intrinsic(function, signature, emit, [*inspect.signature(function).parameters])


def require(on_demand: Function) -> None:
    slot, function, signature = _slots[on_demand.__name__]
    if slot.value is None:
        slot.value = _compile(_address_of, function, signature)


@functools.cache
def _address_of(function: Function, signature: Any) -> int:
    kinds = signature.args, signature.return_type
    code = CFunc(function, kinds, {}, {"_nrt": False, **_ARITHMETIC})
    code._cache = _cache_for(function)
    code.compile()
    _kept_code.append(code)
    return int(code.address)


def define_symbol(name: str, address: int) -> None:
    """Code that is loaded from now on finds this function under `name`."""
    llvmlite.binding.add_symbol(name, address)


def _fixed_intrinsic(like: Function, signature: Any, emit: Function, names: list[str]) -> Function:
    def declare(context: Any, *argument_types: Any) -> Any:
        return signature, emit

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, kind) for name in ("typing_context", *names)]
    vars(declare)["__signature__"] = inspect.Signature(parameters)  # Numba counts them
    declare.__name__, declare.__doc__ = like.__name__, like.__doc__
    return _generic(declare)


def _generic(declare: Function) -> Function:
    return cast(Function, intrinsic(declare))


def machine_code(signature: Any) -> Callable[[Function], Function]:
    """Turn `generate(builder, *llvm_values)` into a function that kernels can call.

    A record arrives as that record, with an LLVM value in each field.
    """

    def unpack(builder: Any, kind: Any, value: Any) -> Any:
        if not isinstance(kind, types.BaseNamedTuple):
            return value
        fields = cgutils.unpack_tuple(builder, value, len(kind))
        return kind.instance_class(*map(functools.partial(unpack, builder), kind, fields))

    def decorate(generate: Function) -> Function:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unpacked = map(functools.partial(unpack, builder), signature.args, values)
            result = generate(builder, *unpacked)
            return context.get_dummy_value() if result is None else result

        _, *names = inspect.signature(generate).parameters
        return _fixed_intrinsic(generate, signature, emit, names)

    return decorate


def record_of(record: type, fields: Sequence[Any]) -> Any:
    """Numba's type for a named tuple whose fields have these types."""
    return types.BaseTuple.from_types(list(fields), record)


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Emit a call to an LLVM intrinsic or to a function known by name."""
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    if not name.startswith("llvm."):
        # Or LLVM rewrites pow(v, 2) as v * v, and may swap in a vector library's exp.
        function.attributes.add("nobuiltin")
    return builder.call(function, values)


def variable(builder: Any, initial: Any) -> Any:
    """Emit a local variable, and return its address."""
    return cgutils.alloca_once_value(builder, initial)


def loop(builder: Any, count: Any) -> Any:
    """A context that emits a loop. Its `index` runs from 0 to `count` - 1."""
    return cgutils.for_range(builder, count)


@_generic
def start_of(context: Any, array: Any) -> Any:
    """A pointer to an array's first element."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), emit


@_generic
def with_pointers(context: Any, record: Any) -> Any:
    """The record with each array replaced by a pointer to its first element."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = [
            context.make_array(kind)(context, builder, field).data
            if isinstance(kind, types.Array)
            else field
            for kind, field in zip(record, cgutils.unpack_tuple(builder, values[0]), strict=True)
        ]
        return context.make_tuple(builder, signature.return_type, fields)

    kinds = [types.CPointer(k.dtype) if isinstance(k, types.Array) else k for k in record]
    return record_of(record.instance_class, kinds)(record), emit


@_generic
def at(context: Any, pointer: Any, offset: Any) -> Any:
    """The pointer `offset` elements further on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(values[0], [values[1]])

    return pointer(pointer, types.int64), emit


@_generic
def write_record(context: Any, place: Any, record: Any) -> Any:
    """Store a record's bytes at a pointer of any type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[1], builder.bitcast(values[0], values[1].type.as_pointer()))

    return types.void(place, record), emit


def record_reader(kind: Any) -> Function:
    """A function that loads a record of this type from a pointer of any type."""

    def read_record(context: Any, place: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            struct = context.get_value_type(kind)
            return builder.load(builder.bitcast(values[0], struct.as_pointer()))

        return kind(place), emit

    return _generic(read_record)

"""Every use of a private or undocumented part of Numba. Check it for each release."""

import contextlib
import functools
import gc
import inspect
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from octcompat._engine import loader

Function = Callable[..., Any]
Result = TypeVar("Result")

_COMPILER_STACK = 16 * 2**20
_INT, _OBJECT = ir.IntType(64), ir.IntType(8).as_pointer()

if hasattr(os, "register_at_fork"):  # or a child could wait for ever on its parent's compilation
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class _RepairingCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, except that trouble with a file costs only a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own would import all that it can compile, SciPy's BLAS included.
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


@functools.cache
def _explain_the_pause() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("octcompat: compiling for this machine, once...", file=sys.stderr, flush=True)


def _compile(work: Callable[..., Result], *arguments: Any) -> Result:
    """Run the compiler, on a stack that is deep enough."""

    def locked() -> Result:
        with global_compiler_lock:
            collecting = gc.isenabled()
            gc.disable()  # it would spend a tenth of the time searching Numba's own objects
            try:
                return work(*arguments)
            finally:
                if collecting:
                    gc.enable()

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


def dispatcher(function: Function) -> Any:
    """A cached `njit` function that releases the GIL."""
    # No fastmath: it would reorder sums and fuse multiplies with adds.
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable
        compiled._cache = _RepairingCache(function)
    compiled.compile = functools.partial(_compile, compiled.compile)
    return compiled


class _Draft(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only a part of other code. Numba would optimise and assemble each part."""

    def _optimize_functions(self, *modules: Any) -> None:
        pass

    _optimize_final_module = _optimize_functions

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:
            super().add_linking_library(library)


@functools.cache
def _draft(function: Function, argument_types: tuple[Any, ...], result: Any = None) -> Any:
    flags, context = compiler.Flags(), cpu_target.target_context
    flags.no_rewrites = flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.forceinline, flags.nrt, flags.error_model = True, False, "numpy"
    library = _Draft(context.codegen(), function.__name__)
    return compiler.compile_extra(
        cpu_target.typing_context, context, function, argument_types, result, flags, {}, library
    )


def inlined(function: Function) -> Function:
    def declare(context: Any, *argument_types: Any) -> Any:
        draft = _draft(function, tuple(map(types.unliteral, argument_types)))

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([draft.library])
            return context.call_internal(builder, draft.fndesc, signature, values)

        return draft.signature, emit

    return _intrinsic_like(function, declare)


def object_code(
    function: Function, name: str, signature: Any, entry: Function
) -> tuple[list[str], bytes]:
    """Our symbols that a function needs, and its code, in which `entry` defines `name`."""

    def build() -> tuple[list[str], bytes]:
        _explain_the_pause()
        draft = _draft(function, signature.args, signature.return_type)
        context, library = draft.target_context, _Draft(draft.library.codegen, name)

        def run(builder: Any, values: Any) -> Any:  # these kernels raise nothing
            return context.call_internal_no_propagate(builder, draft.fndesc, signature, values)[1]

        entry(context, module := library.create_ir_module(name), name, signature, run)
        library.add_ir_module(module)
        library.add_linking_library(draft.library)
        library.finalize()
        code = library._final_module
        for symbol in *code.functions, *code.global_variables:
            if not symbol.is_declaration and symbol.name != name:
                symbol.linkage = "internal"
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = True
        tuning.loop_unrolling = tuning.loop_interleaving = False  # most loops are short
        passes = llvm.create_pass_builder(library.codegen._tm, tuning)
        passes.getModulePassManager().run(code, passes)
        used = [symbol.name for symbol in (*code.functions, *code.global_variables)]
        ours = [one for one in used if one.removeprefix(loader.SLOT) in loader.compilers]
        return [one for one in ours if one != name], library.codegen._tm.emit_object(code)

    return _compile(build)


def c_entry(context: Any, module: Any, name: str, signature: Any, run: Function) -> None:
    result, *arguments = map(context.get_value_type, (signature.return_type, *signature.args))
    function = ir.Function(module, ir.FunctionType(result, arguments), name)
    builder = ir.IRBuilder(function.append_basic_block())
    builder.ret(run(builder, function.args))


def python_entry(context: Any, module: Any, name: str, signature: Any, run: Function) -> None:
    """A C function for `loader.python_function`. Numba's own would need Numba in order to run."""
    function = ir.Function(module, ir.FunctionType(_OBJECT, [_OBJECT] * 2), name)
    builder = ir.IRBuilder(function.append_basic_block())
    python = context.get_python_api(builder)
    ndarray = python.tuple_getitem(function.args[0], 0)

    def expect(found: Any, wanted: int) -> None:
        with builder.if_then(builder.icmp_signed("!=", found, found.type(wanted)), likely=False):
            python.err_set_string("PyExc_TypeError", f"wrong arguments for {name}")
            builder.ret(_OBJECT(None))

    def member(value: Any, word: int, kind: Any) -> Any:
        """Of a C structure in NumPy 2's interface, counted from the end of Python's header."""
        address = builder.gep(value, [_INT(object.__basicsize__ + 8 * word)])
        return builder.load(builder.bitcast(address, kind.as_pointer()))

    def unbox(kind: Any, value: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            expect(python.tuple_size(value), len(kind))
            fields = [unbox(one, python.tuple_getitem(value, i)) for i, one in enumerate(kind)]
            return context.make_tuple(builder, kind, fields)
        if kind == types.boolean:
            return builder.trunc(python.object_istrue(value), ir.IntType(1))
        if not isinstance(kind, types.Array):
            convert = python.long_as_longlong if kind == types.int64 else python.float_as_double
            return convert(value)
        expect(call(builder, "PyObject_IsInstance", ir.IntType(32), value, ndarray), 1)
        expect(member(value, 1, ir.IntType(32)), kind.ndim)
        expect(member(member(value, 5, _OBJECT), 3, _INT), 8)  # the dtype's item size
        array = context.make_array(kind)(context, builder)
        array.data = member(value, 0, array.data.type)
        array.shape = builder.load(member(value, 2, array.shape.type.as_pointer()))
        array.strides = builder.load(member(value, 3, array.strides.type.as_pointer()))
        return array._getvalue()

    values = unbox(types.Tuple(signature.args), function.args[1])
    with builder.if_then(cgutils.is_not_null(builder, python.err_occurred()), likely=False):
        builder.ret(_OBJECT(None))
    thread = python.save_thread()
    result = run(builder, cgutils.unpack_tuple(builder, values))
    python.restore_thread(thread)
    builder.ret(python.from_native_value(signature.return_type, result))


def shared(function: Function, name: str, signature: Any) -> Function:
    """What kernels use to call the one copy of a function, which is loaded before they are."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, name, context.get_value_type(signature.return_type), *values)

    return _intrinsic_like(function, lambda *_: (signature, emit))


def shared_on_demand(function: Function, name: str, signature: Any) -> Function:
    """Like `shared`, but called through a slot that stays empty until the function is loaded."""
    symbol = loader.SLOT + name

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

    return _intrinsic_like(function, lambda *_: (signature, emit))


def _intrinsic_like(like: Function, declare: Function, skipped: int = 0) -> Function:
    names = [*inspect.signature(like).parameters][skipped:]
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

        return _intrinsic_like(generate, lambda *_: (signature, emit), skipped=1)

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

"""Argument counts, name-value options and `nargout`."""

import dis
import functools
import inspect
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from types import FrameType
from typing import Any, ParamSpec, TypeVar

from octcompat._octave.errors import OctaveError, unknown_name_hint

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The interpreter's own texts, for a function that does not count its arguments itself.
TOO_MANY_INPUTS = "function called with too many inputs."
TOO_MANY_OUTPUTS = "function called with too many outputs."

_UNPACKING = (dis.opmap["UNPACK_SEQUENCE"], dis.opmap["UNPACK_EX"])
_CACHE = dis.opmap["CACHE"]


def octave_arity(
    name: str,
    *,
    too_many: str = "too many input arguments.",
    prints_usage: bool = False,
    several_outputs: bool = False,
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Report a call that does not fit the signature with Octave's text instead of a TypeError.

    Set `prints_usage` where Octave calls `print_usage`, whose text starts "Invalid call to".
    Set `several_outputs` to refuse `a, b = f(...)` with no `nargout`, which would unpack rows.
    """
    prefix = f"Invalid call to {name}. Check its arguments" if prints_usage else name

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @functools.wraps(function)
        def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            if several_outputs and "nargout" not in kwargs:
                refuse_unpacking(name, sys._getframe(1))
            try:
                return function(*args, **kwargs)
            except TypeError as error:
                if error.__traceback__ and error.__traceback__.tb_next:
                    raise  # from the body, so not about the signature
                text = _describe_mismatch(function, args, kwargs, too_many)
                raise OctaveError(f"{prefix}: {text or error}") from None

        return checked

    return decorate


def refuse_unpacking(name: str, caller: FrameType) -> None:
    """Raise if `caller` is about to unpack the result of the call that it is making."""
    code, place = caller.f_code.co_code, caller.f_lasti + 2
    while place < len(code) and code[place] == _CACHE:
        place += 2
    if place >= len(code) or code[place] not in _UNPACKING:
        return
    steps = list(dis.get_instructions(caller.f_code))
    call = [step for step in steps if step.offset < place][-1]
    span = call.positions
    if not call.opname.startswith("CALL") or not (span and span.lineno and span.end_lineno):
        return
    lines = range(span.lineno, span.end_lineno + 1)
    if any(s.argval == "map" and s.positions and s.positions.lineno in lines for s in steps):
        return  # `a, b = list(map(f, ...))` has no frame of its own, and unpacks the list
    count = code[place + 1] if code[place] == _UNPACKING[0] else 2
    raise OctaveError(
        f"{name}: the result is unpacked, but there is one output unless nargout asks for more. "
        f"Add nargout={count} to get Octave's outputs, or nargout=1 to unpack the first one's rows."
    )


def _describe_mismatch(
    function: Callable[..., object],
    args: Sequence[object],
    kwargs: Mapping[str, object],
    too_many: str,
) -> str | None:
    spec = inspect.getfullargspec(function)
    names = spec.args + spec.kwonlyargs
    unknown = [key for key in kwargs if key not in names]
    if unknown and spec.varkw is None:
        return unknown_name_hint(unknown[0], names)
    if len(args) > len(spec.args) and spec.varargs is None:
        return too_many
    required = spec.args[: len(spec.args) - len(spec.defaults or ())]
    missing = [key for key in required[len(args) :] if key not in kwargs]
    return f"too few input arguments. Missing: {', '.join(missing)}." if missing else None


def parse_options(
    caller: str,
    pairs: Sequence[object],
    keywords: Mapping[str, object],
    valid: Collection[str],
    *,
    unpaired: str = "Name-Value arguments must be in pairs.",
    invalid: str = "invalid optional paired argument.",
) -> dict[str, Any]:
    """Merge `'Name', value` pairs and keywords into a dict keyed by the spellings in `valid`.

    Names match in any letter case. A name given twice keeps its last value, as in Octave.
    `unpaired` and `invalid` are Octave's texts for an odd count and for an unknown name.
    """
    if len(pairs) % 2:
        raise OctaveError(f"{caller}: {unpaired}")
    spellings = {name.lower(): name for name in valid}
    options = {}
    for name, value in [*zip(pairs[::2], pairs[1::2], strict=True), *keywords.items()]:
        if not isinstance(name, str):
            hint = f"An option name must be text, not {type(name).__name__}."
            raise OctaveError(f"{caller}: {invalid} {hint}")
        if name.lower() not in spellings:
            raise OctaveError(f"{caller}: {invalid} {unknown_name_hint(name, valid)}")
        options[spellings[name.lower()]] = value
    return options


def check_nargout(
    caller: str, nargout: int, most: int, too_many: str = "too many output arguments."
) -> None:
    """Refuse an output count that the function cannot serve. Call it before drawing anything."""
    if nargout not in range(1, most + 1):
        raise OctaveError(f"{caller}: {too_many} nargout must be from 1 to {most}.")


def first_outputs(nargout: int, *outputs: object) -> Any:
    """The first output alone, or a tuple of the first `nargout`."""
    return outputs[0] if nargout == 1 else outputs[: int(nargout)]

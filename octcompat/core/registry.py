"""What every function shares: its row in the table, Octave's call rules, and the result's form."""

import contextvars
import functools
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, ParamSpec, TypeAlias

import numpy as np

from octcompat._engine.effort import quiet
from octcompat._octave.calls import TOO_MANY_OUTPUTS, octave_arity, refuse_unpacking
from octcompat._octave.errors import OctaveError
from octcompat.core.shortcuts import DECLINING, OPERATORS, SHORTCUTS
from octcompat.core.spellings import SPELLINGS, Spelling
from octcompat.core.values import Value, object_class, value, whole

Arguments = ParamSpec("Arguments")
ANY_NUMBER = 2**24
# What NumPy and Python raise for a value that is beyond them, and the cause to give.
_CAUSES: dict[type[Exception], str] = {
    MemoryError: "out of memory or dimension too large for Octave's index type",
    OverflowError: "a number is too large",
    RecursionError: "a cell or struct is nested too deeply, or holds itself",
    np.linalg.LinAlgError: "the factorisation failed. Does the matrix hold Inf or NaN?",
}


class Function(NamedTuple):
    """A row of `FUNCTIONS`.

    Attributes
    ----------
    attribute
        Its name in `core`: Octave's, with an underscore added to a Python keyword.
    call
        The implementation.
    outputs
        The most that `nargout` can ask for; 0 for a function that returns nothing.
    spellings
        Plain Python that does the same for some kinds of argument, the narrowest first.
    """

    attribute: str
    call: Callable[..., Value]
    outputs: int
    spellings: tuple[Spelling, ...]


FUNCTIONS: dict[str, Function] = {}
# Those that Octave has only after `pkg load statistics`.
NEEDS_STATISTICS = frozenset(
    "gamrnd normpdf normcdf norminv mvnpdf mvnrnd pdist pdist2 squareform nansum nanmean nanstd "  # noqa: SIM905
    "betarnd chi2rnd exprnd iwishrnd wishrnd "
    "nanmax nanmin dummyvar tabulate histcounts table array2table cell2table struct2table istable "
    "pca readtable ismissing rmmissing categorical iscategorical string".split()
)
_Body: TypeAlias = Callable[..., Value]
_METHODS: defaultdict[str, dict[str, _Body]] = defaultdict(dict)


def method(kind: str, *names: str) -> Callable[[_Body], _Body]:
    """Take over these functions where an argument has that `object_class`.

    The method is given the function's name and its ordinary body before the arguments.
    """

    def register(body: _Body) -> _Body:
        for name in names:
            _METHODS[name][kind] = body
        return body

    return register


def dispatched(name: str, plain: _Body, args: Sequence[Value]) -> _Body:
    """The body for these arguments: the method of the first that has one, or else `plain`."""
    for x in args:
        if (kind := object_class(x)) and kind in _METHODS[name]:
            return functools.partial(_METHODS[name][kind], name, plain)
    return plain


def function(
    outputs: int = 1, *, calls_back: bool = False, listed: bool = True, library: bool = False
) -> Callable[[Callable[Arguments, Value]], Callable[Arguments, Value]]:
    """Make a public function of one that returns arrays.

    With several `outputs` it takes `nargout`, and returns the first or a tuple of at least that
    many. Set `calls_back` if it runs the user's code, which keeps the user's NumPy settings.
    Set `library` if it leaves checks to a library, whose complaints then become `OctaveError`s.
    """

    def decorate(body: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
        name = body.__name__.removesuffix("_")
        context = contextvars.copy_context if calls_back else quiet
        run = _with_complaints(name, body) if library else body
        methods = _METHODS[name]

        @functools.wraps(body)
        def call(*args: Arguments.args, **options: Arguments.kwargs) -> Value:
            count: Value = 1
            if options and "nargout" in options:
                count = whole(name, options.pop("nargout"))
                if outputs > 1:
                    options["nargout"] = count
                if not 0 <= count <= max(outputs, 1):
                    raise OctaveError(f"{name}: {TOO_MANY_OUTPUTS} nargout is at most {outputs}.")
            elif outputs > 1:
                refuse_unpacking(name, sys._getframe(1))
            chosen = dispatched(name, run, args) if methods else run
            try:
                result = context().run(chosen, *args, **options)
            except TypeError as error:
                if chosen is not run:  # a method leaves it to the body to explain a bad call
                    octave_arity(name, prints_usage=True)(body)(*args, **options)
                if chosen is not run or (error.__traceback__ and error.__traceback__.tb_next):
                    raise  # from the body, so not about the signature
                return octave_arity(name, prints_usage=True)(body)(*args, **options)
            except tuple(_CAUSES) as error:
                if calls_back:  # it may be the user's own
                    raise
                cause = next(text for kind, text in _CAUSES.items() if isinstance(error, kind))
                raise OctaveError(f"{name}: {cause}") from None
            given = (*args, *options.values()) if options else args
            if type(result) is tuple:
                if count > 1:
                    if len(result) < count:
                        raise OctaveError(f"{name}: {TOO_MANY_OUTPUTS}")
                    return tuple([_finished(one, given) for one in result[:count]])
                result = result[0] if result else None
            elif count > 1:
                raise OctaveError(f"{name}: {TOO_MANY_OUTPUTS}")
            return _finished(result, given) if type(result) is np.ndarray else result

        shortcut: Callable[..., Value] = SHORTCUTS.get(name, call)

        @functools.wraps(body)
        def hurried(*args: Arguments.args, **options: Arguments.kwargs) -> Value:
            if outputs > 1 and not options:
                refuse_unpacking(name, sys._getframe(1))
            try:
                if options:
                    result = quiet().run(shortcut, *args, **options)
                elif len(args) == 1:  # which is quicker than spreading it
                    result = quiet().run(shortcut, args[0])
                else:
                    result = quiet().run(shortcut, *args)
            except DECLINING:
                result = None
            return call(*args, **options) if result is None else result

        made = hurried if name in SHORTCUTS else call
        if name in OPERATORS:
            made = functools.wraps(body)(OPERATORS[name](call))
        if listed:
            FUNCTIONS[name] = Function(body.__name__, made, outputs, SPELLINGS.get(name, ()))
        return made

    return decorate


def _with_complaints(name: str, body: Callable[..., Value]) -> Callable[..., Value]:
    checked = octave_arity(name, prints_usage=True)(body)

    def run(*args: Value, **options: Value) -> Value:
        try:
            return checked(*args, **options)
        except (OctaveError, np.linalg.LinAlgError):
            raise
        except KeyError as error:
            raise OctaveError(f"{name}: {error} is not supported here") from error
        except (AttributeError, IndexError, OSError, TypeError, ValueError, re.error) as error:
            raise OctaveError(f"{name}: {error}") from error

    return run


def row(
    name: str, body: Callable[..., Value], summary: str, outputs: int = 1, *, library: bool = False
) -> Callable[..., Value]:
    """A public function, from a row of a table."""
    body.__name__, body.__qualname__, body.__doc__ = name, name, summary
    made = function(outputs, library=library)(body)
    made.__module__ = "octcompat.core"  # where pickle finds it
    return made


def _finished(result: Value, args: tuple[Value, ...]) -> Value:
    if type(result) is not np.ndarray:
        return result
    owner: object = result if result.base is None else result.base
    if type(owner) is bytes:  # the read-only codes of a text
        return value(result if len(result) == 1 and result.dtype.kind == "S" else result.copy())
    for argument in args:
        if type(argument) is np.ndarray:
            if argument is owner or argument.base is owner:
                return value(result.copy("K"))
        elif owner is not result and getattr(argument, "ndim", None):  # as pandas lends its memory
            return value(result.copy("K"))
    return value(result)

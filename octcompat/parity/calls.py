"""One call as Octave made it, and the same call made in Python."""

import contextlib
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from io import StringIO
from typing import Any

from octcompat._octave.errors import OctaveError
from octcompat.parity.comparison import compare, error_matches
from octcompat.parity.convert import to_octave, to_python
from octcompat.parity.live.random_state import next_draws, write_state
from octcompat.parity.report import Difference
from octcompat.parity.values import Value

NOTHING = to_octave(None)


@dataclass(frozen=True)
class Call:
    """One call in Octave: where it was made, what went in and what came out.

    `name` is the function, method or constructor, or `set.Cost` for an assignment to a property.
    `callbacks` holds the `args` and `result` of each use of a function handle of the script's.
    `content` holds the bytes of the file that was loaded, or that `savemodel` wrote.
    `left_out` names the options of MATLAB's, among `args`, that Octave was not given.
    """

    name: str
    args: tuple[Value, ...]
    nargout: int
    state: Value
    file: str = ""
    line: int = 0
    outputs: tuple[Value, ...] = ()
    error: str | None = None
    crashed: bool = False
    printed: str = ""
    warning: str = ""
    next_draws: Value = NOTHING
    seconds: float = 0.0
    callbacks: tuple[Value, ...] = ()
    content: Value = NOTHING
    left_out: tuple[str, ...] = ()


class NotSupported(Exception):
    """The call has no counterpart in Python. The message says why."""


@dataclass
class Attempt:
    """What Python did with a call, and how that differs from what Octave did."""

    call: Call
    args: list[Any] = field(default_factory=list)
    results: tuple[Any, ...] = ()
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0
    differences: list[Difference] = field(default_factory=list)


def attempt_call(
    call: Call, args: list[Any], function: Callable[..., Any], rtol: float = 0, atol: float = 0
) -> Attempt:
    """Call `function(*args)` from the call's random state, which replaces the global one."""
    attempt = Attempt(call, args)
    state = to_python(call.state)
    with (
        contextlib.redirect_stdout(StringIO()) as printed,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        write_state(state)
        started = time.perf_counter()
        try:
            result = function(*args)
            attempt.results = tuple(result) if call.nargout > 1 else (result,)
        except OctaveError as error:
            attempt.error = str(error)
        except NotSupported:
            raise
        except Exception as error:  # a fault of ours, or a signature that the call does not fit
            attempt.error = f"{type(error).__name__}: {error}"
        attempt.seconds = time.perf_counter() - started
    attempt.warnings = [str(note.message) for note in caught]
    attempt.differences = list(_differences(attempt, printed.getvalue(), rtol, atol))
    return attempt


def _differences(attempt: Attempt, printed: str, rtol: float, atol: float) -> Iterator[Difference]:
    call, ours = attempt.call, attempt.error
    if call.crashed:
        yield Difference("error", "error", ours, "Octave crashed or hung")
        return
    if ours is not None or call.error is not None:
        if ours is None or call.error is None or not error_matches(ours, call.error):
            yield Difference("error", "error", ours, call.error)
        return
    for number, (result, theirs) in enumerate(zip(attempt.results, call.outputs, strict=False), 1):
        is_model = theirs.is_object or call.name == "fcnntrain"
        name = f"out{number}" if call.nargout > 1 else "Mdl" if is_model else "ans"
        name = "c" if theirs.kind == "cvpartition" else name
        yield from compare(result, theirs, name=name, rtol=rtol, atol=atol).differences
    yield from compare(printed, call.printed, name="printed").differences
    yield from compare(next_draws(), call.next_draws, name="next draws").differences


def counterpart(name: str) -> Any:
    """octcompat's public function or class of this name, figures aside. None if there is none."""
    from octcompat import _random, fcnn, io, models, stats, workspace

    homes = (_random, io, workspace, stats, fcnn, models)
    return next((getattr(home, name) for home in homes if name in home.__all__), None)


def nargout_keyword(call: Call) -> dict[str, int]:
    """`nargout=`, unless Python's default gives the same outputs. A seeding `rng` gives none."""
    is_needed = call.nargout > 1 or (call.name == "rng" and call.nargout and call.args)
    return {"nargout": call.nargout} if is_needed else {}

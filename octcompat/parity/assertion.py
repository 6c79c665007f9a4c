"""`assert_parity`: one call on both sides."""

import functools
from dataclasses import replace
from typing import Any

from octcompat._octave.errors import OctaveError, unknown_name_hint
from octcompat._random import Stream, rand, randn
from octcompat.parity import libm
from octcompat.parity.calls import Call, attempt_call, counterpart, nargout_keyword
from octcompat.parity.comparison import check_tolerances
from octcompat.parity.convert import elements, to_octave
from octcompat.parity.live.random_state import RandomState, borrowed_stream, read_state
from octcompat.parity.live.session import Octave, call_job
from octcompat.parity.scripts.shadows import FUNCTIONS
from octcompat.parity.scripts.verdicts import Verdict, arithmetic_causes, judge

_CALLABLE = (*FUNCTIONS, "cvpartition")
_ORIENTATION_NOTE = (
    "\nOctave gets a list as a row and a 1-D array as a column. Try the other for a vector."
)


@functools.cache
def _shared_octave() -> Octave:
    return Octave()


def assert_parity(
    name: str,
    /,
    *args: object,
    seed: float | None = None,
    legacy: bool = False,
    nargout: int = 1,
    rtol: float = 0.0,
    atol: float = 0.0,
    octave: Octave | None = None,
    **options: object,
) -> Any:
    """Call a function here and in the real Octave, and fail unless the two agree.

    The results, the printed text and the next random draws are compared. The global random stream
    is left as it was. For methods such as `predict`, use `check_script`.

    Parameters
    ----------
    name
        The function, such as `"fcnntrain"`.
    *args, **options
        Its arguments. Keywords reach Octave as `'Name', value` pairs.
    seed
        Both sides start from `rng(seed)`. By default they start where the global stream stands.
    legacy
        Seed with `rand('seed', seed)` and `randn('seed', seed)` instead.
    nargout
        The number of outputs to compare.
    rtol, atol
        As for `compare`. By default the bits must be identical.
    octave
        The session to use. By default one is started and kept for later calls.

    Returns
    -------
    object
        octcompat's result, or a tuple of them.

    Raises
    ------
    AssertionError
        If the two differ. The message says where.
    OctaveError
        If both refuse the call with the same text.
    """
    __tracebackhide__ = True  # pytest shows the caller's line
    if name not in _CALLABLE:
        hint = f"{unknown_name_hint(name, _CALLABLE)} Methods and files need check_script."
        raise ValueError(f"assert_parity: {hint}")
    check_tolerances("assert_parity", rtol, atol)
    state = _starting_state(seed, legacy)
    job = replace(call_job(name, args, options, nargout), seed=state)
    octave = octave or _shared_octave()
    (theirs,) = octave.run_jobs([job])
    call = Call(
        name,
        elements(to_octave(job.inputs["args"])),
        nargout,
        to_octave(state),
        outputs=tuple(theirs.values.values()),
        error=theirs.error,
        printed=theirs.printed,
        next_draws=theirs.next_draws,
    )
    function = functools.partial(counterpart(name), **options, **nargout_keyword(call))
    with borrowed_stream():
        attempt = attempt_call(call, list(args), function, rtol, atol)
    if attempt.differences:
        unlike = libm.differing(libm.probe_octave(octave), fused=libm.fuses(octave))
        finding = judge(attempt, unlike)
        note = f"\nThis is a {Verdict.KNOWN}: {finding.reason}" if finding.known else ""
        if theirs.error and attempt.error is None and not finding.known:
            note = _ORIENTATION_NOTE
        note += "".join(f"\nNote that {cause}." for cause in arithmetic_causes([finding], unlike))
        raise AssertionError(f"{name} differs from Octave's in {finding.report}{note}")
    if attempt.error is not None:
        raise OctaveError(attempt.error)
    return attempt.results if nargout > 1 else attempt.results[0]


def _starting_state(seed: float | None, legacy: bool) -> RandomState:
    stream = None if seed is None else Stream(seed)
    if legacy:
        if seed is None:
            raise ValueError("assert_parity: legacy needs a seed.")
        rand("seed", seed, rng=stream)
        randn("seed", seed, rng=stream)
    return read_state(stream)

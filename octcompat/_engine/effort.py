"""How arithmetic is run: in silence, compiled once that pays, and on every core if it is large."""

import contextvars
import functools
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

# Seconds of plain work to put up with: about a third of what it takes to load Numba, then to load
# the first of these kernels, which starts its allocator, and then to load one more.
_BEFORE_NUMBA, _BEFORE_FIRST_KERNEL, _BEFORE_NEXT_KERNEL = 0.15, 0.02, 0.002
_SHARED_FROM = 2**16

_seconds: defaultdict[object, float] = defaultdict(float)
_paid: set[object] = set()

# Octave gives Inf and NaN in silence. Running in a copy of this context silences NumPy at a tenth
# of the cost of `np.errstate`, and as safely for threads.
_QUIET = contextvars.Context()
_QUIET.run(np.seterr, all="ignore")
quiet = _QUIET.copy


def pays_to_compile(job: object, seconds: float) -> bool:
    """Whether a job has cost enough in plain Python, counting `seconds` for this call."""
    if job in _paid:
        return True
    _seconds[job] += seconds
    is_loaded = "octcompat._engine.compiler" in sys.modules
    patience = _BEFORE_FIRST_KERNEL if is_loaded else _BEFORE_NUMBA
    if _seconds[job] > (_BEFORE_NEXT_KERNEL if _paid else patience):
        _paid.add(job)
    return job in _paid


@functools.cache
def compiled(loop: Callable[..., Any]) -> Callable[..., Any]:
    """The loop must call no other function of ours, and give the same bits plain and compiled."""
    from octcompat._engine.compiler import kernel

    return kernel(loop)


def plain_or_compiled(loop: Callable[..., Any], seconds: float) -> Callable[..., Any]:
    return compiled(loop) if pays_to_compile(loop, seconds) else loop


def in_parts(count: int, task: Callable[[slice], object], cost: int = 1) -> None:
    """Do a task on `count` independent items, each as costly as `cost` calls of the C library."""
    if count * cost < _SHARED_FROM:
        task(slice(None))
        return
    from octcompat._engine.threads import available_cores, run_parts

    parts = min(available_cores(), count, 2 * count * cost // _SHARED_FROM)
    run_parts(lambda k, _: task(slice(count * k // parts, count * (k + 1) // parts)), parts)

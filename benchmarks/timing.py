"""How everything is timed: after a warm-up, the best of as many runs as fit in a short budget."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

BUDGET_SECONDS = 0.4
FEWEST_RUNS = 2
ONCE_FROM_SECONDS = 1.0  # Octave compiles nothing, so one long run is as good as two

# tic and toc resolve a microsecond, so quick calls are timed in bursts.
_OCTAVE_LOOP = """
{setup};
t__ = tic; {code}; first__ = toc (t__);
burst__ = ceil (1e-3 / max (first__, 1e-6)); best__ = first__; runs__ = 1; all__ = tic;
while (first__ < once__ && (runs__ < fewest__ || toc (all__) < budget__))
  t__ = tic; for i__ = 1:burst__, {code}; end
  best__ = min (best__, toc (t__) / burst__); runs__++;
end
"""


@dataclass(frozen=True)
class Row:
    """One job on one input. Times are in seconds; `peers` maps a name such as "Octave" to one."""

    job: str
    input: str
    ours: float
    peers: Mapping[str, float] = field(default_factory=dict)
    targets: Mapping[str, float] = field(default_factory=dict)  # peer name: the ratio to reach

    def ratio(self, peer: str) -> float:
        return self.peers[peer] / self.ours


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.{1 if ratio >= 0.95 else 2}f}x"


def python_time(function: Callable[[], object]) -> float:
    """Seconds per call, with kernels already compiled."""
    function()
    start = time.perf_counter()
    function()
    best = time.perf_counter() - start
    burst, runs = 1 + int(1e-3 / best), 1
    while runs < FEWEST_RUNS or time.perf_counter() - start < BUDGET_SECONDS:
        before = time.perf_counter()
        for _ in range(burst):
            function()
        best, runs = min(best, (time.perf_counter() - before) / burst), runs + 1
    return best


def octave_time(
    octave, code: str, inputs: Mapping[str, object] | None = None, setup: str = ""
) -> float:
    """Seconds per run of `code`, timed inside Octave. `setup` runs once, untimed."""
    limits = {"fewest__": FEWEST_RUNS, "budget__": BUDGET_SECONDS, "once__": ONCE_FROM_SECONDS}
    script = _OCTAVE_LOOP.format(setup=setup or "1", code=code)
    return float(octave.run(script, {**(inputs or {}), **limits}, "best__"))

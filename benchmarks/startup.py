"""What a new process waits for, and how soon Ctrl-C is obeyed."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.timing import Row
from octcompat.parity.live.launching import find_octave

LESSON = """
import octcompat as oc
d = oc.load("fisheriris")
oc.rng(42)
Mdl = oc.fitcnet(d.meas, d.species)
print(oc.confusionmat(d.species, oc.predict(Mdl, d.meas)))
"""
OCTAVE_LESSON = """
pkg load statistics
load fisheriris
rng (42);
Mdl = fitcnet (meas, species);
disp (confusionmat (species, predict (Mdl, meas)))
"""
SLOWEST_INTERRUPT = """
import os, signal, threading, time, octcompat as oc
signal.signal(signal.SIGINT, signal.default_int_handler)
X, Y, waits = oc.randn(20_000, 784), oc.randi(10, 20_000, 1), []
def interrupt():
    waits.append(time.perf_counter())
    os.kill(os.getpid(), signal.SIGINT)
for solver in ("sgd", "lbfgs"):
    options = {"Solver": solver}
    oc.fcnntrain(X[:99], Y[:99], [1000, 1000], "relu", "softmax", 2, 1e-4, 1, False, 1, options)
    for delay in (0.3, 0.55, 0.8, 1.35):
        threading.Timer(delay, interrupt).start()
        try:
            oc.fcnntrain(X, Y, [1000, 1000], "relu", "softmax", 2, 1e-4, 999, False, 1, options)
        except KeyboardInterrupt:
            waits[-1] = time.perf_counter() - waits[-1]
print(max(waits))
"""


def process_time(command: list[str], runs: int, **settings: str) -> float:
    """With Python's bytecode cached, as it is in any installed package."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | settings

    def once() -> float:
        start = time.perf_counter()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def lesson() -> Iterator[Row]:
    """From starting the interpreter to its exit."""
    ours = [sys.executable, "-c", LESSON]
    theirs = [*shlex.split(find_octave()), "--quiet", "--norc", "--eval", OCTAVE_LESSON]
    peers = {"Octave": process_time(theirs, 5)}
    yield Row("a whole lesson", "iris, a new process", process_time(ours, 6), peers, {"Octave": 2})
    with tempfile.TemporaryDirectory() as caches:
        first = min(process_time(ours, 1, NUMBA_CACHE_DIR=f"{caches}/{run}") for run in range(2))
    yield Row("a whole lesson", "iris, the first time ever", first, peers, {"Octave": 0.3})


def measure(octave) -> Iterator[Row]:
    importing = [sys.executable, "-c", "import octcompat"]
    yield Row("import octcompat", "a new process", process_time(importing, 5))
    yield from lesson()
    wait = float(subprocess.check_output([sys.executable, "-c", SLOWEST_INTERRUPT]))
    yield Row("Ctrl-C, the slowest of 8", "20,000 x 784, [1000 1000]", wait)

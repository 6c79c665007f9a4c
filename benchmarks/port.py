"""Porting, and the ported scripts beside Octave. For your own: `python -m benchmarks.port *.m`."""

import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import Row, python_time, times
from octcompat.parity.live.launching import find_octave
from octcompat.port import port_script
from octcompat.port.check import run_octave, run_python

NETWORK = Path(__file__).parents[1] / "tests" / "port" / "pairs" / "network.m"


def starts():
    """Seconds to start each language, up to where the clock of a checked run begins."""
    commands = [sys.executable, "-c", "import octcompat._random"], [
        *shlex.split(find_octave()), "--norc", "--no-history", "--quiet", "--eval", "1;",
    ]  # fmt: skip
    return [python_time(lambda one=one: subprocess.run(one, check=True)) for one in commands]


def timed(script, **options):
    """The report, and the seconds of porting, of the port and of Octave. Neither side draws."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        report = port_script(script, folder, **options)
        porting, text = time.perf_counter() - start, report.output.read_text("utf-8")
    ours = run_python(script, {"port.py": text}, timeout=600, draws=False)
    theirs = run_octave(script, timeout=600, encoding=options.get("encoding", "utf-8"))
    return report, porting, ours.seconds, theirs.seconds


def measure(octave):
    python_start, octave_start = starts()
    for exact in (False, True):
        _, porting, ours, theirs = timed(NETWORK, exact=exact)
        name, peers = f"XOR by hand{', --exact' * exact}", {"Octave": theirs + octave_start}
        yield Row("a ported script's process", name, ours + python_start, peers)
        yield Row("octcompat port", name, porting, peers)


def main(scripts):
    (python_start, octave_start), ratios = starts(), []
    print("| script | verdict | plain | porting, s | Octave, s | port beside Octave |")
    print("|---|---|--:|--:|--:|--:|")
    for script in map(Path, scripts):
        report, porting, ours, theirs = timed(script)
        ratios.append((theirs + octave_start) / (ours + python_start))
        plain = f"{report.plain_statements} of {report.statements}"
        cells = script, report.verdict, plain, f"{porting:.1f}", f"{theirs + octave_start:.2f}"
        print("|", " | ".join(map(str, (*cells, times(ratios[-1])))), "|", flush=True)
    print(f"\nmedian {times(statistics.median(ratios))}, lowest {times(min(ratios))}")


if __name__ == "__main__":
    main(sys.argv[1:])

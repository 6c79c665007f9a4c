"""What a run of a script leaves, and running one in Python."""

import json
import os
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import octcompat
from octcompat.core.values import Array, Value, canonical
from octcompat.port.check import child
from octcompat.port.check.scratch import Scratch, scratch_copy

SECONDS_TO_START = 5


@dataclass(frozen=True)
class Failure:
    """Why a script stopped, and where, if that is known."""

    message: str
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.line else self.file
        return f"{place}: {self.message}" if place else self.message


@dataclass(frozen=True)
class Run:
    """What a script printed, and its final variables.

    A table or a model is a struct of its contents, and a function or figure inside a value is
    `...`. `seconds` leaves out the start of the process. `escaped` says what the script was
    stopped from doing outside its folder.
    """

    printed: str = ""
    variables: dict[str, Value] = field(default_factory=dict)
    failure: Failure | None = None
    seconds: float = 0.0
    kept: object = None
    escaped: str | None = None


def run_python(
    script: Path, sources: Mapping[str, str], *, timeout: float, keep: str | None = None,
    draws: bool = True, matlab: bool = False, samples: bool = False,
) -> Run:  # fmt: skip
    """Run the first of `sources` in a fresh process, in a scratch copy of `script`'s folder.

    The others are modules for it to import. The variable that `keep` names comes back as `kept`,
    however the program ends. With `samples` in place of `draws`, each of its calls of pyplot is
    made the first few times only.
    """
    with scratch_copy(script, "\n".join(sources.values())) as scratch:
        for name, text in sources.items():
            scratch.write(name, text)
        job = [str(scratch.root), list(sources), timeout, keep, draws, matlab, samples]
        # The process must find this octcompat, from another folder.
        paths = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
        settings = {"MPLBACKEND": "Agg", "OCTCOMPAT_DRAW": str(int(draws))}
        settings["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths))
        home = str(Path(octcompat.__file__).parents[1])
        command = [sys.executable, "-BP", "-Xutf8", child.__file__, home, json.dumps(job)]
        ending = scratch.run(command, timeout + SECONDS_TO_START, settings)
        if not (scratch.root / "result").exists():
            return unfinished(scratch, ending, next(iter(sources)), timeout)
        with (scratch.root / "result").open("rb") as file:
            variables, failure, seconds, kept, escaped = pickle.load(file)
        return Run(
            scratch.read("printed"),
            settled(variables),
            failure and Failure(scratch.restored(failure[0]), *failure[1:]),
            seconds,
            pickle.loads(kept),
            escaped and scratch.restored(escaped),
        )


def unfinished(scratch: Scratch, ending: str, name: str, timeout: float) -> Run:
    failure = Failure(ending or child.TOO_SLOW.format(timeout), name)
    return Run(scratch.read("printed"), failure=failure, seconds=0 if ending else timeout)


def is_made_up(x: Array) -> Array:
    """Which elements came from a figure that Octave skipped."""
    bits = x.view(np.uint64) if x.dtype == float else np.zeros(x.shape, np.uint64)
    return np.asarray(bits << 1 == 2 * child.MADE_UP)  # of either sign


def settled(variables: Mapping[str, Value]) -> dict[str, Value]:
    """The variables that are data, and not a function, a figure or what `tic` returned."""
    found = {name: canonical(x) for name, x in variables.items() if x is not ...}
    ticks = range(int(child.EPOCH * 1e6), 2**52, 10**6)
    return {name: x for name, x in found.items() if type(x) is not np.uint64 or int(x) not in ticks}

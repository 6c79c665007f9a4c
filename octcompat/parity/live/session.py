"""A live Octave, reached through oct2py."""

import json
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from octcompat._octave.errors import OctaveError
from octcompat._random import Stream
from octcompat.io._values import decode
from octcompat.parity.convert import cell, to_octave, to_python, to_record
from octcompat.parity.live.launching import Bridge, check_versions, checked_command, find_octave
from octcompat.parity.live.random_state import RandomState, read_state, write_state
from octcompat.parity.values import Value, from_json, to_json

_START_SECONDS = 120
_SET_UP = """
page_screen_output (false);
octave = version (); statistics = "";
try, pkg load statistics; statistics = ver ("statistics").Version; end
"""


@dataclass(frozen=True)
class Job:
    """Octave code to run in an empty workspace, with named inputs and outputs.

    `setup` runs first, unobserved. Then `seed`, if given, seeds `rand` and `randn`: as `rng(seed)`
    does, or as `rand('seed', seed)` does if `legacy` is set. It may also be a whole state.
    """

    code: str
    inputs: Mapping[str, object] = field(default_factory=dict)
    outputs: Sequence[str] = ()
    seed: float | RandomState | None = None
    legacy: bool = False
    setup: str = ""

    def to_octave(self, keep_objects: bool = False) -> Value:
        for name in (*self.inputs, *self.outputs):
            if not (name.isidentifier() and name.isascii()):
                raise ValueError(f"octcompat.parity: {name!r} is not an Octave variable name.")
        return to_octave({**vars(self), "outputs": cell(*self.outputs), "keep": keep_objects})


@dataclass(frozen=True)
class Outcome:
    """What a job did. `next_draws` holds the next `rand` and `randn` after a seeded job."""

    values: Mapping[str, Value]
    error: str | None
    printed: str
    warning: str
    next_draws: Value
    seconds: float = 0.0

    @classmethod
    def from_octave(cls, reply: Value) -> Self:
        return to_record(cls, reply)


class Octave:
    """A session of the real Octave, with the statistics package loaded.

    Values cross as data, by the package's conventions. Octave works in Python's current folder.

    Parameters
    ----------
    executable
        Octave's command. By default `OCTAVE_EXECUTABLE`, else the one that scripts/install-octave
        set up, else the one on PATH.
    timeout
        Seconds after which a call is ended with `TimeoutError`. None waits for ever.

    Attributes
    ----------
    versions
        The versions of Octave and of its statistics package.

    Raises
    ------
    OctaveUnavailable
        If Octave or oct2py is missing, or Octave or its statistics package is too old.
    """

    def __init__(self, executable: str | None = None, *, timeout: float | None = 600) -> None:
        self.executable = checked_command(os.fspath(executable)) if executable else find_octave()
        self.timeout = timeout
        self.versions: dict[str, str] = {}
        self._bridge: Bridge | None = None
        self._lock = threading.RLock()
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End this session's Octave, and no other."""
        if self._bridge is not None:
            self._bridge.close()

    def run(
        self,
        code: str,
        inputs: Mapping[str, object] | None = None,
        outputs: str | Sequence[str] = (),
        *,
        seed: float | None = None,
    ) -> Any:
        """Run code in an empty workspace that holds `inputs`, after `rng(seed)` if one is given.

        Returns the variable that `outputs` names, or a tuple for a sequence of names. What the code
        prints goes to standard output, and an error becomes an `OctaveError` with Octave's text.
        """
        names = [outputs] if isinstance(outputs, str) else outputs
        (outcome,) = self.run_jobs([Job(code, inputs or {}, names, seed)], keep_objects=True)
        print(outcome.printed, end="")
        if outcome.error is not None:
            raise OctaveError(outcome.error)
        results = tuple(to_python(outcome.values[name]) for name in names)
        return results[0] if isinstance(outputs, str) else results

    def call(self, name: str, /, *args: object, nargout: int = 1, **options: object) -> Any:
        """Call an Octave function. Keywords follow the arguments as `'Name', value` pairs."""
        job = call_job(name, args, options, nargout)
        results = self.run(job.code, job.inputs, job.outputs)
        return results if nargout > 1 else next(iter(results), None)

    def push_random_state(self, stream: Stream | None = None) -> None:
        """Put Octave's `rand` and `randn` where `stream`, or the global stream, stands."""
        self.run("octcompat_random_state (state);", {"state": read_state(stream)})

    def pull_random_state(self, stream: Stream | None = None) -> None:
        """Put `stream`, or the global stream, where Octave's `rand` and `randn` stand."""
        write_state(self.run("state = octcompat_random_state ();", outputs="state"), stream)

    def run_jobs(self, jobs: Sequence[Job], *, keep_objects: bool = False) -> list[Outcome]:
        """Run many jobs in one exchange. An error in one is reported in its outcome."""
        if not jobs:
            return []
        batch = cell(*(job.to_octave(keep_objects) for job in jobs))
        with self._lock:
            bridge = self._bridge if self._bridge and self._bridge.is_open else self._start()
            scratch = os.path.join(bridge.scratch_folder, "printed")
            request = to_octave({"folder": os.getcwd(), "scratch": scratch, "jobs": batch})
            reply = bridge.exchange(json.dumps(to_json(request)).encode(), self.timeout)
        nodes = json.loads(decode(reply))
        return [Outcome.from_octave(from_json(node)) for node in nodes]

    def _start(self) -> Bridge:
        self._bridge = bridge = Bridge(self.executable)
        timeout, self.timeout = self.timeout, _START_SECONDS  # the caller's is for calls
        try:
            octave, statistics = self.run(_SET_UP, outputs=["octave", "statistics"])
            self.versions = {"Octave": octave, "statistics": statistics}
            check_versions(self.executable, self.versions)
        except BaseException:
            self.close()
            raise
        finally:
            self.timeout = timeout
        return bridge


def call_job(name: str, args: Sequence[object], options: Mapping[str, object], nargout: int) -> Job:
    """The job for one call, whose name and arguments travel as data."""
    outputs = [f"out{number}" for number in range(1, nargout + 1)]
    targets = f"[{', '.join(outputs)}] = " if outputs else ""
    arguments = cell(*args, *(part for pair in options.items() for part in pair))
    return Job(f"{targets}feval (name, args{{:}});", {"name": name, "args": arguments}, outputs)

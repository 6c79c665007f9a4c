"""Running a script in the real Octave and recording its calls."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Self

import numpy as np

from octcompat import core
from octcompat.io._values import decode
from octcompat.parity import libm
from octcompat.parity.calls import Call, counterpart
from octcompat.parity.convert import to_octave, to_python, to_record
from octcompat.parity.live.launching import MFILES, OctaveCrash
from octcompat.parity.live.session import Job, Octave
from octcompat.parity.scripts.recording import Recording
from octcompat.parity.scripts.shadows import (
    CORE_FUNCTIONS,
    FIGURES,
    FUNCTIONS,
    RANDOM_FUNCTIONS,
    write_shadows,
)
from octcompat.parity.values import Value, from_json

RANDOM_CALLS_PER_LINE = 1000
CORE_CALLS_PER_LINE = 10
_LIMITS = {
    **dict.fromkeys((*RANDOM_FUNCTIONS, "normrnd", "unifrnd"), RANDOM_CALLS_PER_LINE),
    **dict.fromkeys(CORE_FUNCTIONS, CORE_CALLS_PER_LINE),
}

_PREPARE = """
if (isempty (octcompat_recorder ("setup")))
  folders = cellfun (@(package) {package.dir}, pkg ("list"));
  setup.libraries = [folders, {fullfile(OCTAVE_HOME (), "share", "octave"), mfiles}];
  octcompat_recorder ("prepare", setup);
  warning ("off", "Octave:shadowed-function");
  addpath (setup.folder);
  if (exist ("_make_figures"))  % oct2py's own "input" would come before the stand-in
    rmpath (fileparts (which ("_make_figures")));
  end
  pause ("off");
  builtin ("set", 0, "defaultfigurevisible", "off");
end
addpath (script_folder, "-end");
"""
_RUN = "octcompat_run_script (script__);"
_PACKAGE_FUNCTIONS = """
installed = pkg ("list", "statistics"){1};
files = {};
for root = {installed.dir, installed.archprefix}
  files = [files; glob(fullfile (root{1}, {"*.m", "*/*.m", "*/*.oct"}))];
end
"""
NOT_CODE = re.compile(
    r"""
      ^[ \t]*[%#]\{[ \t]*$ .*? (?:^[ \t]*[%#]\}[ \t]*$|\Z)    # a block comment
    | (?:[%#]|\.\.\.) [^\n]*                                  # a comment
    | " (?:[^"\\\n]|\\.)* "
    | (?<![\w)\]}.']) ' (?:[^'\n]|'')* '                      # elsewhere a quote transposes
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_DEFINITION = re.compile(
    r"""
      (?<![\w.]) \w+ (?=[ \t]*=(?!=))         # x = ...
    | \[ [\w\s,~]* \] (?=[ \t]*=(?!=))        # [x, y] = ...
    | @[ \t]*\( [\w\s,~]* \)                  # @(x, y)
    | ^[ \t]*(?:function|load)\b [^\n;]*      # a function with its parameters; load as a command
    """,
    re.MULTILINE | re.VERBOSE,
)


class Recorder:
    """An Octave of its own in which scripts are recorded, one after another."""

    def __init__(self, executable: str | None = None, *, timeout: float | None = 600) -> None:
        with contextlib.ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
            self.octave = stack.enter_context(Octave(executable, timeout=timeout))
            self._libm, self._fuses = libm.probe_octave(self.octave), libm.fuses(self.octave)
            files = self.octave.run(_PACKAGE_FUNCTIONS, outputs="files")
            self.package_files = {Path(file).stem: str(file) for file in files}
            (self._folder / "shadows").mkdir()
            write_shadows(self.octave, self._folder / "shadows")
            self._open = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._open.close()

    def record(self, script: str | os.PathLike[str]) -> Recording:
        """Run a script in the current folder, as `octave script.m` would."""
        script = Path(script).resolve(strict=True)
        log, printed = self._folder / "log", self._folder / "printed"
        log.write_bytes(b"")
        setup = {
            "folder": str(self._folder / "shadows"),
            "log": str(log),
            "printed": str(printed),
            "limits": _LIMITS,
        }
        inputs = {
            "setup": setup,
            "mfiles": str(MFILES),
            "script_folder": str(script.parent),
            "script__": str(script),
        }
        try:
            error = self.octave.run_jobs([Job(_RUN, inputs, setup=_PREPARE)])[0].error
        except (OctaveCrash, TimeoutError) as ending:
            error = str(ending)
        with log.open("rb") as lines:  # a crash may cut the last line short
            logged = [from_json(json.loads(decode(x))) for x in lines if x.endswith(b"\n")]
        events = [(to_python(event["event"]), event) for event in logged]
        for kind, event in events:
            if kind == "exiting":
                status = [to_python(arg) for arg in event["args"].items if arg.kind != "char"]
                error = f"it exited with status {status[0]:g}" if np.any(status) else None
            elif kind == "failed":
                error = f"{_place(event, script)}: {to_python(event['message'])}"
        return Recording(
            script.name,
            tuple(_calls(events, printed, script)),
            error,
            lacking_functions(script, self.package_files),
            tuple(dict.fromkeys(_notes(events, script))),
            self.octave.versions,
            self._libm,
            self._fuses,
            unchecked_functions(script),
        )


def _file(event: Value, script: Path) -> str:
    file = Path(to_python(event["file"]))
    return (
        file.relative_to(script.parent).as_posix() if script.parent in file.parents else file.name
    )


def _place(event: Value, script: Path) -> str:
    line = int(to_python(event["line"]))  # 0 for a syntax error, whose text gives its own
    return _file(event, script) + (f", line {line}" if line else "")


def _calls(events: Iterable[tuple[str, Value]], printed: Path, script: Path) -> list[Call]:
    """A call is logged as it starts and again as it ends, unless Octave ends first."""
    output = printed.read_bytes() if printed.exists() else b""
    calls: list[dict[str, object]] = []
    for kind, event in events:
        if kind == "call":
            calls.append({**(event.fields or {}), "file": _file(event, script), "crashed": True})
        elif kind == "result":
            start, end = map(int, to_python(event["span"]))
            text = decode(output[start:end]) + to_python(event["shown"])
            content = event["content"] if event["content"].size else calls[-1]["content"]
            calls[-1].update(event.fields or {}, crashed=False, printed=text, content=content)
    return [to_record(Call, to_octave(call)) for call in calls]


def _notes(events: Iterable[tuple[str, Value]], script: Path) -> Iterable[str]:
    for name in (*FUNCTIONS, *CORE_FUNCTIONS) if script.parent != Path.cwd().resolve() else ():
        if script.with_name(f"{name}.m").exists():
            yield f"{name}.m beside the script was not used. To use it, run from that folder."
    for kind, event in events:
        if kind == "figures":
            yield (
                "This Octave has no graphics toolkit, so the script's figures were skipped, and "
                "what it read back from them was made up."
            )
        elif kind == "call" and event["left_out"].size:
            names = ", ".join(f"'{name}'" for name in to_python(event["left_out"]))
            yield (
                f"{_place(event, script)}: Octave ran {to_python(event['name'])} without {names}, "
                "which it refuses. As given, that changes no bit."
            )
        elif kind == "limit":
            name = to_python(event["name"])
            what = f"of {name}" if name in CORE_FUNCTIONS else "for random numbers"
            place = _place(event, script)
            yield f"{place}: only the first {_LIMITS[name]} calls {what} were recorded."


def lacking_functions(script: Path, package_functions: Collection[str]) -> tuple[str, ...]:
    """The package's functions that octcompat lacks, named by the script or its function files."""
    unmet = _called(script).intersection(package_functions).difference(FIGURES, core.FUNCTIONS)
    return tuple(sorted(name for name in unmet if counterpart(name) is None))


def unchecked_functions(script: Path) -> tuple[str, ...]:
    """The functions of `core` that the script names and a recording does not see."""
    unseen = _called(script).intersection(core.FUNCTIONS).difference(CORE_FUNCTIONS)
    return tuple(sorted(name for name in unseen if counterpart(name) is None))


def _called(script: Path) -> set[str]:
    """The names that a script and its function files use, and do not define."""
    own_files = {path.stem: path for path in script.parent.glob("*.m")}
    waiting, used = [script], set[str]()
    while waiting:
        # Names are ASCII, so any one-byte encoding finds them.
        code = NOT_CODE.sub(" ", waiting.pop().read_text("latin-1"))
        defined = _NAME.findall(" ".join(_DEFINITION.findall(code)))
        new = set(_NAME.findall(code)) - set(defined) - used
        used |= new
        waiting += [own_files[name] for name in new if name in own_files]
    return used.difference(own_files)

"""Many scripts in one exchange with Octave, and each emitted form of a script in this process.

The plain form is the first that the emitter writes. `trials` would replace a wrong one, and so hide
the emitter's faults.
"""

import contextlib
import io
import re
import tempfile
import traceback
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import octcompat as oc
from octcompat import core
from octcompat.core import values
from octcompat.core.environment import from_exact
from octcompat.port.check import Run, compare
from octcompat.port.emit.context import Level
from octcompat.port.emit.modules import Emitter
from octcompat.port.program import Program
from octcompat.port.sources import SearchPath
from octcompat.port.syntax import tree
from octcompat.port.trials import guarded
from tests.octave_parity import core_calls

# A handle cannot be saved, so it becomes this text.
HANDLE = "a function"
_RUNNER = f"""
function made = run__ (parts)
  rng (1);
  printed = evalc ("made = workspace (parts);");
  made.printed = printed;
end
function made__ = workspace (parts__)
  try
    for k__ = 1:numel (parts__)
      eval (parts__{{k__}});
    end
  catch
    made__ = struct ("error", lasterr (), "stop", k__, "variables", struct ());
    return;
  end
  made__ = struct ("error", "", "stop", 0, "variables", struct ());
  for name__ = who ()(:)'
    if (isempty (regexp (name__{{1}}, "^ans$|__$")))
      made__.variables.(name__{{1}}) = data (eval (name__{{1}}));
    end
  end
end
function x = data (x)
  if (is_function_handle (x) || isobject (x))
    x = "{HANDLE}";
  elseif (iscell (x))
    x = cellfun (@data, x, "UniformOutput", false);
  elseif (isstruct (x) && isscalar (x))
    x = structfun (@data, x, "UniformOutput", false);
  elseif (isnumeric (x))
    x = full (x);
  end
end
"""


@dataclass
class Outcome:
    printed: str
    variables: dict
    error: str = ""


def in_octave(octave, code, given, files=()):
    """What some code leaves in `found`. It may call `run__` on a cell of pieces of a script."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write(folder, {"run__.m": _RUNNER, **dict(files)})
        core.save("given.bin", {"given": given}, format="binary")
        octave.run(f"""
            load given.bin; home = pwd (); addpath (home);
            warnings = warning (); warning ("off", "all");
            unwind_protect
              {code}
            unwind_protect_cleanup
              cd (home); rmpath (home); warning (warnings); format; clear -global
            end_unwind_protect
            save -binary found.bin found""")
        return from_exact(oc.load("found.bin", squeeze=False)).found


def outcome_of(made):
    return Outcome(str(made.printed), vars(made.variables), str(made.error))


def write(folder, files):
    for name, text in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def executed(text):
    """The outcome of a Python program, with every name that it leaves."""
    names, error = {"__name__": "__main__", "__file__": "main.py"}, ""
    oc.rng(1, dialect="octave")
    with (
        contextlib.redirect_stdout(io.StringIO()) as printed,
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            exec(compile(text, "main.py", "exec"), names)
        except SystemExit:
            pass
        except Exception as failure:
            frames = traceback.extract_tb(failure.__traceback__)
            line = [frame.lineno for frame in frames if frame.filename == "main.py"][-1]
            error = f"{type(failure).__name__}: {failure}, at {text.split(chr(10))[line - 1]}"
        finally:
            core.format()
    return Outcome(printed.getvalue(), names, error)


@dataclass
class Form:
    """A script as Python. `names` gives Python's name for each variable that is left at its end."""

    text: str
    names: dict
    gaps: list
    counters: set
    is_plain: bool

    def faults(self, expected, ours=None):
        """How a run differs from Octave's. A general form must keep sizes, classes and bits."""
        ours = ours or executed(self.text)
        if bool(ours.error) != bool(expected.error):
            return [f"error: Python {ours.error!r}, Octave {expected.error!r}"]
        found = []
        for name, theirs in expected.variables.items():
            if name in self.counters and not values.array(theirs).size:
                continue  # a loop with no turn empties it, which shows only if it is read
            own = eval(self.names[name], ours.variables) if self._has(ours, name) else ...
            if own is ... or not self._is_like(_data(own), theirs):
                found.append(f"{name} is {own!r}, not {core_calls.describe(theirs)}")
        if _unsigned(ours.printed) != _unsigned(expected.printed):
            found.append(f"printed {ours.printed!r}, not {expected.printed!r}")
        return found

    def _has(self, ours, name):
        return self.names.get(name, "").partition(".")[0] in ours.variables

    def _is_like(self, ours, theirs):
        if not self.is_plain:
            return core_calls.distance(ours, theirs) <= 1e-3  # the sign of a zero
        runs = (Run(variables={"x": values.canonical(x)}) for x in (theirs, ours))
        classes = {values.class_name(values.array(x)) for x in (theirs, ours)}
        return len(classes) == 1 and compare(*runs).verdict != "different"


def _unsigned(text):
    """Plain Python holds whole numbers as integers, which have no -0."""
    return re.sub(r" *-?(0[0.]*)(?![\d.])", r" \1", text)


def _data(x):
    a = values.array(x)
    if values.is_cell(a):
        return values.cells(list(map(_data, values.elements(a))), a.shape)
    if values.is_struct(a) and a.size == 1:
        return {name: _data(item) for name, item in vars(a.item()).items()}
    return HANDLE if a.dtype.kind == "O" and not values.is_struct(a) else x


@dataclass
class Port:
    """A script in the working folder."""

    file: Path
    answers: dict = field(default_factory=dict)

    def __post_init__(self):
        self.program = Program(SearchPath(self.file.parent, "utf-8"), [self.file], self.answers)

    def watched(self):
        """What a run observes, once it has told what each `eval` and `load` stands for."""
        ours = executed(self.form(is_watching=True).text)
        if not (seen := ours.variables["_seen"]).question:
            return seen
        place = list(self.program.sites)[seen.question[0]].place
        self.answers[place] = None if place in self.answers else seen.question[1]
        self.__post_init__()
        return self.watched()

    def form(self, seen=None, is_watching=False):
        flow, (script,) = self.program.flow, self.program.scripts
        levels = dict.fromkeys(guarded(self.program, seen) if seen else (), Level.GENERAL)
        emitter = Emitter(self.program, seen, levels, is_watching=is_watching)
        text = emitter.modules()[script].text
        emitter.routine = script
        variables = (flow.variables[node] for node in script.walk() if node in flow.variables)
        names = {one.name: emitter.name(one) for one in variables}
        gaps = [(one.place.line, why) for one, found in emitter.gaps.items() for why in found]
        counters = {node.target.name for node in script.walk() if isinstance(node, tree.For)}
        return Form(text, names, gaps, counters, bool(seen))

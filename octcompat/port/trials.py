"""Running the general form, and then finding the plainest form that gives the same results."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from octcompat.plot.figures.handles import FRACTION
from octcompat.port.check import Comparison, Run, compare, run_python
from octcompat.port.check.child import TOO_SLOW
from octcompat.port.emit.context import Level
from octcompat.port.emit.modules import Emitter, Module, importable
from octcompat.port.kinds import Observations
from octcompat.port.program import BuiltIn, Program
from octcompat.port.sources import SearchPath, Source
from octcompat.port.syntax import tree

_NEVER_RUN = ("system", "unix", "dos", "shell_cmd", "popen", "popen2", "exec", "fork")
_TRAINERS = ("fitcnet", "fitrnet", "fcnntrain", "loadmodel")
_SHOWN_HANDLE = re.compile(rf" = -\d+\.{FRACTION * 1000:.0f}\d*$", re.MULTILINE)
_MOST_QUESTIONS = 50
_MOST_REPAIRS = 8
_MOST_DRAWING = 2000  # about milliseconds


@dataclass
class Settings:
    """`call` is the text of a script that calls the one function file."""

    exact: bool = False
    matlab: bool = False
    timeout: float = 600
    encoding: str = "utf-8"
    call: str | None = None
    library: str = ""
    advance: Callable[[int], object] = bool  # told of each run, for a progress bar


@dataclass
class Trial:
    """One script's runs. `refusal` says why it was not run."""

    script: tree.Function
    file: Path
    general: Run | None = None
    seen: Observations = field(default_factory=Observations)
    refusal: str = ""
    stop: tree.Statement | None = None  # where the general run failed
    run: Run | None = None
    stage: int = 0
    repairs: int = 0
    checked: tuple[str, ...] = ()  # the texts that `run` ran
    agrees: bool = False  # with the general run

    @property
    def is_cut_short(self) -> bool:
        """Whether the general run ended for want of time or memory."""
        return bool(self.general and self.general.failure and not self.stop)

    @property
    def draws_much(self) -> bool:
        return self.seen.drawing_cost > _MOST_DRAWING

    @property
    def reads_figures(self) -> bool:
        """Whether it asks for something, such as the limits, that only drawing can tell."""
        return any("reads" in facts for facts in self.seen.drawn.values())


def guarded(program: Program, seen: Observations) -> Iterator[tree.Statement]:
    """What runs under a `try` that caught an error. NumPy does not fail where Octave does."""
    for node in program.sites:
        if not isinstance(node, tree.Try) or node.is_cleanup:
            continue
        if program.sites[node.handler[0]] in seen.reached:
            body = tree.Function(node.place, "", [], [], node.body)
            for routine in (body, *program.used_by(body)):
                inside = routine.walk() if isinstance(routine, tree.Function) else ()
                yield from (one for one in inside if isinstance(one, tree.Statement))


def _comparable(run: Run) -> Run:
    """Without its failure, and with a shown handle, whose number depends on the form, masked."""
    return replace(run, failure=None, printed=_SHOWN_HANDLE.sub(" = handle", run.printed))


class Trials:
    """Ports the scripts of one folder together, since they may share functions."""

    def __init__(self, files: Sequence[Path], settings: Settings) -> None:
        self.files, self.settings = files, settings
        self.answers: dict[tree.Place, str | None] = {}
        self.levels: dict[tree.Statement, Level] = {}
        self._read()

    def _read(self) -> None:
        path = SearchPath(self.files[0].parent.absolute(), self.settings.encoding)
        sources: list[Path | Source] = list(self.files)
        if self.settings.call:
            sources.append(path.example(self.files[0], self.settings.call))
        self.program = Program(path, sources, self.answers)
        files = {script: self.program.sources[script].path for script in self.program.scripts}
        self.trials = [Trial(script, file) for script, file in files.items()]
        self.nodes = list(self.program.sites)

    def statements(self, script: tree.Function) -> list[tree.Statement]:
        """Those of a script and of every function that it calls."""
        called = self.program.used_by(script)
        routines = [script, *(one for one in self.program.functions if one in called)]
        return [node for one in routines for node in one.walk() if isinstance(node, tree.Statement)]

    def _emit(self, seen: Observations | None, is_watching: bool = False) -> None:
        self.emitter = Emitter(
            self.program, seen, self.levels, is_watching=is_watching, is_matlab=self.settings.matlab
        )
        self.modules = self.emitter.modules(self.settings.library, bool(self.settings.call))

    def _run(self, trial: Trial, is_watching: bool = False) -> tuple[Run, tree.Statement | None]:
        """A run of the present form, and the statement at which it failed, if any."""
        name = f"{importable(trial.file.stem, [self.settings.library])}.py"
        modules: dict[str, Module] = {name: self.modules[trial.script]}
        if None in self.modules:
            modules[f"{self.settings.library}.py"] = self.modules[None]
        # A port that takes far longer than its general form has missed the end of a loop.
        patience = 60 + 10 * trial.general.seconds if trial.general else math.inf
        run = run_python(
            trial.file,
            {file: module.text for file, module in modules.items()},
            timeout=min(self.settings.timeout, patience),
            keep="_seen" if is_watching else None,
            draws=(not is_watching or trial.reads_figures) and not trial.draws_much,
            samples=trial.draws_much and not is_watching,
            matlab=self.settings.matlab,
        )
        if not run.failure or run.failure.message.startswith(TOO_SLOW.partition("{")[0]):
            return run, None
        module = modules.get(Path(run.failure.file).name)
        return run, module.statement_at(run.failure.line) if module else None

    def watch(self) -> None:
        """Run each script in general form, again whenever it tells what an `Ask` stands for."""
        for _ in range(_MOST_QUESTIONS):
            self._emit(None, is_watching=True)
            # Those that may ask come first, since an answer makes all runs start again.
            asks = {t.script: any(isinstance(s, tree.Ask) for s in self.statements(t.script))
                    for t in self.trials}  # fmt: skip
            trials = sorted(self.trials, key=lambda trial: not asks[trial.script])
            if not (question := next(filter(None, map(self._watched, trials)), None)):
                return
            ask, answer = self.nodes[question[0]], question[1]
            assert isinstance(ask, tree.Ask)
            is_usable = ask.place not in self.answers and isinstance(answer, str)
            self.answers[ask.place] = answer if is_usable else None
            self._read()
        for trial in self.trials:
            trial.refusal = f"it has over {_MOST_QUESTIONS} computed calls of eval or load."

    def _watched(self, trial: Trial) -> tuple[int, str] | None:
        own = set(self.statements(trial.script))
        if found := [one.place for one in self.program.calls(*_NEVER_RUN) if one in own]:
            trial.refusal = f"it starts another program, at {found[0].file}:{found[0].line}."
            return None
        run, trial.stop = self._run(trial, is_watching=True)
        if run.escaped:
            trial.refusal = f"it would reach outside its folder: {run.escaped}"
            return None
        trial.general = run
        self.settings.advance(not getattr(run.kept, "question", None))
        trial.seen = run.kept if isinstance(run.kept, Observations) else Observations()
        if trial.reads_figures and not (trial.draws_much or trial.seen.question):
            trial.general, trial.stop = self._run(trial, is_watching=True)
        for node in self.program.calls("figure", "gcf"):  # its number depends on what is drawn
            for target in getattr(node, "targets", ()):
                trial.general.variables.pop(getattr(tree.root(target), "name", ""), None)
        return trial.seen.question

    def _observations(self) -> Observations:
        seen = Observations()
        for trial in self.trials:
            seen.update(trial.seen)
        for trial in self.trials:
            if trial.general is None or trial.stage > 4 or trial.is_cut_short:
                nodes = (node for one in self.statements(trial.script) for node in
                         (*one.children(), *self.program.flow.results.get(one, ())))  # fmt: skip
                for node in nodes:
                    for one in [] if isinstance(node, tree.Statement) else node.walk():
                        seen.cases.pop(self.program.sites[one], None)
                self._raise(self.statements(trial.script), Level.GENERAL)
        return seen

    def _raise(self, statements: Iterable[tree.Statement], level: Level) -> bool:
        """Whether any of some statements was below a level, to which all now come."""
        lower = [one for one in statements if self.levels.get(one, Level.PLAIN) < level]
        self.levels |= dict.fromkeys(lower, level)
        return bool(lower)

    def trains(self, trial: Trial) -> bool:
        used = self.program.used_by(trial.script)
        return any(isinstance(one, BuiltIn) and one.name in _TRAINERS for one in used)

    def simplify(self) -> None:
        """Write the plain form, and make it more careful until it agrees with the general one."""
        for trial in self.trials:
            statements = self.statements(trial.script)
            if self.settings.exact or self.trains(trial):
                self._raise(statements, Level.EXACT)
            self._raise(guarded(self.program, trial.seen), Level.GENERAL)
        is_changed = True
        while is_changed:
            self._emit(self._observations())
            is_changed = any([self._is_revised(trial) for trial in self.trials])  # noqa: C419

    def _is_revised(self, trial: Trial) -> bool:
        """Run the present form if it is new, and say whether it has to be written again."""
        texts = tuple(self.modules[key].text for key in (trial.script, None) if key in self.modules)
        if not trial.general or trial.is_cut_short:
            trial.run = trial.general
            return False
        if texts == trial.checked:
            return not trial.agrees and self._escalate(trial, None)
        trial.run, stop = self._run(trial)
        run, trial.checked, trial.agrees, found = trial.run, texts, False, None
        if stop is trial.stop and bool(run.failure) == bool(stop) and not run.escaped:
            found = compare(_comparable(trial.general), _comparable(run))
            trial.agrees = not (found.variables or found.text_line)
        elif stop and trial.repairs < _MOST_REPAIRS and self._raise([stop], Level.GENERAL):
            trial.repairs += 1
            return True
        return not trial.agrees and self._escalate(trial, found)

    def _escalate(self, trial: Trial, found: Comparison | None) -> bool:
        """Take the next step: exact where it matters, then everywhere; then general."""
        statements = self.statements(trial.script)
        needed = self._sources_of(trial, found.variables) if found else []
        steps = [(needed, Level.EXACT), (statements, Level.EXACT), (needed, Level.GENERAL)]
        steps.append((statements, Level.GENERAL))
        while trial.stage < len(steps):
            trial.stage += 1
            if self._raise(*steps[trial.stage - 1]):
                return True
        trial.stage += 1
        return trial.stage == len(steps) + 1

    def _sources_of(self, trial: Trial, names: Sequence[str]) -> list[tree.Statement]:
        """The statements on which some of a script's final variables depend."""
        flow, found = self.program.flow, dict[tree.Statement, None]()
        self.emitter.routine = trial.script
        reads: dict[tree.Statement, list[tree.Node]] = {}
        for node in trial.script.walk():
            if node in flow.owners:
                reads.setdefault(flow.owners[node], []).append(node)
        variables = {
            flow.variables[n] for nodes in reads.values() for n in nodes if n in flow.variables
        }
        waiting = [one for one in variables if self.emitter.name(one) in names]
        met = set(waiting)
        while waiting:
            for owner in {flow.owners[target] for target in waiting.pop().targets} - found.keys():
                found[owner] = None
                for node in reads.get(owner, ()):
                    if isinstance(callee := self.program.callees.get(node), tree.Function):
                        found |= dict.fromkeys(self.statements(callee))
                    elif (variable := flow.variables.get(node)) and variable not in met:
                        met.add(variable)
                        waiting.append(variable)
        return list(found)

"""Porting a file or a folder: the runs, the check against Octave, the report and the files."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from octcompat import core
from octcompat._octave.errors import OctaveError
from octcompat.parity import OctaveUnavailable
from octcompat.port.check import Run, compare, run_octave
from octcompat.port.emit.modules import Module, importable
from octcompat.port.formatter import formatted, require_formatter
from octcompat.port.notebook import as_notebook
from octcompat.port.program import BuiltIn
from octcompat.port.report import Gap, Report
from octcompat.port.sources import SearchPath, example_call, walk
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call
from octcompat.port.trials import Settings, Trial, Trials

_LIBRARY = "functions"
_OPTIMISERS = ("fminunc", "fminsearch", "fminbnd", "fzero", "integral", "quad")
_GENERAL = re.compile(r"\b(core|general|figures)\.\w|NotImplementedError")
_PRINTING = re.compile(r"\s*(print|core\.(f?printf|disp|display|answer|puts|fputs|fdisp))\(")


def port_script(
    script: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    force: bool = False,
    exact: bool = False,
    notebook: bool = False,
    matlab: bool = False,
    call: str | None = None,
    timeout: float = 600,
    encoding: str = "utf-8",
) -> Report:
    """Write a script, with the functions that it calls, as one Python file, and check it.

    This runs the script, in a scratch copy of its folder: as Python, and in Octave if there is one.

    Parameters
    ----------
    script
        The .m file. A function file is written in general form, unless `call` is given.
    output
        The file to write, or a folder for it. By default it goes beside the script.
    force
        Replace a file that exists.
    exact
        Keep Octave's bits throughout, and not only where rounding changes the results.
    notebook
        Write a Jupyter notebook, with cells for each section.
    matlab
        Draw from MATLAB's random streams.
    call
        For a function file, Octave code that calls it on an example, such as `"f (rand (3))"`.
    timeout
        Seconds after which each run is stopped.
    encoding
        That of the .m files.

    Raises
    ------
    OctaveError
        If the script cannot be read or parsed, or the output exists. Nothing is written then.
    """
    file = Path(script)
    if file.suffix.lower() != ".m" or not file.is_file():
        raise OctaveError(f"{file} is not a .m file." if file.exists() else f"There is no {file}.")
    target = _destination(file, Path(output or file.parent), notebook)
    _check_free([target], force)
    settings = Settings(exact, matlab, timeout, encoding)
    with _deep_recursion():
        source = SearchPath(file.parent.absolute(), encoding).source(file)
        if call and source.is_script:
            raise OctaveError(f"{file} is a script, and --call is for a function file.")
        settings.call = call and example_call(source, call)
        return _ported({file: target}, [], None, settings)[0]


def port_folder(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    force: bool = False,
    exact: bool = False,
    notebook: bool = False,
    matlab: bool = False,
    timeout: float = 600,
    encoding: str = "utf-8",
) -> list[Report]:
    """Port every script in a folder and below it, with a progress bar at a terminal.

    The function files of each folder, and those that its scripts find through `addpath`, go into
    one module, `functions.py`. `output` is a folder. The rest is as for `port_script`, but a file
    that cannot be parsed gets a report, and does not stop the others.
    """
    top, reports, jobs = Path(folder), [], []
    with _deep_recursion():
        for parent, _, names in walk(top):
            path, home = SearchPath(Path(parent).absolute(), encoding), Path(output or top)
            home, scripts, functions = home / Path(parent).relative_to(top), {}, []
            for file in (Path(parent, name) for name in sorted(names) if name[-2:].lower() == ".m"):
                try:
                    if path.source(file).is_script:
                        scripts[file] = _destination(file, home, notebook, is_folder=True)
                    else:
                        functions.append(file)
                except (OctaveError, OSError) as error:
                    reports.append(Report(file, failure=str(error)))
            library = home / f"{importable(_LIBRARY, [one.stem for one in scripts])}.py"
            jobs += [(scripts, functions, library)] * bool(scripts or functions)
        if not jobs and not reports:
            raise OctaveError(f"There is no .m file in {top}.")
        _check_free([one for job in jobs for one in (*job[0].values(), job[2])], force)
        total = sum(2 * len(job[0]) or 1 for job in jobs)
        with tqdm(total=total, desc="porting", disable=None, leave=False, unit="run") as bar:
            for scripts, functions, library in jobs:
                settings = Settings(
                    exact, matlab, timeout, encoding, None, library.stem, bar.update
                )
                try:
                    reports += _ported(scripts, functions, library, settings)
                except OctaveError as error:
                    reports += [Report(file, failure=str(error)) for file in scripts or functions]
                bar.update(not scripts)
    return sorted(reports, key=lambda report: report.script)


@contextlib.contextmanager
def _deep_recursion() -> Iterator[None]:
    """Room for the deepest nesting that the parser lets through."""
    require_formatter()
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 5000))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _destination(file: Path, output: Path, notebook: bool, is_folder: bool = False) -> Path:
    suffix = ".ipynb" if notebook else ".py"
    if is_folder or output.is_dir() or not output.suffix:
        return output / f"{importable(file.stem)}{suffix}"
    if (output.suffix != ".py" and output.suffix != ".ipynb") or (
        notebook and output.suffix != suffix
    ):
        raise OctaveError(f"The output must end in {suffix}, and {output} does not.")
    return output


def _check_free(targets: Sequence[Path], force: bool) -> None:
    if found := [str(one) for one in targets if os.path.lexists(one) and not force]:
        raise OctaveError(f"Already there, so kept: {_first_few(found, ', and')}. Use --force.")


def _write(module: Module, target: Path) -> None:
    """A failure leaves the old file whole."""
    text = formatted(module.text)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_text(as_notebook(text) if target.suffix == ".ipynb" else text, "utf-8")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _ported(
    targets: dict[Path, Path], functions: list[Path], library: Path | None, settings: Settings
) -> list[Report]:
    trials = Trials([*targets, *functions], settings)
    trials.watch()
    with ThreadPoolExecutor(1) as pool:  # Octave runs while the plain form is being checked
        stops = set(trials.emitter.gaps)
        originals = [
            pool.submit(_in_octave, trials, one, one.stop in stops) for one in trials.trials
        ]
        try:
            trials.simplify()
            reports = [
                _report(trials, trial, original, file, target)
                for trial, original, (file, target) in zip(
                    trials.trials, originals, targets.items(), strict=False
                )
            ]
        finally:
            pool.shutdown(cancel_futures=True)
    for trial, target in zip(trials.trials, targets.values(), strict=False):
        _write(trials.modules[trial.script], target)
    if None in trials.modules:
        first = next(iter([*targets, *functions]))
        file, target = (first.parent, library) if library else (first, targets[first])
        _write(trials.modules[None], target)
        called = set().union(*(trials.program.used_by(trial.script) for trial in trials.trials))
        unused = [one for one in trials.program.functions if one not in called]
        statements = [x for one in unused for x in one.walk() if isinstance(x, tree.Statement)]
        detail = (
            'functions that no script calls are in general form. To check one, use --call "f (x)".'
        )
        gaps = _gaps(trials, statements)
        reports += [Report(file, target, detail=detail, gaps=gaps)] * bool(gaps or not reports)
    return reports


def _in_octave(trials: Trials, trial: Trial, met_gap: bool) -> Run | str:
    """The original's run, or why there is none."""
    used = [one for one in trials.program.used_by(trial.script) if isinstance(one, BuiltIn)]
    if trial.general is None:
        return f"it was not run, and is in general form, because {trial.refusal}"
    if trial.is_cut_short or met_gap:
        return "the port did not run to its end."
    if trials.settings.matlab and any(one.is_random for one in used):
        return "Octave does not have MATLAB's random streams."
    settings = trials.settings
    try:
        return run_octave(
            trial.file, timeout=settings.timeout, text=settings.call, encoding=settings.encoding,
            statistics=trials.program.loads_statistics(trial.script),
        )  # fmt: skip
    except OctaveUnavailable as error:
        return str(error).partition(" octcompat needs")[0]


def _gaps(trials: Trials, statements: Sequence[tree.Statement]) -> list[Gap]:
    found = (
        Gap(one.place.file, one.place.line, reason)
        for one in statements
        for reason in trials.emitter.gaps.get(one, ())
    )
    return list(dict.fromkeys(found))


def _report(
    trials: Trials, trial: Trial, original: "Future[Run | str]", file: Path, target: Path
) -> Report:
    statements = trials.statements(trial.script)
    if not trials.settings.library:
        statements += [x for f in trials.program.functions for x in trials.statements(f)]
    statements = list(dict.fromkeys(statements))
    report = Report(file, target, gaps=_gaps(trials, statements))
    _count_plain(trials, trial, set(statements), report)
    if trial.general and trial.seen.reached:
        report.unreached = _unreached(trials, trial)
    if (
        trial.run
        and (failure := trial.run.failure)
        and not (report.gaps and "NotImpl" in failure.message)
    ):
        where = f"{trial.stop.place.file}:{trial.stop.place.line}: " if trial.stop else ""
        report.failure = f"{where}{failure.message}"
    report.notes = list(_notes(trials, trial))
    _judge(trials, trial, original.result(), report)
    trials.settings.advance(1)
    return report


def _notes(trials: Trials, trial: Trial) -> Iterator[str]:
    if trial.run and not (trial.agrees or trial.run.failure):
        yield "two runs of the script give different results, so it is in general form."
    elif trial.stage > 2:
        yield "plain NumPy gave other results, so the general form is used where that matters."
    elif trial.stage:
        where = "where that matters" if trial.stage == 1 else "throughout"
        yield f"NumPy's rounding changed the results, so core's exact operations are used {where}."
    used = {one.name for one in trials.program.used_by(trial.script) if isinstance(one, BuiltIn)}
    routines = (trial.script, *trials.program.used_by(trial.script))
    yield from sorted({x for one in routines for x in trials.program.notes.get(one, ())})
    for name in sorted(used.intersection(_OPTIMISERS)):
        yield f"{name} is SciPy's, another algorithm, so its numbers are not Octave's."


def _judge(trials: Trials, trial: Trial, original: Run | str, report: Report) -> None:
    if isinstance(original, str) or trial.run is None:
        report.detail = str(original)
        return
    if original.failure or original.escaped:
        report.detail = f"Octave cannot run the original: {original.failure or original.escaped}"
        return
    flow, emitter = trials.program.flow, trials.emitter
    emitter.routine = trial.script
    targets = [node for node in trial.script.walk() if node in flow.variables]
    variables = [flow.variables[node] for node in targets]
    renamed = {one.name: emitter.name(one) for one in variables if not one.keyword}
    for statement in trials.program.calls("warning"):  # its states are those of Octave's session
        for target in getattr(statement, "targets", ()):
            original.variables.pop(getattr(target, "name", ""), None)
    for node in trial.script.walk():  # a last loop with no turn, whose variable nothing reads
        name = as_call(node.target)[0] if isinstance(node, tree.For) else ""
        if name in original.variables and core.isempty(original.variables[name]):
            del original.variables[name]
    found = compare(original, trial.run, renamed=renamed, lenient=True)
    lines = original.printed.count("\n")
    if not (found.compared or original.printed or trial.run.printed or trial.run.failure):
        report.detail = "both ran to the end, but they print nothing and leave no variables."
        return
    report.verdict = found.verdict
    counts = f"{_counted(found.compared, 'variable')} and {_counted(lines, 'printed line')}"
    report.detail = f"{counts} were compared with Octave's."
    if found.verdict == "different":
        places = [
            flow.owners[one.targets[0]].place for one in variables
            if one.targets and (renamed.get(one.name),) == found.variables[:1]
        ]  # fmt: skip
        where = f" It is assigned at {places[-1].file}:{places[-1].line}." if places else ""
        report.detail = found.cause + where
    elif found.verdict == "rounding":
        names = _first_few(found.rounded, " and")
        report.detail += f" The last digits differ in {names or 'the text'}."


def _first_few(names: Sequence[str], conjunction: str) -> str:
    shown, rest = names[:3], names[3:]
    return ", ".join(shown) + (f"{conjunction} {len(rest)} more" if rest else "")


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _count_plain(trials: Trials, trial: Trial, own: set[tree.Statement], report: Report) -> None:
    texts: dict[tuple[tree.Place, type], list[str]] = {}
    for key in {trial.script, None} & trials.modules.keys():
        for text, statement in trials.modules[key].lines:
            if statement in own and statement and not _PRINTING.match(text):
                texts.setdefault((statement.place, type(statement)), []).append(text)
    report.statements = len(texts)
    report.plain_statements = sum(not _GENERAL.search("".join(one)) for one in texts.values())


def _unreached(trials: Trials, trial: Trial) -> dict[str, list[tuple[int, int]]]:
    found: dict[str, list[tuple[int, int]]] = {}
    is_open = False
    for node in trials.statements(trial.script):
        if isinstance(node, tree.Comment | tree.Branch | tree.Function):
            is_open &= not isinstance(node, tree.Function)
        elif trials.program.sites[node] in trial.seen.reached:
            is_open = False
        elif not isinstance(node, tree.Failure):
            stretches = found.setdefault(node.place.file, [])
            first, last = stretches.pop() if is_open and stretches else (node.place.line, 0)
            stretches.append((first, max(last, node.place.last_line)))
            is_open = True
    return found

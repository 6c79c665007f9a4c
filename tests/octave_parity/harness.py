"""One table of cases drives a live test and a recorded test against the real Octave.

A module tests/octave_parity/test_<area>.py looks like this::

    import octcompat as oc
    from tests.octave_parity.harness import Case, Tolerance, Var, call, parity_tests

    CASES = [
        # A function and its arguments. Keywords that `Case` lacks are 'Name', value pairs.
        call("three outputs", "zscore", np.array([2.0, 4, 9]), nargout=3),
        call("iris", "grp2idx", Var("species"), setup="load fisheriris"),
        call("folds", "cvpartition", 10, KFold=3, seed=7, legacy=True),
        # Any code, with its Python twin.
        Case(
            "holdout",
            "c = cvpartition (species, 'HoldOut', p); a = test (c); b = c.TestSize;",
            lambda species, p: (oc.test(c := oc.cvpartition(species, "HoldOut", p)), c.TestSize),
            outputs="a b",
            inputs={"p": 0.3},
            setup="load fisheriris",
            seed=7,
        ),
    ]
    test_live, test_recorded = parity_tests(__file__, CASES)

After changing the table, write recorded/<area>.xz again and commit it::

    pytest tests/octave_parity/test_<area>.py --record

Inputs. The twin is called with the variables that its parameters name, taken from `inputs` or from
what `setup` leaves in Octave. Those from `setup` are stored in the recording, and arrive as
scalars, 1-D vectors, 2-D matrices, str arrays, Categoricals and DataFrames.
`inputs` reach Octave as data:

    1-D array: column            list of numbers: row         int, int64: double     None: []
    str array: column cellstr    list of str: row cellstr     other list: row cell   dict: struct
    DataFrame: table             Categorical: categorical     cell(1, 2): {1, 2}

Outputs. `outputs` names Octave's variables; the twin returns one value, or a tuple for several.
Compared are bits, shapes (1-D matches a row or a column), classes (int64 matches double), field
order, an object's class name and every public property, printed text, the error (ours must be an
OctaveError that starts with Octave's text) and, in a seeded case, the next `rand` and `randn`.
The twin must leave its inputs unchanged. Both sides run in a temporary folder.

Allowances, each of which needs a reason:

    tolerance=Tolerance(1e-12, "why", only=r"regex of paths")    `only` is optional
    ignore={r"Mdl\\.Foo": "why", "printed": "why", "next draws": "why"}    regexes of paths
    warns=r"regex"    the twin must issue this OctaveWarning; otherwise it may only if Octave warns
    libm=("erfc",)    exact if both C libraries agree on these functions, else within 1e-12
    drifts=True       with `libm`: rounding grows without bound, so skip if the libraries disagree

`parity_tests(..., libm=("exp", "log", "pow"))` names functions that every case depends on.
A recording holds a large array as a digest, which checks its bits, and a sample, which is checked
instead where the C libraries disagree.

For Hypothesis or a one-off, use the `octave` fixture, an `octcompat.parity.Octave`::

    report = compare(oc.zscore(x), octave.call("zscore", x))
    assert report, str(report)
    y, z = octave.run("y = x'; z = rand;", {"x": x}, ["y", "z"], seed=1)

Live tests skip without an Octave, and fail instead if OCTCOMPAT_REQUIRE_OCTAVE=1.
"""

import contextlib
import copy
import dataclasses
import functools
import hashlib
import inspect
import io
import json
import re
import tempfile
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

import octcompat as oc
from octcompat.parity import OctaveCrash, compare, libm
from octcompat.parity.comparison import error_matches
from octcompat.parity.convert import cell, to_octave, to_python
from octcompat.parity.live.random_state import next_draws
from octcompat.parity.live.session import Job, Outcome
from octcompat.parity.scripts.recording import read_archive, write_archive
from octcompat.parity.values import Value, to_json, with_digests

__all__ = ["Case", "Tolerance", "Var", "call", "cell", "parity_tests"]

LIBM_TOLERANCE = 1e-12
LARGEST_RECORDED_ARRAY = 64


@dataclass(frozen=True)
class Tolerance:
    """Accept `|ours - theirs| <= size * (1 + |theirs|)` at the paths that match `only`."""

    size: float
    reason: str
    only: str = ""


@dataclass(frozen=True)
class Var:
    """An argument of `call` that is a variable made by the case's `setup`."""

    name: str


@dataclass(frozen=True)
class Case:
    name: str
    code: str
    twin: Callable
    outputs: str = ""
    inputs: Mapping[str, object] = field(default_factory=dict)
    setup: str = ""
    seed: float | None = None
    legacy: bool = False
    tolerance: Tolerance | None = None
    ignore: Mapping[str, str] = field(default_factory=dict)
    warns: str | None = None
    libm: tuple[str, ...] = ()
    drifts: bool = False

    def __post_init__(self):
        reasons = [*self.ignore.values(), *([self.tolerance.reason] if self.tolerance else [])]
        assert all(reasons), f"{self.name}: an allowance needs a reason"
        assert set(self.libm) <= set(libm.FUNCTIONS), f"{self.name}: unknown libm function"

    @property
    def parameters(self):
        """The twin's parameters, except those that only bind a default."""
        listed = inspect.signature(self.twin).parameters.values()
        return [p.name for p in listed if p.default is p.empty or p.name in self.inputs]

    @property
    def job(self):
        setup = f"rng (0); {self.setup}" if self.setup else ""
        return Job(self.code, self.inputs, self.outputs.split(), self.seed, self.legacy, setup)

    @property
    def setup_job(self):
        """Fetches what the twin needs from `setup`."""
        wanted = [name for name in self.parameters if name not in self.inputs]
        return Job(self.job.setup, self.inputs, wanted) if wanted else None

    @property
    def keeps_arrays(self):
        return bool(self.tolerance or self.libm) and not self.drifts

    @property
    def fingerprint(self):
        parts = [to_json(self.job.to_octave()), self.parameters, self.keeps_arrays]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def call(name, function, /, *args, nargout=1, **keywords):
    """The case of one call to the function of that name, on both sides."""
    own = {part.name for part in dataclasses.fields(Case)}
    settings = {key: value for key, value in keywords.items() if key in own}
    options = {key: value for key, value in keywords.items() if key not in own}
    inputs = {}

    def variable(value):
        if isinstance(value, Var):
            return value.name
        inputs[f"in{len(inputs) + 1}"] = value
        return f"in{len(inputs)}"

    positional = [variable(value) for value in args]
    named = {key: variable(value) for key, value in options.items()}

    def twin(**values):
        pairs = {key: values[source] for key, source in named.items()}
        if nargout > 1:
            pairs["nargout"] = nargout
        return getattr(oc, function)(*(values[source] for source in positional), **pairs)

    twin.__signature__ = inspect.Signature(
        inspect.Parameter(source, inspect.Parameter.KEYWORD_ONLY)
        for source in dict.fromkeys([*positional, *named.values()])
    )
    outputs = [f"out{number}" for number in range(1, nargout + 1)]
    arguments = ", ".join([*positional, *(f"'{key}', {source}" for key, source in named.items())])
    code = f"{'[' + ', '.join(outputs) + '] = ' if outputs else ''}{function} ({arguments});"
    return Case(name, code, twin, " ".join(outputs), inputs, **settings)


def parity_tests(module_file, cases, *, libm=()):
    """The live test and the recorded test for a module's cases."""
    table = Table(Path(module_file), list(cases), libm)
    each_case = pytest.mark.parametrize("case", table.cases, ids=lambda case: case.name)

    @each_case
    def test_live(case, octave):
        table.check(case, table.live(octave))

    @each_case
    def test_recorded(case, request):
        if request.config.getoption("--record"):
            table.record(request.getfixturevalue("octave"))
        table.check(case, table.recorded)

    return test_live, test_recorded


class Table:
    """A module's cases, and Octave's results for them: live, or from the recording."""

    def __init__(self, module, cases, shared_libm=()):
        names = [case.name for case in cases]
        assert len(set(names)) == len(names), "two cases have the same name"
        self.cases, self.shared_libm = cases, shared_libm
        self.path = module.parent / "recorded" / f"{module.stem.removeprefix('test_')}.xz"
        self.advice = f"run: pytest tests/octave_parity/{module.name} --record"
        self._attempt = functools.cache(self._try_run)
        self.record = functools.cache(self._record)

    def live(self, octave):
        results = self._attempt(octave)
        if isinstance(results, Exception):
            raise results
        return results

    def _try_run(self, octave):
        try:
            return self._run(octave)
        except Exception as error:  # kept, so that the batch does not run again for each case
            return error

    def _run(self, octave):
        setups = {case.name: case.setup_job for case in self.cases if case.setup_job}
        jobs = [case.job for case in self.cases] + list(setups.values())
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            try:
                outcomes = octave.run_jobs(jobs)
            except OctaveCrash:
                outcomes = [_run_alone(octave, job) for job in jobs]
        prepared = dict(zip(setups, outcomes[len(self.cases) :], strict=True))
        entries = {}
        for case, outcome in zip(self.cases, outcomes, strict=False):
            setup = prepared.get(case.name)
            if setup and setup.error is not None:
                outcome = replace(outcome, error=f"in the setup: {setup.error}")
            observed = {key: value for key, value in vars(outcome).items() if key != "seconds"}
            entries[case.name] = {
                "fingerprint": case.fingerprint,
                "given": setup.values if setup else {},
                "outcome": observed,
            }
        return to_octave({"libm": libm.probe_octave(octave), "cases": entries})

    def _record(self, octave):
        results, entries = self.live(octave), {}
        for case in self.cases:
            entry = dict(results["cases"][case.name].fields)
            if not case.keeps_arrays:
                entry["outcome"] = with_digests(entry["outcome"], LARGEST_RECORDED_ARRAY)
            entries[case.name] = entry
        self.path.parent.mkdir(exist_ok=True)
        write_archive(self.path, to_octave({"libm": results["libm"], "cases": entries}))

    @functools.cached_property
    def recorded(self):
        if not self.path.exists():
            pytest.fail(f"there is no recording; {self.advice}", pytrace=False)
        return read_archive(self.path)

    def check(self, case, results):
        entries = results["cases"].fields
        left_over = case is self.cases[0] and set(entries) - {case.name for case in self.cases}
        entry = entries.get(case.name)
        if left_over or not entry or to_python(entry["fingerprint"]) != case.fingerprint:
            pytest.fail(f"the recording is stale; {self.advice}", pytrace=False)
        unlike = set(_differing(results["libm"])) & {*case.libm, *self.shared_libm}
        if unlike and case.drifts:
            pytest.skip(f"the two C libraries disagree on {', '.join(sorted(unlike))}")
        theirs = Outcome.from_octave(entry["outcome"])
        if theirs.error and theirs.error.startswith("in the setup: "):
            pytest.fail(theirs.error, pytrace=False)
        given = {name: to_python(value) for name, value in entry["given"].fields.items()}
        faults = _faults(case, {**case.inputs, **given}, theirs, bool(unlike))
        if faults:
            pytest.fail("\n".join([case.code, *faults]), pytrace=False)


def _run_alone(octave, job):
    try:
        return octave.run_jobs([job])[0]
    except OctaveCrash as crash:
        return Outcome({}, str(crash), "", "", to_octave(None))


@functools.cache
def _differing(probe):
    return libm.differing(vars(to_python(probe)))


def _seed(case):
    if case.seed is not None:
        for generator in (oc.rand, oc.randn):
            generator("seed" if case.legacy else "state", case.seed)


def _plain(value):
    return to_python(value) if isinstance(value, Value) else value


def _run_twin(case, arguments):
    """The twin's result, its error, what it printed and the warnings that it gave."""
    result = error = None
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always", oc.OctaveWarning)
        _seed(case)
        try:
            result = case.twin(**arguments)
        except oc.OctaveError as refusal:
            error = str(refusal)
    said = [str(note.message) for note in caught if note.category is oc.OctaveWarning]
    return result, error, printed.getvalue(), said


def _faults(case, variables, theirs, libm_differs):
    originals = {name: _plain(variables[name]) for name in case.parameters}
    arguments = copy.deepcopy(originals)
    result, error, printed, said = _run_twin(case, arguments)
    faults = [
        f"the twin changed its input {name}"
        for name, value in originals.items()
        if to_json(to_octave(value)) != to_json(to_octave(arguments[name]))
    ]
    if case.warns and not any(re.search(case.warns, text) for text in said):
        faults.append(f"no warning matches {case.warns!r}: {said}")
    if said and not (case.warns or theirs.warning):
        faults.append(f"only Python warns: {said}")

    pairs = {"printed": (printed, theirs.printed)}
    if error is None and theirs.error is None:
        names = case.outputs.split()
        results = result if len(names) > 1 else [result] * len(names)
        for name, ours in zip(names, results, strict=True):
            pairs[name] = (ours, theirs.values[name])
    elif error is None or theirs.error is None or not error_matches(error, theirs.error):
        return [*faults, f"error: Python {error!r}, Octave {theirs.error!r}"]
    if case.seed is not None:
        draws = next_draws()
        _seed(case)
        # A refused call draws nothing here, though in Octave it may.
        if error is None or draws != next_draws():
            pairs["next draws"] = (draws, theirs.next_draws)
    for name, pair in pairs.items():
        faults += map(str, _differences(case, name, *pair, libm_differs))
    return faults


def _differences(case, name, ours, theirs, libm_differs):
    def within(size):
        found = compare(ours, theirs, name=name, rtol=size, atol=size).differences
        return [one for one in found if not any(re.match(p, one.path) for p in case.ignore)]

    if name == "next draws":
        return within(0)
    found = within(LIBM_TOLERANCE if libm_differs else 0)
    if tolerance := case.tolerance:
        found = [one for one in found if not re.match(tolerance.only, one.path)]
        found += [one for one in within(tolerance.size) if re.match(tolerance.only, one.path)]
    return found

"""What has no function in Octave: the form of values, `end`, paths, `for` and conditions."""

import pickle
import subprocess
import sys
import threading
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import octcompat as oc
from octcompat import core
from octcompat.core import braces, end
from octcompat.parity import libm
from tests.octave_parity.core_calls import describe, distance

M = np.array([[1.0, 2, 3], [4, 5, 6]])

# Each program in Octave, and the `x` that its translation leaves.
PROGRAMS = {
    "x = M(end, end - 1);": lambda: core.index(M, end, end - 1),
    "x = M(2:end);": lambda: core.index(M, core.colon(2, end)),
    "x = M(:, end:-1:1);": lambda: core.index(M, ":", core.colon(end, -1, 1)),
    "x = M(end / 2, [1 end]);": lambda: core.index(M, end / 2, lambda end: core.horzcat(1, end)),
    "x = M(min (end, 9));": lambda: core.index(M, lambda end: core.min(end, 9)),
    "x = M(end - [1 0]);": lambda: core.index(M, core.minus(end, [1, 0])),
    "x = M(2 * end - 7);": lambda: core.index(M, core.minus(core.mtimes(2, end), 7)),
    "x = M; x(:, end+1) = [7; 8];": lambda: core.assign(M, (":", end + 1), [[7], [8]]),
    "x = M; x(2, :) = 0;": lambda: core.assign(M, (2, ":"), 0),
    "x = M; x(:, 2) = [];": lambda: core.remove(M, (":", 2)),
    "x = 1:3; x(end+1) = 9;": lambda: core.assign(core.colon(1, 3), end + 1, 9),
    "x = M([2 2 1], :);": lambda: core.index(M, np.array([2, 2, 1]), ":"),
    "x = M(:, 1)([2 2 1]);": lambda: core.index(M[:, :1], np.array([2, 2, 1])),
    "x = M(1, :)([3 1]);": lambda: core.index(M[0], np.array([3, 1])),
    "x = M(M > 5);": lambda: core.index(M, M > 5),
    "x = M; x([2 1], :) = M;": lambda: core.assign(M, (np.array([2, 1]), ":"), M),
    "x(3) = true;": lambda: core.assign(None, 3, True),
    "x(2).a = 1;": lambda: core.assign(None, 2, "a", 1),
    "x{2}.a(2) = 1;": lambda: core.assign(None, braces(2), "a", 2, 1),
    "x = {}; x{end+1} = 1; x{end+1} = 2;": lambda: core.assign(
        core.assign([], braces(end + 1), 1), braces(end + 1), 2
    ),
    "x.v = 1:3; x.v(end) = [];": lambda: core.remove({"v": [1, 2, 3]}, "v", end),
    "x = {1, 'a'}; x(1) = [];": lambda: core.remove(core.Cell([1, "a"]), 1),
    "x = {1, []; 'a', {2}};": lambda: core.cell_array([1, None], ["a", core.Cell([2])]),
    "c = {1, 2, 3}; x = [c{2:end}];": lambda: core.horzcat(
        *core.contents(core.Cell([1, 2, 3]), core.colon(2, end))
    ),
    "c = {1; 'ab'}; x = c{end};": lambda: core.content(core.cell_array([1], ["ab"]), end),
    "s = struct ('a', {1, 2}); x = [s.a];": lambda: core.horzcat(
        *core.fields(core.struct("a", core.Cell([1, 2])), "a")
    ),
    "x = {}; for k = M, x{end+1} = k; end": lambda: core.Cell(core.each(M)),
    "x = {}; for k = {1, 'a'}, x{end+1} = k; end": lambda: core.Cell(core.each([1, "a"])),
    "x = {}; for k = 'ab', x{end+1} = k; end": lambda: core.Cell(core.each("ab")),
    "x = {}; for k = zeros (0, 3), x{end+1} = k; end": lambda: core.Cell(
        core.each(np.zeros((0, 3)))
    ),
    "x = []; for c = {[], 0, [1 0], M, 'a'}, x(end+1) = c{1} && 1; end": lambda: [
        float(core.truth(c)) for c in (None, 0, [1, 0], M, "a")
    ],
    "f = @(a, b) a - b; x = f (3, 1);": lambda: core.index(core.minus, 3, 1),
}


def test_programs_leave_what_they_leave_in_octave(octave, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps = "".join(f"clear x; {code}\nfound{{end+1}} = x;\n" for code in PROGRAMS)
    octave.run(f"found = {{}}; {steps} save -binary found.bin found", {"M": M})
    for (code, twin), theirs in zip(PROGRAMS.items(), core.load("found.bin").found, strict=True):
        assert distance(ours := twin(), theirs) == 0, (code, describe(ours), describe(theirs))


def test_a_row_is_1d_a_column_is_not_and_one_by_one_is_a_scalar():
    assert core.index(M, 1, ":").shape == (3,)
    assert core.index(M, ":", 1).shape == (2, 1)
    assert type(core.sum([1, 2])) is type(core.plus([1], [[2]])) is np.float64
    assert core.strsplit("a b") == ["a", "b"]
    assert type(core.numel(M)) is int
    assert_array_equal(M[0, core.find([0, 1, 1]) - 1], [2, 3])


def test_numpys_integers_are_doubles_and_octaves_int64_is_not():
    assert core.rdivide(np.array([5, 7]), 2).tolist() == [2.5, 3.5]
    assert core.rdivide(core.index(core.int64([5, 7]), 1), 2) == 3


def test_what_load_returns_by_default_is_understood():
    cars = oc.load("carsmall")
    assert core.size(cars.Origin).tolist() == [100, 7]
    assert core.strtrim(core.index(cars.Origin, 1, ":")) == "USA"
    assert core.sum(core.strcmp(oc.load("fisheriris").species, "setosa")) == 50
    assert core.field(core.index(oc.StructArray([{"a": 1}, {"a": 2}]), 2), "a") == 2


def test_pandas_columns_are_columns_and_are_not_lent():
    frame = pd.DataFrame({"a": [1.0, 2], "b": [3.0, 5]})
    assert core.mean(frame).tolist() == [1.5, 4]
    assert core.size(frame["a"]).tolist() == [2, 1]
    assert not np.shares_memory(core.transpose(frame["a"]), frame["a"].to_numpy())


def test_assignment_copies_unless_told_to_overwrite():
    x, s = M.copy(), SimpleNamespace(W=core.Cell([M.copy()]))
    core.assign(x, (1, 1), 9), core.assign(x, x > 2, 9), core.assign(s, "W", braces(1), 1, 9)
    assert x.tolist() == s.W[0].tolist() == M.tolist()
    assert core.assign(x, (1, 1), 9, overwrite=True) is x
    assert np.shares_memory(core.assign(x, x > 8, 0, overwrite=True), x)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: core.index(M, slice(0, 2)), "Use core.colon"),
        (lambda: core.index(M, np.array([0, 1]), ":"), r"index \(0,_\): subscripts must be"),
        (lambda: core.assign(M, (1, ":"), None), "To delete, use core.remove"),
        (lambda: core.content([M, M], ":"), "produces 2 values where one is wanted"),
        (lambda: core.truth(np.nan), "NaN to logical"),
        (lambda: core.zeros(1e7), "out of memory"),
        (lambda: core.assign([1], 1e15, 1), "out of memory"),
        (lambda: core.colon(1, 1e15), "out of memory"),
        (lambda: core.sprintf("%999999999d", 1), "at most"),
        (lambda: core.feval("__import__('os')"), "Text is never run"),
        (lambda: core.mean(M, axis=0), "Unknown name 'axis'"),
        (lambda: core.plus(1), "Invalid call to plus"),
        (lambda: core.mtimes(1), "Invalid call to mtimes"),
        (lambda: core.sum(M, nargout=2), "too many outputs"),
        (lambda: core.plus(np.datetime64(1, "s"), 1), "no class"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(oc.OctaveError, match=message):
        call()


def test_unpacking_needs_nargout():
    with pytest.raises(oc.OctaveError, match="Add nargout=2"):
        _, _ = core.max(M[:, :2])


def test_overflow_is_silent_and_numpys_settings_are_left_alone():
    before, found = np.geterr(), []
    with warnings.catch_warnings(action="error"):
        workers = [threading.Thread(target=lambda: found.append(core.rdivide(M, 0))) for _ in "ab"]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    assert np.isinf(found).all()
    assert core.arrayfun(lambda _: np.geterr() == before, 1)


def test_a_singular_system_warns_and_gives_the_shortest_solution():
    with pytest.warns(oc.OctaveWarning, match="singular to machine precision"):
        assert core.mldivide([[1, 1], [1, 1]], [[2], [2]]).ravel() == pytest.approx([1, 1])


def test_functions_can_be_pickled_for_other_processes():
    assert all(pickle.loads(pickle.dumps(f.call)) is f.call for f in core.FUNCTIONS.values())


@pytest.mark.slow
def test_small_work_loads_only_numpy():
    code = """
import sys
import octcompat.core.libm, octcompat.core.sums
assert "octcompat.core.values" not in sys.modules
from octcompat import core
A = core.exp(core.rand(20))
core.mldivide(core.mtimes(A, A), core.transpose(core.std(A))), core.norm(A, "fro"), core.mean(A)
assert not {"numba", "scipy", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


XOR = """
X = [0 0; 0 1; 1 0; 1 1];  y = [0; 1; 1; 0];
sigmoid = @(z) 1 ./ (1 + exp (-z));
W1 = randn (2, 4);  w2 = randn (4, 1);  loss = [];
for epoch = 1:2000
  idx = randperm (4);
  H = sigmoid (X(idx,:) * W1);
  d = sigmoid (H * w2) - y(idx);
  W1 -= 0.5 * X(idx,:)' * ((d * w2') .* H .* (1 - H));
  w2 -= 0.5 * H' * d;
  loss(end+1) = mean (d .^ 2);
end
"""


def xor_losses():
    c = core
    X, y = c.vertcat([0, 0], [0, 1], [1, 0], [1, 1]), c.vertcat(0, 1, 1, 0)

    def sigmoid(z):
        return c.rdivide(1, c.plus(1, c.exp(c.uminus(z))))

    W1, w2, loss = c.randn(2, 4), c.randn(4, 1), None
    for _ in c.each(c.colon(1, 2000)):
        idx = c.randperm(4)
        H = sigmoid(c.mtimes(c.index(X, idx, ":"), W1))
        d = c.minus(sigmoid(c.mtimes(H, w2)), c.index(y, idx))
        back = c.times(c.times(c.mtimes(d, c.ctranspose(w2)), H), c.minus(1, H))
        W1 = c.minus(W1, c.mtimes(c.mtimes(0.5, c.ctranspose(c.index(X, idx, ":"))), back))
        w2 = c.minus(w2, c.mtimes(c.mtimes(0.5, c.ctranspose(H)), d))
        loss = c.assign(loss, end + 1, c.mean(c.power(d, 2)))
    return loss


@pytest.mark.slow
def test_a_network_trained_in_general_form_keeps_every_bit(octave):
    if "exp" in libm.differing(libm.probe_octave(octave)):
        pytest.skip("the two C libraries disagree on exp")
    core.rng(1)
    assert_array_equal(xor_losses(), octave.run(XOR, outputs="loss", seed=1))


def test_lists_and_tables_read_as_in_octave(octave, tmp_path):
    T = pd.DataFrame({"k": pd.Categorical([10, 30, None, 10]), "x": [1, 2, 3, 4]})
    found = {
        "sum ([])": core.sum([]),
        "[[], 1, 2]": core.horzcat([], 1, 2),
        "subsasgn ([], substruct ('()', {1}), 5)": core.assign([], end + 1, 5),
        "std ([1 2 3; 4 5 6], [], 2)": core.std(M, [], 2),
        "strjoin ({})": core.strjoin([]),
        "cellfun (@numel, {})": core.cellfun(core.numel, []),
        "[2^63, 1] / 3": core.rdivide([2**63, 1], 3),
        "[2^63, 2^63] / 3": core.rdivide([2**63, 2**63], 3),
        "sum ([1e30, 1])": core.sum([10**30, 1]),
        "double (categorical ([10; 30; NaN; 10]))": core.double(T["k"]),
        "table ((1:4)', 'VariableNames', {'x'}).x": core.field(T, "x"),
    }
    path = tmp_path / "c.bin"
    octave.run(f"c = {{({'), ('.join(found)})}}; save ('-binary', to, 'c');", {"to": str(path)})
    wanted = core.load(path).c
    assert not [code for code, x in zip(found, wanted, strict=True) if distance(found[code], x)]


def test_no_result_shares_memory_with_a_subclass_or_a_keyword():
    for x in (M.view(np.recarray), pd.Index([1.0, 2]), pd.Series([1.0, 2])):
        assert not np.shares_memory(core.double(x), np.asarray(x))
    assert not np.shares_memory(core.full(x=M), M)

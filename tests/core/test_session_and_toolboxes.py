"""What scripts call and Octave cannot check call by call: solvers, the session, MATLAB's names."""

import datetime
import io
import os
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import octcompat as oc
from octcompat import core, general
from tests.octave_parity.core_calls import without_packages


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rosenbrock(x):
    return (1 - x.flat[0]) ** 2 + 100 * (x.flat[1] - x.flat[0] ** 2) ** 2


@pytest.mark.parametrize("has_gradient", ["on", "off"])
def test_fminunc_fits_unscaled_features_whose_first_steps_overflow(has_gradient):
    from sklearn.linear_model import LogisticRegression

    draws = np.random.default_rng(1)
    scores = draws.uniform(30, 100, (100, 2))
    y = (scores.sum(1) + draws.normal(0, 8, 100) > 125)[:, None] * 1.0
    X = np.column_stack([np.ones(100), scores])

    def cost(theta, nargout=1):
        h = 1 / (1 + np.exp(-X @ theta))
        J = np.mean(-y * np.log(h) - (1 - y) * np.log(1 - h))
        return (J, X.T @ (h - y) / 100) if nargout > 1 else J

    options = core.optimset("GradObj", has_gradient, "MaxIter", 400)
    theta, J, flag = core.fminunc(cost, np.zeros((3, 1)), options, nargout=3)
    best = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(scores, y.ravel())
    assert_allclose(theta, np.c_[best.intercept_, best.coef_].T, 1e-4)
    assert (J, flag) == (cost(theta), 1)


def test_solvers_heed_their_limits():
    for solve in (core.fminunc, core.fminsearch):
        _, _, flag, output = solve(rosenbrock, [-1.2, 1], core.optimset("MaxIter", 3), nargout=4)
        assert (flag, output.iterations) == (0, 3)
        loose = core.optimset("TolX", 0.1, "TolFun", 0.1)
        counts = [solve(rosenbrock, [-1.2, 1], x, nargout=4)[3].funcCount for x in (loose, None)]
        assert counts[0] < counts[1]
    assert core.optimoptions("fminunc", "MaxIterations", 3).MaxIter == 3
    with pytest.raises(oc.OctaveError, match="must return a scalar"):
        core.fminunc(lambda x: x, [1, 2])


def test_solvers_give_matlabs_published_answers():
    x, height = core.fminsearch(rosenbrock, [[-1.2], [1]], nargout=2)
    assert x.shape == (2, 1)
    assert f"{height:.4e}" == "8.1777e-10"
    assert f"{core.fminbnd('sin', 0, 2 * np.pi):.4f}" == "4.7124"
    assert_allclose([core.fzero("sin", 3), core.fzero("cos", [1, 2])], [np.pi, np.pi / 2], 1e-15)
    assert_allclose(core.integral("sin", 0, np.pi), 2, 1e-12)
    assert_allclose(core.quad(lambda x: np.exp(-x * x), -np.inf, np.inf), np.sqrt(np.pi), 1e-12)
    with pytest.raises(oc.OctaveError, match="bracketing"):
        core.fzero("exp", [0, 1])


def test_input_reads_numbers_and_runs_nothing(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("0.5\n[1 2; 3 4]\n'a'\n1+1\nexit()\n"))
    assert core.input("rate? ") == 0.5
    assert_array_equal(core.input(""), [[1, 2], [3, 4]])
    assert (core.input(""), core.input("", "s")) == ("a", "1+1")
    with pytest.raises(oc.OctaveError, match="only a number"):
        core.input("")
    assert (core.input("").shape, core.input("", "s")) == ((0, 0), "")
    assert capsys.readouterr().out == "rate? "


def test_pause_waits_for_enter_only_at_a_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stdin", keys := io.StringIO("\n\n"))
    core.pause()
    assert keys.tell() == 0
    keys.isatty = lambda: True
    for word in ("off", "on"):
        core.pause(word)
        core.pause()
    assert keys.tell() == 1
    start = time.monotonic()
    core.pause(0.02)
    assert time.monotonic() - start >= 0.02


def test_folders():
    assert core.mkdir("data", "a")
    core.cd("data")
    assert core.pwd() == os.getcwd()
    for name in ("b.csv", "a.csv", "c.txt"):
        core.writematrix([1, 2.5], name)
    assert [(x.name, x.bytes) for x in core.dir("*.csv")] == [("a.csv", 6), ("b.csv", 6)]
    core.delete("*.csv")
    assert [x.name for x in core.dir()] == [".", "..", "a", "c.txt"]
    assert (core.isfile("c.txt"), core.isfile("a"), core.isfolder("a")) == (True, False, True)
    assert os.path.dirname(core.tempname()) == core.tempdir()
    assert core.ispc() != core.isunix() >= core.ismac()
    with pytest.raises(oc.OctaveError, match="nowhere"):
        core.cd("nowhere")


def test_the_date():
    assert abs(core.time() - time.time()) < 5
    assert abs(core.now() - 366 - datetime.date.today().toordinal() - 0.5) <= 0.501
    assert core.date() == core.datestr(core.clock(), 1)
    assert core.version() == core.OCTAVE_VERSION() >= "11"


def test_errors_as_values():
    fault = core.MException("a:b", "%d is wrong", 3)
    assert core.getReport(fault) == "error: 3 is wrong"
    with pytest.raises(oc.OctaveError, match="3 is wrong") as first:
        core.throw(fault)
    with pytest.raises(oc.OctaveError) as second:
        core.rethrow(first.value)
    assert (second.value.identifier, core.lasterr()) == ("a:b", "3 is wrong")


def test_a_warnings_state_is_restored():
    before = core.warning("off", "a:b")
    core.warning("a:b", "quiet")
    core.warning(before)
    with pytest.warns(oc.OctaveWarning, match="loud"):
        core.warning("a:b", "loud")


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_scanning_a_file(start, end):
    with open("a.txt", "w", encoding="utf-8", newline=end) as file:
        file.write(f"{start}2\n1 2.5\n3 4\n\n")
    fid = core.fopen("a.txt")
    assert core.fscanf(fid, "%d", 1) == 2
    assert_array_equal(core.fscanf(fid, "%f", [2, np.inf]), [[1, 3], [2.5, 4]])
    assert core.feof(fid)
    core.frewind(fid)
    core.fgetl(fid)
    assert_array_equal(core.textscan(fid, "%f %f")[1], [[2.5], [4]])
    core.fclose(fid)
    assert_array_equal(core.textread("a.txt", "", "headerlines", 1), [[1, 2.5], [3, 4]])
    with pytest.raises(oc.OctaveError, match="does not fit the format at 'x y"):
        core.textscan("x y\n1 2", "%f %f")


def test_a_long_file_is_scanned_whole_or_a_number_at_a_time():
    core.dlmwrite("a.txt", x := np.random.default_rng(1).random(600).round(9), " ")
    fid = core.fopen("a.txt")
    first = [core.fscanf(fid, "%f", 1) for _ in range(100)]
    assert_array_equal([*first, *core.fscanf(fid, "%f").flat], x)
    core.fclose(fid)


def test_a_file_of_digits_in_the_idx_format():
    fid = core.fopen("idx", "w", "b")
    assert core.fwrite(fid, [2051, 3], "int32") == 2
    core.fwrite(fid, [0, 200, 13, 10, 195, 169])
    core.fclose(fid)
    with open("idx", "rb") as file:
        assert file.read() == b"\0\0\x08\x03\0\0\0\x03\0\xc8\r\n\xc3\xa9"
    fid = core.fopen("idx", "rb")
    assert core.fread(fid, 1, "int32", 0, "ieee-be") == 2051
    core.fseek(fid, 4, "cof")
    assert core.ftell(fid) == 8
    pixels = core.fread(fid, [3, np.inf], "*uint8")
    assert (pixels.dtype, pixels.tolist()) == (np.uint8, [[0, 10], [200, 195], [13, 169]])
    core.fclose(fid)


def test_a_workbook_and_an_image():
    import pandas as pd
    from PIL import Image

    pd.DataFrame({"a": [1, 2], "b": [3.5, 4]}).to_excel("a.xlsx", index=False)
    assert_array_equal(core.xlsread("a"), [[1, 3.5], [2, 4]])
    assert_array_equal(core.xlsread("a.xlsx", "B2:B3"), [[3.5], [4]])
    Image.fromarray(pixels := np.arange(24, dtype=np.uint8).reshape(2, 3, 4)).save("a.png")
    assert_array_equal(core.imread("a.png"), pixels[:, :, :3], strict=True)


def test_mvnrnd_draws_what_octave_draws(octave):
    (theirs,) = octave.run("rng (1); x = mvnrnd ([1 2], [2 0.5; 0.5 1], 4);", {}, ["x"])
    core.rng(1)
    assert_allclose(core.mvnrnd([1, 2], [[2, 0.5], [0.5, 1]], 4), theirs, 1e-14)


def test_a_map_does_what_octaves_does(octave, capsys):
    code = """m = containers.Map ({"b", "a"}, [1 2]); n = m; n("c") = 3; remove (m, "b");
        e = containers.Map ("KeyType", "double", "ValueType", "any"); e(2.5) = "x"; e(1) = {};
        said = evalc ("m, e, m('c'), keys (m), e.values (), values (m, {'c'}), m.isKey ('a')");
    """
    with without_packages(octave):
        (said,) = octave.run(code, {}, ["said"])
    m = core.Map(["b", "a"], [1, 2])
    core.assign(m, ("c",), 3)
    core.remove_(m, "b")
    e = core.assign(core.Map("KeyType", "double", "ValueType", "any"), 2.5, "x")
    core.display(m, "m")
    core.display(core.assign(e, 1, core.Cell()), "e")
    found = [core.index(m, "c"), core.keys(m), core.index(core.field(e, "values"))]
    for x in [*found, core.values_(m, ["c"]), core.index(core.field(m, "isKey"), "a")]:
        core.display(x, "ans")
    assert capsys.readouterr().out == said
    assert (core.numel(m), core.field(m, "Count"), core.isKey(m, 1)) == (2, 2, False)
    with pytest.raises(oc.OctaveError, match="key <7> does not exist"):
        core.index(e, 7)
    with pytest.raises(oc.OctaveError, match="key type"):
        core.assign(m, 1, 1)


def test_options_of_delimited_files():
    core.dlmwrite("a.txt", [1, np.pi], "delimiter", "\\t", "precision", 3)
    core.dlmwrite("a.txt", [2, 3], "\t", "-append")
    assert core.fileread("a.txt") == "1\t3.14\n2\t3\n"
    assert_array_equal(core.load("-ascii", "a.txt"), [[1, 3.14], [2, 3]])
    assert_array_equal(general.load("-ascii", "a.txt"), [[1, 3.14], [2, 3]])
    core.csvwrite("a.csv", core.magic(3))
    assert_array_equal(core.csvread("a.csv", 1, 0, [1, 0, 2, 1]), [[3, 5], [4, 9]])


def test_a_scaled_polynomial_is_octaves(octave):
    code = "[p, s, mu] = polyfit (1:5, [2 3 7 9 20], 2); y = [p, s.yf, s.df, s.normr, mu];"
    p, s, mu = core.polyfit(range(1, 6), [2, 3, 7, 9, 20], 2, nargout=3)
    assert_allclose([*p, *s.yf, s.df, s.normr, *mu], octave.run(code, {}, ["y"])[0], 1e-13)


def test_a_map_is_not_saved_as_something_else():
    with pytest.raises(oc.OctaveError):
        core.save("a.mat", {"m": core.Map("a", 1)})


def test_validateattributes():
    core.validateattributes([1, 2], ["numeric"], ["positive", "row"])
    for x, cause in ((-1, "must be positive"), ("a", "of class numeric")):
        with pytest.raises(oc.OctaveError, match=cause):
            core.validateattributes(x, ["numeric"], ["positive"])


def test_mapminmax_scales_rows_and_back():
    y, settings = core.mapminmax(x := [[1, 2, 4], [1, 1, 1], [3, 2, 2], [0, 0, 0]], nargout=2)
    assert_allclose(y[[0, 2]], [[-1, -1 / 3, 1], [1, -1, -1]])
    assert_allclose(core.mapminmax("reverse", y, settings), x)


def test_rands_spreads_the_uniform_stream():
    core.rng(1)
    assert_array_equal(core.rands(2, 3), 2 * oc.rand(2, 3, rng=1) - 1)


N = [-2, 0, 0.5]
MATLABS = [
    (lambda: core.logsig(N), 1 / (1 + np.exp(-np.array(N)))),
    (lambda: core.tansig(N), np.tanh(N)),
    (lambda: core.radbas(N), np.exp([-4, 0, -0.25])),
    (lambda: [core.purelin(N), core.poslin(N)], [N, [0, 0, 0.5]]),
    (lambda: [core.hardlim(N), core.hardlims(N)], [[0, 1, 1], [-1, 1, 1]]),
    (lambda: [core.satlin(N), core.satlins(N)], [[0, 0, 0.5], [-1, 0, 0.5]]),
    (lambda: core.heaviside(N), [0, 0.5, 1]),
    (lambda: core.softmax(np.log([[1, 1], [3, 1]]) + 900), [[0.25, 0.5], [0.75, 0.5]]),
    (lambda: core.compet([[0], [1], [0.5]]), [[0], [1], [0]]),
    (lambda: [core.sumsqr([[1, 2], [np.nan, 3]]), core.mse([1, 3])], [14, 5]),
    (lambda: core.minmax([[0, 1, 2], [-1, -2, -0.5]]), [[0, 2], [-2, -0.5]]),
    (lambda: core.ind2vec([1, 3, 2], 4), np.eye(4)[:, [0, 2, 1]]),
    (lambda: core.vec2ind(core.ind2vec([1, 3, 2, 3])), [1, 3, 2, 3]),
    (lambda: core.mink([3, np.nan, 1, 1], 2, nargout=2), [[1, 1], [3, 4]]),
    (lambda: core.maxk([[3, 0], [np.nan, 2], [5, 1]], 2), [[5, 2], [3, 1]]),
    (lambda: core.dist([[0, 0], [3, 4]], [[0], [0]]), [[0], [5]]),
    (lambda: [core.normr([3, 4]), core.normc([3, -4])], [[0.6, 0.8], [1, -1]]),
    (lambda: core.sortrows([[1, 2], [3, 4]], 2, "descend"), [[3, 4], [1, 2]]),
    (lambda: core.mat2gray([2, 3, 6]), [0, 0.25, 1]),
    (lambda: [core.round(2.567, 2), core.round(-150, -2)], [2.57, -200]),
    (lambda: core.contains(["Ab", "c"], "a", "IgnoreCase", True), [True, False]),
]


@pytest.mark.parametrize(("call", "wanted"), MATLABS)
def test_functions_that_only_matlab_has(call, wanted):
    assert_allclose(call(), wanted, 1e-12)


@pytest.mark.parametrize("style", ["short g", "longG", "short e", "longe"])
def test_formats_with_a_notation(octave, capsys, style):
    numbers = [np.pi * 1000, 0.1, -5, 0, np.nan, 1e-7, 123456789]
    code = f"format {style}; said = evalc ('for x = v, x, disp (x), end; v, m = [v; -v]'); format;"
    (said,) = octave.run(code, {"v": numbers}, ["said"])
    core.format(*style.split())
    for x in numbers:
        core.display(x, "x")
        core.disp(x)
    core.display(numbers, "v")
    core.display(core.vertcat(numbers, core.uminus(numbers)), "m")
    core.format()
    assert capsys.readouterr().out == said

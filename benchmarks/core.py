"""octcompat.core, on 3 x 3, on a million elements, and on the products of a digits network."""

from collections.abc import Iterator

import octcompat as oc
from benchmarks.timing import Row, octave_time, python_time
from octcompat import core

_SETUP = "rng (1); A = rand (n); B = randn (n); v = B(:); b = B(:, 1); k = randperm (n); m = B > 0"
_SETUP += "; r = A(1, :); x = A(1)"
# Octave's code, and ours.
JOBS = {
    "A + B": "core.plus(A, B)",
    "A .* 2": "core.times(A, 2)",
    "A > B": "core.gt(A, B)",
    "A .^ 2": "core.power(A, 2)",
    "A .^ 1.7": "core.power(A, 1.7)",
    "A'": "core.ctranspose(A)",
    "A * B": "core.mtimes(A, B)",
    "A * b": "core.mtimes(A, b)",
    "A \\ b": "core.mldivide(A, b)",
    "[A, B]": "core.horzcat(A, B)",
    "A(k, :)": "core.index(A, k, ':')",
    "A(m)": "core.index(A, m)",
    "C = A; C(m) = 0": "core.assign(A, m, 0)",
    "exp (B)": "core.exp(B)",
    "log (A)": "core.log(A)",
    "tanh (B)": "core.tanh(B)",
    "sqrt (A)": "core.sqrt(A)",
    "abs (B)": "core.abs(B)",
    "round (B)": "core.round(B)",
    "mod (B, 3)": "core.mod(B, 3)",
    "sum (A)": "core.sum(A)",
    "sum (A, 2)": "core.sum(A, 2)",
    "cumsum (A)": "core.cumsum(A)",
    "max (A)": "core.max(A)",
    "[~, i] = max (A, [], 2)": "core.max(A, None, 2, nargout=2)",
    "max (B, 0)": "core.max(B, 0)",
    "any (m)": "core.any(m)",
    "find (m)": "core.find(m)",
    "sort (v)": "core.sort(v)",
    "[~, i] = sort (v)": "core.sort(v, nargout=2)",
    "unique (v)": "core.unique(v)",
    "mean (A)": "core.mean(A)",
    "std (A)": "core.std(A)",
    "median (A)": "core.median(A)",
    "normalize (A)": "core.normalize(A)",
    "cov (A)": "core.cov(A)",
    "norm (v)": "core.norm(v)",
    "dot (v, v)": "core.dot(v, v)",
    "inv (A)": "core.inv(A)",
    "zeros (n, n)": "core.zeros(n, n)",
    "repmat (b, 1, n)": "core.repmat(b, 1, n)",
    "linspace (0, 1, n * n)": "core.linspace(0, 1, n * n)",
    "sprintf ('%g ', v)": "core.sprintf('%g ', v)",
}
# Octave does these without touching the elements.
SMALL_JOBS = {
    "A(2, 3)": "core.index(A, 2, 3)",
    "A(:, 2)": "core.index(A, ':', 2)",
    "n + 0.5": "core.plus(n, 0.5)",
    "size (A, 1)": "core.size(A, 1)",
    "numel (A)": "core.numel(A)",
    "reshape (A, 1, [])": "core.reshape(A, 1, None)",
    "num2str (pi)": "core.num2str(core.pi)",
    # The rest of a small training loop.
    "r * A": "core.mtimes(r, A)",
    "r * b": "core.mtimes(r, b)",
    "b * r": "core.mtimes(b, r)",
    "0.5 * A": "core.mtimes(0.5, A)",
    "1 ./ b": "core.rdivide(1, b)",
    "-b": "core.uminus(b)",
    "b'": "core.ctranspose(b)",
    "x * x": "core.mtimes(x, x)",
    "x ^ 2": "core.mpower(x, 2)",
    "x < 1": "core.lt(x, 1)",
    "exp (x)": "core.exp(x)",
    "k == 2": "core.eq(k, 2)",
    "m .* A": "core.times(m, A)",
    "m & m": "core.and_(m, m)",
    "! m": "core.not_(m)",
    "double (m)": "core.double(m)",
    "sum (b)": "core.sum(b)",
    "sum (m)": "core.sum(m)",
    "mean (b)": "core.mean(b)",
    "[~, i] = max (b)": "core.max(b, nargout=2)",
    "[1, r]": "core.horzcat(1, r)",
    "[1; b]": "core.vertcat(1, b)",
    "[x, x]": "core.horzcat(x, x)",
    "(1:n) + 1": "core.plus(core.colon(1, n), 1)",
    "size (A)": "core.size(A)",
    "[i, j] = size (A)": "core.size(A, nargout=2)",
    "length (r)": "core.length(r)",
    "isempty (r)": "core.isempty(r)",
    "ones (n, 1)": "core.ones(n, 1)",
    "zeros (size (A))": "core.zeros(core.size(A))",
    "rand ()": "core.rand()",
    "rand (n, 1)": "core.rand(n, 1)",
    "randn (n, n)": "core.randn(n, n)",
    "randperm (n)": "core.randperm(n)",
    "floor (x)": "core.floor(x)",
    "sign (b)": "core.sign(b)",
    "sprintf ('%d: %.4f', n, x)": "core.sprintf('%d: %.4f', n, x)",
}
_NETWORK = "rng (1); X = rand (5000, 401); W = rand (25, 401); V = W'; D = rand (5000, 25)"
PRODUCTS = {
    "X * V": "core.mtimes(X, V)",
    "X * W'": "core.mtimes(X, core.ctranspose(W))",
    "D' * X": "core.mtimes(core.ctranspose(D), X)",
    "W * X'": "core.mtimes(W, core.ctranspose(X))",
    "X' * D(:, 1)": "core.mtimes(core.ctranspose(X), core.index(D, ':', 1))",
}


def _rows(octave, jobs, names, setup, size, target) -> Iterator[Row]:
    for code, ours in jobs.items():
        statement = code if " = " in code else f"y = {code}"
        theirs = octave_time(octave, statement, {"n": names["n"]}, setup)
        job = eval(f"lambda: {ours}", names)
        python_time(job)  # a loop may be compiled part of the way through this
        yield Row(f"`{code}`", size, python_time(job), {"Octave": theirs}, {"Octave": target})


def measure(octave) -> Iterator[Row]:
    # The large jobs come first, so that the small ones find their loops compiled.
    for n, jobs, target in ((1000, JOBS, 1), (3, JOBS | SMALL_JOBS, 0.5)):
        oc.rng(1)
        A, B = oc.rand(n), oc.randn(n)
        names = {"core": core, "n": n, "A": A, "B": B, "k": core.randperm(n), "m": B > 0}
        names |= {"v": core.index(B, ":"), "b": core.index(B, ":", 1)}
        names |= {"r": core.index(A, 1, ":"), "x": core.index(A, 1)}
        yield from _rows(octave, jobs, names, _SETUP, f"{n} x {n}", target)
    names |= {"X": oc.rand(5000, 401), "W": (W := oc.rand(25, 401)), "D": oc.rand(5000, 25)}
    yield from _rows(octave, PRODUCTS, names | {"V": W.T.copy("F")}, _NETWORK, "5000 x 401", 1)

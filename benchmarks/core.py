"""octcompat.core, on 3 x 3 and on a million elements."""

from collections.abc import Iterator

import octcompat as oc
from benchmarks.timing import Row, octave_time, python_time
from octcompat import core

_SETUP = "rng (1); A = rand (n); B = randn (n); v = B(:); b = B(:, 1); k = randperm (n); m = B > 0"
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
}


def measure(octave) -> Iterator[Row]:
    # The large jobs come first, so that the small ones find their loops compiled.
    for n, jobs, target in ((1000, JOBS, 1), (3, JOBS | SMALL_JOBS, 0.5)):
        oc.rng(1)
        A, B = oc.rand(n), oc.randn(n)
        names = {"core": core, "n": n, "A": A, "B": B, "k": core.randperm(n), "m": B > 0}
        names |= {"v": core.index(B, ":"), "b": core.index(B, ":", 1)}
        for code, ours in jobs.items():
            statement = code if " = " in code else f"y = {code}"
            theirs = octave_time(octave, statement, {"n": n}, _SETUP)
            job = eval(f"lambda: {ours}", names)
            python_time(job)  # a loop may be compiled part of the way through this
            seconds = python_time(job)
            yield Row(f"`{code}`", f"{n} x {n}", seconds, {"Octave": theirs}, {"Octave": target})

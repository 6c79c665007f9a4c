"""Norms, convolutions and factorisations. The factorisations are LAPACK's, through SciPy."""

import math
import warnings
from types import SimpleNamespace

import numpy as np

from octcompat._engine.effort import plain_or_compiled
from octcompat._octave.errors import OctaveError
from octcompat.core.matrices import inverse, solve
from octcompat.core.operators import minus, mldivide, power, rdivide, times
from octcompat.core.reductions import Along, sum
from octcompat.core.registry import function, row
from octcompat.core.statistics import mean, std
from octcompat.core.sums import column_squares, ordered_sum
from octcompat.core.values import (
    DOUBLE,
    Array,
    Value,
    array,
    cast,
    check_room,
    common_class,
    floats,
    is_vector,
    number,
    numbers,
    read_size,
    text,
    value,
    whole,
)


def _matrix(caller: str, x: Value, *, square: bool = False, finite: bool = False) -> Array:
    a = floats(caller, x)
    if a.ndim > 2 or (square and len(a) != a.shape[1]):
        raise OctaveError(f"{caller}: A must be a {'square' if square else '2-D'} matrix")
    if finite and not np.isfinite(a).all():
        raise OctaveError(f"{caller}: matrix contains Inf or NaN values")
    return a


def _scaled_sums(sizes: Array, p: float, out: Array) -> None:
    """For each row: its largest element, and the sum of the `p`th powers of the ratios to that."""
    one = sizes.dtype.type(1)
    for j in range(len(sizes)):
        scale, total = one - one, one
        for size in sizes[j]:
            size = abs(size)
            if size == scale:
                total += one
            elif size > scale:
                ratio = scale / size
                scale, total = size, total * (ratio * ratio if p == 2 else ratio**p) + one
            elif size != 0:
                ratio = size / scale
                total += ratio * ratio if p == 2 else ratio**p
        out[0, j], out[1, j] = scale, total


def _root_of_squares(a: Array) -> Value:
    """As the reference BLAS has it: a plain sum of each column, scaled only if that must be."""
    a = np.abs(a) if a.dtype.kind == "c" else a
    root = np.sqrt(ordered_sum(column_squares(a)))
    if math.sqrt(np.finfo(a.dtype).tiny) * 2**30 < root < math.inf:
        return root
    exponent = np.frexp(np.abs(a).max())[1]
    return np.ldexp(np.sqrt(ordered_sum(column_squares(np.ldexp(a, -exponent)))), exponent)


def _column_norms(matrix: Array, p: float) -> Array:
    matrix = np.abs(matrix) if matrix.dtype.kind == "c" or p != 2 else matrix
    found: Array
    if p == 1 or p == 0:
        found = ordered_sum(matrix if p else (matrix != 0).astype(matrix.dtype))
    elif math.isinf(p):
        found = matrix.max(0, initial=0) if p > 0 else matrix.min(0, initial=np.inf)
    elif p < 0:
        found = 1 / _column_norms(1 / matrix, -p)
    else:
        out = np.empty((2, matrix.shape[1]), matrix.dtype)
        loop = plain_or_compiled(_scaled_sums, 4e-7 * matrix.size)
        loop(np.ascontiguousarray(matrix.T), matrix.dtype.type(p), out)
        found = out[0] * (np.sqrt(out[1]) if p == 2 else power(out[1], 1 / p))
    return found


@function()
def norm(x: Value, p: Value = 2, opt: Value = None) -> Value:
    """The norm of a vector or matrix. `p` may be `"fro"`; `opt` is `"rows"` or `"columns"`."""
    if (a := array(x)).ndim > 2:
        raise OctaveError("norm: only valid for 2-D arguments")
    if a.dtype.kind not in "fc":
        raise OctaveError("norm: X must be a numeric matrix or vector")
    if isinstance(p, str) and p.lower() in ("rows", "columns", "cols"):
        p, opt = 2 if opt is None else opt, p
    named = {"fro": 2.0, "inf": math.inf, "-inf": -math.inf}
    for word, known in ((p, named), (opt, ("rows", "columns", "cols"))):
        if isinstance(word, str) and word.lower() not in known:
            raise OctaveError(f"norm: unrecognized option: {word}")
    order = named[p.lower()] if isinstance(p, str) else number("norm", p)
    if opt is not None and (opt := text("norm", opt)):
        return (
            _column_norms(a.T, order)[:, None] if opt.lower() == "rows" else _column_norms(a, order)
        )
    if not a.size:
        return a.real.dtype.type(0)
    if order == 2 and (is_vector(a) or isinstance(p, str)):
        return _root_of_squares(a.reshape(-1, 1) if is_vector(a) else a)
    if is_vector(a):
        return _column_norms(a.reshape(-1, 1, order="F"), order)[0]
    if order in (1, math.inf):
        return _column_norms(a if order == 1 else a.T, 1).max()
    if order != 2:
        raise OctaveError("norm: P must be 1, 2, Inf or 'fro' for a matrix")
    return np.linalg.norm(a, 2) if np.isfinite(a).all() else np.abs(a).max()


@function()
def vecnorm(x: Value, p: Value = 2, dim: Value = None) -> Value:
    """The norm of each column, or along a dimension."""
    if array(x).dtype.kind not in "fciu":
        raise OctaveError("vecnorm: A must be numeric")
    if array(p).size != 1 or not number("vecnorm", p) > 0:
        raise OctaveError("vecnorm: P must be positive real scalar or Inf")
    along = Along(
        "vecnorm",
        floats("vecnorm", x),
        [dim],
        invalid="DIM must be a positive integer",
        empty_is_vector=False,
    )
    if (order := number("vecnorm", p)) != 2:
        return along.fold(_column_norms(along.matrix, order))
    roots = np.sqrt(column_squares(np.abs(along.matrix)))
    for j in np.flatnonzero(~((roots > 1e-9) & (roots < np.inf))) if len(along.matrix) else ():
        roots[j] = _root_of_squares(along.matrix[:, j, None])
    return along.fold(roots)


@function()
def trace(x: Value) -> Value:
    """The sum of the diagonal."""
    if (a := numbers("trace", x)).ndim > 2:
        raise OctaveError("trace: only valid on 2-D objects")
    return a[:1, :1] if a.size and is_vector(a) else sum(a.diagonal())


@function()
def kron(x: Value, y: Value, *more: Value) -> Value:
    """The Kronecker product."""
    a, b = _matrix("kron", x), _matrix("kron", y)
    shape = (len(a) * len(b), a.shape[1] * b.shape[1])
    check_room("kron", shape)
    dtype = common_class((a, b))
    result = (cast(a, dtype)[:, None, :, None] * cast(b, dtype)[:, None]).reshape(shape)
    return kron(result, *more) if more else result


@function()
def cross(x: Value, y: Value, dim: Value = None) -> Value:
    """The cross product of vectors of three elements."""
    a, b = numbers("cross", x), numbers("cross", y)
    if dim is None and a.shape == b.shape[::-1] and is_vector(a) and a.shape != b.shape:
        a, b = a.reshape(1, -1), b.reshape(1, -1)
    if 3 not in a.shape:
        raise OctaveError("cross: must have at least one dimension with 3 elements")
    axis = a.shape.index(3) if dim is None else whole("cross", dim) - 1
    if not 0 <= axis < a.ndim or a.shape[axis] != 3:
        raise OctaveError("cross: X and Y must have three elements in dimension DIM")
    if a.shape != b.shape:
        raise OctaveError("cross: X and Y must have the same dimensions")
    (a1, a2), (b1, b2) = ((np.roll(z, -1, axis), np.roll(z, 1, axis)) for z in (a, b))
    return minus(times(a1, b2), times(a2, b1))


def _convolved(a: Array, b: Array, shape: Value) -> Array:
    """Shifted copies of `a` are added, one for each element of `b`, in Octave's order."""
    dtype = common_class((a, b))
    a, b = cast(a, dtype), cast(b, dtype)
    (m, n), (p, q) = a.shape, b.shape
    if n > m:
        return _convolved(a.T, b.T, shape).T
    if shape == "valid":
        rows, columns = (max(i - j + 1, 0) if i and j else 0 for i, j in ((m, p), (n, q)))
        out = np.zeros_like(a, shape=(rows, columns))
        for j, i in np.ndindex(q, p) if out.size else ():
            out += b[i, j] * a[p - 1 - i : m - i, q - 1 - j : n - j]
        return out
    out = np.zeros_like(a, shape=[i + j - 1 if i and j else 0 for i, j in ((m, p), (n, q))])
    for j, i in np.ndindex(q, p) if out.size else ():
        out[i : i + m, q - 1 - j : q - 1 - j + n] += b[i, q - 1 - j] * a
    if shape == "same":
        return out[p // 2 : p // 2 + m, q // 2 : q // 2 + n] if out.size else np.zeros_like(a)
    return out


@function()
def conv2(x: Value, y: Value, *options: Value) -> Value:
    """The convolution of two matrices, or of two vectors and a matrix: full, same or valid."""
    shape = options[-1] if options and isinstance(options[-1], str) else "full"
    if shape not in ("full", "same", "valid"):
        raise OctaveError('conv2: invalid SHAPE type. Use "full", "same" or "valid".')
    a, b = floats("conv2", x), floats("conv2", y)
    if a.ndim > 2 or b.ndim > 2:
        raise OctaveError("conv2: A and B must be 1-D vectors or 2-D matrices")
    if options and not isinstance(options[0], str):
        if not (is_vector(a) and is_vector(b)):
            raise OctaveError("conv2: V1 and V2 arguments must be vectors")
        a, b = _matrix("conv2", options[0]), np.outer(a, b)
    return _convolved(a, b, shape)


@function()
def conv(x: Value, y: Value, shape: Value = "full") -> Value:
    """The convolution of two vectors."""
    a, b = floats("conv", x), floats("conv", y)
    if not (is_vector(a) and is_vector(b)):
        raise OctaveError("conv: both arguments A and B must be vectors")
    if str(shape).lower() not in ("full", "same", "valid"):
        raise OctaveError('conv: SHAPE argument must be "full", "same", or "valid"')
    result = _convolved(a.reshape(-1, 1), b.reshape(-1, 1), shape.lower())
    return (
        result.T if len(b if shape.lower() == "full" and a.size <= b.size else a) == 1 else result
    )


@function(3)
def polyfit(x: Value, y: Value, n: Value, *, nargout: int = 1) -> Value:
    """The least-squares polynomial of degree `n`, highest power first.

    Then a struct of `yf`, `df` and `normr`; and the mean and deviation by which `x` is then scaled.
    """
    points, heights = (
        floats("polyfit", x).ravel("F"),
        floats("polyfit", y).reshape(-1, 1, order="F"),
    )
    if len(points) != len(heights):
        raise OctaveError("polyfit: X and Y must have the same number of points")
    if not 0 <= (degree := whole("polyfit", n)) < len(points):
        raise OctaveError(
            "polyfit: N must be a non-negative integer, less than the number of points"
        )
    mu = np.array([mean(points), std(points)] if nargout > 2 else [0, 1], points.dtype)
    q, r = np.linalg.qr(powers := np.vander((points - mu[0]) / mu[1], degree + 1))
    fitted = powers @ (p := solve(r, q.conj().T @ heights))
    fit = {"yf": value(fitted.T if len(array(y)) == 1 else fitted), "df": len(points) - degree - 1}
    return p.T, SimpleNamespace(**fit, normr=norm(fitted - heights)), mu


@function()
def inv(x: Value) -> Value:
    """The inverse. A singular matrix gives Inf, with a warning."""
    a = _matrix("inv", x, square=True)
    return 1 / a if a.size == 1 and a.dtype.kind == "f" else inverse(a)


@function()
def det(x: Value) -> Value:
    """The determinant."""
    from scipy.linalg import det

    a = _matrix("det", x, square=True)
    return np.array(det(a, check_finite=False), a.dtype)


@function()
def pinv(x: Value, tol: Value = 0) -> Value:
    """The pseudoinverse, ignoring singular values below `tol`."""
    a = _matrix("pinv", x, finite=True)
    u, s, v = np.linalg.svd(a, full_matrices=False)
    kept = s >= (number("pinv", tol) or max(_negligible(a, s), np.finfo(s.dtype).tiny))
    return (v[kept].conj().T / s[kept]) @ u[:, kept].conj().T


def _negligible(a: Array, singular_values: Array) -> float:
    return float(max(a.shape) * singular_values.max(initial=0) * np.finfo(a.dtype).eps)


@function()
def rank(x: Value, tol: Value = None) -> Value:
    """The number of singular values above `tol`."""
    s = np.linalg.svdvals(a := _matrix("rank", x, finite=True))
    return int((s > (_negligible(a, s) if tol is None else number("rank", tol))).sum())


@function(3)
def svd(x: Value, economy: Value = None, *, nargout: int = 1) -> Value:
    """The singular values, or `U`, `S` and `V`. A second argument leaves out the spare columns."""
    from scipy.linalg import svd

    if not np.isfinite(a := _matrix("svd", x)).all():
        raise OctaveError("svd: cannot take SVD of matrix containing Inf or NaN values")
    if nargout < 2:
        return np.linalg.svdvals(a)[:, None]
    is_full = economy is None or (not isinstance(economy, str) and len(a) <= a.shape[1])
    if not a.size:
        u, s, v = np.linalg.svd(a, is_full)
    else:  # Octave's driver, for its signs
        u, s, v = svd(a, is_full, lapack_driver="gesvd")
    middle = np.zeros((u.shape[1], len(v)), s.dtype)
    np.fill_diagonal(middle, s)
    return u, middle, v.conj().T


@function(2)
def eig(x: Value, y: Value = None, *, nargout: int = 1) -> Value:
    """The eigenvalues, or the eigenvectors and a diagonal matrix of the values."""
    from scipy import linalg

    a = _matrix("eig", x, square=True, finite=True)
    form, y = (y, None) if isinstance(y, str) else ("vector" if nargout < 2 else "matrix", y)
    if form not in ("vector", "matrix"):
        raise OctaveError(f'eig: the option "{form}" is not supported here')
    b = None if y is None else _matrix("eig", y, square=True, finite=True)
    if b is not None and b.shape != a.shape:
        raise OctaveError("eig: nonconformant matrices")
    if not a.size:
        return a, a
    is_symmetric = all(z is None or np.array_equal(z, z.conj().T) for z in (a, b))
    if is_symmetric and (b is None or np.linalg.eigvalsh(b)[0] > 0):
        driver: Value = "ev" if b is None else "gv"  # Octave's, for its signs
        values, vectors = linalg.eigh(a, b, lower=False, driver=driver)
    else:
        values, vectors = linalg.eig(a, b)
        if b is not None:
            vectors /= (np.abs(vectors.real) + np.abs(vectors.imag)).max(0)
    values = values[:, None] if form == "vector" else np.diag(values)
    return values if nargout < 2 else (vectors, values)


@function(2)
def chol(x: Value, side: Value = "upper", *, nargout: int = 1) -> Value:
    """The Cholesky factor. A second output is the first order that is not positive, or 0."""
    from scipy.linalg import get_lapack_funcs

    if len(a := _matrix("chol", x)) != a.shape[1]:
        raise OctaveError("chol: requires square matrix")
    if str(side).lower() not in ("upper", "lower"):
        raise OctaveError('chol: optional argument must be one of "vector", "lower", or "upper"')
    if not a.size:
        return a, 0
    factorise: Value = get_lapack_funcs("potrf", (a,))
    factor, failed = factorise(a, lower=side.lower() == "lower")
    if failed and nargout < 2:
        raise OctaveError("chol: input matrix must be positive definite")
    return factor[: failed - 1, : failed - 1] if failed else factor, int(failed)


@function(2)
def qr(x: Value, economy: Value = None, *, nargout: int = 1) -> Value:
    """`R`, or `Q` and `R`. A second argument, 0 or `"econ"`, leaves out the spare columns."""
    if economy is not None and str(economy) not in ("0", "0.0", "econ"):
        raise OctaveError('qr: the second argument must be 0 or "econ"')
    q, r = np.linalg.qr(_matrix("qr", x), "complete" if economy is None else "reduced")
    return r if nargout < 2 else (q, r)


@function(library=True)
def expm(x: Value) -> Value:
    """The matrix exponential."""
    from scipy.linalg import expm

    return expm(_matrix("expm", x, square=True, finite=True))


@function(library=True)
def sqrtm(x: Value) -> Value:
    """The matrix square root."""
    from scipy.linalg import sqrtm

    a = _matrix("sqrtm", x, square=True, finite=True)
    with warnings.catch_warnings(action="ignore"):  # SciPy's, of any singular matrix
        return cast(sqrtm(a), a.dtype) if a.size else a


@function(3, library=True)
def lu(x: Value, *, nargout: int = 1) -> Value:
    """`L`, `U` and the permutation `P`, which with two outputs is in `L`."""
    from scipy.linalg import lu

    p, lower, upper = lu(_matrix("lu", x))
    if nargout < 2:
        raise ValueError("ask for L and U, with nargout=2 or 3")
    return (p @ lower, upper) if nargout == 2 else (lower, upper, p.T.astype(DOUBLE))


@function(library=True)
def null(x: Value) -> Value:
    """An orthonormal basis of the null space."""
    basis = array(svd(x, nargout=3)[2])[:, rank(x) :]
    return np.where(np.abs(basis) < np.finfo(basis.dtype).eps, 0, basis)


@function(library=True)
def cond(x: Value, p: Value = 2) -> Value:
    """The condition number."""
    a = _matrix("cond", x, finite=True)
    order: Value = p if isinstance(p, str) else number("cond", p)
    return np.linalg.cond(a, order).real if a.size else 0


orth = row(
    "orth",
    lambda x: -array(svd(x, nargout=3)[0])[:, : rank(x)],
    "An orthonormal basis of the range.",
)
rcond = row("rcond", lambda x: rdivide(1, cond(x, 1)), "The reciprocal of `cond (x, 1)`.")
linsolve = row("linsolve", lambda a, b: mldivide(a, b), "`a \\ b`.")


@function(3, library=True)
def svds(x: Value, k: Value = 6, *, nargout: int = 1) -> Value:
    """The part of `svd` for the `k` largest singular values."""
    (u, s, v), kept = map(array, svd(x, "econ", nargout=3)), slice(max(whole("svds", k), 0))
    return (
        s.diagonal()[kept, None].copy() if nargout < 2 else (u[:, kept], s[kept, kept], v[:, kept])
    )


@function(2, library=True)
def eigs(x: Value, k: Value = 6, which: Value = "lm", *, nargout: int = 1) -> Value:
    """The part of `eig` for `k` values: the largest or smallest, in magnitude or algebraically."""
    vectors, middle = map(array, eig(x, nargout=2))
    values = middle.diagonal()
    keys = {"lm": -abs(values), "sm": abs(values), "la": -values.real, "sa": values.real}
    kept = np.argsort(keys[text("eigs", which).lower()], kind="stable")[: max(whole("eigs", k), 0)]
    kept = (
        kept[::-1] if which.lower() == "sm" and 2 * len(kept) < len(values) else kept
    )  # as ARPACK's
    return values[kept, None] if nargout < 2 else (vectors[:, kept], np.diag(values[kept]))


@function(library=True)
def toeplitz(column: Value, top: Value = None) -> Value:
    """The matrix with this first column and first row, which is constant along each diagonal."""
    from scipy.linalg import toeplitz

    sides = [numbers("toeplitz", column), numbers("toeplitz", column if top is None else top)]
    if not all(map(is_vector, sides)) or (top is None and sides[0].dtype.kind == "c"):
        raise ValueError("C and R must be vectors, and one alone must be real")
    return toeplitz(sides[0].ravel(), sides[1].ravel())


@function(library=True)
def blkdiag(first: Value, *more: Value) -> Value:
    """Matrices along a diagonal."""
    from scipy.linalg import block_diag

    return block_diag(*(_matrix("blkdiag", x) for x in (first, *more)))


@function()
def magic(order: Value) -> Value:
    """A square of the numbers up to `n ^ 2` whose rows, columns and diagonals have one sum."""
    i, j = np.indices(read_size("magic", [n := max(whole("magic", order), 0)]))
    if n % 2:
        return n * ((i + j + (n + 1) // 2) % n) + (i + 2 * j + 1) % n + 1.0
    if n % 4 == 0:
        return np.where((i + 1) % 4 // 2 == (j + 1) % 4 // 2, n * n - i * n - j, i * n + j + 1.0)
    half, k = n // 2, (n - 2) // 4
    out = (
        np.tile(array(magic(half)), (2, 2))
        + half**2 * np.array([[0, 2], [3, 1]])[i // half, j // half]
    )
    is_swapped = np.where(i % half == k, (j >= 1) & (j <= k), j < k) | (j > n - k)
    return np.where(is_swapped if k else j == 0, np.roll(out, half, 0), out)

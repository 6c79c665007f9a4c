"""The product and the square solve, operation for operation as the reference BLAS and LAPACK."""

import numpy as np

from octcompat._engine import compiled
from octcompat._engine.effort import in_parts, plain_or_compiled, quiet
from octcompat._octave.errors import warn
from octcompat._octave.values import Floats
from octcompat.core.libm import kernel_for
from octcompat.core.sums import ordered_sum
from octcompat.core.values import DOUBLE, Array, check_room

_BLOCK = 2**16  # products held at a time
_PACKED_FROM = 2**18  # products
SMALL_PRODUCT = 1000  # products below which setting up the engine's tiles does not pay


def product(a: Array, b: Array) -> Array:
    """Each element adds its products from first to last."""
    (rows, depth), columns = a.shape, b.shape[1]
    work = rows * depth * columns
    if rows * columns > 2**24:
        check_room("operator *", (rows, columns))
    name = "small_product" if work < SMALL_PRODUCT or rows * columns == 1 else "product"
    is_double = a.dtype == DOUBLE == b.dtype
    if not (is_double and work) or not (multiply := kernel_for(name, 6e-6 + 3e-9 * work)):
        return quiet().run(_plain_product, a, b)
    if not (a.flags.aligned and b.flags.aligned):  # the kernel steps by whole doubles
        a, b = a.copy(), b.copy()
    # The kernel copies `b` and runs its lanes along the result's rows, so `b` should be the smaller
    # unless it is too narrow to fill them.
    is_row_of_many = rows == 1 < columns and b.flags.c_contiguous
    if is_turned := work > 2**14 and (
        8 <= rows < columns or 1 < columns < 8 <= rows or is_row_of_many
    ):
        a, b = b.T, a.T
    result = np.empty((len(a), b.shape[1]))
    if work >= _PACKED_FROM:
        compiled.require("products.multiply_packed")

    def fill(part: slice) -> None:
        if multiply(a[part], b, result[part]) is False:
            raise MemoryError

    in_parts(len(a), fill, b.size if work >= 2**21 else 0)
    return result.T if is_turned else result


def _plain_product(a: Array, b: Array) -> Array:
    if not (a.size and b.size) or a.dtype.kind == "c":
        return a @ b
    step = max(1, _BLOCK // b.size)
    if step >= len(a):
        result: Array = ordered_sum(a.T[:, :, None] * b[:, None, :])
        return result
    return np.concatenate([_plain_product(a[i : i + step], b) for i in range(0, len(a), step)])


def solve(a: Array, b: Array) -> Array:
    """`a \\ b`. Like Octave, it sees when `a` is triangular or may be positive definite."""
    n = len(a)
    if not (a.size and b.size):
        return np.zeros((a.shape[1], b.shape[1]), a.dtype)
    if a.shape[1] == n:
        if a.dtype.kind == "c":
            if not _is_singular(a):
                return np.linalg.solve(a, b)
        else:
            factors, x = np.array(a.T, order="C"), np.array(b.T, order="C")
            solver = plain_or_compiled(_solve, 3e-7 * n * n * (n // 3 + len(x) + 8))
            smallest, largest, is_triangular = solver(a, factors, x)
            # Only a small pivot is worth the cost of a condition number.
            is_sound = smallest > 1e-4 * largest or not _is_singular(a)
            if is_sound or (is_triangular and smallest > 0):
                return x.T
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        return np.full((a.shape[1], b.shape[1]), np.nan, a.dtype)
    shortest: Array = np.linalg.lstsq(a, b, rcond=np.finfo(a.dtype).eps)[0]
    return shortest


def inverse(a: Array) -> Array:
    try:
        result: Array = np.linalg.inv(a)
    except np.linalg.LinAlgError:
        warn("matrix singular to machine precision")
        return np.full(a.shape, np.inf, a.real.dtype)
    # The root of the sum of squares is a quick bound on the condition number.
    if a.size and not abs(np.vdot(a, a) * np.vdot(result, result)) < 1e10:
        _warn_if_singular(1 / np.abs(a).sum(0).max() / np.abs(result).sum(0).max(), a)
    return result


def _is_singular(a: Array) -> bool:
    return bool(np.isfinite(a).all()) and _warn_if_singular(1 / np.linalg.cond(a, 1).real, a)


def _warn_if_singular(reciprocal_condition: float, a: Array) -> bool:
    is_singular = bool(reciprocal_condition <= np.finfo(a.dtype).eps / 2)
    if is_singular:
        warn("matrix singular to machine precision")
    return is_singular


def _solve(a: Floats, f: Floats, x: Floats) -> tuple[float, float, bool]:
    """Overwrite each row of `x` with its solution. `f` starts as the transpose of `a`.

    Returns the sizes of the smallest and the largest pivot, and whether `a` is triangular.
    """
    n, one = len(a), f.dtype.type(1)
    upper = lower = definite = True
    for j in range(n):
        upper, lower = upper and f[j, j] != 0, lower and f[j, j] != 0
        definite = definite and f[j, j] > 0
        for i in range(j if upper or lower or definite else 0):
            upper, lower = upper and f[i, j] == 0, lower and f[j, i] == 0
            definite = definite and f[i, j] == f[j, i] and f[i, j] * f[i, j] < f[i, i] * f[j, j]
    triangular = upper or lower
    definite = definite and not triangular
    for j in range(n if definite else 0):  # Cholesky's factor, column by column
        column = f[j, j:]
        for k in range(j):
            earlier, factor = f[k, j:], f[k, j]
            for i in range(n - j):
                column[i] -= factor * earlier[i]
        if not column[0] > 0:
            definite = False
            for i in range(n * n):
                f[i // n, i % n] = a[i % n, i // n]
            break
        column[0] = np.sqrt(column[0])
        for i in range(1, n - j):
            column[i] *= one / column[0]
    for j in range(0 if triangular or definite else n):  # LU with row exchanges
        for k in range(j):
            column, earlier, factor = f[j, k + 1 :], f[k, k + 1 :], f[j, k]
            for i in range(n - k - 1):
                column[i] -= factor * earlier[i]
        pivot = j
        for i in range(j + 1, n):
            pivot = i if abs(f[j, i]) > abs(f[j, pivot]) else pivot
        for k in range(n):
            f[k, j], f[k, pivot] = f[k, pivot], f[k, j]
        for k in range(len(x)):
            x[k, j], x[k, pivot] = x[k, pivot], x[k, j]
        for i in range(j + 1, n if f[j, j] != 0 else 0):
            f[j, i] *= one / f[j, j]
    for b in x:
        for k in range(0 if upper else n):
            if b[k] != 0:
                b[k] = b[k] / f[k, k] if lower or definite else b[k]
                rest, earlier, factor = b[k + 1 :], f[k, k + 1 :], b[k]
                for i in range(n - k - 1):
                    rest[i] -= factor * earlier[i]
        for k in range(n - 1 if upper or not lower else -1, -1, -1):
            if definite:
                total = b[k]
                for i in range(k + 1, n):
                    total -= f[k, i] * b[i]
                b[k] = total / f[k, k]
            elif b[k] != 0:
                b[k] = factor = b[k] / f[k, k]
                for i in range(k):
                    b[i] -= factor * f[k, i]
    smallest = largest = abs(f[0, 0])
    for k in range(n):
        smallest, largest = min(smallest, abs(f[k, k])), max(largest, abs(f[k, k]))
    return smallest, largest, triangular

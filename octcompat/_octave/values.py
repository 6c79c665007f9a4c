"""Python values seen as Octave sees them.

Each `as_*` function returns None for a value of the wrong kind, so that the caller can raise
Octave's text for that argument. Results may share memory with the input: never write to them.
"""

import math
import sys
from collections.abc import Callable, Iterable, Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.limits import require_memory

if TYPE_CHECKING:
    import pandas as pd

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.str_]

_DOUBLE = np.dtype(np.float64)
WORKING_COPIES = 4  # of a matrix that is trained on: as given, kept, standardised and squared


def is_pandas(value: object, *class_names: str) -> bool:
    """Whether `value` is of one of pandas' named classes, without importing pandas."""
    pandas = sys.modules.get("pandas")
    for name in class_names if pandas else ():  # `any` takes thrice as long
        if isinstance(value, getattr(pandas, name, ())):
            return True
    return False


def is_table(value: object) -> "TypeGuard[pd.DataFrame]":
    return is_pandas(value, "DataFrame")


def as_real_array(value: Any, *, logical: bool = False) -> Floats | None:
    """Real numbers of any shape as float64. Booleans are not numeric unless `logical` is set."""
    if type(value) is np.ndarray and value.dtype is _DOUBLE and value.flags.aligned:
        return value
    kinds = "fiub" if logical else "fiu"
    if type(value) is not np.ndarray:
        if is_pandas(value, "DataFrame", "Series"):
            dtypes = value.dtypes if value.ndim == 2 else [value.dtype]
            if any(dtype.kind not in kinds for dtype in dtypes):
                return None
            value = value.to_numpy(dtype=np.float64, na_value=np.nan)
        elif hasattr(value, "toarray"):  # a SciPy sparse matrix
            size = WORKING_COPIES * 8.0 * math.prod(value.shape)
            require_memory("octcompat", "this sparse matrix, which is used in full form,", size)
            value = value.toarray()
        elif hasattr(value, "filled") and value.dtype.kind in kinds:  # masked means missing
            value = value.astype(np.float64).filled(np.nan)
        try:
            value = np.asarray(value)
        except ValueError:  # ragged
            return None
    if value.dtype.kind not in kinds:
        return None
    array: Floats = value.astype(np.float64, copy=not value.flags.aligned)
    return array


def as_real_scalar(value: object) -> float | None:
    """A real number, or an array that holds exactly one."""
    if type(value) is float or type(value) is int:
        if abs(value) > sys.float_info.max:
            return math.inf if value > 0 else -math.inf
        return float(value)
    array = as_real_array(value)
    return float(array.item()) if array is not None and array.size == 1 else None


def as_whole_number(value: object) -> int | None:
    """A finite scalar with no fractional part."""
    if type(value) is int:
        return value
    number = as_real_scalar(value)
    return int(number) if number is not None and number.is_integer() else None


def as_number(value: object, holds: Callable[[float], bool]) -> float | None:
    """A real scalar for which a condition holds."""
    number = as_real_scalar(value)
    return number if number is not None and holds(number) else None


def as_positive(value: object) -> float | None:
    """A finite scalar above zero."""
    return as_number(value, lambda number: 0 < number < math.inf)


def as_count(value: object, least: int = 1) -> int | None:
    """A whole number of at least `least`."""
    number = as_whole_number(value)
    return number if number is not None and number >= least else None


def as_counts(value: object) -> Integers | None:
    """A vector of positive whole numbers, which may be empty."""
    vector = as_vector(value)
    if vector is None or not all(1 <= x < 2**53 and x.is_integer() for x in vector.tolist()):
        return None
    return vector.astype(np.int64)


def as_vector(value: object, *, logical: bool = False) -> Floats | None:
    """A scalar, a 1-D array, a row or a column, as a 1-D array."""
    array = as_real_array(value, logical=logical)
    if array is None or array.ndim == 1:
        return array
    is_matrix = array.size > 1 and array.shape[0] != array.size and array.shape != (1, array.size)
    return None if is_matrix else array.reshape(-1)


def as_boolean(value: object) -> bool | None:
    """A true boolean scalar. The numbers 0 and 1 are not."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.ndarray) and value.dtype == bool and value.size == 1:
        return bool(value.item())
    return None


def as_flag(value: object) -> bool | None:
    """A boolean scalar, or the number 0 or 1."""
    number = as_real_scalar(value)
    return bool(number) if number in (0, 1) else as_boolean(value)


def as_cellstr(value: Any) -> list[str] | None:
    """Any sequence of str, but not a lone str."""
    if isinstance(value, np.ndarray) or is_pandas(value, "Series", "Index"):
        value = np.ravel(value).tolist()
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return [str(item) for item in value]
    return None


def as_struct(value: object) -> Mapping[str, Any] | None:
    """The fields of a SimpleNamespace or a dict."""
    if isinstance(value, SimpleNamespace):
        return vars(value)
    return value if isinstance(value, (dict, Mapping)) else None  # dict is the quicker test


def as_observations(
    array: Floats, *, rows: int | None = None, columns: int | None = None
) -> Floats:
    """Give a scalar or 1-D array two dimensions: one column if that fits, else one row."""
    if array.ndim >= 2:
        return array
    column_fits = rows in (None, array.size) and columns in (None, 1)
    return array.reshape(-1, 1) if column_fits else array.reshape(1, -1)


def first_nonfinite_row(matrix: Floats) -> int | None:
    """The 1-based number of the first row that holds NaN or Inf."""
    step = 1 + 2**16 * len(matrix) // (matrix.size or 1)  # blocks keep the temporary small
    for start in range(0, len(matrix), step):
        finite = np.isfinite(matrix[start : start + step])
        if np.count_nonzero(finite) < finite.size:
            return start + int(np.argmin(finite.reshape(len(finite), -1).all(axis=1))) + 1
    return None


def as_choice(value: object, choices: Iterable[str]) -> str | None:
    """One of some lower-case words, given in any case."""
    return value.lower() if isinstance(value, str) and value.lower() in choices else None


def row_count(value: Any) -> int:
    """Octave's `rows`, taking a 1-D sequence for a column."""
    if hasattr(value, "shape"):
        return int(value.shape[0]) if value.shape else 1
    return len(value) if isinstance(value, list | tuple | range) else 1


def has_float_class(value: Any) -> bool:
    """Whether Octave would hold a value as single or double. Python's own integers count."""
    dtype = getattr(value, "dtype", None)
    narrow_integer = getattr(dtype, "kind", "f") in "iu" and str(dtype).lower() != "int64"
    return not narrow_integer and as_real_array(value) is not None


def is_empty(value: Any) -> bool:
    """Octave's `isempty`, with None for `[]`."""
    if isinstance(value, str | list | tuple):
        return not len(value)
    return value is None or 0 in getattr(value, "shape", ())

"""Means, spreads, quantiles, correlations and histograms."""

from collections.abc import Callable, Sequence

import numpy as np

from octcompat._octave.errors import OctaveError, unknown_name_hint
from octcompat.core.matrices import product
from octcompat.core.operators import minus, plus, power, rdivide, times
from octcompat.core.reductions import NAN_FLAGS, Along, first_axis, in_order, max, min, sum, sumsq
from octcompat.core.registry import function, row
from octcompat.core.sums import column_means, column_moments, ordered_sum
from octcompat.core.values import (
    DOUBLE,
    Array,
    Value,
    array,
    cast,
    cells,
    check_room,
    common_class,
    floats,
    is_vector,
    number,
    numbers,
    reals,
    rounded,
    value,
    whole,
)

_DIMENSION = "DIM must be a positive integer scalar or vector"
_CLASS_FLAGS = ("default", "double", "native")


def _data(caller: str, x: Value, kinds: str, complaint: str) -> Array:
    if (a := array(x)).dtype.kind not in kinds:
        raise OctaveError(f"{caller}: {complaint}")
    return a


def _in_class(result: Array, a: Array, flags: Value, default: str) -> Array:
    chosen = next((flag for flag in _CLASS_FLAGS if flag in flags), default)
    keeps = (a.dtype.kind in "iu" and chosen == "native") or (
        a.dtype.char in "fF" and chosen != "double"
    )
    return cast(result, a.dtype if keeps else DOUBLE)


@function()
def mean(x: Value, *options: Value) -> Value:
    """The mean, from a sum that makes up for its own rounding."""
    a = _data("mean", x, "fciub", "X must be a numeric or logical array")
    if a.dtype.kind == "c":
        return mean(a.real, *options) + 1j * mean(a.imag, *options)
    along = Along("mean", a, options, (*NAN_FLAGS, *_CLASS_FLAGS), invalid=_DIMENSION)
    if along.axes[0] >= a.ndim:
        return a if a.dtype.kind == "b" else _in_class(a, a, along.flags, "default")
    if a.dtype.kind in "iu" and np.abs(a * 1.0).max(initial=0) >= 2**53:
        raise OctaveError("mean: integers beyond flintmax would be rounded. Use double (x).")
    matrix = cast(along.without_nan(0), DOUBLE)
    counts = (along.matrix == along.matrix).sum(0) if "omitnan" in along.flags else len(matrix)
    means = ordered_sum(matrix) / counts if a.dtype.char == "f" else column_means(matrix, counts)
    if np.isinf(means).any():  # where only the sum overflowed
        means = np.where(np.isinf(means), column_means(matrix / 2**64, counts) * 2**64, means)
    return _in_class(along.fold(means), a, along.flags, "default")


def _variance(x: Value, options: Sequence[Value]) -> tuple[Array, Array]:
    a = _data("var", x, "fc", "X must be a floating point numeric vector or matrix")
    has_weights = bool(options) and not isinstance(options[0], str)
    weights = floats("var", options[0] if has_weights else None)
    if (weights < 0).any():
        raise OctaveError("var: weights must not contain any negative values")
    if weights.size == 1 < a.size and weights.item() not in (0, 1):
        raise OctaveError("var: normalization scalar must be either 0 or 1")
    if a.dtype.kind == "c":
        (real, centre), (imaginary, height) = (_variance(z, options) for z in (a.real, a.imag))
        return real + imaginary, centre + 1j * height
    along = Along("var", a, options[has_weights:], NAN_FLAGS, invalid=_DIMENSION)
    matrix = along.matrix
    omitted = np.isnan(matrix) if "omitnan" in along.flags else None
    if weights.size < 2:
        _, centres, variances = column_moments(
            matrix, population=bool(weights.any()), omitted=omitted
        )
        return along.fold(np.where(np.isnan(centres), np.nan, variances)), along.fold(centres)
    if weights.shape == a.shape:
        weights = Along("var", weights, options[1:], NAN_FLAGS).matrix
    elif is_vector(weights) and weights.size == len(matrix):
        weights = np.broadcast_to(weights.reshape(-1, 1), matrix.shape)
    elif is_vector(weights):
        raise OctaveError("var: weight vector length does not match operating dimension")
    else:
        raise OctaveError("var: weight matrix or array does not match X in size")
    if omitted is not None:
        omitted = omitted | np.isnan(weights)
        matrix, weights = np.where(omitted, 0, matrix), np.where(omitted, 0, weights)
    dtype = common_class((matrix, weights))
    matrix, weights = cast(matrix, dtype), cast(weights, dtype)
    centres = ordered_sum(weights * matrix) / (total := ordered_sum(weights))
    variances = ordered_sum(weights * np.square(matrix - centres)) / total
    return cast(along.fold(variances), a.dtype), cast(along.fold(centres), a.dtype)


@function(2)
def var(x: Value, *options: Value, nargout: int = 1) -> Value:
    """The variance, and its mean. The options start with 0 (over n - 1), 1 (over n) or weights."""
    return _variance(x, options)


@function(2)
def std(x: Value, *options: Value, nargout: int = 1) -> Value:
    """The standard deviation, and its mean. The options are those of `var`."""
    variances, centres = _variance(x, options)
    return np.sqrt(variances), centres


def _ordered(matrix: Array) -> tuple[Array, Array]:
    """Each column in order, above a spare row, and its count of values that are not NaN."""
    if matrix.dtype.kind == "c":
        raise OctaveError("order statistics are not defined for complex numbers")
    ordered = (
        in_order(matrix) if len(matrix) else np.full((1, matrix.shape[1]), np.nan, matrix.dtype)
    )
    has_nan = np.isnan(ordered[-1]).any()
    return ordered, (ordered == ordered).sum(0) if has_nan else np.full(
        matrix.shape[1], len(ordered)
    )


@function()
def median(x: Value, *options: Value) -> Value:
    """The middle value, or halfway between the middle two."""
    a = _data("median", x, "fciub", "X must be either numeric or logical")
    along = Along("median", a, options, (*NAN_FLAGS, *_CLASS_FLAGS), invalid=_DIMENSION)
    ordered, counts = _ordered(floats("median", along.matrix))
    every = np.arange(len(counts))
    low, high = ordered[(counts - 1) // 2, every], ordered[counts // 2, every]
    middle = (low + high) / 2
    # Octave rounds differently for a vector, unless it has NaN to omit.
    if (
        (is_vector(a) or len(counts) == 1)
        and (counts == len(ordered)).all()
        and a.dtype.kind == "f"
    ):
        middle = np.where(np.isfinite(high - low), low + (high - low) / 2, middle)
    if a.dtype.kind in "iu":  # which round the step from the lower one
        middle = np.where(np.sign(low) * np.sign(high) > 0, low + rounded((high - low) / 2), middle)
    middle = np.where(np.isinf(middle), low / 2 + high / 2, middle)
    middle = np.where(counts % 2, low, middle)
    middle[counts < (1 if "omitnan" in along.flags else len(ordered))] = np.nan
    if a.dtype.kind == "b" and not set(_CLASS_FLAGS) & set(along.flags):
        return along.fold(middle > 0)
    return _in_class(along.fold(middle), a, along.flags, "native")


@function(3)
def mode(x: Value, dim: Value = None, *, nargout: int = 1) -> Value:
    """The smallest of the most frequent values, its count, and a cell of all of them."""
    a = _data("mode", x, "fiub", "X must be a numeric array")
    along = Along("mode", a, [dim], invalid="DIM must be a positive integer")
    rows, columns = along.matrix.shape
    if not a.size:
        none = np.empty((0, 1) if a.shape == (0, 0) and dim is None else 0, floats("mode", a).dtype)
        nothing = cells([none] * columns, (1, columns))[0]
        modes = np.full(columns, np.nan, none.dtype)
        return along.fold(modes), along.fold(np.zeros(columns)), along.fold(nothing)
    ordered = in_order(along.matrix)
    is_first = np.ones((rows, columns), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    steps = np.arange(rows)[:, None]
    runs = steps + 1 - np.maximum.accumulate(is_first * steps)
    most = runs.max(0)
    modes = ordered[runs.argmax(0) + 1 - most, np.arange(columns)]
    ties = [
        value(ordered[runs[:, j] == most[j], j, None]) for j in np.arange(columns * (nargout > 2))
    ]
    return along.fold(modes), along.fold(most), ties and along.fold(cells(ties, (1, columns))[0])


# For each method from 4 on, the position among n values is p * (n + first) + second.
_POSITIONS = {4: (0, 0), 5: (0, 0.5), 6: (1, 0), 7: (-1, 1), 8: (1 / 3, 1 / 3), 9: (0.25, 0.375)}


@function()
def quantile(x: Value, p: Value = None, dim: Value = None, method: Value = 5) -> Value:
    """The values below which the fractions `p` lie. NaN is skipped."""
    a = floats("quantile", _data("quantile", x, "fiu", "X must be a numeric array"))
    shares = array(p) if array(p).size else array([0, 0.25, 0.5, 0.75, 1])
    if shares.dtype.kind not in "fiu" or not is_vector(shares):
        raise OctaveError("quantile: P must be a numeric vector")
    if shares.size == 1 and (count := shares.item()) > 1 and count % 1 == 0:
        check_room("quantile", (1, int(count)))
        shares = array(np.arange(1, count + 1) / (count + 1))
    if not ((shares >= 0) & (shares <= 1)).all():
        raise OctaveError(
            "quantile: P values must range from 0 to 1, unless specifying N evenly spaced "
            "cumulative probabilities"
        )
    along = Along("quantile", a, [dim], invalid="DIM must be a positive integer")
    ordered, counts = _ordered(along.matrix)

    def at(places: Array) -> Array:
        return np.take_along_axis(
            ordered, np.maximum(np.minimum(places, counts), 1).astype(int) - 1, 0
        )

    kind, places = whole("quantile", method), shares.reshape(-1, 1) * counts
    if kind in _POSITIONS:
        places = shares.reshape(-1, 1) * (counts + _POSITIONS[kind][0]) + _POSITIONS[kind][1]
        below = np.maximum(np.minimum(np.floor(places), counts - 1), 1)
        part = np.clip(places - below, 0, 1)
        found = (1 - part).astype(a.dtype) * at(below) + part.astype(a.dtype) * at(below + 1)
        found = at(below) if len(ordered) == 1 else found
    elif kind in (1, 2, 3):
        found = at(np.rint(places) if kind == 3 else np.ceil(places))
        found = (found + at(np.floor(places + 1))) / 2 if kind == 2 else found
    else:
        raise OctaveError(f"quantile: Unknown METHOD, '{kind}'")
    result = array(along.unfold(found, shares.size))
    return (
        result.reshape(shares.shape) if result.size == shares.size and result.ndim == 2 else result
    )


@function()
def prctile(x: Value, p: Value = None, dim: Value = None, method: Value = 5) -> Value:
    """`quantile`, in percent."""
    _data("prctile", x, "fiu", "X must be a numeric array")
    percents = _data("prctile", p, "fiu", "P must be a numeric vector")
    if not ((percents >= 0) & (percents <= 100)).all():
        raise OctaveError("prctile: P values must range from 0 to 100")
    return quantile(x, percents / 100, dim, method)


@function()
def iqr(x: Value, dim: Value = None) -> Value:
    """The distance between the quartiles."""
    _data("iqr", x, "fiu", "X must be a numeric array")
    return np.abs(minus(quantile(x, 0.75, dim), quantile(x, 0.25, dim)))


@function()
def range(x: Value, *options: Value) -> Value:
    """The largest less the smallest."""
    _data("range", x, "fciub", "X must be a numeric array")
    return minus(max(x, None, *options), min(x, None, *options))


@function()
def center(x: Value, *options: Value) -> Value:
    """`x` less its mean."""
    a = _data("center", x, "fciu", "X must be a numeric array")
    return minus(a, mean(a, *options)) if a.size else a


@function()
def meansq(x: Value, *options: Value) -> Value:
    """The mean of the squares."""
    a = _data("meansq", x, "fciu", "X must be a numeric array")
    counted = (
        a == a if "omitnan" in [o for o in options if isinstance(o, str)] else np.ones(a.shape)
    )
    totals = array(sumsq(a, *options))
    return totals / array(sum(counted, *options)).astype(totals.dtype)


@function()
def mad(x: Value, opt: Value = None, dim: Value = None) -> Value:
    """The mean distance from the mean, or with `opt` 1 the median distance from the median."""
    a = _data("mad", x, "fciub", "X must be a numeric or logical array")
    if array(opt).ravel().tolist() not in ([], [0], [1]):
        raise OctaveError("mad: OPT must be 0 or 1")
    middle = median if array(opt).any() else mean
    return middle(np.abs(array(minus(a, middle(a, dim, "omitnan")))), dim, "omitnan")


_METHODS = {  # each method's choices, the default first
    "zscore": ("std", "robust"),
    "center": ("mean", "median"),
    "scale": ("std", "mad", "first", "iqr"),
    "norm": (2,),
    "range": ([0, 1],),
    "medianiqr": (None,),
}


def _read_methods(options: list[Value]) -> dict[str, Value]:
    methods: dict[str, Value] = {}
    while options:
        name = options.pop(0)
        if not isinstance(name, str) or (name := name.lower()) not in _METHODS:
            raise OctaveError(
                f"normalize: unknown method '{name}'. {unknown_name_hint(name, _METHODS)}"
            )
        if methods and {*methods, name} != {"center", "scale"}:
            raise OctaveError(
                f"normalize: methods '{next(iter(methods))}' and '{name}' may not be combined"
            )
        methods[name] = _METHODS[name][0]
        if options and isinstance(options[0], str):
            methods[name] = (
                options.pop(0).lower() if options[0].lower() in _METHODS[name] else methods[name]
            )
        elif options and name not in ("zscore", "medianiqr"):
            methods[name] = options.pop(0)
    return methods or {"zscore": "std"}


@function(3)
def normalize(x: Value, *options: Value, nargout: int = 1) -> Value:
    """`(x - c) ./ s`, `c` and `s`. By default z-scores, which round differently from `zscore`."""
    _data("normalize", x, "fciu", "X must be a numeric vector, matrix, or array")
    a = _data("normalize", x, "fc", "X must be double or single data type")
    has_dim = bool(options) and not isinstance(options[0], str)
    dim = options[0] if has_dim else first_axis(a) + 1
    if array(dim).size != 1 or (dim := number("normalize", dim)) < 1 or dim % 1:
        raise OctaveError("normalize: DIM must be an integer and a valid dimension")
    along = Along("normalize", a, [dim])
    measures: dict[str, Callable[[], Value]] = {
        "mean": lambda: mean(a, dim, "omitnan"),
        "median": lambda: median(a, dim, "omitnan"),
        "std": lambda: std(a, 0, dim, "omitnan"),
        "mad": lambda: mad(a, 1, dim),
        "iqr": lambda: iqr(a, dim),
        "first": lambda: along.fold(along.matrix[0]),
    }
    centre: Value = 0.0
    scale: Value = 1.0
    for name, choice in _read_methods(list(options[has_dim:])).items():
        if name in ("center", "scale"):
            found = measures[choice]() if isinstance(choice, str) else choice
            centre, scale = (found, scale) if name == "center" else (centre, found)
        elif name == "zscore" and choice == "std":
            scale, centre = std(a, 0, dim, "omitnan", nargout=2)
        elif name in ("zscore", "medianiqr"):
            centre, scale = measures["median"](), measures["mad" if name == "zscore" else "iqr"]()
        elif name == "range":
            if (ends := floats("normalize", choice)).shape != (1, 2):
                raise OctaveError(
                    "normalize: 'range' must be specified as a 2-element row vector [a, b]"
                )
            (low, high), spans = ends[0].tolist(), array(range(a, dim))
            scale = np.where(spans == 0, 1, spans) / (high - low)
            centre = array(min(a, None, dim)) - low * scale
        elif array(choice).size != 1 or not (p := number("normalize", choice)) > 0:
            raise OctaveError("normalize: 'norm' must be specified as a positive scalar or Inf")
        elif p in (1, np.inf):
            scale = sum(np.abs(a), dim, "omitnan") if p == 1 else max(np.abs(a), None, dim)
        else:
            scale = power(sum(power(np.abs(a), p), dim), 1 / p)
    return rdivide(minus(a, centre), scale), array(centre), array(scale)


def _variables(caller: str, x: Value, name: str) -> Array:
    complaint = f"{name} must be a numeric or logical vector or matrix"
    return floats(caller, _data(caller, x, "fciub", complaint))


def _observations(caller: str, x: Value, y: Value) -> Array:
    a = _variables(caller, x, "X")
    if y is not None:
        b = _variables(caller, y, "Y")
        if a.size != b.size:
            raise OctaveError(f"{caller}: X and Y must have the same number of observations")
        return np.column_stack([a.ravel("F"), b.ravel("F")]).astype(common_class((a, b)))
    if a.ndim > 2:
        raise OctaveError(f"{caller}: X must be a 2-D matrix or vector")
    return a.T if len(a) == 1 else a


@function()
def cov(x: Value, *options: Value) -> Value:
    """The covariance of the columns or of two variables. 1 (over n) and `"omitrows"` may follow."""
    flags = [option.lower() for option in options if isinstance(option, str)]
    rest = [option for option in options if not isinstance(option, str)]
    if flags not in ([], ["includenan"], ["omitrows"]):
        raise OctaveError(
            f"cov: unknown NANFLAG parameter '{flags[0]}'. Use 'includenan' or 'omitrows'."
        )
    has_opt = len(rest) > 1 or (bool(rest) and array(rest[0]).ravel().tolist() in ([0], [1]))
    if len(rest) > 2 or (has_opt and array(rest[-1]).ravel().tolist() not in ([0], [1])):
        raise OctaveError("cov: normalization parameter OPT must be 0 or 1")
    a = _observations("cov", x, rest[0] if len(rest) > has_opt else None)
    if not a.size:
        return np.full((a.shape[1] or int(not len(a)),) * 2, np.nan, a.dtype)
    a = a[~np.isnan(a).any(1)] if flags == ["omitrows"] else a
    a = a - ordered_sum(a) / len(a)
    return product(a.T.conj(), a) / (
        len(a) - (len(a) > 1 and not (has_opt and array(rest[-1]).any()))
    )


@function()
def corr(x: Value, y: Value = None) -> Value:
    """The correlation of each column of `x` with each of `y`, or of `x`."""
    a = _variables("corr", x, "X")
    b = a if y is None else _variables("corr", y, "Y")
    if len(a) != len(b):
        raise OctaveError("corr: X and Y must have the same number of rows")
    if a.ndim > 2 or b.ndim > 2:
        raise OctaveError("corr: X and Y must be two dimensional")
    if len(a) == 1:
        return np.full((a.shape[1], b.shape[1]), np.nan, common_class((a, b)))
    if y is None:
        spreads = np.sqrt(np.diag(covariances := array(cov(a))))
        return covariances / np.outer(spreads, spreads)
    both = array(cov(np.hstack([a, b]).astype(common_class((a, b)))))
    return both[: a.shape[1], a.shape[1] :] / np.outer(std(a, 0, 1), std(b, 0, 1))


@function(2)
def corrcoef(x: Value, y: Value = None, *, nargout: int = 1) -> Value:
    """The correlations of the columns, or of two variables, and their p-values."""
    if not array(x).size or (a := reals("corrcoef", _observations("corrcoef", x, y))).size < 2:
        return np.float64(np.nan), np.float64(np.nan)
    spreads = std(a, 0, 1)
    r = (array(cov(a)) / np.outer(spreads, spreads)).astype(DOUBLE)
    np.fill_diagonal(r, diagonal := np.where(np.isnan(a).any(0), np.nan, 1))
    if nargout < 2:
        return r
    from scipy.special import stdtr

    p = 2 * stdtr(len(a) - 2, -np.abs(r) * np.sqrt((len(a) - 2) / (1 - r * r)))
    np.fill_diagonal(p, diagonal)
    return r, p


def _counts(bins: Array, count: int) -> Array:
    """How often each column holds each of 1 to `count`. 0 is not counted."""
    shifted = bins + (count + 1) * np.arange(bins.shape[1])
    totals = np.bincount(shifted.ravel("K"), minlength=(count + 1) * bins.shape[1])
    return totals.reshape(-1, count + 1).T[1:].astype(DOUBLE)


@function(2)
def histc(x: Value, edges: Value, dim: Value = None, *, nargout: int = 1) -> Value:
    """The count from each edge up to the next, and each element's bin."""
    a = numbers("histc", _data("histc", x, "fiubS", "X argument must be real-valued, not complex"))
    marks = np.sort(numbers("histc", edges), None)
    if not marks.size:
        raise OctaveError("histc: empty EDGES specified")
    along = Along("histc", a, [dim], empty_is_vector=False)
    bins = np.searchsorted(marks, along.matrix, "right") * (along.matrix <= marks[-1])
    return along.unfold(_counts(bins, len(marks)), len(marks)), along.unfold(bins)


@function(2)
def hist(y: Value, bins: Value = 10, norm: Value = None, *, nargout: int = 1) -> Value:
    """The counts and centres of a number of bins, or of bins with given centres. Draws nothing."""
    a = floats("hist", _data("hist", y, "fiub", "Y must be real-valued"))
    matrix = a.reshape(-1, 1) if is_vector(a) else a.reshape(len(a), -1 if a.size else 0, order="F")
    centres = np.sort(reals("hist", bins), None)
    if not (centres.size and np.isfinite(centres).all()):
        raise OctaveError("hist: bin specification must be a scalar or vector of finite numbers")
    if centres.size == 1:
        if (n := int(centres.item())) < 1:
            raise OctaveError("hist: number of bins NBINS must be positive")
        check_room("hist", (n, matrix.shape[1] + 1))
        finite = a[np.isfinite(a)]
        low, high = (finite.min(), finite.max()) if finite.size else (0, 0)
        if high - low > 20 * np.finfo(float).eps:
            centres = ((high - low) * np.arange(1, 2 * n, 2, dtype=a.dtype) + 2 * n * low) / (2 * n)
        else:
            centres = np.arange(n, dtype=a.dtype) - (n - 1) // 2 + low
    cuts, gaps = (centres[:-1] + centres[1:]) / 2, np.diff(centres)
    is_even = array(bins).size == 1 or np.ptp(gaps) <= np.spacing(np.abs(centres).max())
    if len(centres) > 10 and is_even:  # by division, which may round across a cut
        width = (centres[-1] - centres[0]) / len(cuts)
        places = np.clip(np.nan_to_num(np.ceil((matrix - cuts[0]) / width)), 0, len(cuts)).astype(
            int
        )
    else:
        places = np.searchsorted(cuts, matrix)
    counts = _counts((places + 1) * (matrix == matrix), len(centres))
    if norm is not None:
        if (total := reals("hist", norm).ravel()).size not in (1, counts.shape[1]):
            raise OctaveError("hist: NORM must be scalar or vector of length 'columns (Y)'")
        counts *= total / counts.sum(0)
    return (counts.T, centres) if is_vector(a) else (counts, centres[:, None])


def _standard_moment(name: str, order: int) -> Callable[..., Value]:
    def body(x: Value, biased: Value = 1, dim: Value = None) -> Value:
        along = Along(name, reals(name, x), [dim], empty_is_vector=False)
        n = (along.matrix == along.matrix).sum(0).astype(along.matrix.dtype)
        centred = minus(along.matrix, mean(along.matrix, 1, "omitnan"))
        spread = (std if order == 3 else var)(centred, 1, 1, "omitnan")
        y = sum(power(centred, order), 1, "omitnan") / (n * power(spread, 3 if order == 3 else 2))
        if array(biased).size and not number(name, biased):
            skew, scale = y * np.sqrt(n * (n - 1)) / (n - 2), (n - 1) / ((n - 2) * (n - 3))
            y = np.where(
                n < order, np.nan, skew if order == 3 else 3 + scale * ((n + 1) * y - 3 * (n - 1))
            )
        return along.fold(y)

    return row(name, body, f"The {name}, without NaN. A second argument of 0 corrects its bias.")


skewness, kurtosis = _standard_moment("skewness", 3), _standard_moment("kurtosis", 4)
rms = row("rms", lambda x, *options: np.sqrt(meansq(x, *options)), "The root of the mean square.")
bounds = row(
    "bounds",
    lambda x, *options, nargout=1: (min(x, None, *options), max(x, None, *options)),
    "`min` and `max`.",
    2,
)


@function()
def rescale(x: Value, low: Value = 0, high: Value = 1) -> Value:
    """`x`, shifted and scaled to lie from `low` to `high`."""
    if isinstance(low, str):
        raise OctaveError(f"rescale: the option '{low}' is not supported here")
    least, most = bounds(a := reals("rescale", x), "all", nargout=2)
    return (
        plus(low, times(rdivide(minus(a, least), most - least or 1), minus(high, low)))
        if a.size
        else a
    )

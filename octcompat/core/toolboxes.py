"""What scripts take from the statistics package, MATLAB's network toolbox, and for images."""

import math
from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from octcompat._octave.calls import octave_arity, parse_options
from octcompat._octave.errors import OctaveError
from octcompat.core.arrays import postpad
from octcompat.core.elementwise import erfc, erfcinv, exp, log
from octcompat.core.environment import path_text, rand, randn
from octcompat.core.linalg import chol
from octcompat.core.operators import horzcat, minus, mrdivide, mtimes, plus, rdivide, times
from octcompat.core.reductions import Along, max, min, stable_order, sum, sumsq
from octcompat.core.registry import function, row
from octcompat.core.sets import unique
from octcompat.core.showing import disp
from octcompat.core.statistics import mean, std
from octcompat.core.sums import ordered_sum
from octcompat.core.tables import table
from octcompat.core.values import (
    DOUBLE,
    Array,
    Value,
    array,
    cast,
    check_room,
    floats,
    is_cell,
    is_vector,
    number,
    numbers,
    reals,
    value,
    whole,
)


def _of_reals(name: str, compute: Callable[..., Value], summary: str) -> Callable[..., Value]:
    checked = octave_arity(name, prints_usage=True)(compute)

    def body(*args: Value) -> Value:
        return checked(
            *(x if isinstance(x, str) and k else reals(name, x) for k, x in enumerate(args))
        )

    return row(name, body, summary, library=True)


def _normal(name: str, compute: Callable[..., Value], summary: str) -> Callable[..., Value]:
    def checked(x: Array, mu: Value = 0.0, sigma: Value = 1.0) -> Value:
        return np.where(
            (sigma > 0) | ((sigma == 0) & (name == "normcdf")), compute(x, mu, sigma), np.nan
        )

    return _of_reals(name, checked, summary)


def _normal_share(x: Array, mu: Value, sigma: Value) -> Value:
    return np.where(sigma == 0, x >= mu, 0.5 * array(erfc(-((x - mu) / sigma) / math.sqrt(2))))


normpdf = _normal(
    "normpdf",
    lambda x, mu, sigma: (
        (2 * math.pi) ** -0.5 * array(exp(-np.square((x - mu) / sigma) / 2)) / sigma
    ),
    "The normal density.",
)
normcdf = _normal("normcdf", _normal_share, "The normal distribution function.")
norminv = _normal(
    "norminv",
    lambda p, mu, sigma: mu + sigma * (-math.sqrt(2) * array(erfcinv(2 * p))),
    "The inverse of `normcdf`.",
)


def _root(sigma: Array, count: int) -> Array:
    """The Cholesky factor of a covariance, which may be given as its diagonal."""
    sigma = np.diag(sigma[0]) if len(sigma) == 1 else sigma
    if (
        sigma.shape != (count, count)
        or not np.allclose(sigma, sigma.T)
        or chol(sigma, nargout=2)[1]
    ):
        raise ValueError(f"SIGMA must be a {count} x {count} symmetric positive definite matrix")
    return array(chol(sigma))


def _mvnpdf(x: Array, mu: Value = 0.0, sigma: Value = None) -> Value:
    centred = x - (mu if np.size(mu) else 0)
    centred = centred.T if centred.shape[1] == 1 < len(array(sigma)) else centred
    count = centred.shape[1]
    root = np.eye(count) if sigma is None else _root(sigma, count)
    squares = array(sumsq(mrdivide(centred, root), 2))
    return exp(-0.5 * squares - sum(log(root.diagonal())) - count * math.log(2 * math.pi) / 2)


def _mvnrnd(mu: Array, sigma: Array, n: Value = None) -> Value:
    mu = mu.T if mu.shape == (sigma.shape[1], 1) else mu
    root = _root(sigma, mu.shape[1])
    return plus(mtimes(randn(len(mu) if n is None else whole("mvnrnd", n), len(root)), root), mu)


def _pdist2(x: Array, y: Array, metric: str = "euclidean", p: Value = None) -> Array:
    from scipy.spatial.distance import cdist

    check_room("pdist2", (len(x), len(y)))
    name = {"squaredeuclidean": "sqeuclidean", "chebychev": "chebyshev"}.get(metric.lower(), metric)
    if name.lower() in ("seuclidean", "mahalanobis", "jaccard"):  # which SciPy defines otherwise
        raise ValueError(f"the distance '{metric}' is not supported here")
    measure: Value = cdist
    found: Array = measure(x, y, name, **({} if p is None else {"p": number("pdist2", p)}))
    return found


def _squareform(x: Array) -> Value:
    from scipy.spatial.distance import squareform

    return squareform(x.ravel() if is_vector(x) else x)


mvnpdf = _of_reals("mvnpdf", _mvnpdf, "The multivariate normal density at each row.")
mvnrnd = _of_reals("mvnrnd", _mvnrnd, "Rows drawn from a multivariate normal distribution.")
pdist2 = _of_reals("pdist2", _pdist2, "The distance from each row of `x` to each row of `y`.")
pdist = _of_reals(
    "pdist",
    lambda x, *how: _pdist2(x, x, *how)[np.triu_indices(len(x), 1)],
    "The distances between rows.",
)
squareform = _of_reals("squareform", _squareform, "`pdist`'s row as a matrix, or the reverse.")
nansum = _of_reals("nansum", lambda x, *dim: sum(x, *dim, "omitnan"), "`sum`, without NaN.")
nanmean = _of_reals(
    "nanmean", lambda x, *dim: rdivide(nansum(x, *dim), sum(x == x, *dim)), "The mean, without NaN."
)
nanstd = _of_reals(
    "nanstd", lambda x, *how: std(x, *(how or [0]), "omitnan"), "`std`, without NaN."
)
nanmax = row("nanmax", lambda *args, nargout=1: max(*args, nargout=nargout), "`max`.", 2)
nanmin = row("nanmin", lambda *args, nargout=1: min(*args, nargout=nargout), "`min`.", 2)


def _dummyvar(groups: Array) -> Value:
    if not ((groups >= 1) & (groups % 1 == 0)).all():
        raise ValueError("GROUP must be positive integers")
    check_room("dummyvar", (groups.size, int(groups.max())))
    columns = groups.reshape(1, -1) if is_vector(groups) else groups.T
    return np.hstack([x[:, None] == np.arange(1, x.max() + 1) for x in columns]) * 1.0


dummyvar = _of_reals("dummyvar", _dummyvar, "A column of 0 and 1 for each group number.")


@function(6, library=True)
def pca(x: Value, *pairs: Value, nargout: int = 1) -> Value:
    """Coefficients, scores, variances, T-squared, percentages and means. Takes `NumComponents`."""
    a, given = reals("pca", x), parse_options("pca", pairs, {}, ["NumComponents"])
    centre = np.array([mean(column[column == column]) for column in a.T])
    complete = (a - centre)[~np.isnan(a).any(1)]
    _, sizes, axes = np.linalg.svd(complete, full_matrices=False)
    axes = axes[: np.linalg.matrix_rank(complete)].T
    axes *= np.where(axes.max(0) < -axes.min(0), -1, 1)
    scores = array(mtimes(a - centre, axes))
    variances = sizes[: axes.shape[1], None] ** 2 / (len(complete) - 1)
    kept = slice(whole("pca", given.get("NumComponents", axes.shape[1])))
    spread, shares = scores - np.nanmean(scores, 0), 100 * variances / variances.sum()
    inverse = np.linalg.pinv(np.atleast_2d(np.cov(complete @ axes, rowvar=False)))
    distances = (spread @ inverse * spread).sum(1, keepdims=True)
    return axes[:, kept], scores[:, kept], variances, distances, shares, centre


@function(2, library=True)
def tabulate(x: Value, *, nargout: int = 1) -> Value:
    """Each value, its count and its percentage. With `nargout=0` they are printed."""
    if is_cell(a := array(x)):
        names, _, groups = unique(a.reshape(-1, 1, order="F"), "stable", nargout=3)
        counts = np.bincount(np.ravel(groups))[1:]
    else:
        data = (a := reals("tabulate", a))[a == a]
        names, counts = np.unique(data, return_counts=True)
        if array(x).dtype != bool and ((data > 0) & (data % 1 == 0)).all():
            counts = np.bincount(data.astype(int))[1:]
            names = np.arange(1.0, len(counts) + 1)
    found = np.column_stack([array(names).ravel(), counts * 1.0, 100 * counts / counts.sum()])
    return found if nargout else disp(table(*found.T, VariableNames=["Value", "Count", "Percent"]))


def _edges(data: Array, count: int | None) -> Array:
    """Round edges for a number of bins, or for a width by Scott's rule."""
    low, high = data.min(), data.max()
    if low == high:
        return low - 0.5 + np.arange((count or 1) + 1) * (1 / (count or 1))  # type: ignore[no-any-return]
    if count is None and high - low <= 50 and not (data % 1).any():
        return np.arange(low - 0.5, high + 1)
    raw = (high - low) / count if count else 3.5 * std(data) * len(data) ** (-1 / 3)
    unit = 10.0 ** math.floor(math.log10(raw))
    width = unit * (
        raw // unit
        if count
        else (1, 2, 3, 5, 10)[np.searchsorted([1.5, 2.5, 4, 7.5], raw / unit, "right")]
    )
    left = width * math.floor(low / width)
    if count:
        unit = 10.0 ** math.floor(math.log10((high - left) / count / (count - 1 or 1)))
        width = math.ceil((high - left) / count / unit) * unit if count > 1 else high - left
    edges: Array = left + np.arange((count or math.ceil((high - left) / width)) + 1) * width
    return np.append(edges[:-1], np.maximum(edges[-1], high))


@function(3, library=True)
def histcounts(x: Value, bins: Value = None, *, nargout: int = 1) -> Value:
    """The counts between edges or in a number of bins, the edges, and each element's bin."""
    a, edges = reals("histcounts", x), reals("histcounts", bins).ravel()
    if isinstance(bins, str) or (len(edges) == 1 and not 1 <= edges[0] < 2**24):
        raise ValueError("give edges, or a positive number of bins")
    if len(edges) < 2:
        edges = _edges(a.T[np.isfinite(a.T)], whole("histcounts", bins) if len(edges) else None)
    places = np.searchsorted(edges, a, "right") - (a == edges[-1])
    return np.histogram(a, edges)[0], edges, places % len(edges)


def _first_sorted(name: str, mode: str) -> Callable[..., Value]:
    def body(x: Value, k: Value, dim: Value = None, *, nargout: int = 1) -> Value:
        along = Along(name, reals(name, x), [dim])
        order = stable_order(along.matrix * (-1 if mode == "largest" else 1))[
            : np.maximum(whole(name, k), 0)
        ]
        found = np.take_along_axis(along.matrix, order, 0), order + 1
        return tuple(along.unfold(z, len(order)) for z in found)

    return row(name, body, f"The `k` {mode} elements, and where they stand.", 2)


mink, maxk = _first_sorted("mink", "smallest"), _first_sorted("maxk", "largest")

logsig = _of_reals("logsig", lambda n: 1 / (1 + array(exp(-n))), "`1 ./ (1 + exp (-n))`.")
tansig = _of_reals(
    "tansig", lambda n: 2 / (1 + array(exp(-2 * n))) - 1, "`2 ./ (1 + exp (-2 * n)) - 1`."
)
purelin = _of_reals("purelin", lambda n: n, "`n` itself.")
hardlim = _of_reals("hardlim", lambda n: np.heaviside(n, 1), "1 from 0 on, and 0 below.")
hardlims = _of_reals("hardlims", lambda n: 2 * np.heaviside(n, 1) - 1, "1 from 0 on, and -1 below.")
heaviside = _of_reals("heaviside", lambda n: np.heaviside(n, 0.5), "0, 0.5 or 1, by the sign.")
satlin = _of_reals("satlin", lambda n: n.clip(0, 1), "`n`, kept between 0 and 1.")
satlins = _of_reals("satlins", lambda n: n.clip(-1, 1), "`n`, kept between -1 and 1.")
poslin = _of_reals("poslin", lambda n: n.clip(0), "`n`, or 0 if it is negative.")
radbas = _of_reals("radbas", lambda n: exp(-(n * n)), "`exp (-n .^ 2)`.")
softmax = _of_reals(
    "softmax",
    lambda n: (z := array(exp(n - n.max(0)))) / ordered_sum(z),
    "Each column's shares of its exponentials.",
)
compet = _of_reals(
    "compet",
    lambda n: (np.arange(len(n))[:, None] == n.argmax(0)) * 1.0,
    "1 at each column's largest element.",
)
sumsqr = _of_reals(
    "sumsqr", lambda x: sumsq(x.T[np.isfinite(x.T)]), "The sum of all finite squares."
)
mse = _of_reals(
    "mse", lambda e: sumsqr(e) / np.isfinite(e).sum(), "The mean of all finite squares."
)
minmax = _of_reals(
    "minmax", lambda x: horzcat(min(x, None, 2), max(x, None, 2)), "Each row's least and greatest."
)
ind2vec = _of_reals(
    "ind2vec",
    lambda k, n=0: postpad(_dummyvar(k).T, np.maximum(n, k.max()), 0, 1),
    "A column of 0 and 1 for each index.",
)
vec2ind = _of_reals(
    "vec2ind", lambda x: x.argmax(0) + 1, "The row of each column's largest element."
)


rands = row("rands", lambda s, r=1: minus(times(2, rand(s, r)), 1), "Uniform numbers from -1 to 1.")
dist = _of_reals("dist", lambda w, p: _pdist2(w, p.T), "The distance from each row to each column.")
normc = _of_reals("normc", lambda x: x / np.sqrt(ordered_sum(x * x)), "Columns of length 1.")
normr = _of_reals("normr", lambda x: array(normc(x.T)).T, "Rows of length 1.")


@function(2, library=True)
def mapminmax(x: Value, low: Value = -1, high: Value = 1, *, nargout: int = 1) -> Value:
    """Each row scaled to a range, and the settings; or `"apply"` or `"reverse"`, data, settings."""
    if isinstance(x, str):
        a, s = reals("mapminmax", low), high
        forms = {
            "apply": lambda: (a - s.xoffset) * s.gain + s.ymin,
            "reverse": lambda: (a - s.ymin) / s.gain + s.xoffset,
        }
        if len(a) != s.xrows:
            raise ValueError(f"the settings are for {s.xrows} rows, not {len(a)}")
        return forms[x]()
    a, low, high = reals("mapminmax", x), number("mapminmax", low), number("mapminmax", high)
    least, most = min(a, None, 2), max(a, None, 2)
    s = SimpleNamespace(
        xrows=len(a), xmax=most, xmin=least, xrange=most - least, ymax=high, ymin=low
    )
    # A constant row is left as it is.
    s.gain = value(array(np.where(most == least, 1, (high - low) / s.xrange)))
    s.xoffset = value(array(np.where(most == least, low, least)))
    return mapminmax("apply", a, s), s


@function(library=True)
def imread(path: Value) -> Value:
    """The pixels of an image, or its indices into a palette, without transparency."""
    try:
        from PIL import Image
    except ImportError:
        raise OctaveError("imread: needs Pillow, which the `plot` extra brings") from None
    with Image.open(path_text("imread", path)) as image:
        is_kept = image.mode in ("1", "L", "I;16", "P")
        pixels = np.array(image if is_kept else image.convert("L" if image.mode == "LA" else "RGB"))
    return pixels != 0 if pixels.dtype == bool else pixels  # Pillow's true is the byte 255


@function()
def im2double(image: Value) -> Value:
    """Pixels as doubles from 0 to 1."""
    if (a := numbers("im2double", image)).dtype.kind not in "iu":
        return cast(a, DOUBLE)
    limits = np.iinfo(a.dtype)
    return (a - float(limits.min)) / (limits.max - limits.min)


@function()
def rgb2gray(image: Value) -> Value:
    """The brightness of each pixel."""
    if (a := numbers("rgb2gray", image)).shape[2:] != (3,) or a.dtype.kind == "i":
        raise OctaveError("rgb2gray: RGB must be an M x N x 3 image of floats or unsigned integers")
    weights = np.array([0.298936, 0.587043, 0.114021], floats("rgb2gray", a).dtype)
    gray = ordered_sum(im2double(a).astype(weights.dtype) * weights, 2)
    return cast(gray * np.iinfo(a.dtype).max if a.dtype.kind == "u" else gray, a.dtype)


def _mat2gray(x: Array, limits: Value = None) -> Value:
    low, high = (min(x, None, "all"), max(x, None, "all")) if limits is None else limits.ravel()
    return np.clip(x if low == high else (x - low) / (high - low), 0, 1)


mat2gray = _of_reals("mat2gray", _mat2gray, "Numbers scaled to lie from 0 to 1.")

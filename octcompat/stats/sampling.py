"""`randsample`, `datasample` and `dividerand`."""

import math
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from octcompat._octave.calls import (
    TOO_MANY_OUTPUTS,
    check_nargout,
    first_outputs,
    octave_arity,
    parse_options,
)
from octcompat._octave.checks import Checks, WeightTexts, as_weights, require_same_order
from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import require_memory
from octcompat._octave.values import (
    Floats,
    Integers,
    as_boolean,
    as_count,
    as_real_scalar,
    as_vector,
    as_whole_number,
    is_empty,
    is_pandas,
)
from octcompat._random import RngArgument, Stream, randi, randperm, resolve_stream
from octcompat._random.loops import Loop
from octcompat._random.stream import LOCK
from octcompat.core.sums import normalized
from octcompat.stats.labels import is_vector, observation_array, plain_text, take_rows
from octcompat.stats.splitting import round_half_up

_BAD_W = "the weight vector w must consist of non-negative elements and sum to a positive number."
_BAD_WEIGHTS = (
    "the sampling weights must be a vector of non-negative values with at least one positive value."
)
_WEIGHTS_OF_ANOTHER_SIZE = (
    "the size of the vector of sampling weights must be equal to the size of the sampled data"
)
_OPTIONS = ("dim", "Replace", "Weights")
_MOST_DIMENSIONS = 64  # NumPy's limit
_STEPS_PER_DRAW = 10  # a walk down and up the tree, in the items that a `Loop` counts


class DatasampleOptions(TypedDict, total=False):
    dim: int
    Replace: bool
    Weights: ArrayLike | None


@octave_arity("randsample")
def randsample(
    v: object,
    k: float,
    replacement: bool | int = False,
    w: ArrayLike | None = None,
    *,
    rng: RngArgument = None,
) -> Any:
    """Sample `k` elements from a population.

    Parameters
    ----------
    v : int or array_like
        A vector of any type, or a non-negative whole number that stands for 1 to `v`.
    k : int
        The size of the sample.
    replacement : bool, default False
        Whether an element may be drawn more than once.
    w : array_like, optional
        One non-negative weight per element, to which its probability is proportional.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream.

    Returns
    -------
    ndarray, Categorical or str
        The sample: 1-D, in the type of `v`. Numbers drawn from 1 to `v` are int64.

    Examples
    --------
    >>> randsample(6, 3, rng=7)
    array([2, 1, 5])
    """
    stream = resolve_stream("randsample", rng)
    n, population = _read_population(v)
    count = as_whole_number(k)
    if count is None:
        raise OctaveError("randsample: The input k must be an integer.")
    count = max(count, 0)
    flag = as_vector(replacement, logical=True)
    if flag is None or len(flag) > 1 or np.isnan(flag).any():
        raise OctaveError("randsample: replacement must be true or false.")
    replace = bool(flag.any())
    if count > n and not replace:
        raise OctaveError("randsample: Sampling without replacement needs k <= n.")
    if count and not n:
        raise OctaveError("randsample: cannot sample from an empty population.")
    require_memory("randsample", "the sample", 24 * count)
    if not is_empty(w):
        require_same_order("randsample", v=v, w=w)
        chosen = (_weighted if replace else _weighted_distinct)(_read_w(w, n), count, stream)
    elif stream.dialect == "matlab":
        chosen = (_integers if replace else _distinct_as_in_matlab)(n, count, stream)
    elif replace:
        chosen = np.minimum(round_half_up(n * stream.uniform(count) + 0.5), n) - 1
    else:
        chosen = randperm(n, count, rng=stream) - 1
    if population is None:
        return chosen + 1
    sample = population.take(chosen)
    return "".join(sample) if isinstance(v, str) else sample


def _read_population(v: object) -> tuple[int, Any]:
    """The size of the population, and its elements unless they are 1 to that size."""
    number = as_real_scalar(v)
    if number == math.inf:
        raise OctaveError("randsample: The input v must not be Inf.")
    if number is not None and number.is_integer() and number >= 0:
        if number > 2**53:
            raise OctaveError("randsample: The input v must not exceed flintmax.")
        return int(number), None
    array = observation_array(v)
    if not is_vector(array) or (array.ndim == 0 and array.dtype == object):
        raise OctaveError("randsample: The input v must be a vector or non-negative integer.")
    if not isinstance(array, np.ndarray) and array.dtype != "category":
        array = np.asarray(array)
    return array.size, plain_text(array)


def _read_w(w: object, n: int) -> Floats:
    weights = as_vector(w, logical=True)
    size = f"the size w ({0 if weights is None else len(weights)}) must match the first argument"
    texts = WeightTexts(_BAD_W, f"{size} ({n})", _BAD_W, _BAD_W, _BAD_W)
    return as_weights("randsample", weights, n, texts)


def _integers(n: int, count: int, stream: Stream) -> Integers:
    """``randi(n, count, 1)``, counted from 0."""
    return randi(n, count, 1, rng=stream).ravel() - 1 if count else np.empty(0, np.int64)


def _distinct_as_in_matlab(n: int, count: int, stream: Stream) -> Integers:
    if 4 * count > n:
        return randperm(n, rng=stream)[:count] - 1
    chosen = np.empty(0, np.int64)
    with LOCK:
        while len(chosen) < count:
            fresh = np.sort(_integers(n, count - len(chosen), stream))
            chosen = np.sort(np.concatenate((chosen, fresh)), kind="stable")  # merges the two
            chosen = chosen[np.append(True, chosen[1:] != chosen[:-1])]
        return chosen[stream.permutation(count) - 1]


def _weighted(
    weights: Floats, count: int, stream: Stream, side: Literal["left", "right"] = "right"
) -> Integers:
    """`side` says who gets a uniform that falls on the boundary between two elements."""
    ends = np.add.accumulate(normalized(weights))
    chosen = ends.searchsorted(stream.uniform(count), side=side)
    # Rounding can leave the last end just short of 1.
    return chosen.clip(max=ends.searchsorted(ends[-1]))


def _weighted_distinct(weights: Floats, count: int, stream: Stream) -> Integers:
    """Draw with replacement, drop repeats, and draw as many again from what is left."""
    if count > np.count_nonzero(weights):
        raise OctaveError(
            "randsample: not enough non-zero weights for sampling without replacement"
        )
    weights = weights.copy()
    chosen = np.empty(0, np.int64)
    with LOCK:
        while len(chosen) < count:
            drawn = _weighted(weights, count - len(chosen), stream)
            first_places = np.sort(np.unique(drawn, return_index=True)[1])
            chosen = np.concatenate((chosen, drawn[first_places]))
            weights[drawn] = 0
    return chosen


@overload
def datasample(
    data: object, k: float, *args: object, nargout: Literal[1] = 1, rng: RngArgument = None,
    **options: Unpack[DatasampleOptions],
) -> Any: ...  # fmt: skip
@overload
def datasample(
    data: object, k: float, *args: object, nargout: Literal[2], rng: RngArgument = None,
    **options: Unpack[DatasampleOptions],
) -> tuple[Any, Integers]: ...  # fmt: skip
@octave_arity("datasample", prints_usage=True, several_outputs=True)
def datasample(
    data: object, k: float, *args: object, nargout: int = 1, rng: RngArgument = None,
    **options: Unpack[DatasampleOptions],
) -> Any:  # fmt: skip
    """Sample `k` elements of a vector, or `k` rows of a matrix or a table.

    Parameters
    ----------
    data : array_like, Series or DataFrame
        What to sample from.
    k : int
        The size of the sample.
    dim : int, optional
        The dimension to sample along, counted from 1. It may follow `k` without a name.
    Replace : bool, default True
        Whether an element may be drawn more than once.
    Weights : array_like, optional
        One non-negative weight per element. Infinite weights go before all others.
    nargout : {1, 2}, default 1
        How many of the outputs to return.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream.

    Returns
    -------
    y : ndarray, Categorical, Series, DataFrame or str
        The sample, in the container that `data` is. pandas objects keep their index.
    idx : ndarray of int64
        The position of each in `data`, counted from 1.

    Examples
    --------
    >>> datasample([10, 20, 30], 4, nargout=2, rng=7)
    (array([10, 10, 20, 10]), array([1, 1, 2, 1]))
    """
    check_nargout("datasample", nargout, 2, TOO_MANY_OUTPUTS)
    stream = resolve_stream("datasample", rng)
    population = _read_data(data)
    if (count := as_count(k, 0)) is None:
        raise OctaveError("datasample: k must be a non-negative integer scalar")
    pairs = ("dim", *args) if args and not isinstance(args[0], str) else args
    unknown = next((name for name in (*pairs[::2], *options) if not _is_option(name)), "")
    given = parse_options(
        "datasample", pairs, options, _OPTIONS, invalid=f"unknown property {unknown}."
    )
    if given.get("Weights", ()) is None:
        del given["Weights"]
    axis = _read_axis(given, population)
    if (replace := as_boolean(given.get("Replace", True))) is None:
        raise OctaveError("datasample: expected a logical value for 'Replace'")
    if axis >= len(population.shape):
        population = _with_dimensions(population, axis + 1)
    n = population.shape[axis]
    others = math.prod(population.shape) // max(n, 1)
    require_memory("datasample", "the sample", count * (24 + 8 * others))
    if "Weights" in given:
        require_same_order("datasample", data=data, Weights=given["Weights"])
        chosen = _by_weight(given["Weights"], n, count, replace, stream)
    elif replace:
        if count and not n:
            raise OctaveError("randi: IMAX must be >= 1. datasample was given no data.")
        chosen = _integers(n, count, stream)
    elif count > n:
        raise OctaveError(
            f"randperm: M must be less than or equal to N. datasample cannot draw {count} of {n} "
            "without replacement."
        )
    else:
        chosen = randperm(n, count, rng=stream) - 1
    sample = _take(population, chosen, axis)
    return first_outputs(nargout, "".join(sample) if isinstance(data, str) else sample, chosen + 1)


def _is_option(name: object) -> bool:
    return not isinstance(name, str) or name.lower() in map(str.lower, _OPTIONS)


def _read_data(data: Any) -> Any:
    if getattr(data, "shape", ()):
        return data
    array = plain_text(observation_array([] if data is None else data))
    if array.dtype == object and not array.ndim:
        raise OctaveError("datasample: data must be a vector or matrix")
    return np.atleast_1d(array)


def _read_axis(given: dict[str, Any], data: Any) -> int:
    shape = data.shape
    if "dim" not in given:  # a table of one row is not a row vector
        return int(isinstance(data, np.ndarray) and len(shape) == 2 and shape[0] == 1)
    dim = as_count(given["dim"])
    if dim is None or dim > _MOST_DIMENSIONS:
        raise OctaveError("datasample: DIM must be a positive integer scalar")
    return 0 if len(shape) == 1 else dim - 1  # a 1-D vector is as much a row as a column


def _with_dimensions(data: Any, count: int) -> Any:
    if not isinstance(data, np.ndarray):
        raise OctaveError("datasample: DIM must be 1 or 2 for a table or a sparse matrix.")
    return data.reshape(data.shape + (1,) * (count - data.ndim))


def _take(data: Any, chosen: Integers, axis: int) -> Any:
    if type(data) is np.ndarray and data.ndim > 1 and np.isfortran(data):  # as `rand` gives
        return data.T.take(chosen, axis=-1 - axis).T
    if not axis:
        return take_rows(data, chosen)
    if isinstance(data, np.ndarray) or is_pandas(data, "DataFrame"):
        return data.take(chosen, axis=axis)
    return (data.tocsc() if hasattr(data, "tocsc") else data)[:, chosen.tolist()]


def _by_weight(value: object, n: int, count: int, replace: bool, stream: Stream) -> Integers:
    if (vector := as_vector(value)) is None:
        raise OctaveError(f"datasample: {_BAD_WEIGHTS}")
    is_infinite, texts = vector == math.inf, WeightTexts(*[_BAD_WEIGHTS] * 5)
    weights = as_weights("datasample", np.where(is_infinite, 1, vector), len(vector), texts)
    if len(weights) != n:
        raise OctaveError(f"datasample: {_WEIGHTS_OF_ANOTHER_SIZE}")
    weights, infinite = np.where(is_infinite, 0, weights), np.flatnonzero(is_infinite).tolist()
    if replace:
        side: Literal["left", "right"] = "right" if stream.dialect == "matlab" else "left"
        if not infinite:
            return _weighted(weights, count, stream, side)
        ends = np.arange(1, len(infinite) + 1) / len(infinite)
        return np.take(infinite, ends.searchsorted(stream.uniform(count), side=side))
    if count > n:
        raise OctaveError(
            "datasample: K must not exceed the number of available elements when sampling "
            "without replacement."
        )
    if count > len(infinite) + np.count_nonzero(weights):
        raise OctaveError(
            "datasample: sampling without replacement requires at least K elements with "
            "positive weights."
        )
    chosen, first = np.empty(count, np.int64), min(count, len(infinite))
    with LOCK:
        uniforms = stream.uniform(count)
        chosen[:first] = [infinite.pop(randi(len(infinite), rng=stream) - 1) for _ in range(first)]
    _draw_and_remove.expect(_STEPS_PER_DRAW * count)
    _draw_and_remove.run(uniforms[first:], _sum_tree(weights), n, chosen[first:])
    return chosen


def _sum_tree(weights: Floats) -> Floats:
    """Node i is the sum of nodes 2i and 2i + 1. The second half holds the weights."""
    width = 1 << (len(weights) - 1).bit_length()
    tree = np.zeros(2 * width)
    tree[width : width + len(weights)] = weights
    while width > 1:
        tree[width // 2 : width] = tree[width : 2 * width : 2] + tree[width + 1 : 2 * width : 2]
        width //= 2
    return tree


@Loop
def _draw_and_remove(uniforms: Floats, tree: Floats, n: int, chosen: Integers) -> None:
    """For each uniform, the first element whose running share reaches it, which then drops out.

    Octave adds up all the weights for each draw. The tree gives the same element in logarithmic
    time, unless the uniform is within rounding of a boundary; only then are Octave's sums made.
    """
    leaves = len(tree) // 2
    for draw in range(len(uniforms)):
        rest, node = uniforms[draw] * tree[1], 1
        while node < leaves:
            node *= 2
            if rest > tree[node]:
                rest -= tree[node]
                node += 1
        rounding = (n + 128) * 2.0**-51 * tree[1] + 1e-300
        if not rounding < rest < tree[node] - rounding:
            total = share = 0.0
            for leaf in range(leaves, leaves + n):
                total += tree[leaf]
            for leaf in range(leaves, leaves + n):
                if tree[leaf] > 0:
                    node, share = leaf, share + tree[leaf] / total
                    if share >= uniforms[draw]:
                        break
        chosen[draw], tree[node] = node - leaves, 0.0
        while node > 1:
            node //= 2
            tree[node] = tree[2 * node] + tree[2 * node + 1]


@overload
def dividerand(
    Q: int, trainRatio: float = 0.7, valRatio: float = 0.15, testRatio: float = 0.15, *,
    nargout: Literal[1] = 1, rng: RngArgument = None,
) -> Integers: ...  # fmt: skip
@overload
def dividerand(
    Q: int, trainRatio: float = 0.7, valRatio: float = 0.15, testRatio: float = 0.15, *,
    nargout: Literal[2, 3], rng: RngArgument = None,
) -> tuple[Integers, ...]: ...  # fmt: skip
@octave_arity("dividerand", several_outputs=True)
def dividerand(
    Q: int, trainRatio: float = 0.7, valRatio: float = 0.15, testRatio: float = 0.15, *,
    nargout: int = 1, rng: RngArgument = None,
) -> Any:  # fmt: skip
    """Divide 1 to `Q` at random into training, validation and test rows, as MATLAB does.

    Parameters
    ----------
    Q : int
        The number of observations.
    trainRatio, valRatio, testRatio : float
        The proportions of the three sets. They need not add up to 1.
    nargout : {1, 2, 3}, default 1
        How many of the sets to return.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream.

    Returns
    -------
    trainInd, valInd, testInd : ndarray of int64
        Ascending row numbers, counted from 1.

    Examples
    --------
    >>> dividerand(8, 2, 1, 1, nargout=3, rng=Stream(0, dialect="matlab"))
    (array([3, 6, 7, 8]), array([1, 5]), array([2, 4]))
    """
    check = Checks("dividerand")
    check_nargout(check.caller, nargout, 3)
    n = check.count("Q", Q, least=0)
    named = {"trainRatio": trainRatio, "valRatio": valRatio, "testRatio": testRatio}
    train, validation, test = (check.nonnegative(*pair) for pair in named.items())
    if not 0 < (total := train + validation + test) < math.inf:
        raise check.error("the ratios must have a positive sum.")
    order = randperm(n, rng=resolve_stream(check.caller, rng))
    sizes = round_half_up(n * (np.array([validation, test]) / total))
    cuts = np.maximum(n - sizes[::-1].cumsum()[::-1], 0)
    return first_outputs(nargout, *map(np.sort, np.split(order, cuts)))

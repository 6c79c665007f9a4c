"""`randsample`."""

import math
from typing import Any

import numpy as np

from octcompat._octave.calls import octave_arity
from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import require_memory
from octcompat._octave.values import Floats, Integers, as_real_scalar, as_vector, as_whole_number
from octcompat._random import RngArgument, Stream, randperm, resolve_stream
from octcompat._random.stream import LOCK
from octcompat.core.sums import normalized
from octcompat.stats.labels import is_vector, observation_array
from octcompat.stats.splitting import round_half_up


@octave_arity("randsample")
def randsample(
    v: Any, k: Any, replacement: Any = False, w: Any = None, *, rng: RngArgument = None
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
    weights = _read_weights(w, n)
    if weights is not None:
        chosen = (_weighted if replace else _weighted_distinct)(weights, count, stream)
    elif replace:
        chosen = np.minimum(round_half_up(n * stream.uniform(count) + 0.5), n) - 1
    else:
        chosen = randperm(n, count, rng=stream) - 1
    if population is None:
        return chosen + 1
    sample = population.take(chosen)
    return "".join(sample) if isinstance(v, str) else sample


def _read_population(v: Any) -> tuple[int, Any]:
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
    if array.dtype == object and array.size and set(map(type, array.flat)) <= {str, np.str_}:
        array = array.astype(np.str_)
    return array.size, array


def _read_weights(w: Any, n: int) -> Floats | None:
    if w is None:
        return None
    weights = as_vector(w, logical=True)
    if weights is not None and not len(weights):
        return None
    if weights is not None and len(weights) != n:
        raise OctaveError(
            f"randsample: the size w ({len(weights)}) must match the first argument ({n})"
        )
    if weights is None or not (weights.min() >= 0 and 0 < weights.max() < math.inf):
        raise OctaveError(
            "randsample: the weight vector w must consist of non-negative elements and sum to a "
            "positive number"
        )
    return weights / 2.0**64 if weights.max() > 1e308 / n else weights  # keep the sum finite


def _weighted(weights: Floats, count: int, stream: Stream) -> Integers:
    ends = np.add.accumulate(normalized(weights))
    chosen = ends.searchsorted(stream.uniform(count), side="right")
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

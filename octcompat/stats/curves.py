"""`perfcurve`."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict, Unpack, overload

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
from octcompat._octave.errors import listed, unknown_name_hint
from octcompat._octave.limits import require_memory
from octcompat._octave.values import (
    Floats,
    Integers,
    Mask,
    Texts,
    as_choice,
    as_count,
    as_flag,
    as_number,
    as_real_array,
    as_vector,
    is_empty,
)
from octcompat._random import RngArgument, Stream, randi, resolve_stream
from octcompat.core.sums import ordered_sum
from octcompat.stats import intervals
from octcompat.stats.labels import UNSEEN, Labels, as_labels

Area: TypeAlias = float | Floats

_CHECK = Checks("perfcurve")
_BAD_WEIGHTS = "'Weights' must be a non-negative vector with one element per score."
_BOOT_TYPES = ("bca", "percentile", "per", "normal", "norm")
_SAME = 1e-12  # Octave takes costs, and values of X, to be equal within this
_MOST_REDRAWS = 100  # of a resample that lacks a class


class PerfcurveOptions(TypedDict, total=False):
    XCrit: str
    YCrit: str
    NegClass: object
    Weights: ArrayLike
    Cost: ArrayLike
    Prior: Literal["empirical", "uniform"] | ArrayLike
    XVals: ArrayLike
    TVals: ArrayLike
    UseNearest: Literal["on", "off"] | bool
    ProcessNaN: Literal["ignore", "addtofalse"]
    NBoot: int
    BootType: Literal["bca", "percentile", "per", "normal", "norm"]
    Alpha: float


class _Counts(NamedTuple):
    """The weights of the true and false positives at each threshold, and of the two classes."""

    tp: Floats
    fp: Floats
    positives: float
    negatives: float
    thresholds: Floats

    @property
    def fn(self) -> Floats:
        return self.positives - self.tp

    @property
    def tn(self) -> Floats:
        return self.negatives - self.fp

    @property
    def total(self) -> float:
        return self.positives + self.negatives


_Criterion: TypeAlias = Callable[[_Counts], Floats]
# Each criterion's names, its title on an axis, and its formula.
_CRITERIA: dict[str, tuple[str, _Criterion]] = {
    "tpr sens": ("True positive rate", lambda c: c.tp / c.positives),
    "reca recall": ("Recall", lambda c: c.tp / c.positives),
    "fnr miss": ("False negative rate", lambda c: c.fn / c.positives),
    "fpr fall": ("False positive rate", lambda c: c.fp / c.negatives),
    "tnr spec": ("True negative rate", lambda c: c.tn / c.negatives),
    "ppv prec precision": ("Precision", lambda c: c.tp / (c.tp + c.fp)),
    "npv": ("Negative predictive value", lambda c: c.tn / (c.tn + c.fn)),
    "accu acc": ("Accuracy", lambda c: (c.tp + c.tn) / c.total),
    "tp": ("True positives", lambda c: c.tp.copy()),
    "fn": ("False negatives", lambda c: c.fn),
    "fp": ("False positives", lambda c: c.fp.copy()),
    "tn": ("True negatives", lambda c: c.tn),
    "rpp": ("Rate of positive predictions", lambda c: (c.tp + c.fp) / c.total),
    "rnp": ("Rate of negative predictions", lambda c: (c.tn + c.fn) / c.total),
}
_BY_NAME = {name: row for names, row in _CRITERIA.items() for name in names.split()}


class _Sample(NamedTuple):
    """The observations of the positive and negative classes. A NaN score is always wrong."""

    scores: Floats
    is_positive: Mask
    weights: Floats

    def take(self, rows: Mask | Integers) -> "_Sample":
        return _Sample(self.scores[rows], self.is_positive[rows], self.weights[rows])

    def has_both_classes(self) -> bool:
        return 0 < int(np.count_nonzero(self.is_positive)) < len(self.is_positive)

    def class_totals(self) -> tuple[float, float]:
        weights, is_positive = self.weights, self.is_positive
        return ordered_sum(weights[is_positive]), ordered_sum(weights[~is_positive])


class _Ranking:
    """A sample in descending order of score, with the end of each run of equal scores."""

    def __init__(self, sample: _Sample) -> None:
        self._sample = sample
        self._is_weighted = bool((sample.weights != 1).any())
        # Whole weights add up exactly in any order, so ties need not keep theirs.
        self._order = (-sample.scores).argsort(kind="stable" if self._is_weighted else None)
        descending = sample.scores[self._order]
        self._scored = len(descending) - np.count_nonzero(np.isnan(descending))
        descending = descending[: self._scored]
        is_end = np.ones(self._scored + 1, bool)
        is_end[1:-1] = descending[1:] != descending[:-1]
        self._ends = np.flatnonzero(is_end)
        self._thresholds = sample.scores[self._order[np.maximum(self._ends - 1, 0)]]

    def counts(self, negatives: Mask | None = None) -> _Counts:
        """The counts, against only these negative observations if any are marked."""
        sample, order = self._sample, self._order
        is_negative = ~sample.is_positive if negatives is None else negatives
        sums, totals = [], []
        for members in sample.is_positive, is_negative:
            running = np.zeros(len(order) + 1)
            if self._is_weighted:
                np.add.accumulate((sample.weights * members)[order], out=running[1:])
            else:
                running[1:] = members[order].cumsum()
            sums.append(running[self._ends])
            totals.append(
                ordered_sum(sample.weights[members]) if self._is_weighted else running[-1]
            )
        if len(unscored := order[self._scored :]):
            sums[1] += ordered_sum((sample.weights * is_negative)[unscored])
        return _Counts(sums[0], sums[1], totals[0], totals[1], self._thresholds)


@overload
def perfcurve(
    labels: object, scores: ArrayLike, posclass: object, *pairs: object, nargout: Literal[1] = 1,
    rng: RngArgument = None, **options: Unpack[PerfcurveOptions],
) -> Floats: ...  # fmt: skip
@overload
def perfcurve(
    labels: object, scores: ArrayLike, posclass: object, *pairs: object, nargout: Literal[2, 3],
    rng: RngArgument = None, **options: Unpack[PerfcurveOptions],
) -> tuple[Floats, ...]: ...  # fmt: skip
@overload
def perfcurve(
    labels: object, scores: ArrayLike, posclass: object, *pairs: object, nargout: Literal[4],
    rng: RngArgument = None, **options: Unpack[PerfcurveOptions],
) -> tuple[Floats, Floats, Floats, Area]: ...  # fmt: skip
@overload
def perfcurve(
    labels: object, scores: ArrayLike, posclass: object, *pairs: object, nargout: Literal[5],
    rng: RngArgument = None, **options: Unpack[PerfcurveOptions],
) -> tuple[Floats, Floats, Floats, Area, Floats]: ...  # fmt: skip
@overload
def perfcurve(
    labels: object, scores: ArrayLike, posclass: object, *pairs: object, nargout: Literal[6],
    rng: RngArgument = None, **options: Unpack[PerfcurveOptions],
) -> tuple[Floats, Floats, Floats, Area, Floats, Floats]: ...  # fmt: skip
@overload
def perfcurve(
    labels: object, scores: ArrayLike, posclass: object, *pairs: object, nargout: Literal[7],
    rng: RngArgument = None, **options: Unpack[PerfcurveOptions],
) -> tuple[Floats, Floats, Floats, Area, Floats, Floats, Texts]: ...  # fmt: skip
@octave_arity("perfcurve", prints_usage=True, several_outputs=True)
def perfcurve(
    labels: object, scores: ArrayLike, posclass: object, *pairs: object, nargout: int = 1,
    rng: RngArgument = None, **options: Unpack[PerfcurveOptions],
) -> Any:  # fmt: skip
    """The ROC curve of a classifier's scores, or another curve of two criteria.

    `octcompat.plot.roc_curve` draws it.

    Parameters
    ----------
    labels : array_like
        The true classes. Rows with a missing label are left out.
    scores : array_like
        One per row, higher for the positive class.
    posclass
        The positive class.
    XCrit, YCrit : str, default 'FPR' and 'TPR'
        Or 'FNR', 'TNR', 'PPV', 'NPV', 'accu', 'TP', 'FN', 'FP', 'TN', 'RPP' or 'RNP'. 'reca',
        'sens', 'spec', 'prec', 'miss' and 'fall' are other names.
    NegClass : default 'all'
        The negative class or classes. Rows of any other are left out.
    Weights : array_like, optional
        One per row.
    Prior : {'empirical', 'uniform'} or pair, default 'empirical'
        The shares of the positive and the negative class.
    Cost : 2 x 2 matrix, optional
        For `OPTROCPT`. Rows are true classes, positive first.
    XVals, TVals : array_like, optional
        Return only the points at these values of X, after the first point, or those at the
        nearest thresholds.
    UseNearest : {'on', 'off'}, default 'on'
        For `XVals`: the last point at or below each value, or else the nearest point.
    ProcessNaN : {'ignore', 'addtofalse'}, default 'ignore'
        Leave out rows with a NaN score, or count them as misclassified at every threshold.
    NBoot : int, default 0
        The number of resamples for confidence bounds on Y and AUC.
    BootType : {'bca', 'percentile', 'normal'}, default 'bca'
        The kind of bounds.
    Alpha : float, default 0.05
        One less their confidence.
    nargout : int, default 1
        How many of the outputs to return.
    rng : float or Stream, optional
        A seed or a stream to resample with instead of the global stream.

    Returns
    -------
    X, Y : ndarray
        The curve, from the point that rejects every row. With `NBoot`, Y has three columns: the
        value, and its lower and upper bounds.
    T : ndarray
        The thresholds. A row is taken as positive if its score is at least that.
    AUC : float
        The area under the whole curve. With `NBoot`, an array of it and its bounds.
    OPTROCPT : ndarray
        The false and true positive rates at which the expected cost is least.
    SUBY : ndarray
        Y against each negative class alone, a column each.
    SUBYNAMES : ndarray of str
        The names of those classes.

    Examples
    --------
    >>> X, Y, T, AUC = perfcurve([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], 1, nargout=4)
    >>> X, Y, AUC
    (array([0. , 0. , 0.5, 0.5, 1. ]), array([0. , 0.5, 0.5, 1. , 1. ]), 0.75)
    """
    check_nargout("perfcurve", nargout, 7, TOO_MANY_OUTPUTS)
    stream = resolve_stream("perfcurve", rng)
    values, classes = _read_data(labels, scores)
    given = _read_options(pairs, options)
    require_same_order("perfcurve", labels=labels, scores=scores, Weights=given.get("Weights"))
    cost, nboot, alpha = _read_numbers(given)
    sample, negatives = _read_sample(classes, values, posclass, given)
    x_of, y_of = criterion(given.get("XCrit", "FPR"))[1], criterion(given.get("YCrit", "TPR"))[1]
    with np.errstate(all="ignore"):  # precision is 0/0 where nothing is taken as positive
        ranking = _Ranking(sample)
        counts = ranking.counts()
        X, Y = x_of(counts), y_of(counts)
        area: Area = _area(X, Y) if nargout > 3 or nboot else 0.0
        points = _requested_points(X, counts.thresholds, given)
        X, Y, T = X[points], Y[points], counts.thresholds[points]
        if nboot:
            statistic = _statistic(x_of, y_of, X)
            estimates = np.append(Y, area)
            bounds = _bootstrap(sample, statistic, estimates, nboot, alpha, given, stream)
            Y, area = np.split(np.column_stack((estimates, *bounds)), [-1])
            area = np.ravel(area)
        outputs: list[object] = [X, Y, T.astype(np.float32) if _is_single(scores) else T, area]
        if nargout > 4:
            outputs.append(_cheapest_point(counts, cost))
        if nargout > 5:
            each = range(len(negatives.levels))
            require_memory("perfcurve", "SUBY", 16 * len(X) * len(each))
            columns = [y_of(ranking.counts(negatives.codes == code))[points] for code in each]
            outputs += [np.column_stack(columns if len(each) > 1 else [Y]), negatives.names()]
    return first_outputs(nargout, *outputs)


def criterion(name: object) -> tuple[str, _Criterion]:
    """A criterion's title and formula."""
    if known := as_choice(name, _BY_NAME):
        return _BY_NAME[known]
    raise _CHECK.error(f"unsupported criterion '{name}'. {unknown_name_hint(name, _BY_NAME)}")


def _is_single(scores: object) -> bool:
    return bool(getattr(scores, "dtype", None) == np.float32)


def _read_data(labels: object, scores: object) -> tuple[Floats, Labels]:
    values, classes = as_vector(scores), as_labels(labels)
    if values is None:
        is_matrix = as_real_array(scores) is not None
        hint = " Give the positive class's column of the scores." if is_matrix else ""
        raise _CHECK.error(f"SCORES must be a vector of real values.{hint}")
    if classes is None or classes.kind == "duration":
        raise _CHECK.error(
            "LABELS must be numeric, logical, a character matrix, or a cell array of character "
            "vectors. Give a vector of numbers, booleans or text, or a Categorical."
        )
    if len(classes) != len(values):
        raise _CHECK.error("LABELS must have one element per score.")
    return values, classes


def _read_options(pairs: tuple[object, ...], keywords: PerfcurveOptions) -> dict[str, Any]:
    valid = PerfcurveOptions.__annotations__
    known = [name.lower() for name in valid]
    unknown = next((n for n in (*pairs[::2], *keywords) if not as_choice(n, known)), "")
    given = parse_options(
        "perfcurve",
        pairs,
        keywords,
        valid,
        unpaired="optional arguments must be Name-Value pairs.",
        invalid=f"unknown parameter name '{unknown}'."
        if isinstance(unknown, str)
        else "parameter names must be character vectors.",
    )
    optional = ("Weights", "XVals", "TVals")
    given = {n: value for n, value in given.items() if n not in optional or not is_empty(value)}
    if "XVals" in given and "TVals" in given:
        raise _CHECK.error("'XVals' and 'TVals' cannot be used together.")
    for name, choices in ("ProcessNaN", ("ignore", "addtofalse")), ("BootType", _BOOT_TYPES):
        given[name] = as_choice(given.get(name, choices[0]), choices)
        if given[name] is None:
            raise _CHECK.error(f"unrecognised '{name}' value. Give one of {listed(choices)}.")
    return given


def _read_numbers(given: dict[str, Any]) -> tuple[Floats, int, float]:
    cost = as_real_array(given.get("Cost", [[0, 1], [1, 0]]))
    if cost is None or cost.shape != (2, 2) or not np.isfinite(cost).all():
        raise _CHECK.error("'Cost' must be a 2-by-2 matrix. Its entries must be finite.")
    if (nboot := as_count(given.get("NBoot", 0), 0)) is None:
        raise _CHECK.error("'NBoot' must be a non-negative integer.")
    if (alpha := as_number(given.get("Alpha", 0.05), lambda x: 0 < x < 1)) is None:
        raise _CHECK.error("'Alpha' must be a scalar in the range (0,1).")
    return cost, nboot, alpha


def _read_sample(
    classes: Labels, scores: Floats, posclass: object, given: dict[str, Any]
) -> tuple[_Sample, Labels]:
    """The rows that count, and their labels among the negative classes."""
    positive = _places_of(posclass, classes)
    is_positive = np.append(np.isin(np.arange(len(classes.levels)), positive), False)
    if as_choice(given.get("NegClass", "all"), ["all"]):
        negative = np.flatnonzero(~is_positive[:-1] & (classes.counts() > 0))
    elif is_positive[negative := _places_of(given["NegClass"], classes)].any():
        raise _CHECK.error("'NegClass' must not include the positive class.")
    weights = np.ones(len(scores))
    if "Weights" in given:
        texts = WeightTexts(*[_BAD_WEIGHTS] * 5)
        weights = as_weights("perfcurve", given["Weights"], len(scores), texts)
    sample = _Sample(scores, is_positive[classes.codes], weights)
    negatives = classes.with_levels(negative)
    used = sample.is_positive | ~negatives.missing
    if given["ProcessNaN"] == "ignore":
        used &= ~np.isnan(scores)
    if not used.all():
        sample, negatives = sample.take(used), negatives.take(used)
    if not sample.has_both_classes():
        raise _CHECK.error(
            "LABELS must contain both positive and negative classes. The positive class is "
            f"{posclass!r}, and the labels are {listed(classes.levels.tolist())}."
        )
    if "Weights" in given and not all(sample.class_totals()):
        raise _CHECK.error("'Weights' must not be zero for the whole of either class.")
    return _with_prior(sample, given.get("Prior", "empirical")), negatives


def _places_of(wanted: object, classes: Labels) -> Integers:
    """The places of one or more classes among the levels. A misspelt one is not passed over."""
    labels = as_labels(wanted)
    if labels is None:
        return np.empty(0, np.int64)
    places = labels.codes_in(classes.levels)
    found = np.array(list(dict.fromkeys(places[places >= 0].tolist())), np.int64)
    if len(found) and len(absent := labels.codes[places == UNSEEN]):
        raise _CHECK.error(
            f"no row has the class {listed(labels.levels[absent].tolist())}. "
            f"The labels are {listed(classes.levels.tolist())}."
        )
    return found


def _with_prior(sample: _Sample, prior: object) -> _Sample:
    if as_choice(prior, ["empirical"]):
        return sample
    if isinstance(prior, str) and prior.lower() != "uniform":
        raise _CHECK.error("unrecognised 'Prior' value.")
    if hasattr(prior, "iloc"):
        raise _CHECK.error(
            "'Prior' is read by position, so give a plain pair: the positive class's share first."
        )
    shares = np.ones(2) if isinstance(prior, str) else as_vector(prior)
    if shares is None or len(shares) != 2 or not 0 < shares.min() <= shares.sum() < math.inf:
        raise _CHECK.error("'Prior' must be 'empirical', 'uniform', or [P N].")
    factors = shares / shares.sum() / sample.class_totals()
    return sample._replace(weights=sample.weights * np.where(sample.is_positive, *factors))


def _area(X: Floats, Y: Floats) -> float:
    """By trapezoids, over the points at which both criteria are defined, whichever way X runs."""
    if not (is_defined := ~np.isnan(X + Y)).all():
        X, Y = X[is_defined], Y[is_defined]
    if not len(X):
        return math.nan
    area = float(0.5 * ordered_sum((X[1:] - X[:-1]) * (Y[1:] + Y[:-1])))
    return abs(area) if X[-1] < X[0] else area


def _cheapest_point(counts: _Counts, cost: Floats) -> Floats:
    """Of the points that cost least, the first, which has the fewest false positives."""
    tpr, fpr = counts.tp / counts.positives, counts.fp / counts.negatives
    misses = counts.positives * (1 - tpr) * (cost[0, 1] - cost[0, 0])
    expected = misses + counts.negatives * fpr * (cost[1, 0] - cost[1, 1])
    excess = expected - expected.min()
    best = np.argmax(excess < _SAME * min(1, 1e3 * excess.max()))  # tiny weights are not all ties
    return np.array([fpr[best], tpr[best]])


def _requested_points(X: Floats, T: Floats, given: dict[str, Any]) -> Integers | slice:
    name = "XVals" if "XVals" in given else "TVals"
    if name not in given or (name == "XVals" and as_choice(given[name], ["all"])):
        return slice(None)
    if (array := as_real_array(given[name])) is None or np.isnan(array).any():
        raise _CHECK.error(f"'{name}' must hold numbers.")
    wanted = array.ravel(order="F").tolist()
    if name == "TVals":
        return np.array([0 if value >= T[0] else _nearest(T, value) for value in wanted])
    mode = given.get("UseNearest", "on")
    if as_choice(mode, ["off"]) or as_flag(mode) is False:
        return np.array([0, *(_nearest(X, value) for value in wanted)])
    if not (as_choice(mode, ["on"]) or as_flag(mode)):
        raise _CHECK.error("'UseNearest' must be 'on' or 'off'.")
    return np.array([0, *(_last_at_or_below(X, value) for value in wanted)])


def _nearest(values: Floats, wanted: float) -> int:
    inside = min(max(wanted, np.nanmin(values)), np.nanmax(values))  # or -Inf is near nothing
    distances = np.where(values == inside, 0, np.abs(values - inside))
    return int(np.nan_to_num(distances, nan=np.inf, posinf=np.inf).argmin())


def _last_at_or_below(X: Floats, wanted: float) -> int:
    below = X[wanted + _SAME >= X]
    alike = np.flatnonzero(np.abs(X - (below.max() if len(below) else X[0])) < _SAME)
    return int(alike[-1]) if len(alike) else 0


def _statistic(x_of: _Criterion, y_of: _Criterion, at: Floats) -> Callable[[_Sample], Floats]:
    """A function of a sample: its curve's height at these values of X, then its area."""

    def measure(sample: _Sample) -> Floats:
        counts = _Ranking(sample).counts()
        X, Y = x_of(counts), y_of(counts)
        return np.append(_upper_envelope(X, Y, at), _area(X, Y))

    return measure


def _upper_envelope(X: Floats, Y: Floats, at: Floats) -> Floats:
    """Interpolate between the highest points at each X, and stay level beyond the ends."""
    order = X.argsort(kind="stable")[: np.count_nonzero(~np.isnan(X))]
    if not len(order):
        return np.full(len(at), np.nan)
    X = X[order]
    starts = np.flatnonzero(np.append(True, X[1:] != X[:-1]))
    X, Y = X[starts], np.fmax.reduceat(Y[order], starts)
    slopes = np.append((Y[1:] - Y[:-1]) / (X[1:] - X[:-1]), 0)
    left = np.maximum(X.searchsorted(at, side="right") - 1, 0)
    heights: Floats = np.where(at <= X[0], Y[0], slopes[left] * (at - X[left]) + Y[left])
    return heights


def _bootstrap(
    sample: _Sample,
    statistic: Callable[[_Sample], Floats],
    estimates: Floats,
    nboot: int,
    alpha: float,
    given: dict[str, Any],
    stream: Stream,
) -> tuple[Floats, Floats]:
    n, kind = len(sample.scores), given["BootType"]
    row: np.dtype[Any] = np.dtype((float, len(estimates)))
    what = "the resampled curves (fewer XVals, or BootType='percentile', need less)"
    require_memory("perfcurve", what, row.itemsize * (3 * nboot + n * (kind == "bca")))
    replicates = np.fromiter(
        (statistic(_resample(sample, stream)) for _ in range(nboot)), row, nboot
    )
    if kind in ("percentile", "per"):
        return intervals.percentile(replicates, alpha)
    if kind != "bca":
        return intervals.normal(replicates, alpha)
    positives = np.count_nonzero(sample.is_positive)
    can_go = np.flatnonzero(np.where(sample.is_positive, positives, n - positives) > 1)
    without_each = (statistic(sample.take(np.arange(n) != left_out)) for left_out in can_go)
    jackknife = np.fromiter(without_each, row, len(can_go))
    return intervals.accelerated(replicates, jackknife, estimates, alpha)


def _resample(sample: _Sample, stream: Stream) -> _Sample:
    n = len(sample.scores)
    for _ in range(_MOST_REDRAWS + 1):
        if (drawn := sample.take(randi(n, n, 1, rng=stream).ravel() - 1)).has_both_classes():
            break
    return drawn

"""Assigning observations to test sets, with the draws of the stream's dialect in their order.

Each function returns one number per observation: its 1-based test set, or 0 for none. MATLAB's
rules for groups are not known, so those follow Octave on either stream.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from octcompat._octave.errors import OctaveError, warn
from octcompat._octave.limits import require_memory
from octcompat._octave.values import Integers
from octcompat._random import Stream
from octcompat._random.permutations import ascending_order
from octcompat.stats.balancing import balance_classes, balance_sizes
from octcompat.stats.labels import Labels


def round_half_up(x: Any) -> Any:
    """Octave's `round`, for values that are not negative."""
    whole = np.floor(x)
    return (whole + (x - whole >= 0.5)).astype(np.int64)


def holdout_size(fraction: float, n: int, stream: Stream) -> int:
    """Octave rounds to nearest and MATLAB down."""
    return int(fraction * n if stream.dialect == "matlab" else round_half_up(fraction * n))


def consecutive_folds(n: int, k: int, places: Integers | None = None) -> Integers:
    """Runs of about n / k. The rounding of k / n decides their lengths, as in Octave."""
    return ((np.arange(n) if places is None else places) * (k / n)).astype(np.int64) + 1


def shuffled_folds(n: int, k: int, stream: Stream) -> Integers:
    if stream.dialect == "matlab":
        return stream.permutation(n) % k + 1
    return consecutive_folds(n, k, stream.permutation(n) - 1)


def renumbered_folds(folds: Integers, k: int, stream: Stream) -> Integers:
    return stream.permutation(k)[folds - 1]


def stratified_folds(classes: Labels, k: int, stream: Stream) -> Integers:
    is_small = classes.counts() < k
    if is_small.any():
        warn(
            "One or more of the unique class values in the stratification variable is not "
            "present in one or more folds."
        )
    folds = np.zeros(len(classes), np.int64)
    if stream.dialect == "matlab":  # shuffle within classes, then deal the rows out
        keys = classes.in_group_order().codes + 1 + stream.uniform(len(classes))
        folds[ascending_order(keys, len(classes.levels) + 1)] = np.arange(1, len(folds) + 1) % k + 1
        return folds
    divides_evenly = len(classes) % k == 0
    compensate = False  # for an earlier class that left its surplus in the low folds
    for rows in _rows_by_class(classes, np.flatnonzero(~is_small)):
        size = len(rows)
        pattern = consecutive_folds(size, k)
        if compensate and size % k:
            compensate = False
            if divides_evenly:
                pattern = np.ceil(np.arange(size) * (k / size)).astype(np.int64)
                pattern[0] = pattern[-1]
            else:
                pattern = pattern[::-1]
        elif size % k or (divides_evenly and np.ptp(np.bincount(pattern)[1:])):
            compensate = True
        folds[rows] = pattern[stream.permutation(size) - 1]
    if is_small.any():
        pooled = folds == 0
        counts = np.bincount(folds, minlength=k + 1)
        folds[pooled] = _level_out(counts[1:], int(counts[0]), stream)
    return folds


def _level_out(loads: Integers, count: int, stream: Stream) -> Integers:
    """Folds for `count` more observations: the first emptiest, or a random one if all are level."""
    k = len(loads)
    levels = np.arange(loads.min(), loads.max())
    filling = np.nonzero(loads <= levels[:, np.newaxis])[1][:count]
    rounds = -(-(count - len(filling)) // k)
    first = (stream.uniform(rounds) * k).astype(np.int64)[:, np.newaxis]
    others = np.arange(k - 1)
    in_rounds = np.hstack((first, others + (others >= first)))
    return np.concatenate((filling, in_rounds.ravel()))[:count] + 1


def _rows_by_class(classes: Labels, wanted: Integers) -> Iterator[Integers]:
    narrow = classes.codes.astype(np.min_scalar_type(len(classes.levels)))  # sorts by radix
    rows = np.argsort(narrow, kind="stable")
    starts = [0, *itertools.accumulate(classes.counts().tolist())]
    return (rows[starts[code] : starts[code + 1]] for code in wanted.tolist())


def size_balanced_group_folds(groups: Labels, k: int, stream: Stream) -> Integers:
    folds = np.arange(k) if k == len(groups.levels) else balance_sizes(groups.counts(), k)
    return renumbered_folds(folds + 1, k, stream)[groups.codes]


def dealt_group_folds(groups: Labels, k: int, stream: Stream) -> Integers:
    return ((stream.permutation(len(groups.levels)) - 1) % k + 1)[groups.codes]


def stratified_group_folds(classes: Labels, groups: Labels, k: int) -> Integers:
    group_count, class_count = len(groups.levels), len(classes.levels)
    require_memory("cvpartition", "the class counts", 8 * class_count * (group_count + 4 * k * k))
    cells = groups.codes * class_count + classes.codes
    counts = np.bincount(cells, minlength=group_count * class_count).reshape(group_count, -1)
    return (balance_classes(counts, k) + 1)[groups.codes]


def holdout(n: int, size: int, stream: Stream) -> Integers:
    if stream.dialect == "matlab":
        return (stream.permutation(n) > n - size).astype(np.int64)
    held = np.zeros(n + 1, bool)
    held[stream.permutation(n, size)] = True
    return held[1:].astype(np.int64)


def stratified_holdout(classes: Labels, size: int, fraction: float, stream: Stream) -> Integers:
    held = np.zeros(len(classes), np.int64)
    if stream.dialect == "matlab":
        classes = classes.in_group_order()
        shares = classes.counts() * size // len(classes)
        if spare := size - int(shares.sum()):
            shares += stream.permutation(len(shares)) <= spare
        for code, rows in enumerate(_rows_by_class(classes, np.arange(len(shares)))):
            held[rows] = holdout(len(rows), shares[code], stream)
        return held
    shares = round_half_up(fraction * classes.counts())
    wanted = np.flatnonzero(shares)
    for rows, share in zip(_rows_by_class(classes, wanted), shares[wanted].tolist(), strict=True):
        held[rows[stream.permutation(len(rows), share) - 1]] = 1
    if surplus := int(shares.sum()) - size:  # from rounding each class on its own
        rows = np.flatnonzero(held == (surplus > 0))
        held[rows[stream.permutation(len(rows), abs(surplus)) - 1]] = surplus < 0
    return held


def group_holdout(groups: Labels, size: int, stream: Stream) -> Integers:
    """Whole groups, in random order, until at least `size` observations are held out."""
    group_count = len(groups.levels)
    order = stream.reserve(0).permutation(group_count) - 1  # a refused call must draw nothing
    needed = int(groups.counts()[order].cumsum().searchsorted(size)) + 1
    if needed >= group_count:
        raise OctaveError(
            f"cvpartition: holding out {size} observations needs every group; "
            "leave a group for training."
        )
    stream.uniform(group_count)
    held = np.zeros(group_count + 1, np.int64)
    held[order[:needed]] = 1
    return held[groups.codes]

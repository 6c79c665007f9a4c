"""Packing whole groups into folds of similar size, with the result that Octave reaches."""

import heapq
import math

import numpy as np

from octcompat._octave.values import Integers
from octcompat.core.sums import column_deviations, column_means

# Octave's search recurses once per group and stops with an error at this depth, so beyond it
# the only answer that Octave ever gives is the greedy one.
_MOST_GROUPS_SEARCHED = 256
_SEARCH_STEPS = 100_000


def balance_sizes(sizes: Integers, k: int) -> Integers:
    """A 0-based fold for each group, so that the largest and smallest fold differ least."""
    order = np.argsort(-sizes, kind="stable")
    descending = sizes[order]
    chosen, spread = _greedy(descending.tolist(), k)
    if spread:
        if len(sizes) < _MOST_GROUPS_SEARCHED:
            unit = math.gcd(*descending.tolist())
            chosen = _Search((descending // unit).tolist(), k, chosen, spread // unit).run()
        # Groups of equal size are interchangeable. Octave hands them out in order of fold.
        found = np.array(chosen)
        chosen = found[np.lexsort((found, -descending))].tolist()
    folds = np.empty_like(order)
    folds[order] = chosen
    return folds


def _greedy(descending: list[int], k: int) -> tuple[list[int], int]:
    """Each size into the emptiest fold; and the gap that leaves between the extremes."""
    loads = [(0, fold) for fold in range(k)]
    chosen = []
    for size in descending:
        load, fold = loads[0]
        heapq.heapreplace(loads, (load + size, fold))
        chosen.append(fold)
    return chosen, max(loads)[0] - loads[0][0]


class _Search:
    """Branch and bound, emptiest fold first, keeping the first of the best packings.

    Octave visits packings in the same order. The sharper bounds here only skip those that cannot
    win, so the answer is the same, but it comes where Octave would search for days.
    """

    def __init__(self, descending: list[int], k: int, chosen: list[int], spread: int) -> None:
        self._sizes = descending
        self._best, self._best_spread = chosen, spread
        self._loads = [0] * k
        self._path: list[int] = []
        self._seen: set[tuple[int, ...]] = set()
        self._steps_left = _SEARCH_STEPS * 10 // max(k, 10)
        self._least_largest = max(descending[0], -(-sum(descending) // k))

    def run(self) -> list[int]:
        self._place(sum(self._sizes))
        return self._best

    def _place(self, unplaced: int) -> None:
        loads = self._loads
        ascending = tuple(sorted(loads))
        bound = max(ascending[-1], self._least_largest) - _highest_minimum(ascending, unplaced)
        self._steps_left -= 1
        if bound >= self._best_spread or ascending in self._seen:
            return
        if not unplaced:
            self._best, self._best_spread = self._path.copy(), bound
            return
        self._seen.add(ascending)
        size = self._sizes[len(self._path)]
        for load in dict.fromkeys(ascending):  # folds of equal load lead to equal packings
            if bound >= self._best_spread or self._steps_left <= 0:
                return
            fold = loads.index(load)
            loads[fold] += size
            self._path.append(fold)
            self._place(unplaced - size)
            self._path.pop()
            loads[fold] = load


def _highest_minimum(ascending: tuple[int, ...], unplaced: int) -> int:
    """How large the smallest fold could get if the remaining groups could be split freely."""
    level = total = unplaced + ascending[0]
    for count, load in enumerate(ascending[1:], 2):
        if load >= level:
            break
        total += load
        level = total // count
    return level


def balance_classes(group_counts: Integers, k: int) -> Integers:
    """A 0-based fold for each group, given its count of each class, spreading classes evenly.

    The largest group goes first, each to the fold that leaves the counts least dispersed.
    """
    sizes = group_counts.sum(axis=1)
    fold_counts = np.zeros((k, group_counts.shape[1]))
    loads = [0] * k
    folds = np.empty(len(sizes), np.int64)
    candidates = np.eye(k)[:, :, np.newaxis]
    for group in np.argsort(-sizes, kind="stable").tolist():
        trials = fold_counts[:, np.newaxis] + candidates * group_counts[group]
        costs = column_means(column_deviations(trials).T).tolist()
        size, best = int(sizes[group]), 0
        for fold, cost in enumerate(costs):
            if (cost, loads[fold] + size) < (costs[best], loads[best]):
                best = fold
        folds[group] = best
        fold_counts[best] += group_counts[group]
        loads[best] += size
    return folds

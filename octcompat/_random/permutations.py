"""Turning uniforms into permutations of 1 to n, by Octave's rule and by MATLAB's three."""

import math

import numpy as np

from octcompat._octave.values import Floats, Integers
from octcompat._random.loops import LightLoop, Loop

_FEW = 256  # below this, NumPy's sort is the quicker
_SORTED_PER_STEP = 10  # values that it sorts in the time of one step of a plain `Loop`
_STRETCH = 128  # selections for which one set of bounds holds
_SHORT_GAP = 12  # the values that those bounds look ahead


def shuffled_from_front(uniforms: Floats, n: int) -> Integers:
    """Octave's rule: each place in turn takes one of the values not yet chosen."""
    if _is_sparse(len(uniforms), n):
        places = np.arange(len(uniforms))
        return _swapped(places + (uniforms * (n - places)).astype(np.int64), n) + 1
    values = np.arange(1, n + 1, dtype=np.int64)
    _shuffle_front.run(uniforms, values)
    return values if len(uniforms) == n else values[: len(uniforms)].copy()


def shuffled_from_back(uniforms: Floats, n: int) -> Integers:
    """MATLAB's rule for under a quarter of the values: the same shuffle, in a mirror."""
    left = n - np.arange(len(uniforms))
    return n - _swapped(n - 1 - (uniforms * left).astype(np.int64), n)


def selected_and_shuffled(uniforms: Floats, n: int) -> Integers:
    """MATLAB's rule for more: choose in ascending order, and shuffle each in. Two uniforms each."""
    chosen = np.empty(len(uniforms) // 2, np.int64)
    _select_and_shuffle.run(uniforms, chosen, n)
    return chosen


def ascending_order(values: Floats, below: int = 1, first: int = 0) -> Integers:
    """A stable `argsort`, counted from `first`, of numbers from 0 to `below`.

    They must be spread evenly over some of its unit intervals, as uniforms plus integers are.
    """
    if len(values) < _FEW or not _sort_by_buckets.expect(len(values) // _SORTED_PER_STEP):
        return values.argsort(kind="stable") + first
    order = np.empty(len(values), np.int64)
    _sort_by_buckets.run(values, order, below, first)
    return order


@Loop
def _sort_by_buckets(values: Floats, order: Integers, below: int, first: int) -> None:
    """Deal keys into buckets that fit the cache, then sort each by counting and by insertion.

    A key holds a value's leading bits and then its place. Indices are unsigned, which spares the
    check for wrapping round.
    """
    n, one = len(values), np.uint64(1)
    place_bits = math.frexp(n)[1]
    value_bits = 62 - place_bits
    scale = 2.0 ** (value_bits - math.frexp(below)[1])
    bucket_bits = max(place_bits - 11, 0) + math.frexp(below)[1]
    bucket_bits = min(bucket_bits, place_bits)
    shift, places = 62 - bucket_bits, 2**place_bits - 1
    ends = np.zeros(2**bucket_bits + 1, np.uint64)
    for i in range(n):
        ends[np.uint64(int(values[i] * scale) << place_bits >> shift) + one] += one
    largest = int(ends.max())
    ends = ends.cumsum()
    for i in range(n):
        key = int(values[i] * scale) << place_bits | i
        bucket = np.uint64(key >> shift)
        order[ends[bucket]] = key
        ends[bucket] += one
    all_slots, near = np.empty(4 * largest + 1, np.int64), np.empty(largest, np.int64)
    start = 0
    for end in ends:
        keys, start = order[start : int(end)], int(end)
        if not len(keys):
            continue
        slot_bits = min(math.frexp(len(keys))[1] + 1, shift - place_bits)
        slot_shift, last_slot = shift - slot_bits, 2**slot_bits - 1
        slots = all_slots[: last_slot + 2]
        slots[:] = 0
        for key in keys:
            slots[np.uint64(key >> slot_shift & last_slot) + one] += 1
        total = 0
        for i in range(len(slots)):
            total += slots[i]
            slots[i] = total
        for key in keys:
            slot = np.uint64(key >> slot_shift & last_slot)
            near[np.uint64(slots[slot])] = key
            slots[slot] += 1
        high = near[0]
        for i in range(len(keys) - 1):  # a pass with no branch leaves insertion little to do
            near[i], high = min(high, near[i + 1]), max(high, near[i + 1])
        near[len(keys) - 1] = high
        for i in range(len(keys)):
            key, at = near[i], np.uint64(i)
            while at and near[at - one] >> place_bits >= key >> place_bits:
                before = near[at - one]
                if before ^ key <= places and values[before & places] <= values[key & places]:
                    break
                near[at], at = before, at - one
            near[at] = key
        for i in range(len(keys)):
            keys[i] = (near[i] & places) + first


def _is_sparse(count: int, n: int) -> bool:
    return n > 4096 and n > 32 * count


def _swapped(others: Integers, n: int) -> Integers:
    """The start of 0 to n - 1 after each place is swapped with its other.

    When few are wanted, only the places that the swaps touch are held.
    """
    count = len(others)
    if _is_sparse(count, n):
        touched, slots = np.unique(others, return_inverse=True)
        values = np.concatenate((np.arange(count), touched))
        others = np.where(others < count, others, slots + count)
    else:
        values = np.arange(n, dtype=np.int64)
    _swap_with.run(others, values)
    return values[:count]


@LightLoop
def _shuffle_front(uniforms: Floats, values: Integers) -> None:
    for place in range(len(uniforms)):
        other = place + int(uniforms[place] * (len(values) - place))
        values[place], values[other] = values[other], values[place]


@LightLoop
def _swap_with(others: Integers, values: Integers) -> None:
    for place in range(len(others)):
        values[place], values[others[place]] = values[others[place]], values[place]


@Loop
def _select_and_shuffle(uniforms: Floats, chosen: Integers, n: int) -> None:
    """Pass over values while the chance of having chosen one by then stays below the uniform.

    Those chances change slowly, so bounds on them mostly tell how many are passed over. That spares
    a chain of divisions and a branch that cannot be predicted.
    """
    left, wanted, fewest_left = float(n), float(len(chosen)), 0.0
    low, high = np.zeros(_SHORT_GAP + 1), np.empty(_SHORT_GAP)
    for place in range(len(chosen)):
        if place % _STRETCH == 0 or left - _SHORT_GAP < fewest_left:
            fewest_left = left - 4 * _STRETCH
            least, most = max(wanted - _STRETCH, 0) / left, wanted / max(fewest_left, wanted)
            rarely = often = 1.0
            for k in range(_SHORT_GAP):
                rarely, often = rarely * (1 - least), often * (1 - most)
                low[k], high[k] = 1 - rarely - 1e-12, 1 - often + 1e-12
        uniform, passed = uniforms[2 * place], 0
        for k in range(_SHORT_GAP):
            passed += uniform > high[k]
        if uniform < low[passed]:
            left -= passed + 1
        else:
            chance, left = wanted / left, left - 1
            while uniform > chance and left >= wanted:
                chance, left = chance + (1 - chance) * (wanted / left), left - 1
        chosen[place], wanted = n - int(left), wanted - 1
    for place in range(len(chosen)):  # on its own, so that cache misses overlap
        other = int(uniforms[2 * place + 1] * (place + 1))
        chosen[place], chosen[other] = chosen[other], chosen[place]

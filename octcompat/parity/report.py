"""What a comparison found, and what probably caused it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROUNDING = 1e-12  # differences within this share of the largest value are put down to rounding
ROUNDING_CAUSE = "rounding: another order of operations, or another C library"
_LISTED = 12


@dataclass(frozen=True)
class Difference:
    """One array, field or message that differs.

    Attributes
    ----------
    path
        Where, in Octave's notation. For an array, its first differing element.
    what
        `value`, `text`, `shape`, `class`, `fields`, `field order`, `property` or `error`;
        `digest` or `sample` for an array that a test's recording holds only in short.
    ours, theirs
        What Python and Octave have there.
    count, total
        How many elements of the array differ, out of how many.
    ulps, most_ulps
        The distance in units of the last place: at `path`, and the largest in the array.
    epoch
        For a training history, the first epoch at which the two part.
    cause
        The likely cause, if the pattern is a familiar one.
    """

    path: str
    what: str
    ours: object
    theirs: object
    count: int = 1
    total: int = 1
    ulps: float | None = None
    most_ulps: float | None = None
    epoch: int | None = None
    cause: str | None = None

    def __str__(self) -> str:
        subject = "" if self.what in ("value", "text", "error") else f"{self.what}: "
        ours, theirs = (
            "gave a result" if self.what == "error" and side is None else repr(side)
            for side in (self.ours, self.theirs)
        )
        parts = [f"{self.path}: {subject}Python {ours}, Octave {theirs}"]
        if self.ulps is not None and np.isfinite(self.ulps):
            parts.append(f"{self.ulps:.6g} ulp{'' if self.ulps == 1 else 's'} apart")
        if self.total > 1:
            parts.append(f"{self.count} of {self.total} elements differ")
        if self.epoch is not None:
            parts.append(f"the histories part at epoch {self.epoch}")
        if self.cause:
            parts.append(f"likely cause: {self.cause}")
        return "; ".join(parts)


@dataclass(frozen=True)
class Report:
    """The result of `compare`. It is true if there are no differences."""

    differences: tuple[Difference, ...] = ()

    def __bool__(self) -> bool:
        return not self.differences

    @property
    def first_epoch(self) -> int | None:
        """The first epoch at which any training history parts from Octave's."""
        return min((found.epoch for found in self.differences if found.epoch), default=None)

    @property
    def only_rounding(self) -> bool:
        """Whether there are differences, and all are within 1e-12 of their array's scale."""
        return not self and all(found.cause == ROUNDING_CAUSE for found in self.differences)

    def __str__(self) -> str:
        if self:
            return "no differences"
        count = len(self.differences)
        heading = f"{count} difference{'' if count == 1 else 's'}"
        if self.first_epoch:
            heading += f", from epoch {self.first_epoch}"
        lines = [f"{heading}:", *map(str, self.differences[:_LISTED])]
        if count > _LISTED:
            lines.append(f"and {count - _LISTED} more")
        return "\n  ".join(lines)


def ulps_between(ours: Any, theirs: Any) -> NDArray[np.float64]:
    """How many floating-point numbers apart each pair is. From a NaN, infinitely many."""

    def rank(values: NDArray[Any]) -> Any:
        magnitude = np.abs(values).view(f"u{values.itemsize}").astype(np.uint64)
        middle = np.uint64(2**63)
        return np.where(np.signbit(values), middle - magnitude, middle + magnitude)

    ours, theirs = np.atleast_1d(ours, theirs)
    a, b = rank(ours), rank(theirs)
    distance = (np.maximum(a, b) - np.minimum(a, b)).astype(np.float64)
    return np.where(np.isnan(ours) | np.isnan(theirs), np.inf, distance)


def likely_cause(
    path: str, ours: NDArray[Any], theirs: NDArray[Any], apart: NDArray[np.bool_]
) -> str | None:
    """The usual porting mistake that would turn `theirs` into `ours`, if there is one."""
    if theirs.ndim == 2 and min(theirs.shape) > 1:
        if _same(ours.T, theirs):
            return "the matrix is transposed"
        if _same(ours.ravel(order="C"), theirs.ravel(order="F")):
            return "the matrix was filled row by row, and Octave fills columns first"
    if theirs.dtype.kind in "fiu":
        with np.errstate(all="ignore"):
            if cause := _numeric_cause(ours, theirs, apart):
                return cause
    if theirs.size > 2 and theirs.dtype.kind != "c":
        if any(_same(np.roll(ours, step, axis=None), theirs) for step in (1, -1)):
            return "the elements are shifted by one place"
        if _same(np.sort(ours, axis=None), np.sort(theirs, axis=None)):
            return "the same values in another order, as from another seed"
    is_drawn = "Weights" in path or path == "next draws" or theirs.size >= 4
    if theirs.dtype.kind == "f" and is_drawn and apart.all() and _unrelated(ours, theirs):
        return "another seed, or other draws before this call"
    return None


def _same(a: NDArray[Any], b: NDArray[Any]) -> bool:
    return np.array_equal(a, b, equal_nan=a.dtype.kind == "f")


def _numeric_cause(
    ours: NDArray[Any], theirs: NDArray[Any], apart: NDArray[np.bool_]
) -> str | None:
    finite = np.isfinite(theirs)
    gaps = ours.astype(np.float64) - theirs
    is_whole = all((side[finite] % 1 == 0).all() for side in (ours, theirs))
    if is_whole and finite.any():
        if (gaps[finite] == -1).all():
            return "the Python side is 0-based, and Octave's labels and indices start at 1"
        if (gaps[finite] == 1).all():
            return "1 was added to labels or indices that were already 1-based"
    # Whole numbers are labels or counts, which rounding does not move.
    is_count = is_whole and (gaps[apart] != 0).any()
    scale = np.abs(theirs[finite]).max(initial=0)
    if not is_count and (np.abs(gaps[apart]) <= ROUNDING * scale).all():
        return ROUNDING_CAUSE
    return None


def _unrelated(ours: NDArray[Any], theirs: NDArray[Any]) -> bool:
    """Values of like size, whose gaps are about as large as their spread."""
    with np.errstate(all="ignore"):
        gap, spread = np.std(ours - theirs), np.std(theirs)
        return bool(gap > 0.5 * spread and 0.2 * spread < np.std(ours) < 5 * spread)

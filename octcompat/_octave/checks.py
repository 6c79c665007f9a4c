"""Argument checks that raise: of weights, of pandas' row order, and of Python's own options."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from octcompat._octave.errors import OctaveError, unknown_name_hint
from octcompat._octave.values import (
    Floats,
    as_boolean,
    as_count,
    as_counts,
    as_number,
    as_positive,
    as_real_array,
    as_vector,
    first_nonfinite_row,
    is_pandas,
)

Choice = TypeVar("Choice")


class WeightTexts(NamedTuple):
    """What a function says of each fault in its weights."""

    not_vector: str
    wrong_length: str
    negative: str
    all_zero: str
    not_finite: str


def as_weights(
    caller: str, value: object, rows: int, texts: WeightTexts, *, allow_nan: bool = False
) -> Floats:
    """A weight for each row: none negative or infinite, not all zero, and with a finite sum."""
    weights = as_vector(value)
    if weights is None or len(weights) != rows:
        raise OctaveError(
            f"{caller}: {texts.not_vector if weights is None else texts.wrong_length}"
        )
    if (weights < 0).any():
        raise OctaveError(f"{caller}: {texts.negative}")
    if (bad := np.isinf(weights) if allow_nan else ~np.isfinite(weights)).any():
        row = int(np.argmax(bad))
        raise OctaveError(f"{caller}: {texts.not_finite} Element {row + 1} is {weights[row]}.")
    if not (weights > 0).any():
        raise OctaveError(f"{caller}: {texts.all_zero}")
    return weights * 2.0**-100 if (weights > 2.0**900).any() else weights  # changes no ratio


def require_same_order(caller: str, **arguments: Any) -> None:
    """Refuse pandas objects that label the same rows in different orders.

    Rows are paired by position here and by label in pandas, and the two would disagree.
    """
    labelled = {n: x.index for n, x in arguments.items() if is_pandas(x, "DataFrame", "Series")}
    for (first, index), (second, other) in itertools.combinations(labelled.items(), 2):
        if len(index) != len(other) or index.equals(other):
            continue
        if other.isin(index).all() and index.isin(other).all():
            raise OctaveError(
                f"{caller}: the index of {second} is that of {first} in another order, so it is "
                f"unclear which rows belong together. Give {second}.loc[{first}.index] to pair "
                f"them by label, or {second}.to_numpy() to pair them by position."
            )


class Checks:
    """For functions with no Octave counterpart, and so no error texts to keep.

    Each method returns the value in its working form, or raises an error that names it.
    """

    def __init__(self, caller: str) -> None:
        self.caller = caller

    def error(self, text: str) -> OctaveError:
        return OctaveError(f"{self.caller}: {text}")

    def flag(self, name: str, value: object) -> bool:
        if (boolean := as_boolean(value)) is None:
            raise self.error(f"{name} must be True or False.")
        return boolean

    def positive(self, name: str, value: object) -> float:
        if (number := as_positive(value)) is None:
            raise self.error(f"{name} must be a positive number, not {value!r}.")
        return number

    def nonnegative(self, name: str, value: object, below: float = math.inf) -> float:
        if (number := as_number(value, lambda x: 0 <= x < below)) is None:
            bound = f" and less than {below:g}" if below < math.inf else ""
            raise self.error(f"{name} must be a finite number, at least 0{bound}, not {value!r}.")
        return number

    def fraction(self, name: str, value: object) -> float:
        if (number := as_number(value, lambda x: 0 <= x <= 1)) is None:
            raise self.error(f"{name} must be a number from 0 to 1, not {value!r}.")
        return number

    def count(self, name: str, value: object, least: int = 1) -> int:
        if (number := as_count(value, least)) is None:
            raise self.error(f"{name} must be a whole number, at least {least}, not {value!r}.")
        return number

    def sizes(self, name: str, value: object) -> list[int]:
        if (sizes := as_counts(value)) is None:
            raise self.error(f"{name} must hold positive whole numbers, not {value!r}.")
        return list(sizes.tolist())

    def choice(self, name: str, value: object, choices: Mapping[str, Choice]) -> Choice:
        if not isinstance(value, str) or value.lower() not in choices:
            hint = unknown_name_hint(value, choices)
            raise self.error(f"{name} must be one of {', '.join(choices)}. {hint}")
        return choices[value.lower()]

    def matrix(
        self, name: str, value: object, shape: tuple[int | None, int | None] = (None, None)
    ) -> Floats:
        """A finite matrix that is not empty. None in `shape` allows any size."""
        array = as_real_array(value, logical=True)
        if array is None or array.ndim != 2 or array.size == 0:
            hint = f" It is {array.ndim}-D." if array is not None and array.ndim > 2 else ""
            raise self.error(f"{name} must be a real numeric matrix that is not empty.{hint}")
        for wanted, found, unit in zip(shape, array.shape, ("rows", "columns"), strict=True):
            if wanted not in (None, found):
                raise self.error(f"{name} must have {wanted} {unit}, not {found}.")
        if row := first_nonfinite_row(array):
            raise self.error(f"{name} must be finite. Row {row} holds NaN or Inf.")
        return array

    def layers(self, name: str, value: object, widths: Sequence[int] | None = None) -> list[Floats]:
        """[W b] matrices that chain, with these widths if any are given."""
        if not isinstance(value, list | tuple) or not value:
            raise self.error(f"{name} must be a list with a [W b] matrix for each layer.")
        matrices = [self.matrix(f"{name}[{i}]", matrix) for i, matrix in enumerate(value)]
        widths = widths or [max(1, matrices[0].shape[1] - 1), *map(len, matrices)]
        wanted = [(neurons, inputs + 1) for inputs, neurons in itertools.pairwise(widths)]
        if (found := [matrix.shape for matrix in matrices]) != wanted:
            raise self.error(f"{name} must have the shapes {wanted}, biases last, not {found}.")
        return matrices

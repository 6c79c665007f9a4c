"""A known difference from Octave, and the facts by which one is recognised."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from octcompat._octave.values import Floats
from octcompat._random import Stream
from octcompat.parity.calls import NOTHING, Attempt
from octcompat.parity.convert import to_python
from octcompat.parity.live.random_state import write_state
from octcompat.parity.values import NUMBER_TYPES, Value

_FITTED_BY = {"ClassificationNeuralNetwork": "fitcnet", "RegressionNeuralNetwork": "fitrnet"}
_TEXT = ("char", "cellstr")


@dataclass(frozen=True)
class Known:
    """One row of docs/differences.md.

    A replayed call is put down to it only if its name is among `functions` and `recognise` holds.
    `recognise` tests both the cause, in Octave's own arguments, and the effect. Each of `examples`
    is Octave code whose last call shows it, and the tests insist that it still does. A row that no
    replay can meet has neither. If it is `lasting`, the model that the call returns differs, and so
    do that model's later results.
    """

    functions: str
    given: str
    octave: str
    ours: str
    recognise: Callable[["Evidence"], object] | None = None
    examples: tuple[str, ...] = ()
    lasting: bool = False

    @property
    def summary(self) -> str:
        return f"{self.given}. Octave: {self.octave}. octcompat: {self.ours}.".replace("`", "")


@dataclass(frozen=True)
class Evidence:
    """A call whose two results differ.

    `unlike` is where the two sides' arithmetic differs, from `libm.differing`. `inherited` is the
    known difference of the call that made this one's model.
    """

    attempt: Attempt
    unlike: Collection[str]
    inherited: Known | None = None

    @property
    def name(self) -> str:
        """The function. A model's constructor counts as the function that fits it."""
        if self.attempt.call.name == "crossval" and self.arg(1).kind in ("function_handle", "char"):
            return "crossval(f)"  # the rows for `crossval` are about models
        return _FITTED_BY.get(self.attempt.call.name, self.attempt.call.name)

    @property
    def args(self) -> tuple[Value, ...]:
        return self.attempt.call.args

    @property
    def model(self) -> Any:
        """The Python twin of a method's object."""
        return self.attempt.args[0]

    @property
    def result(self) -> Any:
        return self.attempt.results[0]

    @property
    def theirs(self) -> Value:
        return self.attempt.call.outputs[0]

    @property
    def drew_nothing(self) -> bool:
        """Whether Python's next `rand` after the call is the one that was due before it."""
        return self.attempt.differences[-1].ours == self.stream().uniform(1).item()

    def stream(self) -> Stream:
        """One that stands where Octave's did before the call."""
        stream = Stream()
        write_state(to_python(self.attempt.call.state), stream)
        return stream

    def arg(self, position: int) -> Value:
        """The argument at a 1-based position, or `[]`."""
        return self.args[position - 1] if position <= len(self.args) else NOTHING

    def option(self, name: str) -> Value:
        """The value that follows a name, in any letter case, or `[]`."""
        for position, value in reversed(list(enumerate(self.args, 1))):
            if text(value).lower() == name.lower():
                return self.arg(position + 1)
        return NOTHING

    def field(self, position: int, name: str) -> Value:
        """A field of the struct at a position, or `[]`."""
        return (self.arg(position).fields or {}).get(name, NOTHING)

    def has_text(self, *words: str) -> bool:
        """Whether an argument is one of these words, or a cellstr with one, in any letter case."""
        given = [np.ravel(to_python(arg)) for arg in self.args if arg.kind in _TEXT]
        return any(str(item).lower() in words for items in given for item in items)

    def refused(self, pattern: str) -> bool:
        """Whether octcompat refused the call with such a message."""
        return self.attempt.error is not None and bool(re.search(pattern, self.attempt.error))

    def warned(self, pattern: str) -> bool:
        return any(re.search(pattern, warning) for warning in self.attempt.warnings)

    def octave_failed(self, pattern: str) -> bool:
        """Whether Octave's error is such a message."""
        error = self.attempt.call.error
        return error is not None and bool(re.search(pattern, error))

    def only_octave_failed(self, pattern: str) -> bool:
        return self.attempt.error is None and self.octave_failed(pattern)

    def differs_only_in(self, pattern: str) -> bool:
        """Whether both sides gave results, which differ only at paths that match."""
        return all(
            found.what != "error" and re.match(pattern, found.path)
            for found in self.attempt.differences
        )


def text(value: Value) -> str:
    return str(to_python(value)) if value.kind == "char" and value.shape[0] == 1 else ""


def numbers(value: Value) -> Floats:
    """Every real number in a value, however deep, in one flat array."""
    if value.kind in NUMBER_TYPES and value.data is not None:
        return np.real(value.data).astype(np.float64).ravel(order="F")
    return np.concatenate([np.empty(0), *map(numbers, value.children())])


def nonfinite(*values: Value) -> bool:
    return any(not np.isfinite(numbers(value)).all() for value in values)


def fractional(*values: Value) -> bool:
    return any((np.trunc(found := numbers(value)) != found).any() for value in values)


def integer_typed(*values: Value) -> bool:
    """Whether a value, or a table's variable, has one of Octave's integer classes."""
    return any("int" in value.kind or integer_typed(*value.children()) for value in values)


def has_missing(labels: Value) -> bool:
    if labels.kind == "cellstr":
        return bool((labels.array == "").any())
    if labels.kind == "string":
        return bool(labels["missing"].array.any())
    return bool(np.isnan(numbers(labels)).any())


def refusal(pattern: str, cause: Callable[[Evidence], object]) -> Callable[[Evidence], object]:
    """Recognises octcompat's refusal with such a message, if the arguments show the cause."""
    return lambda evidence: evidence.refused(pattern) and cause(evidence)

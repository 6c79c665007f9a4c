"""The one face of a trained network, through which `predict`, `loss` and the figures use any."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from octcompat._data.encoding import Encoder
from octcompat._engine import batch, compiled
from octcompat._engine.network import Network
from octcompat._engine.threads import available_cores, run_parts
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, Mask, as_vector, first_nonfinite_row

_BLOCK_VALUES = 2**16  # coded, standardised and predicted at a time, while they are in cache

# From the caller's name and `Encoder.read`'s matrix: each row's class, and a matrix of outputs.
Forward: TypeAlias = Callable[[str, Floats], tuple[Integers, Floats]]


class Curve(NamedTuple):
    part: Literal["Training", "Validation"]
    metric: Literal["loss", "accuracy"]
    values: Floats
    steps: Integers | None = None  # 1, 2, 3, ... by default


class OwnRows(NamedTuple):
    X: Floats  # as `Encoder.read` would give them
    Y: Any
    validation: int = 0  # how many, at the end, were not trained on


@dataclass(frozen=True, kw_only=True)
class Trained:
    """A classifier if it has `classes`, and otherwise a regression."""

    name: str  # for messages
    encoder: Encoder
    forward: Forward
    classes: Any = None
    prior: Floats | None = None  # None where the classes count alike
    cost: Floats | None = None  # None where every error costs 1
    response_names: Sequence[str] = ()
    may_be_regression: bool = False  # it has classes only for want of knowing better
    scores_rows_apart: bool = True  # or a user's transform might mix them
    called: Mapping[str, str] = field(default_factory=dict)  # by errors about each argument
    own_rows: Callable[[], OwnRows] | None = None
    held_out: Callable[[], Any] | None = None  # if cross-validated: its own rows' predictions
    step_name: str = "Epoch"
    curves: Callable[[], list[Curve]] | None = None

    def read(self, caller: str, X: object, argument: str, *, transposed: bool = False) -> Floats:
        owner = self.called.get(argument, "model")
        return self.encoder.read(caller, X, argument, owner, transposed=transposed)


class TrainedNetwork(Protocol):
    """What each trainer returns."""

    def _trained(self) -> Trained: ...


def curves_by_name(holder: object, steps: Integers | None = None) -> list[Curve]:
    """Those kept as `train_loss`, `valid_accuracy` and so on."""
    parts: dict[Any, str] = {"Training": "train", "Validation": "valid"}
    metrics: tuple[Any, ...] = ("loss", "accuracy")
    return [
        Curve(part, metric, getattr(holder, f"{prefix}_{metric}"), steps)
        for part, prefix in parts.items()
        for metric in metrics
    ]


def training_curve(metric: Literal["loss", "accuracy"], recorded: object) -> Curve:
    values = as_vector(recorded)
    return Curve("Training", metric, np.empty(0) if values is None else values)


def checked_scores(
    caller: str, network: Network, inputs: Floats, threads: int,
    excused: Callable[[], Mask | None], first_row: int = 0,
) -> tuple[Integers, Floats, Mask | None]:  # fmt: skip
    """The engine's prediction, refusing scores that are not finite outside the rows `excused`.

    That is called only if there are such scores, which saves a pass over sound inputs.
    """
    places, scores = batch.predict(network, inputs, threads, True)
    if compiled.vectors.all_finite(scores):
        return places, scores, None
    ignored = excused()
    zeroed: Any = [] if ignored is None else ignored
    scores[zeroed] = 0.0
    if not compiled.vectors.all_finite(scores):  # scaling can overflow, and the network saturate
        places, scores = batch.predict(network, inputs, threads)
        scores[zeroed] = 0.0
        if row := first_nonfinite_row(scores):
            raise OctaveError(f"{caller}: the prediction for row {first_row + row} overflows.")
    return places, scores, ignored


class Predictor:
    """The `Forward` of a network behind an encoder. Nothing in it changes after it is built.

    A row that lacks a predictor gets NaN and the class with the largest prior, or `medians`.
    """

    def __init__(
        self, encoder: Encoder, network: Network, prior: Floats | None = None,
        medians: Floats | float | None = None,
    ) -> None:  # fmt: skip
        self.encoder, self._network, self._is_sound = encoder, network, network.is_finite()
        self._likeliest = 0 if prior is None else int(np.argmax(prior))
        self._fallback = np.nan if medians is None else medians
        self._block_rows = max(256, _BLOCK_VALUES // network.widths[0])

    def __call__(self, caller: str, X: Floats) -> tuple[Integers, Floats]:
        if not self._is_sound:
            raise OctaveError(
                f"{caller}: the model's weights hold NaN or Inf, as happens when training diverges."
            )
        step, cores = self._block_rows, available_cores()
        is_raw = not (self.encoder.coding.levels or len(self.encoder.scaling.mu))
        # A user's function must stay on the caller's thread.
        if is_raw or len(X) <= 2 * step or self._network.custom:
            return self._evaluate_block(caller, X, 0, cores)
        places, outputs = np.empty(len(X), np.int64), np.empty((len(X), self._network.widths[-1]))

        def evaluate_part(part: int, parts: int) -> None:
            first, last = len(X) * part // parts, len(X) * (part + 1) // parts
            for start in range(first, last, step):
                rows = slice(start, min(start + step, last))
                places[rows], outputs[rows] = self._evaluate_block(caller, X[rows], start, 1)

        run_parts(evaluate_part, min(cores, len(X) // step))
        return places, outputs

    def _evaluate_block(
        self, caller: str, X: Floats, first_row: int, threads: int
    ) -> tuple[Integers, Floats]:
        coded = self.encoder.coding.expand(caller, X)
        inputs = self.encoder.scaling.inputs(coded)
        lacking = functools.partial(self.encoder.missing_rows, caller, X, coded, first_row)
        if self._network.custom and (missing := lacking()) is not None:
            inputs = np.where(missing[:, None], 0.0, inputs)  # a user's function is shown no NaN
        places, outputs, excused = checked_scores(
            caller, self._network, inputs, threads, lacking, first_row
        )
        missing = missing if self._network.custom else excused
        if missing is not None:
            places[missing], outputs[missing] = self._likeliest, self._fallback
        return places, outputs

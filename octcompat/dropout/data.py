"""The training and validation rows, and the checks of a network on them."""

import math
from typing import Any, NamedTuple

import numpy as np

from octcompat._data.encoding import Encoder
from octcompat._data.scaling import Scaling, lower_medians
from octcompat._data.tables import Table, as_pandas
from octcompat._engine import batch
from octcompat._engine.codes import Loss
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem
from octcompat._engine.threads import available_cores
from octcompat._octave.checks import Checks, require_same_order
from octcompat._octave.values import Floats, as_observations, as_real_array, is_table
from octcompat._random import Stream
from octcompat.dropout.model import read_inputs
from octcompat.dropout.options import loss_targets
from octcompat.dropout.targets import holds_labels, read_labels, signed_rows
from octcompat.stats.labels import Labels, label_array

_MOST_CHECKED_ROWS = 2000


class Rows(NamedTuple):
    X: Floats
    targets: Floats  # as the loss reads them

    def take(self, rows: Any) -> "Rows":
        return Rows(self.X[rows], self.targets[rows])

    def scaled(self, scaling: Scaling) -> "Rows":
        return Rows(scaling.inputs(self.X), scaling.responses(self.targets))

    def check(self, network: Network, loss: Loss, stream: Stream) -> tuple[float, float]:
        """The mean loss and the accuracy, without dropout."""
        if len(self.X) > _MOST_CHECKED_ROWS:
            sample = stream.permutation(len(self.X), _MOST_CHECKED_ROWS) - 1
            return self.take(sample).check(network, loss, stream)
        threads = available_cores()
        total, _ = batch.BatchPass(network, Problem(self.X, self.targets, loss), threads).score()
        places, _ = batch.predict(network, self.X, threads)
        return total / len(self.X), float(np.mean(places == self.targets.argmax(axis=1)))


class Data:
    """`parts` holds the training rows and then any validation rows."""

    def __init__(
        self, check: Checks, X: Any, Y: object, loss: Loss, kind: object, validation: object,
        train_fraction: object,
    ) -> None:  # fmt: skip
        self._check, self._loss = check, loss
        require_same_order(check.caller, X=X, Y=Y)
        self.column_names: list[str] | None = None
        if is_table(X := as_pandas(X)):
            table = Table(check.caller, X)
            is_one = (
                X.shape[1] > 1 and len(X) == np.size(label_array(Y)) > 0
            )  # not an autoencoder's
            copies = table.copies_of(Y) if is_one else []
            self.column_names = [name for name in table.names if name not in copies]
            X = X.take([table.place(name) for name in self.column_names], axis=1)
        if kind is None:
            has_labels = holds_labels(check, Y, loss == Loss.SOFTMAX_LOG)
        else:
            has_labels = check.choice("targets", kind, {"labels": True, "values": False})
        self.classes: Labels | None = None
        if has_labels:
            self.classes = read_labels(check, "Y", Y).without_unused_levels()
        inputs = check.matrix("X", X)
        self.parts = [Rows(inputs, self._targets("Y", Y, (len(inputs), None)))]
        targets = self.parts[0].targets
        self.widths = inputs.shape[1], targets.shape[1]
        is_one_hot = ((targets == 1).sum(axis=1) == 1).all() and np.isin(targets, (-1, 0, 1)).all()
        self.has_accuracy = bool(has_labels or (is_one_hot and self.widths[1] > 1))
        self.train_count = math.floor(
            check.fraction("train_fraction", train_fraction) * len(inputs) + 0.5
        )
        if self.train_count == 0:
            raise check.error("train_fraction leaves no row to train on.")
        if validation is not None:
            if train_fraction != 1:
                raise check.error("give either validation or train_fraction, not both.")
            if not isinstance(validation, tuple | list) or len(validation) != 2:
                raise check.error("validation must be a pair (X, Y).")
            require_same_order(check.caller, X=validation[0], Y=validation[1])
            encoder = Encoder.of_numbers(self.widths[0], self.column_names)
            held = read_inputs(check, "the validation X", validation[0], encoder)
            shape = len(held), self.widths[1]
            self.parts.append(Rows(held, self._targets("the validation Y", validation[1], shape)))

    def arrange(self, stream: Stream, *, shuffle: bool) -> None:
        """Shuffle, and apply `train_fraction`. It draws, so it comes after every refusal."""
        whole = self.parts[0]
        if self.train_count < len(whole.X):
            order = stream.permutation(len(whole.X)) - 1
            self.parts = [whole.take(rows) for rows in np.split(order, [self.train_count])]
        elif shuffle:
            self.parts[0] = whole.take(stream.permutation(len(whole.X)) - 1)

    def typical(self) -> Floats:
        """Each class's share of the training rows, or each response's median."""
        targets = self.parts[0].targets
        return np.mean(targets == 1, axis=0) if self.has_accuracy else lower_medians(targets)

    def _targets(self, name: str, Y: object, shape: tuple[int, int | None]) -> Floats:
        check = self._check
        if self.classes is not None:
            codes = read_labels(check, name, Y).codes_in(self.classes.levels)
            if codes.min() < 0:
                raise check.error(f"row {codes.argmin() + 1} of {name} has a class that Y lacks.")
            Y = signed_rows(check, codes, len(self.classes.levels))
        elif (values := as_real_array(Y, logical=True)) is not None:
            Y = as_observations(values, rows=shape[0])
        return loss_targets(check, check.matrix(name, Y, shape), self._loss)

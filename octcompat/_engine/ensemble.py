"""Dropout and Dropout Ensemble Variance (DEV), as inputs to the batched pass.

The passes of a batch are stacked as the rows of one block, so their gradients add up unaided.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from octcompat._engine import compiled
from octcompat._engine.batch import BatchPass
from octcompat._engine.codes import Activation, Loss
from octcompat._engine.layout import Floats, block_view, padded
from octcompat._engine.network import Network, UniformSource
from octcompat._engine.problem import Problem
from octcompat._engine.records import Passes
from octcompat._engine.threads import run_parts

_LEAST_STRENGTH = 1e-7


class DropRates(NamedTuple):
    input: float = 0.0
    hidden: float = 0.0
    undrop: float = 0.0  # the chance that a row is left whole in every layer


class Variance(NamedTuple):
    """The DEV penalty: a strength and a transform for each layer."""

    strengths: Sequence[float]
    transforms: Sequence[Activation]
    shepherd: bool = False


def draw_masks(masks: Sequence[Floats], rates: DropRates, stream: UniformSource) -> None:
    """Fill one mask per layer. A layer whose rate is 0 takes no draws."""
    rows = len(masks[0])
    whole = stream.uniform(rows)[:, None] < rates.undrop
    for layer, mask in enumerate(masks):
        rate = rates.hidden if layer else rates.input
        if rate == 0:
            mask[:] = 1.0
        else:
            kept = (stream.uniform(mask.size).reshape(mask.shape) > rate) | whole
            counts = np.maximum(kept.sum(axis=1, keepdims=True), 1)  # an empty row stays zero
            np.multiply(kept, mask.shape[1] / counts, out=mask)


def variance(
    activations: Floats, gradient: Floats, shape: tuple[int, int, int], transform: Activation,
    shepherd: bool, strength: float = 1.0, parts: int = 1,
) -> float:  # fmt: skip
    """`strength` times the variance of a padded (passes, rows, count) block, and its gradient."""
    passes, rows, count = shape
    scale, squares = strength / (passes * rows * count), np.empty(rows)
    compiled.prepare([transform])
    layer = Passes(activations, gradient, passes, rows, count, padded(count))

    def task(part: int, parts: int) -> None:
        spare = np.zeros((3 * passes + 1) * layer.stride)
        compiled.updates.deviations(layer, transform, shepherd, scale, squares, spare, part, parts)

    run_parts(task, parts)
    return scale * float(squares.sum())


class EnsemblePass:
    """The mean loss and DEV penalty of batches of up to `rows` rows, and their gradient.

    Only the first pass counts towards the loss. Without `masked` there is one plain pass.
    """

    def __init__(
        self, network: Network, loss: Loss, rows: int, *, labelled: bool, masked: bool = True,
        passes: int = 1, penalty: Variance | None = None, threads: int = 1,
    ) -> None:  # fmt: skip
        self.loss, self.masked, self.passes, self.penalty = loss, masked, passes, penalty
        total, (inputs, *_, outputs) = passes * rows, network.widths
        self._X, self._scales = np.empty((total, inputs)), np.zeros(total)
        self._targets: Any = np.zeros(total, np.int64) if labelled else np.zeros((total, outputs))
        problem = Problem(self._X, self._targets, loss)
        self.batch = BatchPass(network, problem, threads, self._scales, dropout=masked)
        self._masks: dict[int, list[list[Floats]]] = {}

    def masks(self, rows: int) -> list[list[Floats]]:
        """Writable masks, by pass and layer, for a batch of this many rows."""
        if rows not in self._masks:
            blocks = [
                block_view(
                    self.batch.memory, layer.mask, self.passes * rows, layer.inputs + 1, pad=False
                )
                for layer in self.batch.plan.layers
            ]
            starts = range(0, self.passes * rows, rows)
            self._masks[rows] = [[block[i : i + rows] for block in blocks] for i in starts]
        return self._masks[rows]

    def draw_masks(self, rows: int, rates: DropRates, stream: UniformSource) -> None:
        """With a DEV penalty, the first pass is clean."""
        for number, masks in enumerate(self.masks(rows)):
            if self.penalty and number == 0:
                for mask in masks:
                    mask[:] = 1.0
            else:
                draw_masks(masks, rates, stream)

    def differentiate(
        self, X: Floats, targets: Any, weights: Floats | float = 1.0
    ) -> tuple[float, float]:
        """Return the loss and the penalty, and leave their gradient in `batch.gradient`.

        X is one batch, or one for each pass.
        """
        rows = len(targets)
        total, penalties = self.passes * rows, []
        self._X[:total].reshape(self.passes, rows, -1)[:] = X
        self._targets[:rows], self._scales[:rows], self._scales[rows:total] = targets, weights, 0.0
        after_forward = (lambda: penalties.extend(self._penalties(rows))) if self.penalty else None
        loss = self.batch.differentiate(0, total, 1 / rows, after_forward=after_forward)
        return loss / rows, sum(penalties, 0.0)

    def _penalties(self, rows: int) -> list[float]:
        strengths, transforms, shepherd = self.penalty or Variance((), ())
        memory, layers = self.batch.memory, self.batch.plan.layers
        total, parts = self.passes * rows, self.batch.blocks.runners
        return [
            variance(
                memory[layer.y : layer.y + total * layer.stride],
                memory[layer.extra : layer.extra + total * layer.stride],
                (self.passes, rows, layer.neurons), transform, shepherd, strength, parts,
            )
            for layer, strength, transform in zip(layers, strengths, transforms, strict=True)
            if strength > _LEAST_STRENGTH
        ]  # fmt: skip

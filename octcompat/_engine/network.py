"""A network's shape and parameters."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from octcompat._engine import compiled
from octcompat._engine.codes import Activation
from octcompat._engine.layout import Floats, aligned_zeros, padded, weight_offsets

_RECTIFIERS = (Activation.RELU, Activation.LRELU, Activation.ELU, Activation.GELU)


def initial_scheme(activation: Activation) -> str:
    return "he" if activation in _RECTIFIERS else "glorot"


class UniformSource(Protocol):
    def uniform(self, count: int) -> Floats: ...


class CustomActivation(NamedTuple):
    """A user's own element-wise activation and its derivative, each applied to an array of z."""

    function: Callable[[Floats], Any]
    derivative: Callable[[Floats], Any]


class Network:
    """Fully connected layers, all zero at first.

    `widths` counts the inputs and then each layer's neurons. `parameters` holds each layer as
    (inputs + 1) rows of neurons, padded with zeros to whole vectors, with the biases last.
    """

    custom: CustomActivation | None = None  # for the layers whose activation is CUSTOM

    def __init__(self, widths: Iterable[int], activations: Iterable[Activation]) -> None:
        self.widths = tuple(widths)
        self.activations = tuple(activations)
        self.offsets = weight_offsets(self.widths)
        self.parameters = aligned_zeros(self.offsets[-1])

    @classmethod
    def from_layers(
        cls, weights: Sequence[Floats], biases: Sequence[Floats], activations: Iterable[Activation]
    ) -> Self:
        """Copy in matrices with a row per neuron, whose shapes must chain."""
        network = cls((weights[0].shape[1], *map(len, weights)), activations)
        for layer, matrix in enumerate(weights):
            network.store(layer, matrix, np.ravel(biases[layer]))
        return network

    @classmethod
    def from_matrices(cls, matrices: Sequence[Floats], activations: Iterable[Activation]) -> Self:
        """Copy in [W b] matrices."""
        return cls.from_layers(
            [m[:, :-1] for m in matrices], [m[:, -1] for m in matrices], activations
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # The copy must be aligned too.
        return self.from_matrices, (self.matrices(), self.activations), {"custom": self.custom}

    def store(self, layer: int, weights: Floats, biases: Floats) -> bool:
        """Copy in one layer, and say whether all of it is finite."""
        inputs, neurons = self.widths[layer : layer + 2]
        if weights.shape != (neurons, inputs) or biases.shape != (neurons,):
            raise ValueError(
                f"layer {layer + 1} must be {neurons} x {inputs}, with {neurons} biases"
            )
        return compiled.vectors.store_layer(
            self.parameters, self.offsets[layer], padded(neurons), weights, biases[None]
        )

    def is_finite(self) -> bool:
        return compiled.vectors.all_finite(self.parameters[None])

    def matrix(self, layer: int, vector: Any = None) -> Any:
        """A writable [W b] view of the parameters, or of another vector laid out like them."""
        vector = self.parameters if vector is None else vector
        block = vector[self.offsets[layer] : self.offsets[layer + 1]]
        return block.reshape(self.widths[layer] + 1, -1)[:, : self.widths[layer + 1]].T

    def weights(self, layer: int) -> Floats:
        view: Floats = self.matrix(layer)[:, :-1]
        return view

    def biases(self, layer: int) -> Floats:
        view: Floats = self.matrix(layer)[:, -1]
        return view

    def matrices(self, vector: Any = None) -> list[Floats]:
        """Copies of each layer's [W b]."""
        return [self.matrix(layer, vector).copy() for layer in range(len(self.activations))]

    def in_order(self) -> Floats:
        """The parameters in Octave's order: by layer, by neuron, weights then bias."""
        return np.concatenate(list(map(self.matrix, range(len(self.activations)))), axis=None)

    def penalty(self, l2: float, gradient: Floats | None = None, biases: bool = False) -> float:
        """l2/2 times the sum of squared weights, by default without the biases.

        Its slope is added to `gradient`.
        """
        total = 0.0
        for layer, (start, stop) in enumerate(itertools.pairwise(self.offsets)):
            span = slice(start, stop if biases else stop - padded(self.widths[layer + 1]))
            slopes = np.empty(0) if gradient is None else gradient[span]
            total += compiled.vectors.add_ridge(self.parameters[span], float(l2), slopes)
        return 0.5 * l2 * total

    def initialize(self, stream: UniformSource, schemes: Sequence[str] = ()) -> None:
        """Draw Octave's initial weights: neuron by neuron, the bias first.

        `schemes` may name each layer's scale, in place of its activation's `initial_scheme`.
        """
        schemes = list(schemes) or list(map(initial_scheme, self.activations))
        shapes = list(itertools.pairwise(self.widths))
        rest = stream.uniform(sum(neurons * (inputs + 1) for inputs, neurons in shapes)) * 2.0 - 1.0
        for layer, (inputs, neurons) in enumerate(shapes):
            size = neurons * (inputs + 1)
            draws, rest = rest[:size].reshape(neurons, -1), rest[size:]
            fan = inputs if schemes[layer] == "he" else inputs + neurons
            self.store(layer, (math.sqrt(6 / fan) * draws)[:, 1:], 0.01 * draws[:, 0])

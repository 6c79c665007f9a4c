"""The struct that `fcnntrain` returns: making one of any network, and reading one."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat._engine.codes import OCTAVE_ACTIVATIONS, Activation
from octcompat._engine.network import Network
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import (
    Floats,
    as_observations,
    as_real_array,
    as_real_scalar,
    as_struct,
    as_vector,
)

_BY_CODE = {float(code): code for code in OCTAVE_ACTIVATIONS.values()}


def network_struct(matrices: list[Floats], activations: Sequence[Activation]) -> SimpleNamespace:
    """The two fields that prediction needs."""
    return SimpleNamespace(LayerWeights=matrices, Activations=np.array(activations, np.int64))


def export_network(
    caller: str, matrices: Sequence[Floats], activations: Sequence[Activation]
) -> SimpleNamespace:
    """Like `network_struct`, with copies, refusing what Octave cannot express."""
    if len(matrices) < 2:
        raise OctaveError(f"{caller}: this network has no hidden layer, and Octave needs one.")
    for code in activations:
        if code == Activation.LEAKY_RELU:
            raise OctaveError(f"{caller}: 'leaky_relu' has the slope 0.1, and Octave's has 0.01.")
        if code not in OCTAVE_ACTIVATIONS.values():
            name = "user-supplied" if code == Activation.CUSTOM else f"'{code.name.lower()}'"
            raise OctaveError(f"{caller}: Octave has no {name} activation.")
    return network_struct([matrix.copy() for matrix in matrices], activations)


def read_struct(caller: str, Mdl: object) -> tuple[list[Floats], list[Floats], list[Activation]]:
    """The weights, the biases and the activations."""
    fields = as_struct(Mdl)
    if fields is None or "LayerWeights" not in fields or "Activations" not in fields:
        raise OctaveError(
            f"{caller}: Mdl must be a struct with the fields 'LayerWeights' and 'Activations'."
        )
    if "OutputLayerActivation" in fields:
        raise OctaveError(
            f"{caller}: Mdl is what Octave's save leaves of a fitcnet or fitrnet model: a plain "
            "struct. Write the model with savemodel in Octave, and read it with loadmodel."
        )
    cell = layer_cell(caller, "LayerWeights", fields["LayerWeights"])
    joined = [layer_matrix(caller, layer, matrix, 1) for layer, matrix in enumerate(cell, 1)]
    numbers = as_vector(fields["Activations"])
    known = [] if numbers is None else [_BY_CODE.get(number) for number in numbers.tolist()]
    codes = [code for code in known if code is not None]
    if not len(codes) == len(known) == len(joined):
        raise OctaveError(
            f"{caller}: Mdl.Activations must hold one code from 0 to 7 for each layer."
        )
    if "Alpha" in fields and (change := _changed_since_alpha(codes, fields)):
        raise OctaveError(
            f"{caller}: Mdl has an 'Alpha' field, so it comes from statistics 1.7 or 1.8, which "
            f"{change}. Its scores would be wrong here; train it again."
        )
    return [m[:, :-1] for m in joined], [m[:, -1] for m in joined], codes


def layer_cell(caller: str, name: str, value: object) -> Sequence[object]:
    if isinstance(value, np.ndarray) and value.dtype == object and value.shape[:-1] in ((), (1,)):
        value = list(value.flat)
    if not isinstance(value, (list, tuple)) or len(value) < 2:
        raise OctaveError(
            f"{caller}: '{name}' must be a cell row vector. "
            "Give a list with an array for each of two or more layers."
        )
    return value


def layer_matrix(caller: str, layer: int, value: object, neurons: int | None) -> Floats:
    matrix = as_real_array(value)
    if matrix is None or matrix.ndim > 2:
        raise OctaveError(f"{caller}: the weights of layer {layer} must be a real numeric matrix.")
    if matrix.size == 0:
        raise OctaveError(f"{caller}: layer {layer} is empty.")
    return as_observations(matrix, rows=neurons)


def checked_network(
    caller: str, weights: list[Floats], biases: list[Floats], codes: list[Activation]
) -> Network:
    """A network of a user's layers, which must chain and be finite."""
    widths = (weights[0].shape[1], *map(len, weights))
    network = Network(widths, codes)
    for layer, matrix in enumerate(weights):
        if matrix.shape[1] != widths[layer]:
            raise OctaveError(
                f"{caller}: layer {layer + 1} takes {matrix.shape[1]} inputs, "
                f"but layer {layer} has {widths[layer]} neurons."
            )
        if not network.store(layer, matrix, biases[layer]):
            raise OctaveError(
                f"{caller}: layer {layer + 1} holds NaN or Inf, as happens when training diverges."
            )
    return network


def _changed_since_alpha(codes: list[Activation], fields: Mapping[str, Any]) -> str | None:
    """How statistics 1.7 and 1.8, which took an `Alpha`, would compute these layers differently."""
    alpha = as_real_scalar(fields["Alpha"])
    if Activation.GELU in codes:
        return "defined GELU by another formula"
    if Activation.LRELU in codes and alpha != 0.01:
        return f"gave leaky ReLU the slope Alpha = {alpha}, where it is now 0.01"
    if Activation.ELU in codes and alpha != 1:
        return f"multiplied ELU's negative side by Alpha = {alpha}, where it is now 1"
    return None

"""Drawing masks and initial weights."""

import itertools
from collections.abc import Sequence

import numpy as np

from octcompat._engine.ensemble import draw_masks
from octcompat._octave.checks import Checks
from octcompat._octave.limits import require_memory
from octcompat._octave.values import Floats, as_real_scalar
from octcompat._random import RngArgument, Stream, resolve_stream
from octcompat._training.solving import require_network_memory
from octcompat.dropout import options

_STRONG_INPUTS, _WEAKENING = 50, 0.1


def _widths(check: Checks, layer_sizes: object) -> list[int]:
    widths = check.sizes("layer_sizes", layer_sizes)
    if len(widths) < 2:
        raise check.error("layer_sizes must count the inputs, any hidden neurons and the outputs.")
    return widths


def sample_masks(
    rows: int,
    layer_sizes: Sequence[int],
    *,
    drop_input: float = 0.0,
    drop_hidden: float = 0.0,
    undrop: float = 0.0,
    rng: RngArgument = None,
) -> list[Floats]:
    """Draw the masks of one pass: for each layer, a row per observation and a column per input.

    The last column is the bias's input, which can be dropped too. What is kept in a row is scaled
    so that the row's mean is 1; a row with nothing kept stays zero.

    Parameters
    ----------
    rows
        The observations in the batch.
    layer_sizes
        The number of inputs, then each layer's neurons.
    drop_input, drop_hidden
        The chance that an input of the first layer, or of a later one, is dropped.
    undrop
        The chance that a row is left whole in every layer.
    rng
        A seed or a stream to draw from, leaving the global stream alone.
    """
    check = Checks("sample_masks")
    rows, inputs = check.count("rows", rows), _widths(check, layer_sizes)[:-1]
    rates = options.drop_rates(check, drop_input, drop_hidden, undrop)
    require_memory(check.caller, "the masks", 17 * rows * (sum(inputs) + len(inputs)))
    masks = [np.empty((rows, count + 1)) for count in inputs]
    draw_masks(masks, rates, resolve_stream(check.caller, rng))
    return masks


def initial_weights(
    layer_sizes: Sequence[int],
    scale: float,
    bias: float = 0.0,
    sparsify: bool = True,
    *,
    rng: RngArgument = None,
) -> list[Floats]:
    """Draw [W b] matrices: W is normal with deviation `scale`, and b is `bias`.

    `layer_sizes` is the number of inputs, then each layer's neurons. With `sparsify`, each neuron
    after the first layer keeps 50 weights, chosen at random, and has the rest multiplied by 0.1.
    """
    check = Checks("initial_weights")
    widths, scale = _widths(check, layer_sizes), check.positive("scale", scale)
    if (offset := as_real_scalar(bias)) is None or not np.isfinite(offset):
        raise check.error(f"bias must be a finite number, not {bias!r}.")
    sparsify = check.flag("sparsify", sparsify)
    require_network_memory(check.caller, widths, 4)
    stream = resolve_stream(check.caller, rng)
    matrices = [scale * matrix for matrix in standard_normal_weights(widths, stream)]
    for layer, matrix in enumerate(matrices):
        matrix[:, -1] = offset
        weights = matrix[:, :-1]
        if sparsify and layer and weights.shape[1] > _STRONG_INPUTS:
            lots = stream.uniform(weights.size).reshape(weights.shape)
            weak = np.argpartition(lots, _STRONG_INPUTS, axis=1)[:, _STRONG_INPUTS:]
            weights[np.arange(len(weights))[:, None], weak] *= _WEAKENING
    return matrices


def standard_normal_weights(widths: Sequence[int], stream: Stream) -> list[Floats]:
    return [
        stream.normal(neurons * (inputs + 1)).reshape(neurons, -1)
        for inputs, neurons in itertools.pairwise(widths)
    ]

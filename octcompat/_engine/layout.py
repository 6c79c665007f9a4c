"""Where each number lives: in a network's parameter vector, and in the scratch memory of a pass."""

import ctypes
import functools
import itertools
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from octcompat._engine.codes import Activation

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
# To a kernel, `Floats` and `Integers` are contiguous vectors. This has any strides.
Matrix: TypeAlias = Annotated[Floats, "matrix"]

ALIGNMENT = 8  # elements in a cache line and in the widest vector
TILE_ROWS = 6  # that a product works on at a time
WIDE_VECTORS = 4  # narrower products gain nothing from packing or from skipping zeros
ABSENT = -1
BOARD_DISMISSED, BOARD_STATES = 2, 32
MOST_RUNNERS, RELAY_PROGRESS = 64, 128

_WORK_PER_VALUE = {
    Activation.SIGMOID: 50,
    Activation.SOFTMAX: 50,
    Activation.ELU: 50,
    Activation.TANH: 100,
    Activation.KSPARSE: 200,
    Activation.GELU: 800,
}


class Layer(NamedTuple):
    """One layer's sizes and offsets."""

    inputs: int
    neurons: int
    stride: int  # neurons, padded
    activation: int
    team: int  # how many threads can share one sample's products
    # In the parameter vector and the gradient: (inputs + 1) rows of `stride`, the biases last.
    weights: int
    # In scratch memory: a row of `stride` for each row of the block.
    y: int
    slope: int
    delta: int
    extra: int  # a gradient that arrives at y directly
    # In scratch memory: a row of (inputs + 1) for each row of the block.
    mask: int
    masked_input: int
    # In scratch memory: `neurons` rows of padded `inputs`.
    transposed: int


class Plan(NamedTuple):
    """The layout of scratch memory for blocks of up to `rows` rows.

    It starts with a cache line that holds 1.0, then each row's loss, then whether it is a hit.
    In a prediction, the losses' place holds each row's first sum.
    """

    layers: tuple[Layer, ...]
    table: Integers  # the layers again, for kernels
    rows: int
    size: int

    def new_memory(self) -> Floats:
        """Zeros after that 1.0, except for masks and masked inputs, which are written first."""
        memory, start = aligned_empty(self.size), 0
        for layer in self.layers:
            if layer.mask != ABSENT:
                memory[start : layer.mask] = 0.0
                start = layer.masked_input + self.rows * (layer.inputs + 1)
        memory[start:] = 0.0
        memory[0] = 1.0
        return memory


@functools.cache
def lanes() -> int:
    """The elements in one of this processor's vectors."""
    from octcompat._engine.loader import cpu_features

    return 8 if "+avx512f" in cpu_features() else 4


def padded(count: int) -> int:
    return count + -count % lanes()


def aligned_zeros(count: int) -> Floats:
    return _aligned(np.zeros(count + ALIGNMENT))


def aligned_empty(count: int) -> Floats:
    return _aligned(np.empty(count + ALIGNMENT))


def _aligned(spare: Floats) -> Floats:
    skipped = -(ctypes.addressof(ctypes.c_char.from_buffer(spare.data)) // 8) % ALIGNMENT
    return spare[skipped : skipped - ALIGNMENT]


def new_board(size: int, widest: int) -> Integers:
    """For SGD's team: a header, the job, two cache lines for each member, then its list of rows."""
    board = np.zeros(BOARD_STATES + size * (2 * ALIGNMENT + widest), np.int64)
    board[:2] = size, widest
    return board


def new_relay_board() -> Integers:
    """A flag for each helper, counts of blocks, the job, then a cache line for each runner."""
    return aligned_zeros(RELAY_PROGRESS + MOST_RUNNERS * ALIGNMENT).view(np.int64)


def block_view(memory: Floats, offset: int, rows: int, columns: int, *, pad: bool = True) -> Floats:
    """The matrix that starts at `offset` in scratch memory."""
    stride = padded(columns) if pad else columns
    return memory[offset : offset + rows * stride].reshape(rows, stride)[:, :columns]


@functools.lru_cache(maxsize=256)
def weight_offsets(widths: tuple[int, ...]) -> tuple[int, ...]:
    """Where each layer starts in the parameter vector, and then the vector's length."""
    sizes = ((inputs + 1) * padded(neurons) for inputs, neurons in itertools.pairwise(widths))
    return tuple(itertools.accumulate(sizes, initial=0))


def plan(
    widths: tuple[int, ...],
    activations: tuple[Activation, ...],
    rows: int,
    training: bool,
    dropout: bool = False,
) -> Plan:
    size = ALIGNMENT + 2 * rows + -2 * rows % ALIGNMENT

    def take(count: int, wanted: bool = True) -> int:
        nonlocal size
        offset = size if wanted else ABSENT
        size += count + -count % ALIGNMENT if wanted else 0
        return offset

    layers = []
    for index, (inputs, neurons) in enumerate(itertools.pairwise(widths)):
        stride, activation = padded(neurons), activations[index]
        has_slope = activation not in (Activation.LINEAR, Activation.RELU, Activation.SOFTMAX)
        layers.append(
            Layer(
                inputs,
                neurons,
                stride,
                activation,
                team=_useful_team(inputs, stride),
                weights=weight_offsets(widths)[index],
                y=take(rows * stride),
                slope=take(rows * stride, has_slope),
                delta=take(rows * stride, training),
                extra=take(rows * stride, dropout),
                mask=take(rows * (inputs + 1), dropout),
                masked_input=take(rows * (inputs + 1), dropout),
                transposed=take(neurons * padded(inputs), training and index > 0),
            )
        )
    return Plan(tuple(layers), np.array(layers, np.int64).reshape(-1), rows, size)


def layer_work(inputs: int, neurons: int, activation: Activation) -> int:
    """One layer's work for one row, in multiply-adds of the batched pass: about 30 per ns."""
    return (inputs + 1 + _WORK_PER_VALUE.get(activation, 8)) * padded(neurons)


def _useful_team(rows: int, width: int) -> int:
    """Each column's result must cross between cores, so short columns are not worth sharing."""
    return 1 if rows < 192 else max(1, min(rows * width // 12_000, width // 16))

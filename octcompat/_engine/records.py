"""The records that Python hands to kernels.

Kernels check neither types nor bounds. Each vector is contiguous, and empty if it is not needed.
"""

from typing import NamedTuple

import numpy as np

from octcompat._engine.layout import Floats, Integers, Matrix

NO_FLOATS, NO_INTEGERS = np.empty(0), np.empty(0, np.int64)


class Workspace(NamedTuple):
    """A network, and scratch memory laid out by a `Plan`."""

    layers: Integers  # the plan's table
    depth: int
    parameters: Floats
    memory: Floats
    block_rows: int


class Data(NamedTuple):
    X: Matrix
    rows: int
    row_step: int  # X's strides, in elements
    column_step: int
    loss: int = 0
    labelled: bool = False
    labels: Integers = NO_INTEGERS
    targets: Floats = NO_FLOATS  # a row per observation, unless `labelled`
    weighted: bool = False
    scales: Floats = NO_FLOATS  # of each row's loss and gradient


class Sweep(NamedTuple):
    """Which `Stage`s to run, on which rows, and through which layers to go forward."""

    stages: int
    start: int
    stop: int
    first_layer: int
    stop_layer: int
    scale: float  # of the gradient


class Results(NamedTuple):
    values: Floats  # the scores (OUTPUT) or the gradient (GRADIENT)
    places: Integers  # of each row's largest score
    totals: Floats  # the summed loss and, without SLOPES, the hits: NaN if a score is


class Descent(NamedTuple):
    """What SGD keeps from one epoch to the next."""

    rate: float
    shrink: float  # each visit multiplies the weights by it
    bias_shrink: float
    order: Integers
    counting: Integers  # 0, 1, 2, ..., as many as the widest layer
    spare: Floats  # for a team, room for any one layer


class Visits(NamedTuple):
    """Visits `start` to `stop` of an epoch, which is shuffled first if `start` is 0."""

    start: int
    stop: int
    uniforms: Floats  # one fewer than the rows, for each epoch
    epochs: int = 0  # if not 0, run this many whole epochs
    snapshots: Floats = NO_FLOATS  # the parameters after each
    with_running_loss: bool = False
    running_loss: float = 0.0


class Line(NamedTuple):
    """The line that L-BFGS searches. The vectors are in Octave's order."""

    point: Floats
    direction: Floats
    trial: Floats
    trial_gradient: Floats
    layers: Integers  # the plan's table


class Ring(NamedTuple):
    """The memory of L-BFGS: a row or an element for each of the latest steps."""

    steps: Matrix
    changes: Matrix  # in the gradient
    inverse_curvatures: Floats
    coefficients: Floats  # scratch


class AdamSettings(NamedTuple):
    learning_rate: float
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8


class Passes(NamedTuple):
    """A layer's activations: the rows of one pass after another, `stride` apart."""

    activations: Floats
    gradient: Floats  # laid out alike
    passes: int
    rows: int
    neurons: int
    stride: int

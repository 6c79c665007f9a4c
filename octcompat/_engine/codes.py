"""The integer codes that compiled kernels dispatch on."""

from enum import IntEnum


class Activation(IntEnum):
    """Codes 0 to 7 are Octave's own and appear in `Mdl.Activations`."""

    LINEAR = 0
    SIGMOID = 1
    RELU = 2
    TANH = 3
    SOFTMAX = 4
    LRELU = 5  # slope 0.01
    ELU = 6
    GELU = 7
    LEAKY_RELU = 8  # slope 0.1
    REHU = 9
    KSPARSE = 10
    NORM = 11
    CUSTOM = 12  # the kernels leave z in place and Python finishes the layer


OCTAVE_ACTIVATIONS = {
    "linear": Activation.LINEAR,
    "none": Activation.LINEAR,
    "sigmoid": Activation.SIGMOID,
    "relu": Activation.RELU,
    "tanh": Activation.TANH,
    "softmax": Activation.SOFTMAX,
    "lrelu": Activation.LRELU,
    "prelu": Activation.LRELU,
    "elu": Activation.ELU,
    "gelu": Activation.GELU,
}


class Loss(IntEnum):
    """Each is summed over a row's outputs. The two log losses take a linear output."""

    SQUARED_ERROR = 0
    CROSS_ENTROPY = 1
    SOFTMAX_LOG = 2
    LOGISTIC_LOG = 3
    SQUARED_HINGE = 4
    HUBER = 5


class Stage(IntEnum):
    """Bits that select what one call of the batched kernel does, in this order."""

    TRANSPOSE = 1  # refresh the transposed weights that BACKWARD reads
    FORWARD = 2
    OUTPUT = 4  # copy out the scores and the position of each row's largest
    LOSS = 8  # each row's loss, and the gradient at the output
    BACKWARD = 16
    GRADIENT = 32
    TOTAL = 64  # add the rows' losses and hits to the running totals
    # Modifiers
    RESTART = 128  # the gradient and the totals start from zero
    SLOPES = 256  # FORWARD keeps what BACKWARD will need
    KEEP_NAN = 512  # tanh overflows to NaN, as in Octave, instead of saturating
    MARK_INPUTS = 1024  # OUTPUT gives NaN for a row whose inputs are not all finite


SCORING = Stage.FORWARD | Stage.LOSS | Stage.RESTART | Stage.TOTAL
FIRST_BLOCK_ONLY = Stage.TRANSPOSE | Stage.RESTART

"""MATLAB's shallow `network`, from `feedforwardnet`, `fitnet`, `patternnet` or `perceptron`."""

import copy
import itertools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from octcompat._engine import batch
from octcompat._engine.codes import Activation
from octcompat._engine.network import Network
from octcompat._engine.threads import available_cores, run_parts
from octcompat._octave.calls import octave_arity
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, as_real_array, as_vector
from octcompat.io import MatlabObject, simplify

_IN_ENGINE = {
    "purelin": Activation.LINEAR,
    "tansig": Activation.TANH,
    "logsig": Activation.SIGMOID,
    "poslin": Activation.RELU,
    "softmax": Activation.SOFTMAX,
}
# These follow a linear layer of the engine's.
_AFTERWARDS: dict[str, Callable[[Floats], Floats]] = {
    "hardlim": lambda n: np.heaviside(n, 1.0),
    "hardlims": lambda n: 2 * np.heaviside(n, 1.0) - 1,
    "satlin": lambda n: np.clip(n, 0.0, 1.0),
    "satlins": lambda n: np.clip(n, -1.0, 1.0),
}
_BLOCK_VALUES = 2**16  # processed and predicted at a time, while they are in cache


class _Rescaling(NamedTuple):
    """`mapminmax` or `mapstd`. Like every step here, it takes a row per observation."""

    offset: Floats
    gain: Floats
    centre: float

    def apply(self, x: Floats) -> Floats:
        y = x - self.offset
        y *= self.gain
        y += self.centre
        return y

    def reverse(self, y: Floats) -> Floats:
        return (y - self.centre) / self.gain + self.offset


class _Selection(NamedTuple):
    """`removeconstantrows`. `filled` has each removed variable's constant in its place."""

    kept: Integers
    filled: Floats

    def apply(self, x: Floats) -> Floats:
        return x[:, self.kept]

    def reverse(self, y: Floats) -> Floats:
        x = np.tile(self.filled, (len(y), 1))
        x[:, self.kept] = y
        return x


class _Unknowns(NamedTuple):
    """`fixunknowns`. Such a variable has its mean where it is NaN, and is followed by a 0 there."""

    unknown: Integers
    means: Floats

    def apply(self, x: Floats) -> Floats:
        y, missing = x.copy(), np.isnan(x[:, self.unknown])
        y[:, self.unknown] = np.where(missing, self.means, x[:, self.unknown])
        return np.insert(y, self.unknown + 1, ~missing, axis=1)

    def reverse(self, y: Floats) -> Floats:
        raise OctaveError("sim: 'fixunknowns' is not supported on a network's outputs.")


_Step: TypeAlias = _Rescaling | _Selection | _Unknowns


class ShallowNetwork:
    """A `network` that MATLAB trained, as `load` returns it. Predict with `net(x)` or `sim`.

    It is not made directly, and cannot be trained.
    """

    _columns = ("IW", "b")  # for `core.field`

    def __init__(self, saved: SimpleNamespace) -> None:
        """From the exact values of MATLAB's struct. A ValueError says what is not supported."""
        _require_a_chain(saved)
        self._saved = saved
        self._before, self._inputs, first = _steps(saved.inputs.item())
        self._after, self._outputs, last = _steps(saved.outputs.flat[-1])
        self._stages = _stages(saved)
        if (self._stages[0][0].widths[0], self._stages[-1][0].widths[-1]) != (first, last):
            raise ValueError("its weights do not fit its inputs and outputs")
        if not (self._inputs and last):
            raise ValueError("it has not been configured or trained")

    @property
    def properties(self) -> SimpleNamespace:
        """A copy of all that MATLAB saved, such as `layers`, `inputs` and `trainParam`."""
        fields: SimpleNamespace = simplify(copy.deepcopy(self._saved))
        return fields

    @property
    def IW(self) -> list[Floats]:
        """The weights from the input to each layer; only the first has any."""
        return [np.array(weights, float) for weights in self._saved.IW.flat]

    @property
    def LW(self) -> list[list[Floats]]:
        """`LW[k][k - 1]` has the weights into layer k, counted from 0."""
        return [[np.array(weights, float) for weights in row] for row in self._saved.LW]

    @property
    def b(self) -> list[Floats]:
        """Each layer's biases, as a column."""
        return [np.array(biases, float) for biases in self._saved.b.flat]

    def __call__(self, x: ArrayLike) -> Floats:
        """The outputs, with a column for each column of `x`. See `octcompat.sim`."""
        rows = self._read(x).T
        outputs, step = (
            np.empty((len(rows), self._outputs)),
            max(256, _BLOCK_VALUES // self._inputs),
        )

        def evaluate_part(part: int, parts: int) -> None:
            for start in range(part * step, len(rows), parts * step):
                threads = available_cores() if parts == 1 else 1
                outputs[start : start + step] = self._evaluate(rows[start : start + step], threads)

        run_parts(evaluate_part, max(1, min(available_cores(), len(rows) // step)))
        return outputs.T

    def __reduce__(self) -> tuple[object, ...]:
        return ShallowNetwork, (self._saved,)

    def __repr__(self) -> str:
        layers = (f"{int(one.size.item())} {one.transferFcn}" for one in self._saved.layers.flat)
        return f"<ShallowNetwork: {self._inputs} inputs, {', '.join(layers)}>"

    def _read(self, x: object) -> Floats:
        matrix = as_real_array(x, logical=True)
        if matrix is None or matrix.ndim > 2:
            raise OctaveError("sim: x must be a real matrix with a column per observation.")
        if matrix.ndim < 2:
            matrix = matrix.reshape((1, -1) if self._inputs == 1 else (-1, 1))
        if len(matrix) != self._inputs:
            hint = " Transpose it." * (matrix.shape[1] == self._inputs)
            raise OctaveError(
                f"sim: x must have {self._inputs} rows, one per input, and a column per "
                f"observation. It has {len(matrix)}.{hint}"
            )
        return matrix

    def _evaluate(self, values: Floats, threads: int) -> Floats:
        for step in self._before:
            values = step.apply(values)
        missing = None
        if not np.isfinite(values).all():
            if np.isinf(values).any():
                raise OctaveError("sim: x holds Inf.")
            missing = np.isnan(values).any(axis=1)
        for network, finish in self._stages:
            values = batch.predict(network, np.require(values, requirements="A"), threads)[1]
            values = finish(values) if finish else values
        if missing is not None:
            values[missing] = np.nan
        for step in reversed(self._after):
            values = step.reverse(values)
        return values


@octave_arity("sim")
def sim(net: ShallowNetwork, x: ArrayLike) -> Floats:
    """Predict with a shallow `network` that MATLAB trained. The same as `net(x)`.

    Parameters
    ----------
    net : ShallowNetwork
        What `load` returns for it.
    x : array_like
        A row per input and a **column** per observation. A 1-D array is one observation, or
        several for a network with one input.

    Returns
    -------
    ndarray
        A row per output and a column per observation. A missing input makes its column NaN,
        unless the network has a `fixunknowns` step for it.
    """
    if not isinstance(net, ShallowNetwork | MatlabObject):  # the latter says why it is unusable
        raise OctaveError("sim: net must be a network from load. For other models, use predict.")
    return net(x)


def _require_a_chain(saved: SimpleNamespace) -> None:
    count = saved.layers.size
    chain = (
        np.eye(count + 1, k=-1, dtype=bool) if saved.layerConnect.shape == (count,) * 2 else None
    )
    links = [link for link in (*saved.inputWeights.flat, *saved.layerWeights.flat) if _is_set(link)]
    if any(np.ravel(link.delays).tolist() != [0] for link in links):
        raise ValueError("it has delays, as networks for time series do")
    if not (
        chain is not None
        and np.array_equal(saved.inputConnect, chain[1:, :1])
        and np.array_equal(saved.layerConnect, chain[1:, 1:])
        and np.array_equal(saved.outputConnect, chain[-1:, :-1])
    ):
        raise ValueError("it has custom wiring: only one chain of layers is supported")
    functions = {link.weightFcn for link in links} | {k.netInputFcn for k in saved.layers.flat}
    if unknown := functions - {"dotprod", "netsum"}:
        raise ValueError(f"its layers use the function {min(unknown)!r}, which is not supported")


def _is_set(element: object) -> bool:
    return isinstance(element, SimpleNamespace)


def _numbers(value: object, count: int) -> Floats:
    numbers = as_vector(value)
    if numbers is None or len(numbers) != count:
        raise ValueError("its settings do not fit its size")
    return numbers


def _rescaling(name: str, settings: SimpleNamespace, width: int) -> _Rescaling:
    is_range = name == "mapminmax"
    centre = float((settings.ymin if is_range else settings.ymean).item())
    if hasattr(settings, "gain"):
        return _Rescaling(_numbers(settings.xoffset, width), _numbers(settings.gain, width), centre)
    # Older releases keep only the statistics.
    offset = _numbers(settings.xmin if is_range else settings.xmean, width)
    spread = _numbers(settings.xmax, width) - offset if is_range else _numbers(settings.xstd, width)
    if not np.all((spread > 0) & np.isfinite(spread)):
        raise ValueError(f"an older release's {name!r} of a constant variable is not supported")
    wanted = settings.ymax.item() - centre if is_range else settings.ystd.item()
    return _Rescaling(offset, wanted / spread, centre)


def _steps(port: SimpleNamespace) -> tuple[list[_Step], int, int]:
    """The processing of the input or the output, and the count of variables before and after."""
    steps: list[_Step] = []
    outer = width = int(port.size.item())
    if not hasattr(port, "processFcns"):  # the oldest releases had no processing
        return steps, outer, width
    for name, settings in zip(port.processFcns.flat, port.processSettings.flat, strict=True):
        if getattr(settings, "no_change", False):
            continue
        if name in ("mapminmax", "mapstd"):
            steps.append(_rescaling(name, settings, width))
        elif name == "fixunknowns":
            means = _numbers(settings.xmeans, width)
            unknown = np.flatnonzero(np.isin(np.arange(1, width + 1), settings.unknown))
            steps += [_Unknowns(unknown, means[unknown])] if len(unknown) else []
            width += len(unknown)
        elif name == "removeconstantrows":
            kept, removed = (
                np.ravel(x).astype(np.int64) - 1 for x in (settings.keep, settings.remove)
            )
            if len(kept) + len(removed) != width or sorted([*kept, *removed]) != [*range(width)]:
                raise ValueError("its settings do not fit its size")
            filled = np.zeros(width)
            filled[removed] = _numbers(settings.constants, len(removed))
            steps.append(_Selection(kept, filled))
            width = len(kept)
        else:
            raise ValueError(f"its processing function {name!r} is not supported")
    return steps, outer, width


def _stages(saved: SimpleNamespace) -> list[tuple[Network, Callable[[Floats], Floats] | None]]:
    """Runs of layers for the engine, each with any function that must be applied after it."""
    names = [layer.transferFcn for layer in saved.layers.flat]
    if unknown := set(names) - _IN_ENGINE.keys() - _AFTERWARDS.keys():
        raise ValueError(f"its transfer function {min(unknown)!r} is not supported")
    matrices: list[Any] = [saved.IW[0, 0], *np.diagonal(saved.LW, -1)]
    weights = [np.array(matrix, float) for matrix in matrices]
    if not all(matrix.ndim == 2 and matrix.size for matrix in weights):
        raise ValueError("it has not been configured or trained")
    if any(a.shape[0] != b.shape[1] for a, b in itertools.pairwise(weights)):
        raise ValueError("its weights do not fit each other")
    biases = [
        _numbers(values, len(matrix)) if is_connected else np.zeros(len(matrix))
        for matrix, values, is_connected in zip(
            weights, saved.b.flat, saved.biasConnect.flat, strict=True
        )
    ]
    codes = [_IN_ENGINE.get(name, Activation.LINEAR) for name in names]
    ends = sorted({len(names), *(k for k, name in enumerate(names, 1) if name in _AFTERWARDS)})
    return [
        (Network.from_layers(weights[a:b], biases[a:b], codes[a:b]), _AFTERWARDS.get(names[b - 1]))
        for a, b in itertools.pairwise([0, *ends])
    ]

"""Running either of Octave's solvers with its printed text, and refusing what cannot fit."""

from collections.abc import Sequence
from dataclasses import dataclass

from octcompat._engine import lbfgs, sgd
from octcompat._engine.layout import weight_offsets
from octcompat._engine.network import Network, UniformSource
from octcompat._engine.problem import History, Observer, Problem, Settings
from octcompat._octave.limits import require_memory
from octcompat._training.rescue import Run

# Parameter-sized vectors alive at once, with the draws, the scratch copies and the result.
_SGD_VECTORS, _LBFGS_VECTORS = 6, 12
FULL_LENGTH = 1000  # the default limit: a fit that reaches a lower one was cut short
_FEW_STEPS = 10  # too few for a second try to show anything


@dataclass(frozen=True, kw_only=True)
class Solution(Run):
    history: History


def require_network_memory(
    caller: str, widths: Sequence[int], vectors: int, what: str = "the network"
) -> None:
    """Refuse a network unless this many copies of its parameters fit in memory."""
    require_memory(caller, what, vectors * 8 * weight_offsets(tuple(widths))[-1])


def require_fit_memory(caller: str, widths: Sequence[int], settings: Settings) -> None:
    """Refuse a fit that cannot fit in memory. Call it before building the network."""
    if settings.solver == "sgd":
        require_network_memory(caller, widths, _SGD_VECTORS)
        require_memory(caller, "the history of so many epochs", 32 * settings.iterations)
    else:
        vectors = _LBFGS_VECTORS + 2 * lbfgs.ring_capacity(settings)
        require_network_memory(caller, widths, vectors, "the network with its L-BFGS history")


def solve(
    network: Network,
    problem: Problem,
    settings: Settings,
    stream: UniformSource,
    observer: Observer | None = None,
) -> Solution:
    """Train an initialised network in place."""
    if settings.solver == "lbfgs":
        history, loss = lbfgs.train(network, problem, settings, observer)
        if settings.display:
            print(f"Iterations: {len(history.loss)} | Loss: {loss:.6g} | {history.criterion}")
    elif settings.display:
        printer = _EpochPrinter(observer)
        history = sgd.train(network, problem, settings, stream, printer, _print_visit)
    else:
        history = sgd.train(network, problem, settings, stream, observer)
    divergence = ""
    if history.diverged_at is not None and settings.solver == "lbfgs":
        divergence = divergence_notice("iteration", history.diverged_at, "Standardize the data.")
    elif history.diverged_at is not None:
        advice = "Standardize the data, or lower the learning rate."
        divergence = divergence_notice("epoch", history.diverged_at, advice)
    is_cut_short = _is_cut_short(history, settings)
    return Solution(network, problem, history.loss, is_cut_short, divergence, history=history)


def divergence_notice(unit: str, when: int, advice: str) -> str:
    return (
        f"training diverged at {unit} {when}, so the weights and the loss from there on are NaN. "
        f"{advice}"
    )


def _is_cut_short(history: History, settings: Settings) -> bool:
    """Whether the defaults would have let it go on."""
    if settings.iterations < _FEW_STEPS or len(history.loss) == settings.iterations < FULL_LENGTH:
        return True
    reached = {
        lbfgs.GRADIENT_REACHED: (history.gradient, Settings.gradient_tolerance),
        lbfgs.STEP_REACHED: (history.step, Settings.step_tolerance),
        lbfgs.LOSS_REACHED: (history.loss, Settings.loss_tolerance),
    }
    values, default = reached.get(history.criterion, (history.loss[:0], 0))
    return bool(len(values) and values[-1] > default)


def _print_visit(visit: int, mean_loss: float) -> None:
    print(f"i:{visit} | Mean Loss: {mean_loss:.4g}", end="\r", flush=True)


class _EpochPrinter:
    """Prints each epoch's line, then passes the history on."""

    every = 1

    def __init__(self, observer: Observer | None) -> None:
        self.observer = observer

    def __call__(self, history: History) -> bool | None:
        epoch = len(history.loss)
        line = f"{'':46}\rEpoch: {epoch} | Loss: {history.loss[-1]:.4g}"
        if len(history.accuracy):
            line += f" | Train Accuracy: {history.accuracy[-1]:.4g}"
        print(line, flush=True)
        if self.observer and epoch % (self.observer.every or 1) == 0:
            return self.observer(history)
        return False

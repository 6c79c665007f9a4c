"""The figure of a search's best objective so far, which a fit draws unasked, as in MATLAB."""

import importlib.util
import threading
from typing import TYPE_CHECKING

import numpy as np

from octcompat._octave.values import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLE = "Min objective vs. Number of function evaluations"


def draw_search(ax: "Axes", objectives: Floats) -> None:
    trials = np.arange(1, len(objectives) + 1)
    ax.plot(trials, objectives, ".", color="0.6", label="Each trial")
    ax.plot(
        trials, np.fmin.accumulate(objectives), "o-", markersize=4, label="Min observed objective"
    )
    ax.set(title=_TITLE, xlabel="Function evaluations", ylabel="Objective")
    ax.locator_params(axis="x", integer=True)
    ax.legend()


def show_search(objectives: Floats) -> None:
    """In its own figure, which the next search reuses. Windows open on the main thread only."""
    if (
        importlib.util.find_spec("matplotlib")
        and threading.current_thread() is threading.main_thread()
    ):
        from matplotlib import pyplot

        draw_search(pyplot.figure(_TITLE, clear=True).add_subplot(), objectives)

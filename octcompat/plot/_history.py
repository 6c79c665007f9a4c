"""`training_history` and `search_history`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from octcompat._octave.checks import Checks
from octcompat._octave.values import as_struct
from octcompat._training.adapters import AnyNetwork, as_trained, struct_history
from octcompat._training.search_figure import draw_search
from octcompat._training.trained import Curve
from octcompat.models.full import FullModel
from octcompat.plot import _canvas as canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_METRICS = {"all": ("loss", "accuracy"), "loss": ("loss",), "accuracy": ("accuracy",)}
_COLORS = dict(zip(("Training", "Validation"), canvas.OCTAVE_COLORS.tolist(), strict=False))


def training_history(model: AnyNetwork, metric: str = "all", *, ax: "Axes | None" = None) -> "Axes":
    """Draw the loss and the accuracy that a model recorded as it trained.

    Validation curves are drawn where the model has them. The loss is on a logarithmic scale if it
    is positive and changes more than tenfold.

    Parameters
    ----------
    model
        A struct from `fcnntrain`; a full or cross-validated model from `fitcnet` or `fitrnet`,
        with a curve for each fold; a network from `octcompat.mlp` or `octcompat.dropout`; or a
        fitted estimator, alone or at the end of a pipeline.
    metric
        "loss", "accuracy", or "all", which puts any accuracy on a second scale at the right.
    ax
        Where to draw. By default a new figure, unless the current axes are blank.

    Returns
    -------
    Axes
    """
    check = Checks("training_history")
    canvas.check_axes(check.caller, ax)
    wanted = check.choice("metric", metric, _METRICS)
    unit, recorded = _read_history(check, model)
    curves = [c for c in recorded if c.metric in wanted and np.isfinite(c.values).any()]
    if not curves and any(np.isfinite(curve.values).any() for curve in recorded):
        raise check.error(
            f"the model recorded no {wanted[0]}. Regressions, L-BFGS and the estimators record "
            "only a loss."
        )
    if not curves:
        raise check.error("the history is empty: training made no step, or diverged at the first.")

    ax = canvas.choose_axes(ax)
    metrics = [name for name in wanted if any(curve.metric == name for curve in curves)]
    scales: list[Any] = [ax] if len(metrics) == 1 else [ax, _twin(ax)]
    handles: dict[str, Any] = {}
    for scale, name in zip(scales, metrics, strict=True):
        handles |= _draw(scale, [c for c in curves if c.metric == name], dashed=scale is not ax)
    ax.set_xlabel(unit)
    ax.xaxis.set_major_locator(
        canvas.module("ticker").MaxNLocator(
            "auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1
        )
    )
    place: Any = "best" if len(scales) == 1 else "below"
    steps = sum(len(curve.values) for curve in curves)
    canvas.add_legend(scales[-1], list(handles.values()), list(handles), points=steps, place=place)
    return ax


def search_history(model: FullModel, *, ax: "Axes | None" = None) -> "Axes":
    """Draw each trial of `OptimizeHyperparameters`, and the best objective so far.

    Parameters
    ----------
    model
        What `fitcnet` or `fitrnet` returned after a search.
    ax
        Where to draw. By default a new figure, unless the current axes are blank.
    """
    canvas.check_axes("search_history", ax)
    trials = getattr(getattr(model, "HyperparameterOptimizationResults", None), "Trials", None)
    if trials is None:
        raise Checks("search_history").error("the model must come from OptimizeHyperparameters.")
    draw_search(ax := canvas.choose_axes(ax), trials["Objective"].to_numpy())
    return ax


def _twin(ax: "Axes") -> "Axes":
    """A second scale, which leaves the figure's current axes as they were."""
    current = ax.figure.gca()
    twin = ax.twinx()
    ax.figure.sca(current)
    return twin


def _draw(ax: "Axes", curves: Sequence[Curve], *, dashed: bool) -> dict[str, Any]:
    """Draw one metric's curves, and return the legend's entries."""
    handles = {}
    for curve in curves:
        folds = sum(other.part == curve.part for other in curves)
        name = f"{curve.part} {curve.metric}" + (f" ({folds} folds)" if folds > 1 else "")
        known = np.isfinite(curve.values)  # validation may be checked only now and then
        steps = np.arange(1, len(known) + 1) if curve.steps is None else curve.steps
        (handles[name],) = ax.plot(
            steps[known], curve.values[known], color=_COLORS[curve.part],
            linestyle="--" if dashed else "-", marker="." if known.sum() < 20 else "",
            alpha=1 if folds == 1 else 0.6, label=f"_{name}" if name in handles else name,
        )  # fmt: skip
    values = np.concatenate([curve.values[np.isfinite(curve.values)] for curve in curves])
    if curves[0].metric == "loss" and 0 < values.min() < values.max() / 10:
        ax.set_yscale("log")
    ax.set_ylabel(curves[0].metric.capitalize())
    return handles


def _read_history(check: Checks, model: object) -> tuple[str, list[Curve]]:
    """What a step is called, and the curves."""
    if (fields := as_struct(model)) is not None and "Loss" in fields:
        return struct_history(fields)  # which a diverged network has too
    trained = as_trained(check.caller, model)
    if trained is None or trained.curves is None:
        kind = type(model).__name__
        if kind.startswith("Compact"):
            raise check.error("a compact model keeps no history. Give the model that it came from.")
        raise check.error(f"model must be a trained network, and this {kind} has no history.")
    return trained.step_name, trained.curves()

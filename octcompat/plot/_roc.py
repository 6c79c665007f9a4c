"""`roc_curve`."""

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from octcompat._octave.calls import parse_options
from octcompat._octave.checks import Checks, require_same_order
from octcompat._octave.values import Floats, as_real_array, as_vector
from octcompat._random import RngArgument, resolve_stream
from octcompat.plot import _canvas as canvas
from octcompat.stats.curves import PerfcurveOptions, criterion, perfcurve
from octcompat.stats.labels import as_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CHECK = Checks("roc_curve")


def roc_curve(
    labels: object,
    scores: ArrayLike,
    classes: object,
    *,
    ax: "Axes | None" = None,
    rng: RngArgument = None,
    **options: Unpack[PerfcurveOptions],
) -> "Axes":
    """Draw the ROC curve of a class, or of each class against the rest, with its area.

    Parameters
    ----------
    labels
        The true classes.
    scores
        A score per row, or a matrix with a column per class, as `predict` returns.
    classes
        The positive class, or the class of each column, such as ``Mdl.ClassNames``.
    ax
        Where to draw. By default a new figure, unless the current axes are blank. Curves that are
        drawn on the same axes share a legend.
    rng
        A seed or a stream for `NBoot`.
    **options
        Those of `octcompat.perfcurve`. ``XCrit='reca', YCrit='prec'`` gives precision against
        recall, and `NBoot` adds a confidence band.

    Returns
    -------
    Axes
    """
    canvas.check_axes(_CHECK.caller, ax)
    given = parse_options(_CHECK.caller, (), options, PerfcurveOptions.__annotations__)
    stream = resolve_stream(_CHECK.caller, rng)
    require_same_order(_CHECK.caller, labels=labels, scores=scores, Weights=given.get("Weights"))
    curves = [
        (name, perfcurve(labels, column, positive, nargout=4, rng=stream, **given))
        for name, positive, column in _each_class(scores, classes)
    ]
    titles = [criterion(given.get(*pair))[0] for pair in (("XCrit", "FPR"), ("YCrit", "TPR"))]

    ax = canvas.choose_axes(ax, size=(5.6, 5.2))
    earlier = [line for line in ax.get_lines() if line.get_gid() == "roc_curve"]
    if titles == [criterion("FPR")[0], criterion("TPR")[0]] and not earlier:
        ax.plot([0, 1], [0, 1], color="0.6", linewidth=0.8, linestyle="--")  # chance
        ax.set_box_aspect(1)
    colors = canvas.distinct_colors(len(earlier) + len(curves))[len(earlier) :]
    for (name, (X, Y, _, area)), color in zip(curves, colors, strict=True):
        if Y.ndim == 2:
            ax.fill_between(X, Y[:, 1], Y[:, 2], color=color, alpha=0.15, linewidth=0)
        label = canvas.artist_label(f"{name} ({_describe_area(np.ravel(area))})")
        height = Y[:, 0] if Y.ndim == 2 else Y
        earlier += ax.plot(X, height, color=color, label=label, gid="roc_curve")
    ax.legend(handles=earlier, fontsize="small" if len(earlier) > 7 else None, loc=_corner(curves))
    canvas.label_axes(ax, xlabel=titles[0], ylabel=titles[1])
    return ax


def _each_class(scores: object, classes: object) -> list[tuple[str, object, Floats]]:
    """Each curve's name, positive class and scores."""
    known, vector = as_labels(classes), as_vector(scores)
    matrix = as_real_array(scores) if vector is None else vector[:, np.newaxis]
    if matrix is None or matrix.ndim != 2:
        raise _CHECK.error("scores must be a vector or a matrix of real numbers.")
    if known is None or known.missing.any() or len(known) != matrix.shape[1]:
        raise _CHECK.error(
            f"classes must name the class of each of the {matrix.shape[1]} columns of scores, "
            "as a model's ClassNames do."
        )
    names = canvas.shortened(known.names()[known.codes].tolist())
    headers = [str(header) for header in getattr(scores, "columns", ())]
    if headers != names and sorted(headers) == sorted(names):
        matrix = matrix[:, [headers.index(name) for name in names]]
    return list(zip(names, known.levels[known.codes].tolist(), matrix.T, strict=True))


def _describe_area(area: Floats) -> str:
    bounds = f", {area[1]:.3f} to {area[2]:.3f}" if len(area) > 1 else ""
    return f"AUC {area[0]:.3f}{bounds}"


def _corner(curves: list[tuple[str, Any]]) -> Any:
    """The lower corner that a good curve leaves free. "best" would look at every point."""
    X, Y = curves[0][1][:2]
    heights = Y.reshape(len(X), -1)[np.argsort(X), 0]
    heights = heights[~np.isnan(heights)]
    return "lower left" if len(heights) and heights[0] > heights[-1] else "lower right"

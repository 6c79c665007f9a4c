"""`plotPartialDependence`."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from octcompat._data.classes import label_texts
from octcompat._octave.errors import OctaveError, warn
from octcompat._octave.limits import require_memory
from octcompat._octave.values import Floats, as_choice
from octcompat._random import RngArgument, resolve_stream
from octcompat.core.sums import column_means
from octcompat.models.scoring.dependence import Query, Subject, Variables, parse_query
from octcompat.plot import _canvas as canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CALLER = "plotPartialDependence"
_BYTES_PER_POINT = 64


def plotPartialDependence(
    Mdl: Subject | None = None, Vars: Variables | None = None, *args: object,
    ax: "Axes | None" = None, rng: RngArgument = None, **options: object,
) -> "Axes":  # fmt: skip
    """Draw what `partialDependence` computes: lines for one predictor, a surface for two.

    The arguments are those of `partialDependence`, and the options below.

    Other Parameters
    ----------------
    Conditional : {"none", "absolute", "centered"}, default "none"
        Unless "none", draw a grey curve for each row, a marker where the row lies on it, and
        the curves' mean in red. "centered" shifts each curve to start at zero.
    ax, Parent : Axes, optional
        Where to draw. By default a new figure, unless the current axes are blank. On flat axes
        that you give, two predictors make a heat map.

    Returns
    -------
    Axes
    """
    canvas.check_axes(_CALLER, ax)
    stream = resolve_stream(_CALLER, rng)
    # On a copy of the stream first, so that a refusal draws nothing.
    query = parse_query(_CALLER, Mdl, Vars, args, options, stream.reserve(0))
    conditional = _read_conditional(query)
    parent = query.options.get("Parent", ax)
    if parent is not None and not canvas.is_axes(parent):
        raise OctaveError(f"{_CALLER}: 'Parent' must be an axes handle.")
    if "NumObservationsToSample" in query.options:
        query = parse_query(_CALLER, Mdl, Vars, args, options, stream)
    values = query.average() if conditional == "none" else query.individual()[:, :, 0]
    if values.ndim == 3:
        raise OctaveError(f"{_CALLER}: a surface shows one output. Choose it with 'OutputColumns'.")
    if np.isnan(values).all():
        warn(f"{_CALLER}: every value is NaN. Give DATA without the rows that lack a predictor.")

    ax, response = canvas.choose_axes(parent), _response_label(query)
    if len(query.points) == 2:
        ax = canvas.with_depth(ax) if parent is None else ax
        _draw_surface(ax, query, values, response)
    else:
        if conditional == "none":
            _draw_lines(ax, query, values)
        else:
            _draw_each_row(ax, query, values, centered=conditional == "centered")
        canvas.label_axes(ax, ylabel=response)
    kind = "Partial Dependence" if conditional == "none" else "Individual Conditional Expectation"
    canvas.label_axes(ax, xlabel=query.names[0], title=f"{kind} Plot")
    _name_levels(ax, query)
    return ax


def _read_conditional(query: Query) -> str:
    choice = as_choice(query.options.get("Conditional", "none"), ("none", "absolute", "centered"))
    if choice is None:
        raise OctaveError(f"{_CALLER}: 'Conditional' must be 'none', 'absolute' or 'centered'.")
    if choice != "none" and len(query.points) == 2:
        raise OctaveError(f"{_CALLER}: a conditional plot varies one predictor, not two.")
    if len(query.labels) > 1 and (choice != "none" or len(query.points) == 2):
        what = "surface" if choice == "none" else "conditional plot"
        raise OctaveError(f"{_CALLER}: a {what} of a classification model names one class.")
    if choice != "none":
        size = _BYTES_PER_POINT * len(query.data) * len(query.points[0])
        require_memory(_CALLER, "a curve for each row", size)
    return choice


def _response_label(query: Query) -> str:
    if query.labels:
        return "Scores" if len(query.labels) > 1 else f"Score of class {query.labels[0]}"
    return ", ".join(query.trained.response_names if query.trained else ()) or "Y"


def _draw_lines(ax: "Axes", query: Query, values: Floats) -> None:
    names = query.labels or [f"Output {number + 1}" for number in range(len(values))]
    style: dict[str, Any] = {}
    if query.is_categorical[0] or len(query.points[0]) == 1:
        style = {"marker": "o", "linestyle": ":"}
    # One line takes the axes' next colour, so that those of several models can be told apart.
    colors = [None] if len(values) == 1 else canvas.distinct_colors(len(values)).tolist()
    lines = [
        ax.plot(query.points[0], curve, color=color, label=canvas.artist_label(name), **style)[0]
        for curve, color, name in zip(values, colors, names, strict=True)
    ]
    if len(lines) > 1:
        canvas.add_legend(ax, lines, names)


def _draw_each_row(ax: "Axes", query: Query, curves: Floats, *, centered: bool) -> None:
    own = query.score(query.data.copy())[:, 0]
    if centered:
        own, curves = own - curves[:, 0], curves - curves[:, :1]
    x = query.points[0]
    segments = np.stack(np.broadcast_arrays(x, curves), axis=2)
    opacity = max(0.02, min(0.8, 4 / math.sqrt(len(curves))))
    lines = canvas.module("collections").LineCollection
    ax.add_collection(lines(segments, colors="0.5", linewidths=0.6, alpha=opacity, zorder=1))
    marks = {"facecolors": "none", "edgecolors": [canvas.OCTAVE_COLORS[0]], "s": 16}
    ax.scatter(query.data[:, query.columns[0]], own, zorder=2, **marks)  # type: ignore[arg-type]
    drawn = curves[~np.isnan(curves).any(axis=1)]
    if len(drawn):
        ax.plot(x, column_means(drawn), color="red", linewidth=2, zorder=3)


def _draw_surface(ax: Any, query: Query, values: Floats, response: str) -> None:
    x, y = query.points
    across, up = np.argsort(x), np.argsort(y)
    x, y, values = x[across], y[up], values[np.ix_(up, across)]
    canvas.label_axes(ax, ylabel=query.names[1])
    if ax.name == "3d":
        ax.plot_surface(*np.meshgrid(x, y), values, cmap="viridis", linewidth=0)
        ax.set_box_aspect(None, zoom=0.88)  # or the figure's edge cuts off the z label
        ax.xaxis.labelpad = ax.yaxis.labelpad = 8
        canvas.label_axes(ax, zlabel=response)
    else:
        mesh = ax.pcolormesh(x, y, values, shading="nearest", cmap="viridis")
        canvas.label_axes(ax.figure.colorbar(mesh, ax=ax).ax, ylabel=response)


def _name_levels(ax: "Axes", query: Query) -> None:
    """Mark a categorical predictor's axis with its levels, which a table's model has by name."""
    named = query.trained.encoder.table_levels if query.trained else []
    for axis, column, points, is_categorical in zip(
        (ax.xaxis, ax.yaxis), query.columns, query.points, query.is_categorical, strict=False
    ):
        if is_categorical:
            levels = dict(enumerate(named[column], 1)) if len(named) else {}
            pairs = zip(points.tolist(), label_texts(points), strict=True)
            names = canvas.shortened([levels.get(point, text) for point, text in pairs])
            is_crowded = axis is ax.xaxis and len(names) * max(map(len, names)) > 55
            turn: dict[str, Any] = {"rotation": 45, "ha": "right"} if is_crowded else {}
            axis.set_ticks(points, names, **turn, **canvas.PLAIN)

"""`decision_regions`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from octcompat._data.classes import label_texts
from octcompat._octave.checks import Checks
from octcompat._octave.limits import require_memory
from octcompat._octave.values import Floats, Integers, as_whole_number
from octcompat._training.adapters import AnyNetwork
from octcompat._training.trained import Trained
from octcompat.plot import _canvas as canvas
from octcompat.plot._models import read_data, read_model
from octcompat.plot._scatter import draw_groups, group_styles
from octcompat.stats.labels import UNSEEN, as_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARGIN = 0.05
_TINT = 0.3
_BLOCK_VALUES = 2**21


def decision_regions(
    model: AnyNetwork, X: Any = None, y: Any = None, features: Sequence[int | str] = (1, 2), *,
    resolution: int = 300, ax: "Axes | None" = None,
) -> "Axes":  # fmt: skip
    """Colour the plane of two predictors by the class that a model predicts there.

    Any other predictor is held at its median in X or, if it is categorical, at its commonest level.

    Parameters
    ----------
    model
        Any kind of classifier: from `fcnntrain`, `fitcnet`, `octcompat.mlp` or
        `octcompat.dropout`, or an estimator. The folds of a cross-validated model vote.
    X
        A matrix or a DataFrame, whose range is drawn. By default the model's own rows, if it
        keeps them.
    y
        The true labels, or the name of a column of X. With them, the rows are drawn as points.
    features
        The two predictors, by 1-based position among the model's or by name.
    resolution
        The predictions along each axis.
    ax
        Where to draw. By default a new figure, unless the current axes are blank.

    Returns
    -------
    Axes
    """
    check = Checks("decision_regions")
    canvas.check_axes(check.caller, ax)
    trained, steps = read_model(check, model, X), check.count("resolution", resolution, least=2)
    require_memory(check.caller, "so fine a picture", 200 * steps**2)
    if trained.classes is None:
        raise check.error("a regression has no classes. Use residuals or plotPartialDependence.")
    rows, given, predictors = read_data(check, trained, X, y)
    columns = _read_features(check, features, predictors)
    for column in columns:
        is_categorical = column in trained.encoder.coding.levels
        if is_categorical or not np.isfinite(rows[:, column]).any():
            fault = "is categorical" if is_categorical else "has no finite value"
            raise check.error(f"'{predictors[column]}' {fault}. Choose two others with features=.")
    points = [rows[:, column] for column in columns]
    names, codes = label_texts(trained.classes), np.full(len(rows), -1)
    if given is not None:
        codes, names = _true_classes(check, given, trained.classes, len(rows))
    limits = [_limits(values) for values in points]
    centres = [low + (np.arange(steps) + 0.5) * ((high - low) / steps) for low, high in limits]
    regions = _predict_grid(check.caller, trained, _typical_row(trained, rows), columns, centres)

    ax = canvas.choose_axes(ax)
    styles = group_styles(len(names), siz=5)
    tints = 1 - _TINT * (1 - np.array([style["color"] for style in styles]))
    extent = (*limits[0], *limits[1])
    ax.imshow(tints[regions], extent=extent, origin="lower", aspect="auto", interpolation="nearest")
    filled = {"markeredgecolor": "0.15", "markeredgewidth": 0.4}
    styles = [style | filled | {"markerfacecolor": style["color"]} for style in styles]
    lines = draw_groups(ax, points[0], points[1], codes, names, styles)
    canvas.add_legend(ax, lines, names, points=len(rows), place="beside")
    canvas.label_axes(ax, xlabel=predictors[columns[0]], ylabel=predictors[columns[1]])
    if len(predictors) > 2:
        ax.set_title("Other predictors at their typical values")
    return ax


def _read_features(check: Checks, features: Any, names: list[str]) -> list[int]:
    if len(names) < 2:
        raise check.error("the model must have at least two predictors.")
    columns = []
    for feature in features if np.iterable(features) and not isinstance(features, str) else ():
        number = names.index(feature) + 1 if feature in names else as_whole_number(feature)
        if number is None or not 1 <= number <= len(names):
            raise check.error(
                f"features holds {feature!r}, which is neither a predictor's name nor a position "
                f"from 1 to {len(names)}."
            )
        columns.append(number - 1)
    if len(columns) != 2 or columns[0] == columns[1]:
        raise check.error("features must name two different predictors.")
    return columns


def _limits(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = float(finite.min()), float(finite.max())
    margin = _MARGIN * (high - low or abs(high) or 1)
    return low - margin, high + margin


def _true_classes(check: Checks, y: Any, classes: Any, rows: int) -> tuple[Integers, list[str]]:
    """Each row's class, and the names of the model's classes followed by any that it lacks."""
    labels = as_labels(y)
    if labels is None or len(labels) != rows:
        raise check.error(f"y must hold a label for each of the {rows} rows.")
    names, codes = label_texts(classes), labels.codes_in(np.asarray(classes))
    unseen = codes == UNSEEN
    if unseen.any() and not (codes >= 0).any():
        raise check.error(
            f"y holds none of the model's classes, which start with {', '.join(names[:3])}. "
            "Give the labels that it was trained on."
        )
    others = labels.take(unseen).without_unused_levels()
    codes[unseen] = len(names) + others.codes
    return codes, names + others.names().tolist()


def _typical_row(trained: Trained, rows: Floats) -> Floats:
    typical = np.full(rows.shape[1], np.nan)
    for column, values in enumerate(rows.T):
        if len(values := values[~np.isnan(values)]):
            levels, counts = np.unique(values, return_counts=True)
            is_categorical = column in trained.encoder.coding.levels
            typical[column] = levels[counts.argmax()] if is_categorical else np.median(values)
    return typical


def _predict_grid(
    caller: str, trained: Trained, typical: Floats, columns: list[int], centres: Sequence[Floats]
) -> Integers:
    """Each prediction's place among the classes, with a row for each y."""
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(*centres)])
    step, places = max(1, _BLOCK_VALUES // len(typical)), []
    for block in np.split(grid, range(step, len(grid), step)):
        rows = np.tile(typical, (len(block), 1))
        rows[:, columns] = block
        places.append(trained.forward(caller, rows)[0])
    return np.concatenate(places).reshape(len(centres[1]), -1)

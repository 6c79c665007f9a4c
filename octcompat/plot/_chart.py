"""`ConfusionMatrixChart`: its properties and the order of its classes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.calls import parse_options
from octcompat._octave.errors import OctaveError, unknown_name_hint
from octcompat._octave.limits import require_memory
from octcompat._octave.values import Floats, Integers, as_choice, as_real_array, as_real_scalar
from octcompat.plot import _canvas as canvas
from octcompat.plot._cells import draw_chart, figure_size, normalized
from octcompat.stats.labels import as_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CHOICES = {
    "Normalization": ("absolute", "column-normalized", "row-normalized", "total-normalized"),
    "ColumnSummary": ("off", "absolute", "column-normalized", "total-normalized"),
    "RowSummary": ("off", "absolute", "row-normalized", "total-normalized"),
    "GridVisible": ("on", "off"),
}
_DEFAULTS: dict[str, Any] = {
    "XLabel": "Predicted Class",
    "YLabel": "True Class",
    "Title": "",
    "FontName": "",
    "FontSize": 0.0,
    "DiagonalColor": (0, 0.4471, 0.7412),
    "OffDiagonalColor": (0.8510, 0.3255, 0.0980),
    **{name: choices[0] for name, choices in _CHOICES.items()},
}
_LEFT_TO_MATPLOTLIB = ("HandleVisibility", "OuterPosition", "Position", "Units")
_BYTES_PER_CELL = 200  # the counts, their shades, and matplotlib's copies of the picture


class ConfusionMatrixChart:
    """A drawn confusion matrix, as `confusionchart` returns it.

    Each option of `confusionchart` is a property, and assigning to one draws the chart again.

    Attributes
    ----------
    ax : Axes
        The matplotlib axes that hold the chart.
    Parent : Figure
        Their figure.
    ClassLabels : ndarray of str
        The classes, in the order drawn.
    NormalizedValues : ndarray
        The matrix as `Normalization` has it. An empty row or column has shares of NaN.
    """

    __slots__ = ("_artists", "_counts", "_labels", "_style", "ax")
    ax: "Axes"
    _columns, _is_handle = ("ClassLabels",), True  # for `core.field` and `core.assign`

    def __init__(
        self, hax: Any, cm: object, cl: object, args: Sequence[object] = (), **options: object
    ) -> None:
        self._counts, self._labels = _read_counts(cm), _read_names(cl)
        if self._counts.shape != (len(self._labels),) * 2:
            raise _error("the matrix must have a row and a column for each class.")
        self._style = _DEFAULTS | _read_options(args, options)
        if isinstance(hax, canvas.module("figure").FigureBase):
            hax = hax.add_subplot()
        if hax is not None and not canvas.is_axes(hax):
            raise _error("invalid handle to parent object")
        self.ax = canvas.choose_axes(hax, size=figure_size(self._labels.tolist(), self._style))
        self._artists: list[Any] = []
        self._draw()

    def __getattr__(self, name: str) -> Any:
        if name not in _DEFAULTS:
            raise AttributeError(f"ConfusionMatrixChart: {unknown_name_hint(name, dir(self))}")
        value = self._style[name]
        return np.array(value) if isinstance(value, tuple) else value

    def __setattr__(self, name: str, value: object) -> None:
        if name in self.__slots__:
            object.__setattr__(self, name, value)
        else:
            self._style = self._style | _read_options((name, value), {})
            self._draw()

    def __dir__(self) -> list[str]:
        return [*dir(type(self)), *_DEFAULTS]

    def __repr__(self) -> str:
        size = len(self._labels)
        return f"<ConfusionMatrixChart: {size} x {size}, {self.Normalization}>"

    @property
    def Parent(self) -> Any:
        return self.ax.figure

    @property
    def ClassLabels(self) -> NDArray[np.str_]:
        return self._labels.copy()

    @property
    def NormalizedValues(self) -> Floats:
        return normalized(self._counts, self.Normalization)

    def sortClasses(self, order: object) -> None:
        """Put the classes in another order. See `sortClasses`."""
        places = self._places(order)
        self._counts, self._labels = self._counts[np.ix_(places, places)], self._labels[places]
        self._draw()

    def _places(self, order: object) -> Integers:
        diagonal = np.argsort(self.NormalizedValues.diagonal(), kind="stable")
        match order if isinstance(order, str) else None:
            case "auto":
                return _natural_order(self._labels)
            case "ascending-diagonal":
                return diagonal
            case "descending-diagonal":
                return diagonal[::-1]
            case "cluster":
                return _clustered_order(self._counts)
        wanted = as_labels(order)
        if wanted is None or len(wanted) != len(self._labels):
            raise OctaveError(
                "sortClasses: wrong size for order. Give every class, or one of 'auto', "
                "'ascending-diagonal', 'descending-diagonal' and 'cluster'."
            )
        places = as_labels(np.append(wanted.names(), "")[wanted.codes])
        assert places is not None
        found = places.codes_in(self._labels)
        if len(absent := np.setdiff1d(np.arange(len(found)), found)):
            raise OctaveError(f"sortClasses: order lacks the class '{self._labels[absent[0]]}'.")
        return found

    def _draw(self) -> None:
        for artist in self._artists:
            if artist.axes is not None:  # unless the user has cleared the axes
                artist.remove()
        self._artists = draw_chart(self.ax, self._counts, self._labels.tolist(), self._style)


def sortClasses(cm: ConfusionMatrixChart, order: object) -> None:
    """Put a chart's classes in another order.

    Parameters
    ----------
    cm
        From `confusionchart`.
    order
        Every class, in the order wanted; "auto" to sort them; "ascending-diagonal" or
        "descending-diagonal" to go by the diagonal's values; or "cluster" to put together
        classes that are taken for each other.
    """
    if not isinstance(cm, ConfusionMatrixChart):
        raise OctaveError("sortClasses: the first argument must come from confusionchart.")
    cm.sortClasses(order)


def _error(text: str) -> OctaveError:
    return OctaveError(f"confusionchart: {text}")


def _read_counts(value: object) -> Floats:
    counts = as_real_array(value)
    if counts is None or not ((counts >= 0) & (counts < np.inf)).all():
        raise _error("the matrix must hold finite numbers that are not negative.")
    if not counts.size:
        raise _error("there is no class to draw.")
    require_memory("confusionchart", "so many classes", _BYTES_PER_CELL * counts.size)
    return np.array(counts, ndmin=2)


def _read_names(value: object) -> NDArray[np.str_]:
    labels = as_labels(value)
    if labels is None or labels.missing.any():
        raise _error("each class must have a label.")
    return labels.names()[labels.codes]


def _read_options(pairs: Sequence[object], keywords: Mapping[str, object]) -> dict[str, Any]:
    for name in (*pairs[::2], *keywords):
        if as_choice(name, map(str.lower, _LEFT_TO_MATPLOTLIB)):
            raise _error(
                f"'{name}' is not supported. Place the axes with matplotlib, and give ax=."
            )
        if isinstance(name, str) and not as_choice(name, map(str.lower, _DEFAULTS)):
            raise _error(f"invalid property {name}. {unknown_name_hint(name, _DEFAULTS)}")
    given = parse_options("confusionchart", pairs, keywords, _DEFAULTS, invalid="invalid property.")
    return {name: _read_option(name, value) for name, value in given.items()}


def _read_option(name: str, value: object) -> Any:
    if name in _CHOICES:
        if choice := as_choice(value, _CHOICES[name]):
            return choice
        raise _error(f"invalid value for {name}. Choose from {', '.join(_CHOICES[name])}.")
    if name.endswith("Color"):
        if (color := canvas.as_color(value)) is None:
            raise _error(f"{name} must be a color. Give a name, or three numbers from 0 to 1.")
        return tuple(color.tolist())
    if name == "FontSize":
        if (size := as_real_scalar(value)) is None or not 0 <= size <= 1000:
            raise _error("FontSize must be numeric. Give points, or 0 to fit the cells.")
        return size
    if not isinstance(value, str):
        raise _error(f"{name} must be a string.")
    return value


def _natural_order(labels: NDArray[np.str_]) -> Integers:
    try:
        return np.argsort(labels.astype(np.float64), kind="stable")
    except ValueError:  # not all numbers
        return np.argsort(labels, kind="stable")


def _clustered_order(counts: Floats) -> Integers:
    """The leaves of an average-linkage tree in which more confusion means less distance.

    Most distances tie, and SciPy would settle ties otherwise than Octave, which starts from the
    last class and lists the newer of two clusters first.
    """
    size = len(counts)
    distances = (2 * counts.max() - (counts + counts.T))[::-1, ::-1].copy()
    np.fill_diagonal(distances, np.inf)
    clusters = [(place, [place]) for place in reversed(range(size))]  # a serial number and leaves
    kept = 0
    for serial in range(size, 2 * size - 1):
        gone, kept = divmod(int(distances.argmin()), size)
        a, b = len(clusters[kept][1]), len(clusters[gone][1])
        distances[kept] = distances[:, kept] = (a * distances[kept] + b * distances[gone]) / (a + b)
        distances[gone] = distances[:, gone] = np.inf
        older, newer = sorted((clusters[kept], clusters[gone]))
        clusters[kept] = serial, newer[1] + older[1]
    return np.array(clusters[kept][1])

"""The functions that draw data."""

import importlib
import itertools
from collections.abc import Sequence

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core import statistics
from octcompat.core.values import Value, array, is_vector, number, numbers, reals, size_text
from octcompat.plot._canvas import module
from octcompat.plot.figures import words
from octcompat.plot.figures.handles import (
    FUNCTIONS,
    Artist,
    Graphic,
    Painter,
    command,
    paint_line,
    points,
    set_depth,
    vector,
)
from octcompat.plot.figures.settings import other_side
from octcompat.plot.figures.words import Properties

_XYZ = ("xdata", "ydata", "zdata")


def _read(
    kind: str, args: Sequence[Value], counts: Sequence[int], *flags: str
) -> tuple[list[Value], Properties]:
    """The data, of which there must be one of these counts, and the properties."""
    data, found = next(words.groups(kind, args, flags=flags))
    if len(data) not in counts:
        raise OctaveError(f"expected {' or '.join(map(str, counts))} arrays, not {len(data)}")
    return data, found


def _columns(data: Sequence[Value]) -> list[Properties]:
    """The coordinates of each line: a matrix's columns, or its rows if only they fit."""
    parts = [numbers("data", one) for one in data]
    if len(parts) == 1:
        y = parts[0].reshape(-1, 1) if is_vector(parts[0]) else parts[0]
        parts = (
            [y.real, y.imag] if y.dtype.kind == "c" else [np.arange(1.0, len(y) + 1)[:, None], y]
        )
    if not all(part.size for part in parts):
        return []
    count = next((part.size for part in parts if is_vector(part) and part.size > 1), None)
    turned = [
        part.reshape(-1, 1) if is_vector(part) else part if count in (None, len(part)) else part.T
        for part in parts
    ]
    try:
        lines = np.broadcast_arrays(*turned)
    except ValueError:
        sizes = " and ".join(size_text(part.shape) for part in parts)
        raise OctaveError(f"vector lengths must match; the sizes are {sizes}") from None
    each = zip(*(line.real.T for line in lines), strict=True)
    return [dict(zip(_XYZ, coordinates, strict=False)) for coordinates in each]


def _lines(axes: Graphic, args: Sequence[Value], size: int, painter: Painter = paint_line) -> Value:
    if not args:
        raise OctaveError("no data to plot")
    found = list(words.groups("line", args, size))
    return [
        axes.add("line", painter, one | style) for data, style in found for one in _columns(data)
    ]


@command(on="2d")
def plot(axes: Graphic, *args: Value) -> Value:
    """Lines, from groups of `y` or `x, y`, each with a specification and properties."""
    return _lines(axes, args, 2)


@command(on="3d")
def plot3(axes: Graphic, *args: Value) -> Value:
    """Lines in three dimensions."""
    return _lines(axes, args, 3)


def _logarithmic(name: str, letters: str) -> None:
    def body(axes: Graphic, *args: Value) -> Value:
        """`plot`, on a logarithmic scale."""
        axes.update({f"{letter}scale": "log" for letter in letters})
        return _lines(axes, args, 2)

    command(on="2d", name=name)(body)


_logarithmic("semilogx", "x")
_logarithmic("semilogy", "y")
_logarithmic("loglog", "xy")


@command(3, on="2d")
def plotyy(axes: Graphic, x1: Value, y1: Value, x2: Value, y2: Value, *kinds: Value) -> Value:
    """Two plots with a y-axis each. It gives both axes, and the lines of each."""
    both, made = (axes, other_side(axes)), []
    both[1].properties["follows"] = True
    for side, x, y, kind in zip(
        both, (x1, x2), (y1, y2), (*kinds, *kinds, "plot", "plot"), strict=False
    ):
        draw = FUNCTIONS[kind].call if isinstance(kind, str) else kind
        made.append(draw(side.handle, x, y, hold=True))
    axes.select()
    return np.array([side.handle for side in both]), *made


@command()
def line(axes: Graphic, *args: Value) -> Value:
    """A line, added whether or not the plot is held."""
    data, style = _read("line", args, (0, 2, 3))
    set_depth(axes, axes.is_deep or len(data) == 3)
    found = _columns(data) or [{"xdata": (0, 1), "ydata": (0, 1)}]
    return [axes.add("line", paint_line, {"color": "k"} | one | style) for one in found]


def _straight(name: str, method: str) -> None:
    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        made = [getattr(ax, method)(p["value"], **style)]
        if p["text"]:
            place, along = (
                ((p["value"], 0.98), "x") if name == "xline" else ((0.98, p["value"]), "y")
            )
            how = {"rotation": 90, "va": "top"} if name == "xline" else {"va": "bottom"}
            scale = getattr(ax, f"get_{along}axis_transform")()
            made.append(ax.text(*place, words.label(p["text"]), ha="right", transform=scale, **how))
        return made

    def body(axes: Graphic, values: Value, *args: Value) -> Value:
        """A line across the axes, with a specification and a label."""
        has_text = len(args) % 2 == 0 and args and words.line_style(args[0]) is not None
        style = _read("line", [args[0], *args[2:]] if has_text else args, (0,))[1]
        style = {"color": "k", "text": args[1] if has_text else ""} | style
        return [axes.add("line", paint, style | {"value": one}) for one in vector(values)]

    command(name=name)(body)


_straight("xline", "axvline")
_straight("yline", "axhline")


@command(on="2d")
def stairs(axes: Graphic, *args: Value) -> Value:
    """A line in steps."""
    return _lines(
        axes, args, 2, lambda ax, p, style: ax.step(*points(ax, p), where="post", **style)
    )


@command(on="2d")
def stem(axes: Graphic, *args: Value) -> Value:
    """Markers on stalks."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        x, y = points(ax, p)
        look = {"marker": "o", "markerfacecolor": "none"} | style | {"linestyle": "none"}
        (heads,) = ax.plot(x, y, **look | ({"markerfacecolor": None} if "filled" in p else {}))
        ends = np.column_stack((x, x, x)).ravel(), np.column_stack((0 * y, y, y * np.nan)).ravel()
        look = {"color": heads.get_color(), "lw": style.get("linewidth"), "label": "_nolegend_"}
        return [heads, *ax.plot(*ends, **look)]

    data, style = _read("line", args, (1, 2), "filled", "fill")
    return [axes.add("line", paint, one | style) for one in _columns(data)]


@command(on="2d")
def errorbar(axes: Graphic, *args: Value) -> Value:
    """A line with vertical error bars, from `y, e`, `x, y, e` or `x, y, below, above`."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        return ax.errorbar(*points(ax, p), p["errors"], **{"capsize": 3} | style)

    args = tuple(one.removeprefix("~") if isinstance(one, str) else one for one in args)
    if any(isinstance(one, str) and one.startswith((">", "#")) for one in args):
        raise OctaveError("only vertical error bars are drawn here. Use plt.errorbar.")
    data, style = _read("errorbar", args, (2, 3, 4))
    where, errors = data[: 1 + (len(data) > 2)], data[1 + (len(data) > 2) :]
    spreads = [
        [abs(one["ydata"]) for one in _columns([where[-1], e])] for e in (errors[0], errors[-1])
    ]
    each = zip(_columns(where), *spreads, strict=True)
    return [axes.add("errorbar", paint, one | {"errors": both} | style) for one, *both in each]


def _paint_scatter(ax: Artist, p: Properties, style: Properties) -> Artist:
    where, colors = points(ax, p), p.get("cdata")
    if len({len(one) for one in where}) > 1:  # between setting XData and YData
        return None
    if isinstance(colors, str) or array(colors).shape == (1, 3) != (1, len(where[0])):
        color = words.setting("color", colors)
        is_ring = "filled" not in p and style.get("marker", "o") in "osd^v<>h"
        style = ({"facecolor": "none", "edgecolor": color} if is_ring else {"color": color}) | style
    elif array(colors).size and "facecolor" not in style:
        style["c"] = vector(colors) if array(colors).size == len(where[0]) else array(colors)
    sizes = vector(p.get("sizedata"))
    made = ax.scatter(*where, s=sizes if sizes.size else 36, **style)
    if colors is None and len(made.get_facecolor()):
        p.update(cdata=made.get_facecolor()[0, :3], filled=True)  # so that it stays when redrawn
    return made


def _scatter(axes: Graphic, args: Sequence[Value], size: int) -> Value:
    data, style = _read("scatter", args, range(size, size + 3), "filled", "fill")
    if len({array(one).size for one in data[:size]}) > 1:
        raise OctaveError("X and Y must have the same size")
    given = dict(zip((*_XYZ[:size], "sizedata", "cdata"), data, strict=False))
    given |= {"cdata": style.pop("color")} if "color" in style else {}
    style.pop("linestyle", None)
    return axes.add("scatter", _paint_scatter, given | style)


@command(on="2d")
def scatter(axes: Graphic, *args: Value) -> Value:
    """Markers at `x, y`, with areas and colours."""
    return _scatter(axes, args, 2)


@command(on="3d")
def scatter3(axes: Graphic, *args: Value) -> Value:
    """Markers at `x, y, z`, with areas and colours."""
    return _scatter(axes, args, 3)


def _faces(style: Properties) -> Properties:
    """Properties in which a specification's colour is that of the faces."""
    return {"facecolor" if name == "color" else name: one for name, one in style.items()}


def _bars(axes: Graphic, args: Sequence[Value], method: str) -> Value:
    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        x, y = vector(p["xdata"]), vector(p["ydata"])
        width = p["barwidth"] * (np.diff(np.unique(x)).min() if np.ptp(x) else 1) / p["share"]
        base = vector(p.get("basevalue", 0))
        made = getattr(ax, method)(
            x + p["shift"] * width, y - base, width, p["below"] + base, **style
        )
        p.setdefault("facecolor", made[0].get_facecolor()[:3])
        if len(x) <= 20 and p["barwidth"] < 1 and not {"xtick", "ytick"} & set(axes.properties):
            (ax.set_xticks if method == "bar" else ax.set_yticks)(x)
        return made

    data, style = _read("patch", args, (1, 2, 3), "stacked", "grouped", "hist", "histc")
    width = 1.0 if {"hist", "histc"} & set(style) else 0.8
    if len(data) == 3 or (len(data) == 2 and array(data[1]).size == 1 < array(data[0]).size):
        width = number("width", data.pop())
    if len(data) == 2 and (array(data[0]).dtype.kind == "O" or hasattr(data[0], "categories")):
        names = words.rows(np.asarray(data.pop(0), object))
        letter = "x" if method == "bar" else "y"
        axes.update({f"{letter}tick": np.arange(1.0, len(names) + 1), f"{letter}ticklabel": names})
    found, made = _columns(data), []
    below: Value = 0
    for k, one in enumerate(found):
        place = {"share": len(found), "shift": k - (len(found) - 1) / 2, "below": 0}
        if "stacked" in style:
            place, below = {"share": 1, "shift": 0, "below": below}, below + one["ydata"]
        place["shift"] += 0.5 * ("histc" in style)
        made.append(axes.add("patch", paint, {"barwidth": width} | one | place | _faces(style)))
    return made


@command(on="2d")
def bar(axes: Graphic, *args: Value) -> Value:
    """Upright bars, `"grouped"` or `"stacked"`."""
    return _bars(axes, args, "bar")


@command(on="2d")
def barh(axes: Graphic, *args: Value) -> Value:
    """Level bars, `"grouped"` or `"stacked"`."""
    return _bars(axes, args, "barh")


@command(2, on="2d")
def hist(axes: Graphic, *args: Value) -> Value:
    """Draw the bins of `core.hist`, and give its counts and centres. With `nargout`, only count."""
    data, style = _read("patch", args, (1, 2, 3))
    counts, centres = statistics.hist(*data, nargout=2)
    for one in _bars(axes, [centres, counts, 1.0, "edgecolor", "k"], "bar"):
        one.update(_faces(style))
    return counts, centres


@command(on="2d")
def histogram(axes: Graphic, *args: Value) -> Value:
    """MATLAB's histogram. Unless its edges are given, the bins are NumPy's."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        x, how = p["data"][np.isfinite(p["data"])], p.get("normalization", "count").lower()
        ends = tuple(vector(p.get("binlimits"))) or (x.min(), x.max())
        bins = vector(p["binedges"]) if "binedges" in p else int(p.get("numbins", 0)) or "auto"
        if step := p.get("binwidth"):
            bins = np.arange(np.floor(ends[0] / step), np.floor(ends[1] / step) + 2) * step
        counts, edges = np.histogram(x, bins, ends)
        total, widths = len(p["data"]), np.diff(edges)
        scales = {"count": 1, "probability": total, "percentage": total / 100, "cumcount": 1}
        scales |= {"pdf": total * widths, "countdensity": widths, "cdf": total}  # type: ignore[dict-item]
        heights = (counts.cumsum() if how in ("cumcount", "cdf") else counts) / scales[how]
        return ax.bar(
            edges[:-1], heights, widths, align="edge", **{"edgecolor": "k", "alpha": 0.6} | style
        )

    (x, *bins), style = _read("histogram", args, (1, 2))
    given = {"numbins" if array(one).size == 1 else "binedges": one for one in bins}
    return axes.add("histogram", paint, {"data": vector(x)} | given | style)


@command(on="2d")
def area(axes: Graphic, *args: Value) -> Value:
    """Filled curves, stacked."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        return ax.fill_between(p["xdata"], p["below"], p["top"], **style)

    data, style = _read("patch", args, (1, 2, 3))
    base = data.pop() if len(data) > 1 and array(data[-1]).size == 1 else style.get("basevalue", 0)
    found = _columns(data)
    tops = [base, *np.cumsum([one["ydata"] for one in found], 0)]
    ends = ({"below": below, "top": top} for below, top in itertools.pairwise(tops))
    return [
        axes.add("patch", paint, one | end | _faces(style))
        for one, end in zip(found, ends, strict=True)
    ]


def _paint_polygons(ax: Artist, p: Properties, style: Properties) -> Artist:
    corners = [np.column_stack(points(ax, one)) for one in _columns([p[n] for n in _XYZ if n in p])]
    colors = p.get("cdata", "k")
    if isinstance(colors, str) or array(colors).shape == (1, 3):
        style = {"facecolor": words.setting("color", colors)} | style
    elif "facecolor" not in style:
        style["array"] = vector(colors).reshape(len(corners), -1).mean(1)
    if ax.name == "3d":
        solid = importlib.import_module("mpl_toolkits.mplot3d.art3d").Poly3DCollection
        return ax.add_collection3d(solid(corners, **{"edgecolor": "k"} | style))
    made = ax.add_collection(
        module("collections").PolyCollection(corners, **{"edgecolor": "k"} | style)
    )
    ax.autoscale_view()
    return made


@command()
def patch(axes: Graphic, *args: Value) -> Value:
    """Polygons from `x, y, color` or `x, y, z, color`, added whether or not the plot is held."""
    data, style = _read("patch", args, (0, 2, 3, 4))
    colors = (
        {"cdata": style.pop("color")}
        if "color" in style
        else {"cdata": data.pop()}
        if data[2:]
        else {}
    )
    set_depth(axes, axes.is_deep or len(data) == 3)
    return axes.add("patch", _paint_polygons, dict(zip(_XYZ, data, strict=False)) | colors | style)


@command(on="2d")
def fill(axes: Graphic, *args: Value) -> Value:
    """Polygons, from groups of `x, y, color`."""
    made = []
    for data, style in words.groups("patch", args, 3):
        given = dict(zip(("xdata", "ydata", "cdata"), data, strict=False)) | _faces(style)
        made.append(axes.add("patch", _paint_polygons, given))
    return made


@command()
def rectangle(axes: Graphic, *args: Value) -> Value:
    """A rectangle at a `Position`, whose corners a `Curvature` rounds."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        corner, size = vector(p.get("position", (0, 0, 1, 1))).reshape(2, 2)
        bend = vector(p.get("curvature", 0))
        radii = bend * (size if len(bend) == 2 else np.full(2, size.min())) / 2
        turns = (np.arange(4)[:, None] + np.linspace(0, 1, 16)) * np.pi / 2
        signs = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])[:, None]
        outline = (
            corner
            + size / 2
            + signs * (size / 2 - radii)
            + np.dstack((np.cos(turns), np.sin(turns))) * radii
        )
        return ax.fill(
            *outline.reshape(-1, 2).T,
            **{"facecolor": "none", "edgecolor": "k", "label": "_nolegend_"} | style,
        )

    return axes.add("patch", paint, words.pairs("patch", args))


@command(on="2d")
def pie(axes: Graphic, x: Value, *args: Value) -> Value:
    """A pie, with slices to pull out and a cell of labels."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        shares = vector(x) / max(vector(x).sum(), 1)
        names, apart = [f"{100 * share:.0f}%" for share in shares], None
        for one in args:
            if array(one).dtype.kind == "O":
                names = [words.label(row) for row in words.rows(one)]
            else:
                apart = 0.1 * (vector(one) != 0)
        return list(ax.pie(shares, apart, names, startangle=90, normalize=shares.sum() > 0.999)[0])

    return axes.add("patch", paint, {})


@command(on="2d")
def boxplot(axes: Graphic, x: Value, *args: Value) -> Value:
    """A box for each column, cell or group. It takes `Labels` and `Notch`."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        given = dict(
            zip(
                [name.lower() for name in args[len(args) % 2 :: 2]],
                args[len(args) % 2 + 1 :: 2],
                strict=True,
            )
        )
        data, names = array(x), None
        boxes = [
            vector(one)
            for one in (
                data.flat if data.dtype.kind == "O" else [data] if is_vector(data) else data.T
            )
        ]
        if len(args) % 2 and array(args[0]).size > 1:
            keys = np.array(words.rows(args[0]))
            names = (
                words.rows(np.unique(args[0]))
                if array(args[0]).dtype.kind == "f"
                else list(dict.fromkeys(keys))
            )
            boxes = [vector(x)[keys == name] for name in names] if is_vector(data) else boxes
        names = words.rows(given.pop("labels")) if "labels" in given else names
        notch = given.pop("notch", "off") == "on"
        if given:
            raise OctaveError(f"'{next(iter(given))}' is not an option here. Use plt.boxplot.")
        return ax.boxplot([one[one == one] for one in boxes], notch=notch, tick_labels=names)[
            "boxes"
        ]

    return axes.add("patch", paint, {})


def _grid(data: Sequence[Value]) -> Properties:
    """`z`, `z, c`, `x, y, z` or `x, y, z, c`, with x and y as matrices."""
    z, *colors = (reals("data", one) for one in data[2 * (len(data) > 2) :])
    x, y = (
        (reals("data", one) for one in data[:2])
        if data[2:]
        else (np.arange(1.0, n + 1)[None] for n in z.shape[::-1])
    )
    x, y = x.reshape(1, -1) if is_vector(x) else x, y.reshape(-1, 1) if is_vector(y) else y
    if x.shape[1] != z.shape[1] or len(y) != len(z):
        raise OctaveError("rows (Z) must be length (Y), and columns (Z) must be length (X)")
    return dict(zip((*_XYZ, "cdata"), (*np.broadcast_arrays(x, y, z), *colors), strict=False))


def _paint_contour(ax: Artist, p: Properties, style: Properties) -> Artist:
    x, y, z = (array(p[name]) for name in _XYZ)
    given, low, high = vector(p.get("levellist")), np.nanmin(z), np.nanmax(z)
    if step := p.get("levelstep"):
        given = np.arange(np.ceil(low / step), high / step + 1) * step
    levels = (
        np.unique(given)
        if given[1:].size
        else np.linspace(low, high, int(given.sum() or 10) + 2)[1:-1]
    )
    style = {name: [one] if type(one) is tuple else one for name, one in style.items()}
    where = {"offset": low} if ax.name == "3d" and "rises" not in p else {}
    made = []
    if low < high and words.setting("fill", p.get("fill", "off")):
        # Octave's bands include their lower edge, and the last has no upper one.
        edges = np.unique(
            [
                *([] if given[1:].size else [low]),
                *levels,
                max(high, levels[-1]) + (high - low) * 1e-9,
            ]
        )
        made.append(ax.contourf(x, y, z + (high - low) * 1e-10, edges, **where))
        style = {"colors": "k", "linewidths": 0.5, "linestyles": "-"} | style
    if low < high and "none" not in (style.get("linestyles"), style.get("colors")):
        made.append(ax.contour(x, y, z, levels, **where, **style))
        if words.setting("showtext", p.get("showtext", "off")):
            ax.clabel(made[-1])
    for part in made[:1]:
        part.set_label(words.label(p.get("displayname", "")))
    return made


def _contours(name: str, on: str, own: Properties) -> None:
    def body(axes: Graphic, *args: Value) -> Value:
        """Contours of `z` or `x, y, z`, at levels or a count of them. The matrix given is empty."""
        data, style = _read("contour", args, (1, 2, 3, 4))
        levels = {"levellist": data.pop()} if len(data) % 2 == 0 else {}
        return np.empty((2, 0)), axes.add(
            "contour", _paint_contour, _grid(data) | levels | own | style
        )

    command(2, on=on, name=name)(body)


_contours("contour", "2d", {})
_contours("contourf", "2d", {"fill": "on"})
_contours("contour3", "3d", {"rises": True})


def _paint_surface(ax: Artist, p: Properties, style: Properties) -> Artist:
    x, y, z = (array(p[name]) for name in _XYZ)
    colors = array(p.get("cdata", z))
    if ax.name != "3d":
        return ax.pcolormesh(x, y, colors, shading="nearest", alpha=style.get("alpha"))
    if "cdata" in p and "facecolor" not in style:
        style["facecolors"] = module("cm").ScalarMappable().to_rgba(colors)
    elif "facecolor" not in style:
        style["cmap"] = "viridis"
    if "is_mesh" in p:
        look = {
            "linewidth": 0.6,
            "color": style.get("edgecolor", "C0"),
            "alpha": style.get("alpha"),
        }
        return ax.plot_wireframe(x, y, z, **look)
    return ax.plot_surface(x, y, z, **{"linewidth": 0.2} | style)


def _surfaces(name: str, own: Properties) -> None:
    def body(axes: Graphic, *args: Value) -> Value:
        """A surface of `z` or `x, y, z`, with colours. A name that ends in c adds contours."""
        data, style = _read("surface", args, (1, 2, 3, 4))
        if name.endswith("c"):
            axes.add("contour", _paint_contour, _grid(data))
        return axes.add("surface", _paint_surface, _grid(data) | own | style)

    command(on="2d" if name == "pcolor" else "3d", name=name)(body)


for _name in ("surf", "surfc", "surface", "pcolor", "mesh", "meshc"):
    _surfaces(_name, {"is_mesh": True} if _name.startswith("mesh") else {})


@command(on="2d")
def quiver(axes: Graphic, *args: Value) -> Value:
    """Arrows `u, v` at `x, y`. A scale of 0 draws them at their true length."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        x, y, u, v = (reals("data", one) for one in p["data"])
        if is_vector(x) and not is_vector(u):
            x, y = np.meshgrid(x, y)
        factor = p.get("autoscalefactor", 0.9) * words.setting(
            "autoscale", p.get("autoscale", "on")
        )
        gap = np.hypot(np.ptp(x), np.ptp(y)) / np.sqrt(2 * u.size)
        scale = np.hypot(u, v).max() / (factor * gap) if factor and gap else 1
        x, y, u, v = np.broadcast_arrays(*map(vector, (x, y, u / (scale or 1), v / (scale or 1))))
        ax.update_datalim(np.column_stack((x + u, y + v)))
        return ax.quiver(
            x, y, u, v, angles="xy", scale_units="xy", scale=1, **{"color": "C0"} | style
        )

    data, style = _read("quiver", args, (2, 3, 4, 5), "filled")
    style |= {"autoscalefactor": data.pop()} if len(data) % 2 else {}
    where = [] if data[2:] else [_grid(data[:1])[name] for name in _XYZ[:2]]
    return axes.add("quiver", paint, {"data": [*where, *data]} | style)


def _paint_image(ax: Artist, p: Properties, style: Properties) -> Artist:
    colors, extent = array(p["cdata"]), []
    for name, count in (("xdata", colors.shape[1]), ("ydata", len(colors))):
        first, last = vector(p[name])[[0, -1]] if array(p.get(name)).size else (1, count)
        half = (last - first) / (count - 1) / 2 if count > 1 and last != first else 0.5
        extent += [first - half, first - half + 2 * half * count]
    if colors.dtype.kind == "f" and colors.ndim == 3:
        colors = colors.clip(0, 1)
    was_turned = ax.yaxis_inverted()
    made = ax.imshow(colors, origin="lower", extent=extent, aspect=ax.get_aspect(), **style)
    ax.xaxis.set_inverted(False)
    ax.yaxis.set_inverted(was_turned)
    return made


def _image(
    axes: Graphic, data: Sequence[Value], style: Properties, limits: Value = None
) -> Graphic:
    given = dict(zip(("cdata", "ydata", "xdata"), data[::-1], strict=False))
    axes.update({"clim": limits} if array(limits).size else {})
    axes.update({} if axes.is_joined and axes.plots() else {"ydir": "reverse"})
    return axes.add("image", _paint_image, given | style)


@command(on="2d")
def image(axes: Graphic, *args: Value) -> Value:
    """An image of colours, or of rows of the colormap. Pixel centres count from 1."""
    data, style = _read("image", args, (0, 1, 3))
    return _image(axes, data, {"cdatamapping": "direct"} | style)


@command(on="2d")
def imagesc(axes: Graphic, *args: Value) -> Value:
    """An image whose values span the colormap, or the limits that come last."""
    data, style = _read("image", args, (0, 1, 2, 3, 4))
    limits = data.pop() if len(data) in (2, 4) else None
    return _image(axes, data, style, limits)


@command(on="2d")
def imshow(axes: Graphic, x: Value, *args: Value) -> Value:
    """A picture with square pixels and no axes, in grey unless a colormap is given."""
    kind = array(x).dtype
    limits = (0, np.iinfo(kind).max if kind.kind in "iu" else 1)
    colors, style = np.linspace((0, 0, 0), (1, 1, 1), 256), {}
    if len(args) % 2 and array(args[0]).shape[1] == 3:
        colors, style = args[0], {"cdatamapping": "direct"}
    elif len(args) % 2:
        limits = args[0]
    for name, given in zip(args[len(args) % 2 :: 2], args[len(args) % 2 + 1 :: 2], strict=True):
        if name.lower() == "displayrange":
            limits = given
        elif name.lower() not in ("initialmagnification", "border"):
            style |= words.pairs("image", [name, given])
    axes.update({"colormap": colors, "dataaspectratio": (1, 1, 1), "visible": "off"})
    return _image(axes, [x], style, limits)


@command(on="2d")
def heatmap(axes: Graphic, *args: Value) -> Value:
    """MATLAB's table of coloured numbers, from `values` or `xnames, ynames, values`."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        look = {"ha": "center", "va": "center", "bbox": {"color": "w", "alpha": 0.6, "pad": 1}}
        cells = np.ndenumerate(values) if values.size <= 400 else ()
        return [ax.text(j + 1, i + 1, f"{one:.4g}", **look) for (i, j), one in cells]

    count = 3 if len(args) > 2 and not isinstance(args[1], str) else 1
    values = reals("data", args[count - 1])
    _image(axes, [values], {})
    axes.add("patch", paint, {})
    axes.update(
        {f"{c}tick": np.arange(1.0, n + 1) for c, n in zip("yx", values.shape, strict=True)}
    )
    axes.update(
        dict(zip(("xticklabel", "yticklabel"), args[: count - 1], strict=False))
        | words.pairs("axes", args[count:])
    )
    return axes


@command(on="2d")
def spy(axes: Graphic, x: Value, *args: Value) -> Value:
    """A dot for each element that is not zero."""
    rows, columns = np.nonzero(a := numbers("data", x))
    axes.update({"xlim": (0, a.shape[1] + 1), "ylim": (0, len(a) + 1), "ydir": "reverse"})
    return _lines(
        axes, [columns + 1.0, rows + 1.0, ".", *(one for one in args if isinstance(one, str))], 2
    )


@command(on="2d")
def voronoi(axes: Graphic, x: Value, y: Value, *args: Value) -> Value:
    """Points, and the borders of the regions nearest to each."""
    from scipy.spatial import Voronoi

    seen = np.column_stack((vector(x), vector(y)))
    low, high = seen.min(0), seen.max(0)
    far = low + 100 * (high - low).max() * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    found = Voronoi(np.vstack((seen, far)))
    inner = np.array(found.ridge_vertices)[(found.ridge_points < len(seen)).all(1)]
    ends = np.vstack((found.vertices, (np.nan, np.nan)))[
        np.pad(inner, ((0, 0), (0, 1)), constant_values=-1).ravel()
    ]
    axes.update(
        {
            f"{c}lim": (a - (b - a) / 10, b + (b - a) / 10)
            for c, a, b in zip("xy", low, high, strict=True)
        }
    )
    return _lines(axes, [*ends.T, *args, *seen.T, "+"], 2)


def _curves(name: str, reach: float) -> None:
    def body(axes: Graphic, function: Value, *args: Value) -> Value:
        """The curve of a function handle, between limits. One of x and y is drawn where it is 0."""
        if not callable(function):
            raise OctaveError("give a function handle, such as @(x) x .^ 2, in place of text")
        data, style = _read("line", args, (0, 1, 2, 3))
        ends = vector(data[0]) if data else np.array([-reach, reach])
        x = np.linspace(ends[0], ends[1], 201)
        if getattr(getattr(function, "__code__", None), "co_argcount", 1) == 2:
            x, y = np.meshgrid(x, np.linspace(ends[-2], ends[-1], 201))
            z = np.vectorize(function)(x, y)
            return axes.add(
                "contour", _paint_contour, _grid([x, y, z]) | {"levellist": (0, 0)} | style
            )
        axes.update({"ylim": ends[2:]} if ends[2:].size else {})
        y = np.array([numbers(name, function(one)).real.ravel() for one in x])
        return [axes.add("line", paint_line, one | style) for one in _columns([x, y])]

    command(on="2d", name=name)(body)


_curves("fplot", 5)
_curves("ezplot", 2 * np.pi)

"""The functions that draw data."""

import importlib
from collections.abc import Sequence

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import import_extra
from octcompat.core import statistics
from octcompat.core.values import Value, array, is_vector, numbers, reals, size_text
from octcompat.plot._canvas import module
from octcompat.plot.figures import handles, words
from octcompat.plot.figures.handles import Artist, Graphic, command, family, points, vector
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


def _named(names: Sequence[str], data: Sequence[Value]) -> Properties:
    return dict(zip(names, data, strict=False))


def _upright(x: Value) -> Value:
    return a.reshape(-1, 1) if is_vector(a := numbers("data", x)) else a


def _columns(data: Sequence[Value]) -> list[Properties]:
    """The coordinates of each line: a matrix's columns, or its rows if only they fit."""
    parts = [_upright(one) for one in data]
    if len(parts) == 1:
        y = parts[0]
        parts = [y.real, y.imag] if y.dtype.kind == "c" else [np.c_[1.0 : len(y) + 1], y]
    if not all(part.size for part in parts):
        return []
    count = next((part.size for part in parts if is_vector(part) and part.size > 1), None)
    turned = [part if is_vector(part) or count in (None, len(part)) else part.T for part in parts]
    try:
        lines = [line.real.T for line in np.broadcast_arrays(*turned)]
    except ValueError:
        sizes = " and ".join(size_text(array(one).shape) for one in data)
        raise OctaveError(f"vector lengths must match; the sizes are {sizes}") from None
    return [_named(_XYZ, coordinates) for coordinates in zip(*lines, strict=True)]


def _lines(name: str, axes: Graphic, *args: Value) -> Value:
    """Lines, from groups of coordinates, each with a specification and properties."""
    if name != "line" and (not args or isinstance(args[0], str)):
        raise OctaveError("no data to plot")
    logarithmic = {"semilogx": "x", "semilogy": "y", "loglog": "xy"}.get(name, "")
    axes.update({f"{letter}scale": "log" for letter in logarithmic})
    own = {"stairs": {"drawstyle": "steps-post"}, "line": {"color": "k"}}.get(name, {})
    made = []
    for data, style in words.groups("line", args, 3 if name in ("plot3", "line") else 2):
        handles.set_depth(axes, axes.is_deep or len(data) == 3)
        for one in _columns(data) if data else [{"xdata": (0, 1), "ydata": (0, 1)}]:
            made.append(axes.add("line", handles.paint_line, own | one | style))
    return made


family(_lines, "plot semilogx semilogy loglog stairs", on="2d")
family(_lines, "plot3", on="3d")
family(_lines, "line")


@command(3, on="2d")
def plotyy(axes: Graphic, x1: Value, y1: Value, x2: Value, y2: Value, *kinds: Value) -> Value:
    """Two plots with a y-axis each. It gives both axes, and the lines of each."""
    right = handles.other_side(axes)
    right.properties["follows"] = True
    draws = [handles.FUNCTIONS[one].call if type(one) is str else one for one in kinds]
    draws = draws or [handles.FUNCTIONS["plot"].call]
    lines = draws[0](axes.handle, x1, y1, hold=True), draws[-1](right.handle, x2, y2, hold=True)
    return np.array([axes.select().handle, right.handle]), *lines


def _straight(name: str, axes: Graphic, values: Value, *args: Value) -> Value:
    """A line across the axes, with a specification and a label."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        made = [(ax.axvline if name == "xline" else ax.axhline)(p["value"], **style)]
        place = (p["value"], 0.98)[:: 1 if name == "xline" else -1]
        look = {"rotation": 90, "va": "top"} if name == "xline" else {"va": "bottom"}
        look["transform"] = getattr(ax, f"get_{name[0]}axis_transform")()
        return made + [ax.text(*place, words.label(one), ha="right", **look) for one in said]

    has_text = args and len(args) % 2 == 0 and words.line_style(args[0]) is not None
    said, args = (args[1:2], (args[0], *args[2:])) if has_text else ((), args)
    style = {"color": "k"} | _read("line", args, (0,))[1]
    return [axes.add("line", paint, style | {"value": one}) for one in vector(values)]


family(_straight, "xline yline")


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
    where, errors = (data[:2], data[2:]) if data[2:] else (data[:1], data[1:])
    below, above = (_columns([where[-1], abs(array(one))]) for one in (errors[0], errors[-1]))
    spreads = [{"errors": (a["ydata"], b["ydata"])} for a, b in zip(below, above, strict=True)]
    each = zip(_columns(where), spreads, strict=True)
    return [axes.add("errorbar", paint, one | spread | style) for one, spread in each]


def _paint_scatter(ax: Artist, p: Properties, style: Properties) -> Artist:
    where, colors = points(ax, p), p.get("cdata")
    if len({len(one) for one in where}) > 1:  # between setting XData and YData
        return None
    if isinstance(colors, str) or array(colors).shape == (1, 3) != (1, len(where[0])):
        color = words.setting("color", colors)
        is_ring = "filled" not in p and words.is_ring(p)
        style = ({"facecolor": "none", "edgecolor": color} if is_ring else {"color": color}) | style
    elif array(colors).size and "facecolor" not in style:
        style["c"] = vector(colors) if array(colors).size == len(where[0]) else array(colors)
    sizes = vector(p.get("sizedata"))
    made = ax.scatter(*where, s=sizes if sizes.size else 36, **style)
    if colors is None and len(made.get_facecolor()):
        p.update(cdata=made.get_facecolor()[0, :3], filled=True)  # so that it stays when redrawn
    return made


def _scatter(name: str, axes: Graphic, *args: Value) -> Value:
    """Markers at points, with areas and colours."""
    size = 3 if name == "scatter3" else 2
    data, style = _read("scatter", args, range(size, size + 3), "filled", "fill")
    if len({array(one).size for one in data[:size]}) > 1:
        raise OctaveError("X and Y must have the same size")
    given = _named((*_XYZ[:size], "sizedata", "cdata"), data)
    given |= {"cdata": style.pop("color")} if "color" in style else {}
    style.pop("linestyle", None)
    return axes.add("scatter", _paint_scatter, given | style)


family(_scatter, "scatter", on="2d")
family(_scatter, "scatter3", on="3d")


def _bars(name: str, axes: Graphic, *args: Value) -> Value:
    """Bars, `"grouped"` or `"stacked"`."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        x, y, base = vector(p["xdata"]), vector(p["ydata"]), p.get("basevalue", 0)
        width = p["barwidth"] * (np.diff(np.unique(x)).min() if np.ptp(x) else 1) / p["share"]
        if len(x) <= 20 and p["barwidth"] < 1 and f"{letter}tick" not in axes.properties:
            getattr(ax, f"set_{letter}ticks")(x)
        made = getattr(ax, name)(x + p["at"] * width, y - base, width, p["below"] + base, **style)
        p.setdefault("facecolor", made[0].get_facecolor()[:3])
        return made

    data, style = _read("patch", args, (1, 2, 3), "stacked", "grouped", "hist")
    width, letter = 1.0 if "hist" in style else 0.8, "x" if name == "bar" else "y"
    if len(data) == 3 or (len(data) == 2 and array(data[1]).size == 1 < array(data[0]).size):
        width = data.pop()
    if len(data) == 2 and (array(data[0]).dtype.kind == "O" or hasattr(data[0], "categories")):
        names = words.rows(np.asarray(data.pop(0), object))
        axes.update({f"{letter}tick": np.arange(1.0, len(names) + 1), f"{letter}ticklabel": names})
    found, made = _columns(data), []
    for k, one in enumerate(found):
        place = {"share": len(found), "at": k - (len(found) - 1) / 2, "below": 0}
        if "stacked" in style:
            place = {"share": 1, "at": 0, "below": sum(lower["ydata"] for lower in found[:k])}
        made.append(
            axes.add("patch", paint, {"barwidth": width} | one | place | words.faces(style))
        )
    return made


family(_bars, "bar barh", on="2d")


@command(2, on="2d")
def hist(axes: Graphic, *args: Value) -> Value:
    """Draw the bins of `core.hist`, and give its counts and centres. With `nargout`, only count."""
    data, style = _read("patch", args, (1, 2, 3))
    counts, centres = statistics.hist(*data, nargout=2)
    for one in _bars("bar", axes, centres, counts, 1.0, "edgecolor", "k"):
        one.update(words.faces(style))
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
        scales: Properties = {"count": 1, "cumcount": 1, "probability": total, "cdf": total}
        scales |= {"pdf": total * widths, "countdensity": widths, "percentage": total / 100}
        heights = (counts.cumsum() if how in ("cumcount", "cdf") else counts) / scales[how]
        style = {"align": "edge", "edgecolor": "k", "alpha": 0.6} | style
        return ax.bar(edges[:-1], heights, widths, **style)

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
    top = 0
    made: list[Graphic] = []
    for one in _columns(data):
        ends = {"below": top if made else base, "top": (top := top + one["ydata"])}
        made.append(axes.add("patch", paint, one | ends | words.faces(style)))
    return made


def _paint_polygons(ax: Artist, p: Properties, style: Properties) -> Artist:
    corners = [np.column_stack(points(ax, one)) for one in _columns([p[n] for n in _XYZ if n in p])]
    colors = p.get("cdata", "k")
    if isinstance(colors, str) or array(colors).shape == (1, 3):
        style = {"facecolor": words.setting("color", colors)} | style
    elif "facecolor" not in style:
        style["array"] = vector(colors).reshape(len(corners), -1).mean(1)
    style = {"edgecolor": "k"} | style
    if ax.name == "3d":
        solid = importlib.import_module("mpl_toolkits.mplot3d.art3d").Poly3DCollection
        return ax.add_collection3d(solid(corners, **style))
    made = ax.add_collection(module("collections").PolyCollection(corners, **style))
    ax.autoscale_view()
    return made


def _polygons(name: str, axes: Graphic, *args: Value) -> Value:
    """Polygons, from groups of coordinates and a colour. `patch` never replaces a plot."""
    made = []
    for data, style in words.groups("patch", args, 3 if name == "fill" else 4):
        if "color" in style or data[2:]:
            style["cdata"] = style.pop("color") if "color" in style else data.pop()
        handles.set_depth(axes, axes.is_deep or len(data) == 3)
        made.append(axes.add("patch", _paint_polygons, _named(_XYZ, data) | style))
    return made


family(_polygons, "fill fill3", on="2d")
family(_polygons, "patch")


@command()
def rectangle(axes: Graphic, *args: Value) -> Value:
    """A rectangle at a `Position`, whose corners a `Curvature` rounds."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        corner, size = vector(p.get("position", (0, 0, 1, 1))).reshape(2, 2)
        bend = vector(p.get("curvature", 0))
        radii = bend * (size if len(bend) == 2 else size.min()) / 2
        turns = (np.arange(4)[:, None] + np.linspace(0, 1, 16)) * np.pi / 2
        centres = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])[:, None] * (size / 2 - radii)
        outline = corner + size / 2 + centres + np.dstack((np.cos(turns), np.sin(turns))) * radii
        style = {"facecolor": "none", "edgecolor": "k", "label": "_nolegend_"} | style
        return ax.fill(*outline.reshape(-1, 2).T, **style)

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
        whole = shares.sum() > 0.999
        return list(ax.pie(shares, explode=apart, labels=names, startangle=90, normalize=whole)[0])

    return axes.add("patch", paint, {})


@command(on="2d")
def boxplot(axes: Graphic, x: Value, *args: Value) -> Value:
    """A box for each column, cell or group. It takes `Labels` and `Notch`."""
    given = words.pairs("boxplot", args[len(args) % 2 :])
    boxes = list(map(vector, array(x).flat if array(x).dtype.kind == "O" else _upright(x).T))
    names = None
    if len(args) % 2 and array(args[0]).size > 1:
        keys, is_numeric = np.array(words.rows(args[0])), array(args[0]).dtype.kind in "fiu"
        names = words.rows(np.unique(args[0])) if is_numeric else list(dict.fromkeys(keys))
        boxes = boxes if boxes[1:] else [boxes[0][keys == name] for name in names]
    names = words.rows(given.get("labels")) or names

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        return ax.boxplot([one[one == one] for one in boxes], tick_labels=names, **style)["boxes"]

    return axes.add("boxplot", paint, given)


def _grid(data: Sequence[Value]) -> Properties:
    """`z`, `z, c`, `x, y, z` or `x, y, z, c`, with x and y as matrices."""
    given = [reals("data", one) for one in data]
    counted = [] if data[2:] else [np.c_[1.0 : n + 1] for n in given[0].shape[::-1]]
    x, y, z, *colors = counted + given
    x, y = x.reshape(1, -1) if is_vector(x) else x, _upright(y)
    if x.shape[1] != z.shape[1] or len(y) != len(z):
        raise OctaveError("rows (Z) must be length (Y), and columns (Z) must be length (X)")
    return _named((*_XYZ, "cdata"), (*np.broadcast_arrays(x, y, z), *colors))


def _levels(p: Properties) -> tuple[Value, float, float]:
    """The levels of contours, and the least and greatest height."""
    z, given = vector(p["zdata"]), vector(p.get("levellist"))
    low, high = (z.min(), z.max()) if (z := z[np.isfinite(z)]).size else (0, 0)
    if given.size or low == high:
        evenly = np.linspace(low, high, int(given[0]) + 2)[1:-1] if given.size == 1 else given
        return np.unique(evenly), low, high
    steps = 10 ** np.floor(np.log10((high - low) / 10)) * np.array([1, 2, 5, 10])
    step = p.get("levelstep", steps[steps >= (high - low) / 12][0])
    return np.arange(np.ceil(low / step), high // step + 1) * step, low, high


def _paint_contour(ax: Artist, p: Properties, style: Properties) -> Artist:
    (x, y, z), (levels, low, high) = (array(p[name]) for name in _XYZ), _levels(p)
    style = {name: [one] if type(one) is tuple else one for name, one in style.items()}
    where = {"offset": low} if ax.name == "3d" and p["made by"] != "contour3" else {}
    made = []
    if low < high and words.setting("fill", p["fill"]):
        # Octave's bands include their lower edge, and the last has no upper one.
        least, hair = low if array(p.get("levellist")).size < 2 else levels[0], (high - low) * 1e-9
        edges = np.unique([least, *levels, max(high, levels[-1]) + 2 * hair])
        made.append(ax.contourf(x, y, z + hair, edges, **where))
        style = {"colors": "k", "linewidths": 0.5} | style
    if low < high and "none" not in (style.get("linestyles"), style.get("colors")):
        made.append(ax.contour(x, y, z, levels, **where, **{"linestyles": "-"} | style))
        if words.setting("showtext", p.get("showtext", "off")):
            ax.clabel(made[-1])
    for part in made[:1]:
        part.set_label(words.label(p.get("displayname", "")))
    return made


def _contours(name: str, axes: Graphic, *args: Value) -> Value:
    """Contours of `z` or `x, y, z`, at levels or a count of them. It gives their matrix too."""
    data, style = _read("contour", args, (1, 2, 3, 4))
    own = {"made by": name, "fill": "on" if name == "contourf" else "off"}
    own |= {"levellist": data.pop()} if len(data) % 2 == 0 else {}
    made = axes.add("contour", _paint_contour, p := _grid(data) | own | style)
    tracer = import_extra("contourpy", "plot").contour_generator(*(p[name] for name in _XYZ))
    lines = [np.r_[[[at, len(one)]], one] for at in _levels(p)[0] for one in tracer.lines(at)]
    return np.vstack([np.empty((0, 2)), *lines]).T, made


family(_contours, "contour contourf", 2, on="2d")
family(_contours, "contour3", 2, on="3d")


def _surfaces(name: str, axes: Graphic, *args: Value) -> Value:
    """A surface of `z` or `x, y, z`, with colours. A name that ends in c adds contours."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        x, y, z = (array(p[name]) for name in _XYZ)
        if ax.name != "3d":
            return ax.pcolormesh(x, y, p.get("cdata", z), alpha=style.get("alpha"))
        if name.startswith("mesh"):
            return ax.plot_wireframe(x, y, z, color=style.get("edgecolor", "C0"), linewidth=0.6)
        if "cdata" in p and "facecolor" not in style:
            style["facecolors"] = module("cm").ScalarMappable().to_rgba(p["cdata"])
        elif "facecolor" not in style:
            style["cmap"] = "viridis"
        return ax.plot_surface(x, y, z, **{"linewidth": 0.2} | style)

    data, style = _read("surface", args, (1, 2, 3, 4))
    if name.endswith("c"):
        _contours("contour", axes, *data[: 3 if data[2:] else 1])
    return axes.add("surface", paint, _grid(data) | style)


family(_surfaces, "surf surfc surfl surface mesh meshc", on="3d")
family(_surfaces, "pcolor", on="2d")


@command(on="2d")
def quiver(axes: Graphic, *args: Value) -> Value:
    """Arrows `u, v` at `x, y`. A scale of 0 draws them at their true length."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        x, y, u, v = p["data"]
        room = np.hypot(np.ptp(x), np.ptp(y)) / np.sqrt(2 * u.size) * p.get("autoscalefactor", 0.9)
        is_scaled = room and words.setting("autoscale", p.get("autoscale", "on"))
        scale = np.hypot(u, v).max() / room or 1 if is_scaled else 1
        ax.update_datalim(np.column_stack((x + u / scale, y + v / scale)))
        style = {"angles": "xy", "scale_units": "xy", "scale": scale, "color": "C0"} | style
        return ax.quiver(x, y, u, v, **style)

    data, style = _read("quiver", args, (2, 3, 4, 5), "filled")
    style |= {"autoscalefactor": data.pop()} if len(data) % 2 else {}
    if not (data[2:] and is_vector(array(data[-1]))):
        data = [*_grid(data[:-1]).values(), data[-1]]
    return axes.add("quiver", paint, {"data": np.broadcast_arrays(*map(vector, data))} | style)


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


def _images(name: str, axes: Graphic, *args: Value) -> Value:
    """An image, with pixel centres from 1. `imagesc` spans the colormap, and `image` indexes it."""
    data, style = _read("image", args, (0, 1, 2, 3, 4))
    if len(data) in (2, 4) and array(limits := data.pop()).size:
        axes.update({"clim": limits})
    axes.update({} if axes.is_held and axes.plots() else {"ydir": "reverse"})
    own = {"cdatamapping": "direct" if name == "image" else "scaled"}
    given = _named(("cdata", "ydata", "xdata"), data[::-1])
    return axes.add("image", _paint_image, given | own | style)


family(_images, "image imagesc", on="2d")


@command(on="2d")
def imshow(axes: Graphic, x: Value, *args: Value) -> Value:
    """A picture with square pixels and no axes, in grey unless a colormap is given."""
    given = words.pairs("imshow", ["displayrange"] * (len(args) % 2) + list(args))
    kind = array(x).dtype
    limits = given.get("displayrange", (0, np.iinfo(kind).max if kind.kind in "iu" else 1))
    has_map = array(limits).shape[1] == 3
    colors = limits if has_map else np.linspace((0, 0, 0), (1, 1, 1), 256)
    axes.update({"colormap": colors, "dataaspectratio": (1, 1, 1), "visible": "off"})
    return _images("image", axes, x) if has_map else _images("imagesc", axes, x, limits)


@command(on="2d")
def heatmap(axes: Graphic, *args: Value) -> Value:
    """MATLAB's table of coloured numbers, from `values` or `xnames, ynames, values`."""
    count = 3 if len(args) > 2 and not isinstance(args[1], str) else 1
    values = reals("data", args[count - 1])
    look = {"ha": "center", "va": "center", "bbox": {"color": "w", "alpha": 0.6, "pad": 1}}
    said = [(j + 1, i + 1, f"{n:.4g}") for (i, j), n in np.ndenumerate(values) if values.size < 500]
    _images("imagesc", axes, values)
    axes.add("patch", lambda ax, *_: [ax.text(*one, **look) for one in said], {})
    axes.update(_named(("ytick", "xtick"), [np.arange(1.0, n + 1) for n in values.shape]))
    axes.update(_named(("xticklabel", "yticklabel"), args[: count - 1]))
    axes.update(words.pairs("axes", args[count:]))
    return axes


@command(on="2d")
def spy(axes: Graphic, x: Value, *args: Value) -> Value:
    """A dot for each element that is not zero."""
    rows, columns = np.nonzero(a := numbers("data", x))
    axes.update({"xlim": (0, a.shape[1] + 1), "ylim": (0, len(a) + 1), "ydir": "reverse"})
    return _lines("plot", axes, columns + 1, rows + 1, ".", *(s for s in args if type(s) is str))


@command(on="2d")
def voronoi(axes: Graphic, x: Value, y: Value, *args: Value) -> Value:
    """Points, and the borders of the regions nearest to each."""
    from scipy.spatial import Voronoi

    seen = np.column_stack((vector(x), vector(y)))
    span = np.ptp(seen, 0)
    far = seen[0] + 100 * span.max() * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    found = Voronoi(np.vstack((seen, far)))
    ridges = found.vertices[found.ridge_vertices][(found.ridge_points < len(seen)).all(1)]
    ends = np.pad(ridges, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
    axes.update(_named(("xlim", "ylim"), [*np.c_[seen.min(0) - span / 9, seen.max(0) + span / 9]]))
    return _lines("plot", axes, *ends.T, *args, *seen.T, "+")


def _curves(name: str, axes: Graphic, function: Value, *args: Value) -> Value:
    """The curve of a function handle, between limits. One of x and y is drawn where it is 0."""
    if not callable(function):
        raise OctaveError("give a function handle, such as @(x) x .^ 2, in place of text")
    data, style = _read("line", args, (0, 1, 2, 3))
    ends = vector(data[0]) if data else np.array([-1, 1]) * (5 if name == "fplot" else 2 * np.pi)
    x, y = np.linspace(ends[[0, -2]], ends[[1, -1]], 201).T
    if getattr(getattr(function, "__code__", None), "co_argcount", 1) == 2:
        made = [_contours("contour", axes, x, y, function(*np.meshgrid(x, y)), (0, 0))[1]]
    else:
        axes.update({"ylim": ends[2:]} if ends[2:].size else {})
        made = _lines("plot", axes, x, np.array([array(function(one)).real.ravel() for one in x]))
    for one in made:
        one.update(style)
    return made


family(_curves, "fplot ezplot", on="2d")

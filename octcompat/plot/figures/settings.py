"""Properties of figures and axes, and the functions that set them: labels, limits and colours."""

import functools
import re
from collections.abc import Callable

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core import indexing
from octcompat.core.values import Array, Cell, Value, array, canonical, cells, whole
from octcompat.plot._canvas import OCTAVE_COLORS, module
from octcompat.plot.figures import handles, words
from octcompat.plot.figures.handles import DRAWS, ROOT, Artist, Graphic, command, vector
from octcompat.plot.figures.words import Properties, setting

_DEFAULTS: Properties = {
    **{"screensize": (1, 1, 1920, 1080), "colororder": OCTAVE_COLORS, "view": (0, 90)},
    **{"fontsize": 10, "linewidth": 0.5, "markersize": 6, "color": OCTAVE_COLORS[0]},
    **{"visible": "on", "units": "normalized", "scale": "linear", "dir": "normal", "grid": "off"},
    **dict.fromkeys(("dataaspectratio", "plotboxaspectratio"), (1, 1, 1)),
    **dict.fromkeys(("name", "string", "tag", "displayname"), ""),
    **{"userdata": None, "ticklabel": Cell(), "colororderindex": 1},
}
# Evenly spaced colours of each map, as hexadecimal.
_MAPS = {
    **{"gray": "000000 ffffff", "white": "ffffff ffffff", "cool": "00ffff ff00ff"},
    **{"spring": "ff00ff ffff00", "autumn": "ff0000 ffff00", "winter": "0000ff 00ff80"},
    **{"summer": "008066 ffff66", "copper": "000000 402819 805033 bf784c ff9f65 ffc77f"},
    "hsv": "ff0000 ffff00 00ff00 00ffff 0000ff ff00ff ff0000",
    "jet": "000080 0000ff 0080ff 00ffff 80ff80 ffff00 ff8000 ff0000 800000",
    "hot": "000000 550000 aa0000 ff0000 ff5500 ffaa00 ffff00 ffff80 ffffff",
    "bone": "000000 1c1c27 38384d 545474 707a8f 8ba1ab a7c7c7 d3e3e3 ffffff",
    "pink": "0f0000 714a4a a16868 c38080 d0ab93 dccea5 e9e9b4 f4f4dd ffffff",
    "viridis": "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725",
    "parula": "3e26a8 4852f4 2e87f7 12b1d6 37c897 abc739 fec338 f9fb15",
    "turbo": "30123b 466be3 28bbec 31f299 a2fc3c edd03a fb8022 d23105 7a0403",
    "ocean": "000000 000055 0080aa ffffff",
    "rainbow": "ff0000 ff8000 ffff00 00ff00 0000ff aa00ff",
}


def _ramp(name: str, count: Value = 256) -> Array:
    """The rows of a colormap."""
    k = np.arange(n := max(whole(name, count), 0))
    if name == "lines":
        return OCTAVE_COLORS[k % 7]
    if name not in _MAPS:
        raise OctaveError(f"failed to set MAP <{name}>")
    stops = np.array([list(bytes.fromhex(one)) for one in _MAPS[name].split()])
    stops = np.where(stops == 0x80, 0.5, stops / 255)
    at = (k + (name != "hsv")) / n if name in ("hsv", "jet", "hot") else k / max(n - 1, 1)
    return np.column_stack([np.interp(at, np.linspace(0, 1, len(stops)), one) for one in stops.T])


for _name in (*_MAPS, "lines"):
    command(on="", name=_name)(functools.update_wrapper(functools.partial(_ramp, _name), _ramp))


def _set_along(ax: Artist, letter: str, name: str, new: Value) -> None:
    axis, word = getattr(ax, f"{letter}axis"), new.lower() if isinstance(new, str) else None
    if name == "lim" and word is None:
        low, high = (None if np.isinf(end) else end for end in vector(new))
        getattr(ax, f"set_{letter}lim")(*((high, low) if axis.get_inverted() else (low, high)))
    elif name in ("lim", "limmode"):
        ax.autoscale_view()
        ax.autoscale(word != "manual", letter, tight=word == "tight")
    elif name == "scale" and word != axis.get_scale():
        ax.set(**{f"{letter}scale": word})
    elif name == "dir":
        axis.set_inverted(word == "reverse")
    elif name == "tick" and word is None:
        ends = axis.get_view_interval().copy()
        axis.set_ticks(vector(new))
        axis.set_view_interval(*ends, ignore=True)
    elif name == "ticklabel" and word not in ("auto", "manual"):
        names = [words.label(row) for row in (new.split("|") if word else words.rows(new))] or [""]
        ends, ticks = sorted(axis.get_view_interval()), axis.get_majorticklocs()
        if axis.isDefault_majloc:
            ticks = [tick for tick in ticks if ends[0] <= tick <= ends[1]]
        axis.set_ticks(ticks, [names[k % len(names)] for k in range(len(ticks))])
    elif name in ("grid", "minorgrid"):
        axis.grid(word == "on", "major" if name == "grid" else "minor")
        if name == "minorgrid" and word == "on":
            axis.minorticks_on()
    elif name in ("ticklabelrotation", "color"):
        axis.set_tick_params(
            **{"colors" if name == "color" else "labelrotation": setting(name, new)}
        )


def _set_on_axes(axes: Graphic, ax: Artist, name: str, new: Value) -> None:
    if name in ("clim", "colormap"):
        for part in handles.mapped(ax):
            handles.recolor(axes, part)
    elif name == "view" and axes.is_deep:
        ax.view_init(vector(new)[1], vector(new)[0] - 90)
    elif name == "box":
        ax.spines[["top", "right"]].set_visible(setting(name, new))
    elif name == "visible":
        ax.axis(setting(name, new))
    elif name == "color":
        ax.set_facecolor(setting(name, new))
    elif name == "fontsize":
        ax.tick_params(labelsize=new)
    elif name == "position" and vector(new).max() <= 2:  # larger ones are in pixels
        ax.set_position(vector(new))
    elif name == "dataaspectratio":
        ax.set_aspect(
            "auto"
            if isinstance(new, str)
            else "equal"
            if axes.is_deep
            else vector(new)[0] / vector(new)[1]
        )
    elif name == "plotboxaspectratio":
        ax.set_box_aspect(
            None
            if isinstance(new, str)
            else vector(new)
            if axes.is_deep
            else vector(new)[1] / vector(new)[0]
        )
    elif name.endswith("axislocation"):
        axis = getattr(ax, name[:5])
        if new == "origin":
            ax.spines["bottom" if name[0] == "x" else "left"].set_position("zero")
        else:
            axis.set_ticks_position(new)
            axis.set_label_position(new)
    elif name in ("colororder", "colororderindex"):
        order = axes.properties.get("colororder")
        usual = handles.pyplot().rcParams["axes.prop_cycle"].by_key()["color"]
        colors = usual if order is None else array(order).tolist()
        first = int(axes.properties.get("colororderindex", 1)) - 1
        ax.set_prop_cycle(color=colors[first:] + colors[:first])
    elif name[0] in "xyz" and hasattr(ax, f"{name[0]}axis"):
        _set_along(ax, name[0], name[1:], new)


def _update_axes(axes: Graphic, given: Properties) -> None:
    for name, new in given.items():
        if name == "nextplot":
            axes.is_held = new == "add"
        elif name in ("title", "xlabel", "ylabel", "zlabel"):
            del axes.properties[name]
            if not handles.lookup(new):
                _label(name, axes, new)
        elif name == "clim" and isinstance(new, str):
            del axes.properties[name]
        elif DRAWS:
            _set_on_axes(axes, axes.artist, name, new)


def _update_figure(figure: Graphic, given: Properties) -> None:
    for one in handles.each(given.get("currentaxes", given.get("currentfigure"))):
        one.select()
    if "colormap" in given:
        for axes in handles.all_axes(figure):
            axes.update({"colormap": given["colormap"]})
    if DRAWS and "name" in given:
        figure.artist.canvas.manager.set_window_title(given["name"])
    if DRAWS and "color" in given:
        figure.artist.set_facecolor(setting("color", given["color"]))
    if DRAWS and "position" in given and (size := vector(given["position"])[2:]).min() >= 100:
        figure.artist.set_size_inches(size / 100)


handles.UPDATERS.update(axes=_update_axes, figure=_update_figure, root=_update_figure)


def _limits(axes: Graphic, letter: str) -> Value:
    if DRAWS and letter != "c" and hasattr(axes.artist, f"{letter}axis"):
        return np.sort(getattr(axes.artist, f"get_{letter}lim")())
    data = np.concatenate(
        [
            [],
            *(
                vector(one.properties.get(f"{letter}data"))
                for one in axes.plots()
                if one.kind != "scatter" or letter != "c"
            ),
        ]
    )
    data = data[np.isfinite(data)]
    return np.array([data.min(), data.max()] if data.size and np.ptp(data) else [0.0, 1])


def _got(one: Graphic, name: str) -> Value:
    if one.kind == "axes" and name in ("xaxis", "yaxis", "zaxis"):
        return one  # MATLAB's rulers have their axes' font and colours
    if name in ("title", "xlabel", "ylabel", "zlabel", "label") and one.kind != "legend":
        name = "ylabel" if name == "label" else name
        return one.children.get(name) or _label(name, one, "")
    if name in one.properties and not (
        name.endswith("lim") and isinstance(one.properties[name], str)
    ):
        return canonical(one.properties[name])
    computed: dict[str, Callable[[], Value]] = {
        "type": lambda: one.kind,
        "parent": lambda: one.parent,
        "number": lambda: one.handle,
        "children": lambda: (
            handles.all_figures()
            if one is ROOT
            else handles.all_axes(one)
            if one.kind == "figure"
            else one.plots()
        )[::-1],
        "currentaxes": lambda: handles.all_axes(one)[-1:] and handles.current_axes(),
        "currentfigure": lambda: handles.all_figures()[-1:] and handles.current_figure(),
        "nextplot": lambda: "add" if one.is_held else "replace",
        "colormap": lambda: one.parent.properties.get(name, _ramp("viridis")),
        "position": lambda: np.array(
            (300.0, 200, 560, 420)
            if one.kind == "figure"
            else one.artist.get_position().bounds
            if DRAWS and one.kind == "axes"
            else (0.13, 0.11, 0.775, 0.815)
        ),
        "lim": lambda: _limits(one, name[0]),
        "tick": lambda: getattr(one.artist, f"get_{name}s")() if DRAWS else _limits(one, name[0]),
    }
    if DRAWS and name == "color" and one.kind == "line":
        return np.array(module("colors").to_rgb(one.parts()[0].get_color()))
    for key in (name, name[1:]):
        if key in computed or key in _DEFAULTS:
            return computed[key]() if key in computed else canonical(_DEFAULTS[key])
    raise OctaveError(f"the {one.kind} property '{name}' has a value here only once it is set")


@command(on="")
def get(which: Value, name: str) -> Value:
    """A property of a handle, or a cell with that of each of several."""
    found = [_got(one, words.property_name(one.kind, name)) for one in handles.each(which)]
    return (
        found[0]
        if len(found) == 1
        else cells([handles.public(one) for one in found], (len(found), 1))
    )


@command(0, on="")
def set_(which: Value, *args: Value) -> None:
    """Set properties of handles."""
    for one in handles.each(which):
        one.update(words.pairs(one.kind, args))


def _paint_text(ax: Artist, p: Properties, style: Properties) -> Artist:
    text = words.label(p["string"], p.get("interpreter", "tex"))
    if p["role"] == "sgtitle":
        return ax.suptitle(text, **style)
    if p["role"]:
        if hasattr(ax, "cmap"):  # a colorbar
            ax = ax.ax
        setter = getattr(ax, f"set_{p['role']}", None)
        return setter(text, **style) if setter else None
    where = [*vector(p["position"]), 0][: 3 if getattr(ax, "name", "") == "3d" else 2]
    style = {"verticalalignment": "center"} | style
    if p.get("units", "").lower().startswith("norm") and hasattr(ax, "transAxes"):
        return module("axes").Axes.text(ax, *where[:2], text, transform=ax.transAxes, **style)
    return ax.text(*where, text, **style)


def _label(role: str, owner: Graphic, text: Value, *args: Value) -> Value:
    """Write a title or the label of an axis."""
    if len(args) % 2:  # MATLAB's subtitle
        text, args = [*words.rows(text), *words.rows(args[0])], args[1:]
    return owner.add("text", _paint_text, {"string": text} | words.pairs("text", args), role)


def _label_figure(*args: Value) -> Value:
    """Write a title above all subplots."""
    return _label("sgtitle", handles.current_figure(), *args[bool(handles.lookup(args[0])) :])


for _name in ("title", "xlabel", "ylabel", "zlabel"):
    command(name=_name)(functools.update_wrapper(functools.partial(_label, _name), _label))
for _name in ("sgtitle", "suptitle"):
    command(on="", name=_name)(_label_figure)


@command()
def text(axes: Graphic, *args: Value) -> Value:
    """Write at `x, y` or `x, y, z`: one text, or a row of text for each point."""
    count = next(k for k, one in enumerate(args) if array(one).dtype.kind in "SO")
    style = words.pairs("text", args[count + (count > 0) :])
    places = np.column_stack(np.broadcast_arrays(*map(vector, args[:count] or (0, 0))))
    rows = words.rows(args[count]) if len(places) > 1 else [args[count]]
    each = zip(places, rows * len(places) if len(rows) == 1 else rows, strict=True)
    return [
        axes.add("text", _paint_text, {"position": at, "string": row} | style) for at, row in each
    ]


@command(on="")
def annotation(*args: Value) -> Value:
    """A `"textbox"`, `"line"`, `"arrow"`, `"doublearrow"` or `"textarrow"`, in figure fractions."""

    def paint(figure: Artist, p: Properties, style: Properties) -> Artist:
        said = words.label(p.get("string", ""), p.get("interpreter", "tex"))
        if shape == "textbox":
            left, bottom, _, height = vector(data[0] if data else p["position"])
            return figure.text(left, bottom + height, said, va="top", **style)
        tail, head = np.column_stack([vector(one) for one in data])
        arrow = {
            "arrowstyle": {"line": "-", "doublearrow": "<->"}.get(shape, "->"),
            "color": style.get("color"),
        }
        return figure.add_artist(
            module("text").Annotation(
                said, head, tail, figure.transFigure, arrowprops=arrow, **style
            )
        )

    shape, *rest = args[not isinstance(args[0], str) :]
    if (shape := shape.lower()) not in ("textbox", "line", "arrow", "doublearrow", "textarrow"):
        raise OctaveError(f"a '{shape}' is not drawn here. Use matplotlib.patches.")
    data, style = next(words.groups("text", rest))
    made = Graphic("text", figure := handles.current_figure(), paint)
    figure.children[f"annotation {made.handle}"] = made
    made.update({"role": ""} | style)
    return made


def _legend_entries(ax: Artist) -> list[Artist]:
    """What a legend can name, in the order in which it was drawn."""
    owners = {id(part): box for box in ax.containers for part in box.get_children()}
    found: dict[int, Artist] = {}
    for part in ax.get_children()[: ax.get_children().index(next(iter(ax.spines.values())))]:
        part = owners.get(id(part), part)
        one = getattr(part, "graphic", None)
        is_hidden = one and one.properties.get("handlevisibility") == "off"
        if not (
            is_hidden
            or part.get_label() == "_nolegend_"
            or hasattr(part, "set_text")
            or hasattr(part, "get_extent")
        ):
            found.setdefault(id(one if one and not hasattr(part, "theta1") else part), part)
    return list(found.values())


def _paint_legend(ax: Artist, p: Properties, style: Properties) -> Artist:
    sides = ax.get_shared_x_axes().get_siblings(ax) if ax.graphic.twin else [ax]
    entries = [one.parts()[0] for one in p["chosen"] if one.parts()] or [
        part for side in sorted(sides, key=ax.figure.axes.index) for part in _legend_entries(side)
    ]
    names = [words.label(row, p.get("interpreter", "tex")) for row in words.rows(p.get("string"))]
    if not names:
        named = [part for part in entries if not (part.get_label() or "_").startswith("_")]
        names = [part.get_label() for part in named] or [
            f"data{k + 1}" for k in range(len(entries))
        ]
        entries = named or entries
    for k, part in enumerate(entries):
        if hasattr(part, "levels"):  # matplotlib has no key for contours
            entries[k] = part.legend_elements()[0][0]
    shown = [
        (part, name.replace("_", "\N{ZERO WIDTH SPACE}_", name[0] == "_"))
        for part, name in zip(entries, names, strict=False)
        if name
    ]
    if not shown or p.get("visible") == "off":
        return None
    style |= {"ncols": len(shown)} if p.get("orientation", "").lower() == "horizontal" else {}
    style |= words.legend_place(p.get("location", "best"))
    title = words.label(p["title"]) if "title" in p else None
    return ax.legend(*zip(*shown, strict=True), title=title, **style)


@command()
def legend(axes: Graphic, *args: Value) -> Value:
    """Name the plots, or the given handles. Also `"show"`, `"hide"`, `"off"` and `"boxoff"`."""
    chosen = []
    if args and array(args[0]).dtype.kind == "f":
        chosen, args = list(handles.each(args[0])), args[1:]
    elif axes.kind != "axes":  # a lone handle
        chosen, axes = [axes], axes.parent
    given, old = words.legend_properties(args), axes.children.get("legend")
    if old and "string" not in given and not chosen:
        old.update(given)
        return old
    if DRAWS and "string" not in given and (theirs := axes.artist.get_legend()):
        given["string"] = [one.get_text() for one in theirs.get_texts()]
        theirs.remove()
    return axes.add("legend", _paint_legend, {"chosen": chosen} | given, "legend")


@command()
def colorbar(axes: Graphic, *args: Value) -> Value:
    """Show the scale of colours, at a location such as `"SouthOutside"`; or `"off"`."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        side = re.match("north|south|west|", p.get("location", "").lower())[0]  # type: ignore[index]
        place = {"north": "top", "south": "bottom", "west": "left", "": "right"}[side]
        source = [module("cm").ScalarMappable(), *handles.mapped(ax)]
        source = max(source, key=lambda one: getattr(one, "filled", 2 * hasattr(one, "axes") - 1))
        made, current = ax.figure.colorbar(source, ax=ax, location=place), ax.figure.gca()
        ticks, names = p.get("ticks", p.get("ytick")), p.get("ticklabels", p.get("yticklabel"))
        if ticks is not None:
            made.set_ticks(vector(ticks), labels=words.rows(names) or None)
        ax.figure.sca(current)
        return made

    handles.remove_colorbar(axes)
    given = words.pairs("colorbar", ["location"] * (len(args) % 2) + list(args))
    return (
        None
        if given.get("location") in ("off", "delete", "hide")
        else axes.add("colorbar", paint, given, "colorbar")
    )


@command(on="")
def colormap(*args: Value) -> Value:
    """Set or give the colours of the current figure, or of the given figure or axes."""
    owner = handles.lookup(args[0]) if args else None
    owner, args = (owner, args[1:]) if owner else (handles.current_figure(), args)
    if args:
        is_name = isinstance(args[0], str)
        colors = _ramp(args[0].lower().replace("default", "viridis")) if is_name else array(args[0])
        if colors.shape[1] != 3:
            raise OctaveError("MAP must be a 2-D matrix with 3 columns")
        owner.update({"colormap": colors})
    return _got(owner, "colormap")


@command()
def axis(axes: Graphic, *args: Value) -> Value:
    """Set limits, or options such as `"equal"` and `"off"`. With no argument, give the limits."""
    for one in args:
        if not isinstance(one, str):
            if len(ends := vector(one)) not in (2, 4, 6, 8):
                raise OctaveError("LIMITS vector must have 2, 4, 6, or 8 elements")
            axes.update(
                dict(zip(("xlim", "ylim", "zlim", "clim"), ends.reshape(-1, 2), strict=False))
            )
        elif one.lower() in words.AXIS_OPTIONS:
            axes.update(words.AXIS_OPTIONS[one.lower()])
        else:
            words.warn_of_looks(f"The axis option '{one}'")
    return (
        None if args else np.concatenate([_got(axes, f"{c}lim") for c in "xyz"[: 2 + axes.is_deep]])
    )


def _property(name: str, axes: Graphic, *args: Value) -> Value:
    """Set this property of the axes. With no argument, give it."""
    if args:
        axes.update({name: np.array(args, float) if args[1:] else args[0]})
    return None if args else _got(axes, name)


_SHORTHANDS = {
    "caxis": "clim",
    "clim": "clim",
    "daspect": "dataaspectratio",
    "pbaspect": "plotboxaspectratio",
}
_SHORTHANDS |= {
    c + a: c + b
    for c in "xyz"
    for a, b in (
        ("lim", "lim"),
        ("ticks", "tick"),
        ("ticklabels", "ticklabel"),
        ("tickangle", "ticklabelrotation"),
    )
}
for _name, _full in _SHORTHANDS.items():
    command(name=_name)(functools.update_wrapper(functools.partial(_property, _full), _property))


def is_switched_on(state: Value, was_on: bool) -> bool:
    if state is not None and str(state).lower() not in ("on", "off", "all", "minor"):
        raise OctaveError('argument must be "on" or "off"')
    return not was_on if state is None else state.lower() != "off"


@command(0)
def grid(axes: Graphic, state: Value = None, minor: Value = "on") -> None:
    """Switch grid lines `"on"` or `"off"`, or add `"minor"` ones."""
    word = "on" if is_switched_on(state, axes.properties.get("xgrid") == "on") else "off"
    axes.update(
        {f"{c}minorgrid": minor for c in "xy"}
        if state == "minor"
        else {f"{c}grid": word for c in "xyz"}
    )


@command(0)
def box(axes: Graphic, state: Value = "on") -> None:
    """Switch the frame's top and right `"on"` or `"off"`."""
    axes.update({"box": "on" if is_switched_on(state, False) else "off"})


@command(2)
def view(axes: Graphic, *args: Value) -> Value:
    """Look from an azimuth and an elevation, from a direction, or in 2 or 3 dimensions."""
    if len(angles := np.concatenate([[], *map(vector, args)])) == 1:
        angles = np.array([0, 90.0] if angles[0] == 2 else [-37.5, 30])
    elif len(angles) == 3:
        angles = np.degrees(
            [np.arctan2(angles[0], -angles[1]), np.arctan2(angles[2], np.hypot(*angles[:2]))]
        )
    if args:
        if axes.plots() or not (DRAWS and axes.artist.has_data()):
            handles.set_depth(
                axes, tuple(angles) != (0, 90) and (axes.is_deep or abs(angles[1]) != 90)
            )
        axes.update({"view": angles})
    return tuple(_got(axes, "view"))


def other_side(axes: Graphic) -> Graphic:
    """The axes that share these ones' x-axis."""
    if axes.twin is None:
        axes.twin = handles.add_axes(axes.parent, lambda _: axes.artist.twinx())
        axes.twin.twin, axes.twin.place = axes, axes.place
        axes.twin.update({"yaxislocation": "right", "colororderindex": 2})
    return axes.twin


@command(0)
def yyaxis(axes: Graphic, side: str) -> None:
    """Draw against the `"left"` or the `"right"` y-axis from now on."""
    other = other_side(axes)
    other.is_held = axes.is_held
    (axes if axes.properties.get("yaxislocation", "left") == side.lower() else other).select()


@command(on="")
def clabel(_: Value, *args: Value) -> None:
    """Write the levels on the contours."""
    given = handles.lookup(args[0]) if args else None
    for one in [given] if given else handles.current_axes().plots():
        one.update({"showtext": "on"} if one.kind == "contour" else {})


@command(0)
def alpha(axes: Graphic, amount: Value) -> None:
    """Make surfaces and patches translucent."""
    for one in axes.plots() if axes.kind == "axes" else [axes]:
        one.update(
            {
                name: amount
                for name, keyword in words.KEYWORDS[one.kind].items()
                if keyword == "alpha"
            }
        )


def _fields(handle: Value) -> tuple[Callable[[str], Value], Callable[[str, Value], Value]] | None:
    if handle and handles.lookup(handle):
        return functools.partial(get, handle), functools.partial(set_, handle)
    return None


indexing.HANDLE_FIELDS.append(_fields)

"""Getting and setting properties, and the functions that set limits, ticks, views and colours."""

import functools
from collections.abc import Callable

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core import indexing
from octcompat.core.values import Array, Cell, Value, array, canonical, cells, whole
from octcompat.plot._canvas import OCTAVE_COLORS, module
from octcompat.plot.figures import handles, labels, words
from octcompat.plot.figures.handles import DRAWS, Artist, Graphic, command, family, vector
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


COLORMAPS = (*_MAPS, "lines")
family(_ramp, " ".join(COLORMAPS), on="")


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
            counted = range(int(np.ceil(ends[0])), int(np.floor(ends[1])) + 1)
            ticks = counted if len(counted) == len(names) else ticks
        axis.set_ticks(ticks, [names[k % len(names)] for k in range(len(ticks))])
    elif name in ("grid", "minorgrid"):
        axis.grid(word == "on", "major" if name == "grid" else "minor")
        if name == "minorgrid" and word == "on":
            axis.minorticks_on()
    elif name == "ticklabelrotation":
        axis.set_tick_params(labelrotation=new)
    elif name == "color":
        axis.set_tick_params(colors=setting(name, new))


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
        ratio = "auto" if isinstance(new, str) else vector(new)[0] / vector(new)[1]
        ax.set_aspect("equal" if axes.is_deep and ratio != "auto" else ratio)
    elif name == "plotboxaspectratio":
        sides = None if isinstance(new, str) else vector(new)
        ax.set_box_aspect(sides if axes.is_deep or sides is None else sides[1] / sides[0])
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
                labels.write(name, axes, new)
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
    if DRAWS and hasattr(axes.artist, f"{letter}axis"):
        return np.sort(getattr(axes.artist, f"get_{letter}lim")())
    each = [one.properties.get(f"{letter}data") for one in axes.plots()]
    data = np.concatenate([[], *(vector(one) for one in each if not isinstance(one, str))])
    data = data[np.isfinite(data)]
    return np.array([data.min(), data.max()] if data.size and np.ptp(data) else [0.0, 1])


def _got(one: Graphic, name: str) -> Value:
    if name in ("title", "xlabel", "ylabel", "zlabel", "label") and one.kind != "legend":
        name = "ylabel" if name == "label" else name
        return one.children.get(name) or labels.write(name, one, "")
    if name in one.properties and not (name[1:] == "lim" and type(one.properties[name]) is str):
        return canonical(one.properties[name])
    if DRAWS and (one.kind, name) == ("line", "color"):
        return np.array(module("colors").to_rgb(one.parts()[0].get_color()))
    if DRAWS and (one.kind, name) == ("axes", "position"):
        return np.array(one.artist.get_position().bounds)
    computed: dict[str, Callable[[], Value]] = {
        "type": lambda: one.kind,
        "parent": lambda: one.parent,
        "number": lambda: one.handle,
        "axis": lambda: [one.add("ruler", None, {}, name)] * (2 if one.twin else 1),
        "children": lambda: handles.inside(one)[::-1],
        "currentaxes": lambda: handles.all_axes(one) and handles.current_axes(),
        "currentfigure": lambda: handles.all_figures() and handles.current_figure(),
        "nextplot": lambda: "add" if one.is_held else "replace",
        "colormap": lambda: one.parent.properties.get(name, _ramp("viridis")),
        "position": lambda: vector(
            (300, 200, 560, 420) if one.handle > 0 else (0.1, 0.1, 0.8, 0.8)
        ),
        "lim": lambda: _limits(one, name[0]),
        "tick": lambda: getattr(one.artist, f"get_{name}s")() if DRAWS else _limits(one, name[0]),
    }
    for key in (name, name[1:]):
        if key in computed or key in _DEFAULTS:
            return computed[key]() if key in computed else canonical(_DEFAULTS[key])
    raise OctaveError(f"the {one.kind} property '{name}' has a value here only once it is set")


@command(on="")
def get(which: Value, name: str) -> Value:
    """A property of a handle, or a cell with that of each of several."""
    found = [_got(one, words.property_name(one.kind, name)) for one in handles.each(which)]
    return found[0] if len(found) == 1 else cells([*map(handles.public, found)], (len(found), 1))


@command(0, on="")
def set_(which: Value, *args: Value) -> None:
    """Set properties of handles."""
    for one in handles.each(which):
        one.update(words.pairs(one.kind, args))


def _find(_: str, *args: Value) -> Value:
    """The handles, at or under the given ones, whose properties have these values."""
    found = list(handles.each(args[0] if len(args) % 2 else 0))
    for one in found:
        found += handles.inside(one)[::-1]
    for name, wanted in zip(args[len(args) % 2 :: 2], args[len(args) % 2 + 1 :: 2], strict=True):
        if name.lower() == "-property":
            found = [one for one in found if wanted.lower() in words.KEYWORDS[one.kind]]
        else:
            each = [(one, (one.properties | {"type": one.kind}).get(name.lower())) for one in found]
            found = [one for one, its in each if str(its).lower() == str(wanted).lower()]
    return found


family(_find, "findobj findall", on="")


def _fields(handle: Value) -> list[Callable[..., Value]] | None:
    is_handle = handle and handles.lookup(handle)
    return [functools.partial(call, handle) for call in (get, set_)] if is_handle else None


indexing.HANDLE_FIELDS.append(_fields)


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
    if not args:
        return np.concatenate([_got(axes, f"{c}lim") for c in "xyz"[: 2 + axes.is_deep]])
    for one in args:
        if not isinstance(one, str):
            if len(ends := vector(one)) not in (2, 4, 6, 8):
                raise OctaveError("LIMITS vector must have 2, 4, 6, or 8 elements")
            axes.update({f"{'xyzc'[k]}lim": pair for k, pair in enumerate(ends.reshape(-1, 2))})
        elif one.lower() in words.AXIS_OPTIONS:
            axes.update(words.AXIS_OPTIONS[one.lower()])
        else:
            words.warn_of_looks(f"The axis option '{one}'")
    return None


def _property(name: str, axes: Graphic, *args: Value) -> Value:
    """Set this property of the axes. With no argument, give it."""
    name = words.SHORTHANDS[name]
    axes.update({name: np.array(args, float) if args[1:] else args[0]} if args else {})
    return None if args else _got(axes, name)


family(_property, " ".join(words.SHORTHANDS))


def _switch(name: str, axes: Graphic, state: Value = None, minor: Value = "on") -> None:
    """Switch this `"on"` or `"off"`, or over. `grid` also takes `"minor"`."""
    if state is None:
        was_on = axes.is_held if name == "hold" else axes.properties.get("xgrid") == "on"
        state = "off" if was_on and name != "box" else "on"
    if (state := str(state).lower().replace("all", "on")) not in ("on", "off", "minor"):
        raise OctaveError('argument must be "on" or "off"')
    if name == "hold":
        axes.is_held = state == "on"
    elif state == "minor":
        axes.update({"xminorgrid": minor, "yminorgrid": minor})
    else:
        axes.update(dict.fromkeys(("xgrid", "ygrid", "zgrid") if name == "grid" else [name], state))


family(_switch, "hold grid box", 0)


@command(2)
def view(axes: Graphic, *args: Value) -> Value:
    """Look from an azimuth and an elevation, from a direction, or in 2 or 3 dimensions."""
    if len(angles := np.concatenate([[], *map(vector, args)])) == 1:
        angles = np.array([0, 90.0] if angles[0] == 2 else [-37.5, 30])
    elif len(angles) == 3:
        x, y, z = angles
        angles = np.degrees([np.arctan2(x, -y), np.arctan2(z, np.hypot(x, y))])
    if args and (axes.plots() or not (DRAWS and axes.artist.has_data())):
        is_from_above = abs(angles[1]) == 90 and (angles[0] == 0 or not axes.is_deep)
        handles.set_depth(axes, not is_from_above)
    axes.update({"view": angles} if args else {})
    return tuple(_got(axes, "view"))


@command(0)
def alpha(axes: Graphic, amount: Value) -> None:
    """Make surfaces, patches and markers translucent."""
    for one in axes.plots() if axes.kind == "axes" else [axes]:
        one.update({name: amount for name, to in words.KEYWORDS[one.kind].items() if to == "alpha"})

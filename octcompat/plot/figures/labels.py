"""Titles, texts, legends and colorbars."""

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core.values import Value, array
from octcompat.plot._canvas import module
from octcompat.plot.figures import handles, words
from octcompat.plot.figures.handles import DRAWS, Artist, Graphic, command, family, vector
from octcompat.plot.figures.words import Properties

_ARROWS = {"line": "-", "arrow": "->", "textarrow": "->", "doublearrow": "<->"}


def _paint_text(ax: Artist, p: Properties, style: Properties) -> Artist:
    text = words.label(p["string"], p.get("interpreter", "tex"))
    if "role" in p:
        method = "suptitle" if p["role"] == "sgtitle" else f"set_{p['role']}"
        setter = getattr(getattr(ax, "ax", ax), method, None)  # a colorbar has its axes as `ax`
        return setter and setter(text, **style)
    where, style = [*vector(p["position"]), 0], {"verticalalignment": "center"} | style
    if p.get("units", "").lower().startswith("norm"):
        return module("axes").Axes.text(ax, *where[:2], text, transform=ax.transAxes, **style)
    return ax.text(*where[: 3 if ax.name == "3d" else 2], text, **style)


def write(role: str, owner: Graphic, text: Value, *args: Value) -> Value:
    """Write a title or the label of an axis."""
    if len(args) % 2:  # MATLAB's subtitle
        text, args = [*words.rows(text), *words.rows(args[0])], args[1:]
    given = {"string": text, "role": role} | words.pairs("text", args)
    return owner.add("text", _paint_text, given, role)


def _write_above(_: str, *args: Value) -> Value:
    """Write a title above all subplots."""
    return write("sgtitle", handles.current_figure(), *args[bool(handles.lookup(args[0])) :])


family(write, "title xlabel ylabel zlabel")
family(_write_above, "sgtitle suptitle", on="")


@command()
def text(axes: Graphic, *args: Value) -> Value:
    """Write at `x, y` or `x, y, z`: one text, or a row of text for each point."""
    count = [array(one).dtype.kind in "SO" for one in args].index(True)
    style = words.pairs("text", args[count + (count > 0) :])
    places = np.column_stack(np.broadcast_arrays(*map(vector, args[:count] or (0, 0))))
    rows = words.rows(args[count]) if len(places) > 1 else [args[count]]
    each = zip(places, rows * len(places) if len(rows) == 1 else rows, strict=True)
    return [axes.add("text", _paint_text, {"position": at, "string": s} | style) for at, s in each]


@command(on="")
def annotation(*args: Value) -> Value:
    """A `"textbox"`, `"line"`, `"arrow"`, `"doublearrow"` or `"textarrow"`, in figure fractions."""

    def paint(figure: Artist, p: Properties, style: Properties) -> Artist:
        said = words.label(p.get("string", ""), p.get("interpreter", "tex"))
        if shape == "textbox":
            left, bottom, _, height = vector(data[0] if data else p["position"])
            return figure.text(left, bottom + height, said, va="top", **style)
        tail, head = np.column_stack([vector(one) for one in data])
        style["arrowprops"] = {"arrowstyle": _ARROWS[shape], "color": style.get("color")}
        made = module("text").Annotation(said, head, tail, figure.transFigure, **style)
        return figure.add_artist(made)

    shape, *rest = args[not isinstance(args[0], str) :]
    if (shape := shape.lower()) not in ("textbox", *_ARROWS):
        raise OctaveError(f"a '{shape}' is not drawn here. Use matplotlib.patches.")
    data, style = next(words.groups("text", rest))
    return handles.current_figure().add("text", paint, style)


@command(on="")
def clabel(_: Value, *args: Value) -> None:
    """Write the levels on the contours."""
    given = handles.lookup(args[0]) if args else None
    for one in [given] if given else handles.current_axes().plots():
        if one.kind == "contour":
            one.update({"showtext": "on"})


def _legend_entries(ax: Artist) -> list[Artist]:
    """What a legend can name, in the order in which it was drawn."""
    owners = {id(part): box for box in ax.containers for part in box.get_children()}
    drawn = {*ax.lines, *ax.patches, *(c for c in ax.collections if type(c).__name__ != "QuadMesh")}
    found: dict[int, Artist] = {}
    for part in (owners.get(id(part), part) for part in ax.get_children() if part in drawn):
        one = getattr(part, "graphic", None)
        is_hidden = one and one.properties.get("handlevisibility") == "off"
        if not is_hidden and (part.get_label() != "_nolegend_" or hasattr(part, "levels")):
            is_slice = hasattr(part, "theta1")
            found.setdefault(id(one if one and not is_slice else part), part)
    return list(found.values())


def _paint_legend(ax: Artist, p: Properties, style: Properties) -> Artist:
    sides = [
        side for side in ax.figure.axes if side is ax or ax.get_shared_x_axes().joined(ax, side)
    ]
    entries = [one.parts()[0] for one in p["chosen"] if one.parts()]
    entries = entries or [part for side in sides for part in _legend_entries(side)]
    names = [words.label(row, p.get("interpreter", "tex")) for row in words.rows(p.get("string"))]
    if not names:
        names = [name * (name[:1] != "_") for name in (one.get_label() or "" for one in entries)]
        names = names if any(names) else [f"data{k + 1}" for k in range(len(entries))]
    # matplotlib has no key for contours, and may hide a name that starts with an underscore.
    keys = [one.legend_elements()[0][0] if hasattr(one, "levels") else one for one in entries]
    names = ["\N{ZERO WIDTH SPACE}" * (name[:1] == "_") + name for name in names]
    shown = [(key, name) for key, name in zip(keys, names, strict=False) if name]
    if not shown or p.get("visible") == "off":
        return None
    style |= {"ncols": len(shown)} if p.get("orientation", "").lower() == "horizontal" else {}
    style |= {"title": words.label(p["title"])} if "title" in p else {}
    style |= words.legend_place(p.get("location", "best"))
    return ax.legend(*zip(*shown, strict=True), **style)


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
        given |= {"string": [one.get_text() for one in theirs.get_texts()], "interpreter": "latex"}
        theirs.remove()
    return axes.add("legend", _paint_legend, {"chosen": chosen} | given, "legend")


@command()
def colorbar(axes: Graphic, *args: Value) -> Value:
    """Show the scale of colours, at a location such as `"SouthOutside"`; or `"off"`."""

    def paint(ax: Artist, p: Properties, style: Properties) -> Artist:
        side = {"n": "top", "s": "bottom", "w": "left"}.get(p.get("location", "e")[0].lower())
        found = sorted(handles.mapped(ax), key=lambda one: not getattr(one, "filled", True))
        source = found[0] if found else module("cm").ScalarMappable()
        current = ax.figure.gca()
        made = ax.figure.colorbar(source, ax=ax, location=side)
        ax.figure.sca(current)
        ticks, names = p.get("ticks", p.get("ytick")), p.get("ticklabels", p.get("yticklabel"))
        if ticks is not None:
            made.set_ticks(vector(ticks), labels=words.rows(names) or None)
        return made

    handles.remove_colorbar(axes)
    given = words.pairs("colorbar", ["location"] * (len(args) % 2) + list(args))
    is_off = given.get("location") in ("off", "delete", "hide")
    return None if is_off else axes.add("colorbar", paint, given, "colorbar")

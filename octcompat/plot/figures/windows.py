"""Opening, choosing, clearing, showing and saving figures and axes."""

import os
import re
import time
from collections.abc import Sequence

import numpy as np

from octcompat import core
from octcompat._octave.errors import OctaveError
from octcompat.core.values import Cell, Value, array, read_size, wholes
from octcompat.plot._canvas import module
from octcompat.plot.figures import handles, words
from octcompat.plot.figures.handles import DRAWS, Graphic, command, family, pyplot, vector

_FORMATS = {"jpeg": "jpg", "epsc": "eps", "eps2": "eps", "epsc2": "eps", "psc": "ps", "tiff": "tif"}
_next_refresh = 0.0


def _figure_and_rest(args: tuple[Value, ...]) -> tuple[Graphic, tuple[Value, ...]]:
    if not args or isinstance(args[0], str):
        return handles.current_figure(), args
    found = next(handles.each(args[0]))
    while found.kind not in ("figure", "root"):
        found = found.parent
    return found, args[1:]


@command(on="")
def figure(*args: Value) -> Value:
    """Open a figure, or choose the one with this number."""
    is_numbered = bool(args) and array(args[0]).dtype.kind in "fiu"
    if is_numbered and not (array(args[0]).size == 1 and args[0] >= 1 and args[0] % 1 == 0):
        raise OctaveError("N must be figure handle or positive integer")
    found = handles.open_figure(int(args[0]) if is_numbered else None)
    found.update(words.pairs("figure", args[is_numbered:]))
    return found


def _current(name: str) -> Value:
    """The current figure or axes, or the parent of all figures."""
    if name == "groot":
        return handles.ROOT
    return handles.current_axes() if name == "gca" else handles.current_figure()


family(_current, "gca gcf groot", on="")


@command(on="")
def close(*args: Value) -> None:
    """Close the current figure, the given ones, or `"all"`."""
    if args and not isinstance(args[0], str):
        chosen = [one for one in map(handles.lookup, vector(args[0])) if one]
    else:
        chosen = handles.all_figures()
        if args and args[0] not in ("all", "force", "hidden"):
            chosen = [one for one in chosen if one.properties.get("name") == args[0]]
    for one in chosen if args else chosen and [handles.current_figure()]:
        one.delete()


@command(0, on="")
def delete(which: Value) -> None:
    """Remove what the handles stand for, or the file that a text names."""
    if isinstance(which, str):
        core.delete(which)
        return
    for one in list(handles.each(which)):
        one.delete()


@command(on="")
def clf(*args: Value) -> Value:
    """Empty a figure."""
    found = _figure_and_rest(args)[0]
    for child in (*found.children.values(), *handles.all_axes(found)):
        child.forget()
    found.children, found.current = {}, None
    if DRAWS:
        for ax in found.artist.axes:  # `clear` would first reset each, which is slow
            found.artist.delaxes(ax)
        found.artist.clear()
    return found


@command(0)
def cla(axes: Graphic, how: Value = None) -> None:
    """Remove the plots from the axes, and with `"reset"` their labels, limits and hold too."""
    handles.clear(axes, resets=how is not None)
    if how is not None:
        axes.is_held = False
        handles.set_depth(axes, False)


@command(0)
def yyaxis(axes: Graphic, side: str) -> None:
    """Draw against the `"left"` or the `"right"` y-axis from now on."""
    other = handles.other_side(axes)
    other.is_held = axes.is_held
    (axes if axes.properties.get("yaxislocation", "left") == side.lower() else other).select()


@command()
def ishold(axes: Graphic) -> Value:
    """Whether the plot is held."""
    return np.bool_(axes.is_held)


@command(on="")
def gobjects(*size: Value) -> Value:
    """Room for handles."""
    return np.zeros(read_size("gobjects", size))


def _are_handles(_: str, x: Value) -> Value:
    """Which elements are handles."""
    is_known = np.vectorize(lambda one: bool(handles.lookup(one)), [bool])
    return is_known(a) if (a := array(x)).dtype.kind == "f" else np.False_


family(_are_handles, "ishandle ishghandle isgraphics isvalid", on="")


@command(on="")
def axes(*args: Value) -> Value:
    """Make new axes, or choose the given ones."""
    if len(args) == 1:
        return next(handles.each(args[0])).select()
    given = words.pairs("axes", args)
    owner = handles.lookup(given.get("parent")) or handles.current_figure()
    made = handles.add_axes(owner, lambda artist: artist.add_subplot())
    made.update(given)
    return made


@command(on="")
def subplot(*args: Value) -> Value:
    """Choose the axes at some cells of a grid, in the place of any that they overlap."""
    count = next((k for k, one in enumerate(args) if isinstance(one, str)), len(args))
    if count == 0 or (count == 1 and handles.lookup(args[0])):
        return axes(*args)
    given = args[:count] if count > 1 else [int(digit) for digit in f"{args[0]:.0f}"]
    rows, columns, *cells = (n for one in given for n in wholes("subplot", one))
    if not 1 <= min(cells) <= max(cells) <= rows * columns:
        raise OctaveError("INDEX value must be less than or equal to ROWS*COLS")
    place = handles.grid_place(rows, columns, [k - 1 for k in cells])
    owner, found = handles.current_figure(), None
    for one in handles.all_axes(owner):
        if one.place == place and "replace" not in args[count:]:
            found = found or one
        elif all(
            max(one.place[k], place[k]) < min(one.place[k + 2], place[k + 2]) - 1e-9 for k in (0, 1)
        ):
            one.delete()
    if found is None:
        found = handles.add_axes(
            owner, lambda it: it.add_subplot(rows, columns, (min(cells), max(cells)))
        )
        found.place = place
    found.update(words.pairs("axes", args[count + (len(args) - count) % 2 :]))
    return found.select()


@command(on="")
def tiledlayout(rows: Value, columns: Value = None, *args: Value) -> Value:
    """Begin a grid of subplots for `nexttile`. Its handle is the figure's."""
    if isinstance(rows, str):
        raise OctaveError(f"give the rows and columns in place of '{rows}'")
    words.pairs("figure", args)
    clf()
    handles.current_figure().properties["tiles"] = (int(rows), int(columns), set())
    return handles.current_figure()


@command(on="")
def nexttile(*args: Value) -> Value:
    """Choose the next free tile or a numbered one, which may span `[rows, columns]`."""
    if "tiles" not in handles.current_figure().properties:
        raise OctaveError("call tiledlayout (rows, columns) first")
    rows, columns, used = handles.current_figure().properties["tiles"]
    given = [wholes("nexttile", one) for one in args]
    high, wide = given.pop() if given and len(given[-1]) == 2 else (1, 1)
    first = given[-1][0] if given else min(set(range(1, len(used) + 2)) - used)
    cells = [first + down * columns + across for down in range(high) for across in range(wide)]
    used.update(cells)
    return subplot(rows, columns, cells)


def _refresh(*_: Value) -> None:
    """Bring the windows up to date, if there are any, using at most a fifth of the time."""
    global _next_refresh
    if DRAWS and (start := time.monotonic()) > _next_refresh and pyplot().get_fignums():
        if pyplot().gcf().canvas.required_interactive_framework:
            pyplot().pause(0.001)
        _next_refresh = start + 5 * (time.monotonic() - start)


family(_refresh, "drawnow shg refresh", 0, on="")


def show() -> None:
    """End a script: show its figures, and wait until their windows are closed."""
    if DRAWS and handles.all_figures() and pyplot().get_backend().lower() != "agg":
        pyplot().show()


def file_name(name: str, kind: str) -> str:
    """The name under which Octave saves a figure in this format."""
    return name if os.path.splitext(name)[1] else f"{name}.{kind}"


def saving(texts: Sequence[str], caller: str) -> tuple[str, str, int, int]:
    """The file, format, resolution and figure that the texts of a call such as `print` ask for."""
    options = {one[1]: one[2:] for one in texts if re.fullmatch(r"-(d\w+|[rf]\d+)", one)}
    if not (names := [one for one in texts if not one.startswith("-")]):
        raise OctaveError("give a file name. Nothing is sent to a printer here.")
    kind = {"savefig": "fig", "saveas": names[-1] * (len(names) > 1)}.get(caller, options.get("d"))
    kind = kind or os.path.splitext(names[0])[1][1:].lower() or "png"
    return names[0], _FORMATS.get(kind, kind), int(options.get("r", 0)), int(options.get("f", 0))


def _save(caller: str, *args: Value) -> None:
    """Save a figure to a named file. `print` takes options such as `"-dpng"` and `"-r300"`."""
    owner, args = _figure_and_rest(args)
    name, kind, dpi, number = saving([one for one in args if isinstance(one, str)], caller)
    owner = next(handles.each(number)) if number else owner
    if not DRAWS:
        return
    if kind not in module("backend_bases").FigureCanvasBase.get_supported_filetypes():
        words.warn_of_looks(f"The format '{kind}' is PNG here, and what PNG cannot hold")
        name, kind = f"{file_name(name, kind)}.png", "png"
    owner.artist.savefig(file_name(name, kind), format=kind, dpi=dpi or None)


family(_save, "print saveas savefig exportgraphics", 0, on="")


@command(on="")
def waitbar(*_: Value) -> Value:
    """Show nothing, and give a handle that `close` and `delete` take."""
    return _WAITBAR.handle


_WAITBAR = Graphic("figure", handles.ROOT)
_WAITBAR.delete = lambda: None  # type: ignore[method-assign]


def _idle(name: str, *_: Value) -> Value:
    """Do nothing, since matplotlib sees to this by itself."""
    if name in _LOOKS.split():
        words.warn_of_looks(f"'{name}'")
    return {"graphics_toolkit": "qt", "available_graphics_toolkits": Cell(["qt"])}.get(name)


_LOOKS = "lighting camlight light material hidden linkaxes xtickformat ytickformat"
family(_idle, f"rotate3d zoom pan shading movegui orient {_LOOKS}", on="")
family(_idle, "graphics_toolkit available_graphics_toolkits", on="")

"""The tree of figures, axes and plots behind the handles, and the properties of each.

pyplot's current figure and axes are ours, so its calls and ours mix. With `OCTCOMPAT_DRAW=0` only
the tree is kept.
"""

import functools
import itertools
import os
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from octcompat._octave.calls import TOO_MANY_OUTPUTS
from octcompat._octave.errors import OctaveError
from octcompat.core import statistics
from octcompat.core.registry import Function
from octcompat.core.values import REAL_SCALARS, Array, Value, array, canonical, reals
from octcompat.plot._canvas import module
from octcompat.plot.figures import words
from octcompat.plot.figures.words import Properties

Artist: TypeAlias = Any  # anything of matplotlib's, which is not imported until it is needed
Painter: TypeAlias = Callable[[Artist, Properties, Properties], Artist]
Command: TypeAlias = Callable[..., Value]

DRAWS = os.environ.get("OCTCOMPAT_DRAW") != "0"
FUNCTIONS: dict[str, Function] = {}
ACTS_ON: dict[str, str] = {}  # what `command` was told
FRACTION = 341782637 / 2**30  # of every handle but a figure's, which tells it from data
_numbers = itertools.count(1)
_by_handle: "weakref.WeakValueDictionary[float, Graphic]" = weakref.WeakValueDictionary()


@functools.cache
def pyplot() -> Artist:
    return module("pyplot")


def vector(x: Value) -> Array:
    return reals("data", x).flatten("F").astype(float, copy=False)


class Graphic:
    """What a handle stands for. Its `painter` takes axes, its properties and their keywords."""

    def __init__(
        self, kind: str, parent: "Graphic | None", painter: Painter | None = None,
        handle: float | None = None,
    ) -> None:  # fmt: skip
        self.kind, self.painter, self.parent = kind, painter, parent or self
        self.handle = np.float64(-next(_numbers) - FRACTION if handle is None else handle)
        self.properties: Properties = {}
        self.role = ""
        self.children: dict[Value, Graphic] = {}  # by handle; a title or legend by that word
        self.current: Graphic | None = None
        self.artist: Artist = None
        self.callbacks: Artist = None
        self.twin: Graphic | None = None  # the axes with the other y-axis
        self.place = (0.0, 0.0, 1.0, 1.0)  # left, top, right and bottom in a grid of subplots
        self.is_held = self.is_deep = False
        _by_handle[self.handle] = self

    def add(
        self, kind: str, painter: Painter | None, given: Properties, role: str = ""
    ) -> "Graphic":
        """A new child, drawn. It takes the place of one with the same role."""
        if role in self.children:
            self.children[role].delete()
        child = Graphic(kind, self, painter)
        self.children[role or child.handle] = child
        child.role = role
        child.update(given)
        return child

    def plots(self) -> list["Graphic"]:
        return [child for role, child in self.children.items() if not isinstance(role, str)]

    def update(self, given: Properties) -> None:
        for name, new in given.items():
            if words.only_looks(self.kind, name):
                words.warn_of_looks(f"The {self.kind} property '{name}'")
            self.properties[name] = new.copy() if type(new) is np.ndarray else new
        if self.kind in UPDATERS:
            UPDATERS[self.kind](self, given)
        elif not self._changed_in_place(given):
            self.paint()

    def _changed_in_place(self, given: Properties) -> bool:
        """Try that, since it is quick, and keeps the colour and the place in a legend."""
        if self.artist is None or self.kind not in ("line", "patch", "histogram", "scatter"):
            return False
        if any(words.KEYWORDS[self.kind].get(name) == "" for name in given):
            if self.painter is not paint_line:
                return False
            ax = self.parent.artist
            setter = self.artist.set_data_3d if self.parent.is_deep else self.artist.set_data
            setter(*(data := points(ax, self.properties)))
            if not self.parent.is_deep and len(data[0]) == len(data[1]):
                ax.relim()
                ax.autoscale_view()
        elif self.kind == "scatter" and "marker" in given:
            return False
        style = words.keywords(self.kind, self.properties if self.kind == "line" else given)
        first = self.parts()[0]
        if "label" in style:
            first.set_label(style.pop("label"))
        for part in getattr(first, "patches", [first]):
            part.set(**style)
        return True

    def paint(self) -> None:
        if not (DRAWS and self.painter):
            return
        self.erase()
        style = words.keywords(self.kind, self.properties)
        self.artist = self.painter(self.parent.artist, self.properties, style)
        for part in self.parts():
            part.graphic = self  # which keeps this alive for as long as it shows
            if hasattr(part, "set_cmap"):
                recolor(self.parent, part)

    def parts(self) -> list[Artist]:
        if self.artist is None:
            return []
        return self.artist if type(self.artist) is list else [self.artist]

    def erase(self) -> None:
        for part in self.parts():
            if self.kind == "text" and self.role:
                part.set_text("")
            elif getattr(part, "figure", True) is not None:
                part.remove()
        self.artist = None

    def forget(self) -> None:
        for child in self.children.values():
            child.forget()
        _by_handle.pop(self.handle, None)

    def delete(self) -> None:
        if self.kind == "figure" and DRAWS:
            pyplot().close(self.artist)
        elif DRAWS:
            if self.kind == "axes":
                remove_colorbar(self)
            self.erase()
        self.forget()
        siblings = self.parent.children
        siblings.pop(self.role or self.handle, None)
        if self.parent.current is self:
            alike = [one for one in siblings.values() if one.kind == self.kind]
            self.parent.current = alike[-1] if alike else None

    def select(self) -> "Graphic":
        self.parent.current = self
        if self.kind == "axes":
            self.parent.select()
        if DRAWS:
            (pyplot().sca if self.kind == "axes" else pyplot().figure)(self.artist)
        return self


ROOT = Graphic("root", None, handle=0)
UPDATERS: dict[str, Callable[[Graphic, Properties], None]] = {}


def paint_line(ax: Artist, p: Properties, style: Properties) -> Artist:
    above = {"zorder": 10} if ax.name == "3d" else {}  # or any surface would hide it
    return ax.plot(*points(ax, p), **above, **style)[0]


def points(ax: Artist, p: Properties) -> list[Array]:
    """The coordinates that these axes can show."""
    found = [vector(p["xdata"]), vector(p["ydata"])]
    if ax.name == "3d":
        found.append(vector(p["zdata"]) if "zdata" in p else np.zeros_like(found[0]))
    return found


def _adopted(kind: str, parent: Graphic, artist: Artist) -> Graphic:
    """The record of a figure or axes, which pyplot may have made."""
    if not hasattr(artist, "graphic"):
        artist.graphic = made = Graphic(kind, parent, handle=getattr(artist, "number", None))
        made.artist, made.is_deep = artist, getattr(artist, "name", "") == "3d"
        if kind == "axes" and (spec := artist.get_subplotspec()):
            rows, columns, first, last = spec.get_topmost_subplotspec().get_geometry()
            made.place = grid_place(rows, columns, [first, last])
    found: Graphic = artist.graphic
    if kind == "axes" and found.callbacks is not artist.callbacks:  # `plt.cla` makes new ones
        found.callbacks, found.children, found.properties = artist.callbacks, {}, {}
    return found


def grid_place(rows: int, columns: int, cells: list[int]) -> tuple[float, float, float, float]:
    y, x = [k // columns for k in cells], [k % columns for k in cells]
    return min(x) / columns, min(y) / rows, (max(x) + 1) / columns, (max(y) + 1) / rows


def open_figure(number: int | None = None) -> Graphic:
    taken = set(pyplot().get_fignums() if DRAWS else ROOT.children)
    number = number or min(set(range(1, len(taken) + 2)) - taken)
    if DRAWS:
        layout = {} if number in taken else {"layout": "constrained"}
        return _adopted("figure", ROOT, pyplot().figure(number, **layout))
    ROOT.current = ROOT.children.pop(number, None) or Graphic("figure", ROOT, handle=number)
    ROOT.children[number] = ROOT.current
    return ROOT.current


def all_figures() -> list[Graphic]:
    if not DRAWS:
        return ROOT.plots()
    managers = module("_pylab_helpers").Gcf.get_all_fig_managers()  # `plt.figure` would select each
    return [_adopted("figure", ROOT, manager.canvas.figure) for manager in managers]


def current_figure() -> Graphic:
    if DRAWS and pyplot().get_fignums():
        return _adopted("figure", ROOT, pyplot().gcf())
    return open_figure() if DRAWS or not ROOT.current else ROOT.current


def all_axes(figure: Graphic) -> list[Graphic]:
    if not DRAWS:
        return [one for one in figure.plots() if one.kind == "axes"]
    found = [ax for ax in figure.artist.axes if ax.get_label() != "<colorbar>"]
    return [_adopted("axes", figure, ax) for ax in found]


def inside(one: Graphic) -> list[Graphic]:
    return all_figures() if one is ROOT else all_axes(one) if one.kind == "figure" else one.plots()


def add_axes(figure: Graphic, make: Callable[[Artist], Artist]) -> Graphic:
    if DRAWS:
        return _adopted("axes", figure, make(figure.artist))
    figure.current = figure.add("axes", None, {})
    return figure.current


def current_axes() -> Graphic:
    figure = current_figure()
    if not DRAWS and figure.current:
        return figure.current
    return add_axes(figure, lambda artist: artist.gca())


def lookup(handle: Value) -> Graphic | None:
    if type(handle) not in REAL_SCALARS:
        return None
    if DRAWS and handle > 0:
        return next((figure for figure in all_figures() if figure.handle == handle), None)
    return _by_handle.get(handle)


def is_handle(x: Value) -> bool:
    """Whether a value holds handles other than figures' numbers."""
    if (a := np.asarray(x)).dtype.kind != "f" or not np.isfinite(a).all():
        return False
    return bool((a < 0).any() and ((a >= 0) | (np.ceil(a) - a == FRACTION)).all())


def each(handles: Value) -> Iterator[Graphic]:
    for handle in vector(handles):
        if not (found := lookup(handle)):
            raise OctaveError(f"invalid handle (= {handle:g})")
        yield found


def mapped(ax: Artist) -> list[Artist]:
    """What takes its colours from the colormap."""
    able = [part for part in ax.get_children() if hasattr(part, "set_cmap")]
    return [part for part in able if part.get_array() is not None]


def recolor(axes: Graphic, part: Artist) -> None:
    colors = axes.properties.get("colormap", axes.parent.properties.get("colormap"))
    own = part.graphic.properties if hasattr(part, "graphic") else {}
    if colors is not None and getattr(part, "colors", None) is None:
        part.set_cmap(module("colors").ListedColormap(array(colors)))
    if own.get("cdatamapping") == "direct":
        first = int(array(own["cdata"]).dtype.kind == "f")
        part.set_clim(first, first + part.get_cmap().N)
    elif "clim" in axes.properties:
        part.set_clim(*vector(axes.properties["clim"]))


def remove_colorbar(axes: Graphic) -> None:
    if "colorbar" in axes.children:
        axes.children["colorbar"].delete()
    for part in mapped(axes.artist) if DRAWS else ():
        if part.colorbar:  # pyplot's
            part.colorbar.remove()


def clear(axes: Graphic, *, resets: bool = True) -> None:
    """Remove the plots, and with `resets` all else. It takes a tenth of the time of `Axes.cla`."""
    remove_colorbar(axes)
    if resets:
        if axes.twin and axes.twin.properties.get("follows"):
            axes.twin.delete()
            axes.twin = None
        kept = ("position", "units", "yaxislocation", "follows")
        axes.properties = {name: axes.properties[name] for name in kept if name in axes.properties}
    for role in list(axes.children):
        if resets or role == "legend" or type(role) is not str:
            axes.children.pop(role).forget()
    if not DRAWS:
        return
    ax = axes.artist
    for part in [*ax.collections, *ax.lines, *ax.patches, *ax.images, *ax.texts, ax.get_legend()]:
        if part and part.axes:
            part.remove()
    ax.containers.clear()
    ax.set_prop_cycle(None)
    if axes.properties.get("yaxislocation") == "right":
        axes.update({"colororderindex": 2})
    ax.relim()
    if resets and axes.is_deep:
        ax.clear()
        axes.callbacks = ax.callbacks
    elif resets:
        for text in (ax.title, ax.xaxis.label, ax.yaxis.label):
            text.set_text("")
        for letter, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
            if axis.get_scale() != "linear" or not axis.isDefault_majloc:
                ax.set(**{f"{letter}scale": "linear"})
            if axis.get_inverted():
                axis.set_inverted(False)
        ax.set_aspect("auto")
        ax.set_box_aspect(None)
        ax.set_axis_on()
        ax.set_frame_on(True)
        ax.grid(False, "both")
        ax.set_autoscale_on(True)


def set_depth(axes: Graphic, is_deep: bool) -> None:
    """Make axes three-dimensional or flat. matplotlib needs new ones for that."""
    if axes.is_deep == is_deep:
        return
    axes.is_deep = is_deep
    if DRAWS:
        old, figure = axes.artist, axes.parent.artist
        if old.has_data() and not axes.plots():
            raise OctaveError("axes that pyplot drew on cannot change between 2-D and 3-D.")
        if "colorbar" in axes.children:
            axes.children["colorbar"].erase()
        place, was_current = old.get_subplotspec() or old.get_position().bounds, figure.gca()
        add = figure.add_axes if isinstance(place, tuple) else figure.add_subplot
        axes.artist = add(place, projection="3d" if is_deep else None)
        axes.artist.graphic, axes.callbacks = axes, axes.artist.callbacks
        axes.artist.set(title=old.get_title(), xlabel=old.get_xlabel(), ylabel=old.get_ylabel())
        if was_current is not old:
            figure.sca(was_current)
        old.remove()
        for child in sorted(axes.children.values(), key=lambda one: bool(one.role)):
            child.artist = None
            child.paint()
        axes.update({"view": np.array([-37.5, 30])} if is_deep else {})
        axes.update({name: new for name, new in axes.properties.items() if name != "view"})


def other_side(axes: Graphic) -> Graphic:
    """The axes that share these ones' x-axis."""
    if axes.twin is None:
        axes.twin = add_axes(axes.parent, lambda _: axes.artist.twinx())
        axes.twin.twin, axes.twin.place = axes, axes.place
        axes.twin.update({"yaxislocation": "right", "colororderindex": 2})
    return axes.twin


def command(outputs: int = 1, *, on: str = "axes", name: str = "") -> Callable[[Command], Command]:
    """Make a public function, with a row in `FUNCTIONS`.

    With `on="axes"` the body first takes the axes that the call names, or the current ones. So it
    does with `"2d"` and `"3d"`, which replace their plot unless it is held or `hold=True`.
    """

    def decorate(body: Command) -> Command:
        called = name or body.__name__.removesuffix("_")

        @functools.wraps(body)
        def call(*args: Value, nargout: int | None = None, hold: bool = False) -> Value:
            if (nargout or 0) > max(outputs, 1):
                raise OctaveError(f"{called}: {TOO_MANY_OUTPUTS} nargout is at most {outputs}.")
            if called == "hist" and nargout:
                return statistics.hist(*args, nargout=nargout)
            try:
                result = body(*(_with_axes(list(args), on, hold) if on else args))
            except (TypeError, ValueError, LookupError) as error:
                if isinstance(error, TypeError) and not error.__traceback__.tb_next:  # type: ignore[union-attr]
                    raise OctaveError(f"Invalid call to {called}") from None
                raise OctaveError(f"{called}: {str(error).removeprefix('data: ')}") from error
            found = [public(one) for one in (result if type(result) is tuple else [result])]
            return tuple(found[:nargout]) if (nargout or 0) > 1 else found[0]

        call.__name__ = call.__qualname__ = called
        FUNCTIONS[called], ACTS_ON[called] = Function(called, call, outputs, ()), on
        return call

    return decorate


def family(body: Command, names: str, outputs: int = 1, *, on: str = "axes") -> None:
    """Make a public function of each name, whose body takes that name first."""
    for name in names.split():
        command(outputs, on=on, name=name)(functools.wraps(body)(functools.partial(body, name)))


def public(result: Value) -> Value:
    if type(result) is list:
        return canonical(np.array([one.handle for one in result]).reshape(-1, 1))
    if type(result) is np.ndarray:
        return canonical(result.copy())
    return result.handle if isinstance(result, Graphic) else result


def _with_axes(args: list[Value], on: str, hold: bool) -> list[Value]:
    axes = lookup(args[0]) if args and type(args[0]) in REAL_SCALARS and args[0] < 0 else None
    if axes:
        del args[0]
    for k, item in enumerate(args[:-1]):
        if isinstance(item, str) and item.lower() == "parent":
            axes = lookup(args[k + 1])
    axes = axes or current_axes()
    if on != "axes" and not (hold or axes.is_held):
        clear(axes)
        set_depth(axes, on == "3d")
    elif on == "3d":
        set_depth(axes, True)
    return [axes, *args]

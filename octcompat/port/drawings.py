"""What a run observed of its figures: facts about each call, by which `emit.plots` writes it.

A fact is a word, or a tuple that starts with one. Some are of a single visit. The others are of a
plot, from the clearing of its axes to the next, and are noted for every call that had a part in it.
"""

import functools
import weakref
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from octcompat import core
from octcompat.core.values import Value, array
from octcompat.plot.figures import handles, settings, words
from octcompat.plot.figures.handles import Command, Graphic
from octcompat.port.kinds import Observations, Observer

Facts = set[Hashable]
OF_OURS = ("gscatter", "confusionchart", "plotPartialDependence")  # these draw through pyplot
# What pyplot's legend names in the order of drawing, and what takes its colours from the colormap.
KEYED = {"plot", "plot3", "semilogx", "semilogy", "loglog", "stairs", "line", "xline", "yline"}
KEYED |= {"scatter", "scatter3"}
MAPPED = ("image", "imagesc", "imshow", "pcolor", "surf", "surfc", "contour", "contourf", "heatmap")
_READERS = ("axis", "get", *words.SHORTHANDS)
_MOST_FACTS = 60
# Roughly the milliseconds that matplotlib takes.
_COSTS = dict.fromkeys(("figure", "clf", "cla", "subplot", "colorbar", "hist", "bar", *MAPPED), 15)
_COSTS |= dict.fromkeys(("print", "saveas", "savefig", "exportgraphics"), 200) | {"hold": 0}


@dataclass
class _Plot:
    sites: set[int] = field(default_factory=set)
    facts: Facts = field(default_factory=set)
    colored: set[int] = field(default_factory=set)  # the calls that use the colormap
    keys: int = 0  # lines and markers drawn before anything else


class _Watcher:
    """Makes each call of the watched program, and notes what it sees."""

    def __init__(self, seen: Observations) -> None:
        self.seen, self.facts = seen, seen.drawn
        self._plots: weakref.WeakKeyDictionary[Graphic, _Plot] = weakref.WeakKeyDictionary()
        self._colormaps: weakref.WeakKeyDictionary[Graphic, Hashable] = weakref.WeakKeyDictionary()
        self._last_colors: tuple[str, Value] = "", None

    def call(self, site: int, function: Command, *args: Value, **options: Value) -> Value:
        name, own = function.__name__, self.facts.setdefault(site, set())
        self.seen.visits[site] += 1
        self.seen.drawing_cost += _COSTS.get(name, 2)
        try:
            own.update(_of_arguments(name, args) if len(own) < _MOST_FACTS else ["varies"])
        except (ValueError, LookupError, TypeError):  # a model, or what the call will refuse
            own.add("varies")
        on = "2d" if name in OF_OURS else handles.ACTS_ON[name]
        axes = handles.lookup(args[0]) if args else None
        if axes and axes.handle < 0:  # some axes or a part of them, which need not be current
            own.update(["addressed"] * (name != "set"))
            while axes and axes.kind != "axes":
                axes = axes.parent if axes.parent.handle < 0 else None
        else:
            axes = handles.current_axes() if on else None
        if axes is None or name in ("hold", "ishold", "subplot", "delete"):
            return self._call_of_figure(site, name, function, args, options)
        if on in ("2d", "3d") or name == "cla":
            self._begin(own, axes, name == "cla")
        plot, was_deep = self._plots.setdefault(axes, _Plot()), axes.is_deep
        own.update(["reversed"] * (axes.properties.get("ydir") == "reverse"))
        own.update(["clim"] * ("clim" in axes.properties and axes.is_held))
        own.update(["has colorbar"] * ("colorbar" in axes.children))
        count, result = len(axes.children), function(*args, **options)
        if name in OF_OURS:
            axes.add("patch", None, {})
        if axes.twin or (plot.sites and was_deep != axes.is_deep):
            self._note(plot, "rebuilt")
        if axes.is_deep and not (plot.sites or own & {"replaces", "held"}):
            own.add("first" if _is_alone(axes) and not was_deep else "first of several")
        plot.sites.add(site)
        own.update(plot.facts)
        self._of_plot(site, name, args, axes, plot, len(axes.children) - count)
        own.update(["reads"] * (name in _READERS and result is not None))
        return result

    def _begin(self, own: Facts, axes: Graphic, is_clearing: bool) -> None:
        """Note what a call that draws finds in its axes."""
        old = self._plots.get(axes)
        if not old or not old.sites:
            return
        if axes.is_held and not is_clearing:
            own.add("held")
            return
        own.add("replaces")
        self.seen.drawing_cost += _COSTS["cla"]
        own.update(["beside"] * (not _is_alone(axes) or not axes.plots()))
        own.update(["over settings"] * ("set" in old.facts))
        is_sticky = {"dataaspectratio", "plotboxaspectratio"} & set(axes.properties)
        if is_sticky or axes.is_deep or axes.twin or "colorbar" in axes.children:
            own.add("over more than cla clears")
        if not (is_clearing and old.facts & {"set", "deep"}):
            del self._plots[axes]

    def _of_plot(
        self, site: int, name: str, args: Sequence[Value], axes: Graphic, plot: _Plot, added: int
    ) -> None:
        found: list[Hashable] = ["deep" if axes.is_deep else "flat"]
        draws = name in OF_OURS or handles.ACTS_ON[name] in ("2d", "3d") or name in _ADDING
        if name in KEYED:
            plot.keys += added * ("other" not in plot.facts)
        elif draws and name != "text":
            found.append("other")
        found += ["set"] * (not draws and name != "cla")
        found += ["limited"] * any(f"{letter}lim" in axes.properties for letter in "xy")
        found += ["bare"] * (axes.properties.get("visible") == "off")
        found += ["several"] * (draws and len(axes.children) > 1 and len(axes.plots()[:2]) > 1)
        if name in MAPPED or (name.startswith("scatter") and ("colors",) in self.facts[site]):
            plot.colored.add(site)
            if name != "imshow" and (colormap := self._colormaps.get(axes.parent)):
                self._color(site, *colormap)  # type: ignore[misc]
        if name == "legend":
            names = words.legend_properties(args).get("string", ())
            is_plain = (
                "other" not in plot.facts or len(axes.plots()) == 1 or 0 < len(names) <= plot.keys
            )
            is_unnamed = not names and not any("displayname" in x.properties for x in axes.plots())
            is_hidden = any("handlevisibility" in one.properties for one in axes.plots())
            self.facts[site].update(["unkeyed"] * (not is_plain or is_unnamed or is_hidden))
            self.facts[site].update(("of", one) for one in plot.sites if not plot.keys)
        if name == "colorbar":
            self.facts[site].update([("of", one) for one in plot.colored] or ["of nothing"])
        for fact in found:
            self._note(plot, fact)

    def _note(self, plot: _Plot, fact: Hashable) -> None:
        if fact not in plot.facts:
            plot.facts.add(fact)
            for site in plot.sites:
                self.facts[site].add(fact)

    def _color(self, site: int, source: int, name: str) -> None:
        self.facts[site].add(("colormap", name))
        self.facts[source].add(("of", site))

    def _call_of_figure(
        self, site: int, name: str, function: Command, args: Sequence[Value], options: Value
    ) -> Value:
        own, numbers = self.facts[site], [one.handle for one in handles.all_figures()]
        before = handles.all_axes(handles.current_figure()) if name == "subplot" else []
        result = function(*args, **options)
        own.update(["some open"] * bool(numbers))
        if name == "figure" and result not in numbers and result != max(numbers, default=0) + 1:
            own.add("fills a gap")
        for gone in (one for one in before if not handles.lookup(one.handle)):
            own.add("covers" if gone in self._plots else "covers blank")
        if name in settings.COLORMAPS:
            self._last_colors = name if len(result) >= 32 else "", result
        if name == "colormap" and args:
            known, colors = self._last_colors
            called = args[-1].lower() if type(args[-1]) is str else known * (args[-1] is colors)
            own.add(("named", called))
            self._colormaps[figure := handles.current_figure()] = site, called
            for plot in filter(None, map(self._plots.get, handles.all_axes(figure))):
                for one in plot.colored:
                    self._color(one, site, called)
        return result


@functools.cache
def watcher(observer: Observer) -> Command:
    """What all the modules of a watched program make their calls through."""
    return _Watcher(observer.seen).call


_ADDING = ("line", "patch", "rectangle", "text", "xline", "yline")


def _is_alone(axes: Graphic) -> bool:
    return axes.place == (0, 0, 1, 1) and len(axes.parent.children) == 1


def _of_arguments(name: str, args: Sequence[Value]) -> list[Hashable]:
    """The sizes of the data, with a letter for each length, and what matters of the values."""
    found: list[Hashable] = []
    letters: dict[int, str] = {1: "1"}
    sizes, data = [], []
    for k, one in enumerate(args):
        if isinstance(one, str) or (a := array(one)).dtype.kind in "OS":
            rows = words.rows(one) if not callable(one) else []
            found += [("marked up", k)] * any(map(words.has_markup, rows))
            found += [("text", k, one)] * (isinstance(one, str) and name not in _LABELS)
            sizes.append("")
            continue
        lengths = [a.size] if sum(n != 1 for n in a.shape) < 2 else a.shape
        sizes.append("".join(letters.setdefault(n, chr(96 + len(letters))) for n in lengths))
        found += [("count", k, a.size)] * (a.size <= 4)
        found += [("long", k)] * (a.size > 4)
        data.append(a)
    if name in ("bar", "barh") and len(data) > 1 and (np.diff(data[0].ravel()) != 1).any():
        found.append("uneven")
    if name == "contour" and len(data) == 4 and (np.diff(data[3].ravel()) <= 0).any():
        found.append("uneven")
    if name.startswith("contour") and len(data) == 4 and data[3].size == 1 and data[3] < 5:
        found.append("few")
    if name == "hist" and (count := array(data[-1] if data[1:] else 10)).size == 1:
        is_fair = np.isfinite(data[0]).all() and data[0].size and np.ptp(data[0] * 1.0)
        ours = core.hist(data[0].ravel(), count)
        if not is_fair or (np.histogram(data[0] * 1.0, int(count.item()))[0] != ours).any():
            found.append("uneven")  # a value on an edge goes to the other bin
    place = 3 + (name == "scatter3")
    if name.startswith("scatter") and sizes[place:] and sizes[place] == sizes[0]:
        found.append(("colors",))
    return [*found, ("sizes", *sizes)]


_LABELS = ("title", "xlabel", "ylabel", "zlabel", "sgtitle", "suptitle", "text", "legend")

"""Plain rules for figures: pyplot's calls, where the run showed that they draw the same."""

import ast
import functools
import os
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from octcompat._octave.errors import OctaveError
from octcompat.core.values import Value
from octcompat.plot.figures import handles, windows, words
from octcompat.plot.figures.words import Properties
from octcompat.port.drawings import KEYED, OF_OURS
from octcompat.port.emit.code import Code, Digits, as_int, call, converted, fill, flattened, listed
from octcompat.port.emit.context import Context, Level
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call

Rule: TypeAlias = Callable[["_Call"], list[str]]
_RULES: dict[str, Rule] = {}
_MOST_PAUSES = 100  # `plt.pause` redraws at every call, where `figures.drawnow` skips some
_COLORMAPS = "gray jet hot cool hsv spring summer autumn winter bone copper pink viridis turbo"
_SPECIFICATION = re.compile(r"(?!.*([a-z]).*\1)([krgbcmyw]|--|-\.|[-:+o*.x|_sd^v<>h]){1,3}")
# The properties of axes that pyplot sets, and the words or the size that each must have.
_OF_AXES = {"xlim": "xlim", "ylim": "ylim", "xtick": "xticks", "ytick": "yticks"}
_OF_AXES |= {"xscale": "xscale", "yscale": "yscale"}
_AXIS = {
    **{word: f"plt.axis({word!r})" for word in ("on", "off", "equal", "image")},
    **{"tight": "plt.autoscale(tight=True)", "auto": "plt.autoscale()"},
    "square": "plt.gca().set_box_aspect(1)",
}


class _NotPlain(Exception):
    """The call stays one of `figures`."""


def _require(condition: object) -> None:
    if not condition:
        raise _NotPlain


class _Datum:
    """An argument that is not a text. `value` is its number or numbers, if they are written out."""

    def __init__(self, code: Code, node: tree.Expression, place: int) -> None:
        self.code, self.node, self.place = code, node, place
        self.value: Value = tree.constant(node)
        if isinstance(node, tree.Matrix):
            self.value = np.array(node.rows, float)
        elif isinstance(node, tree.CellArray) and all(
            isinstance(one, tree.Text) for row in node.rows for one in row
        ):
            self.value = [one.value for row in node.rows for one in row]  # type: ignore[attr-defined]


class _Computed(str):
    """A text that is not written out: one of those that it was `seen` to be."""

    datum: _Datum
    seen: list[str]


class _Call:
    """A statement that calls a function of `figures`, and the facts that the run gave."""

    def __init__(self, context: Context, node: tree.Expression) -> None:
        self.context, self.site = context, context.program.sites[node]
        self.name, self.nodes = as_call(node)
        self.facts = context.seen.drawn.get(self.site, set())
        self.visits = context.seen.visits[self.site]

    def noted(self, word: str, *first: Hashable) -> list[tuple[Value, ...]]:
        """The rest of each fact that starts so."""
        start = (word, *first)
        found = (one for one in self.facts if isinstance(one, tuple))
        return sorted(one[len(start) :] for one in found if one[: len(start)] == start)

    def arguments(self) -> list[Value]:
        """A str for each text, as the functions of `words` take them, and else a `_Datum`."""
        found: list[Value] = []
        for place, node in enumerate(self.nodes):
            if isinstance(node, tree.Text):
                found.append(node.value)
                continue
            _require(not isinstance(node, tree.Braces | tree.Field) or self.context.kinds(node))
            _require(all(kind.type != "several" for kind in self.context.kinds(node)))
            found.append(datum := _Datum(self.context.value(node), node, place))
            _require(datum.value is not None or (self.visits and "varies" not in self.facts))
            if datum.code.is_always("text", "sre"):
                seen = [text for (text,) in self.noted("text", place)]
                found[-1] = made = _Computed(seen[0] if seen else "?")
                made.datum, made.seen = datum, seen
        return found

    def read(self, kind: str, *flags: str) -> tuple[list[_Datum], Properties]:
        return next(words.groups(kind, self.arguments(), flags=flags))

    def sizes(self, *data: _Datum) -> set[str]:
        """Such as "a a" for two vectors of one length, or "1 ab" for a scalar and a matrix."""
        found = set()
        for sizes in self.noted("sizes"):
            text = " ".join(sizes[one.place] for one in data)
            letters = "".join(dict.fromkeys(re.findall("[a-z]", text)))
            found.add(text.translate(str.maketrans(letters, "abcdefghijkl"[: len(letters)])))
        _require(found)
        return found

    def counted(self, datum: _Datum, count: int) -> ast.expr:
        """A vector that always has this many finite numbers."""
        if datum.value is None:
            _require(self.noted("count", datum.place) == [(count,)])
            _require(("long", datum.place) not in self.facts)
        _require(datum.value is None or np.size(datum.value) == count)
        _require(all(kind.is_finite for kind in datum.code.kinds))
        return _numbers(datum)

    def label(self, text: Value, interpreter: str = "tex") -> ast.expr:
        if isinstance(text, _Datum):
            _require(isinstance(text.value, list))
            return _constant(words.label(text.value, interpreter))
        if not isinstance(text, _Computed):
            return _constant(words.label(text, interpreter))
        if ("marked up", text.datum.place) not in self.facts:
            return text.datum.code.syntax
        return call(
            "figures.label", text.datum.code, *[_constant(interpreter)] * (interpreter != "tex")
        )

    def keywords(self, kind: str, given: Properties, *handled: str) -> dict[str, ast.expr]:
        """matplotlib's keywords. Each property must have one, or be among those `handled`."""
        known, fixed, computed = words.KEYWORDS[kind], {}, {}
        for name, one in given.items():
            if name in (*handled, "specification"):
                continue
            _require(known.get(name))
            if name == "displayname":
                computed["label"] = self.label(one)
            elif isinstance(one, _Computed):
                _require(one.seen and all(words.setting(name, x) == x != "o" for x in one.seen))
                computed[known[name]] = one.datum.code.syntax
            elif isinstance(one, str) or one.value is not None:
                fixed[name] = one if isinstance(one, str) else one.value
            else:
                _require(name != "markerindices")
                computed[known[name]] = self.counted(one, 3 if name.endswith("color") else 1)
        return {key: _constant(one) for key, one in words.keywords(kind, fixed).items()} | computed

    def colormap(self) -> dict[str, ast.expr]:
        names = [name for (name,) in self.noted("colormap")]
        _require(len(names) < 2 and set(names) <= set(_COLORMAPS.split()))
        return {"cmap": _constant(names[0])} if names else {}

    def are_plain(self) -> bool:
        """Whether the calls on which this one acts were written plainly in the last pass."""
        return {site for (site,) in self.noted("of")} <= self.context.plain_drawings

    def line(self, function: str, *parts: ast.expr, **options: ast.expr) -> list[str]:
        return [ast.unparse(call(function, *parts, **options))]

    def axes(self) -> str:
        """Three-dimensional axes, which are new unless the plot is held."""
        is_new = bool(self.facts & {"first", "replaces"})
        _require(not self.facts & {"first of several", "flat", "held" if is_new else "beside"})
        _require("beside" not in self.facts)
        return "plt.axes(projection='3d')" if is_new else "plt.gca()"


def _constant(value: Value) -> ast.expr:
    if isinstance(value, tuple | list):
        return (ast.Tuple if isinstance(value, tuple) else ast.List)([*map(_constant, value)])
    if (
        isinstance(value, str)
        and "\\" in value[:-1]
        and re.fullmatch(r"[ !#-~]*[^\\\W]?[$)\w]", value)
    ):
        return Digits(f'r"{value}"')
    return ast.Constant(int(value) if isinstance(value, float) and value.is_integer() else value)


def _numbers(datum: _Datum, is_flat: bool = True) -> ast.expr:
    """Real numbers, with a vector as 1-D. `plt.plot` takes a column too."""
    code = datum.code
    _require(code.kinds and all(kind.is_number and kind.shape != "n" for kind in code.kinds))
    if isinstance(datum.value, np.ndarray) and 1 in datum.value.shape:
        return _constant(datum.value.ravel().tolist())
    made = converted(code, {"r": 1, "c": 1} if is_flat else {"r": 1})
    _require(made)
    match (made or code).syntax:
        case ast.Call(ast.Attribute(ast.Name("np"), "array"), [ast.List() as items], []):
            return items
    return (made or code).syntax


def _rule(names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(names.split(), rule))
        return rule

    return register


def _coordinates(one: _Call, data: Sequence[_Datum], is_flat: bool = True) -> list[ast.expr]:
    """`x, y` from those or from `y` alone, as vectors of one length or a vector and columns."""
    parts, sizes = [_numbers(datum, is_flat) for datum in data], one.sizes(*data)
    if len(data) == 1:
        _require(one.context.is_pure(data[0].node) and len(ast.unparse(parts[0])) < 30)
        _require(sizes <= {"a", "1"} | (set() if is_flat else {"ab", "aa"}))
        is_scalar = [not data[0].code.rank(kind) for kind in data[0].code.kinds]
        _require(all(is_scalar) or not any(is_scalar))
        if isinstance(parts[0], ast.List):
            return [fill(f"range(1, {len(parts[0].elts) + 1})"), parts[0]]
        return [fill("1" if all(is_scalar) else "range(1, len({0}) + 1)", parts[0]), parts[0]]
    if sizes == {"a ba"} and not is_flat:
        return [parts[0], fill("{0}.T", parts[1])]
    matrices = set() if is_flat else {"a ab", "a aa", "ab ab", "aa aa"}
    _require(sizes <= {" ".join(size * len(data)) for size in "a1"} | matrices)
    return parts


@_rule("plot semilogx semilogy loglog plot3 line stairs")
def _lines(one: _Call) -> list[str]:
    name = {"line": "plot", "stairs": "step"}.get(one.name, one.name)
    function = f"{one.axes()}.plot" if name == "plot3" else f"plt.{name}"
    _require(name in ("plot", "plot3") or "deep" not in one.facts)
    made: list[tuple[list[ast.expr], dict[str, ast.expr]]] = []
    for data, given in words.groups("line", one.arguments(), 3 if name == "plot3" else 2):
        _require(len(data) in ((3,) if name == "plot3" else (1, 2)))
        parts, text = _coordinates(one, data, name == "plot3"), given.get("specification", "")
        given = {"color": "k"} | given if one.name == "line" else given
        options, seen = one.keywords("line", given), getattr(text, "seen", [text])
        if all(_SPECIFICATION.fullmatch(each) for each in seen):
            styles = [words.keywords("line", words.line_style(each) or {}) for each in seen]
            _require(len({"markerfacecolor" in style for style in styles}) == 1)
            parts.append(text.datum.code.syntax if isinstance(text, _Computed) else _constant(text))
            for key, word in styles[0].items():
                if key != "markerfacecolor" and getattr(options.get(key), "value", None) == word:
                    del options[key]
        else:
            _require(not isinstance(text, _Computed))
        options |= {"where": _constant("post")} if name == "step" else {}
        options |= {"zorder": _constant(10)} if {"deep", "other"} <= one.facts else {}
        made.append((parts, options))
    if not any(options for _, options in made) and name != "plot3":
        made = [([part for parts, _ in made for part in parts], {})]
    _require(len(made) == 1 or "projection" not in function)
    return [text for parts, options in made for text in one.line(function, *parts, **options)]


@_rule("xline yline")
def _straight(one: _Call) -> list[str]:
    (datum,), given = one.read("line")
    _require(not isinstance(given.get("specification"), _Computed) and "deep" not in one.facts)
    function = "plt.axvline" if one.name == "xline" else "plt.axhline"
    return one.line(function, one.counted(datum, 1), **one.keywords("line", {"color": "k"} | given))


@_rule("scatter scatter3")
def _scatter(one: _Call) -> list[str]:
    count = 2 + (one.name == "scatter3")
    data, given = one.read("scatter", "filled")
    parts, options = _coordinates(one, data[:count]), {}
    text, color = given.get("specification"), given.pop("color", None)
    if data[count:] and not (data[count].value is not None and not np.size(data[count].value)):
        _require(one.sizes(data[0], data[count]) <= {"a a", "a 1", "1 1"})
        options["s"] = _numbers(data[count])
    if isinstance(text, _Computed):
        _require(set(text.seen) <= set("krgbcmyw"))
    if ("colors",) in one.facts:
        _require(one.sizes(data[0], data[-1]) == {"a a"} and "clim" not in one.facts)
        options |= {"c": _numbers(data[-1]), **one.colormap()}
    elif color or data[count + 1 :]:
        shade = _constant(words.setting("color", color)) if color else one.counted(data[-1], 3)
        shade = text.datum.code.syntax if isinstance(text, _Computed) else shade
        is_ring = words.is_ring(given) and "filled" not in given
        options |= (
            {"facecolor": _constant("none"), "edgecolor": shade} if is_ring else {"color": shade}
        )
    options |= one.keywords("scatter", given, "filled", "linestyle")
    return one.line(f"{one.axes() if count == 3 else 'plt'}.scatter", *parts, **options)


@_rule("bar barh stem")
def _bars(one: _Call) -> list[str]:
    data, given = one.read("line" if one.name == "stem" else "patch")
    _require(len(data) < 3 and not one.facts & {"uneven", "deep"})
    _require(
        not given or (one.name != "stem" and not isinstance(given.get("specification"), _Computed))
    )
    options = one.keywords("patch", words.faces(given))
    return one.line(f"plt.{one.name}", *_coordinates(one, data), **options)


@_rule("hist histogram")
def _histogram(one: _Call) -> list[str]:
    (x, *bins), given = one.read("patch" if one.name == "hist" else "histogram")
    _require(one.sizes(x) == {"a"} and len(bins) < 2 and not one.facts & {"uneven", "deep"})
    _require(not any(kind.has_nan for kind in x.code.kinds) and x.code.is_always("real"))
    options = {} if one.name == "hist" else {"bins": _constant("auto"), "alpha": _constant(0.6)}
    for datum in bins:
        _require(datum.code.is_scalar or (one.name != "hist" and one.sizes(datum) == {"a"}))
        options["bins"] = as_int(datum.code).syntax if datum.code.is_scalar else _numbers(datum)
    if given.get("normalization") == "pdf":
        options["density"] = _constant(bool(given.pop("normalization")))
    options |= one.keywords("patch", {"edgecolor": "k"} | words.faces(given))
    return one.line("plt.hist", _numbers(x), **options)


@_rule("contour contourf")
def _contours(one: _Call) -> list[str]:
    data, given = one.read("contour")
    _require(len(data) in (3, 4) and not one.facts & {"deep", "clim"})
    _require(one.sizes(*data[:3]) <= {"a b ba", "a a aa", "ab ab ab", "aa aa aa"})
    _require(not isinstance(given.get("specification"), _Computed))
    options = one.keywords("contour", given)
    if isinstance(options.get("colors"), ast.Tuple | ast.List):
        options["colors"] = listed([options["colors"]])
    for levels in data[3:]:
        if levels.code.is_scalar:  # matplotlib takes a count as a hint, which will do for many
            _require("few" not in one.facts)
            found = as_int(levels.code).syntax
        elif levels.value is not None:
            found = _constant((np.unique(levels.value) + 0.0).tolist())
        else:
            _require(one.sizes(levels) == {"a"})
            found = fill("np.unique({0})" if "uneven" in one.facts else "{0}", _numbers(levels))
        _require(one.name == "contour" or levels.code.is_scalar)  # Octave's bands are others
        options = {"levels": found} | options
    _require(one.name == "contour" or not given)
    options |= {} if "colors" in options else one.colormap()
    return one.line(f"plt.{one.name}", *map(_numbers, data[:3]), **options)


@_rule("surf mesh")
def _surface(one: _Call) -> list[str]:
    data, given = one.read("surface")
    _require(len(data) == 3 and "clim" not in one.facts and (one.name == "surf" or not given))
    x, y, z = map(_numbers, data)
    if not one.sizes(*data) <= {"ab ab ab", "aa aa aa"}:
        _require(one.sizes(*data) <= {"a b ba", "a a aa"})
        parts = [ast.Starred(call("np.meshgrid", x, y)), z]
    else:
        parts = [x, y, z]
    if one.name == "mesh":
        return one.line(f"{one.axes()}.plot_wireframe", *parts)
    options = one.keywords("surface", given)
    colors = {} if "facecolor" in options else {"cmap": _constant("viridis")} | one.colormap()
    return one.line(f"{one.axes()}.plot_surface", *parts, **colors | options)


@_rule("imagesc imshow")
def _image(one: _Call) -> list[str]:
    (x, *limits), given = one.read("image")
    _require(len(limits) < 2 and not given and not one.facts & {"held", "deep", "clim"})
    _require(x.code.is_always("real", "m") or x.code.is_always("logical", "m"))
    options = (
        {"aspect": _constant("auto")} if one.name == "imagesc" else {"cmap": _constant("gray")}
    )
    ends = limits[0].value if limits else [] if one.name == "imagesc" else [0.0, 1.0]
    _require(ends is not None and np.size(ends) in (0, 2))
    options |= one.colormap() | dict(
        zip(("vmin", "vmax"), map(_constant, np.ravel(ends).tolist()), strict=False)
    )
    if "bare" not in one.facts or one.facts & {"several", "limited"}:  # the pixels' numbers matter
        _require(isinstance(x.node, tree.Name))
        options["extent"] = fill("(0.5, {0}.shape[1] + 0.5, len({0}) + 0.5, 0.5)", x.code)
    return one.line("plt.imshow", x.code.syntax, **options) + [_AXIS["off"]] * (
        one.name == "imshow"
    )


@_rule("colormap")
def _colormap(one: _Call) -> list[str]:
    """The calls that draw are given its name instead."""
    _require(len(one.nodes) == 1 and one.visits and one.are_plain())
    _require(all(name in _COLORMAPS.split() for (name,) in one.noted("named")))
    return []


@_rule("colorbar")
def _colorbar(one: _Call) -> list[str]:
    _require(one.visits and not one.nodes and len(one.noted("of")) == 1 and one.are_plain())
    _require(not one.facts & {"of nothing", "has colorbar", "deep"})
    return ["plt.colorbar()"]


@_rule("title xlabel ylabel zlabel sgtitle suptitle text")
def _text(one: _Call) -> list[str]:
    arguments, count = one.arguments(), 2 * (one.name == "text")
    text, given = arguments[count], words.pairs("text", arguments[count + 1 :])
    _require(not count or "deep" not in one.facts)
    _require(one.name != "zlabel" or ("deep" in one.facts and "flat" not in one.facts))
    _require(all(isinstance(datum, _Datum) for datum in arguments[:count]))
    parts = [one.counted(datum, 1) for datum in arguments[:count]]
    parts.append(one.label(text, str(given.get("interpreter", "tex"))))
    name = {"zlabel": "gca().set_zlabel", "sgtitle": "suptitle"}.get(one.name, one.name)
    return one.line(f"plt.{name}", *parts, **one.keywords("text", given, "interpreter"))


@_rule("legend")
def _legend(one: _Call) -> list[str]:
    _require(one.visits and "unkeyed" not in one.facts and one.are_plain())
    _require("deep" not in one.facts or "other" not in one.facts)
    texts, given = words.legend_parts(one.arguments())
    interpreter, names = str(given.get("interpreter", "tex")), list[ast.expr]()
    parts = [made := ast.List(names)] if texts else []
    for text in texts:
        if isinstance(text, _Datum) and text.value is None:
            _require(len(texts) == 1 and text.code.is_always("cell", "sr"))
            _require(all(k.holds_text for k in text.code.kinds) and not one.noted("marked up"))
            parts = [text.code.syntax]  # type: ignore[list-item]
            continue
        rows = text.value if isinstance(text, _Datum) else [text]
        _require(isinstance(rows, list) and all(row[:1] not in "_" for row in rows))
        made.elts += [one.label(row, interpreter) for row in rows]
    _require(given.pop("visible", "on") == "on" and (texts or "box" not in given))
    _require(type(location := given.get("location", "best")) is str)
    place = {key: _constant(x) for key, x in words.legend_place(location).items() if x != "best"}
    options = place | one.keywords("legend", given, "location", "interpreter")
    return one.line("plt.legend", *parts, **options)


@_rule("axis")
def _axis(one: _Call) -> list[str]:
    _require(one.nodes and "deep" not in one.facts)
    _require(one.visits or not any(name.startswith("im") for _, name, _ in _calls(one.context)))
    lines = []
    for given in one.arguments():
        if isinstance(given, _Datum):
            _require("reversed" not in one.facts)
            lines += one.line("plt.axis", one.counted(given, 4))
        elif given == "equal" and one.facts & {"limited", "reversed"}:  # "equal" would move them
            lines.append("plt.gca().set_aspect('equal')")
        else:
            _require(type(given) is str)
            lines.append(_AXIS[given.lower()])
    return lines


@_rule(" ".join(["set", *words.SHORTHANDS]))
def _properties(one: _Call) -> list[str]:
    if one.name == "set":
        owner = one.context.built_in(one.nodes[0])
        _require(owner in ("gca", "gcf") and not as_call(one.nodes[0])[1])
        given = words.pairs("axes" if owner == "gca" else "figure", one.arguments()[1:])
        if owner == "gcf":
            _require(not _figure_options(one, given))
            return []
    else:
        (new,) = one.arguments()
        given = {words.SHORTHANDS[one.name]: new}
    _require(one.visits and "deep" not in one.facts)
    lines = []
    for name, new in given.items():
        if name == "fontsize":
            lines += one.line("plt.tick_params", labelsize=one.counted(new, 1))
        elif name.endswith("scale"):
            lines += one.line(f"plt.{_OF_AXES[name]}", _constant(str(new).lower()))
        elif name.endswith("lim"):
            _require(name == "xlim" or "reversed" not in one.facts)
            lines += one.line(f"plt.{_OF_AXES[name]}", one.counted(new, 2))
        elif not (name.endswith("ticklabel") and name[:-5] in given):
            parts = [_numbers(new)]
            _require(one.sizes(new) <= {"a", "ab", "aa"} and "limited" not in one.facts)
            if f"{name}label" in given:
                _require(isinstance(rows := given[f"{name}label"].value, list))
                parts.append(listed(map(one.label, rows)))
            lines += one.line(f"plt.{_OF_AXES[name]}", *parts)
    return lines


@_rule("grid box")
def _switch(one: _Call) -> list[str]:
    words_given = one.arguments()
    _require(all(type(word) is str for word in words_given))
    known = {"grid": ["plt.grid()"], "grid on": ["plt.grid(True)"], "grid off": ["plt.grid(False)"]}
    return (known | {"box on": []})[" ".join([one.name, *words_given]).lower()]


@_rule("view")
def _view(one: _Call) -> list[str]:
    angles = [n for datum in one.arguments() for n in np.ravel(datum.value).tolist()]
    _require(one.visits and None not in angles and not one.facts & {"first", "first of several"})
    _require(not {"flat", "deep"} <= one.facts)
    if angles in ([2], [3]):
        return []
    azimuth, elevation = angles
    _require("deep" in one.facts)
    return one.line("plt.gca().view_init", elev=_constant(elevation), azim=_constant(azimuth - 90))


def _figure_options(one: _Call, given: Properties) -> dict[str, ast.expr]:
    options = {}
    for name, new in given.items():
        value = new.value if isinstance(new, _Datum) else new
        if name == "position":
            _require(value is not None and np.size(value) == 4 and np.min(value[0, 2:]) >= 100)
            options["figsize"] = _constant(tuple((value[0, 2:] / 100).tolist()))
        elif name == "name":  # pyplot would return to a figure of the same name
            texts = [x for x in one.context.program.sites if getattr(x, "value", None) == value]
            _require(type(value) is str and one.visits == 1 and len(texts) == 1)
            options["num"] = _constant(value)
        else:
            is_white = name == "color" and str(words.setting(name, value)) in (
                "w",
                "(1.0, 1.0, 1.0)",
            )
            _require(is_white or name == "numbertitle")
    return options


@_rule("figure")
def _figure(one: _Call) -> list[str]:
    if [one.context.built_in(node) for node in one.nodes] == ["gcf"]:
        return []
    arguments = one.arguments()
    numbers = [as_int(x.code).syntax for x in arguments[:1] if isinstance(x, _Datum)]
    _require(numbers or "fills a gap" not in one.facts)
    _require(not numbers or arguments[0].code.is_scalar)
    options = _figure_options(one, words.pairs("figure", arguments[len(numbers) :]))
    _require(not (numbers and options))
    return one.line("plt.figure", *numbers, **options)


@_rule("subplot")
def _subplot(one: _Call) -> list[str]:
    _require(one.visits and "covers" not in one.facts and len(one.nodes) in (1, 3))
    _require("covers blank" not in one.facts or not _keeps_hold(one.context))
    parts = []
    for datum in one.arguments():
        _require(isinstance(datum, _Datum) and datum.code.is_whole)
        if datum.code.is_scalar:
            parts.append(as_int(datum.code).syntax)
            continue
        cells = datum.value
        if isinstance(node := datum.node, tree.Operation) and tree.is_range(node):
            cells = [tree.constant(end) for end in (node.operands[0], node.operands[-1])]
        _require(None not in (cells := np.ravel(cells).tolist()))
        parts.append(_constant((min(cells), max(cells))))
    return one.line("plt.subplot", *parts)


@_rule("close clf cla drawnow hold shading rotate3d")
def _window(one: _Call) -> list[str]:
    if one.name in ("hold", "shading", "rotate3d"):
        _require(one.name != "hold" or not _keeps_hold(one.context))
        return []
    arguments = one.arguments()
    if one.name == "close":
        _require(arguments in ([], ["all"]) or arguments[0].code.is_scalar)
        parts = [_constant(x) if type(x) is str else as_int(x.code).syntax for x in arguments]
        _require(not one.nodes or isinstance(one.nodes[0], tree.Text | tree.Number))
        return one.line("plt.close", *parts) * (not one.visits or "some open" in one.facts)
    _require(not arguments and (one.name != "drawnow" or 0 < one.visits <= _MOST_PAUSES))
    _require(one.name != "cla" or (one.visits and not one.facts & {"over settings", "deep"}))
    return [{"drawnow": "plt.pause(0.001)"}.get(one.name, f"plt.{one.name}()")]


@_rule("print saveas")
def _save(one: _Call) -> list[str]:
    nodes = one.nodes[[one.context.built_in(node) for node in one.nodes[:1]] == ["gcf"] :]
    texts = one.arguments()[len(one.nodes) - len(nodes) :]
    _require(all(isinstance(text, str) for text in texts))
    name, kind, dpi, number = windows.saving(texts, one.name)
    options = {"dpi": _constant(dpi)} if dpi else {}
    _require(not number and kind in ("png", "pdf", "svg", "jpg", "eps"))
    if isinstance(name, _Computed):
        _require(all(os.path.splitext(each)[1] == f".{kind}" for each in name.seen))
        return one.line("plt.savefig", name.datum.code.syntax, **options)
    _require((file := windows.file_name(name, kind)).endswith(kind))
    return one.line("plt.savefig", _constant(file), **options)


def _calls(context: Context) -> Iterator[tuple[tree.Expression, str, tree.Statement]]:
    """Each call of a function of `figures` and its statement, in the order of the text."""
    calls = {node.base: node for node in context.program.sites if isinstance(node, tree.Index)}
    for node in context.program.sites:
        if isinstance(node, tree.Name) and getattr(context.callee(node), "module", "") == "figures":
            yield calls.get(node, node), node.name, context.flow.owners[node]


@functools.lru_cache(1)
def _holding(context: Context) -> dict[tree.Node, bool | None]:
    """Whether each call that draws adds to its plot; None where `hold` must still decide."""
    found: dict[tree.Node, bool | None] = {}
    state, block = None, None
    holders = {child: node for node in context.program.sites for child in node.children()}
    for node, name, owner in _calls(context):
        facts, draws = _Call(context, node).facts, handles.ACTS_ON[name] in ("2d", "3d")
        if name in ("hold", "figure", "clf", "subplot"):
            said = " ".join([name, *(str(getattr(one, "value", "")) for one in as_call(node)[1])])
            state = {"hold on": True, "hold off": False, "figure": False, "clf": False}.get(said)
            block = holders[owner]
        elif draws and facts:
            found[node] = None if {"held", "replaces"} <= facts else "held" in facts
        elif draws:  # never reached, so the text must tell
            is_sure = block and node in block.walk() and (state or not context.flow.loops[owner])
            found[node] = state if is_sure else None
        elif name == "ishold":
            found[node] = None
    handed = (node.target for node in context.program.sites if isinstance(node, tree.Handle))
    return found | {node: None for node in handed if node in found}


def _keeps_hold(context: Context) -> bool:
    return None in _holding(context).values()


def _cleared(one: _Call) -> list[str]:
    """What makes room for a plot that replaces another."""
    if "replaces" not in one.facts or one.name == "cla":
        return []
    _require("held" not in one.facts)
    is_deep = handles.ACTS_ON[one.name] == "3d"
    if "beside" not in one.facts and one.visits == 1 and not _numbers_figures(one.context):
        return ["plt.figure()"]  # so that both can be seen
    if "over more than cla clears" in one.facts or is_deep:
        return ["figures.cla('reset')" if "beside" in one.facts else "plt.clf()"]
    return ["plt.cla()"]


@functools.lru_cache(1)
def _numbers_figures(context: Context) -> bool:
    """Whether the script may come back to a figure."""
    for node, name, owner in _calls(context):
        is_statement = isinstance(owner, tree.Evaluate)
        is_numbered = not all(isinstance(one, tree.Text) for one in as_call(node)[1][:1])
        if name in ("figure", "close", "gcf", "gca", "axes") and (is_numbered or not is_statement):
            return True
    return False


def statement(context: Context, node: tree.Expression) -> list[str] | None:
    """The lines for a statement that only calls a function of `figures`."""
    one, lines = _Call(context, node), None
    is_possible = one.name == "hold" or (
        not one.facts & {"rebuilt", "addressed"} and context.level < Level.GENERAL
    )
    if one.name in _RULES and is_possible and context.seen.reached:
        try:
            lines = _cleared(one) + _RULES[one.name](one)
        except (_NotPlain, OctaveError, AttributeError, LookupError, TypeError, ValueError):
            lines = None  # the arguments have a form that the rule does not know
    if (lines is None) == (one.site in context.plain_drawings):
        context.decide(context, plain_drawings=context.plain_drawings ^ {one.site})
    return lines


def general(context: Context, node: tree.Node, name: str, syntax: ast.expr) -> ast.expr:
    """A call of a function that draws, as it must be written among pyplot's, or to be watched."""
    if (
        not isinstance(syntax, ast.Call)
        or getattr(context.callee(node), "module", "core") == "core"
    ):
        return syntax
    if name in (*KEYED, "errorbar", "stem", "bar", "barh", "area", "fill"):  # a column is as a row
        syntax.args = [flattened(one) or one for one in syntax.args]
    if name == "hist":
        syntax.keywords = []
    if context.is_watching and (name in handles.ACTS_ON or name in OF_OURS):
        site = ast.Constant(context.program.sites[node])
        return ast.Call(fill("_draw"), [site, syntax.func, *syntax.args], syntax.keywords)
    if context.seen.reached and _holding(context).get(node) and not _keeps_hold(context):
        syntax.keywords.append(ast.keyword("hold", ast.Constant(True)))
    return syntax


def _names(context: Context, script: tree.Function) -> set[str]:
    used = context.program.used_by(script)
    return {one.name for one in used if getattr(one, "module", "core") != "core"}


def opening_lines(context: Context, script: tree.Function) -> list[str]:
    """What a script does first: it makes room for the labels of subplots."""
    is_crowded = context.plain_drawings and "subplot" in _names(context, script)
    return ["plt.rcParams['figure.constrained_layout.use'] = True"] * bool(is_crowded)


def closing_lines(context: Context, script: tree.Function) -> list[str]:
    """What a script does last."""
    names = _names(context, script)
    draws = names & set(OF_OURS) or any(handles.ACTS_ON.get(name) for name in names - {"hold"})
    return ["plt.show()"] * bool(draws)

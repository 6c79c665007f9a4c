"""Octave's words for how things look, in matplotlib's. The translator reads them here too."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import TypeAlias

from octcompat._octave.errors import OctaveError, unknown_name_hint, warn
from octcompat.core.formatting import num2str
from octcompat.core.values import Value, array, elements, is_cell, number, reals, texts
from octcompat.plot._canvas import module

Properties: TypeAlias = dict[str, Value]

_COLORS = {"black": "k"} | {n: n[0] for n in "red green blue cyan magenta yellow white".split()}  # noqa: SIM905
_MARKERS = {"square": "s", "diamond": "d", "pentagram": "*", "p": "*", "hexagram": "h"}
_SPECIFICATION = re.compile(
    rf";(?P<displayname>[^;]*);|(?P<color>{'|'.join(_COLORS)}|[krgbcmyw])|(?P<linestyle>--|-\.|[-:])"
    rf"|(?P<marker>{'|'.join(_MARKERS)}|[-+o*.x|_sd^v<>h])| "
)
_SYNONYMS = {"middle": "center", "cap": "top", "demi": "bold", "auto": None, "flat": None}
_SYNONYMS |= {"interp": None, "on": True, "off": False}  # type: ignore[dict-item]

# Each kind's properties. `a=b` is matplotlib's keyword b, and `a=` is read by the code that draws.
_STROKE = "linestyle linewidth displayname=label visible"
_LINE = f"{_STROKE} color marker markersize markerfacecolor markeredgecolor"
_FACE = f"{_STROKE} facecolor edgecolor facealpha=alpha"
_DATA = "xdata= ydata= zdata= cdata="
_AXIS = "lim limmode scale dir tick ticklabel ticklabelrotation grid minorgrid color label axis"
_TABLE = {
    "line": f"{_LINE} {_DATA} markerindices=markevery drawstyle",
    "errorbar": f"{_LINE} {_DATA} capsize",
    "patch": f"{_FACE} {_DATA} position= curvature= barwidth= basevalue=",
    "histogram": f"{_FACE} numbins= binedges= binwidth= binlimits= normalization= values=",
    "surface": f"{_FACE} {_DATA}",
    "scatter": f"{_STROKE} {_DATA} sizedata= marker markerfacecolor=facecolor "
    "markeredgecolor=edgecolor markerfacealpha=alpha",
    "contour": "linewidth=linewidths linestyle=linestyles linecolor=colors color=colors "
    f"edgecolor=colors {_DATA} levellist= levelstep= showtext= fill= displayname=",
    "quiver": "color displayname=label visible autoscale= autoscalefactor=",
    "image": f"{_DATA} alphadata=alpha visible cdatamapping=",
    "imshow": "displayrange= initialmagnification= border=",
    "boxplot": "labels= notch",
    "text": "color fontsize fontweight fontangle=fontstyle rotation horizontalalignment "
    "verticalalignment backgroundcolor visible string= position= interpreter= units=",
    "legend": "fontsize numcolumns=ncols box=frameon color=facecolor edgecolor "
    "textcolor=labelcolor string= location= orientation= interpreter= visible= title=",
    "colorbar": "ticks= ytick= ticklabels= yticklabel= label= ylabel= title= location= limits=",
    "axes": " ".join(f"{letter}{name}=" for letter in "xyz" for name in _AXIS.split())
    + " title= clim= colormap= view= box= visible= color= fontsize= position= nextplot= "
    "dataaspectratio= plotboxaspectratio= xaxislocation= yaxislocation= colororder= "
    "colororderindex= units=",
    "figure": "name= color= position= colormap= currentaxes= number= units= visible=",
    "ruler": "",
    "root": "currentfigure= screensize= units=",
}
KEYWORDS = {
    kind: {word.partition("=")[0]: word.rpartition("=")[2] for word in words.split()}
    for kind, words in _TABLE.items()
}
# What changes nothing in a matplotlib figure, and what changes only its looks.
_UNSEEN = re.compile(
    "tag|userdata|parent|children|type|handlevisibility|numbertitle|menubar|toolbar|resize|paper.*"
    "|renderer|doublebuffer|backingstore|erasemode|windows.*|inverthardcopy|autoupdate|hittest"
)
_LOOKS = re.compile(
    "default.*|font.*|.*(alpha|colou?r|lighting|strength|position|width|style|interpreter|mode)"
    "|tick(dir|length)|.minortick|layer|clipping|margin|box|projection|camera.*|linesmoothing"
    "|maxheadsize|showarrowhead|label.*|head.*|fitboxtotext|looseinset|itemtokensize|tilespacing"
    "|padding|meshdensity"
)

_EQUAL, _TIGHT = {"dataaspectratio": (1, 1, 1)}, {"xlim": "tight", "ylim": "tight"}
AXIS_OPTIONS: dict[str, Properties] = {
    **{"equal": _EQUAL, "tight": _TIGHT, "image": _EQUAL | _TIGHT, "vis3d": {}, "padded": {}},
    **{word: {"visible": word} for word in ("on", "off")},
    **{word: {"xlim": word, "ylim": word} for word in ("auto", "manual")},
    **{"square": {"plotboxaspectratio": (1, 1, 1)}, "ij": {"ydir": "reverse"}},
    "normal": {"dataaspectratio": "auto", "plotboxaspectratio": "auto"},
    "xy": {"ydir": "normal"},
}
# The functions that only set or give a property of the axes.
_ALONG = {
    "lim": "lim",
    "ticks": "tick",
    "ticklabels": "ticklabel",
    "tickangle": "ticklabelrotation",
}
SHORTHANDS = {letter + short: letter + full for letter in "xyz" for short, full in _ALONG.items()}
SHORTHANDS |= {"caxis": "clim", "clim": "clim"}
SHORTHANDS |= {"daspect": "dataaspectratio", "pbaspect": "plotboxaspectratio"}
_LEGEND_OPTIONS = {
    **{word: {"visible": "off"} for word in ("off", "hide")},
    **{word: {"visible": "on"} for word in ("on", "show", "toggle", "left", "right")},
    **{"boxoff": {"box": "off"}, "boxon": {"box": "on"}},
}

_FONT = re.compile(r"\\(?:bf|it|rm|sl)(?![a-z]{2}) ?|\\(?:font(?:size|name)|color(?:\[rgb])?){.*?}")
_BRACED = r"{(?:[^{}$]|{[^{}$]*})*}"
# `x_1` has a subscript, but `x_train` and `run_1` are names.
_SCRIPTS = rf"(?:[_^]{_BRACED}|\^(?:\\[a-zA-Z]+|-?\d+|[a-zA-Z*])|_(?:\d+|[a-zA-Z])(?![\w]))"
_TEX = re.compile(
    rf"\\(?P<escaped>[_^{{}}\\%$])|(?P<maths>\\[a-zA-Z]+(?:{_BRACED})*{_SCRIPTS}*"
    rf"|(?<![\w.])[a-zA-Z]{_SCRIPTS}+|(?=\^|_{{){_SCRIPTS}+)|(?P<brace>[{{}}])|\$"
)


def line_style(text: str) -> Properties | None:
    """The properties in a line specification such as `"-ob"`, or None if it is not one."""
    parts = list(_SPECIFICATION.finditer(text))
    if sum(len(part[0]) for part in parts) != len(text):
        return None
    found = {part.lastgroup: part[part.lastgroup] for part in parts if part.lastgroup}
    return {"linestyle": "none"} | found if "marker" in found else found


def property_name(kind: str, given: str) -> str:
    """A property's full name in lower case."""
    name, known = given.lower(), KEYWORDS[kind]
    if name in known or _UNSEEN.fullmatch(name):
        return name
    if len(longer := [one for one in known if one.startswith(name)]) == 1:
        return longer[0]
    if not _LOOKS.fullmatch(name):
        raise OctaveError(f"unknown {kind} property {given}. {unknown_name_hint(given, known)}")
    return name


@functools.cache
def only_looks(kind: str, name: str) -> bool:
    """Whether a property would change the looks, but has no counterpart."""
    return (
        name not in KEYWORDS[kind] and not _UNSEEN.fullmatch(name) and bool(_LOOKS.fullmatch(name))
    )


@functools.cache
def warn_of_looks(what: str) -> None:
    warn(f"{what} is left out of the figure. It changes only the looks.")


def groups(
    kind: str, args: Sequence[Value], size: int = 99, flags: Sequence[str] = ()
) -> Iterator[tuple[list[Value], Properties]]:
    """Each run of up to `size` data, with the specification, flags and properties that follow."""
    data: list[Value] = []
    found: Properties = {}
    is_closed, rest = False, iter(args)
    for item in rest:
        if isinstance(item, SimpleNamespace):
            found |= pairs(kind, [item])
        elif not isinstance(item, str):
            if size < 99 and (is_closed or len(data) == size):
                yield data, found
                data, found, is_closed = [], {}, False
            data.append(item)
            continue
        elif item.lower() in flags:
            found[item.lower()] = True
        elif (style := line_style(item)) is not None:
            found |= style | {"specification": item}
        else:
            found |= pairs(kind, [item, *(value for _, value in zip("1", rest, strict=False))])
        is_closed = True
    yield data, found


def pairs(kind: str, args: Sequence[Value]) -> Properties:
    """Properties from names and values, or from a struct."""
    if args and isinstance(args[0], SimpleNamespace):
        args = [*(part for pair in vars(args[0]).items() for part in pair), *args[1:]]
    if len(args) % 2 or not all(isinstance(name, str) for name in args[::2]):
        raise OctaveError("properties must appear followed by a value")
    return {property_name(kind, name): v for name, v in zip(args[::2], args[1::2], strict=True)}


def setting(name: str, value: Value) -> Value:
    """A property's value as matplotlib takes it. None is its default."""
    if name == "displayname":
        return label(value)
    if isinstance(value, str):
        word = value.lower()
        return (_MARKERS if name == "marker" else _COLORS | _SYNONYMS).get(word, word)
    if name == "markerindices":
        return [int(k) - 1 for k in reals(name, value).flat]
    if name.endswith("color"):
        return tuple(reals(name, value).ravel().tolist())
    if name == "alphadata" and array(value).size > 1:
        return reals(name, value)
    found = number(name, value)
    return int(found) if found.is_integer() else found


def keywords(kind: str, properties: Mapping[str, Value]) -> Properties:
    """matplotlib's keywords for those of the properties that have one."""
    known = KEYWORDS[kind]
    found = {known[n]: setting(n, value) for n, value in properties.items() if known.get(n)}
    if "markerfacecolor" in known.values() and "marker" in found and is_ring(properties):
        found.setdefault("markerfacecolor", "none")
    return {name: value for name, value in found.items() if value is not None}


def is_ring(properties: Mapping[str, Value]) -> bool:
    """Whether the marker is hollow in Octave. Filled, it would hide a point that it rings."""
    return setting("marker", properties.get("marker", "o")) in "osd^v<>h"


def faces(properties: Properties) -> Properties:
    """Properties in which a specification's colour is that of the faces."""
    return {"facecolor" if name == "color" else name: one for name, one in properties.items()}


def legend_parts(args: Sequence[Value]) -> tuple[Sequence[Value], Properties]:
    """The labels and the properties among the arguments of `legend`."""
    if len(args) == 1 and isinstance(args[0], str) and args[0].lower() in _LEGEND_OPTIONS:
        return (), dict(_LEGEND_OPTIONS[args[0].lower()])
    names = (*KEYWORDS["legend"], "autoupdate", "fontname", "fontweight", "position")
    said = [one.lower() if isinstance(one, str) else "" for one in args]
    first = int(said[:1] in (["color"], ["title"], ["position"], ["box"]))  # likelier a label
    starts = (k for k in range(len(args) % 2, len(args), 2) if k >= first and said[k] in names)
    count = next(starts, len(args))
    return args[:count], pairs("legend", args[count:])


def legend_properties(args: Sequence[Value]) -> Properties:
    texts, found = legend_parts(args)
    labels = [row for one in texts if array(one).dtype.kind in "SO" for row in rows(one)]
    return ({"string": labels} if labels else {}) | found


def legend_place(location: str) -> Properties:
    """The keywords that put a legend at a location such as `"NorthEastOutside"`."""
    parts = re.fullmatch("(north|south)?(east|west)?(?:best|none)?(outside)?", location.lower())
    if not parts:
        raise OctaveError(f"unknown location '{location}'")
    y = {"north": 2, "south": 0, None: 1}[parts[1]]
    x = {"east": 2, "west": 0, None: 1}[parts[2]]
    found: Properties = {}
    if parts[3]:
        x, y = (2, 2) if x == y == 1 else (x, y)
        found["bbox_to_anchor"] = (x // 2, y / 2) if x != 1 else (0.5, (-0.12, 0, 1.06)[y])
        x, y = (2 - x, y) if x != 1 else (x, 2 - y)
    place = f"{('lower', 'center', 'upper')[y]} {('left', 'center', 'right')[x]}"
    return {"loc": "best" if x == y == 1 else place} | found


def rows(value: Value) -> list[str]:
    """The texts in a string, a char matrix, a cell or an array of numbers."""
    if isinstance(value, str):
        return [value]
    if is_cell(a := array(value)):
        return [row for item in elements(a) for row in rows(item) or [""]]
    if a.dtype.kind == "S":
        return [row.rstrip() for row in elements(texts("text", value))]
    return [num2str(item) for item in elements(a)]


def has_markup(text: str) -> bool:
    """Whether `label` may change it."""
    return any(not found["brace"] for found in _TEX.finditer(text))


def label(value: Value, interpreter: str = "tex") -> str:
    """Text for matplotlib: TeX becomes mathtext where that can set it, and all else stays text."""
    text = "\n".join(rows(value))
    if interpreter.lower() == "none":
        return text.replace("$", r"\$")
    if interpreter.lower() == "latex" and (parts := re.split(r"(?<!\\)\$+", text))[1:]:
        return "".join(_maths(part) if k % 2 else label(part) for k, part in enumerate(parts))
    has_commands = re.search(r"\\[a-zA-Z]", text)

    def written(found: re.Match[str]) -> str:
        if found["maths"]:
            return _maths(re.sub(r"([_^])(-\d+|\d\d+)", r"\1{\2}", found["maths"]), found[0])
        if found["brace"] and has_commands:
            return ""
        return {"$": r"\$", "\\": r"$\backslash$"}.get(sign := found["escaped"] or found[0], sign)

    text = _TEX.sub(written, _FONT.sub("", text).replace(r"\newline", "\n"))
    return re.sub(r"(?<!\\)\$\$(?![_^])", " ", text)


@functools.lru_cache(1024)
def _maths(formula: str, otherwise: str | None = None) -> str:
    text = "$" + re.sub(r"\\deg\b", r"\\degree", formula) + "$"
    try:
        module("mathtext").MathTextParser("path").parse(text)
    except (ValueError, RecursionError):
        return otherwise or formula
    return text

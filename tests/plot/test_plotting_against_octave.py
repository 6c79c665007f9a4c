"""How Octave's `plot` reads its arguments, and its colormaps. Stand-ins note each line drawn."""

import numpy as np

from octcompat.plot import figures
from octcompat.plot.figures import words
from tests.octave_parity.harness import Case, Tolerance, parity_tests

STAND_INS = {
    **dict.fromkeys(("newplot", "gca", "ishold", "set", "__next_line_color__"), "out = 1;"),
    "__next_line_style__": "out = '-'; more = 'none';",
    "get": "out = [];",
    "__go_line__": "global xy; xy = [xy; varargin{3}(:), varargin{5}(:); NaN, NaN]; out = 1;",
}
SETUP = "global xy; xy = zeros (0, 2); if (! isfile ('newplot.m'))\n"
for name, body in STAND_INS.items():
    text = f"function [out, more] = {name} (varargin) {body}\\nend"
    SETUP += f'f = fopen ("{name}.m", "w"); fputs (f, "{text}"); fclose (f);\n'
SETUP += "rehash (); end; "

ROW, WIDE, SQUARE = [4.0, 5, 7], np.arange(6.0).reshape(2, 3) ** 2, np.arange(9.0).reshape(3, 3)
PLOTS = {
    "row": [ROW],
    "matrix": [WIDE],
    "complex": [np.array([1 + 2j, 3 - 1j])],
    "row and column": [ROW, np.array([[1.0], [3], [2]])],
    "rows fit": [ROW, WIDE],
    "columns fit": [ROW, WIDE.T],
    "both fit": [ROW, SQUARE],
    "matrix first": [WIDE, ROW],
    "two matrices": [WIDE, WIDE + 1],
    "groups": [ROW, "r", ROW, WIDE, "k--", "LineWidth", 2.0, [1.0, 2], [3.0, 4], [9.0, 8]],
}
SPECIFICATIONS = ["ko", "r--", "-ob", "k+", ".-", "-.", "c:s", "green", "xm;a b;", "-^w"]
MAPS = [(name, 5) for name in ("gray", "white", "cool", "spring", "summer", "autumn", "winter")]
MAPS += [("hsv", 5), ("hsv", 64), ("jet", 64), ("hot", 64)]
LETTERS = dict(zip("kbgcrmyw", np.ndindex(2, 2, 2), strict=True))


def drawn(args):
    lines = [
        np.c_[figures.get(h, "XData"), figures.get(h, "YData")]
        for h in np.ravel(figures.plot(*args))
    ]
    return np.vstack([np.r_[line, [[np.nan, np.nan]]] for line in lines])


def read(text):
    found = words.line_style(text)
    color = LETTERS.get(words.setting("color", found.get("color", "")))
    return (
        np.array(color, float) if color else np.empty((0, 0)),
        *(found.get(name, "") for name in ("linestyle", "displayname")),
        found.get("marker", "none"),
    )


CASES = [
    *(
        Case(
            f"plot {name}",
            SETUP + f"plot ({', '.join(f'a{k}' for k in range(len(args)))}); lines = xy;",
            lambda args=args: drawn(args),
            outputs="lines",
            inputs={f"a{k}": one for k, one in enumerate(args)},
        )
        for name, args in PLOTS.items()
    ),
    *(
        Case(
            f"specification {text}",
            "o = __pltopt__ ('plot', text); c = o.color; s = char (o.linestyle); k = char (o.key);"
            "m = merge (isempty (o.marker), 'none', o.marker);",
            lambda text: read(text),
            outputs="c s k m",
            inputs={"text": text},
        )
        for text in SPECIFICATIONS
    ),
    *(
        Case(
            f"{name} {count}",
            f"map = {name} ({count});",
            lambda name=name, count=count: getattr(figures, name)(count),
            outputs="map",
            tolerance=Tolerance(1e-12, "interpolated between the map's corners"),
        )
        for name, count in MAPS
    ),
]
test_live, test_recorded = parity_tests(__file__, CASES)

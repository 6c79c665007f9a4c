"""Octave's plotting functions, with Octave's names and arguments, drawn by matplotlib.

They take `core`'s values, and a handle is a number. `FUNCTIONS` lists them.

Examples
--------
>>> from octcompat.plot import figures
>>> h = figures.plot([1, 4, 9], "r--o", "LineWidth", 2)
>>> figures.get(h, "XData")
array([1., 2., 3.])
"""

import typing as _typing

from octcompat.plot.figures import drawing, settings  # noqa: F401 (they fill the table)
from octcompat.plot.figures.handles import FUNCTIONS, Command, is_handle
from octcompat.plot.figures.windows import show
from octcompat.plot.figures.words import label

globals().update({row.attribute: row.call for row in FUNCTIONS.values()})
__all__ = ["FUNCTIONS", "is_handle", "label", "show"]
__all__ += sorted(FUNCTIONS)

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> Command: ...

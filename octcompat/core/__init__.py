"""Octave's core functions, operators, indexing and printing, with Octave's names and bits.

A row is 1-D, a column is n x 1, 1 x 1 is a scalar, and `[]` is None going in. Import the module and
not its names, since `sum`, `max` and `round` are among them.

Examples
--------
>>> from octcompat import core
>>> core.mean([[1, 2], [3, 5]])
array([2. , 3.5])
"""

import importlib as _importlib
import typing as _typing

_TOPICS = (
    *("arrays", "containers", "elementwise", "environment", "formatting", "indexing"),
    *("linalg", "operators", "reductions", "sets", "showing", "statistics", "strings"),
    *("integers", "optimization", "scanning", "session", "signals", "toolboxes"),
    *("categoricals", "draws", "maps", "objects", "tables"),
)
# The names that are not Octave functions, and so not in `FUNCTIONS`.
_LANGUAGE = {
    "registry": ("FUNCTIONS", "Function"),
    "spellings": ("Spelling",),
    "values": ("Cell",),
    "arrays": ("e", "pi"),
    "environment": ("stderr", "stdout"),
    "showing": ("shown",),
    "language": ("answer", "both", "caught", "copy", "either", "last", "matches", "named", "steps"),
    "operators": ("cell_array", "truth"),
    "indexing": (
        *("assign", "braces", "content", "contents", "each", "end", "field", "fields", "index"),
        "remove",
    ),
}

if _typing.TYPE_CHECKING:
    from octcompat.core.arrays import *  # noqa: F403
    from octcompat.core.categoricals import *  # noqa: F403
    from octcompat.core.containers import *  # noqa: F403
    from octcompat.core.draws import *  # noqa: F403
    from octcompat.core.elementwise import *  # noqa: F403
    from octcompat.core.environment import *  # noqa: F403
    from octcompat.core.formatting import *  # noqa: F403
    from octcompat.core.indexing import *  # noqa: F403
    from octcompat.core.integers import *  # noqa: F403
    from octcompat.core.language import *  # noqa: F403
    from octcompat.core.linalg import *  # noqa: F403
    from octcompat.core.maps import *  # noqa: F403
    from octcompat.core.objects import *  # noqa: F403
    from octcompat.core.operators import *  # noqa: F403
    from octcompat.core.optimization import *  # noqa: F403
    from octcompat.core.reductions import *  # noqa: F403
    from octcompat.core.registry import FUNCTIONS as FUNCTIONS
    from octcompat.core.registry import Function as Function
    from octcompat.core.scanning import *  # noqa: F403
    from octcompat.core.session import *  # noqa: F403
    from octcompat.core.sets import *  # noqa: F403
    from octcompat.core.showing import *  # noqa: F403
    from octcompat.core.signals import *  # noqa: F403
    from octcompat.core.spellings import Spelling as Spelling
    from octcompat.core.statistics import *  # noqa: F403
    from octcompat.core.strings import *  # noqa: F403
    from octcompat.core.tables import *  # noqa: F403
    from octcompat.core.toolboxes import *  # noqa: F403
    from octcompat.core.values import Cell as Cell
else:
    # The rest of the package needs only `sums` and `libm`, so the functions load on first use.

    def _load() -> None:
        homes = {name: _importlib.import_module(f"{__name__}.{name}") for name in _TOPICS}
        homes |= {name: _importlib.import_module(f"{__name__}.{name}") for name in _LANGUAGE}
        found = {row.attribute: row.call for row in homes["registry"].FUNCTIONS.values()}
        for home, names in _LANGUAGE.items():
            found |= {name: getattr(homes[home], name) for name in names}
        globals().update(found, __all__=sorted(found))

    def __getattr__(name: str) -> object:
        if name in (*_TOPICS, *_LANGUAGE, "kernels", "libm", "matrices", "shortcuts", "sums"):
            return _importlib.import_module(f"{__name__}.{name}")
        if "__all__" not in globals() and (name == "__all__" or not name.startswith("_")):
            _load()
        if name not in globals():
            is_above = name in _importlib.import_module("octcompat").__all__
            advice = f". It is octcompat.{name}" if is_above else ""
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'{advice}")
        return globals()[name]

    def __dir__() -> list[str]:
        return __getattr__("__all__")

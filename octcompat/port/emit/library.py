"""Plain rules for tables, models and the functions of `octcompat` itself."""

from octcompat.port.emit.code import Code
from octcompat.port.emit.context import Context
from octcompat.port.syntax import tree


def plain(context: Context, node: tree.Expression) -> Code | None:
    """The plain form of a call, an operator or an index, which is asked for before any other."""
    return None

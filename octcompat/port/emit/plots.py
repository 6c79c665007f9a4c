"""Plain rules for figures."""

from octcompat.port.emit.context import Context
from octcompat.port.syntax import tree


def statement(context: Context, node: tree.Expression) -> list[str] | None:
    """The lines for a statement that only calls a function of `figures`."""
    return None

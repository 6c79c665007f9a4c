"""Which values Octave stores as diagonal matrices or as ranges. It shows those in its own way."""

import ast

from octcompat.port.emit.context import Context
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call

_STAY_DIAGONAL = ("mtimes", "mrdivide", "mldivide", "transpose", "ctranspose", "uminus", "inv")


def options(context: Context, node: tree.Node) -> dict[str, ast.expr]:
    """What `core.display` must be told of a value. It checks the rest."""
    found, kinds = _storage(context, node, frozenset()), context.kinds(node)
    is_needed = found != "range" or not kinds or not all(kind.is_whole for kind in kinds)
    return {found: ast.Constant(True)} if found and is_needed else {}


def _storage(context: Context, node: tree.Node, met: frozenset[object]) -> str:
    variable, callee = context.flow.variables.get(node), context.callee(node)
    if (variable or callee) in met:
        return ""
    if variable:
        return _common({_given(context, target, met | {variable}) for target in variable.targets})
    if isinstance(callee, tree.Function):
        ends = context.output(callee, 0).uses if callee.outputs else []
        return _common({_storage(context, one, met | {callee}) for one in ends})
    name, parts = context.built_in(node), as_call(node)[1]
    if isinstance(node, tree.Operation):
        name, parts = node.name, node.operands
    if name in (*_STAY_DIAGONAL, "plus", "minus"):
        found = [_storage(context, one, met) == "diagonal" for one in parts]
        return "diagonal" * (any if name in _STAY_DIAGONAL else all)(found)
    is_diagonal = name == "eye" or (name == "diag" and len(parts) == 1)
    return "range" if name == "colon" else "diagonal" * is_diagonal


def _common(found: set[str]) -> str:
    return found.pop() if len(found) == 1 else ""


def _given(context: Context, target: tree.Name, met: frozenset[object]) -> str:
    owner = context.flow.owners[target]
    if not isinstance(owner, tree.Assign) or target not in owner.targets:
        return ""
    if len(owner.targets) == 1:
        return _storage(context, owner.value, met)
    return "diagonal" * (
        owner.targets[1] is target and context.built_in(owner.value) in ("eig", "svd")
    )

"""Which matrices Octave stores as diagonal ones. It says so when it shows them."""

from octcompat.port.emit.context import Context
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call

_STAY_DIAGONAL = ("mtimes", "mrdivide", "mldivide", "transpose", "ctranspose", "uminus", "inv")


def is_diagonal(context: Context, node: tree.Node, met: frozenset[object] = frozenset()) -> bool:
    """Whether it comes from `eye`, `diag`, `eig` or `svd`. `core.display` checks the rest."""
    variable, callee = context.flow.variables.get(node), context.callee(node)
    if (variable or callee) in met:
        return False
    if variable:
        return bool(variable.targets) and all(
            _is_given_one(context, target, met | {variable}) for target in variable.targets
        )
    if isinstance(callee, tree.Function):
        ends = context.output(callee, 0).uses if callee.outputs else []
        return bool(ends) and all(is_diagonal(context, one, met | {callee}) for one in ends)
    name, parts = context.built_in(node), as_call(node)[1]
    if isinstance(node, tree.Operation):
        name, parts = node.name, node.operands
    if name not in (*_STAY_DIAGONAL, "plus", "minus"):
        return name in ("eye", "diag") and (name == "eye" or len(parts) == 1)
    return (any if name in _STAY_DIAGONAL else all)(is_diagonal(context, x, met) for x in parts)


def _is_given_one(context: Context, target: tree.Name, met: frozenset[object]) -> bool:
    owner = context.flow.owners[target]
    if not isinstance(owner, tree.Assign) or target not in owner.targets:
        return False
    if len(owner.targets) == 1:
        return is_diagonal(context, owner.value, met)
    return owner.targets[1] is target and context.built_in(owner.value) in ("eig", "svd")

"""Arrays that a script lets grow. Each is made at its full size first, or else kept as a list."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from octcompat.port.emit.context import Context
from octcompat.port.flow import Variable
from octcompat.port.kinds import Kind
from octcompat.port.syntax import tree


@dataclass
class Room:
    """`sizes` has, for each dimension, the limit of a loop or None, and a number to add to it."""

    sizes: list[tuple[tree.Expression | None, int]]
    kind: Kind
    start: tree.Statement | None  # its `x = []`, if it has one


@dataclass
class Pile:
    """A list of "numbers", "rows" or "columns", up to the end of the statement `last`."""

    items: str
    last: tree.Statement
    becomes_array: bool


def is_blank(node: tree.Node) -> bool:
    return isinstance(node, tree.Matrix) and not node.rows


def growths(context: Context, target: tree.Node) -> set[str]:
    return {case[0].growth for case in context.cases(target)}


def _assignments(context: Context, variable: Variable) -> list[tree.Assign] | None:
    owners = [context.flow.owners[target] for target in variable.targets]
    found = [one for one in owners if isinstance(one, tree.Assign) and len(one.targets) == 1]
    is_real = {kind.type for kind in context.storage(variable).kinds} == {"real"}
    is_free = not variable.keyword and not context.flow.tested.intersection(variable.uses)
    return found if found and len(found) == len(owners) and is_real and is_free else None


def _is_in(context: Context, node: tree.Node, block: tree.Statement) -> bool:
    statement = context.flow.owners.get(node, node)
    return block is statement or block in context.flow.ancestors[statement]


def _counter(context: Context, node: tree.Expression) -> tuple[tree.For | None, int] | None:
    """A subscript as the counter of a loop that always runs to its end, plus a number."""
    match node:
        case tree.Number(float(count)):
            return None, int(count)
        case tree.Operation("plus" | "minus", [tree.Name() as name, tree.Number(float(count))]):
            found = _counter(context, name)
            return found and (found[0], int(count if node.name == "plus" else -count))
    variable = context.flow.variables.get(node)
    loop = context.flow.owners[variable.targets[0]] if variable and variable.targets else None
    if not (variable and isinstance(loop, tree.For) and _is_in(context, node, loop)):
        return None
    is_counting = tree.is_range(loop.values) and len(list(loop.values.children())) == 2
    is_left = any((loop, word) in context.flow.jumps for word in ("break", "continue", "return"))
    is_own = all(context.flow.owners[one] is loop or not _is_in(context, one, loop)
                 for one in variable.targets)  # fmt: skip
    return (loop, 0) if is_counting and is_own and not is_left else None


def _always_runs(block: tree.Block, wanted: Container[tree.Statement]) -> bool:
    return any(
        node in wanted
        or (isinstance(node, tree.For) and _always_runs(node.body, wanted))
        or (
            isinstance(node, tree.If)
            and not node.branches[-1].test
            and all(_always_runs(branch.body, wanted) for branch in node.branches)
        )
        for node in block
    )


def _is_known_at(context: Context, limit: tree.Expression, start: int, loop: tree.For) -> bool:
    """Whether a loop's limit has, at an earlier statement, the value that it will always have."""
    flow = context.flow
    last = flow.lasts[flow.outermost(loop)]
    for node in limit.walk():
        if variable := flow.variables.get(node):
            places = [flow.order[flow.owners[target]] for target in variable.targets]
            if variable.keyword or any(start <= place <= last for place in places):
                return False
    kinds = context.kinds(limit)
    is_count = bool(kinds) and all(kind[:3] == ("real", "s", True) for kind in kinds)
    return context.is_pure(limit) and (is_count or (tree.constant(limit) or 0.5) % 1 == 0)


def room(context: Context, variable: Variable, first: tree.Statement) -> Room | None:
    """The full size, if loops fill the array and nothing looks at its size before they have."""
    flow, nodes = context.flow, _assignments(context, variable) or []
    wholes = [one for one in nodes if isinstance(one.targets[0], tree.Name)]
    growing = [
        one for one in nodes if one not in wholes and growths(context, one.targets[0]) != {""}
    ]
    if (
        not growing
        or len(wholes) + variable.may_be_unset != 1
        or not all(map(context.is_reached, nodes))
    ):
        return None
    if not all(is_blank(one.value) for one in wholes) or any(is_blank(x.value) for x in growing):
        return None
    targets = [one.targets[0] for one in growing]
    counts = {len(one.arguments) if type(one) is tree.Index and one.base in variable.targets else 0
              for one in targets}  # fmt: skip
    if len(counts) > 1 or not (count := counts.pop()):
        return None
    start = flow.order[wholes[0] if wholes else first]
    sizes: list[tuple[tree.Expression | None, int]] = []
    for position in range(count):
        found = [_counter(context, one.arguments[position]) for one in targets]  # type: ignore[attr-defined]
        reaches = [one for one in found if one]
        loops = {loop: list(loop.values.children())[-1] for loop, _ in reaches if loop}
        limits = [(loops.get(loop), add) for loop, add in reaches]  # type: ignore[arg-type]
        if len(reaches) < len(found) or not (size := _largest(context, limits)):  # type: ignore[arg-type]
            return None
        for loop, limit in loops.items():
            is_filled = _always_runs(loop.body, set(growing))
            if not (is_filled and _is_known_at(context, limit, start, loop)):  # type: ignore[arg-type]
                return None
        ends = [*loops, *(one for one, (loop, _) in zip(growing, reaches, strict=True) if not loop)]
        if _is_seen_early(context, variable, targets, ends, position, count):
            return None
        sizes.append(size)
    kinds = context.storage(variable).kinds
    kind = max(kinds, key=lambda kind: ("esrcmn".index(kind.shape), not kind.is_whole))
    return Room(sizes, kind._replace(is_whole=all(k.is_whole for k in kinds)), [*wholes, None][0])


def _sign(context: Context, node: tree.Node) -> object:
    """What is equal for the nodes of two expressions that are written alike."""
    content = getattr(node, "name", getattr(node, "value", None))
    return context.flow.variables.get(node) or (type(node), content)


def _largest(
    context: Context, limits: list[tuple[tree.Expression | None, int]]
) -> tuple[tree.Expression | None, int] | None:
    numbers = [add + int(tree.constant(x) or 0) for x, add in limits if not x or tree.constant(x)]
    named = [(x, add) for x, add in limits if x and not tree.constant(x)]
    if not named:
        return None, max(numbers)
    texts = {tuple(_sign(context, one) for one in x.walk()) for x, _ in named}
    is_clear = len(texts) == 1 and max(numbers, default=0) <= 1 + max(add for _, add in named)
    return max(named, key=lambda one: one[1]) if is_clear else None


def _is_seen_early(
    context: Context,
    variable: Variable,
    targets: list[tree.Expression],
    ends: list[tree.Statement],
    position: int,
    count: int,
) -> bool:
    """Whether more than one place of a dimension is read before that has reached its size."""
    flow = context.flow
    last = max(flow.lasts[one] for one in ends)
    for use in variable.uses:
        step = context.parents.get(use)
        if (
            step in targets
            or flow.order[flow.owners[use]] > last
            or flow.owners[use] is variable.routine
        ):
            continue
        if not (type(step) is tree.Index and step.base is use and len(step.arguments) == count):
            return True
        subscript = step.arguments[position]
        is_one = isinstance(subscript, tree.Number) or {
            k.shape for k in context.kinds(subscript)
        } == {"s"}
        if not is_one or any(isinstance(one, tree.End) for one in subscript.walk()):
            return True
    return False


def is_next(context: Context, node: tree.Statement, subscripts: list[tree.Expression]) -> bool:
    """Whether subscripts that were seen to name the next place would with other data too."""
    flow, block = context.flow, context.flow.blocks[node]
    grown = flow.variables.get(tree.root(getattr(node, "targets", [node])[0]))
    found = {flow.variables.get(name) for one in subscripts for name in one.walk()} - {None, grown}
    owners = [flow.owners[one] for variable in found if variable for one in variable.targets]
    is_skipped = any((loop, "continue") in flow.jumps for loop in flow.loops[node][-1:])
    return not found or any(
        (one.body is block and not is_skipped and tree.constant(next(one.values.children(), None)))
        if isinstance(one, tree.For)
        else flow.blocks.get(one) is block and flow.loops[one]
        for one in owners
    )


def appended(context: Context, node: tree.Assign) -> tuple[str, tree.Expression] | None:
    """What `x(end + 1) = v`, `A(k, :) = row`, `x = [x, v]` or the like adds, and of what sort."""
    target, value, flow = node.targets[0], node.value, context.flow
    match target, value:
        case tree.Index(tree.Name(), subscripts), _:
            alls = [isinstance(one, tree.Colon) for one in subscripts]
            sorts = {(False, True): ("rows", "row"), (True, False): ("columns", "column")}
            items, growth = sorts.get(tuple(alls), ("numbers", "one"))  # type: ignore[arg-type]
            places = [one for one in subscripts if not isinstance(one, tree.Colon)]
            if any(kind.shape != "s" for one in places for kind in context.kinds(one)):
                return None
            if not is_next(context, node, places):
                return None
            found = growths(context, target)
            if found == {"one"}:
                items = "numbers"
            elif not found or not found <= {growth, "both"}:
                return None
        case tree.Name(), tree.Operation("horzcat" | "vertcat" as name, [first, value]):
            if flow.variables.get(first) is not flow.variables[target] or not context.cases(first):
                return None
            items = "rows" if name == "vertcat" else "columns"
        case _:
            return None
    if isinstance(value, tree.Matrix):
        shapes = {"r" if len(value.rows) == 1 else "e"}
    elif any(kind.type != "real" or kind.is_empty for kind in context.kinds(value)):
        return None
    else:
        shapes = (
            {"s"} if tree.constant(value) is not None else {k.shape for k in context.kinds(value)}
        )
    if shapes == {"s"}:
        is_vector = isinstance(target, tree.Name) or items == "numbers"
        return ("numbers", value) if is_vector else None
    is_line = shapes == {items[0]} or (shapes in ({"r"}, {"c"}) and isinstance(target, tree.Index))
    return (items, value) if is_line and items != "numbers" else None


def pile(context: Context, variable: Variable) -> Pile | None:
    """A list, if the array starts empty or with one item, and then gains one at a time."""
    flow, nodes = context.flow, _assignments(context, variable) or []
    appends = {one: found[0] for one in nodes if (found := appended(context, one))}
    if len(set(appends.values())) != 1 or not any(flow.loops[one] for one in appends):
        return None
    items, latest = next(iter(appends.values())), max(appends, key=flow.order.__getitem__)
    starts = [one for one in nodes if one not in appends and flow.order[one] < flow.order[latest]]
    path = [*flow.ancestors[latest], latest]
    is_local = len(starts) == 1 and not variable.may_be_unset
    last = next((x for x in path if is_local and flow.blocks[x] is flow.blocks[starts[0]]), path[0])
    end = flow.lasts[last]
    early = [one for one in nodes if one not in appends and flow.order[one] <= end]
    if not all(moves_on(context, one, one.targets[0], appends) for one in appends):
        return None
    if not all(_suits_a_list(context, one, items) for one in early):
        return None
    uses = [one for one in variable.uses if one not in variable.targets]
    late = [
        one
        for one in uses
        if flow.order[flow.owners[one]] > end or flow.owners[one] is variable.routine
    ]
    is_changed_late = any(flow.order[one] > end for one in nodes)
    if items == "numbers":
        shapes = {kind.shape for one in uses if one not in late for kind in context.kinds(one)}
        shapes |= {kind.shape for one in appends for kind in context.kinds(one.targets[0])}
        if shapes - {"s", "e"} not in ({"r"}, {"c"}):
            return None
        is_given = all(context.built_in(context.parents.get(one, one)) for one in late)
        is_repeated = any(len(flow.loops[flow.owners[x]]) >= len(flow.loops[latest]) for x in late)
        return Pile(items, last, is_changed_late or is_repeated or not is_given)
    looks = [one for one in uses if one not in late and flow.owners[one] not in appends]
    looks += [
        one
        for one in uses
        if flow.owners[one] in appends and isinstance(context.parents[one], tree.Index)
    ]
    return Pile(items, last, True) if all(item_of(context, one, items) for one in looks) else None


def moves_on(
    context: Context,
    node: tree.Statement,
    target: tree.Expression,
    others: Iterable[tree.Statement],
) -> bool:
    """Whether `x(k) = v` adds to the end for any data: `k` never starts again or skips."""
    flow = context.flow
    whole = flow.variables[tree.root(target)]
    starts = [flow.owners[one] for one in whole.targets if one not in whole.uses]
    loops = [x for x in flow.loops[node] if not any(x in flow.loops[one] for one in starts)]
    parts = [one for subscript in getattr(target, "arguments", ()) for one in subscript.walk()]
    counters = {flow.variables[one] for one in parts if one in flow.variables}
    if not isinstance(target, tree.Step) or whole in counters or tree.End in map(type, parts):
        return True
    owners = {flow.owners[one]: variable for variable in counters for one in variable.targets}
    resets = [one for one, variable in owners.items() if not _adds_to(context, one, variable)]
    for owner in owners:
        is_loop = owner in loops and isinstance(owner, tree.For)
        if is_loop or (owner not in resets and flow.loops[owner]):
            block = getattr(owner, "body", flow.blocks[owner])
            skips = (getattr(x, "keyword", "") == "continue" for one in block for x in one.walk())
            if any(skips) or not _always_runs(block, {node, *others}):
                return False
    return (bool(counters) or not loops) and all(
        loop in owners or not any(loop in flow.ancestors[one] for one in resets) for loop in loops
    )


def _adds_to(context: Context, node: tree.Statement, variable: Variable) -> bool:
    match node:
        case tree.Assign(_, tree.Operation("plus", operands)):
            return variable in map(context.flow.variables.get, operands)
    return False


def _suits_a_list(context: Context, node: tree.Assign, items: str) -> bool:
    """Whether it starts the list, or sets one number in it."""
    target, shapes = node.targets[0], {kind.shape for kind in context.kinds(node.targets[0])}
    if isinstance(target, tree.Name):
        return is_blank(node.value) or shapes == {{"numbers": "s"}.get(items, items[0])}
    parts = [*target.children(), node.value][1:]
    is_one = all(
        tree.constant(x) is not None or {k[:2] for k in context.kinds(x)} == {("real", "s")}
        for x in parts
    )
    is_element = type(target) is tree.Index and len(parts) == 2 and growths(context, target) == {""}
    return items == "numbers" and is_one and is_element


def item_of(context: Context, use: tree.Node, items: str) -> Iterator[tree.Expression] | None:
    """For `A(k, :)` or `A(k, j)` of a list of rows, `k` and any `j`."""
    step = context.parents.get(use)
    if not (type(step) is tree.Index and step.base is use and len(step.arguments) == 2):
        return None
    which, within = step.arguments[:: 1 if items == "rows" else -1]
    parts = [which, *[within] * (not isinstance(within, tree.Colon))]
    for one in parts:
        is_one = {kind[:2] for kind in context.kinds(one)} == {("real", "s")}
        has_end = any(isinstance(node, tree.End) for node in one.walk())
        if not (isinstance(one, tree.Number) or (is_one and not has_end) or type(one) is tree.End):
            return None
    return iter(parts) if context.cases(step) else None

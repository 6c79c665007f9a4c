"""The nodes of a parsed file. They compare by identity, so that facts can be kept about each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias


@dataclass(eq=False)
class Node:
    def children(self) -> Iterator["Node"]:
        for part in vars(self).values():
            for item in part if isinstance(part, list) else (part,):
                for one in item if isinstance(item, list) else (item,):
                    if isinstance(one, Node):
                        yield one

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in the order of the text."""
        waiting: list[Node] = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(list(node.children()))


class Expression(Node):
    brackets = 0  # how many pairs the text has around it


@dataclass(eq=False)
class Number(Expression):
    value: float | complex
    text: str


@dataclass(eq=False)
class Text(Expression):
    value: str
    is_double_quoted: bool = False


@dataclass(eq=False)
class Name(Expression):
    name: str


class Colon(Expression):
    """A subscript that is `:` alone."""


class End(Expression):
    """`end` in a subscript."""


class Ignored(Expression):
    """`~` among outputs."""


@dataclass(eq=False)
class Operation(Expression):
    """An operator, a range or a concatenation, under the name of Octave's function for it."""

    name: str
    operands: list[Expression]


@dataclass(eq=False)
class ShortCircuit(Expression):
    """`&&` or `||`; or `&` or `|` in a condition, which stop early only after a scalar."""

    name: str
    left: Expression
    right: Expression
    is_elementwise: bool = False


@dataclass(eq=False)
class Matrix(Expression):
    """A matrix that is written out in real numbers alone, or `[]`."""

    rows: list[list[str]]


@dataclass(eq=False)
class CellArray(Expression):
    rows: list[list[Expression]]


@dataclass(eq=False)
class Step(Expression):
    base: Expression
    arguments: list[Expression]


class Index(Step):
    """`base(arguments)`, which may be a call."""


class Braces(Step):
    """`base{arguments}`."""


class Field(Step):
    """`base.name` or `base.(name)`. The one argument is the name."""


@dataclass(eq=False)
class Handle(Expression):
    target: Name


@dataclass(eq=False)
class Lambda(Expression):
    parameters: list[Name]
    body: Expression
    text: str = ""  # as Octave shows it


@dataclass(eq=False)
class Assignment(Expression):
    """`operator` is the function that `+=` or `++` applies."""

    targets: list[Expression]
    value: Expression
    operator: str = ""


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    last_line: int
    source: str = ""


@dataclass(eq=False)
class Statement(Node):
    place: Place


Block: TypeAlias = list[Statement]


@dataclass(eq=False)
class Comment(Statement):
    """`text` follows the first comment sign. It is None for an empty line.

    `before` is the statement that a trailing comment follows.
    """

    text: str | None
    is_trailing: bool = False
    before: str = ""


@dataclass(eq=False)
class Evaluate(Statement):
    value: Expression
    is_shown: bool = False


@dataclass(eq=False)
class Branch(Statement):
    """A part of `if` or `switch`. The test of `else` and `otherwise` is None."""

    test: Expression | None
    body: Block


@dataclass(eq=False)
class If(Statement):
    branches: list[Branch]


@dataclass(eq=False)
class Switch(Statement):
    subject: Expression
    comments: Block
    branches: list[Branch]


@dataclass(eq=False)
class For(Statement):
    values: Expression
    target: Expression
    body: Block


@dataclass(eq=False)
class While(Statement):
    """A `do` loop has its test last."""

    test: Expression
    body: Block
    is_test_last: bool = False


@dataclass(eq=False)
class Try(Statement):
    """For `unwind_protect`, the handler always runs."""

    body: Block
    error: Name | None
    handler: Block
    is_cleanup: bool = False


@dataclass(eq=False)
class Jump(Statement):
    keyword: str


@dataclass(eq=False)
class Declare(Statement):
    keyword: str
    initial: Expression | None
    target: Name


@dataclass(eq=False)
class Function(Statement):
    name: str
    parameters: list[Name]
    outputs: list[Name]
    body: Block
    defaults: dict[str, Expression] = field(default_factory=dict)


@dataclass(eq=False)
class Unsupported(Statement):
    """`targets` are what it would assign, so that their uses are not reported as well."""

    reason: str
    targets: list[Name] = field(default_factory=list)


# What remains is made by `lowering`, and never by the parser.


@dataclass(eq=False)
class Assign(Statement):
    """Several targets are all names. `is_update` marks what was written with `+=` or the like."""

    value: Expression
    targets: list[Expression]
    is_update: bool = False


@dataclass(eq=False)
class Clear(Statement):
    """Forgets the variables that match a pattern or, if `is_inverse`, all the others."""

    patterns: list[str]
    is_inverse: bool = False


class Failure(Statement):
    """Opens a `catch` block, so that a run tells whether even an empty one was entered."""


@dataclass(eq=False)
class Ask(Statement):
    """Stands before an `eval` or a `load`, whose text or variables only a run can tell."""

    function: str
    value: Expression
    answer: str | None


def root(node: Expression) -> Expression:
    """What a run of `()`, `{}` and fields starts from."""
    while isinstance(node, Step):
        node = node.base
    return node


def is_range(node: Node) -> bool:
    return isinstance(node, Operation) and node.name == "colon"


def constant(node: Node | None) -> float | None:
    """The value of a real number that is written out, with or without a sign."""
    if isinstance(node, Operation) and node.name in ("uminus", "uplus"):
        found = constant(node.operands[0])
        return found if found is None or node.name == "uplus" else -found
    return node.value if isinstance(node, Number) and isinstance(node.value, float) else None


def call(name: str, *arguments: Expression) -> Expression:
    return Index(Name(name), list(arguments))


def as_call(node: Node) -> tuple[str, list[Expression]]:
    """The name and arguments of `name (arguments)` or of a name alone."""
    if isinstance(node, Index) and isinstance(node.base, Name):
        return node.base.name, node.arguments
    return (node.name if isinstance(node, Name) else ""), []


def assigned_names(node: Node) -> Iterator[str]:
    for one in node.walk():
        targets: list[Expression] = []
        if isinstance(one, Assignment | Assign | Unsupported):
            targets = [*one.targets]
        elif isinstance(one, For | Declare):
            targets = [one.target]
        elif isinstance(one, Function | Lambda):
            targets = [*one.parameters]
        elif isinstance(one, Try) and one.error:
            targets = [one.error]
        yield from (start.name for start in map(root, targets) if isinstance(start, Name))

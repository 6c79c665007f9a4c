"""An expression as Octave writes it back, which is how it shows an anonymous function."""

from octcompat.port.syntax import tree
from octcompat.port.syntax.expressions import BINARY

_SIGNS = {name: f" {sign} " for sign, (_, name) in reversed(BINARY.items())}
_SIGNS |= {"and": " & ", "or": " | ", "colon": ":", "horzcat": ", "}
_AROUND = {"uminus": "-{}", "uplus": "+{}", "not": "!{}", "ctranspose": "{}'", "transpose": "{}.'"}
_AROUND["horzcat"] = "[{}]"
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\t": r"\t"})


def spelled(node: tree.Expression, gap: str = " ") -> str:
    """`gap` stands before a subscript's bracket, except in a matrix or a cell."""

    def joined(parts: list[tree.Expression], sign: str = ", ", gap: str = gap) -> str:
        return sign.join(spelled(one, gap) for one in parts)

    match node:
        case tree.Text(value):
            text = f'"{value.translate(_ESCAPES)}"' if node.is_double_quoted else f"'{value}'"
        case tree.Number(_, text) | tree.Name(text):
            pass
        case tree.Matrix():
            text = f"[{'; '.join(map(', '.join, node.rows))}]"
        case tree.CellArray():
            text = f"{{{'; '.join(joined(row, gap='') for row in node.rows)}}}"
        case tree.Operation("vertcat", rows):
            lines = [spelled(row, "") for row in rows]
            lines = [x[1:-1] if x[0] + x[-1] == "[]" else x for x in lines]
            text = f"[{'; '.join(lines)}]"
        case tree.Operation(name, operands):
            inside = joined(operands, _SIGNS.get(name, ""), gap * (name != "horzcat"))
            text = _AROUND.get(name, "{}").format(inside)
        case tree.ShortCircuit(name, left, right):
            text = joined([left, right], " && " if name == "and" else " || ")
        case tree.Field(base, [key]):
            text = (
                f"{spelled(base, gap)}.{key.value if isinstance(key, tree.Text) else spelled(key)}"
            )
        case tree.Step(base, arguments):
            form = "({})" if isinstance(node, tree.Index) else "{{{}}}"
            text = spelled(base, gap) + gap + form.format(joined(arguments, gap=" "))
        case tree.Lambda(parameters, body):
            text = f"@({joined(list(parameters))}) {spelled(body)}"
        case tree.Handle(target):
            text = f"@{target.name}"
        case _:
            text = "end" if isinstance(node, tree.End) else ":"
    return "(" * node.brackets + text + ")" * node.brackets

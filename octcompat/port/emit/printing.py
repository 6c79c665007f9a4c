"""Plain rules for text: `printf` and its relatives become `print` and f-strings."""

import ast
import re
from collections.abc import Sequence

from octcompat.core.formatting import unescaped
from octcompat.port.emit.code import Code, as_int, call, fill
from octcompat.port.emit.context import Context, Level
from octcompat.port.kinds import Kind
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call

_PIECE = re.compile(r"%%|[^%]+|%(-?)([+ ]?0?)([1-9]\d{0,3})?(\.\d{0,2})?l?([diufeEgGs])|%")
_TEXT = frozenset({Kind("text", "r", holds_text=True)})
# The functions that take a template, and the place of the first argument that may be it.
TEMPLATES = ("printf", "fprintf", "sprintf", "error", "warning")


def text(value: str, node: tree.Node | None = None) -> Code:
    shape = "e" if not value else "s" if len(value.encode(errors="replace")) == 1 else "r"
    kind = Kind("text", shape, is_empty=not value, holds_text=value.isascii())
    return Code(ast.Constant(value), frozenset({kind}), node=node)


def _meant(node: tree.Text) -> str:
    """A template with its escapes read, which Octave does only if its quotes are single."""
    return node.value if node.is_double_quoted else unescaped(node.value)


def template(node: tree.Text) -> Code:
    """A template for `core`, which reads escapes in any."""
    return text(_meant(node).replace("\\", "\\\\"), node)


def _is_str(code: Code) -> bool:
    return code.is_always("text", "sre")


def _is_large(code: Code) -> bool:
    return any(kind.is_large for kind in code.kinds)


def _field(code: Code, found: re.Match[str]) -> ast.expr | None:
    left, flags, width, precision, letter = (part or "" for part in found.groups())
    precision = ".0" if precision == "." else precision
    flags = flags.replace("0", "") if left else flags
    spec = f"{'<' * bool(left and width)}{flags}{width}"
    if letter == "s":
        is_counted_alike = all(kind.holds_text for kind in code.kinds) or not width + precision
        if not (_is_str(code) and is_counted_alike) or flags:
            return None
        spec = f"{'' if not width else '<' if left else '>'}{width}{precision}"
    elif not (code.is_scalar and all(kind.is_finite for kind in code.kinds)):
        return None
    elif letter not in "diu":
        spec += precision + letter
    elif precision or (_is_large(code) and not code.is_whole):
        return None
    elif code.is_int or code.is_always("logical"):
        code = as_int(code)
    else:  # Octave prints a fraction with %g, where the template says %d
        spec += ".16g" if _is_large(code) else "g"
    form = ast.JoinedStr([ast.Constant(spec)]) if spec else None
    return ast.FormattedValue(code.syntax, -1, form)


def _joined(parts: Sequence[ast.expr]) -> ast.expr | None:
    """One string of texts and fields, if Python 3.11 can quote it."""
    merged: list[ast.expr] = []
    for part in parts:
        match part:
            case ast.FormattedValue(ast.Constant(str()) as inner, _, None):
                part = inner
            case ast.FormattedValue(ast.Call(ast.Name("str"), [inner]), _, None):
                part = ast.FormattedValue(inner, -1, None)
        match merged[-1:], part:
            case [ast.Constant(str(before))], ast.Constant(str(after)):
                merged[-1] = ast.Constant(before + after)
            case _:
                merged.append(part)
    fields = [ast.unparse(part.value) for part in merged if isinstance(part, ast.FormattedValue)]
    if any(set('\\"#') & set(one) or "f'" in one for one in fields):
        return None
    return ast.JoinedStr(merged) if fields else merged[0] if merged else ast.Constant("")


def _formatted(context: Context, arguments: Sequence[tree.Expression]) -> list[ast.expr] | None:
    """The parts of the text of a template and its data, if each datum has a place of its own."""
    match arguments:
        case [tree.Operation("horzcat", pieces)]:  # a number's text holds no % and no escape
            made = [
                _formatted(context, [one]) if as_call(one)[0] not in ("num2str", "int2str")
                else [ast.FormattedValue(context.value(one).syntax, -1, None)]
                for one in pieces if _is_str(context.value(one))
            ]  # fmt: skip
            is_cut = any(getattr(one, "value", "").endswith("\\") for one in pieces)
            is_whole = len(made) == len(pieces) and None not in made and not is_cut
            return [part for parts in made for part in parts or ()] if is_whole else None
    if not arguments or not isinstance(arguments[0], tree.Text):
        return None
    data, parts = [context.value(one) for one in reversed(arguments[1:])], list[ast.expr]()
    if data and (context.level is Level.GENERAL or not context.is_reached(context.statement)):
        return None
    for found in _PIECE.finditer(_meant(arguments[0])):
        if found[5] and data and (field := _field(data.pop(), found)):
            parts.append(field)
        elif found[0] == "%%" or not found[0].startswith("%"):
            parts.append(ast.Constant(found[0].replace("%%", "%")))
        else:
            return None
    return None if data else parts


def _printed(parts: list[ast.expr] | None) -> ast.expr | None:
    ending = {"end": ast.Constant("")}
    match parts:
        case [*first, ast.Constant(str(last))] if last.endswith("\n"):
            parts, ending = [*first, *[ast.Constant(last[:-1])] * (last != "\n")], {}
    if parts is None or not (made := _joined(parts)):
        return None
    return call("print", *[made] * bool(parts), **ending)


def _concatenated(context: Context, arguments: Sequence[tree.Expression]) -> ast.expr | None:
    codes = [context.value(one) for one in arguments]
    if not all(map(_is_str, codes)):
        return None
    parts: list[ast.expr] = []
    for code in codes:
        is_formatted = isinstance(code.syntax, ast.JoinedStr)
        parts += code.syntax.values if is_formatted else [ast.FormattedValue(code.syntax, -1, None)]  # type: ignore[attr-defined]
    return _joined(parts)


def _as_text(context: Context, name: str, arguments: list[tree.Expression]) -> ast.expr | None:
    if name == "sprintf":
        return _joined(parts) if (parts := _formatted(context, arguments)) is not None else None
    codes = [context.value(one) for one in arguments]
    if name == "horzcat" and len(codes) > 1:
        return _concatenated(context, arguments)
    if name == "strcat" and all(  # it would strip the blanks at the end of each
        one.value == one.value.rstrip()
        if isinstance(one, tree.Text)
        else as_call(one)[0] == "num2str"
        for one in arguments
    ):
        return _concatenated(context, arguments)
    if name in ("num2str", "int2str") and len(codes) == 1 and codes[0].is_scalar:
        return call("str", codes[0]) if codes[0].is_int and codes[0].is_always("real") else None
    return None


def plain(
    context: Context, node: tree.Node, name: str, arguments: list[tree.Expression]
) -> Code | None:
    """The plain form of a function that prints, or that makes a text."""
    if (name == "fprintf" and arguments[1:] and as_call(arguments[0])[0] == "stdout") or (
        name == "fprintf" and arguments[1:] and tree.constant(arguments[0]) == 1
    ):
        arguments = arguments[1:]
    syntax = None
    if name in ("printf", "fprintf"):
        syntax = _printed(_formatted(context, arguments))
    elif name == "fflush" and [as_call(one)[0] for one in arguments] == ["stdout"]:
        syntax = fill("sys.stdout.flush()")
    elif name in ("disp", "display") and len(arguments) == 1:
        code, is_sure = context.value(arguments[0]), bool(context.cases(arguments[0]))
        is_text = _is_str(code) and (is_sure or not isinstance(arguments[0], tree.Name))
        is_int = is_sure and code.is_int and code.is_scalar and code.is_always("real")
        if (is_text or (is_int and not _is_large(code))) and (
            name == "disp" or isinstance(arguments[0], tree.Text)
        ):
            syntax = call("print", code)
    if syntax:
        return Code(syntax, node=node)
    if (context.cases(node) or all(isinstance(one, tree.Text) for one in arguments)) and (
        made := _as_text(context, name, arguments)
    ):
        return Code(made, context.kinds(node) or _TEXT, node=node)
    return None


def raised(context: Context, arguments: list[tree.Expression]) -> str | None:
    """The plain form of `error`, for a message with no identifier."""
    if not (arguments and isinstance(first := arguments[0], tree.Text)) or not first.value:
        return None
    if re.fullmatch(r"[^\s%]*:[^\s%]*", first.value) or _meant(first).endswith("\n"):
        return None
    parts = _formatted(context, arguments)
    message = parts and _joined(parts)
    return f"raise oc.OctaveError({ast.unparse(message)})" if message else None

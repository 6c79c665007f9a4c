"""A ported script as a Jupyter notebook."""

import ast
import itertools
import json
import re
from collections.abc import Iterable, Iterator

_SECTION = re.compile(r"# %%(?:\s+|$)")
_MARKUP = re.compile(r"[\\`*_\[\]<>&$|~#@]|://|www\.")
_KEEP_FIGURES = "%config InlineBackend.close_figures = False\nimport matplotlib.pyplot as plt"
_RESUME = "_continued = plt.gcf()  # this cell draws on the last figure, and shows it again"
_DEFINE_FILE = [
    "import os",
    "",
    '__file__ = os.path.abspath("notebook")  # only a script has one',
    "",
]


def as_notebook(python: str) -> str:
    """The text of an .ipynb file. Each `# %% Title` starts a markdown cell and a code cell."""
    lines, body = re.split(r"\r\n?|\n", python), ast.parse(python).body
    if body and lines[body[-1].lineno - 1].rstrip() == "plt.show()":
        lines[body.pop().lineno - 1] = ""
    inside = {k for node in body for k in range(_first_line(node), node.end_lineno or 0)}
    starts = [k for k, line in enumerate(lines) if _SECTION.match(line) and k not in inside]
    ending_at = {node.end_lineno: node for node in body}
    names = (x for node in body for x in ast.walk(node) if isinstance(x, ast.Name))
    needs_file = min((x.lineno for x in names if x.id == "__file__"), default=0)
    functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    cells, has_drawn, keeps_figures = [], False, False
    for start, end in itertools.pairwise([0, *starts, len(lines)]):
        comments = list(itertools.takewhile(lambda line: line.startswith("#"), lines[start:end]))
        cells.append(("markdown", "\n".join(map(_as_text, comments)).strip()))
        last = next(filter(None, map(ending_at.get, range(end, start, -1))), None)
        if isinstance(last, ast.Expr) and not ast.unparse(last).startswith("print("):
            # Without a semicolon, a cell shows the value of its last line.
            number, column = (last.end_lineno or 0) - 1, last.end_col_offset
            line = lines[number].encode()
            lines[number] = (line[:column] + b";" + line[column:].removeprefix(b";")).decode()
        code = _DEFINE_FILE * (start < needs_file <= end) + lines[start + len(comments) : end]
        own = [x for x in body if start < x.lineno <= end and x not in functions.values()]
        drawn = [name for node in own for name in _drawing_calls(node, functions)]
        if has_drawn and drawn and drawn[0] not in ("figure", "close"):
            code, keeps_figures = [_RESUME, "\n".join(code).strip(), "_continued"], True
        has_drawn |= bool(set(drawn) - {"close"})
        cells.append(("code", "\n".join(code).strip()))
    if keeps_figures:
        cells.insert(1, ("code", _KEEP_FIGURES))
    return notebook_text(cell for cell in cells if cell[1])


def _drawing_calls(node: ast.AST, functions: dict[str, ast.FunctionDef]) -> Iterator[str]:
    """The names of the calls to pyplot, also inside the script's own functions, in order."""
    for child in ast.iter_child_nodes(node):
        yield from _drawing_calls(child, functions)
    match node:
        case ast.Call(ast.Attribute(ast.Name("plt" | "figures"), name)):
            yield name
        case ast.Call(ast.Name(name)) if name in functions:
            others = {key: one for key, one in functions.items() if key != name}
            yield from _drawing_calls(functions[name], others)


def _first_line(node: ast.stmt) -> int:
    return min(x.lineno for x in [node, *getattr(node, "decorator_list", ())])


def _as_text(comment: str) -> str:
    """A comment as markdown that only shows it: a word that could be markup is set as code."""

    def shown(word: str) -> str:
        ticks = "`" * (max(map(len, re.findall("`+", word)), default=0) + 1)
        pad = " " * ("`" in word)
        return f"{ticks}{pad}{word}{pad}{ticks}" if _MARKUP.search(word) else word

    title = _SECTION.match(comment)
    text = " ".join(map(shown, comment[title.end() if title else 1 :].split()))
    if title:
        return (text := text.strip("=- ")) and f"## {text}\n"
    # A dash or a number would start a list or a rule. Two blanks keep the line's end.
    return text and re.sub(r"^(?:(\d+)(?=[.)])|(?=[-+=:]))", r"\1\\", text) + "  "


def notebook_text(cells: Iterable[tuple[str, str]]) -> str:
    """A notebook of "markdown" and "code" cells, each given with its text."""
    unrun: dict[str, object] = {"execution_count": None, "outputs": []}
    listed = [
        {"cell_type": kind, "metadata": {}, "source": text.splitlines(keepends=True)}
        | (unrun if kind == "code" else {})
        for kind, text in cells
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    whole = {"cells": listed, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(whole, indent=1, sort_keys=True, ensure_ascii=False) + "\n"

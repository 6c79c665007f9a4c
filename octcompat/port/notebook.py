"""A ported script as a Jupyter notebook."""

import ast
import itertools
import json
import re
from collections.abc import Iterable

_SECTION = re.compile(r"# %%(?:\s+|$)")
_MARKUP = re.compile(r"[\\`*_\[\]<>&$|~#@]|://|www\.")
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
    cells = []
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
        cells.append(("code", "\n".join(code).strip()))
    return notebook_text(cell for cell in cells if cell[1])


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
        return text and f"## {text}\n"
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

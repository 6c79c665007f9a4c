"""An mkdocs hook. Most of Octave's functions are rows of a table, which mkdocstrings cannot see."""

import importlib
import re


def on_page_markdown(markdown, **_):
    return re.sub(r"<!-- functions of (\S+) -->", lambda found: table(found[1]), markdown)


def table(module):
    rows = sorted(importlib.import_module(module).FUNCTIONS.values(), key=lambda x: x[0].lower())
    summaries = (" ".join(row.call.__doc__.partition("\n\n")[0].split()) for row in rows)
    lines = (f"| `{row.attribute}` | {text} |" for row, text in zip(rows, summaries, strict=True))
    return "\n".join(["| function | what it does |", "|---|---|", *lines])

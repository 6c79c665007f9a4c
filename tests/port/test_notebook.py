"""A ported script as a notebook."""

import json

import pytest

from octcompat.port.notebook import as_notebook


def cells(python):
    notebook = json.loads(as_notebook(python))
    assert notebook["nbformat"] == 4
    return [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]


def test_each_section_becomes_text_and_code():
    python = """# Lab 1
import matplotlib.pyplot as plt

# %% Data
# Two points.
x = [1, 2]
# stays with the code
plt.title("é")  # and this

# %% Only words
# %%
print(x)
plt.show()
"""
    assert cells(python) == [
        ("markdown", "Lab 1"),
        ("code", "import matplotlib.pyplot as plt"),
        ("markdown", "## Data\n\nTwo points."),
        ("code", 'x = [1, 2]\n# stays with the code\nplt.title("é");  # and this'),
        ("markdown", "## Only words"),
        ("code", "print(x)"),
    ]


def test_a_figure_lives_on_into_the_cell_that_adds_to_it():
    python = "def add():\n    plt.plot(1)\n# %% == A ==\nplt.plot(0)\n# %% B\nadd()\n"
    found = cells(python)
    assert found[0][1].startswith("%config InlineBackend.close_figures = False")
    assert ("markdown", "## A") in found
    assert found[-1][1].splitlines()[1:] == ["add();", "_continued"]
    assert "_continued" not in str(cells(python.replace("add()\n", "plt.figure()\nadd()\n")))


def test_a_statement_is_never_cut():
    python = 'text = """\n# %% a\n"""\nfor k in text:\n    pass\n# %% b\n    plt.show()'
    assert cells(python) == [("code", python)]


@pytest.mark.parametrize(
    ("comment", "shown"),
    [
        ("<script>alert(1)</script>", "`<script>alert(1)</script>`"),
        ("![a](http://b) and $x$", "`![a](http://b)` and `$x$`"),
        ("a`<b>``", "``` a`<b>`` ```"),
        ("w_1 * w_2 = 3", "`w_1` `*` `w_2` = 3"),
        ("-----", "\\-----"),
        ("1. first", "1\\. first"),
    ],
)
def test_comments_stay_text(comment, shown):
    assert cells(f"# %% T\n# {comment}\n") == [("markdown", f"## T\n\n{shown}")]


def test_files_are_found_beside_the_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for _, code in cells("from pathlib import Path\n# %%\nhere = Path(__file__).parent\n"):
        exec(code, names)
    assert names["here"] == tmp_path.resolve()

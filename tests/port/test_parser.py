"""The parser: on Octave's own library, on mistakes, at its limits and on any text at all."""
# ruff: noqa: E501

import re
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from octcompat import OctaveError
from octcompat.port import sources
from octcompat.port.syntax import tree
from octcompat.port.syntax.scanner import DEEPEST, ScriptSyntaxError
from octcompat.port.syntax.statements import parse

MISTAKES = {
    "x = 1;\ny = (2 + ;": "2:10: syntax error: expected a value, but found ';'",
    "x = [1 2\n3 4": "1:5: syntax error: this bracket is never closed",
    "x = f (1, 2\ny = 3": "2:1: syntax error: expected ',' or ')', but found 'y'",
    "x = 'abc\ny = 1": "1:5: syntax error: this text has no closing quote",
    'x = 1;\n  s = "a\\"': "2:7: syntax error: this text has no closing quote",
    "if x\n  y = 1;": "2:9: syntax error: expected 'end', but found the end of the file",
    "for k = 1:2\nendif": "2:1: syntax error: expected a statement, but found 'endif'",
    "x = 1;\nend": "2:1: syntax error: expected a statement, but found 'end'",
    "x = 1 2": "1:7: syntax error: expected the end of the statement, but found '2'",
    "x + 1 = 2": "1:7: syntax error: only a variable, or a part of one, can be assigned to",
    "for k\nend": "1:5: syntax error: a for loop needs 'variable = values'",
    "switch x\ny = 1;\nend": "1:1: syntax error: a statement comes before the first case",
    "s. = 1": "1:4: syntax error: expected a field name, but found '='",
    "function\n": "1:9: syntax error: expected the function's name, but found the end of the line",
    "x = 1; % é\ny = $": "2:5: syntax error: expected a value, but found '$'",
    "classdef A\nend": "1:1: classdef is not translated. Write it as a Python class.",
}
NESTINGS = {
    "brackets": lambda n: f"x = {'(' * n}1{')' * n};",
    "matrices": lambda n: f"x = {'[' * n}1{']' * n};",
    "cells": lambda n: f"x = {'{' * n}1{'}' * n};",
    "calls": lambda n: f"x = {'f(' * n}1{')' * n};",
    "signs": lambda n: f"x = {'!' * n}1;",
    "sums": lambda n: f"x = 1{' + 1' * n};",
    "powers": lambda n: f"x = 1{' ^ 1' * n};",
    "fields": lambda n: f"x = s{'.a' * n};",
    "handles": lambda n: f"x = {'@() ' * n}1;",
    "assignments": lambda n: f"{'x = ' * n}1;",
    "blocks": lambda n: "if x\n" * n + "end\n" * n,
}
PIECES = [
    *"if else elseif end for while do until switch case otherwise try catch function".split(),  # noqa: SIM905
    *"global return unwind_protect arguments x f 1 1. 0x 0b1s8 1e 2i ... ++ += == .^ .' && %{ %}".split(),  # noqa: SIM905
    *"()[]{}'\"\\,;:=@~!.-*%#_\n\n   \té\0",
]


# Octave reads the files, since it may see other folders than Python does.
_GATHER = """
id = fopen ("library", "w");
for top = {which("fliplr"), which("fitcnet")}
  folders = {fileparts(fileparts (top{1}))};
  while (! isempty (folders))
    for file = glob ([folders{1} "/*.m"])', fwrite (id, [file{1} "\\0" fileread(file{1}) "\\0"]); end
    folders = [folders(2:end); glob([folders{1} "/*/"])];
  end
end
fclose (id);
"""


def test_every_file_of_octaves_library_parses(octave, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    octave.run(_GATHER)
    parts = Path("library").read_text("utf-8", "replace").split("\0")
    files = dict(zip(parts[::2], parts[1::2], strict=False))
    classes = {name for name, text in files.items() if re.search(r"(?m)^ *classdef\b", text)}
    parsed = [name for name in files.keys() - classes if parse(files[name], name)]
    assert len(parsed) == len(files) - len(classes) > 1500
    assert any(name.endswith("/fitcnet.m") for name in parsed)


@pytest.mark.parametrize("text", MISTAKES)
def test_a_mistake_has_its_file_line_and_column(text):
    with pytest.raises(ScriptSyntaxError) as caught:
        parse(text, "lab.m")
    assert str(caught.value) == f"lab.m:{MISTAKES[text]}"


@pytest.mark.parametrize("name", NESTINGS)
def test_nesting_has_a_limit(name):
    assert parse(NESTINGS[name](DEEPEST - 5), "lab.m")
    with pytest.raises(ScriptSyntaxError, match=rf"lab.m:\d+:\d+: .* more than {DEEPEST} deep"):
        parse(NESTINGS[name](10_000), "lab.m")


def test_length_is_not_nesting():
    text = "if x\n" + "elseif x\n" * 500 + f"end\nx = [{'1 + a, ' * 500}];"
    assert [type(one) for one in parse(text, "lab.m")] == [tree.If, tree.Evaluate]


def test_size_has_a_limit(tmp_path):
    (file := tmp_path / "lab.m").write_bytes(b" " * (sources.LARGEST + 1))
    with pytest.raises(OctaveError, match=r"lab\.m is over 5 MB"):
        sources.read(file, "lab.m", "utf-8")


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_ends_and_a_byte_order_mark_change_nothing(ending, tmp_path):
    text, found = "%{\nnote\n%}\nx = [1 2 ...\n 3\n4 5 6];\n\nhold on\n", []
    for content in (text, "\ufeff" + text.replace("\n", ending)):
        (file := tmp_path / "lab.m").write_bytes(content.encode())
        found.append(repr(sources.read(file, "lab.m", "utf-8").statements))
    assert found[0] == found[1]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(encoding, tmp_path):
    (file := tmp_path / "lab.m").write_text("x = 'é';", encoding)
    with pytest.raises(OctaveError, match="--encoding"):
        sources.read(file, "lab.m", "utf-8")
    assert sources.read(file, "lab.m", encoding).statements[0].value.value.value == "é"


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
@example("x = 0x_s1")
def test_any_text_parses_or_is_a_syntax_error(text):
    try:
        found = parse(text, "lab.m")
    except ScriptSyntaxError as error:
        found = re.match(r"lab\.m:(\d+):\d+: ", str(error))
        lines = [int(found[1])]
    else:
        lines = [one.place.line for one in found]
    assert all(1 <= line <= text.count("\n") + 2 for line in lines)

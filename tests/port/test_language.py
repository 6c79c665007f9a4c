"""The scripts of language.txt, in general and in plain form, beside the live Octave.

There `=== name` starts a script, and `%%% name.m` a file beside it. After `%%% local` come
functions at the script's end, which Octave must be given first.
"""
# ruff: noqa: E501

import re
from pathlib import Path

import pytest

from octcompat import core
from tests.octave_parity import core_calls
from tests.port import forms

_RUN_EACH = """
found = cell (size (given));
for k = 1:numel (given)
  cd (given{k}{1});
  found{k} = run__ ({'source ("defined.m"); source ("body.m");'});
  cd (home); format; clear ("-global"); clear ("-functions", "none", given{k}{2:end});
end
"""


def sections(text, mark):
    parts = re.split(rf"^{mark} (.*)\n", text, flags=re.MULTILINE)
    return {"": parts[0], **dict(zip(parts[1::2], parts[2::2], strict=True))}


SCRIPTS = sections(Path(__file__).with_name("language.txt").read_text("utf-8"), "===")
del SCRIPTS[""]


def files_of(name):
    files = sections(SCRIPTS[name], "%%%")
    body, local = files.pop(""), files.pop("local", "")
    return {**files, "main.m": body + local, "body.m": body, "defined.m": f"1;\n{local}"}


@pytest.fixture(scope="module")
def outcomes(octave):
    files, jobs = {}, core.Cell()
    for k, (name, text) in enumerate(SCRIPTS.items()):
        files |= {f"case{k}/{file}": content for file, content in files_of(name).items()}
        jobs.append([f"case{k}", *re.findall(r"^function (?:[^(\n]*= )?(\w+)", text, re.MULTILINE)])
    with core_calls.without_packages(octave):
        found = forms.in_octave(octave, _RUN_EACH, jobs, files)
    return dict(zip(SCRIPTS, map(forms.outcome_of, found), strict=True))


@pytest.fixture
def ported(tmp_path, monkeypatch):
    def port(files):
        forms.write(tmp_path, files)
        return forms.Port(tmp_path / "main.m")

    monkeypatch.chdir(tmp_path)
    return port


@pytest.mark.parametrize("name", SCRIPTS)
def test_both_forms_do_what_octave_does(name, outcomes, ported):
    expected, port = outcomes[name], ported(files_of(name))
    assert bool(expected.error) == (name == "an error stops the script"), expected.error
    seen = port.watched()
    for form in (port.form(), port.form(seen)):
        assert not form.gaps
        faults = form.faults(expected)
        assert not faults, "\n".join([*faults, form.text])


# Each is on line 2, with the words that the report must have.
UNSUPPORTED = {
    "system ('ls');": "system",
    "y = no_such_function (1);": "no_such_function",
    "y = x + x++;": "assignment inside an expression",
    "while (x-- > 0), end": "assignment inside an expression",
    "for [v, k] = struct ('a', 1), end": "loop over a struct",
    "for x(2) = 1:2, end": "loop whose variable is indexed",
    "[c{1:2}] = deal (1, 2);": "several cells",
    "eval ('x = 1;', 'x = 2;');": "eval with a second text",
    "for t = {'x = 1;', 'x = 2;'}, eval (t{1}); end": "text that changes",
    "eval ('x = (');": "syntax error",
    "evalin ('base', 'x = 2;');": "evalin",
    "assignin ('base', 'x', 2);": "assignin",
    "t = evalc ('x');": "evalc",
    "clear (sprintf ('%s', 'x'));": "clear",
    "persistent p": "persistent in a script",
    "global g; f = @() g;": "global g",
    "x(randi (end)) += 1;": "drawn",
    "y = rand (3)(end);": "'end' in the result of a call",
    "y = 0xFFFFFFFFFFFFFFFF;": "integer",
    "if (x), function f (), end, end": "function inside another",
    "try, system ('ls'); catch, end": "system",
    "try, y = undefined + 1; catch, end": "undefined",
    "[a, b] = x + 1;": "2 outputs",
    "[x, y(x)] = deal (2, 3);": "a subscript that the same line assigns",
}


@pytest.mark.parametrize("line", UNSUPPORTED)
def test_what_is_unsupported_is_reported_and_raises(line, ported):
    port = ported({"main.m": f"x = 1; disp before\n{line}\ndisp after\n"})
    seen = port.watched()
    for form in (port.form(), port.form(seen)):
        assert [number for number, why in form.gaps if UNSUPPORTED[line] in why] == [2], form.gaps
        ours = forms.executed(form.text)
        assert ours.error.startswith("NotImplementedError: main.m, line 2")
        assert ours.printed == "before\n"


def test_a_cleanup_after_return_is_not_lost(ported):
    body = "y = 1; unwind_protect, return; unwind_protect_cleanup, y = 2; end_unwind_protect"
    form = ported({"main.m": "y = f ();", "f.m": f"function y = f ()\n{body}\nend"}).form()
    assert "after return" in form.gaps[0][1]
    assert forms.executed(form.text).error.startswith("NotImplementedError")


@pytest.mark.parametrize(
    "comment", ["coding: utf-7", "!/bin/sh", '"""', "a \\", "x\fraise", "x\u2028raise", "\x1b[2J"]
)
def test_a_comment_stays_one(comment, ported):
    text = (
        f"%{comment}\n1;\nfunction f ()\n%{comment}\nend\nx = [1, ... {comment}\n2]; %{comment}\n"
    )
    names = {}
    exec(ported({"main.m": text}).form().text.encode(), names)  # as bytes, where a coding counts
    assert names["x"].tolist() == [1, 2]


# The script that is observed, an edit of its data, and what Octave then prints.
EDITS = [
    ("a = 4; printf ('%d', a / 2);", "a = 4", "a = 5", "2.5"),
    ("n = 5; printf ('%g', prod (1:n));", "n = 5", "n = 25", "1.55112e+25"),
    ("n = 5; printf ('%g', sum (2 .^ (1:n)));", "n = 5", "n = 70", "2.36118e+21"),
    ("n = 1; c{n} = 5; printf ('%g', numel (c));", "n = 1", "n = 3", "3"),
    ("t = 0; for k = 1:3, if (k > t), x(k) = k; end, end, printf ('%g', x);", "t = 0", "t = 1", "023"),
    ("a = 1.5; x = [max(a, 1), 2]; x(2) = 0.5; printf ('%g', x(2));", "a = 1.5", "a = 0.5", "0.5"),
]  # fmt: skip


@pytest.mark.parametrize(("script", "old", "new", "printed"), EDITS)
def test_a_plain_port_holds_for_other_data(script, old, new, printed, ported):
    port = ported({"main.m": script})
    text = port.form(port.watched()).text
    assert text.count(old) == 1
    assert forms.executed(text.replace(old, new)).printed == printed

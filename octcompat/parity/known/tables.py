"""Known differences in reading plain text, CSV files and workbooks."""

import re

from octcompat.io._fields import ERROR_CELLS
from octcompat.parity.known.evidence import Evidence, Known, refusal
from octcompat.parity.values import TIME_KINDS


def _content(e: Evidence, pattern: str) -> bool:
    content = e.attempt.call.content
    text = content.array.tobytes().decode(errors="replace") if content.size else ""
    return bool(re.search(pattern, text))


def _read(e: Evidence, pattern: str) -> bool:
    """Whether octcompat read a file that has this in it."""
    return e.attempt.error is None and _content(e, pattern)


def _loses_columns(e: Evidence) -> bool:
    return e.differs_only_in("ans") and e.theirs.shape[1] < e.result.shape[1]


def _has_one_more_row(e: Evidence) -> bool:
    return e.attempt.call.error is not None or len(e.result) == e.theirs.shape[0] + 1


def _skips_rows(e: Evidence) -> bool:
    return e.attempt.call.error is not None or len(e.result) < e.theirs.shape[0]


def _written(lines: str) -> str:
    return f"file = fopen ('a.csv', 'w'); fputs (file, \"{lines}\\n\"); fclose (file);"


def _plain(lines: str) -> str:
    return f"{_written(lines)} x = load ('a.csv');"


def _table(lines: str, options: str = "") -> str:
    return f"{_written(lines)} readtable ('a.csv'{options});"


_ERROR_CELL = rf"(?m)(^|[,;\s])({'|'.join(map(re.escape, sorted(ERROR_CELLS)))})([,;\s]|$)"

KNOWN = (
    Known(
        "load",
        "Plain text with semicolons between columns",
        "keeps only the first column",
        "all columns, with decimal points or commas; `1 2; 3 4` on one line is an error",
        lambda e: _content(e, r"\A[^\0]*\d *; *[-+.\d]") and e.theirs.kind == "double",
        (_plain("1;2\\n3;4"), _plain("1,5;2\\n3,5;4")),
    ),
    Known(
        "load",
        "Plain text with decimal commas, as in `1,5 2,5`",
        "reads four numbers",
        "an error that points to `readmatrix`",
        refusal("readmatrix", lambda e: _content(e, r"\d,\d+\s+-?\d")),
        (_plain("1,5 2,5"),),
    ),
    Known(
        "load",
        "Plain text with a spreadsheet's error, such as `#N/A`",
        "drops the rest of the row, or all of it",
        "NaN",
        lambda e: _read(e, _ERROR_CELL) and hasattr(e.result, "shape"),
        (_plain("1,2\\n#N/A,3\\n4,5"),),
    ),
    Known(
        "load",
        "Plain text with an empty field",
        "closes the gap, or fails",
        "NaN",
        lambda e: _read(e, r"(?m)^,|,,|,\r?$|\t\t|^\t") and hasattr(e.result, "shape"),
        (_plain("1,,2\\n3,,4"),),
    ),
    Known(
        "load",
        "Percentages between separators, as in `5%,3`",
        "takes `%` for a comment, and loses the later columns",
        "an error",
        refusal("%' on line", lambda e: _content(e, r"\d%[,;\t][-+.\d]")),
        (_plain("5%,3\\n6%,4"),),
    ),
    Known(
        "readtable",
        "An empty field",
        "dropped, so the call fails",
        "NaN",
        lambda e: e.only_octave_failed("") and _content(e, r"\n[,;]|,,"),
        (_table("a,b\\n,2\\n3,4"),),
    ),
    Known(
        "readtable",
        "Semicolons, tabs, bars or blanks, with no `Delimiter` given",
        "one column, or columns cut at the decimal commas",
        "the separator and the decimal mark are found",
        lambda e: (
            not e.has_text("delimiter")
            and _read(e, r"\A.*[;\t| ].*\n.*[;\t| ]")
            and (_content(e, r"\A[^,\n]*;") or (_loses_columns(e) and e.theirs.shape[1] == 1))
        ),
        (_table("a;b\\n1;2\\n3;4"), _table("a;b\\n1,5;2\\n3,5;4")),
    ),
    Known(
        "readtable",
        "`NumHeaderLines` over a title with fewer fields than the rows",
        "later columns are lost",
        "all columns",
        lambda e: _loses_columns(e) and e.has_text("numheaderlines"),
        (_table("x,y\\na,b,c\\n1,2,3", ", 'NumHeaderLines', 1"),),
    ),
    Known(
        "readtable",
        "Dates and times in a text file",
        "datetime or duration",
        "text",
        lambda e: all(str(found.theirs).endswith(TIME_KINDS) for found in e.attempt.differences),
        (_table("a,b\\n2020-01-02,2\\n2020-01-03,4"),),
    ),
    Known(
        "readtable",
        "A first row of data",
        "taken as the names",
        "data, under the names `Var1`, `Var2`, ...",
        lambda e: _read(e, r"\A(.*,)?[-+.]?\d") and "Var1" in e.result and _has_one_more_row(e),
        (_table("1,2\\n3,5"), _table("5.1,setosa\\n4.9,setosa")),
    ),
    Known(
        "readtable",
        "A title, a comment or `sep=` above the names, or units below them",
        "read as the names, or as data",
        "skipped",
        lambda e: _read(e, r"\A.*\n\s*[^\d\n]*\n") and _skips_rows(e),
        (_table("Run 7\\na,b\\n1,2\\n3,5"), _table("a,b\\ncm,kg\\n1,2\\n3,5")),
    ),
    Known(
        "readtable",
        "`?` or a spreadsheet's error among numbers",
        "the column is text",
        "NaN",
        lambda e: _read(e, rf"{_ERROR_CELL}|(^|,)\?(,|\r?$)") and e.differs_only_in(r"ans\."),
        (_table("a,b\\n1,?\\n3,4"), _table("a,b\\n1,#N/A\\n3,4")),
    ),
    Known(
        "readtable",
        "A stray word among numbers",
        "the column is text",
        "an error that names the line and the word",
        refusal("which is not a number", lambda e: e.attempt.call.error is None),
        (_table("a,b\\n1,2\\n2,about 5\\n3,4"),),
    ),
    Known(
        "readtable",
        "Two columns of one name",
        "an error",
        "the second gets `_1`, as in MATLAB",
        lambda e: e.only_octave_failed("duplicate"),
        (_table("a,a\\n1,2"),),
    ),
    Known("readtable", "An `.xls` workbook, or `Range` on a text file", "an error", "reads it"),
    Known(
        "readtable", "An `.ods` spreadsheet", "reads it", "an error that says to save as `.xlsx`"
    ),
)

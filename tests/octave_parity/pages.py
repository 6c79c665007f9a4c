"""Write docs/differences.md and the table of counts in docs/parity.md.

python -m tests.octave_parity.pages
"""

import re
from collections import Counter
from pathlib import Path

from octcompat.parity import known, libm
from octcompat.parity.scripts.recorder import Recorder
from tests.octave_parity import upstream

DOCS = Path(__file__).parents[2] / "docs"
COUNTS = re.compile(r"(?<=<!-- counts -->\n).*?(?=<!-- end of counts -->)", re.DOTALL)

INTRODUCTION = """\
# Differences from Octave

<!-- Written by `python -m tests.octave_parity.pages` from octcompat/parity/known/. -->

octcompat gives what GNU Octave 11 with statistics 2.0 gives, except in the cases below. In most of
them Octave crashes or is silently wrong. Where [`octcompat parity`](parity.md) sees such a call
differ, it reports a *known difference*. What is odd but the same as Octave is listed with the
[models](models.md#surprises-kept-from-octave) and the [partitions](statistics.md#cvpartition).
"""


def _row(*cells):
    return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"


def differences_page():
    lines = [INTRODUCTION]
    for title, rows in known.SECTIONS.items():
        lines += [
            f"## {title}\n",
            _row("function", "input", "Octave", "octcompat"),
            "|---" * 4 + "|",
        ]
        for row in rows:
            names = ", ".join(f"`{name.removeprefix('set.')}`" for name in row.functions.split())
            lines.append(_row(names or "any", row.given, row.octave, row.ours))
        lines.append("")
    return "\n".join(lines)


def setting(octave):
    """What the counts depend on."""
    unlike = ", ".join(f"`{name}`" for name in libm.differing(libm.probe_octave(octave)))
    libraries = f"differ in {unlike}" if unlike else "agree"
    return f"With statistics {octave.versions['statistics']}, and C libraries that {libraries}:"


def count_outcomes(blocks):
    return Counter(block.outcome for block in blocks if block.kind != "shared")


def counts_row(subject, counts):
    return _row(subject, counts.total(), *(counts[outcome] for outcome in upstream.OUTCOMES))


def counts_table(octave, counts):
    lines = [
        setting(octave),
        "",
        _row("file", "blocks", *upstream.OUTCOMES),
        "|---" + "|--:" * 4 + "|",
    ]
    lines += [counts_row(f"`{subject}`", counted) for subject, counted in counts.items()]
    lines.append(counts_row("all", sum(counts.values(), Counter())))
    return "\n".join(lines) + "\n"


def main():
    (DOCS / "differences.md").write_text(differences_page(), "utf-8")
    with Recorder() as recorder:
        counts = {
            subject: count_outcomes(upstream.run_subject(recorder, subject))
            for subject in upstream.SUBJECTS
        }
        table = counts_table(recorder.octave, counts)
    page = DOCS / "parity.md"
    page.write_text(COUNTS.sub(lambda _: table, page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()

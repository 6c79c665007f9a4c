"""The statistics package's own suite, and the known differences, against the live Octave."""

import functools
from collections import Counter

import pytest

from octcompat.parity import Verdict, known
from octcompat.parity.scripts.presentation import describe_call
from tests.octave_parity import pages, upstream

EXAMPLES = [(row, code) for row in known.KNOWN for code in row.examples]
run_subject = functools.cache(upstream.run_subject)


def describe(block):
    unexplained = [f for f in block.findings if f.verdict != Verdict.IDENTICAL and not f.known]
    said = [f"{describe_call(f.call)}: {f.verdict}: {f.reason or f.report}" for f in unexplained]
    return "\n".join([block.code, f"Octave's error: {block.failure}", *said])


@pytest.mark.parametrize("subject", upstream.SUBJECTS)
def test_nothing_is_unexplained(recorder, subject):
    blocks = run_subject(recorder, subject)
    judged = [block for block in blocks if block.kind != "shared" or block.findings]
    assert judged
    unexplained = [describe(block) for block in judged if block.outcome == "unexplained"]
    assert not unexplained, "\n\n".join(unexplained)


def test_the_documented_counts_are_true(recorder):
    documented = pages.COUNTS.search((pages.DOCS / "parity.md").read_text("utf-8"))[0]
    if not documented.startswith(setting := pages.setting(recorder.octave)):
        pytest.skip(f"the documented counts are for another setting than this one. {setting}")
    counts = {name: pages.count_outcomes(run_subject(recorder, name)) for name in upstream.SUBJECTS}
    assert documented == pages.counts_table(recorder.octave, counts), pages.__doc__
    assert sum(counts.values(), Counter())["identical"] > 700


def test_the_page_of_differences_is_current():
    page = (pages.DOCS / "differences.md").read_text("utf-8")
    assert page == pages.differences_page(), pages.__doc__


@pytest.fixture(scope="module")
def shown(recorder):
    blocks = [upstream.Block("test", known.EXAMPLE_DATA + code, ()) for _, code in EXAMPLES]
    upstream.judge_blocks(blocks, upstream.record_blocks(recorder, blocks))
    return {code: block.findings for (_, code), block in zip(EXAMPLES, blocks, strict=True)}


@pytest.mark.parametrize(("row", "code"), EXAMPLES, ids=[code[-60:] for _, code in EXAMPLES])
def test_a_known_difference_still_differs(recorder, shown, row, code):
    """A strict expected failure: a row that no longer holds must leave the list."""
    if "2.1" in row.octave + row.ours and recorder.octave.versions["statistics"] >= "2.1":
        pytest.skip("statistics 2.1 corrected this")
    *earlier, last = shown[code]
    assert (last.verdict, last.known) == (Verdict.KNOWN, row), str(last.report)
    assert all(finding.verdict in (Verdict.IDENTICAL, Verdict.KNOWN) for finding in earlier)


def test_blocks_are_split_as_octave_splits_them():
    text = "%!shared a, b\n%! a = 1;\n## note\n%!error <x: y.> ...\n%! f (a)\n%!assert (a,\n%! 1)\n"
    blocks = [(b.kind, b.code.split(), b.shared) for b in upstream.split_blocks(text)]
    assert blocks == [
        ("shared", ["a", "=", "1;"], ("a", "b")),
        ("error", ["f", "(a)"], ("a", "b")),
        ("test", ["assert", "(a,", "1)"], ("a", "b")),
    ]

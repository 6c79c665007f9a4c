"""The statistics package's own test and demo blocks, run through `octcompat parity`'s recorder.

The blocks are read from the installed package and written to a temporary folder, never kept.
"""

import contextlib
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from octcompat.parity import Verdict
from octcompat.parity.scripts.verdicts import replay_recording

SUBJECTS = (
    "fcnntrain",
    "fcnnpredict",
    "grp2idx",
    "confusionmat",
    "cvpartition",
    "randsample",
    "datasample",
    "normrnd",
    "unifrnd",
    "perfcurve",
    "crossval",
    "fitcnet",
    "fitrnet",
    "ClassificationNeuralNetwork",
    "CompactClassificationNeuralNetwork",
    "RegressionNeuralNetwork",
    "CompactRegressionNeuralNetwork",
    "ClassificationPartitionedModel",
    "RegressionPartitionedModel",
    "loadmodel",
)
SHARED_WITH_OTHER_MODELS = SUBJECTS[-3:]
NETWORK = re.compile(r"fit[cr]net|NeuralNetwork")
OUTCOMES = ("identical", "known difference", "no Python equivalent")
INEXPRESSIBLE = (
    "a Python call cannot ask for more results than a function gives",
    "a pandas Categorical has one dimension",
)

READ_SOURCES = """
demos = fullfile (pkg ("list", "statistics"){1}.dir, "demos", [subject ".*"]);
texts = cellfun (@(file) {fileread(file)}, [{source}; glob(demos)]);
"""
RUN_BLOCK = """
evalin ("base", "clear -exclusive failures__ {shared}");
builtin ("rand", "state", {number}); builtin ("randn", "state", {number});
try
  source ("{number}.m");
catch failure
  failures__ = [failures__, sprintf("{number} %s\\n", strtok (failure.message, "\\n"))];
end
"""
REPORT_FAILURES = 'file = fopen ("failures", "w"); fputs (file, failures__); fclose (file);'


@dataclass
class Block:
    kind: str
    code: str
    shared: tuple[str, ...]
    failure: str | None = None
    findings: list = field(default_factory=list)

    @property
    def outcome(self):
        """One of OUTCOMES, or "unexplained". Calls on other kinds of model do not count."""
        outcomes = {
            _outcome(finding) for finding in self.findings if not _other_model(self, finding)
        }
        is_sound = outcomes and (self.failure is not None) == (self.kind == "error")
        if not is_sound or "unexplained" in outcomes:
            return "unexplained"
        return max(outcomes, key=OUTCOMES.index)


def _outcome(finding):
    if finding.verdict == Verdict.IDENTICAL:
        return "identical"
    if finding.known:
        return "known difference"
    return "no Python equivalent" if finding.reason in INEXPRESSIBLE else "unexplained"


def _other_model(block, finding):
    others = set(re.findall(r"\bfit[cr]\w+", block.code)) - {"fitcnet", "fitrnet"}
    return others and "PartitionedModel was not made by a call" in finding.reason


def split_blocks(text):
    """Each block of a file, as Octave's `test` reads it, with the shared variables in force."""
    body = "".join(line[2:] for line in text.splitlines(keepends=True) if line.startswith("%!"))
    shared = ()
    for found in re.finditer(r"^([a-z_]+)(.*?)(?=^\S|\Z)", body, re.MULTILINE | re.DOTALL):
        kind, code = found.groups()
        if kind == "shared":
            names, _, code = code.partition("\n")
            shared = tuple(re.findall(r"\w+", re.split("[#%]", names)[0]))
        elif kind.startswith("assert"):
            kind, code = "test", kind + code
        else:
            code = re.sub(r"\A\s*(<[^>]*>|id=\S+)?[ \t]*(\.\.\.)?", "", code)
        yield Block(kind, code, shared)


def read_blocks(recorder, subject):
    source = re.sub(r"\.oct$", ".cc-tst", recorder.package_files[subject])
    texts = recorder.octave.run(READ_SOURCES, {"subject": subject, "source": source}, "texts")
    blocks = [block for text in texts for block in split_blocks(text)]
    return list(_about_networks(blocks)) if subject in SHARED_WITH_OTHER_MODELS else blocks


def _about_networks(blocks):
    networks = set()
    for block in blocks:
        if block.kind == "shared":
            networks = set(re.findall(r"(\w+) *= *(?:fit[cr]net|\w+NeuralNetwork)", block.code))
        words = set(re.findall(r"\w+", block.code))
        if block.kind == "shared" or NETWORK.search(block.code) or networks & words:
            yield block


def record_blocks(recorder, blocks):
    """Run the blocks in Octave, as one script, and note those that fail."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        steps = ['failures__ = "";']
        for number, block in enumerate(blocks):
            Path(f"{number}.m").write_text(f"1;\n{block.code}\n", "utf-8")
            steps.append(RUN_BLOCK.format(number=number, shared=" ".join(block.shared)))
        Path("all_blocks.m").write_text("\n".join([*steps, REPORT_FAILURES]))
        recording = recorder.record("all_blocks.m")
        assert recording.error is None, recording.error
        for line in Path("failures").read_text("utf-8").splitlines():
            number, _, message = line.partition(" ")
            blocks[int(number)].failure = message
    return recording


def judge_blocks(blocks, recording):
    for finding in replay_recording(recording, warm_up=False).findings:
        blocks[int(Path(finding.call.file).stem)].findings.append(finding)
    return blocks


def run_subject(recorder, subject):
    blocks = read_blocks(recorder, subject)
    return judge_blocks(blocks, record_blocks(recorder, blocks))

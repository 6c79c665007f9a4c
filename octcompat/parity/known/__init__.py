"""The one list of known differences from Octave. It feeds the verdicts and docs/differences.md."""

import numpy as np

from octcompat.parity.known import (
    core,
    fcnn,
    figures,
    files,
    fitting,
    general,
    methods,
    randomness,
    stats,
    tables,
)
from octcompat.parity.known.evidence import Evidence as Evidence
from octcompat.parity.known.evidence import Known as Known

SECTIONS: dict[str, tuple[Known, ...]] = {
    "fcnntrain and fcnnpredict": fcnn.KNOWN,
    "fitcnet and fitrnet": fitting.KNOWN,
    "Methods of the models": methods.KNOWN,
    "Labels, partitions and samples": stats.KNOWN,
    "Random numbers": randomness.KNOWN,
    "Files": files.KNOWN,
    "Text, CSV and workbooks": tables.KNOWN,
    "Core functions": core.KNOWN,
    "Figures": figures.KNOWN,
    "Everywhere": general.KNOWN,
}
KNOWN = tuple(known for section in SECTIONS.values() for known in section)

# The variables that the examples use.
EXAMPLE_DATA = """
X = reshape (mod (7 * (1:24), 11), 12, 2) / 4; Y = repmat ([1; 2; 3], 4, 1); y = X * [1; 2];
train = @(X, Y, varargin) fcnntrain (X, Y, 2, "tanh", "softmax", 1, 0.1, 3, false, varargin{:});
W = {[1, 2; 3, 4], [1, 0; 0, 1]}; B = {[0; 0], [0; 0]};
short = {"IterationLimit", 3}; T = table (X(:,1), X(:,2), y, "VariableNames", {"a", "b", "y"});
words = table (X(:,1), {"p"; "q"; "r"}(Y), y, "VariableNames", {"a", "b", "y"});
"""


def explain(evidence: Evidence) -> Known | None:
    """The known difference that accounts for what differs in a call, if there is one."""
    for known in KNOWN:
        applies = not known.functions or evidence.name in known.functions.split()
        with np.errstate(all="ignore"):  # several rows are about overflow
            if applies and known.recognise and known.recognise(evidence):
                return known
    inherited = evidence.inherited
    kinds = {found.what for found in evidence.attempt.differences}
    if inherited and inherited.lasting and kinds <= {"value", "text", "shape"}:
        return inherited if evidence.differs_only_in("(?!next draws)") else None
    return None

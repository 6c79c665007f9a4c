"""The rescue of a fit for trainers whose networks take raw data, and so keep no scaling."""

from collections.abc import Callable

from octcompat._data.scaling import Scaling
from octcompat._octave.errors import warn
from octcompat._training.rescue import Advice, Trial, rescalings, rescue


def rescued_and_folded(
    caller: str, first: Trial, retrain: Callable[[Scaling], Trial], advice: Advice,
    *, may_rescale: bool = True,
) -> tuple[Trial, Scaling]:  # fmt: skip
    """The run to keep, and any scaling that the rescue added, which is now in its weights."""
    shares = first.problem.shares()
    cures = rescalings(first, inputs=may_rescale, responses=may_rescale, shares=shares)
    run, added, notice = rescue(first, cures, retrain, advice)
    if notice:
        warn(f"{caller}: {notice}")
    added.fold_inputs(run.network.matrix(0))
    added.fold_responses(run.network.matrix(len(run.network.activations) - 1))
    return run, added

"""The results recorded from LayerNet, in Philip Bachman's NN-Dropout project."""

import json
from pathlib import Path

import numpy as np
import pytest

import octcompat as oc
from octcompat import dropout

RECORDED = json.loads(Path(__file__).with_name("dropout-ensemble-variance.json").read_text())


def cases(kind):
    return pytest.mark.parametrize("case", RECORDED[kind], ids=lambda case: case.get("name"))


def assert_close(ours, theirs):
    for one, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one, expected, rtol=1e-10, atol=1e-10)


class Replay(oc.Stream):
    """Hands out given blocks of uniforms, in order."""

    def __init__(self, blocks):
        self.blocks = iter(blocks)

    def uniform(self, count):
        return np.array(next(self.blocks), float).reshape(count)


def settings(case):
    dev = ("lambdas", "transforms", "shepherd") if case["mode"] == "dev" else ()
    return {name: case[name] for name in ("activation", "loss", "l2", *dev)}


@cases("loss_cases")
def test_loss(case):
    function = dropout.dev_loss if case["mode"] == "dev" else dropout.dropout_loss
    L, dLdWs = function(case["X"], case["Y"], case["masks"], case["weights"], **settings(case))
    assert_close([L, *dLdWs], [case["loss_triple"], *case["gradients"]])


@cases("loss_cases")
def test_clean_evaluation(case):
    # The first round's step is 0, so the check after it sees the given weights.
    model = dropout.train(
        case["X"], case["Y"], weights=case["weights"], rounds=1, max_norm=np.inf, **settings(case)
    )
    assert_close(
        [model.predict(case["X"]), model.train_loss], [case["clean_output"], case["clean_loss"]]
    )
    if case["clean_accuracy"] is not None:
        assert model.train_accuracy.tolist() == [pytest.approx(case["clean_accuracy"], abs=1e-10)]


@cases("variance_cases")
def test_variance(case):
    value, gradients = dropout.layer_variance(
        case["activations"], case["transform"], case["shepherd"]
    )
    assert_close([value, *gradients], [case["value"], *case["gradients"]])


@cases("mask_cases")
def test_masks(case):
    sizes = [len(block[0]) - 1 for block in case["uniforms"]]
    rates = {name: case[name] for name in ("drop_input", "drop_hidden", "undrop")}
    stream = Replay([case["undrop_uniforms"], *case["uniforms"]])
    masks = dropout.sample_masks(len(case["undrop_uniforms"]), [*sizes, 1], **rates, rng=stream)
    assert_close(masks, case["masks"])


@cases("training_cases")
def test_training(case):
    # A uniform of 1 keeps an entry and one of 0 drops it; a row's 1 does not undrop it.
    blocks = [
        block
        for passes in case["keep"] or []
        for flags in passes
        for block in (np.ones(len(flags[0])), *flags)
    ]
    options = dict(case["options"])
    options["passes"] = options.pop("reps") or 1
    model = dropout.train(
        case["X"],
        case["Y"],
        weights=case["initial_weights"],
        **settings(case),
        **options,
        shuffle=False,
        rng=Replay(blocks),
    )
    assert_close(model.LayerWeights, case["final_weights"])
    assert_close(model.loss_triples[case["logged_rounds"]], case["loss_triples"])

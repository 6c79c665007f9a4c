"""Known differences in labels, partitions, samples, curves and `zscore`."""

from typing import Any

import numpy as np

from octcompat.parity.convert import to_python
from octcompat.parity.known.evidence import (
    Evidence,
    Known,
    has_missing,
    integer_typed,
    nonfinite,
    numbers,
    refusal,
    text,
)
from octcompat.parity.values import NUMBER_TYPES, Value


def _cell_of_numbers(e: Evidence) -> bool:
    given = (e.arg(1), e.arg(2), e.option("ClassNames"), e.option("Order"))
    items = [item for arg in given if arg.kind == "cell" for item in arg.items]
    is_numbers = all(item.kind in NUMBER_TYPES and item.size == 1 for item in items)
    return bool(items) and is_numbers and e.only_octave_failed("")


def _repeats(order: Value) -> bool:
    classes = np.ravel(to_python(order)).tolist()
    return len(set(classes)) < len(classes)


def _one_logical_class(e: Evidence) -> bool:
    given = e.arg(1), e.arg(2)
    if any(side.kind != "logical" for side in given) or not e.differs_only_in("ans|out"):
        return False
    return e.theirs.size == 1 and e.result.shape == (2, 2) and e.result.sum() == given[0].size


def _mixed_classes(e: Evidence) -> bool:
    kinds = {e.arg(1).kind, e.arg(2).kind}
    return len(kinds) == 2 and kinds <= set(NUMBER_TYPES) and e.only_octave_failed("same data type")


def _empty_set(e: Evidence) -> bool:
    if e.attempt.call.error or e.attempt.call.crashed:
        return False
    return any((numbers(e.theirs[name]) == 0).any() for name in ("TrainSize", "TestSize"))


def _rows_left_out(partition: Any) -> bool:
    """Whether some row, for lack of a label or a group, is in neither set."""
    return not (partition.test() | partition.training()).all()


def _only_sets_differ(e: Evidence) -> bool:
    return e.attempt.error is None and e.differs_only_in(r"c\.TestRows")


def _short_mask(e: Evidence) -> bool:
    if e.name == "cvpartition":
        return _only_sets_differ(e) and has_missing(e.arg(1)) and not e.result.IsStratified
    if e.attempt.error is not None or not _rows_left_out(e.model):
        return False
    return e.attempt.call.error is not None or e.theirs.shape[0] < len(e.result)


def _labels_and_groups_missing(e: Evidence) -> bool:
    groups = e.option("GroupingVariables")
    given = e.arg(1).size > 1 and groups.size > 0
    return given and (has_missing(e.arg(1)) or has_missing(groups)) and e.attempt.error is None


def _custom_numbering(e: Evidence) -> bool:
    distinct = np.unique(numbers(e.option("CustomPartition")))
    if e.attempt.error is not None:
        has_gaps = not np.array_equal(distinct, np.arange(1, len(distinct) + 1))
        return has_gaps and e.refused("without gaps")
    return bool(e.result.IsCustom and e.result.Type == "leaveout") and _only_sets_differ(e)


def _grouped_holdout(e: Evidence) -> bool:
    if not (e.arg(1).size > 1 and e.has_text("holdout") and e.has_text("groupingvariables")):
        return False
    return e.refused("both stratified and grouped") or e.attempt.error is None


def _is_grouped_holdout(partition: Any) -> bool:
    return bool(partition.IsGrouped and partition.Type == "holdout")


def _summary_incomplete(e: Evidence) -> bool:
    if e.attempt.error is not None:
        return False
    if e.attempt.call.error is None:
        return bool(e.theirs.shape[0] == 1 + 2 * e.model.NumTestSets < len(e.result))
    return e.result.iloc[:, 2].dtype == "category" or _rows_left_out(e.model)


def _weights_overflow(e: Evidence) -> bool:
    weights = numbers(e.arg(4) if e.name == "randsample" else e.option("Weights"))
    return bool(np.isinf(weights[np.isfinite(weights)].sum())) and e.differs_only_in("ans|out")


def _logical_order(e: Evidence) -> bool:
    order = e.option("Order")
    if e.arg(1).kind != "logical" or not order.size:
        return False
    return e.refused("ORDER should contain") or e.only_octave_failed("same data type")


def _dim_beyond_the_data(e: Evidence) -> bool:
    if e.arg(3).kind not in NUMBER_TYPES or e.arg(3).size != 1:
        return False
    shape, dim = e.arg(1).shape, numbers(e.arg(3))[0]
    return bool(dim > len(shape) or (dim >= 1 and shape[int(dim) - 1] == 1))


def _narrow_weights(e: Evidence) -> bool:
    weights = e.option("Weights")
    return (integer_typed(weights) or weights.kind == "single") and e.attempt.error is None


def _bad_area(e: Evidence) -> bool:
    areas = [numbers(output)[:1] for output in e.attempt.call.outputs[3:4]]
    return any(not area >= 0 for area in areas) and e.differs_only_in("out4")


def _infinite_ties(e: Evidence) -> bool:
    scores = numbers(e.arg(2))
    has_ties = max((scores == np.inf).sum(), (scores == -np.inf).sum()) > 1
    return bool(has_ties or (numbers(e.option("TVals")) == -np.inf).any()) and _gave_result(e)


def _odd_costs(e: Evidence) -> bool:
    weights = numbers(e.option("Weights"))
    is_odd = numbers(e.option("Cost"))[::3].any() or (len(weights) and weights.sum() < 1e-6)
    return bool(is_odd) and e.differs_only_in("out5")


def _gave_result(e: Evidence) -> bool:
    return e.attempt.error is None


def _octave_gave_result(e: Evidence) -> bool:
    return e.attempt.call.error is None


def _only_where_constant(e: Evidence) -> bool:
    """The scores differ only along constant columns or rows of the data, where ours are 0."""
    data = e.arg(1).data
    if data is None or not e.differs_only_in("ans|out") or np.shape(e.result) != data.shape:
        return False
    apart = (e.result != e.theirs.array) & ~(np.isnan(e.result) & np.isnan(e.theirs.array))
    constant = (
        np.fmax.reduce(data, axis, keepdims=True) == np.fmin.reduce(data, axis, keepdims=True)
        for axis in (*range(data.ndim), None)
    )
    is_zero = apart.any() and not e.result[apart].any()
    return bool(is_zero) and any((~apart | along).all() for along in constant)


def _extreme_values(e: Evidence) -> bool:
    sizes = np.abs(numbers(e.arg(1)))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return bool(((sizes > 1e150) | (sizes < 1e-150)).any()) and e.differs_only_in("ans|out")


KNOWN = (
    Known(
        "grp2idx confusionmat perfcurve fitcnet",
        "Labels in a cell of numbers, such as `{1; 2}`",
        "an error",
        "a list or object array of numbers is a numeric vector",
        _cell_of_numbers,
        ("grp2idx ({1; 2});",),
    ),
    Known(
        "grp2idx",
        "Complex numbers",
        "grouped",
        "an error",
        refusal("unsupported type", lambda e: "complex" in e.arg(1).kind),
        ("grp2idx ([1i; 2i]);",),
    ),
    Known(
        "grp2idx",
        "Datetimes",
        "an error in statistics 2.0; 2.1 names them in the array's display format",
        "grouped as in 2.1, and named in its default format",
        lambda e: (
            e.arg(1).kind == "datetime"
            and (e.octave_failed("not supported") or e.differs_only_in(r"out2\{"))
        ),
        ("grp2idx (datetime (2020, 1, [2; 1]));",),
    ),
    Known(
        "grp2idx",
        "Durations",
        "named in the array's display format",
        "named in the NumPy unit; otherwise as hh:mm:ss, or in seconds if any has a fraction",
        lambda e: e.arg(1).kind == "duration" and e.differs_only_in(r"out2\{"),
        ("[g, names] = grp2idx (hours ([0.5; 1]));",),
    ),
    Known(
        "grp2idx",
        "A matrix of strings",
        "an error that says `'string'`",
        "the same error with `'cell array'`, as both are arrays of str",
        refusal(
            "'cell array' grouping variable must be a vector",
            lambda e: e.octave_failed("'string' grouping variable must be a vector"),
        ),
        ("grp2idx (string ({'a', 'b'; 'c', 'd'}));",),
    ),
    Known(
        "confusionmat",
        "`'order'` in lower case",
        "ignored",
        "honoured",
        lambda e: text(e.arg(3)) != "Order" and text(e.arg(3)).lower() == "order" and e.arg(4).size,
        ("confusionmat ([1, 1, 2], [1, 2, 2], 'order', [2, 1]);",),
    ),
    Known(
        "confusionmat",
        "An unknown option, or `'Order'` with no value",
        "ignored",
        "an error",
        refusal(
            "Unknown name|pairs|must be text",
            lambda e: len(e.args) % 2 or text(e.arg(3)).lower() not in ("order", ""),
        ),
        ("confusionmat (Y, Y, 'Odrer', [2, 1, 3]);",),
    ),
    Known(
        "confusionmat",
        "An `Order` that repeats a class",
        "statistics 2.0 counts it twice; 2.1 gives an error",
        "an error",
        refusal("duplicated values", lambda e: _repeats(e.option("Order"))),
        ("confusionmat (Y, Y, 'Order', [1, 2, 3, 1]);",),
    ),
    Known(
        "confusionmat",
        "Logicals that are all true, or all false",
        "1 x 1 in statistics 2.0",
        "2 x 2, as in 2.1",
        _one_logical_class,
        ("confusionmat ([true, true], [true, true]);",),
    ),
    Known(
        "confusionmat",
        "Logicals with an `Order` of numbers, or one that lacks a value",
        "statistics 2.0 refuses the first and accepts the second",
        "the reverse, as in 2.1",
        _logical_order,
        (
            "confusionmat (Y > 1, Y > 2, 'Order', [1, 0]);",
            "confusionmat (Y > 1, Y > 2, 'Order', true);",
        ),
    ),
    Known(
        "confusionmat",
        "Numbers of different classes, such as double and int8",
        "an error",
        "compared by value, except single-precision fractions",
        _mixed_classes,
        ("confusionmat (Y, int8 (Y));",),
    ),
    Known(
        "cvpartition",
        "An integer-typed `n` or `k`",
        "fold sizes such as 10, 0, 0",
        "as for doubles",
        lambda e: (
            integer_typed(*(arg for arg in e.args if arg.size == 1)) and e.attempt.error is None
        ),
        ("cvpartition (int32 (10), 'KFold', 3);",),
        lasting=True,
    ),
    Known(
        "cvpartition",
        "An empty training or test set",
        "accepted",
        "an error",
        refusal("empty", _empty_set),
        ("cvpartition (10, 'HoldOut', 0.01);",),
    ),
    Known(
        "cvpartition test training",
        "Missing labels, with `'all'` or without stratifying",
        "a mask that is too short",
        "one entry per row; those rows are in no set",
        _short_mask,
        ("Y(2) = NaN; test (cvpartition (Y, 'KFold', 2, 'Stratify', false));",),
    ),
    Known(
        "cvpartition",
        "Labels and groups together, with some missing",
        "an error, or misaligned rows",
        "a row that lacks either is in no set",
        _labels_and_groups_missing,
        (
            "G = repelem (1:6, 2)'; Y(2) = G(5) = NaN; "
            "cvpartition (Y, 'KFold', 2, 'Stratify', false, 'GroupingVariables', G);",
        ),
        lasting=True,
    ),
    Known(
        "cvpartition",
        "The numbering of a `CustomPartition`",
        "renumbered if each set has one row; gaps are accepted",
        "kept; 0, fractions and gaps are errors",
        _custom_numbering,
        (
            "test (cvpartition ('CustomPartition', [3, 1, 2]), 1);",
            "cvpartition ('CustomPartition', [1, 3]);",
        ),
        lasting=True,
    ),
    Known(
        "cvpartition",
        "`GroupingVariables` with labels and `'Holdout'`",
        "ignored, so groups are split",
        "an error if stratified; otherwise groups stay whole",
        _grouped_holdout,
        (
            "G = repelem (1:6, 2)'; "
            "cvpartition (Y, 'Holdout', 0.5, 'Stratify', true, 'GroupingVariables', G);",
        ),
        lasting=True,
    ),
    Known(
        "cvpartition",
        "Further pairs after `GroupingVariables`, with a count",
        "ignored",
        "an error",
        refusal(
            "the only option is 'GroupingVariables'|too many input",
            lambda e: e.arg(1).size == 1 and len(e.args) > 5,
        ),
        ("cvpartition (12, 'KFold', 2, 'GroupingVariables', Y, 'Stratify', true);",),
    ),
    Known(
        "cvpartition",
        "Grouped k-fold with dozens of groups or more",
        "may search without end (31 equal groups in 5 folds) or exceed the recursion limit",
        "a bounded search, and greedy packing from 256 groups",
        lambda e: (
            e.has_text("groupingvariables")
            and e.attempt.error is None
            and (e.attempt.call.crashed or e.octave_failed("max_(recursion|stack)_depth"))
        ),
    ),
    Known(
        "test training",
        "`c.test(k)` or `c.training(k)`, with a dot",
        "element `k` of the first set's mask",
        "the mask of set `k`, as in MATLAB and as `test(c, k)` gives",
    ),
    Known(
        "repartition",
        "A grouped holdout",
        "groups are split",
        "groups stay whole",
        lambda e: e.attempt.error is None and _is_grouped_holdout(e.model),
        (
            "c = cvpartition (12, 'Holdout', 0.5, 'GroupingVariables', repelem (1:6, 2)'); "
            "test (repartition (c));",
        ),
        lasting=True,
    ),
    Known(
        "repartition",
        "A seed, while the legacy generator is selected",
        "switches the caller to the Twister",
        "leaves the global stream alone",
        lambda e: (
            to_python(e.attempt.call.state["legacy"])
            and numbers(e.arg(2)).size
            and e.differs_only_in("next draws")
        ),
        ("rand ('seed', 1); repartition (cvpartition (12, 'KFold', 2), 5);",),
    ),
    Known(
        "summary",
        "Labels given as a row; categorical labels; a grouped holdout with missing groups",
        "lists only the first label, or fails",
        "lists every label",
        _summary_incomplete,
        (
            "summary (cvpartition (Y', 'KFold', 2));",
            "summary (cvpartition (categorical (Y), 'KFold', 2));",
        ),
    ),
    Known(
        "randsample",
        "An empty population with replacement; an infinite weight",
        "accepted",
        "an error",
        refusal(
            "empty population|weight vector",
            lambda e: not numbers(e.arg(1)).any() or nonfinite(e.arg(4)),
        ),
        ("randsample (0, 2, true);", "randsample (2, 1, true, [1, Inf]);"),
    ),
    Known(
        "randsample datasample",
        "Weights whose sum overflows",
        "returns n + 1, or always the last element",
        "samples as for the same weights scaled down",
        _weights_overflow,
        ("randsample (2, 3, true, [1e308, 1e308]);",),
    ),
    Known(
        "datasample",
        "Text in a cell; a table",
        "an error; a table of one row or column is misread",
        "samples its elements or rows, as MATLAB does",
        lambda e: e.arg(1).kind in ("cellstr", "cell", "table") and _gave_result(e),
        ("datasample ({'a', 'b'}, 3);", "datasample (T(1, :), 2);"),
    ),
    Known(
        "datasample",
        "A `dim` along which the data has one element, as in `datasample(row, k, 1)`",
        "samples along another",
        "samples along `dim`, as MATLAB does",
        lambda e: _dim_beyond_the_data(e) and _octave_gave_result(e),
        ("datasample ([1, 2, 3], 2, 1);", "datasample (X, 2, 3);"),
    ),
    Known(
        "datasample",
        "An option with no value",
        "ignored",
        "an error",
        refusal("in pairs", _octave_gave_result),
        ("datasample (y, 2, 'Replace');",),
    ),
    Known(
        "datasample perfcurve",
        "Weights of an integer class, or single",
        "their shares are rounded to that class",
        "as for doubles",
        _narrow_weights,
        ("datasample (y, 9, 'Weights', int8 (Y));",),
    ),
    Known(
        "normrnd unifrnd",
        "Parameters of an integer class",
        "rounded results",
        "as for doubles",
        lambda e: integer_typed(e.arg(1), e.arg(2)) and _gave_result(e),
        ("normrnd (int8 (3), 1);",),
    ),
    Known(
        "unifrnd",
        "A range wider than the largest number",
        "Inf",
        "values in the range",
        lambda e: nonfinite(*e.attempt.call.outputs) and _gave_result(e) and not nonfinite(*e.args),
        ("unifrnd (-1e308, 1e308);",),
    ),
    Known(
        "perfcurve",
        "The area of precision against recall; an X that falls, such as `'spec'`",
        "NaN; negative",
        "the area, without the points that are NaN, as in MATLAB",
        _bad_area,
        (
            "[~, ~, ~, a] = perfcurve (Y == 1, y, true, 'XCrit', 'reca', 'YCrit', 'prec');",
            "[~, ~, ~, a] = perfcurve (Y == 1, y, true, 'XCrit', 'spec');",
        ),
    ),
    Known(
        "perfcurve",
        "`'ProcessNaN', 'addtofalse'`",
        "a NaN score ranks lowest, which favours the negative class",
        "it is wrong at every threshold, as in MATLAB",
        lambda e: e.has_text("addtofalse") and has_missing(e.arg(2)) and _gave_result(e),
        ("y(2) = NaN; x = perfcurve (Y, y, 1, 'ProcessNaN', 'addtofalse');",),
    ),
    Known(
        "perfcurve",
        "Missing labels",
        "counted as negative",
        "left out",
        lambda e: has_missing(e.arg(1)) and _octave_gave_result(e),
        ("Y(2) = NaN; x = perfcurve (Y, y, 1);",),
    ),
    Known(
        "perfcurve",
        "Categorical or string labels",
        "an error",
        "accepted, as in MATLAB",
        lambda e: e.arg(1).kind in ("categorical", "string") and e.only_octave_failed("LABELS"),
        ("x = perfcurve (categorical (Y), y, '1');",),
    ),
    Known(
        "perfcurve",
        "Several infinite scores of one sign; -Inf among `TVals`",
        "ranked in row order; rejects every row",
        "tied; accepts every row",
        _infinite_ties,
        ("y(1:2) = Inf; x = perfcurve (Y, y, 1);", "x = perfcurve (Y, y, 1, 'TVals', -Inf);"),
    ),
    Known(
        "perfcurve",
        "Scores of an integer class",
        "unsigned ones all tie, and `T` has their class",
        "as for doubles",
        lambda e: integer_typed(e.arg(2)) and _gave_result(e),
        ("x = perfcurve (Y, uint8 (y), 1);",),
    ),
    Known(
        "perfcurve",
        "`OPTROCPT` with a `Cost` for right answers, or with tiny weights",
        "that cost is ignored; every point ties",
        "the cheapest point",
        _odd_costs,
        ("[~, ~, ~, ~, p] = perfcurve (Y, y, 1, 'Cost', [-99, 1; 1, 0]);",),
    ),
    Known(
        "perfcurve",
        "`SUBY` for several negative classes; `SUBYNAMES` for logical labels",
        "a copy of Y; a logical",
        "a column for each class, as in MATLAB; text",
        lambda e: (
            e.differs_only_in("out[67]")
            and (e.arg(1).kind == "logical" or e.attempt.results[5].shape[1] > 1)
        ),
        (
            "[~, ~, ~, ~, ~, s] = perfcurve (Y, y, 1);",
            "[~, ~, ~, ~, ~, ~, names] = perfcurve (Y == 1, y, true);",
        ),
    ),
    Known(
        "perfcurve",
        "A `NegClass` that includes the positive class; a class with no weight; infinite weights "
        "or costs; an unknown value of `UseNearest`, or of an unused `ProcessNaN` or `BootType`",
        "accepted",
        "an error",
        refusal(
            "must not include|zero for the whole|is inf|be finite|'UseNearest'|unrecognised '[PB]",
            _octave_gave_result,
        ),
        (
            "x = perfcurve (Y, y, 1, 'NegClass', [1, 2]);",
            "x = perfcurve (Y, y, 1, 'Weights', 1 * (Y > 1));",
            "x = perfcurve (Y, y, 1, 'BootType', 'student');",
        ),
    ),
    Known(
        "perfcurve",
        "A list of classes, one of which no row has",
        "passes over it, even if it is misspelt",
        "an error",
        refusal("no row has the class", _octave_gave_result),
        ("x = perfcurve (Y, y, 1, 'NegClass', [2, 9]);",),
    ),
    Known("perfcurve", "No output", "draws the curve", "returns X; `plot.roc_curve` draws"),
    Known(
        "crossval(f)",
        "The loss `'mcr'`",
        "an error that asks for `'mse'` or `'mcr'`",
        "the misclassification rate, as in MATLAB",
        lambda e: text(e.arg(1)) == "mcr" and e.octave_failed("criterion must be"),
        ("crossval ('mcr', X, Y, 'Predfun', @(a, b, c) c(:, 1));",),
    ),
    Known(
        "crossval(f)",
        "`'Leaveout', false` or `'off'`",
        "leaves one out",
        "does not",
        lambda e: text(off := e.option("Leaveout")) == "off" or numbers(off).tolist() == [0],
        ("crossval (@(a, b) rows (b), X, 'Leaveout', false);",),
    ),
    Known(
        "crossval(f)",
        "Data, `Stratify` or a `Partition` with different numbers of rows",
        "rows may be left out in silence",
        "an error",
        refusal("same number of rows|of the data's", lambda e: len(e.args) > 2),
        ("crossval (@(a, b, c, d) rows (c), X, [y; 1]);",),
    ),
    Known(
        "zscore",
        "A constant column, such as one of 0.1",
        "a sigma of 1.7e-17, and scores of -0.82",
        "a sigma of 0, and scores of 0",
        _only_where_constant,
        ("zscore ([0.1, 1; 0.1, 2; 0.1, 4]);",),
    ),
    Known(
        "zscore",
        "Values near 1e200 or 1e-200",
        "scores of 0, or unscaled",
        "the right scores",
        _extreme_values,
        ("zscore (1e200 * X);",),
    ),
    Known(
        "zscore",
        "Logical input",
        "an error",
        "treated as 0 and 1",
        lambda e: e.arg(1).kind == "logical" and e.only_octave_failed(""),
        ("zscore (X > 1);",),
    ),
)

"""`cvpartition`, and its methods as functions."""

import copy
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import require_memory
from octcompat._octave.values import Integers, Mask, as_real_array, as_vector
from octcompat._random import RngArgument, Stream, rand, resolve_stream
from octcompat._random.stream import LOCK
from octcompat.stats import splitting
from octcompat.stats.labels import Labels
from octcompat.stats.partition_request import Request, read_request

if TYPE_CHECKING:
    import pandas as pd

_LEFT_OUT = -1  # in no training set and no test set
_TITLES = {"kfold": "K-fold", "holdout": "hold-out", "leaveout": "leave-one-out"}

SetIndex: TypeAlias = ArrayLike | Literal["all"] | None


class PartitionOptions(TypedDict, total=False):
    X: object
    KFold: int
    Holdout: float
    HoldOut: float
    Leaveout: bool
    LeaveOut: bool
    Resubstitution: bool
    Stratify: bool
    GroupingVariables: object
    CustomPartition: ArrayLike


class cvpartition:
    """A division of observations into training and test sets.

    Options are ``'Name', value`` pairs as in Octave, or keywords, in any letter case.

    Parameters
    ----------
    X : int or array_like
        The number of observations, or their class labels. With labels the partition is
        stratified, and observations whose label is missing are in no set.
    KFold : int, default 10
        Make this many folds, each of which is the test set once.
    Holdout : float or int, default 0.1
        Make one test set, of this fraction or this number of the observations.
    Leaveout : a name alone
        Make each observation the test set once. Needs a count for `X`.
    Resubstitution : a name alone
        Train and test on everything. Needs a count for `X`.
    Stratify : bool, default True
        Whether to keep the class proportions of the labels in each set.
    GroupingVariables : array_like or DataFrame
        One or more columns of group labels. No group is split between training and test.
    CustomPartition : array_like
        In place of `X`: each observation's test set, counted from 1; a mask of one test set; or a
        matrix with one such mask per column.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream. One in MATLAB's dialect gives
        MATLAB's partition.

    Examples
    --------
    >>> c = cvpartition(6, "KFold", 3, rng=7)
    >>> c.test(1)
    array([ True,  True, False, False, False, False])
    """

    def __init__(
        self, *args: object, rng: RngArgument = None, **options: Unpack[PartitionOptions]
    ) -> None:
        stream = resolve_stream("cvpartition", rng)
        request = read_request(args, options, stream)
        self._type = request.type
        self._is_custom = request.custom is not None
        self._classes = request.classes if request.stratified else None
        self._groups = request.groups
        self._holdout_size = request.size if request.type == "holdout" else 0
        self._set_count = _count_sets(request)
        self._folds = np.zeros(request.observations, np.int64)  # each one's test set, or 0
        if request.classes is not None:
            self._folds[request.classes.missing] = _LEFT_OUT
        elif request.groups is not None and request.type == "kfold":
            self._folds[request.groups.missing] = _LEFT_OUT
        with LOCK:
            self._assign(self._first_split(request, stream))
        self._refuse_empty_sets()

    def __getstate__(self) -> dict[str, Any]:
        """Plain values only. Stored pickles hold these names, so renaming one needs a migration."""
        return {
            name.lstrip("_"): dict(vars(part)) if isinstance(part, Labels) else part
            for name, part in vars(self).items()
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, part in state.items():
            setattr(self, f"_{name}", Labels(**part) if isinstance(part, dict) else part)

    def _first_split(self, request: Request, stream: Stream) -> Integers:
        if request.custom is not None:
            return request.custom
        if self._type == "resubstitution":
            return np.ones(request.observations, np.int64)
        if self._type == "leaveout":
            return (np.arange(self._set_count) if self._groups is None else self._groups.codes) + 1
        if self._type == "holdout" or self._groups is None:
            return self._random_split(request.fraction, stream)
        groups = self._usable(self._groups)
        if self._classes is not None:
            return splitting.stratified_group_folds(
                self._usable(self._classes), groups, request.size
            )
        if request.classes is not None:
            return splitting.dealt_group_folds(groups, request.size, stream)
        return splitting.size_balanced_group_folds(groups, request.size, stream)

    def _random_split(self, fraction: float, stream: Stream) -> Integers:
        is_usable = self._folds != _LEFT_OUT
        count = int(np.count_nonzero(is_usable))
        if self._type == "kfold":
            if self._groups is not None:
                return splitting.renumbered_folds(self._folds[is_usable], self._set_count, stream)
            if self._classes is None:
                return splitting.shuffled_folds(count, self._set_count, stream)
            return splitting.stratified_folds(self._usable(self._classes), self._set_count, stream)
        size = self._holdout_size
        if self._groups is not None:
            return splitting.group_holdout(self._usable(self._groups), size, stream)
        if self._classes is None:
            return splitting.holdout(count, size, stream)
        return splitting.stratified_holdout(self._usable(self._classes), size, fraction, stream)

    def _usable(self, labels: Labels) -> Labels:
        return labels.take(self._folds != _LEFT_OUT)

    def _assign(self, folds: Integers) -> None:
        """Take a test set for each usable observation. Copies keep the array that they share."""
        self._usable_count = len(folds)
        if self._set_count == 1:
            self._test_sizes = np.array([np.count_nonzero(folds)])
        else:
            self._test_sizes = np.bincount(folds, minlength=self._set_count + 1)[1:]
        if len(folds) < len(self._folds):
            usable, folds = folds, self._folds.copy()
            folds[folds != _LEFT_OUT] = usable
        self._folds = folds

    def _refuse_empty_sets(self) -> None:
        if not self._test_sizes.all() or not self._set_count:
            number = int(self._test_sizes.argmin()) + 1 if self._set_count else 1
            raise OctaveError(f"cvpartition: test set {number} is empty.")
        if self._test_sizes[0] == self._usable_count and self._type != "resubstitution":
            raise OctaveError("cvpartition: the training set is empty.")

    @property
    def Type(self) -> str:
        """``'kfold'``, ``'holdout'``, ``'leaveout'`` or ``'resubstitution'``."""
        return self._type

    @property
    def NumObservations(self) -> int:
        """The number of observations, including those with a missing label."""
        return len(self._folds)

    @property
    def NumTestSets(self) -> int:
        """The number of folds, which is 1 for a holdout or resubstitution."""
        return self._set_count

    @property
    def TrainSize(self) -> Any:
        """The size of each training set: an int if there is one set, else a 1-D array."""
        if self._type == "resubstitution":
            return self._usable_count
        return self._usable_count - self.TestSize

    @property
    def TestSize(self) -> Any:
        """The size of each test set: an int if there is one set, else a 1-D array."""
        return self._test_sizes.item() if self._set_count == 1 else self._test_sizes.copy()

    @property
    def IsCustom(self) -> bool:
        """Whether the test sets were given rather than drawn."""
        return self._is_custom

    @property
    def IsGrouped(self) -> bool:
        """Whether groups are kept whole."""
        return self._groups is not None

    @property
    def IsStratified(self) -> bool:
        """Whether the sets keep the class proportions."""
        return self._classes is not None

    def test(self, i: SetIndex = None, *extra: object) -> Mask:
        """Mark the observations of a test set. See `octcompat.test`."""
        folds, sets = self._select("test", i, extra)
        mask: Mask = folds == sets
        return mask.T

    def training(self, i: SetIndex = None, *extra: object) -> Mask:
        """Mark the observations of a training set. See `octcompat.training`."""
        folds, sets = self._select("training", i, extra)
        mask: Mask = folds != (0 if self._type == "resubstitution" else sets)
        if self._usable_count < len(folds):
            mask &= folds != _LEFT_OUT
        return mask.T

    def _select(self, method: str, i: SetIndex, extra: tuple[object, ...]) -> tuple[Integers, Any]:
        """The fold numbers and the wanted ones, shaped to compare to one row per set."""
        caller = f"cvpartition.{method}"
        if extra:
            raise OctaveError(f"{caller}: too many input arguments.")
        if i is None or (type(i) is int and 1 <= i <= self._set_count):
            return self._folds, i or 1
        is_all = isinstance(i, str) and i.lower() == "all"
        sets = np.arange(1.0, self._set_count + 1) if is_all else as_vector(i)
        if sets is None or not ((sets > 0) & (sets == np.floor(sets))).all():
            raise OctaveError(f"{caller}: set index must be a positive integer vector.")
        if (sets > self._set_count).any():
            raise OctaveError(f"{caller}: set index exceeds 'NumTestSets'.")
        if len(sets) < 2 or self._set_count == 1:
            return self._folds, int(sets[0]) if len(sets) else 1
        require_memory(caller, "the masks", len(self._folds) * len(sets))
        narrow = np.min_scalar_type(-self._set_count - 1)
        return self._folds.astype(narrow), sets.astype(narrow)[:, np.newaxis]

    def repartition(
        self, sval: ArrayLike | None = None, *, rng: RngArgument = None
    ) -> "cvpartition":
        """Draw another partition of the same kind. See `octcompat.repartition`."""
        caller = "cvpartition.repartition"
        if self._is_custom:
            raise OctaveError(f"{caller}: cannot repartition a custom partition.")
        other = copy.copy(self)
        if isinstance(sval, str) and sval.lower() == "legacy":
            if self._type != "kfold":
                raise OctaveError(
                    f"{caller}: 'legacy' flag is only valid for 'kfold' partitioned objects."
                )
            if self.IsGrouped or self.IsStratified:
                raise OctaveError(
                    f"{caller}: 'legacy' flag does not apply to stratified or grouped 'kfold' "
                    "partitioned objects."
                )
            other._assign(splitting.consecutive_folds(self._usable_count, self._set_count))
            return other
        stream = _stream_for_repartition(caller, sval, rng)
        if self._type in ("kfold", "holdout"):
            with LOCK:
                other._assign(self._random_split(self._holdout_size / self._usable_count, stream))
        return other

    def summary(self) -> "pd.DataFrame":
        """Count each class or group in each set. See `octcompat.summary`."""
        import pandas as pd

        labels = self._classes or self._groups
        if labels is None:
            raise OctaveError("cvpartition.summary: partition must be stratified or grouped.")
        if self._type == "leaveout":
            raise OctaveError("cvpartition.summary: partition type must be 'kfold' or 'holdout'.")
        width, set_count = len(labels.levels), self._set_count
        require_memory("cvpartition.summary", "the table", 200 * width * set_count)
        cells = (self._folds * width + labels.codes)[~labels.missing]
        tested = np.bincount(cells, minlength=(set_count + 1) * width).reshape(-1, width)[1:]
        counts = np.tile(labels.counts(), (1 + 2 * set_count, 1))
        counts[1::2] -= tested
        counts[2::2] = tested
        names = [f"{part}{i + 1}" for i in range(set_count) for part in ("train", "test")]
        sizes = counts.sum(axis=1).repeat(width)
        values = labels.rebuild(np.tile(np.arange(width), len(counts)))
        role = "Stratification" if self.IsStratified else "Group"
        return pd.DataFrame(
            {
                "Set": np.repeat(["all", *names], width),
                "SetSize": sizes,
                f"{role}Label": values.astype(np.int64) if labels.kind == "logical" else values,
                f"{role}Count": counts.ravel(),
                "PercentInSet": counts.ravel() / sizes * 100,
            }
        )

    def __repr__(self) -> str:
        fields = {
            "NumObservations": self.NumObservations,
            "NumTestSets": self.NumTestSets,
            "TrainSize": _abridged(self.TrainSize),
            "TestSize": _abridged(self.TestSize),
            "IsCustom": int(self.IsCustom),
            "IsGrouped": int(self.IsGrouped),
            "IsStratified": int(self.IsStratified),
        }
        return "\n".join([self._title(), *(f"{name:>25}: {text}" for name, text in fields.items())])

    def __str__(self) -> str:
        """With the blank lines of Octave's `disp`, so that `print` gives the same text."""
        return f"\n{self!r}\n"

    def _title(self) -> str:
        if self._type == "resubstitution":
            return "Resubstitution (no partition of data)"
        title = "stratified " * self.IsStratified + "group " * self.IsGrouped + _TITLES[self._type]
        title = title.replace("group leave-one-", "leave-one-group-")
        return f"{title[0].upper()}{title[1:]} cross validation partition"


def _count_sets(request: Request) -> int:
    if request.type == "kfold":
        return request.size
    if request.type == "leaveout":
        return request.observations if request.groups is None else len(request.groups.levels)
    return 1


def _abridged(sizes: Any) -> str:
    shown = " ".join(map(str, np.ravel(sizes)[:10].tolist()))
    return f"[{shown} ... ]" if np.size(sizes) > 10 else f"[{shown}]"


def _stream_for_repartition(caller: str, sval: object, rng: RngArgument) -> Stream:
    if sval is None or ((array := as_real_array(sval)) is not None and not array.size):
        return resolve_stream(caller, rng)
    seed = as_vector(sval)
    if seed is None:
        raise OctaveError(f"{caller}: SVAL must be a real scalar or vector.")
    if rng is not None:
        raise OctaveError(f"{caller}: give SVAL or rng, not both.")
    stream = Stream()
    rand("seed" if len(seed) == 1 else "state", seed, rng=stream)
    return stream


def _require_partition(caller: str, value: object) -> cvpartition:
    if not isinstance(value, cvpartition):
        raise OctaveError(f"{caller}: C must be a cvpartition, not {type(value).__name__}.")
    return value


def test(C: cvpartition, i: SetIndex = None, *extra: object) -> Mask:  # noqa: PT028
    """Mark the observations of a test set.

    Parameters
    ----------
    C : cvpartition
        The partition.
    i : int, sequence of int or 'all', default 1
        Which set or sets, counted from 1.

    Returns
    -------
    ndarray of bool
        One entry per observation; for several sets, a matrix with one column each.
    """
    return _require_partition("test", C).test(i, *extra)


test.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it after `import *`


def training(C: cvpartition, i: SetIndex = None, *extra: object) -> Mask:
    """Mark the observations of a training set.

    Parameters
    ----------
    C : cvpartition
        The partition.
    i : int, sequence of int or 'all', default 1
        Which set or sets, counted from 1.

    Returns
    -------
    ndarray of bool
        One entry per observation; for several sets, a matrix with one column each.
    """
    return _require_partition("training", C).training(i, *extra)


def repartition(
    C: cvpartition, sval: ArrayLike | None = None, *, rng: RngArgument = None
) -> cvpartition:
    """Draw another partition of the same kind, leaving `C` as it is.

    As in Octave, a grouped k-fold partition keeps its folds and only renumbers them.

    Parameters
    ----------
    C : cvpartition
        The partition, which must not be a custom one.
    sval : float, array_like or 'legacy', optional
        Seeds this call alone: a number as ``rand('seed', sval)`` would, a vector as
        ``rand('state', sval)``. ``'legacy'`` gives consecutive folds, without shuffling.
    rng : float or Stream, optional
        A seed or a stream to use instead of the global stream.

    Returns
    -------
    cvpartition
    """
    return _require_partition("repartition", C).repartition(sval, rng=rng)


def summary(C: cvpartition) -> "pd.DataFrame":
    """Count each class or group in each set of a stratified or grouped partition.

    Parameters
    ----------
    C : cvpartition
        A k-fold or holdout partition.

    Returns
    -------
    DataFrame
        One row per set and label. The columns are ``Set``, ``SetSize``, ``StratificationLabel``
        and ``StratificationCount`` (or ``GroupLabel`` and ``GroupCount``), and ``PercentInSet``.
    """
    return _require_partition("summary", C).summary()

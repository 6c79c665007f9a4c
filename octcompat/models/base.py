"""What every model class shares: Octave's properties over typed fields, and the display."""

import dataclasses
import html
from collections.abc import Iterable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast

import numpy as np

from octcompat._data.classes import LabelArray, label_texts
from octcompat._data.encoding import complete_rows
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import Floats, Integers, Texts
from octcompat._training.trained import Curve
from octcompat.models import pickling
from octcompat.models.fields import Columns, DataFields, Fields
from octcompat.models.inputs.class_names import parse_cost
from octcompat.models.inputs.options import Kind, Parameters
from octcompat.models.inputs.transforms import Transform, parse_transform, transform_text

Value = TypeVar("Value")

_CURVES: dict[str, tuple[Any, Any]] = {
    "TrainingLoss": ("Training", "loss"),
    "ValidationLoss": ("Validation", "loss"),
    "TrainingAccuracy": ("Training", "accuracy"),
}


def exported(value: Value) -> Value:
    """A field as users see it. Nothing that they do to it reaches the model."""
    result: Any = value
    if isinstance(value, np.ndarray):
        result = value.view()
        result.flags.writeable = False
    elif isinstance(value, list):
        result = [exported(item) for item in value]
    elif hasattr(value, "categories"):
        result = result.copy()
    return cast(Value, result)


def exported_struct(members: dict[str, Any]) -> Any:
    return SimpleNamespace(**{n: exported(x) for n, x in members.items() if x is not None})


def curves_of(histories: Iterable[Columns]) -> list[Curve]:
    return [
        Curve(*kind, table[column])
        for table in histories
        for column, kind in _CURVES.items()
        if column in table
    ]


class Model:
    """The base of the full, compact and cross-validated models.

    A model is its `_fields`, on which compacting, copying, pickling and saving all work.
    """

    __slots__ = ("_fields",)
    _fields: Fields
    _fields_class: ClassVar[type[Fields]]
    _kind: ClassVar[Kind]
    _displayed: ClassVar[tuple[str, ...]]
    _columns = ("Y", "W", "RowsUsed", "ClassNames", "Trained")  # for `core.field`

    def __init_subclass__(cls) -> None:
        pickling.BUILDERS[cls.__name__] = lambda plain: cls._from_fields(
            cls._fields_class.of(plain)
        )

    @property
    def PredictorNames(self) -> Texts:
        """The name of each predictor."""
        return exported(self._fields.PredictorNames)

    @property
    def ResponseName(self) -> str | Texts:
        """The name of the response, or of each of several."""
        return exported(self._fields.ResponseName)

    @property
    def CategoricalPredictors(self) -> Integers:
        """The 1-based columns of the categorical predictors."""
        return exported(self._fields.CategoricalPredictors)

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        model = cls.__new__(cls)
        model._adopt(fields)
        return model

    def _adopt(self, fields: Any) -> None:
        self._fields = fields

    def _change(self, **changes: Any) -> None:
        self._adopt(dataclasses.replace(self._fields, **changes))

    @property
    def _name(self) -> str:
        return type(self).__name__

    if not TYPE_CHECKING:  # which would then accept an assignment to any name

        def __setattr__(self, name: str, value: object) -> None:
            if getattr(getattr(type(self), name, None), "fset", True) is None:
                raise OctaveError(
                    f"subsasgn: property '{name}' has protected access and cannot be set in this "
                    "context. Fit the model again with other options."
                )
            object.__setattr__(self, name, value)

    def __copy__(self) -> Self:
        return self._from_fields(self._fields)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickling.restore, (pickling.VERSION, self._name, self._plain())

    def _plain(self) -> dict[str, Any]:
        return pickling.plain(self._fields)

    def _summary(self) -> list[tuple[str, str]]:
        return [(name, _display_text(name, getattr(self, name))) for name in self._displayed]

    def __repr__(self) -> str:
        lines = [f"{name:>25}: {text}" for name, text in self._summary()]
        return "\n".join(["", f"  {self._name}", "", *lines])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th>{name}</th><td style="text-align: left">{html.escape(text)}</td></tr>'
            for name, text in self._summary()
        )
        return f'<table><thead><tr><th colspan="2">{self._name}</th></tr></thead>{rows}</table>'


class HasClasses(Model):
    """The properties of a classifier."""

    __slots__ = ()
    _kind = "classification"

    @property
    def ClassNames(self) -> LabelArray:
        """The classes, in the order of the score columns and with the type of the labels."""
        return cast(LabelArray, exported(self._fields.ClassNames))

    @property
    def Prior(self) -> Floats:
        """The prior probability of each class."""
        return exported(self._fields.Prior)

    @property
    def Cost(self) -> Floats:
        """The cost of taking the row's class for the column's. It can be assigned."""
        return exported(self._fields.Cost)

    @Cost.setter
    def Cost(self, value: object) -> None:
        self._change(Cost=parse_cost(self._name, value, self._fields.ClassNames))

    @property
    def ScoreTransform(self) -> str:
        """The name of the function applied to the scores. Assign a name or a function."""
        return transform_text(self._fields.ScoreTransform)

    @ScoreTransform.setter
    def ScoreTransform(self, value: Transform) -> None:
        self._change(ScoreTransform=parse_transform(self._name, "ScoreTransform", value))


class HasResponses(Model):
    """The properties of a regression."""

    __slots__ = ()
    _kind = "regression"

    @property
    def ResponseTransform(self) -> str:
        """The name of the function applied to the predictions. Assign a name or a function."""
        return transform_text(self._fields.ResponseTransform)

    @ResponseTransform.setter
    def ResponseTransform(self, value: Transform) -> None:
        self._change(ResponseTransform=parse_transform(self._name, "ResponseTransform", value))


class HoldsData(Model):
    """The properties of a model that keeps its training data."""

    __slots__ = ()
    _fields: DataFields

    @property
    def X(self) -> Floats:
        """The predictors of the rows kept. A table's text and categories are level numbers."""
        return exported(self._fields.X)

    @property
    def Y(self) -> LabelArray:
        """The labels or responses of the rows kept."""
        return cast(LabelArray, exported(self._fields.Y))

    @property
    def W(self) -> Floats:
        """The weight of each row kept, after the prior."""
        return exported(self._fields.W)

    @property
    def NumObservations(self) -> int:
        """The number of rows kept."""
        return len(self._fields.X)

    @property
    def NumObservationsTrained(self) -> int:
        """How many of the rows kept have every predictor, and so are trained on."""
        return int(np.count_nonzero(complete_rows(self._fields.X)))

    @property
    def ModelParameters(self) -> Parameters:
        """The options that shaped and trained the network, as a struct."""
        return cast(Parameters, exported_struct(vars(self._fields.ModelParameters)))

    @property
    def BinEdges(self) -> list[Floats]:
        """Always empty."""
        return []

    def _summary(self) -> list[tuple[str, str]]:
        lines = super()._summary()
        if (trained := self.NumObservationsTrained) < self.NumObservations:
            place = self._displayed.index("NumObservations") + 1
            lines.insert(place, ("NumObservationsTrained", str(trained)))
        return lines


def _display_text(name: str, value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}'"
    if isinstance(value, int):
        return str(value)
    if not len(value):
        return {"ClassNames": "[]", "LayerSizes": "[]", "NumPredictors": ""}.get(name, "''")
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        numbers = (f"{int(x)}" if x % 1 == 0 else f"{x:g}" for x in value.tolist())
        return f"[{' '.join(numbers)}]"
    if isinstance(value, np.ndarray) and value.dtype.kind == "U":
        return "{" + " ".join(f"'{text}'" for text in value) + "}"
    return f"[{' '.join(label_texts(value))}]"

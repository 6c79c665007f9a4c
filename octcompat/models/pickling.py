"""What a pickle of a model holds: a version, a class name and plain values.

Pickles name `octcompat.models.pickling.restore`, so that function must stay here and must keep
reading every version ever written. Version 1 also stored values that follow from the others, and
lacked fields that now have defaults.
"""

from collections.abc import Callable
from typing import Any

from octcompat._octave.errors import OctaveError
from octcompat.models.fields import Fields
from octcompat.models.inputs.options import Parameters
from octcompat.stats import cvpartition

VERSION = 2

# By class name, what makes a model of plain fields. Each class enters itself.
BUILDERS: dict[str, Callable[[dict[str, Any]], Any]] = {}
_LABELS = ("Y", "ClassNames")


def plain(fields: Fields) -> dict[str, Any]:
    """Objects are taken apart, as their own pickles may age."""
    values = dict(vars(fields))
    for name in _LABELS:
        labels: Any = values.get(name)
        if hasattr(labels, "categories"):
            values[name] = {
                "codes": labels.codes,
                "categories": labels.categories.tolist(),
                "ordered": labels.ordered,
            }
    if "ModelParameters" in values:
        values["ModelParameters"] = dict(vars(values["ModelParameters"]))
    if "Partition" in values:
        values["Partition"] = values["Partition"].__getstate__()
    return values


def restore(version: int, class_name: str, values: dict[str, Any]) -> Any:
    if version > VERSION:
        raise OctaveError(
            f"{class_name}: this pickle is from a later octcompat. Upgrade to open it."
        )
    for name in _LABELS:
        if isinstance(values.get(name), dict):
            import pandas as pd

            values[name] = pd.Categorical.from_codes(**values[name])
    if "ModelParameters" in values:
        values["ModelParameters"] = Parameters(**values["ModelParameters"])
    if "Partition" in values:
        values["Trained"] = [fold._fields for fold in values["Trained"]]
        parts, values["Partition"] = values["Partition"], cvpartition.__new__(cvpartition)
        values["Partition"].__setstate__(parts)
    return BUILDERS[class_name](values)

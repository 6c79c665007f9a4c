"""Activation names as `fcnntrain` and `fcnnpredict` take them."""

from octcompat._engine.codes import OCTAVE_ACTIVATIONS, Activation
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import as_cellstr


def parse_activations(caller: str, hidden: object, output: object, count: int) -> list[Activation]:
    """One code for each of `count` hidden layers, then the output layer's."""
    if isinstance(hidden, str) and hidden:
        codes = [_parse_name(caller, "Activations", hidden)] * count
    elif (names := as_cellstr(hidden)) is None:
        raise OctaveError(f"{caller}: 'Activations' must be a character vector or a cellstring.")
    elif len(names) != count:
        raise OctaveError(
            f"{caller}: 'Activations' does not match the number of layers. "
            f"It names {len(names)}, and the hidden layers number {count}."
        )
    else:
        codes = [_parse_name(caller, "Activations", name) for name in names]
    if not isinstance(output, str) or not output:
        raise OctaveError(f"{caller}: 'OutputLayerActivation' must be a character vector.")
    return [*codes, _parse_name(caller, "OutputLayerActivation", output)]


def _parse_name(caller: str, argument: str, name: str) -> Activation:
    code = OCTAVE_ACTIVATIONS.get(name.lower())
    if code is None:
        raise OctaveError(
            f"{caller}: unsupported '{argument}' function: '{name}'. "
            f"Choose from {', '.join(OCTAVE_ACTIVATIONS)}."
        )
    return code

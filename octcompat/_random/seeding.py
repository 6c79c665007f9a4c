"""`rng`, and the `'state'` and `'seed'` forms of `rand` and `randn`."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.calls import TOO_MANY_OUTPUTS, octave_arity
from octcompat._octave.checks import Checks
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import (
    as_choice,
    as_real_array,
    as_real_scalar,
    as_struct,
    as_vector,
    as_whole_number,
)
from octcompat._random import matlab
from octcompat._random.legacy import LegacyState
from octcompat._random.stream import (
    DIALECTS,
    LOCK,
    Channel,
    Dialect,
    OctaveState,
    RngArgument,
    Stream,
    as_seed,
    matlab_seed,
    resolve_stream,
)
from octcompat._random.twister import TwisterState

Seed: TypeAlias = float | np.number[Any] | NDArray[Any] | str | SimpleNamespace | Mapping[str, Any]

STATE_KEYWORDS = ("state", "twister", "seed")
_GENERATORS = ("twister", "v5uniform", "v5normal")
_MATLAB_GENERATORS = ("simdtwister", "combrecursive", "philox", "threefry", "multfibonacci", "v4")
_OLD_MATLAB_CALLS: dict[tuple[str, str], type[matlab.MatlabGenerator]] = {
    ("rand", "twister"): matlab.MatlabTwister,
    ("rand", "seed"): matlab.Version4,
    ("randn", "seed"): matlab.Version4,
    ("rand", "state"): matlab.Version5Uniform,
    ("randn", "state"): matlab.Version5Normal,
}
_USAGE = (
    "Invalid call to rng. Give a non-negative seed, 'shuffle', 'default', "
    "or a state returned by rng() or rng(seed, nargout=1)."
)
_NO_STATE_VECTORS = (
    "MATLAB's state vectors are not known. Give one number as a seed, or save the stream with "
    "s = rng() and restore it with rng(s)."
)
_QUERY: Any = object()


@overload
def rng(*, rng: RngArgument = None) -> SimpleNamespace: ...
@overload
def rng(
    seed: Seed, generator: str | None = None, *, dialect: Dialect | None = None,
    nargout: Literal[0] = 0, rng: RngArgument = None,
) -> None: ...  # fmt: skip
@overload
def rng(
    seed: Seed, generator: str | None = None, *, dialect: Dialect | None = None,
    nargout: Literal[1], rng: RngArgument = None,
) -> SimpleNamespace: ...  # fmt: skip
@octave_arity("rng", prints_usage=True)
def rng(
    seed: Seed = _QUERY, generator: str | None = None, *, dialect: Dialect | None = None,
    nargout: int = 0, rng: RngArgument = None,
) -> SimpleNamespace | None:  # fmt: skip
    """Seed, save or restore the state of `rand` and `randn`.

    ``rng()`` returns the current state.

    Parameters
    ----------
    seed : float, {'default', 'shuffle'} or struct, optional
        A non-negative seed; ``'default'`` for seed 0; ``'shuffle'`` for fresh entropy; or a
        state returned by an earlier call, which brings its dialect with it.
    generator : {'twister', 'v5uniform', 'v5normal', 'v4'}, optional
        The ``v5`` names seed `rand` or `randn` alone, on an old generator. ``'v4'`` is MATLAB's.
    dialect : {'octave', 'matlab'}, optional
        Whose numbers to give from now on. By default the stream keeps the dialect that it has,
        which at first is Octave's.
    nargout : {0, 1}, default 0
        With 1, a call that seeds returns the state that it replaced.
    rng : Stream, optional
        The stream to act on instead of the global one.

    Returns
    -------
    SimpleNamespace or None
        The fields ``Type``, ``Seed`` and ``State``, and for a MATLAB stream ``Dialect``.

    Examples
    --------
    >>> rng(7)
    >>> saved = rng()
    >>> rand()
    0.32383276483316237
    >>> rng("default", dialect="matlab")
    >>> randn()
    0.5376671395461
    >>> rng(saved)
    >>> rand()
    0.32383276483316237
    """
    stream = resolve_stream("rng", rng)
    if nargout not in (0, 1):
        raise OctaveError(f"rng: {TOO_MANY_OUTPUTS} nargout must be 0 or 1.")
    if dialect is not None:
        dialect = Checks("rng").choice("dialect", dialect, DIALECTS)
    if seed is _QUERY and generator is None:
        if dialect is not None:
            raise OctaveError(f"rng: a dialect needs a seed, as in rng(0, dialect='{dialect}').")
        return _describe(stream)
    fields = as_struct(seed) if generator is None else None
    own = None if fields is None else _dialect_of_saved(fields)
    if own and dialect and own != dialect:
        raise OctaveError(f"rng: this state was saved in the dialect '{own}', not '{dialect}'.")
    with LOCK:
        replaced = _describe(stream) if nargout else None
        if (own or dialect or stream.dialect) == "octave":
            _seed_octave(stream, *_read_request(seed, generator))
        elif fields is not None:
            _restore_matlab(stream, fields)
        else:
            _seed_matlab(stream, seed, generator)
    return replaced


def _describe(stream: Stream) -> SimpleNamespace:
    with LOCK:
        if in_use := stream._matlab_generators():
            names = ", ".join(generator.name for generator in in_use)
            vectors = [generator.snapshot().astype(np.float64) for generator in in_use]
            seed = stream._matlab_seed
            return SimpleNamespace(Type=names, Seed=seed, State=vectors, Dialect="matlab")
        kind, keyword = ("legacy", "seed") if stream._is_legacy else ("twister", "state")
        both = [query_state("rng", one, keyword) for one in (stream._uniforms, stream._normals)]
    return SimpleNamespace(Type=kind, Seed="Not applicable", State=both)


def _dialect_of_saved(fields: Mapping[str, Any]) -> Dialect | None:
    """Whose stream `rng()` described, if it was `rng()` that made this struct."""
    if as_choice(fields.get("Dialect"), ["matlab"]):
        return "matlab"
    return "octave" if isinstance(fields.get("Seed"), str) else None


def _seed_octave(stream: Stream, kind: str, for_rand: object, for_randn: object) -> None:
    keyword = "state" if kind == "twister" else "seed"
    stream._reseed(
        None if kind == "v5normal" else read_state("rand", keyword, for_rand),
        None if kind == "v5uniform" else read_state("randn", keyword, for_randn),
    )


def _seed_matlab(stream: Stream, seed: object, generator: object) -> None:
    word = as_choice(seed, ("shuffle", "default") if generator is None else ("shuffle",))
    number = 0 if word == "default" else as_seed(seed)
    if number is None and word is None:
        raise OctaveError(_USAGE)
    name = "twister" if generator is None else as_choice(generator, matlab.GENERATORS)
    if name is None:
        raise OctaveError(
            f"rng: the generator {generator!r} is not among those of MATLAB's that are known: "
            f"{', '.join(matlab.GENERATORS)}."
        )
    kind = matlab.GENERATORS[name]
    whole = matlab_seed("rng", number, kind)
    if name == "twister":
        stream._start_matlab(whole)
    else:
        for_rand = None if name == "v5normal" else kind.seeded(whole)
        stream._use_matlab(for_rand, None if name == "v5uniform" else kind.seeded(whole), whole)


def _restore_matlab(stream: Stream, fields: Mapping[str, Any]) -> None:
    if "Dialect" not in fields:
        raise OctaveError(f"rng: {_NO_STATE_VECTORS}")
    names, states = str(fields.get("Type")).split(", "), fields.get("State")
    seed = as_whole_number(fields.get("Seed"))
    generators = list(map(_saved_generator, names, states)) if isinstance(states, list) else []
    is_whole = len(generators) == len(names) <= 2 and all(generators)
    if seed is None or not is_whole or names[0] == "v5normal" or names[-1] == "v5uniform":
        raise OctaveError("rng: this is not a state of a MATLAB stream as rng() returned it.")
    stream._use_matlab(generators[0], generators[-1], seed)


def _saved_generator(name: str, state: object) -> matlab.MatlabGenerator | None:
    kind, vector = matlab.GENERATORS.get(name), as_vector(state)
    if kind is None or vector is None or not kind.accepts(words := np.trunc(vector)):
        return None
    return kind(words)


def _read_request(seed: object, generator: object) -> tuple[str, object, object]:
    """The generator's name, and what seeds `rand` and `randn`."""
    if isinstance(seed, str):
        if seed.lower() == "shuffle":
            return _read_generator(generator), "reset", "reset"
        if seed.lower() == "default" and generator is None:
            return "twister", 0, 0
    elif (number := as_seed(seed)) is not None:
        return _read_generator(generator), number, number
    elif (fields := as_struct(seed)) is not None and generator is None:
        if set(fields) != {"Type", "Seed", "State"}:
            raise OctaveError('rng: input structure requires "Type", "Seed", "State" fields"')
        kind, state = fields["Type"], fields["State"]
        if not isinstance(kind, str) or kind not in (*_GENERATORS, "legacy"):
            raise OctaveError(f'rng: invalid GENERATOR: "{kind}"')
        is_pair = isinstance(state, list | tuple) and len(state) == 2
        return (kind, state[0], state[1]) if is_pair else (kind, state, state)
    raise OctaveError(_USAGE)


def _read_generator(generator: object) -> str:
    if generator is None:
        return "twister"
    if not isinstance(generator, str):
        raise OctaveError("rng: GENERATOR must be a string")
    name = generator.lower()
    if name in _MATLAB_GENERATORS:
        hint = ". Add dialect='matlab'." if name == "v4" else ""
        raise OctaveError(f'rng: random number generator "{name}" is not available in Octave{hint}')
    if name not in _GENERATORS:
        raise OctaveError(f'rng: unknown random number generator "{name}"')
    return name


def query_state(caller: str, channel: Channel, keyword: str) -> float | NDArray[np.uint32]:
    """What `rand(keyword)` returns."""
    with LOCK:
        if isinstance(channel.settled(), matlab.MatlabGenerator):
            raise OctaveError(f"{caller}: {_NO_STATE_VECTORS}")
        if keyword == "seed":
            return channel.legacy.snapshot().as_seed()
        return channel.twister.state_vector()


def set_state(caller: str, stream: Stream, keyword: str, value: object) -> None:
    """Do `rand(keyword, value)` or `randn(keyword, value)`, whichever `caller` names."""
    with LOCK:
        if stream.dialect == "octave":
            state = read_state(caller, keyword, value)
            stream._reseed(*((state, None) if caller == "rand" else (None, state)))
            return
        kind, number = _OLD_MATLAB_CALLS.get((caller, keyword)), as_real_scalar(value)
        if kind is None:
            raise OctaveError(f"{caller}: MATLAB has no {caller}('{keyword}', s). Use rng(s).")
        if number is None and not as_choice(value, ["reset"]):
            raise OctaveError(f"{caller}: {_NO_STATE_VECTORS}")
        generator = kind.seeded(seed := matlab_seed(caller, number, kind))
        for_rand, for_randn = (generator, None) if caller == "rand" else (None, generator)
        stream._use_matlab(for_rand, for_randn, seed)


def read_state(caller: str, keyword: str, value: object) -> OctaveState:
    """The state that `rand(keyword, value)` asks for."""
    if isinstance(value, str) and value == "reset":
        return LegacyState.from_entropy() if keyword == "seed" else TwisterState.from_entropy()
    number = float(value) if isinstance(value, bool) else as_real_scalar(value)
    if keyword == "seed":
        if number is None:
            raise OctaveError(f"{caller}: seed must be a real scalar")
        return LegacyState.from_seed(number)
    if number is not None:
        return TwisterState.from_numbers([number])
    numbers = as_real_array(value, logical=True)
    if numbers is None:
        raise OctaveError(f"{caller}: the state must be an array of real numbers, or 'reset'.")
    state = TwisterState.from_numbers(numbers.ravel(order="F"))
    if state.is_stuck():
        raise OctaveError(f"{caller}: a state of all zeros cannot produce random numbers.")
    return state

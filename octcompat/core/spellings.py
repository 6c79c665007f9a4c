"""Plain Python and NumPy that does what a function of `core` does, for some kinds of argument."""

from typing import NamedTuple


class Spelling(NamedTuple):
    """One way to write a call plainly.

    Attributes
    ----------
    kinds
        What each argument must be. `s` is a real scalar, `n` a Python `int`, `v` a 1-D array, `m`
        a matrix with more than one row and column, and `x` any of those or a column. Arrays hold
        doubles, are not empty and have no NaN, and two of them broadcast. `b` is a logical array
        of those shapes, `t` a `str` of ASCII, and `c` a `Cell`. Anything else is that very
        argument, with `[]` for None.
    template
        The Python, with `{0}`, `{1}`, ... for the arguments, each bracketed if it needs to be.
    is_exact
        Whether it has the same bits, apart from the sign of a zero; otherwise it rounds
        differently. Either holds only where Octave's result is real.
    """

    kinds: tuple[str, ...]
    template: str
    is_exact: bool


# A name, then the kinds, then = for an exact spelling or ~ for one that rounds differently.
_TABLE = """
plus x x = {0} + {1}
minus x x = {0} - {1}
times x x = {0} * {1}
rdivide x x = {0} / {1}
ldivide x x = {1} / {0}
uminus x = -{0}
uplus x = +{0}
power v 2 = {0} ** 2
power m 2 = {0} ** 2
power x x ~ {0} ** {1}
mpower s s ~ {0} ** {1}
mtimes s x = {0} * {1}
mtimes x s = {0} * {1}
mtimes m m ~ {0} @ {1}
mtimes v m ~ {0} @ {1}
mrdivide x s = {0} / {1}
mldivide s x = {1} / {0}
mldivide m m ~ np.linalg.lstsq({0}, {1})[0]
eq x x = {0} == {1}
ne x x = {0} != {1}
lt x x = {0} < {1}
le x x = {0} <= {1}
gt x x = {0} > {1}
ge x x = {0} >= {1}
and b b = {0} & {1}
or b b = {0} | {1}
xor b b = {0} ^ {1}
not b = ~{0}
transpose m = {0}.T
transpose v = {0}[:, None]
ctranspose m = {0}.T
ctranspose v = {0}[:, None]
colon n n = np.arange({0}, {1} + 1)
horzcat v v = np.concatenate([{0}, {1}])
horzcat m m = np.hstack([{0}, {1}])
horzcat t t = {0} + {1}
vertcat m m = np.vstack([{0}, {1}])
vertcat v v = np.vstack([{0}, {1}])
sqrt x = np.sqrt({0})
abs x = np.abs({0})
sign x = np.sign({0})
floor x = np.floor({0})
ceil x = np.ceil({0})
fix x = np.trunc({0})
isnan x = np.isnan({0})
isinf x = np.isinf({0})
isfinite x = np.isfinite({0})
exp x ~ np.exp({0})
expm1 x ~ np.expm1({0})
log x ~ np.log({0})
log2 x ~ np.log2({0})
log10 x ~ np.log10({0})
log1p x ~ np.log1p({0})
sin x ~ np.sin({0})
cos x ~ np.cos({0})
tan x ~ np.tan({0})
asin x ~ np.arcsin({0})
acos x ~ np.arccos({0})
atan x ~ np.arctan({0})
sinh x ~ np.sinh({0})
cosh x ~ np.cosh({0})
tanh x ~ np.tanh({0})
atan2 x x ~ np.arctan2({0}, {1})
hypot x x = np.hypot({0}, {1})
mod n n = {0} % {1}
double b = {0}.astype(float)
logical x = {0} != 0
sum v ~ np.sum({0})
sum m ~ np.sum({0}, axis=0)
sum m 1 ~ np.sum({0}, axis=0)
sum m 2 ~ np.sum({0}, axis=1, keepdims=True)
prod v ~ np.prod({0})
prod m ~ np.prod({0}, axis=0)
cumsum v = np.cumsum({0})
cumsum m = np.cumsum({0}, axis=0)
cumsum m 2 = np.cumsum({0}, axis=1)
cumprod v = np.cumprod({0})
mean v ~ np.mean({0})
mean m ~ np.mean({0}, axis=0)
mean m 1 ~ np.mean({0}, axis=0)
mean m 2 ~ np.mean({0}, axis=1, keepdims=True)
std v ~ np.std({0}, ddof=1)
std m ~ np.std({0}, axis=0, ddof=1)
var v ~ np.var({0}, ddof=1)
var m ~ np.var({0}, axis=0, ddof=1)
median v ~ np.median({0})
median m = np.median({0}, axis=0)
max v = np.max({0})
max m = np.max({0}, axis=0)
max m [] 1 = np.max({0}, axis=0)
max m [] 2 = np.max({0}, axis=1, keepdims=True)
max x x = np.maximum({0}, {1})
min v = np.min({0})
min m = np.min({0}, axis=0)
min m [] 1 = np.min({0}, axis=0)
min m [] 2 = np.min({0}, axis=1, keepdims=True)
min x x = np.minimum({0}, {1})
any v = np.any({0})
any m = np.any({0}, axis=0)
all v = np.all({0})
all m = np.all({0}, axis=0)
diff v = np.diff({0})
diff m = np.diff({0}, axis=0)
dot v v ~ {0} @ {1}
sort v = np.sort({0})
sort m = np.sort({0}, axis=0)
unique v = np.unique({0})
ismember x v = np.isin({0}, {1})
find v = np.flatnonzero({0}) + 1
nnz x = np.count_nonzero({0})
zeros 1 n = np.zeros({1})
zeros n n = np.zeros(({0}, {1}))
zeros n = np.zeros(({0}, {0}))
ones 1 n = np.ones({1})
ones n n = np.ones(({0}, {1}))
ones n = np.ones(({0}, {0}))
eye n = np.eye({0})
Inf = np.inf
inf = np.inf
NaN = np.nan
nan = np.nan
true = True
false = False
eps = np.finfo(float).eps
realmin = np.finfo(float).tiny
realmax = np.finfo(float).max
linspace s s n ~ np.linspace({0}, {1}, {2})
logspace s s n ~ np.logspace({0}, {1}, {2})
size m 1 = len({0})
size m 2 = {0}.shape[1]
size v 2 = len({0})
rows m = len({0})
columns m = {0}.shape[1]
numel v = len({0})
numel m = {0}.size
numel t = len({0})
numel c = len({0})
length v = len({0})
length m = max({0}.shape)
length t = len({0})
length c = len({0})
isequal x x = np.array_equal({0}, {1})
reshape m n n = {0}.reshape({1}, {2}, order="F")
repmat m n n = np.tile({0}, ({1}, {2}))
repmat v n n = np.tile({0}, ({1}, {2}))
fliplr v = {0}[::-1]
fliplr m = np.fliplr({0})
flipud m = np.flipud({0})
circshift v n = np.roll({0}, {1})
diag v = np.diag({0})
tril m = np.tril({0})
triu m = np.triu({0})
kron m m = np.kron({0}, {1})
trace m ~ np.trace({0})
norm v ~ np.linalg.norm({0})
norm m ~ np.linalg.norm({0}, 2)
inv m ~ np.linalg.inv({0})
pinv m ~ np.linalg.pinv({0})
det m ~ np.linalg.det({0})
cov m ~ np.cov({0}, rowvar=False)
corrcoef m ~ np.corrcoef({0}, rowvar=False)
polyval v x = np.polyval({0}, {1})
strcmp t t = {0} == {1}
upper t = {0}.upper()
lower t = {0}.lower()
strtrim t = {0}.strip()
"""


def _read(table: str) -> dict[str, tuple[Spelling, ...]]:
    found: dict[str, tuple[Spelling, ...]] = {}
    for line in table.strip().splitlines():
        is_exact = " ~ " not in line
        call, _, template = line.partition(" = " if is_exact else " ~ ")
        name, *kinds = call.split()
        found[name] = (*found.get(name, ()), Spelling(tuple(kinds), template, is_exact))
    return found


SPELLINGS = _read(_TABLE)

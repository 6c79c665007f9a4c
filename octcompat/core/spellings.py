"""Plain Python and NumPy that does what a function of `core` does, for some kinds of argument."""

from typing import NamedTuple


class Spelling(NamedTuple):
    """One way to write a call plainly.

    Attributes
    ----------
    kinds
        What each argument must be. `s` is a real scalar, `n` a Python `int`, `v` a 1-D array, `m`
        a matrix with more than one row and column, `a` any 2-D array, and `x` any of those. A `v`
        may stand for a row or a column, but an `r` only for a row and a `k` only for a column; a
        1-D result may be either. Arrays hold doubles, are not empty and have no NaN, and two of
        them broadcast. `b` is a logical `x`, `t` a `str` of ASCII, and `c` a `Cell`. Anything else
        is that very argument, with `[]` for None and a text in double quotes.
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
power x 2 = {0} ** 2
power s s = {0} ** {1}
power x x ~ {0} ** {1}
mpower s s = {0} ** {1}
mpower m n ~ np.linalg.matrix_power({0}, {1})
mtimes s x = {0} * {1}
mtimes x s = {0} * {1}
mtimes a a ~ {0} @ {1}
mtimes r m ~ {0} @ {1}
mtimes a k ~ {0} @ {1}
mtimes r k ~ {0} @ {1}
mtimes k r = np.outer({0}, {1})
mrdivide x s = {0} / {1}
mldivide s x = {1} / {0}
mldivide m a ~ np.linalg.lstsq({0}, {1})[0]
mldivide m k ~ np.linalg.lstsq({0}, {1})[0]
eq x x = {0} == {1}
ne x x = {0} != {1}
lt x x = {0} < {1}
le x x = {0} <= {1}
gt x x = {0} > {1}
ge x x = {0} >= {1}
and b b = {0} & {1}
and x x = np.logical_and({0}, {1})
or b b = {0} | {1}
or x x = np.logical_or({0}, {1})
xor b b = {0} ^ {1}
xor x x = np.logical_xor({0}, {1})
not s = not {0}
not b = ~{0}
not x = {0} == 0
transpose s = {0}
transpose v = {0}
transpose a = {0}.T
transpose x = np.transpose({0})
ctranspose s = {0}
ctranspose v = {0}
ctranspose a = {0}.T
ctranspose x = np.transpose({0})
colon n n = np.arange({0}, {1} + 1)
sqrt x = np.sqrt({0})
abs s = abs({0})
abs x = np.abs({0})
sign x = np.sign({0})
floor s = math.floor({0})
floor x = np.floor({0})
ceil s = math.ceil({0})
ceil x = np.ceil({0})
fix s = math.trunc({0})
fix x = np.trunc({0})
real x = {0}
full x = {0}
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
sinh x ~ np.sinh({0})
cosh x ~ np.cosh({0})
tanh x ~ np.tanh({0})
asin x ~ np.arcsin({0})
acos x ~ np.arccos({0})
atan x ~ np.arctan({0})
exp s = math.exp({0})
log s = math.log({0})
sin s = math.sin({0})
cos s = math.cos({0})
tanh s = math.tanh({0})
atan2 x x ~ np.arctan2({0}, {1})
hypot x x = np.hypot({0}, {1})
mod x n ~ {0} % {1}
rem x n = np.fmod({0}, {1})
double b = {0}.astype(float)
double x = {0}
logical x = {0} != 0
sum v ~ np.sum({0})
sum m ~ np.sum({0}, axis=0)
sum a 1 ~ np.sum({0}, axis=0)
sum a 2 ~ np.sum({0}, axis=1, keepdims=True)
sum k 1 ~ np.sum({0})
sum r 2 ~ np.sum({0})
sum v ~ np.sum({0}, axis=0)
sum s = np.sum({0})
prod v ~ np.prod({0})
prod m ~ np.prod({0}, axis=0)
mean v ~ np.mean({0})
mean m ~ np.mean({0}, axis=0)
mean a 1 ~ np.mean({0}, axis=0)
mean a 2 ~ np.mean({0}, axis=1, keepdims=True)
mean k 1 ~ np.mean({0})
mean r 2 ~ np.mean({0})
mean v ~ np.mean({0}, axis=0)
sumsq v ~ np.sum({0} ** 2)
std v ~ np.std({0}, ddof=1)
std m ~ np.std({0}, axis=0, ddof=1)
var v ~ np.var({0}, ddof=1)
var m ~ np.var({0}, axis=0, ddof=1)
median v ~ np.median({0})
median m ~ np.median({0}, axis=0)
max v = np.max({0})
max m = np.max({0}, axis=0)
max a [] 1 = np.max({0}, axis=0)
max a [] 2 = np.max({0}, axis=1, keepdims=True)
max k [] 1 = np.max({0})
max r [] 2 = np.max({0})
max s = np.max({0})
max s s = max({0}, {1})
max x x = np.maximum({0}, {1})
min v = np.min({0})
min m = np.min({0}, axis=0)
min a [] 1 = np.min({0}, axis=0)
min a [] 2 = np.min({0}, axis=1, keepdims=True)
min k [] 1 = np.min({0})
min r [] 2 = np.min({0})
min s = np.min({0})
min s s = min({0}, {1})
min x x = np.minimum({0}, {1})
any v = np.any({0})
any m = np.any({0}, axis=0)
all v = np.all({0})
all m = np.all({0}, axis=0)
any a 2 = np.any({0}, axis=1, keepdims=True)
all a 2 = np.all({0}, axis=1, keepdims=True)
cumsum v = np.cumsum({0})
cumsum m = np.cumsum({0}, axis=0)
cumsum m 2 = np.cumsum({0}, axis=1)
cumprod v = np.cumprod({0})
diff v = np.diff({0})
diff m = np.diff({0}, axis=0)
dot v v ~ {0} @ {1}
sort v = np.sort({0})
sort m = np.sort({0}, axis=0)
sort v "ascend" = np.sort({0})
sort v "descend" = np.sort({0})[::-1]
sum x "all" ~ np.sum({0})
mean x "all" ~ np.mean({0})
norm x "fro" ~ np.linalg.norm({0})
size c 2 = len({0})
columns c = len({0})
size t 2 = len({0})
ndims a = {0}.ndim
unique v = np.unique({0})
setdiff v x = np.setdiff1d({0}, {1})
ismember x v = np.isin({0}, {1})
find v = np.flatnonzero({0}) + 1
find m = np.flatnonzero({0}.T) + 1
nnz x = np.count_nonzero({0})
zeros 1 n = np.zeros({1})
zeros n n = np.zeros(({0}, {1}))
zeros n = np.zeros(({0}, {0}))
zeros n n n = np.zeros(({0}, {1}, {2}))
ones 1 n = np.ones({1})
ones n n = np.ones(({0}, {1}))
ones n = np.ones(({0}, {0}))
ones n n n = np.ones(({0}, {1}, {2}))
true n n = np.ones(({0}, {1}), bool)
false n n = np.zeros(({0}, {1}), bool)
NaN n n = np.full(({0}, {1}), np.nan)
nan n n = np.full(({0}, {1}), np.nan)
Inf n n = np.full(({0}, {1}), np.inf)
inf n n = np.full(({0}, {1}), np.inf)
zeros n n n n = np.zeros(({0}, {1}, {2}, {3}))
eye n = np.eye({0})
eye n n = np.eye({0}, {1})
Inf = np.inf
inf = np.inf
NaN = np.nan
nan = np.nan
true = True
false = False
eps = np.finfo(float).eps
realmin = np.finfo(float).tiny
realmax = np.finfo(float).max
linspace s s ~ np.linspace({0}, {1}, 100)
linspace s s n ~ np.linspace({0}, {1}, {2})
logspace s s n ~ np.logspace({0}, {1}, {2})
size m = np.array({0}.shape)
size a 1 = len({0})
size k 1 = len({0})
size a 2 = {0}.shape[1]
size r 2 = len({0})
rows a = len({0})
rows k = len({0})
columns a = {0}.shape[1]
columns r = len({0})
numel v = len({0})
numel a = {0}.size
numel x = np.size({0})
numel t = len({0})
numel c = len({0})
length v = len({0})
length a = max({0}.shape)
length t = len({0})
length c = len({0})
isempty v = len({0}) == 0
isempty t = len({0}) == 0
isempty c = len({0}) == 0
isempty x = np.size({0}) == 0
isequal x x = np.array_equal({0}, {1})
reshape v n n = {0}.reshape({1}, {2}, order="F")
reshape a n n = {0}.reshape({1}, {2}, order="F")
reshape a [] n = {0}.reshape(-1, {2}, order="F")
reshape a n [] = {0}.reshape({1}, -1, order="F")
reshape v n [] = {0}.reshape({1}, -1, order="F")
repmat a n n = np.tile({0}, ({1}, {2}))
repmat r n n = np.tile({0}, ({1}, {2}))
repmat s n n = np.tile({0}, ({1}, {2}))
fliplr r = {0}[::-1]
fliplr a = np.fliplr({0})
flipud k = {0}[::-1]
flipud a = np.flipud({0})
circshift v n = np.roll({0}, {1})
diag v = np.diag({0})
diag m = np.diag({0})
tril m = np.tril({0})
triu m = np.triu({0})
kron a a = np.kron({0}, {1})
trace m ~ np.trace({0})
norm s = abs({0})
norm v ~ np.linalg.norm({0})
norm v n ~ np.linalg.norm({0}, {1})
norm m ~ np.linalg.norm({0}, 2)
inv m ~ np.linalg.inv({0})
pinv m ~ np.linalg.pinv({0})
det m ~ np.linalg.det({0})
cov m ~ np.cov({0}, rowvar=False)
corrcoef m ~ np.corrcoef({0}, rowvar=False)
polyval v x = np.polyval({0}, {1})
strcmp t t = {0} == {1}
strcmpi t t = {0}.lower() == {1}.lower()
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

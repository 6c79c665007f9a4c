"""The table of cases for `core`, against the live Octave and against its recording.

A line is one call in Octave. `3:` asks for three outputs. Every call must give Octave's class, size
and bits or Octave's error, unless it is marked `~`, and then it must be within the tolerance. After
changing the table, write the recording again:

    pytest tests/octave_parity/test_core.py --record
"""
# ruff: noqa: E501

import functools
import lzma
import re
from pathlib import Path

import pytest

from octcompat import core
from octcompat.parity import libm
from octcompat.parity.known.core import KNOWN, Departure
from tests.octave_parity import core_calls

RECORDING = Path(__file__).parent / "recorded" / "core.xz"
SETUP = """
rand ("state", 1); randn ("state", 1);
A = randn (5); B = randn (5, 3); v = randn (40, 1); X = randn (40, 3) * 100 + 1e3; u = rand (1, 6);
N = reshape (mod (7 * (1:24), 11), 2, 3, 4); M = [1 2; 3 4]; P = A' * A + eye (5);
ties = [3 1 NaN 3 1 2]; c = {1, "two", [3 4]}; w = {"pear", "fig", "pear"};
s = struct ("a", 1, "b", "t"); sa = struct ("a", {1, 2, 3}); at = @(varargin) substruct ("()", varargin);
"""
TABLE = r"""
plus (B, [1 2 3]) | plus (N, [1; 2]) | plus ("a", 1) | plus (true, true) | plus (M, [1 2 3]) | plus (M, {1})
plus (uint8 (200), 100) | minus (uint8 (3), 5) | times (int8 ([100 -100]), 1.5) | plus (int8 (1), int16 (1))
rdivide (int32 (7), int32 (2)) | rdivide ([1 0 -1], 0) | ldivide (2, M) | plus (single (0.1), 0.2)
plus (int64 (9007199254740993), 1) | times (intmax ("uint64"), 0.5) | uminus (intmin ("int8")) | uplus (true)
power (v, 2) | power (v, 3) | power (v, -1) | power (v, 5) | power (1.1, 3) | power (2, v) | power (u, u')
~power (-8, 1/3) | mpower (A, 3) | mpower (M, 0) | ~mpower (M, -1) | ~mpower (2, M) | mpower ([1 2], 2)
mtimes (A, B) | mtimes (X', X) | mtimes (v', v) | mtimes (u', u) | mtimes (M, [1 2 3]) | mtimes (zeros (2, 0), zeros (0, 3))
mtimes (int8 (M), 2.5) | mtimes (single (A), B) | mtimes (M > 1, M > 2) | mrdivide (B', A) | mrdivide (v, 3)
mldivide (A, B) | mldivide (P, B) | mldivide (triu (A), B) | mldivide (tril (A), B) | mldivide (M, [1 2 3])
~mldivide (X, v) | ~mldivide (B', [1; 2; 3]) | mldivide ([2 1.9 1.9; 1.9 2 -1.9; 1.9 -1.9 2], [1; 2; 3])
eq ("abc", "abd") | ne (ties, ties) | lt (M, [2 3]) | le (1, 2) | gt (single (0.1), 0.1) | ge (int8 (3), 2.5) | lt (M, 1:3)
and (M, [0 1]) | or (0, [0 2]) | xor ([1 0], [1; 0]) | not ([0 2]) | not (NaN) | uminus ({1})
transpose (u) | transpose (c) | ctranspose ([1+2i 3]) | transpose (N) | transpose ("ab")
colon (1, 5) | colon (0, 0.1, 1) | colon (1, -0.3, -2) | colon (5, 1) | colon (0, 0, 1) | colon (1, NaN) | colon ("a", "e")
colon (int8 (1), int8 (4)) | colon (0, 1/3, 1) | colon (1.8, 0.05, 1.9) | colon (single (0), 0.1, 1)
horzcat (M, [5; 6]) | horzcat ([], 1) | horzcat ("a", 66) | horzcat (c, 4) | horzcat (s, s) | horzcat (int8 (1), 200.5)
vertcat ("ab", "cd") | vertcat (zeros (1, 0), M) | vertcat (true, 2) | cat (3, M, M) | cat (3, M, 1) | horzcat ()
subsref (A, at (2, ":")) | subsref (A, at (":", 2)) | subsref (A, at (":")) | subsref (A, at (A > 0)) | subsref (v, at ([1 2]))
subsref (u, at (M)) | subsref (N, at (2, 7)) | subsref (N, at (":", 2, [1 3])) | subsref ("hello", at ([1 5])) | subsref (c, at (2:3))
subsref (sa, at (2)) | subsref (c, substruct ("{}", {3}, "()", {2})) | 3: subsref (sa, substruct (".", "a")) | subsref (u, at ([]))
subsref (M, at (0)) | subsref (M, at (1.5)) | subsref (M, at (9)) | subsref (M, at (3, 1)) | subsref (s, substruct (".", "z"))
subsasgn (u, at (9), 1) | subsasgn ([1; 2], at (4), 1) | subsasgn (M, at (3, 4), 1) | subsasgn ([], at (":", 1), [1; 2]) | subsasgn (M, at (7), 1)
subsasgn (M, at (M > 1), 0) | subsasgn (M, at (":", ":", 2), M) | subsasgn (M, at (":", 1), 1:3) | subsasgn (uint8 (M), at (1), 300)
subsasgn (A, at (2, ":"), []) | subsasgn (u, at ([1 3]), []) | subsasgn (M, at (1, 1), []) | subsasgn (u, at (9), []) | subsasgn (M, at ([1 4]), [])
subsasgn (c, substruct ("{}", {5}), "x") | subsasgn (c, at (1), {M}) | subsasgn (s, substruct (".", "W", "{}", {2}, "()", {2, 2}), 7)
subsasgn (sa, substruct ("()", {5}, ".", "b"), 7) | subsasgn (sa, at (2), []) | subsasgn ("ab", at (4), "d") | substruct (".", "a", "()", {1})
exp (v) | log (u) | log ([0 Inf]) | ~log (-1) | ~sqrt ([-4 4]) | sqrt (u) | log2 (u) | 2: log2 ([8 0.3]) | exp ([1000 -1000]) | exp ({1})
sin (v) | cos (v) | tan (v) | asin (u) | acos (u) | atan (v) | atan2 (v, 2) | hypot (v, 3) | deg2rad (v) | rad2deg (v)
expm1 (v) | log1p (u) | log10 (u) | sinh (v) | cosh (v) | tanh (v) | ~asinh (v) | ~acosh (1 + u) | ~atanh (u) | ~erf (v) | ~erfc (v) | cbrt (v)
~gamma ([0.5 5 -1 0]) | ~gammaln (u) | ~erfinv (u) | factorial ([0 5 20]) | factorial (-1) | nthroot (u, 4) | nthroot (-32, 5) | nthroot (-1, 2)
round ([0.5 -2.5 0.49999999999999994]) | floor (-0.5) | ceil (-0.5) | fix (-1.7) | abs (intmin ("int8")) | sign ([-2 0 NaN])
mod (v, 0.3) | mod ([-7 7], [3 -3]) | mod (0.9, 0.1) | mod (5, 0) | rem (v, 0.3) | rem (5, 0) | mod (uint8 (200), 7) | mod (M, 1:3)
real (1+2i) | imag (1+2i) | conj (1+2i) | ~angle (1+2i) | isnan (ties) | isinf ([Inf 1]) | isfinite (ties) | polyval (u, v)
sum (v) | sum (X) | sum (X, 2) | sum (N, 3) | sum (N, [1 3]) | sum (X, "all") | sum ([]) | sum (zeros (0, 3)) | sum (M > 1) | sum (int8 ([127 1]), "native")
sum (ties, "omitnan") | sum (v, "extra") | sum (single (v)) | sum (M, 0) | sum (c) | sumsq (X) | prod (v) | prod ([]) | cumsum (X) | cumsum (N, 3) | cumprod (u)
any (M > 3) | all (M > 1, 2) | any ([]) | all ([]) | diff (X) | diff (v, 2) | diff (uint8 ([5 3])) | dot (v, v') | dot (X, X) | trapz (v) | trapz (u, u)
2: max (ties) | 2: min (X, [], 2) | max (v, 0) | max (NaN, 1) | max ([]) | 2: max ([NaN NaN]) | max (N, [], "all") | min (int8 (5), 2.5) | 2: cummax (ties) | cummin (v)
2: sort (ties) | 2: sort (ties, "descend") | 2: sort (N, 3) | 2: sort (w) | sort ("hello") | 2: sort (mod (1:200, 7)) | 2: sortrows ([2 1; 1 2; 2 0], [-1 2]) | sort (M, "up")
mean (v) | mean (X) | mean (X, 2) | mean ([]) | mean (ties, "omitnan") | mean (int8 ([127 127])) | mean (single (v)) | mean (N, "all") | mean ("a")
2: var (X) | var (v, 1) | var (u, u) | std (X) | std (X, 0, 2) | std (5) | std (ties, "omitnan") | std (M, 2) | median (v) | median (X) | median (int8 ([1 2])) | median (ties)
3: mode (ties) | mode (N) | range (X) | center (X) | meansq (v) | mad (v) | iqr (X) | quantile (v, [0.1 0.5]) | quantile (v, 0.3, 1, 7) | prctile (X, [25 75])
3: normalize (X) | normalize (X, "range") | normalize (X, "norm") | normalize (X, 2, "center", "median") | normalize (X, "zscore", "robust") | normalize (int8 (1))
cov (X) | cov (v, X(:, 1)) | cov (X, 1) | corr (X) | corr (v, X) | corrcoef (X) | ~2: corrcoef (X) | 2: histc (v, -2:2) | 2: hist (v) | hist (v, 25) | hist (v, [-1 0 2])
norm (v) | norm (v, 1) | norm (v, Inf) | norm (v, 3) | norm (v * 1e200) | norm (X, "fro") | norm (X, 1) | norm (X, "rows") | ~norm (X) | vecnorm (X) | trace (A)
kron (M, B) | cross (u(1:3), u(4:6)) | conv2 (A, M) | conv2 (B', M, "same") | conv2 (A, B(1:2, :), "valid") | conv (u, v) | ~polyfit (v, X(:, 1), 2)
~inv (A) | inv ([1 2]) | ~det (A) | ~pinv (B) | rank (B) | ~svd (B) | ~3: svd (B) | ~3: svd (B, "econ") | ~3: svd (P) | ~2: eig (P) | ~eig (A) | ~chol (P) | chol ([1 2; 2 1]) | ~2: qr (B)
zeros (2) | zeros (2, 0) | zeros ([2 3 1]) | ones (1, 3, "int8") | ones (-1, 2) | eye (2, 3) | true (2) | false (1, 2) | Inf (1, 2) | inf () | NaN (2, 1) | nan () | cell (2, 1)
eps () | eps ([1 1000 0]) | eps ("single") | realmax () | realmin () | intmax () | intmin ("int8") | flintmax () | linspace (-3, 3, 120) | linspace ([0; 1], 2, 3) | logspace (-2, 1, 7)
2: meshgrid (1:3, [4 5]) | 3: ndgrid (1:2, 1:3, 1:2) | size (N) | 2: size (N) | size (u, 2) | size ("") | numel (c) | ndims (N) | rows (B) | columns (B) | length (B') | isempty (zeros (0, 3))
isscalar (s) | isvector (1) | isrow (u) | iscolumn (u) | ismatrix (N) | issquare (A) | isnumeric (true) | isfloat (1) | isinteger (int8 (1)) | isreal (1i) | iscomplex (1i) | issparse (1)
islogical (true) | isbool (1) | ischar ("a") | iscell (c) | iscellstr (w) | isstruct (sa) | is_function_handle (@sin) | class (int64 (1)) | isa (1, "numeric") | size_equal (M, M')
double ("a") | single (pi) | logical ([2 0]) | logical (NaN) | int8 ([200 -2.5 NaN]) | int16 (1e9) | int32 (2.5) | int64 (1e19) | uint8 (-1) | uint16 (1.5) | uint32 (1e10) | uint64 (1e20) | full (M)
isequal (c, c) | isequal (s, s, sa) | isequal (ties, ties) | isequaln (ties, ties) | nnz (N) | find (u > 0.5) | find (N, 2) | 3: find (M - 1) | find (0) | find (v > 0, 1, "last")
reshape (N, [], 4) | reshape (M, 3, 1) | reshape (M, 3, []) | repmat (M, 2, 1, 2) | repmat ("ab", 1, 2) | repmat (s, 1, 2) | repelem (1:2, 2) | permute (N, [3 1 2]) | ipermute (N, [3 1 2])
squeeze (N(1, :, :)) | flip (u) | fliplr (M) | flipud (M) | rot90 (B) | circshift (u, 2) | circshift (M, 1, 2) | diag (u) | diag (A) | diag (1:2, -1) | tril (A) | triu (A, 1)
sub2ind ([3 4], [1 2], [2 4]) | sub2ind ([2 2], 3, 1) | 2: ind2sub ([3 4], [4 11]) | nchoosek (10, 3) | nchoosek (1:4, 2) | sparse ([1 2 2], [1 2 2], 1, 2, 3)
3: unique (ties) | 3: unique (w) | 3: unique ([2 1; 1 2; 2 1], "rows") | unique (ties', "stable") | 2: ismember (M, [4 1]) | 2: ismember ("fig", w) | ismember (w, {"pear"})
3: union ([3 1], [2 1]) | 3: intersect (w, {"fig"}) | 2: setdiff (1:5, [2 4]) | accumarray ([1; 3; 1], v(1:3)) | accumarray ([1 1; 2 2; 1 1], 1) | accumarray ([1; 3; 1], 1:3, [], @max)
struct ("a", {1, 2}, "b", 3) | struct ("a", {{1}}) | struct ("a", {}) | fieldnames (s) | numfields (s) | isfield (s, {"a", "z"}) | rmfield (s, "a") | getfield (s, "b") | setfield (s, "c", 2)
struct2cell (s) | cell2struct ({1; 2}, {"p"; "q"}) | num2cell (M) | num2cell (M, 1) | mat2cell (B, [2 3], 3) | cell2mat ({M, M; 1:2, 3:4}) | 2: deal (7) | 2: feval (@max, ties) | feval ("plus", 1, 2)
cellfun (@numel, c) | cellfun ("isempty", c) | cellfun (@(x) [x, x], c, "UniformOutput", false) | 2: cellfun (@max, {1:3, [5 2]}) | cellfun (@(x) [x, x], c) | func2str (@sin)
arrayfun (@(x) 2 * x, M) | arrayfun (@(s) s.a, sa) | structfun (@numel, s) | bsxfun (@minus, X, mean (X)) | bsxfun (@(x, y) x + y, [1; 2], 1:3) | optimset ("gradobj", "on", "MaxIter", 4) | optimget (struct ("MaxIter", 4), "TolX", 1)
sprintf ("%d", 1.5) | sprintf ("%d, %d\n", 1:3) | sprintf ("%5.2f/%-6d/%+e", pi, 3, 1e-7) | sprintf ("%d %f %g", NaN, Inf, -Inf) | sprintf ("%s=%d;", "ab", 1, "c", 2) | sprintf ("%d", "ab")
sprintf ("%s", [72 105]) | sprintf ("a%db", []) | sprintf ("%*d", 5, 1) | sprintf ("%x %o %c", 255, 8, 65) | sprintf ("%6s.", "é") | sprintf ("100%%") | sprintf ("") | sprintf ("%z") | sprintf ("%d", c)
sprintf ("%.17g ", X) | sprintf ("%d ", 1:50) | sprintf ("%d", intmax ("int64")) | printf ("%d\n", M) | fprintf ("%s\n", "hi") | fprintf (1, "%g", 0.1) | puts ("a%d")
num2str (pi) | num2str (123456.789) | num2str (42) | num2str (B) | num2str (M) | num2str (pi, 8) | num2str (u, "%.2f ") | num2str (true) | num2str (1+2.5i) | int2str (2.5) | mat2str (B) | mat2str (M > 1) | mat2str (u, 3)
display (5) | display (-0.05) | display (12345.678) | display (1234567) | display (B) | display (X) | display (ties) | display ([1.5 Inf]) | display (M > 1) | display (int8 (-M)) | display (N) | display ([])
display ("text") | display (["ab"; "cd"]) | display (c) | display ({c, {}}) | display (s) | display (sa) | display (struct ("p", struct ("q", s))) | display (v') | display (1.5+2i) | display ([1+2i 3]) | display (@sin)
disp (pi) | disp (M) | disp ("text") | disp (c) | disp (s) | disp ([]) | disp (single (u)) | disp ([1e-3 1]) | disp ([1 1e6])
char ([72 105]) | char (w) | char ("a", "bcd") | cellstr (["a "; "bc"]) | blanks (2) | newline () | upper ("é a") | lower (w) | toupper ("a") | tolower ("A") | strtrim ("  a b ") | deblank (" a ")
isspace ("a b") | isdigit ("a1") | isalpha ("é1") | strcmp ("a", "a") | strcmp (w, "pear") | strcmp (1, 1) | strcmpi ("A", "a") | strncmp ("abc", "abd", 2) | strncmpi (w, "PE", 2)
strcat ("a ", "b") | strcat (w, "s") | strjoin (w, ", ") | strsplit ("a,b,,c", ",") | strsplit ("a b") | 2: strtok (" a b") | strfind ("abab", "ab") | strrep ("aaa", "aa", "b") | str2double ({"1e3", "x", "-Inf"})
2: sort (mod (37 * (1:101), 101)) | 2: sort ([X; -X], "descend") | any (v > 9) | any (v > 0) | nthroot (v, 3) | norm ([]) | 2: eig ([]) | ~2: eig (M, [2 1; 0 3])
mldivide (zeros (0, 2), zeros (0, 1)) | ~mldivide (M + [1i 0; 0 0], [1; 2]) | mldivide ([1 NaN; 2 3; 4 5], [1; 2; 3]) | lt ([1i -2 3], 2) | ~power (1+2i, 0.3) | ~mean (u + 2i) | ~2: var (u + 1i * u(end:-1:1))
colon ([], 3) | cumsum (single (u), "double") | max (int8 (5), int16 (300)) | accumarray ([1; 3], [4; 5], [], [], NaN) | sparse (2, 3) | isspace ([32 9 1 32.5 -1]) | isdigit ([49 1]) | isalpha (int8 (65))
subsasgn ("abc", at (2), int8 (65)) | subsasgn (M > 1, at (1), single (2)) | subsasgn (M, at ([], 1), zeros (0, 3)) | subsasgn (sa, substruct ("()", {2}, ".", "a", "()", {2}), 7) | subsref (M, at ()) | subsref (M, substruct ("{}", {1})) | subsref (M, substruct (".", "a"))
sprintf ("%.*f", 2, pi) | sprintf ("%d ", [1:40, 0.5]) | sprintf ("%d %d;", 1:41) | display (int8 (N)) | upper ("ß") | isequal (@sin, @sin)
cellfun (@(x) 2 * x, {int8(1), int8(2)}) | cellfun (@(x) 2 * x, {int8(1), 2}) | cellfun (@factorial, {3, -1}, "ErrorHandler", @nnz) | optimset (struct ("TolX", 1), struct ("MaxIter", 2)) | bsxfun (@max, [1; 2], 0:3)
sec (v) | csc (v) | cot (v) | sech (v) | coth (v) | sinc ([0; v]) | sind ([v * 400; 180]) | cosd ([v * 400; 90]) | tand ([v * 400; 90; 180]) | asind (u) | acosd (u) | atand (v) | ~lgamma (u) | ~erfcinv (u)
pow2 (v) | nextpow2 ([100 128 0 -0.3]) | complex (M, 2) | 2: cart2pol (v, 2) | 2: pol2cart (v, v) | cast (300.5, "uint8") | cast (M, "like", single (1)) | cumtrapz (v) | cumtrapz (sort (v), X) | issorted (u) | lookup (1:3, [0 1 2.5 9])
skewness (X) | skewness (v, 0) | kurtosis (X) | kurtosis (ties, 0) | rms (X) | 2: bounds (X) | rescale (X) | rescale (u, -1, 1) | movmean (v, 5) | movmean (X, 4) | movmean (u, [2 0])
~expm (A) | ~sqrtm (P) | ~2: lu (A) | ~3: lu (B) | ~null ([1 1 2; 2 2 4; 0 1 0]) | ~orth (B) | ~cond (A) | ~cond (A, 1) | ~rcond (P) | linsolve (A, B) | ~svds (B, 2) | ~eigs (P, 2) | ~eigs (P, 2, "sm") | ~2: eigs (P, 4)
toeplitz (u) | toeplitz (1:3, [1 5]) | blkdiag (M, 7, u) | magic (2) | magic (5) | magic (6) | magic (8) | magic (10) | ~roots ([1 -3 2 0]) | poly (u) | ~poly (M) | polyder (u) | polyint (u, 2)
~filter (ones (1, 5) / 5, 1, v) | ~2: filter ([1 0.3], [3 -0.9 0.1], X) | ~filter (0.1, [1 -0.9], u, 2) | ~fft (v) | ~fft (X, 8) | ~ifft (fft (v)) | ~fft2 (A) | ~ifft2 (fft2 (A)) | fftshift (A) | ifftshift (1:5) | filter2 (M, A) | ~convn (N, N(:, 1:2, 1:2) / 3, "valid")
interp1 (1:6, u, [0 1 2.3 5.9 6]) | interp1 (sort (v), X, [0.1; 0.2]) | interp1 (u, 1:6, [0 2], "linear", "extrap") | interp1 (1:6, u, 2.5, "nearest") | ~interp1 (1:6, u, 2.5, "pchip") | ~spline (1:6, u, [0.5 2.2]) | gradient (v) | 2: gradient (A, 0.1) | gradient (u, (1:6) .^ 2)
postpad (u, 8) | postpad (M, 1) | 2: shiftdim (N, 1) | shiftdim (N(1, 1, :)) | merge (true, "a", 2) | ifelse (M > 2, M, 0) | flipdim (M, 2) | vec (M) | nonzeros (M - 1) | speye (2) | spones (M - 1) | spdiags (B, -1:1, 5, 5) | isstring ("a") | 3: setxor ([3 1 2], [2 5]) | orderfields (struct ("b", 1, "a", 2))
bitand (12, [10 6]) | bitor (uint8 (12), 3) | bitxor (5, 3) | bitshift ([8 1], -2) | bitshift (uint8 (255), 1) | bitget (5, 1:4) | gcd (12, [18 -8]) | lcm (4, 6, 10) | dec2bin (0:7) | dec2bin (5, 8) | dec2hex (255) | dec2base (17, 3) | bin2dec (["101"; "012"]) | hex2dec ("ff") | base2dec ("12", 3) | primes (30) | isprime (0:30) | perms ([1 5 3])
startsWith (w, "pe") | endsWith ("a.m", {".m", ".x"}) | isupper ("aB") | islower ("aB") | isalnum ("a_1") | isletter ("a1") | strvcat ("a", "", "bcd") | findstr ("abab", "ab") | strmatch ("pe", w) | strjust (["a  "; "bb "]) | isvarname ("a1") | isvarname ("1a") | isvarname ("for") | 3: fileparts ("a/b.tar.gz") | filesep () | pathsep ()
7: regexp ("ab12 cd3", '([a-z]+)(?<n>\d+)') | 2: regexp ("é1é22", '\d+') | regexp ("a,b", ",", "split") | regexp (w, "ea", "match", "once") | regexp ("x=1", '(\w)=(\d)', "tokens", "once") | regexpi ("aB", "b") | regexprep ("a1b22", '(\d+)', '<$1>') | regexprep (w, {"^p", "g$"}, {"P", ""}) | regexprep ("a  b", '\s+', '\t')
2: sscanf ("1 2.5 -3e2", "%f") | sscanf ("1,2\n3,4\n", "%d,%d", [2 Inf]) | sscanf ("ab 12", "%s %d") | sscanf ("a b", "%s") | 2: sscanf ("ab 12", "%s %d", "C") | sscanf ("x", "%d") | sscanf ("1 2 3", "%d", 2) | sscanf ("img12.png", "img%d.png") | str2num ("[1 2; 3, 4.5]") | str2num ("apple")
textscan ("h\r\n1,,a b\r\n3,4,c\r\n", "%f%f%s", "Delimiter", ",", "HeaderLines", 1) | textscan ("1 2 x\n3 4 y\n", "%f %d %*s") | textscan ("5.1,3,a-b\n4,2,c\n", "%f,%f,%s", "CollectOutput", true) | 2: strread ("a 1 b 2", "%s %f")
~2: eig (P, "vector") | ~eig (P, "matrix") | polyval (u, v, [], [0.3 2]) | movmean (A, 3, 2) | celldisp ({1, {"a"; M}; 2, 3}, "c")
datestr (738000.75) | datestr (738000) | datestr ([2020 2 3 4 5 6], "yyyy-mm-dd HH:MM:SS.FFF") | datestr (738000.5, 30) | im2double (uint8 (M)) | rgb2gray (uint8 (N(:, :, 1:3) * 20)) | rgb2gray (N(:, :, 1:3) / 11)
"""
STATISTICS = """
normpdf (v) | normpdf (v, 0.3, 1.7) | normpdf (1, 0, [-1 0]) | ~normcdf (v, 0.3, 1.7) | ~norminv (u, 1, 2) | ~mvnpdf (X / 1e3, [1 1 1], B' * B) | ~mvnpdf (B) | ~mvnpdf (B, 0, [1 2 3])
pdist (X) | pdist2 (B, X) | pdist2 (B, X, "cityblock") | pdist2 (B, X, "squaredeuclidean") | squareform (u) | squareform ([0 1; 1 0]) | dummyvar ([1 3 2]) | tabulate ([1 2 2 4]) | tabulate ([0 0.5 0]) | tabulate (w)
nansum (ties) | nanmean ([X; NaN 1 2]) | nanmean (X, 2) | nanstd (ties) | 2: nanmax (ties) | nanmin (X, [], 2) | 3: histcounts (v) | 2: histcounts (X, 7) | 3: histcounts (ties, 1:3) | 2: histcounts (N) | 2: histcounts (v, 1)
"""
LONG = "display (pi) | display (100.5) | display (B) | display (u / 100) | display (single (pi)) | display ([1 1e14])"


def cases(table):
    return [case for line in table.strip().splitlines() for case in line.split(" | ")]


CASES = cases(TABLE) + cases(LONG) + cases(STATISTICS)
DEPARTURES = [(row, call) for row in KNOWN if isinstance(row, Departure) for call in row.calls]


def script():
    lines = [SETUP]
    for tag, case in enumerate([*(call for _, call in DEPARTURES), *CASES]):
        count, name, arguments = re.fullmatch(r"~?(?:(\d): )?(\w+) \((.*)\)", case).groups()
        is_first_long = tag == len(DEPARTURES) + len(cases(TABLE))
        lines += [
            "format long\n" * is_first_long,
            "pkg load statistics\n" * (case == cases(STATISTICS)[0]),
            core_calls.spied(tag, name, arguments, int(count or 1)),
        ]
    return "".join(lines)


@functools.cache
def live_log(octave):
    with core_calls.without_packages(octave):
        return core_calls.run(octave, script())


@pytest.fixture(scope="module", params=["live", "recorded"])
def calls(request):
    if request.param == "live":
        return core_calls.read(live_log(request.getfixturevalue("octave")))
    if request.config.getoption("--record"):
        RECORDING.write_bytes(
            lzma.compress(script().encode() + b"\0" + live_log(request.getfixturevalue("octave")))
        )
    recorded_script, _, log = lzma.decompress(RECORDING.read_bytes()).partition(b"\0")
    assert recorded_script.decode() == script(), "the recording is stale; run with --record"
    return core_calls.read(log)


@functools.cache
def has_another_c_library():
    return bool({"exp", "log", "pow"} & set(libm.differing(libm.REFERENCE)))


@pytest.mark.parametrize(
    "number", range(len(CASES)), ids=[re.sub(r"\W+", "_", case) for case in CASES]
)
def test_case(calls, number):
    call, may_round = calls[len(DEPARTURES) + number], CASES[number].startswith("~")
    assert call.tag == len(DEPARTURES) + number
    core.format("long" if number >= len(cases(TABLE)) else "short")
    try:
        verdicts = [core_calls.judge(call, order) for order in "CF"]
    finally:
        core.format()
    if call.name in core_calls.BY_LIBM and has_another_c_library():
        assert (
            call.error
            or max(map(core_calls.distance, core_calls.replay(call), call.outputs))
            <= core_calls.TOLERANCE
        )
        return
    for outcome, said in verdicts:
        assert outcome == "identical" or (may_round and outcome == "rounding"), said


@pytest.mark.parametrize("number", range(len(DEPARTURES)), ids=[call for _, call in DEPARTURES])
def test_a_known_difference_still_differs(calls, number):
    outcome, said = core_calls.judge(calls[number])
    assert (outcome, core_calls.departure(calls[number])) == (
        "known difference",
        DEPARTURES[number][0],
    ), said


def test_every_function_has_a_case_here_or_a_test_of_its_own():
    own_tests = "".join(
        path.read_text("utf-8") for path in Path(__file__).parents[1].glob("core/*.py")
    )
    of_objects = Path(__file__).with_name("test_general.py").read_text("utf-8")
    here = set(re.findall(r"(?:^|\| )~?(?:\d: )?(\w+) \(", TABLE + STATISTICS, re.MULTILINE))
    missing = [
        name
        for name, row in core.FUNCTIONS.items()
        if name not in here
        and not re.search(rf"\b{name}\(", of_objects)
        and f"core.{row.attribute}(" not in own_tests
    ]
    assert not missing


def test_the_names_that_need_the_statistics_package(octave):
    names, code = sorted(core.FUNCTIONS), "known = cellfun (@exist, names);"
    with core_calls.without_packages(octave):
        (without,) = octave.run(code, {"names": names}, ["known"])
    (loaded,) = octave.run(code, {"names": names}, ["known"])
    added = {name for name, a, b in zip(names, without, loaded, strict=True) if b and not a}
    assert added == core.registry.NEEDS_STATISTICS

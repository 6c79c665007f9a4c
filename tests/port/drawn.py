"""A grammar of small programs.

It knows only roughly what fits what, and Octave drops each statement that it refuses. So the programs
that are left also hold the combinations that nobody would think of.
"""
# ruff: noqa: E501

import re

# What each variable starts as: its size, and the numbers that fill it.
WHOLE, FRACTIONS = [-3, -2, -1, 0, 0, 1, 2, 3, 4, 6], [-2.5, -0.75, 0.25, 0.5, 1.5, 3.25]
DATA = {
    "a": (1, 1, [2, 3, 4, 6]), "b": (1, 1, [0.25, 0.5, 1.5, 2.5]), "n": (1, 1, [1, 2, 3]),
    "r": (1, 3, WHOLE), "q": (1, 3, FRACTIONS), "p": (1, 3, [1, 2, 3]),
    "c": (3, 1, WHOLE), "d": (3, 1, FRACTIONS), "o": (3, 1, [1, 2, 3]),
    "A": (3, 3, WHOLE), "B": (3, 3, FRACTIONS), "W": (2, 3, WHOLE),
    "x": (1, 3, WHOLE), "y": (3, 1, FRACTIONS), "w": (3, 3, WHOLE),
}  # fmt: skip
BUILT = {
    "T": "reshape (1:18, 3, 3, 2)", "z": "[]", "K": "{r, B, c}", "t": "'port'",
    "s": "struct ('v', q, 'M', A)", "S": "struct ('v', {r, q})", "u": "1:3", "L": "A > 0",
    "f": "@(x) x .* 2 + b", "g": "@(x) x", "h": "@() r",
}  # fmt: skip
FUNCTIONS = {
    "same": "function y = same (x)\n  y = x;\nend",
    "poke": "function x = poke (x, v)\n  if (nargin < 2)\n    v = 0.5;\n  end\n  x(1) = v;\nend",
    "pair": "function [u, v] = pair (x, y)\n  u = x;\n  if (nargin > 1)\n    v = x + y;\n  else\n    v = u;\n  end\nend",
    "twice": "function [y, k] = twice (x)\n  y = x';\n  k = nargout;\n  if (nargout > 1)\n    y(end) = 9;\n  end\nend",
    "boxed": "function s = boxed (x)\n  s.v = x;\n  s.M = x;\nend",
    "bump": "function s = bump (s)\n  s.v(1) = s.v(1) + 0.5;\nend",
    "total": "function y = total (varargin)\n  y = nargin;\n  for k = 1:numel (varargin)\n    y = y + sum (varargin{k}(:));\n  end\nend",
    "inside": "function y = inside (s)\n  y = s.v;\nend",
    "scaled": "function y = scaled (x)\n  y = x ./ (1 + abs (x)) - sum (x) / numel (x);\nend",
}  # fmt: skip

# `<x>` stands for one of the choices of x, and each `<=>` of a statement for the same variable.
_GRAMMAR = r"""
sv: a ¦ b ¦ n
rv: r ¦ q ¦ p ¦ u
cv: c ¦ d ¦ o
mv: A ¦ B
vv: <rv> ¦ <cv>
xv: x ¦ y ¦ w
any: <rv> ¦ <cv> ¦ <mv> ¦ <xv> ¦ <xv> ¦ <sv> ¦ W ¦ z ¦ L ¦ T
op: + ¦ - ¦ .* ¦ ./ ¦ + ¦ - ¦ .*
cmp: == ¦ != ¦ ~= ¦ > ¦ < ¦ >= ¦ <=
num: 0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ 0.5 ¦ 2.0 ¦ 1e1 ¦ -1.5
each: abs ¦ floor ¦ ceil ¦ round ¦ fix ¦ sign ¦ double ¦ - ¦ - ¦ + ¦ same ¦ f ¦ g ¦ poke ¦ scaled ¦ real
along: sum ¦ sum ¦ prod ¦ mean ¦ max ¦ min ¦ any ¦ all ¦ median ¦ sumsq
keep: sort ¦ cumsum ¦ cumprod ¦ fliplr ¦ flipud
count: numel ¦ length ¦ rows ¦ columns ¦ nnz ¦ isempty ¦ ndims
i: 1 ¦ 2 ¦ 3 ¦ n ¦ n ¦ end ¦ end - 1 ¦ end - n + 1 ¦ p(2) ¦ floor (end / 2) ¦ a / 2 ¦ min (n + 1, end)
j: 1 ¦ 2 ¦ n ¦ end
slice: : ¦ 1:2 ¦ 2:end ¦ 1:n ¦ n:end ¦ 1:end - 1 ¦ 1:n - 1 ¦ end:-1:1 ¦ 1:2:end ¦ n:-1:1 ¦ end - 1:end ¦ end:-1:n ¦ 2:n ¦ 1:end - n ¦ 1:n - 2 ¦ 3:-1:2 ¦ 1:end / 2
I: <slice> ¦ <slice> ¦ p ¦ o ¦ [1 3] ¦ [3; 1] ¦ [n 1] ¦ <vv> > 0 ¦ find (<vv> > 0) ¦ [] ¦ u ¦ [1 end] ¦ !(<vv> > 1)
sub: <i> ¦ <I> ¦ :
subs: <i> ¦ <I> ¦ <sub>, <sub> ¦ <sub>, <sub> ¦ <=> > 0 ¦ :, :, <j>
test: <s> <cmp> <s> ¦ <s> <cmp> <s> ¦ <s> ¦ <x> ¦ <x> > 0 ¦ (<test>) && (<test>) ¦ (<test>) || (<test>) ¦ (<test>) | (<test>) ¦ (<test>) & (<test>) ¦ !(<test>) ¦ isempty (<x>) ¦ any (<v> > 1) ¦ isequal (<x>, <x>) ¦ strcmp (t, 'port') ¦ t(1) == 'p'
s: <sv> ¦ <num> ¦ <sv> ¦ (<s> <op> <s>) ¦ (<s> * <s>) ¦ (<s> / <s>) ¦ <vv>(<i>) ¦ <mv>(<i>, <i>) ¦ <mv>(<i>) ¦ <along> (<v>) ¦ <count> (<x>) ¦ size (<x>, <dim>) ¦ <each>(<s>) ¦ (<r> * <c>) ¦ (<test>) ¦ mod (<s>, <divisor>) ¦ rem (<s>, 2) ¦ (<s>) ^ <power> ¦ max (<s>, <s>) ¦ min (<s>, <s>) ¦ total (<x>, <x>) ¦ T(<i>, <i>, <j>) ¦ s.v(<i>) ¦ K{<j>}(<i>) ¦ dot (<v>, <v>) ¦ true ¦ trace (<m>) ¦ xor (<s>, <s>)
divisor: 2 ¦ -3 ¦ 0.5 ¦ (1 + abs (<s>))
dim: 1 ¦ 2
power: 2 ¦ 3 ¦ -1 ¦ n ¦ 0 ¦ (n - 2)
r: <rv> ¦ <rv> ¦ (<r> <op> <r>) ¦ (<r> <op> <s>) ¦ (<s> * <r>) ¦ <c>' ¦ <mv>(<i>, :) ¦ <along> (<m>) ¦ (<r> * <m>) ¦ [<s>, <s>, <s>] ¦ (1:3) ¦ (n:n + 2) ¦ <each>(<r>) ¦ <keep> (<r>) ¦ (<r> <cmp> <s>) ¦ s.v ¦ K{1} ¦ S(<j>).v ¦ h () ¦ zeros (1, 3) ¦ <rv>(p) ¦ <rv>(o) ¦ inside (s) ¦ [<rv>(2:end), <s>] ¦ [0:0.5:1] ¦ linspace (0, <s>, 3)
c: <cv> ¦ <cv> ¦ (<c> <op> <c>) ¦ (<s> <op> <c>) ¦ (<c> / <s>) ¦ <r>' ¦ <mv>(:, <i>) ¦ sum (<m>, 2) ¦ max (<m>, [], 2) ¦ (<m> * <c>) ¦ [<s>; <s>; <s>] ¦ <each>(<c>) ¦ <keep> (<c>) ¦ (<c> <cmp> <c>) ¦ K{3} ¦ ones (3, 1) ¦ <vv>(:) ¦ diag (<m>) ¦ <cv>(p) ¦ [<s>; <cv>(1:2)] ¦ mean (<m>, 2)
v: <r> ¦ <c>
m: <mv> ¦ <mv> ¦ (<m> <op> <m>) ¦ (<m> <op> <v>) ¦ (<c> <op> <r>) ¦ (<r> <cmp> <c>) ¦ (<c> * <r>) ¦ (<m> * <m>) ¦ <m>' ¦ [<r>; <r>; <r>] ¦ [<c>, <c>, <c>] ¦ [W; <r>] ¦ <each>(<m>) ¦ <keep> (<m>) ¦ L ¦ s.M ¦ K{2} ¦ T(:, :, <j>) ¦ <mv>(p, :) ¦ <mv>(p, o) ¦ zeros (3) ¦ repmat (<r>, 3, 1) ¦ repmat (<c>, 1, 3) ¦ triu (<m>) ¦ <vv>([1 2 3; 3 1 2; 2 2 1]) ¦ <m> ^ 2
x: <any> ¦ <any> ¦ <s> ¦ <r> ¦ <c> ¦ <m> ¦ <part> ¦ <part> ¦ <part> ¦ (<x> <op> <x>) ¦ (<x> <op> <x>) ¦ (<x> <cmp> <x>) ¦ (<x> * <x>) ¦ <x>' ¦ <each>(<x>) ¦ <along> (<x>) ¦ <keep> (<x>) ¦ [<x>, <x>] ¦ [<x>; <x>] ¦ <other> ¦ <other> ¦ <other>
part: <any>(<i>) ¦ <any>(<I>) ¦ <any>(<sub>, <sub>) ¦ <mv>(<sub>, <sub>) ¦ <vv>(<I>) ¦ <mv>(<m> > 0) ¦ T(<sub>, <sub>, <sub>) ¦ t(<I>) ¦ <any>(:) ¦ <mv>(:, 1:n) ¦ <mv>(1:n, :) ¦ <mv>(<c> > 0, :)
other: (<x> & <x>) ¦ (<x> | <x>) ¦ (!<x>) ¦ (<x>) .^ <power> ¦ 2 .^ <vv> ¦ size (<x>) ¦ find (<x>) ¦ unique (<x>) ¦ diff (<x>) ¦ zeros (size (<x>)) ¦ ones (n, <dim>) ¦ zeros (n - 1, 3) ¦ ones (<dim>, n) ¦ ones (n) ¦ (1:<s>) ¦ (<s>:-1:1) ¦ (<s>:<divisor>:<s>) ¦ reshape (<x>, [], <dim>) ¦ reshape (<x>, 1, []) ¦ reshape (<x>, 3, n) ¦ repmat (<x>, n, <dim>) ¦ sum (<x>, <dim>) ¦ mean (<x>, <dim>) ¦ min (<x>, [], <dim>) ¦ max (<x>, <x>) ¦ mod (<x>, <divisor>) ¦ ismember (<x>, <x>) ¦ setdiff (<x>, <x>) ¦ circshift (<x>, n) ¦ kron (<x>, <x>) ¦ diag (<v>) ¦ logical (<x>) ¦ int8 (<x> * 40) ¦ uint8 (<x>) ¦ cumsum (<x>, 2) ¦ any (<x>, 2) ¦ true (1, n) ¦ polyval (<v>, <x>) ¦ [S.v] ¦ cellfun (@numel, K) ¦ arrayfun (f, <x>) ¦ isnan (<x>) ¦ bsxfun (@minus, <x>, <x>) ¦ numel (t) ¦ (t == 'o')
view: <any> ¦ <any>' ¦ <any>(:) ¦ <part> ¦ same (<any>) ¦ g (<any>) ¦ s.v ¦ s.M ¦ K{<j>} ¦ S(<j>).v ¦ h () ¦ inside (s) ¦ reshape (<any>, 1, []) ¦ double (<any>) ¦ [<any>] ¦ fliplr (<any>) ¦ diag (<mv>) ¦ pair (<any>) ¦ twice (<any>) ¦ feval (g, <any>) ¦ getfield (s, 'v')
update: = ¦ = ¦ = ¦ += ¦ -= ¦ *= ¦ /=
change: <=>(<i>) <update> <s> ¦ <=>(<i>) <update> <s> ¦ <=>(<subs>) <update> <s> ¦ <=>(<subs>) = <x> ¦ <=>(<i>, :) = <v> ¦ <=>(:, <i>) = <v> ¦ <=>(<i>, :) += <r> ¦ <=>(:, <i>) -= <c> ¦ <=>(:) = <v> ¦ <=>(<I>) = <=>(<I>) ¦ <=>(1:2, 1:2) = <mv>(2:3, 1:2) ¦ <=> <update> <s> ¦ <=> += <x> ¦ <=>++ ¦ <grow> ¦ <grow> ¦ <delete>
grow: <=>(end + 1) = <s> ¦ <=> = [<=>, <s>] ¦ <=> = [<=>; <s>] ¦ <=> = [<=>; <r>] ¦ <=> = [<=>, <c>] ¦ <=>(end + 1, :) = <r> ¦ <=>(:, end + 1) = <c> ¦ <=>(n + 2) = <s> ¦ <=>(a, n) = <s> ¦ <=>(end + 1, 1) = <s> ¦ <=> = [<s>, <=>] ¦ <=>(end + 1:end + 2) = <s> ¦ <=>(n) = <s>
delete: <=>(<i>) = [] ¦ if (isvector (<=>)) <=>(<I>) = []; end ¦ <=>(<sub>, :) = [] ¦ <=>(:, <sub>) = [] ¦ if (isvector (<=>)) <=>(<=> < 0) = []; end
store: s.v = <view> ¦ s.M = <view> ¦ s.v(<i>) <update> <s> ¦ s.M(<sub>, <sub>) = <s> ¦ K{<j>} = <view> ¦ K{end + 1} = <view> ¦ K{<j>}(<i>) <update> <s> ¦ K(<j>) = [] ¦ K = {<view>, <view>, <view>} ¦ K = {<view>; <view>; <view>} ¦ K = [K, {<view>}] ¦ K(:) = {<view>} ¦ J = K ¦ J = K(1:2) ¦ J{<j>}(<i>) = <s> ¦ J{<j>} = <x> ¦ e = s ¦ e.v(<i>) = <s> ¦ e.v = <x> ¦ e = bump (s) ¦ s = bump (s) ¦ s = boxed (<view>) ¦ s = S(<j>) ¦ S(<j>).v = <view> ¦ S(<j>).v(<i>) = <s> ¦ S(end + 1).v = <view> ¦ S(<j>) = S(<j>) ¦ R = S ¦ R(<j>).v(<i>) = <s> ¦ s.in = s ¦ s.in.v(<i>) = <s> ¦ s.K = K ¦ s.K{<j>}(<i>) = <s> ¦ h = @() <view> ¦ f = @(x) x + <any>(1) ¦ s.v(end + 1) = <s> ¦ s = setfield (s, 'v', <view>) ¦ t(<i>) = 'x' ¦ t = [t, num2str(<s>)] ¦ t = sprintf ('%d', <s>)
outputs: [<xv>, <=>] = pair (<view>) ¦ [<=>, <xv>] = pair (<x>, <x>) ¦ [<xv>, k] = twice (<view>) ¦ [~, <=>] = pair (<view>) ¦ [<xv>, k] = max (<x>) ¦ [~, k] = min (<x>, [], <dim>) ¦ [<xv>, k] = sort (<x>) ¦ [k, <xv>] = size (<x>) ¦ [x, y] = deal (<view>, <view>) ¦ [x, y] = deal (<view>) ¦ [x, y] = find (<x>) ¦ [x, y] = meshgrid (<v>, <v>) ¦ [x, y] = K{1:2} ¦ [s.v, <=>(1)] = deal (<view>, <s>)
format: %d ¦ %d ¦ %g ¦ %5.2f ¦ %3d ¦ %-4d ¦ %e ¦ %i ¦ %+d ¦ %03d ¦ %f
print: printf ('<format> <format>\n', <s>, <s>); ¦ fprintf ("<format>|", <x>); ¦ printf ('%s=<format>\n', t, <s>); ¦ disp (<s>); ¦ disp (<x>); ¦ <any> ¦ <xv> = <x> ¦ <x> ¦ disp (['is ', num2str(<s>)]); ¦ disp (size (<any>)); ¦ printf ('%d\n', <test>);
simple: <xv> = <x>; ¦ <xv> = <x>; ¦ <xv> = <view>; ¦ <xv> = <view>; ¦ <change>; ¦ <change>; ¦ <change>; ¦ <store>; ¦ <store>; ¦ <outputs>; ¦ <print> ¦ <sv> = min (<s>, 9); ¦ <rv> = <r>; ¦ <cv> = <c>; ¦ <mv> = <m>;
body: <simple> ¦ <simple>↵<simple> ¦ <simple>↵<block>
turn: <body> ¦ <body>↵if (<test>) <leave>; end↵<simple> ¦ <=>(m) = <s>; ¦ <grow>; ¦ <=>(m, :) = <r>; ¦ <=>(:, m) = <c>; ¦ n = min (m, 9);↵<body> ¦ <xv> = <=>;↵<change>; ¦ K{m} = <=>;↵<change>; ¦ <=> += m;
fill: <=>(m) = <s>; ¦ <=>(m, :) = <v>; ¦ <=>(:, m) = <v>; ¦ <=>(m + 1) = <s>; ¦ <=>(m, 1) = <s>;↵<=>(m, 2) = <s>; ¦ <grow>; ¦ if (<test>)↵<fill>↵end ¦ if (<test>) <leave>; end↵<fill> ¦ <fill>↵<simple>
look: <simple> ¦ disp (size (<=>)); ¦ <xv> = <=>(<sub>, <sub>); ¦ <sv> = min (<=>(m), 9); ¦ <xv> = <along> (<=>); ¦ <change>; ¦ printf ('%g', <=>(end)); ¦ h = @() <=>;
leave: break ¦ continue
over: 1:3 ¦ 1:n ¦ 1:n ¦ n:-1:1 ¦ 2:n ¦ p ¦ [1 3] ¦ 1:numel (<any>) ¦ <any> ¦ <x> ¦ 1:<sv> ¦ 0:0.5:1 ¦ 1:a / 2
block: for m = <over>↵<turn>↵end ¦ for m = <over>↵<turn>↵end ¦ <=> = [];↵for m = <over>↵<grow>;↵end ¦ <=> = [];↵for m = <over>↵<fill>↵end ¦ <=> = [];↵for m = 1:<sv>↵<fill>↵<look>↵end↵<look> ¦ <=> = [];↵for m = 1:<sv>↵for k = 1:<sv>↵<=>(m, k) = <s>;↵<look>↵end↵end ¦ clear <=>↵for m = 1:<sv>↵<fill>↵end ¦ if (<test>)↵<body>↵end ¦ if (<test>)↵<body>↵elseif (<test>)↵<body>↵else↵<body>↵end ¦ switch (<s>)↵case 1↵<body>↵case {2, 3}↵<body>↵otherwise↵<body>↵end ¦ while (++)↵m = <#>;↵<turn>↵end
loose: x ¦ x ¦ x' ¦ x(<i>) ¦ x(<I>) ¦ x(<sub>, <sub>) ¦ (<loose> <op> <loose>) ¦ (<loose> <op> <s>) ¦ (<loose> <op> <v>) ¦ <each>(<loose>) ¦ <along> (<loose>) ¦ <keep> (<loose>) ¦ (x' * x) ¦ (x * x') ¦ [<loose>, x] ¦ [x; <loose>] ¦ <count> (x) ¦ zeros (size (x)) ¦ (x <cmp> <s>) ¦ sum (x, <dim>) ¦ size (x, <dim>) ¦ find (x) ¦ x(:) ¦ repmat (x, 1, 2) ¦ max (x, 0) ¦ x(x > 0)
use: y = <loose>; ¦ y = <loose>;↵w = y;↵y(<i>) = <s>; ¦ disp (<loose>); ¦ x(<i>) <update> <s>;↵<use> ¦ [y, k] = max (<loose>); ¦ K{end + 1} = <loose>; ¦ if (<loose> > 0)↵<use>↵end ¦ x = <loose>;↵<use> ¦ s.v = <loose>;↵<use> ¦ for k = x↵y = k + 1;↵end
varied: for m = 1:3↵x = K{m};↵<use>↵end ¦ for m = 1:3↵x = <mv>(1:m, :);↵<use>↵end ¦ for m = 1:3↵x = <mv>(:, 1:m);↵<use>↵end ¦ for m = 0:2↵x = <vv>(1:m);↵<use>↵end ¦ for m = {<x>, <x>}↵x = m{1};↵<use>↵end ¦ for m = 1:2↵<use>↵x = <loose>;↵end ¦ v = @(x) <loose>;↵y = v (<x>);↵w = v (<x>);
work: <use> ¦ <use> ¦ <simple> ¦ <simple>↵<use> ¦ <block> ¦ <store>;↵<store>; ¦ y = x;↵<change>;
statement: <varied> ¦ <store>;↵<store>;↵<store>; ¦ <simple> ¦ <simple> ¦ <simple> ¦ <block> ¦ <=> = <view>;↵<change>; ¦ <xv> = <=>;↵<change>;
"""
_GRAMMAR = _GRAMMAR.replace(
    "while (++)↵m = <#>;", "<#> = 0;↵while (<#> < n && (<test>))↵<#>++;↵m = <#>;"
)
RULES = {
    name: choices.replace("↵", "\n").split(" ¦ ")
    for name, choices in (line.split(": ", 1) for line in _GRAMMAR.strip().splitlines())
}
_PLACE = re.compile(r"<(\w+|=|#)>")
_CHANGED = [*"xywxywrqucdABAWz", "T", "L"]
_RECURSIVE = ("s", "r", "c", "m", "x", "test", "body", "loose", "use", "fill")


class _Writer:
    """Writes one program. It has only some of the choices, so that those few meet often."""

    def __init__(self, random):
        self.random, share = random, random.choice([0.15, 0.3, 1])
        self.rules = {
            name: [x for x in choices if random.random() < share] or [random.choice(choices)]
            for name, choices in RULES.items()
        }
        self.changed = random.sample(_CHANGED, 3)
        self.rules["any"] = [*self.rules["any"], *self.changed]

    def expanded(self, text, depth, subject):
        def choose(found):
            if found[1] in "=#":
                return subject if found[1] == "=" else f"turns{depth}"
            choices, is_deeper = self.rules[found[1]], found[1] in _RECURSIVE
            if is_deeper and self.random.randrange(5) < depth:
                choices = RULES[found[1]][:2]  # which lead to nothing deeper
            return self.expanded(self.random.choice(choices), depth + is_deeper, subject)

        return _PLACE.sub(choose, text)

    def statement(self):
        return self.expanded("<statement>", 0, self.random.choice(self.changed))

    def function(self):
        """A function that is given all that it uses, and two calls of it."""
        body = self.expanded("<work>", 1, self.random.choice("xxy"))
        used = set(re.findall(r"\w+", body)) | {"y"}
        rest = ", ".join(name for name in (DATA | BUILT) if name in used and name != "x")
        calls = f"[x, y] = own (<view>, {rest});\n<change>;\nw = own (<x>, {rest});"
        return f"function [y, x] = own (x, {rest})\n{body}\nend\n{self.expanded(calls, 1, 'y')}"

    def literal(self, rows, columns, numbers):
        lines = [" ".join(map(str, self.random.choices(numbers, k=columns))) for _ in range(rows)]
        return f"[{'; '.join(lines)}]" if rows * columns > 1 else lines[0]


def program(random, length=12):
    """Statements, and two sets of values for the variables that they start from."""
    writer = _Writer(random)
    statements = [writer.statement() for _ in range(length)]
    statements.insert(random.randrange(length), writer.function())
    starts = [{name: writer.literal(*how) for name, how in DATA.items()} for _ in range(2)]
    return statements, starts


def opening(statements, start):
    """The functions and the starting values that some statements need."""
    needed = set(re.findall(r"\w+", " ".join(statements)))
    needed |= {word for name in needed & BUILT.keys() for word in re.findall(r"\w+", BUILT[name])}
    functions = [text for name, text in FUNCTIONS.items() if name in needed]
    given = [f"{name} = {text};" for name, text in (start | BUILT).items() if name in needed]
    return functions, given

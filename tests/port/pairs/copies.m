% A copy is made only where something is later changed in place.
1;

function v = without_first (v)
  v(1) = 0;
end

a = [1 2 3];
alias = a;
edited = a;
edited(2) = 0.5;

M = [1 2; 3 4];
top = M(1, :);
M(1, 1) = 9;

trimmed = without_first (a);

% A handle keeps the value that a variable had when the handle was made.
scale = 2;
scaled = @(x) scale * x;
scale = 10;
six = scaled (3);

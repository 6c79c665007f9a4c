% Subscripts count from 1, and lose 1 where they index.
A = [1 2 3; 4 5 6; 7 8 10];
x = [10; 20; 30; 40];
k = 2;
corner = A(end, end);
row = A(k, :);
column = A(:, k + 1);
block = A(1:2, 2:end);
picked = A([1 3], [3 1]);
middle = x(2:end-1);
reversed = x(end:-1:1);
large = x(x > 15);

% One subscript, or a mask, goes down the columns.
fourth = A(4);
stacked = A(:);
even = A(mod (A, 2) == 0);

A(k, :) = [];
A(A > 5) = 0;
x([1 4]) = x([4 1]);

% A column is 1-D, and gets its second dimension back where it meets a matrix.
W = [0.5 -1 2; 1.5 0.25 -0.5];
X = [1 2; 3 4; 5 6];
b = [0.1; 0.2];
x = X(:, 1);
h = tanh (W * x + b);
H = tanh (W * X + b);
inner = x' * x;
outer = h * x';
centred = X - mean (X);
shares = X ./ sum (X, 2);
design = [ones(size (X, 1), 1), X];
longer = [1; x];
[count, width] = size (design);
[best, where] = max (H, [], 2);

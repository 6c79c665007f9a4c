1;

function [cost, slope] = squared_error (w, X, y, lambda)
  % The mean squared error with a penalty, and its gradient.

  if nargin < 4
    lambda = 0;
  end
  residual = X * w - y;
  cost = mean (residual .^ 2) + lambda * w' * w;
  slope = 2 * X' * residual / numel (y) + 2 * lambda * w;
end

X = [1 0; 1 1; 1 2];
y = [1; 3; 5];
w = zeros (2, 1);
for step = 1:50
  [~, slope] = squared_error (w, X, y, 0.01);
  w = w - 0.1 * slope;
end
final = squared_error (w, X, y);

% Names that Python or the port needs get an underscore.
np = numel (w);
len = 2 * np;
sum = len + 1;

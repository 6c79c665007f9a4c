% An array that a loop fills is made at its full size.
n = 4;
for i = 1:n
  for j = 1:3
    products(i, j) = i * j;
  end
  halves(i) = i / 2;
end

% One whose length is not known is a list until the loop ends.
path = [8; 6];
lengths = [];
k = 1;
while norm (path(:, k)) > 1
  lengths(end+1) = norm (path(:, k));
  path(:, k + 1) = path(:, k) / 2;
  k += 1;
end
longest = max (lengths);

rng (1);
X = [0 0; 0 1; 1 0; 1 1];  y = [0; 1; 1; 0];
sigmoid = @(z) 1 ./ (1 + exp (-z));
W1 = randn (2, 4);  w2 = randn (4, 1);  loss = [];
for epoch = 1:2000
  idx = randperm (4);            % shuffle
  H = sigmoid (X(idx,:) * W1);
  p = sigmoid (H * w2);
  d = p - y(idx);
  W1 -= 0.5 * X(idx,:)' * ((d * w2') .* H .* (1 - H));
  w2 -= 0.5 * H' * d;
  loss(end+1) = mean (d .^ 2);
end
[best, k] = min (loss);
printf ("best %.6f at epoch %d\n", best, k);

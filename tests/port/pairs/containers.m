net.sizes = [2 3 1];
net.rate = 0.5;
layers = {eye(2), [1 2; 3 4]};
layers{end+1} = [5 6];
before = layers;
layers{2}(1, 1) = 0;
net.rate = net.rate / 2;
for k = 1:numel (layers)
  printf ("layer %d sums to %g\n", k, sum (layers{k}(:)));
end

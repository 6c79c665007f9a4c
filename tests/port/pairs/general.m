% What the run does not reach stays general, and so does what NumPy would do otherwise.
scores = [3 NaN 7];
best = max (scores);
pixel = uint8 (200) + 100;
rounded = round (2.5);
if best > 10
  scores = scores / norm (scores);
end

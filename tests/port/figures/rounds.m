% One call both replaces a plot and adds to one, so hold must stay.
for pass = 1:2
  for k = 1:3
    plot ([0 k], [pass 0]);
    hold on;
  end
  stem ([1 2], [2 1], 'r');
  hold off;
end
title ('last');

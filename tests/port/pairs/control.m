%% Branches
total = 0;
for k = 10:-2:1
  if k > 6 && total < 100  % the large ones count twice
    total += 2 * k;
  elseif k == 4
    continue
  else
    total += k;
  end
end

%% Switch
for k = [1 3]
  switch k
    case 1
      disp ("one");
    case {2, 3}
      disp ("a few");
    otherwise
      disp ("many");
  end
end

%% A loop that tests last
steps = 0;
do
  steps++;
until steps ^ 2 > total

## Lesson 6: networks saved by MATLAB.
## Octave cannot open a Learner export, so this half loads its network as the
## Python half's savemodel writes it.
pkg load statistics
data = fullfile (fileparts (mfilename ("fullpath")), "data");

Mdl = loadmodel (fullfile (data, "iris_carried.mat"));
printf ("%s with %d hidden neurons\n", class (Mdl), Mdl.LayerSizes);
printf ("predictors: %s\n", strjoin (Mdl.PredictorNames, ", "));

## The export's predictFcn would drop the first column.
flowers = [5.0, 3.4, 1.5, 0.2;
           6.0, 2.8, 4.9, 1.6;
           7.1, 3.0, 6.0, 2.2];
[labels, scores] = predict (Mdl, flowers(:, 2:4));
for i = 1:rows (flowers)
  printf ("flower %d: %-10s with score %.17g\n", i, labels{i}, max (scores(i, :)));
endfor

## Octave loads a shallow network as a plain struct, with a warning, and has no sim.
## This is what net (x) does, with a column for each observation.
state = warning ("off", "all");
net = struct (load (fullfile (data, "cars_net.mat")).net);
warning (state);
in = net.inputs{1}.processSettings{1};
out = net.outputs{end}.processSettings{1};

x = [2000, 3000, 4500;
       70,  110,  200];
hidden = tanh (net.IW{1} * ((x - in.xoffset) .* in.gain + in.ymin) + net.b{1});
mpg = (net.LW{2, 1} * hidden + net.b{2} - out.ymin) ./ out.gain + out.xoffset;
printf ("%d lb and %d hp: %.8f mpg\n", [x; mpg]);

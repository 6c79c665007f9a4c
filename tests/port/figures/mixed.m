% Calls that stay Octave's, among plain ones.
x = 1:4;
[A, B] = meshgrid (-2:2, 0:3);

figure (2);
plot (x, 'r'); hold on;
area (x, x / 2);
h = plot (x, -x);
set (h, 'LineWidth', 3);
limits = ylim;
plot ([2 2], limits, 'k');
contour (A, B, A .* B, [1 1]);
legend ('line', 'area', 'down');

figure;
xlabel ('lost'); plot (x);
errorbar (x, x, x / 9);
[counts, centres] = hist (x, 2);

figure (3);
plot (x); hold on; grid on;
plot3 (x, x, x);

figure (4);
subplot (1, 2, 1); imagesc (A); colorbar;
plot (x, x);
subplot (1, 2, 2); mesh (A, B, A); bar ([1 2; 3 4]);

figure (5);
plotyy (x, x, x, -x); title ('two');
if (numel (x) > 9)
  hold on;
  plot (x, 2 * x);
end

figure (6);
left = subplot (1, 2, 1); subplot (1, 2, 2); plot (x);
plot (left, 7, 'o');

% Every statement that draws here has a plain form.
close all;
x = linspace (0, 6, 13);
y = sin (x)';
W = [x; x .^ 2 / 6];
[A, B] = meshgrid (-2:2, 0:3);
Z = A .* B;
styles = {'ro', 'bs'};
names = {'first', 'second'};

figure (1);
plot (x, y, 'k+', 'LineWidth', 2, 'MarkerSize', 7); hold on;
plot (x, W);
plot (y, '-ob', x, y, 'g--');
for k = 1:2
  plot (k, k / 2, styles{k});
  text (k, k, names{k});
end
line ([0 1], [2 3]);
hold off;
title (sprintf ('%d points', numel (x)));
xlabel ('\theta_0'); ylabel ('cost in $', 'FontSize', 12);
legend ('a', 'b_1', 'Location', 'NorthWest');
axis ([0 14 -2 7]); grid on; box on;

figure (2);
subplot (2, 3, 1); semilogy (x + 1, 'r;rise;'); legend show;
subplot (2, 3, 2); bar ([3 1 2]);
set (gca, 'XTick', 1:3, 'XTickLabel', {'p', 'q', 'r'}, 'FontSize', 8);
subplot (2, 3, 3); hist (y, 4);
subplot (2, 3, 4); scatter (x, y, 20, x, 'filled'); colorbar;
subplot (2, 3, 5:6); stairs (x, y); xlim ([0 max(x)]); yline (0.5, ':');
subplot (2, 3, 1); ylabel ('back again');
sgtitle ('Five plots');

figure (3);
for epoch = 1:3
  plot (x, epoch * y);
  title (['epoch ' num2str(epoch)]);
  drawnow;
end

figure (4);
imagesc (Z); colorbar; axis equal;
contour (A, B, Z, [1 1], 'r', 'LineWidth', 2); hold on;
scatter (A(:), B(:), 40, 'k');

figure (5);
plot (x);
surf (-2:2, 0:3, Z); hold on;
plot3 (0, 0, 5, 'r*');
zlabel ('height'); view (20, 40);

figure (6);
colormap (gray);
imagesc (Z, [-1 1]); axis image off;

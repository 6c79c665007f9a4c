name = 'iris';
count = 150;
error_rate = 2 / 75;
printf ("%s: %d rows, %.2f%% wrong\n", name, count, 100 * error_rate);
disp (['It''s ', upper(name), ' with ', num2str(count), ' rows']);
label = sprintf ('{%-6s|%5.1f}', name, pi);

% Octave repeats a template, and has its own way to show a value.
fprintf ('%d and %d\n', [1 2; 3 4]);
error_rate

% What a skipped drawing call gives back, so that the script can go on.
% Handles are the number `handle`, and `unknown` is added to all that is read from a figure.
function out = octcompat_drawn (name, count, args, handle, unknown)
  switch (name)
    case {"xlim", "ylim", "zlim", "caxis", "clim", "xticks", "yticks", "zticks", "view"}
      result = [0, 1] + unknown;
    case {"axis", "get"}
      result = [0, 1, 0, 1] + unknown;
      if (strcmp (name, "get") && numel (args) > 1 && ischar (args{2}))
        if (regexpi (args{2}, '^[xyzc]lim$'))
          result = result(1:2);
        elseif (regexpi (args{2}, 'colou?r(order|map)'))
          result = zeros (256, 3) + unknown;
        end
      end
    case {"colormap", "parula"}
      result = zeros (256, 3) + unknown;
    case {"ishandle", "ishghandle", "isgraphics", "isfigure", "isaxes", "isvalid"}
      result = true;
    case {"ishold", "waitforbuttonpress"}
      result = false;
    case {"gscatter", "boxplot", "pie", "plotyy", "plotmatrix", "findobj", "findall", "histfit"}
      result = handle(ones (100, 1));
    case {"plot", "semilogx", "semilogy", "loglog", "bar", "barh", "area", "stairs", "stem"}
      is_option = [false, cellfun("ischar", args) & cellfun("numel", args) > 4](1:end-1);
      data = args(cellfun ("isnumeric", args) & cellfun ("numel", args) > 1 & ! is_option);
      result = handle(ones (merge (numel (data) > 2 || ! all (cellfun (@isvector, data)), 100, 1), 1));
    otherwise
      result = handle;
  end
  out = {result}(ones (1, count));
end

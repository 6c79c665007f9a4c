% Record a call of load or save, which reach into their caller's workspace.
% The stand-in makes the real call; this logs the variables that the file holds.
function out = octcompat_file_call (action, args)
  persistent pending = {};
  out = pending;
  if (strcmp (action, "hold"))
    pending = args;
  elseif (strcmp (action, "load"))
    out = octcompat_recorder ("call", "load", @(varargin) builtin ("load", varargin{:}), 1, args);
  elseif (strcmp (action, "save") && octcompat_recorder ("watching"))
    texts = args(! strncmp (args, "-", 1));
    if (! isempty (texts) && isfile (texts{1}))
      try
        octcompat_recorder ("call", "save", @(varargin) builtin ("load", texts{1}), 1, args);
      end_try_catch
    endif
  endif
endfunction

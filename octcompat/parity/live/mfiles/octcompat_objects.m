% The objects that Python holds pointers to.
function out = octcompat_objects (action, argument)
  persistent objects = {};
  mlock ();
  if (strcmp (action, "keep"))
    objects{end+1} = argument;
    out = numel (objects);
  else
    out = objects{argument};
  endif
endfunction

% Call action, and return what it printed and the error that it raised, if any.
% evalc would miss what compiled functions such as fcnntrain write, so this redirects the descriptor.
function [printed, failure] = octcompat_capture (action, file)
  failure = [];
  fflush (stdout);
  sink = fopen (file, "w");
  dup2 (sink, stdout);
  fclose (sink);
  unwind_protect
    try
      action ();
    catch failure
    end_try_catch
  unwind_protect_cleanup
    fflush (stdout);
    dup2 (stderr, stdout);  % the same terminal; a saved copy would not outlive "fclose all"
  end_unwind_protect
  printed = fileread (file);
endfunction

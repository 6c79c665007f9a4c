% Run a script in an empty base workspace with the recorder on, and log where it fails, if it does.
function octcompat_run_script (script)
  evalin ("base", "clear -variables");
  printed = octcompat_recorder ("setup").printed;
  octcompat_recorder ("start");
  [~, failure] = octcompat_capture (@() source (script, "base"), printed);
  octcompat_recorder ("stop");
  if (! isempty (failure))
    place = struct ("file", script, "line", 0);
    own = failure.stack(strcmp ({failure.stack.file}, script));
    if (! isempty (own))
      place = own(1);
    endif
    octcompat_recorder ("note", "failed", "file", place.file, "line", place.line,
                        "message", failure.message);
  endif
endfunction

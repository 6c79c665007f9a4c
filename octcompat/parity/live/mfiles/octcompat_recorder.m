% Log the calls that a script makes. The stand-ins written by shadows.py come here.
%
% Each call adds two lines of JSON to the log, one before it and one after, so that a crash
% loses nothing. The state is persistent and locked, because scripts begin with "clear all".
function out = octcompat_recorder (action, varargin)
  persistent setup = [];
  persistent busy = true;
  persistent callbacks = {};
  persistent counts = struct ();
  mlock ();
  out = [];
  switch (action)
    case "watching"
      out = ! (busy || isempty (script_frame (setup)));
    case "call"  % name, the real function or a method's name, nargout, arguments
      [name, original, wanted, args] = varargin{:};
      frame = [];
      if (! busy)
        frame = script_frame (setup);
      endif
      if (! isempty (frame) && isfield (setup.limits, name))
        limit = setup.limits.(name);
        place = sprintf ("%s:%d:%s", frame.file, frame.line, name);
        if (! isfield (counts, place))
          counts.(place) = 0;
        endif
        if (++counts.(place) == limit + 1)
          append (setup, struct ("event", "limit", "file", frame.file, "line", frame.line,
                                 "name", name));
        endif
        if (counts.(place) > limit)
          frame = [];
        endif
      endif
      if (isempty (frame))
        out = invoke (original, wanted, args);
        return;
      endif
      busy = true;
      callbacks = {};
      unwind_protect
        out = logged_call (setup, frame, name, original, wanted, args);
      unwind_protect_cleanup
        busy = false;
      end_unwind_protect
    case "apply"  % a function handle of the script's, and its arguments
      out = varargin{1} (varargin{2:end});
      callbacks{end+1} = struct ("args", {varargin(2:end)}, "result", {out});
    case "attempt"  % the same for crossval, whose handles may fail, and may draw
      callbacks{end+1} = struct ("args", {varargin(2:end)}, "failed", true);
      out = varargin{1} (varargin{2:end});
      callbacks{end} = struct ("args", {varargin(2:end)}, "result", {out},
                               "state", octcompat_random_state ());
    case "transform"  % a model's transform, its name and its argument
      if (strcmp (func2str (varargin{1}), varargin{2}))
        out = octcompat_recorder ("apply", varargin{[1, 3]});
      else
        out = varargin{1} (varargin{3});
      endif
    case "callbacks"
      out = callbacks;
    case "note"
      append (setup, struct ("event", varargin{:}));
    case "figure"
      if (! busy)
        append (setup, struct ("event", "figures"));
      endif
    case "setup"
      out = setup;
    case "prepare"
      setup = varargin{1};
    case "start"
      [busy, counts] = deal (false, struct ());
    case "stop"
      busy = true;
  endswitch
endfunction

function out = invoke (original, wanted, args)
  out = {};
  if (strncmp (original, "set.", 4))
    args{1}.(original(5:end)) = args{2};
    out = args(1);
  elseif (wanted > 0)
    [out{1:wanted}] = feval (original, args{:});
  else
    feval (original, args{:});
    if (exist ("ans", "var"))
      out = {ans};
    endif
  endif
endfunction

% The place in the script's own code that made this call; empty if a library made it.
function frame = script_frame (setup)
  for frame = dbstack (2).'
    if (strncmp (frame.file, setup.folder, numel (setup.folder)) || isempty (frame.file)
        || any (strcmp (frame.name, {"nthargout", "fail", "octcompat_file_call"})))
      continue;
    endif
    if (! startsWith (frame.file, setup.libraries))
      return;
    endif
    break;
  endfor
  frame = [];
endfunction

function out = logged_call (setup, frame, name, original, wanted, args)
  [old_warning, old_id] = lastwarn ();
  [given, left_out] = octcompat_plain_call (name, args);
  call = struct ("event", "call", "name", name, "file", frame.file, "line", frame.line,
                 "nargout", wanted, "args", {args}, "left_out", {left_out},
                 "state", octcompat_random_state (),
                 "content", file_content (name, args, {"load", "loadmodel", "readtable"}));
  append (setup, call, "identity");
  if (any (strcmp (name, {"loss", "resubLoss", "kfoldLoss", "kfoldfun", "crossval"})))
    action = merge (strcmp (name, "crossval"), "attempt", "apply");
    for i = find (cellfun ("isclass", given, "function_handle"))
      handle = given{i};
      given{i} = @(varargin) octcompat_recorder (action, handle, varargin{:});
    endfor
  endif

  [out, failure] = deal ({}, []);
  fflush (stdout);
  printed_from = stat (setup.printed).size;
  lastwarn ("");
  started = tic ();
  shown = evalc ("try, out = invoke (original, wanted, given); catch failure, end");
  seconds = toc (started);
  [new_warning, new_id] = lastwarn ();
  fflush (stdout);
  span = [printed_from, stat(setup.printed).size];
  puts (shown);

  result = struct ("event", "result", "outputs", {out}, "error", [], "shown", shown, "span", span,
                   "warning", new_warning, "next_draws", octcompat_next_draws (),
                   "seconds", seconds, "callbacks", {octcompat_recorder("callbacks")},
                   "content", file_content (name, args, {"savemodel"}));
  if (! isempty (failure))
    result.error = failure.message;
  endif
  append (setup, result, "both");
  if (isempty (new_warning))
    lastwarn (old_warning, old_id);
  else
    lastwarn (new_warning, new_id);
  endif
  if (! isempty (failure))
    rethrow (failure);
  endif
endfunction

% The bytes of the file that one of the listed functions was given.
function content = file_content (name, args, functions)
  content = [];
  if (any (strcmp (name, functions)))
    texts = args(cellfun (@(arg) ischar (arg) && isrow (arg) && arg(1) != "-", args));
    if (! isempty (texts))
      names = strcat (tilde_expand (texts{1}), {"", ".mat"});
      found = [names(isfile (names)), {file_in_loadpath(names)}]{1};
      if (! isempty (found) && (file = fopen (found, "r")) >= 0)
        content = fread (file, Inf, "uint8=>uint8");
        fclose (file);
      endif
    endif
  endif
endfunction

function append (setup, event, objects = "properties")
  json = octcompat_encode (event, objects);
  file = fopen (setup.log, "a");
  fwrite (file, [json "\n"]);
  fclose (file);
endfunction

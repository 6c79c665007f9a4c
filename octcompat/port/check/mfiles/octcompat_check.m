% Run a script for octave.py, and answer for the functions that have stand-ins meanwhile.
function out = octcompat_check (name, count, args)
  persistent state;
  mlock ();
  out = {};
  switch (name)
    case "run"
      state = prepare ();
      try
        builtin ("source", state.script, "base");
        finish (state, "", []);
      catch failure
        finish (state, failure.message, failure.stack);
      end
    case {"exit", "quit"}
      status = [args{! cellfun("ischar", args)}];
      finish (state, merge (any (status), sprintf ("it exited with status %d", status), ""), dbstack ());
    case "input"
      printf ("%s", args{1});
      out = {merge(numel (args) > 1, "", [])};
    case {"tic", "toc", "time", "gettimeofday", "cputime"}
      callers = dbstack (2);
      if (! isempty (callers) && strncmp (callers(1).file, OCTAVE_HOME (), numel (OCTAVE_HOME ()))
          && ! is_copied (state, callers(1).file) && ! any (strcmp (callers(1).name, {"clock", "now", "date"})))
        [out{1:count}] = builtin (name, args{:});  % a library's own timing
        return;
      end
      out = {++state.clock};
      if (strcmp (name, "tic"))
        out = {uint64(state.clock * 1e6)}(1:count);
        state.tic = merge (count > 0, state.tic, state.clock);
      elseif (strcmp (name, "toc"))
        out{1} -= [double([args{:}]) / 1e6, state.tic](1);
        if (count == 0)
          printf ("Elapsed time is %g seconds\n", out{1});
          out = {};
        end
      end
    case "held"
      out = state.held;
    otherwise
      if (strcmp (name, "delete") && ! (ischar (args{1}) || iscell (args{1})))
        return;  % a part of a figure
      end
      % Octave's own error messages are set by a program, makeinfo.
      if (! (state.trusting || any (strcmp ({dbstack().name}, "__makeinfo__"))))
        state.escaped = escape (state, name, args);
        if (! isempty (state.escaped))
          finish (state, state.escaped, dbstack ());
        end
      end
      if (strcmp (name, "save"))  % its stand-in makes the call, where the variables are
        state.held = args;
        return;
      elseif (strcmp (name, "rng") && any (strcmpi (args, "shuffle")))
        args = {state.real.rng()};
      end
      was_trusting = state.trusting;
      state.trusting |= any (strcmp (name, {"copyfile", "movefile", "ls", "pkg"}));
      unwind_protect
        out = call (state, name, count, args);
      unwind_protect_cleanup
        state.trusting = was_trusting;
      end_unwind_protect
  end
end

function state = prepare ()
  setting = @(name) getenv (["OCTCOMPAT_" name]);
  state = struct ("root", setting ("ROOT"), "script", setting ("SCRIPT"), "escaped", "",
                  "seed", str2double (setting ("SEED")), "clock", str2double (setting ("EPOCH")),
                  "tic", NaN, "trusting", false, "stand_ins", [setting("ROOT") filesep "stand-ins"]);
  crash_dumps_octave_core (false);
  warning ("off", "Octave:shadowed-function");
  statistics = "";
  if (strcmp (setting ("STATISTICS"), "1"))
    try
      pkg load statistics;
      statistics = ver ("statistics").Version;
    end
  end
  file = fopen ([state.root "/versions"], "w");
  fprintf (file, "%s,%s", OCTAVE_VERSION (), statistics);
  fclose (file);
  for name = regexp (setting ("WRAPPED"), '\w+', "match")
    if (! exist (name{1}, "builtin"))  % a handle keeps the function that it was made for
      state.real.(name{1}) = str2func (name{1});
    end
  end
  addpath ([state.root "/local"], state.stand_ins, setting ("ENCODER"));
  cellfun (@(draw) draw ("state", state.seed), {@rand, @randn, @rande, @randg, @randp});
  state.started = builtin ("time");
end

function out = call (state, name, count, args)
  out = {};
  if (strcmp (name, "pkg") && any (strcmp (args, "load")))
    before = strsplit (path (), pathsep ());
    try  % if the script needs a package that is missing, it fails where it does
      state.real.pkg (args{:});
    end
    addpath (before{2:find (strcmp (before, state.stand_ins))});
  elseif (isfield (state.real, name))
    [out{1:count}] = state.real.(name) (args{:});
  else
    [out{1:count}] = builtin (name, args{:});
  end
end

% What a call would do outside the copy of the script's folder, if anything.
function deed = escape (state, name, args)
  deed = "";
  texts = args(cellfun ("ischar", args));
  switch (name)
    case {"system", "popen", "popen2", "exec", "fork"}
      deed = strjoin (["it tried to start another program:", texts(1:min (1, end))]);
      return;
    case "pkg"
      if (! any (ismember (texts, {"load", "unload", "list", "describe"})))
        deed = "it tried to change the installed packages";
      end
      return;
    case {"hist", "rng", "ls"}
      return;
    case "savepath"
      texts(end+1) = "~/.octaverc";
    case "fopen"
      if (numel (texts) < 2 || ! any (ismember (texts{2}, "wa+")))
        return;
      end
    case "mkdir"
      texts = {fullfile(texts{:})}(! isfolder (fullfile (texts{:})));
    case {"delete", "movefile"}
      texts = vertcat (cellfun (@(x) {cellstr(x)(:)}, args(cellfun (@(x) ! isnumeric (x), args))){:}, {})';
      texts = [texts, glob(texts)'];
  end
  if (any (strcmp (name, {"copyfile", "symlink", "urlwrite"})))
    texts = args(2:min (2, end));
  elseif (any (strcmp (name, {"save", "fopen", "imwrite"})))
    texts(find (strcmp (texts, "-struct")) + 1) = "-";
    texts = texts(find (! strncmp (texts, "-", 1), 1));
  end
  for given = texts(! strcmp (texts, "/dev/null"))
    [place, rest] = deal (tilde_expand (given{1}), "");
    while (isempty (found = canonicalize_file_name (place)) && isempty (readlink (place)))
      [above, last, ending] = fileparts (place);
      if (strcmp (above, place))
        break;
      end
      [place, rest] = deal (merge (isempty (above), ".", above), [filesep last ending rest]);
    end
    is_under = @(folder) strncmp ([found filesep], [folder filesep], numel (folder) + 1);
    if (! (is_under (fileparts (state.script)) || is_under ([state.root filesep "tmp"])))
      deed = ["it tried to change " found rest ", which is outside the copy of its folder"];
    end
  end
end

function answer = is_copied (state, file)
  answer = any (strncmp (file, fullfile (state.root, {"copy", "local"}), numel (state.root) + 5));
end

function finish (state, message, stack)
  facts = struct ("seconds", builtin ("time") - state.started, "message", message, "file", "",
                  "line", 0, "escaped", state.escaped);
  for frame = flipud (stack(:))'
    if (is_copied (state, frame.file))
      [facts.file, facts.line] = deal (frame.file, max (frame.line, 0));
    end
  end
  if (! isempty (place = regexp (message, '^(?:parse|syntax) error near line (\d+)[^\n]*? file ([^\n]+)', "tokens", "once")))
    [facts.line, facts.file] = deal (str2double (place{1}), place{2});
  end
  fflush (stdout);
  cd (state.root);  % where no file of the user's hides a function
  builtin ("fclose", builtin ("fopen", "ended", "w"));
  file = builtin ("fopen", "part", "w");
  fputs (file, [octcompat_encode(facts, "contents") "\n"]);
  for name = evalin ("base", 'builtin ("who")')'
    if (name{1}(1) != "_")
      fputs (file, [octcompat_encode(struct (name{1}, {evalin("base", name{1})}), "contents") "\n"]);
    end
  end
  fclose (file);
  builtin ("rename", "part", "result");
  if (isunix ())
    kill (getpid (), 9);  % `quit` would run the script's cleanup blocks and its atexit functions
  end
  builtin ("quit", "force");
end

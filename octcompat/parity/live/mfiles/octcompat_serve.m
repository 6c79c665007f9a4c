% Run a batch of jobs from session.py. Both the request and the reply are JSON in uint8.
function reply = octcompat_serve (request)
  request = octcompat_decode (jsondecode (char (request(:).')));
  cd (request.folder);
  outcomes = cellfun (@(job) {[run_job(job, request.scratch) ","]}, request.jobs);
  cd (fileparts (request.scratch));  % Python may delete its folder, which Octave cannot bear
  reply = uint8 (["[" [outcomes{:}](1:end-1) "]"]);
endfunction

function json = run_job (job, scratch)
  evalin ("base", "clear -variables");
  for [value, name] = job.inputs
    assignin ("base", name, value);
  endfor
  warning ("on", "quiet");  % warnings are reported apart from printed text
  outcome = struct ("values", struct (), "error", [], "printed", "", "warning", "",
                    "next_draws", [], "seconds", 0);
  try
    evalc ('evalin ("base", job.setup);');
    seed_streams (job.seed, job.legacy);
    lastwarn ("");
    started = tic ();
    [outcome.printed, failure] = octcompat_capture (@() evalin ("base", job.code), scratch);
    outcome.seconds = toc (started);
    outcome.warning = lastwarn ();
    if (! isempty (job.seed))
      outcome.next_draws = octcompat_next_draws ();
    endif
    if (! isempty (failure))
      rethrow (failure);
    endif
    for name = job.outputs(:).'
      outcome.values.(name{1}) = evalin ("base", [name{1} ";"]);
    endfor
  catch failure
    outcome.error = failure.message;
  end_try_catch
  json = octcompat_encode (outcome, merge (job.keep, "pointer", "properties"));
endfunction

function seed_streams (seed, legacy)
  if (isstruct (seed))
    octcompat_random_state (seed);
  elseif (! isempty (seed))
    kind = merge (legacy, "seed", "state");
    rand (kind, seed);
    randn (kind, seed);
  endif
endfunction

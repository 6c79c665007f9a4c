% Read the whole state of rand and randn, or set it from an earlier reading.
% The built-in functions are named outright, because a recording puts stand-ins before them.
function state = octcompat_random_state (state)
  if (nargin == 0)
    state = struct ("legacy", false,
                    "rand_state", uint32 (builtin ("rand", "state")),
                    "randn_state", uint32 (builtin ("randn", "state")),
                    "rand_seed", builtin ("rand", "seed"), "randn_seed", builtin ("randn", "seed"));
    % Octave does not say which generator is selected, so see which one a draw moves.
    builtin ("rand");
    state.legacy = all (builtin ("rand", "state") == state.rand_state);
  endif
  % Whichever kind is set last is selected.
  for kind = merge (state.legacy, {"state", "seed"}, {"seed", "state"})
    builtin ("rand", kind{1}, double (state.(["rand_" kind{1}])));
    builtin ("randn", kind{1}, double (state.(["randn_" kind{1}])));
  endfor
endfunction

% The next values of rand and randn, leaving both streams where they are.
function draws = octcompat_next_draws ()
  state = octcompat_random_state ();
  draws = [builtin("rand"), builtin("randn")];
  octcompat_random_state (state);
endfunction

% Take out of a call those options of MATLAB's that Octave refuses and that change no bit.
% Returns the arguments that are left, and the names as the script spelt them.
function [args, left_out] = octcompat_plain_call (name, args)
  left_out = {};
  is_fit = any (strcmp (name, {"fitcnet", "fitrnet"}));
  if (! (is_fit || any (strcmp (name, {"predict", "loss", "margin", "edge"}))))
    return;
  endif
  given = args;
  for i = numel (args) - 1:-2:3
    [option, value] = given{i:i+1};
    if (! (ischar (option) && isrow (option)))
      continue;
    elseif (strcmpi (option, "ObservationsIn"))
      X = 1 + ! is_fit;
      if (says (value, "columns") && (isnumeric (given{X}) || islogical (given{X})))
        args{X} = given{X}.';
      elseif (! says (value, "rows"))
        continue;
      endif
    elseif (! (is_fit && changes_nothing (lower (option), value, given)))
      continue;
    endif
    args(i:i+1) = [];
    left_out = [{option}, left_out];
  endfor
endfunction

function answer = changes_nothing (option, value, args)
  is_number = isscalar (value) && (isnumeric (value) || islogical (value));
  switch (option)
    case {"lambda", "standardizeresponses"}
      answer = is_number && value == 0;
    case {"verbose", "storehistory"}
      answer = is_number && any (value == 0:2);
    case {"verbosefrequency", "validationfrequency", "validationpatience"}
      answer = is_number;  % the last two act only with ValidationData, which stays in
    case {"validationdata", "initialstepsize"}
      answer = isempty (value);
    case {"crossval", "leaveout"}
      answer = says (value, "off");
    case "optimizehyperparameters"
      answer = says (value, "none");
    case "layerweightsinitializer"  % Octave takes Glorot's for all but rectifiers
      chosen = @(option) args(find (strcmpi (args(1:end-1), option)) + 1);
      hidden = chosen ("Activations");
      is_smooth = @(names) all (ismember (lower (cellstr (names)),
                                          {"tanh", "sigmoid", "none", "linear", "softmax"}));
      answer = (says (value, "glorot") && ! isempty (hidden)
                && all (cellfun (is_smooth, [hidden, chosen("OutputLayerActivation")])));
    otherwise
      answer = false;
  endswitch
endfunction

function answer = says (value, word)
  answer = ischar (value) && strcmpi (value, word);
endfunction

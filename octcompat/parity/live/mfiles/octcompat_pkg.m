% Call the real pkg during a recording. Loading a package would put it before the stand-ins.
function varargout = octcompat_pkg (varargin)
  folder = octcompat_recorder ("setup").folder;
  warning ("off", "Octave:shadowed-function", "local");
  rmpath (folder);
  unwind_protect
    [varargout{1:nargout}] = pkg (varargin{:});
  unwind_protect_cleanup
    addpath (folder);
  end_unwind_protect
endfunction

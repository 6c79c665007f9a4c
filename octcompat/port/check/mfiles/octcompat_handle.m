% A figure's handle as MATLAB has it: any property can be read or set, and nothing happens.
classdef octcompat_handle
  methods
    function varargout = subsref (this, index)
      varargout = {this};
      if (strcmp (index(end).type, ".") || numel (index) > 1)
        varargout = {builtin("subsref", get (this), index(end)(! strcmp (index(end).type, ".")))};
      end
    end
    function this = subsasgn (this, varargin)
    end
    function this = horzcat (this, varargin)
    end
    function this = vertcat (this, varargin)
    end
  end
end

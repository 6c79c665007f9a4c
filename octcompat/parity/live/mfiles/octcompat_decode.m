% Rebuild a value from a node that values.py wrote and jsondecode parsed.
function value = octcompat_decode (node)
  shape = node.shape(:).';
  if (isfield (node, "pointer"))
    value = octcompat_objects ("fetch", node.pointer);
  elseif (isfield (node, "data"))
    value = reshape (elements (node.kind, node.data, prod (shape)), shape);
  else
    parts = node.items;
    if (! iscell (parts))
      parts = num2cell (parts);
    endif
    parts = cellfun (@octcompat_decode, parts, "UniformOutput", false);
    value = container (node, parts, shape);
  endif
endfunction

function value = elements (kind, text, count)
  data = zeros (1, 0, "uint8");
  if (! isempty (text))
    data = matlab.net.base64decode (text);
    data = data(:).';
  endif
  if (strcmp (kind, "cellstr"))
    lengths = double (typecast (data(1:4*count), "uint32"));
    value = mat2cell (char (data(4*count+1:end)), 1, lengths);
    value(lengths == 0) = {""};
  elseif (any (strcmp (kind, {"logical", "char"})))
    value = feval (kind, data);
  elseif (strncmp (kind, "complex ", 8))
    value = typecast (data, [kind(9:end) " complex"]);
  else
    value = typecast (data, kind);
  endif
endfunction

function value = container (node, parts, shape)
  switch (node.kind)
    case "cell"
      value = reshape (parts, shape);
    case "struct"
      if (! isfield (node, "names"))
        value = reshape ([struct([]), parts{:}], shape);
      elseif (isempty (parts))
        value = struct ();
      else
        value = cell2struct (parts(:), node.names(:), 1);
      endif
    case "categorical"
      value = categorical (parts{1}, 1:numel (parts{2}), parts{2}, "Ordinal", parts{3});
    case "string"
      value = string (parts{1});
      value(parts{2}) = missing;
    case "duration"
      value = seconds (parts{1});
      value.Format = parts{2};
    case "datetime"
      value = datetime (parts{1}, "ConvertFrom", "posixtime");
    case "table"
      value = table (parts{:}, "VariableNames", node.names(:).');
    otherwise
      error ("octcompat: a %s cannot be sent to Octave.", node.kind);
  endswitch
endfunction

% Describe a value as JSON that keeps its class, size and bits. values.py reads it.
% What is said of an object depends on the second argument: its "properties"; those and a "pointer"
% by which Python can pass it back; its "identity", a hash of its whole content; or "both".
% "contents" is like "properties", and also opens a containers.Map.
function json = octcompat_encode (value, objects)
  kind = class (value);
  shape = size (value);
  if (isnumeric (value) && ! isobject (value))
    if (iscomplex (value))
      kind = ["complex " kind];
      value = [real(value(:)), imag(value(:))].';
    endif
    body = bytes (typecast (full (value(:)), "uint8"));
  elseif (any (strcmp (kind, {"logical", "char"})))
    body = bytes (uint8 (full (value(:))));
  elseif (strcmp (kind, "cell"))
    if (! isempty (value) && iscellstr (value) && all (cellfun ("size", value, 1)(:) <= 1)
        && all (cellfun ("ndims", value)(:) == 2))
      kind = "cellstr";
      lengths = uint32 (cellfun ("numel", value(:)));
      filled = value(lengths > 0);
      body = bytes ([typecast(lengths, "uint8")(:); uint8([filled{:}])(:)]);
    else
      body = items (value, objects);
    endif
  elseif (strcmp (kind, "struct"))
    if (isscalar (value))
      body = fields (fieldnames (value), struct2cell (value), objects);
    else
      body = items (num2cell (value), objects);
    endif
  elseif (strcmp (kind, "categorical"))
    body = fields ({"codes", "categories", "ordinal"},
                   {double(value), categories(value), isordinal(value)}, objects);
  elseif (strcmp (kind, "string"))
    body = fields ({"text", "missing"}, {cellstr(value), ismissing(value)}, objects);
  elseif (strcmp (kind, "table"))
    names = value.Properties.VariableNames;
    body = fields (names, cellfun (@(name) {value.(name)}, names), objects);
  elseif (strcmp (kind, "duration"))
    body = fields ({"seconds", "format"}, {seconds(value), value.Format}, objects);
  elseif (strcmp (kind, "datetime"))
    body = fields ({"seconds"}, {posixtime(value)}, objects);
  else
    body = object (value, objects);
  endif
  json = sprintf ('{"kind":"%s","shape":[%d%s],%s}', kind, shape(1),
                  sprintf (",%d", shape(2:end)), body);
endfunction

function json = bytes (data)
  if (isempty (data))
    json = '"data":""';
  else
    json = ['"data":"' base64_encode(data) '"'];
  endif
endfunction

function json = items (values, objects)
  json = "";
  for i = 1:numel (values)
    values{i} = [octcompat_encode(values{i}, objects) ","];
  endfor
  json = [json, values{:}];
  json = ['"items":[' json(1:end-1) ']'];
endfunction

function json = fields (names, values, objects)
  if (all (cellfun (@isvarname, names)))  % Octave 6 has no jsonencode
    names = ["[" sprintf('"%s",', names{:})(1:(end-1) * ! isempty (names)) "]"];
  else
    names = jsonencode (names(:));
  endif
  json = ['"names":' names "," items(values, objects)];
endfunction

function json = object (value, objects)
  if (is_function_handle (value))
    json = fields ({"text"}, {func2str(value)}, objects);
  elseif (strcmp (objects, "contents") && isa (value, "containers.Map"))
    json = fields (cellfun (@(key) {num2str(key, 17)}, value.keys ()), value.values (), objects);
  else
    [names, values] = deal ({});
    listed = {};
    if (! strcmp (objects, "identity") && ! isempty (meta.class.fromName (class (value))))
      listed = properties (value);
    endif
    for i = 1:numel (listed)
      try
        values{end+1} = value.(listed{i});
        names{end+1} = listed{i};
      end_try_catch
    endfor
    if (! isempty (listed) && isa (value, "cvpartition"))  % no property shows its sets
      try
        values{end+1} = arrayfun (@(i) {find(test (value, i))}, 1:value.NumTestSets);
        names{end+1} = "TestRows";
      end_try_catch
    endif
    json = fields (names, values, objects);
  endif
  if (strcmp (objects, "pointer"))
    json = sprintf ('%s,"pointer":%d', json, octcompat_objects ("keep", value));
  elseif (! any (strcmp (objects, {"properties", "contents"})) && isobject (value))
    warning ("off", "all", "local");
    content = builtin ("save", "-binary", "-", "value");
    json = sprintf ('%s,"identity":"%s"', json, hash ("md5", content));
  endif
endfunction

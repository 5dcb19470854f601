# How runtimes and SDKs word a failure that no code of the server's author handled. Each item is a regular expression.
# `harness/src/tools/outcome.rs` reads this, and `cargo xtask interop` holds it against the SDKs that it can install.

# What an SDK or a catch-all handler puts before the exception's own message. These are removed, again and again.
wrappers:
  - 'MCP error -?\d+: '
  - 'Error (executing|calling) tool \S+: '
  - '(Error (rendering|getting) prompt|Error reading resource|Error creating resource from template)( \S+)?: '
  - 'An error occurred invoking \S+: '
  - '(?i:tool \S+ (execution )?failed): '
  - '(?i:((internal|unexpected|server|tool|execution) )*error|an (unexpected )?error occurred|tool execution failed): '
  - '(Type|Range|Syntax|Reference|URI|Value|Key|Index|Attribute|Overflow|ZeroDivision|Runtime|Sqlite)Error: '

# The whole message, where the SDK keeps the exception to itself.
hidden:
  - 'Error (executing|calling) tool \S+'
  - '(Error rendering prompt|Error reading resource|Error creating resource from template) \S+'
  - 'An error occurred invoking \S+'
  - '(?i:internal (server )?error\.?)'

# The SDK has refused the tool's own result.
invalid_output:
  - 'Output validation error'
  - '\d+ validation errors? for \w+Output\b'
  - 'Invalid tools/call result'
  - 'validating tool output'
  - 'Tool \S+ has an output schema but'

# Mistakes of programming. No author refuses a call in these words, so they count wherever they stand in the message.
mistakes:
  javascript:
    - 'Cannot (read|set) propert(y|ies) .*(undefined|null)'
    - 'Cannot destructure property'
    - 'Cannot convert undefined or null to object'
    - "Cannot use 'in' operator"
    - "Cannot access '\\w+' before initialization"
    - 'Cannot (assign to read only|add) property'
    - 'Cannot mix BigInt and other types'
    - 'Assignment to constant variable'
    - '\S*[.)\]]\S* is not (a function|a constructor|iterable)'
    - '(undefined|null|object|\w+ \w+) is not (a function|iterable) (\(|or its)'
    - 'Reduce of empty array with no initial value'
    - 'Maximum call stack size exceeded'
    - 'Converting circular structure to JSON'
    - 'Do not know how to serialize a BigInt'
    - 'argument must be of type .* Received'
    - '(undefined|null) is not an object \(evaluating'
    - '\n\s+at .+:\d+:\d+\)?(\n|$)'
  python:
    - 'Traceback \(most recent call last\)'
    - "'\\w+' object (has no attribute|is not (subscriptable|iterable|callable)|does not support|cannot be interpreted)"
    - "object of type '\\w+' has no len"
    - "argument of type '\\w+' is not"
    - '(list|tuple|string|deque|range object)( assignment)? index out of range'
    - '(list|tuple|string|slice) indices must be integers'
    - 'unsupported (operand type\(s\) for|format string passed to)'
    - 'bad operand type for'
    - "not supported between instances of '"
    - 'can only (concatenate|join) '
    - "can't multiply sequence by non-int"
    - "can't (compare|subtract) (offset-naive and offset-aware|datetime\\.)"
    - '(not enough|too many) values to unpack'
    - 'cannot unpack non-iterable'
    - "name '\\w+' is not defined"
    - "local variable '\\w+' (referenced before|where it is not)"
    - '\(\) (missing \d+ required|got (an unexpected keyword|multiple values)|takes \d+)'
    - '(dictionary|Set|deque|OrderedDict) (changed size|mutated|keys changed) during iteration'
    - 'maximum recursion depth exceeded'
    - "unhashable type: '"
    - 'is not JSON serializable|Unable to serialize unknown type|Circular reference detected'
    - 'sequence item \d+: expected str'
    - "argument( \\d+)? must be (a string|str)\\b.*, not '?\\w+"
    - 'expected string or bytes-like object'
    - 'must be real number, not'
    - "Unknown format code '"
    - 'I/O operation on closed file'
    - 'cannot be called from a running event loop|event loop is already running'
    - "object \\w+ can't be used in 'await'"
    - 'SQLite objects created in a thread'
  go:
    - 'runtime error: (invalid memory address|index out of range|slice bounds|integer divide|makeslice)'
    - 'interface conversion: '
    - 'assignment to entry in nil map'
    - 'panic recovered'
  rust:
    - 'panicked (at|with)'
    - 'called `(Option|Result)::unwrap\(\)`'
    - 'index out of bounds: the len is'
    - 'is not a char boundary'
    - 'PoisonError|poisoned lock'
  dotnet:
    - 'Object reference not set to an instance of an object'
    - 'Index was (outside the bounds of the array|out of range)'
    - 'The given key .*was not present in the dictionary'
    - 'Sequence contains no (matching )?element'
    - 'Collection was modified; enumeration'
    - 'Unable to cast object of type'
    - 'Nullable object must have a value'
  jvm:
    - '\b(NullPointer|\w*IndexOutOfBounds|ClassCast|ConcurrentModification|Arithmetic)Exception'
    - 'Cannot (invoke|read field|read the array length) .*because .* is null'
    - 'Index -?\d+ out of bounds for length'
    - 'cannot be cast to class'
  sqlite:
    - 'Incorrect number of bindings supplied|Error binding parameter'
    - 'can only bind numbers|cannot be bound to SQLite parameter'
    - 'cannot start a transaction within a transaction|Cannot operate on a closed database'

# What a library throws on input that it cannot use. An author who catches it says something first, so these count only
# at the start of the message.
uncaught:
  javascript:
    - '[\w$]+ is not (defined|a function|iterable)$'
    - 'Invalid (time value|array length|string length|typed array length)$'
    - 'Invalid (count value|regular expression): [-/\dI]'
    - 'Invalid (URL|character)$'
    - 'Invalid (currency code|time zone specified|code point|language tag)|Incorrect locale information provided'
    - 'URI malformed'
    - 'Unexpected (token .*(JSON|position)|end of JSON input|non-whitespace character)|.* (is not valid JSON$|in JSON at position \d)'
    - '(toFixed|toPrecision|toString)\(\) (digits |radix )?(argument )?must be'
    - '\w+FractionDigits value is out of range'
    - 'Cannot convert .* to a BigInt|The number .* cannot be converted to a BigInt'
    - 'The value of "\w+" is out of range'
    - 'Division by zero$'
  python:
    - '(float |integer |complex )?(floor )?(division|modulo|division or modulo)( by zero)$|float modulo$'
    - 'invalid literal for int\(\)|could not convert string to float'
    - 'cannot convert float (NaN|infinity) to integer|int too large to convert|Python int too large'
    - '(min|max)\(\) (arg is an empty sequence|iterable argument is empty)'
    - '(mean|median|mode|variance|stdev|fmean) requires at least|no (median|mode) for empty data'
    - 'pop (from (an )?empty|index out of range)|Cannot choose from an empty sequence|Sample larger than population'
    - 'list\.(remove|index)\(x\): x not in list|substring not found$|(''.*''|-?\d+) is not in list$'
    - 'range\(\) arg 3 must not be zero|slice step cannot be zero|empty (separator|range for randrange)'
    - 'math (domain|range) error|\(34, '
    - 'Invalid isoformat string|time data .* does not match format|unconverted data remains'
    - 'day is out of range for month|(month|hour|minute|second) must be in \d+\.\.|year -?\d+ is out of range'
    - 'date value out of range|days=-?\d+; must have magnitude'
    - "'[\\w-]+' codec can't (encode|decode)"
    - '(Expecting (value|property name|.:. delimiter|.,. delimiter)|Extra data|Unterminated string|Invalid control character|Invalid \\escape).*line \d+ column \d+'
    - '(nothing to repeat|multiple repeat|missing \), unterminated subpattern|unterminated character set|unbalanced parenthesis|bad (escape|character range)|invalid group reference).* at position \d+'
    - '\[<class .decimal\.'
    - 'Incorrect padding$|Invalid base64-encoded string'
    - "Single '[{}]' encountered in format string|Replacement index \\d+ out of range|expected '}' before end of string|not all arguments converted during string formatting|not enough arguments for format string|unsupported format character"
    - 'dict contains fields not in fieldnames|need to escape, but no escapechar|field larger than field limit'
    - '\[Errno (21|36)\] '
    - 'coroutine raised StopIteration'
    - '\d+ validation errors? for [A-Z]\w*\n(.|\n)*input_value=None'
  dotnet:
    - 'Attempted to divide by zero|The input string .*was not in a correct format|An item with the same key has already'
  jvm:
    - 'For input string: "|/ by zero$|No value present$'
  go:
    - 'strconv\.\w+: parsing'

# The same for SQLite. They count only for a tool that does not take SQL itself.
uncaught_sql:
  - '(SQLITE_\w+: )?((UNIQUE|NOT NULL|FOREIGN KEY|CHECK) constraint failed|datatype mismatch)'
  - '(SQLITE_\w+: )?(near ".*": syntax error|unrecognized token: |incomplete input|no such column: |ambiguous column name|fts5: syntax error|unterminated string)'

# A backend that cannot be reached, or a file that is not there, is no bug in whatever form it is reported.
surroundings: 'ECONNRE|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ETIMEDOUT|ENOENT|EACCES|fetch failed|Connect\w*(Error|Timeout|Exception)|URLError|gaierror|HTTPStatusError|FileNotFoundError|PermissionError|(?i:connection refused|network is unreachable|name resolution)'

# Python 1 gives a `KeyError` as the missing key alone, and some exceptions as nothing at all.
bare_key: '^(''[^'']*''|"[^"]*"|-?\d+|None|\(.*\)|)$'

# A message in these words refuses on purpose, even if it comes as a `KeyError` or without `isError`.
refusal: '(?i)\b(not found|no such|unknown|invalid|does ?n.t exist|does not exist|no \w+ (with|named|called|found)|must |cannot|can.t|already)'

# A success that starts like this reads as an error.
error_start: '^\W{0,3}(?i:(an? )?(unexpected |internal )?(error|exception)( occurred)?( \w+){0,4}:|failed to |unable to )|^\w+(Error|Exception): '

# A tool that runs its caller's code gives that code's exceptions, which are not its own.
runs_code: '(?i)\b(run|execut|eval)\w*[ _]([\w-]+ ){0,3}(code|script|command|shell|python|javascript|js|test|cell|program)s?\b'

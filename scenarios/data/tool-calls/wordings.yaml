# How runtimes and SDKs word a failure that no code of the server's author handled. Each text is a regular expression,
# in which `\w`, `\d` and `\b` know only ASCII. `harness/src/tools/outcome` reads this, and has real messages as tests.
#
# Where the SDKs word these things:
#   TypeScript 1 and 2     server/mcp.ts. The exception's message alone, and no log.
#   Python 1               server/fastmcp/tools/base.py, server/lowlevel/server.py. The message, and no log for a tool.
#   Python 2               server/mcpserver/tools/base.py, server/runner.py. Hides and logs all but a `ToolError`.
#   FastMCP, Python        server/server.py, tools/base.py. The message, unless it is masked, and a log.
#   FastMCP, TypeScript    FastMCP.ts. The message.
#   Go                     mcp/server.go. A panic ends the process.
#   mcp-go                 server/server.go, stdio.go, output_validation.go. Can recover from a panic.
#   Rust                   service.rs, handler/server/wrapper/json.rs. Hides a panic.
#   C#                     Server/McpServerImpl.cs, McpSessionHandler.cs. Hides and logs all but an `McpException`.
#   Java                   server/McpAsyncServer.java, spec/McpServerSession.java. The message alone.
#   Kotlin                 server/Server.kt. The message, and a log.
#   Spring AI              mcp-annotations, method/tool/*Callback.java. The message of the root cause.

# What an SDK, or a handler for all tools, puts before the exception's own message. These are removed, again and again.
wrappers:
  - 'MCP error -?\d+: ' # TypeScript 1
  - 'Error (executing|calling) tool( \S+)?: ' # Python, FastMCP, Kotlin
  - '(Error (rendering|getting) prompt|Error reading resource|Error creating resource from template)( \S+)?: '
  - 'Tool \S+ execution failed: |Failed to load (prompt \S+|resource ''.*'' \(\S+\)): ' # FastMCP in TypeScript
  - 'An error occurred invoking \S+: ' # C#
  - 'Error invoking method: ' # Spring AI
  - '(?i:((an? )?(internal|unexpected|unhandled|server|tool|execution) )*(error|exception)|an (unexpected )?error occurred): '
  - '(?i:tool( \S+)?( execution| call)? failed): '
  - '[❌⚠✗⛔🚫]\x{FE0F}? *|\*\*Error(:\*\*|\*\*:) '
  - 'Traceback \(most recent call last\):\n( .*\n)+'
  - '(\w+\.)*[A-Z]\w*(Error|Exception)( \[\w+\])?: '

# What an SDK puts before any exception that it also logs. The trace then tells a bug from an author's `raise`.
logged:
  - 'Error calling tool \S+: ' # FastMCP in Python

# What a handler around one tool's whole body puts there, such as "Failed to add note: ".
catch_alls:
  - '(?i:(failed to|unable to|could not|couldn.t) [^:\n]+): '
  - '(?i:(an )?(unexpected )?error (occurred )?(\w+ing|while|during|in)\b[^:\n]*): '
  - '(?i:(\w+ ){0,3}failed|something went wrong): '

# A message that starts like this rejects the caller's input on purpose, whatever it goes on to quote.
rejections:
  - '(?i:invalid|malformed|bad|unknown|unsupported|no such) '
  - '(?i:(failed to|unable to|could not|couldn.t|cannot) (find|locate|resolve|parse|decode|deserialize|validate|compile))'
  - '(?i:error (while )?(parsing|decoding|validating|compiling)|([a-z]+ ){0,2}(pars(e|ing)|validation) (failed|error))'
  - '\d+ validation errors? for (\w+Arguments\n|call\[)' # Python, FastMCP
  - 'Tool \S+ (parameter|input) validation failed' # FastMCP in TypeScript, Java
  - 'validating "arguments"' # Go

# The whole message, where the SDK keeps the exception to itself or the exception has no words.
hidden:
  - 'Error (executing|calling) tool \S+( null)?' # Python, FastMCP, Kotlin
  - '(Error rendering prompt|Error reading resource|Error creating resource from template) \S+'
  - 'An error occurred( invoking \S+|\.)' # C#
  - '(request handler|task operation) panicked' # Rust
  - 'unhandled errors in a TaskGroup \(.*\)'
  # With capitals, these are the words of HTTP, which a tool passes on from its backend.
  - '[Ii]nternal (server )?error\.?'

# The SDK has refused the tool's own result.
invalid_output:
  - 'Output validation error|Invalid (tools/call|task creation) result' # TypeScript, Python 1
  - '\d+ validation errors? for \w+Output\n|Unexpected return type from ' # Python 1
  - 'Handler returned an invalid result' # Python 2
  - 'Could not serialize (structured content|the return value of tool)|structured_content must be a dict' # FastMCP
  - 'validating tool output: |marshaling output: ' # Go
  - 'output schema validation failed: ' # mcp-go
  - 'Failed to serialize structured content: ' # Rust
  - 'Tool \S+ output validation failed: |Response missing structured content' # Java

# Python 1 names only the model that refused a value. It was the result if that is the title of the output schema.
refusing_model: '^\d+ validation errors? for (\w+)\n(?s:.*)\[type=(\w+_type|missing|int_from_float)\b'

# Mistakes of programming. No author refuses a call in these words, so they count wherever they stand in the message.
mistakes:
  javascript:
    - 'Cannot (read|set) propert(y|ies) .*(undefined|null)'
    - 'Cannot destructure property'
    - 'Cannot convert (undefined or null to object|object to primitive value|a (Symbol|BigInt) value to a)'
    - "Cannot use 'in' operator"
    - "Cannot access '\\w+' before initialization"
    - "Cannot (assign to read only property '|create property '.*' on |add property .*, object is not extensible)"
    - 'Cannot mix BigInt and other types'
    - 'Assignment to constant variable'
    - '[\w$)\]]\??[.(\[]\S* is not (a function|a constructor|(async )?iterable)'
    - 'is not (iterable \(cannot read property|a function or its return value)|Spread syntax requires'
    - 'Reduce of empty array with no initial value'
    - 'Maximum call stack size exceeded'
    - 'Converting circular structure to JSON'
    - 'Do not know how to serialize a BigInt'
    - 'called with a non-global RegExp argument|Iterator value .* is not an entry object'
    - '"(undefined|\[object Object\])" is not valid JSON'
    - 'argument must be of type .* Received'
    - '(undefined|null) is not an object \(evaluating' # Bun
  python:
    # A traceback of several lines is judged by its exception.
    - 'Traceback \(most recent call last\): '
    - "'[\\w.]+' object (has no attribute|is not (subscriptable|iterable|callable|a mapping)|does(n't| not) support|cannot be interpreted)"
    - "(module|type object) '[\\w.]+' has no attribute"
    - "object of type '\\w+' has no len"
    - "argument of type '\\w+' is not"
    - '(list|tuple|string|deque|range object)( assignment)? index out of range'
    - '(list|tuple|string|slice) indices must be integers'
    - 'unsupported (operand type\(s\) for|format string passed to)'
    - 'bad operand type for'
    - "not supported between instances of '"
    - "can only (concatenate \\w+ \\(not|join an iterable)|can't concat \\w+ to bytes|a bytes-like object is required"
    - "can't multiply sequence by non-int"
    - "can't (compare|subtract) (offset-naive and offset-aware|datetime\\.)"
    - '(not enough|too many) values to unpack'
    - 'cannot unpack non-iterable|after \*\*? must be (an iterable|a mapping), not'
    - "local variable '\\w+' (referenced before|where it is not)"
    - '\w\(\) (missing \d+ required|got (an unexpected keyword|multiple values)|takes \d+ positional)'
    - '(dictionary|Set|deque|OrderedDict) (changed size|mutated|keys changed) during iteration'
    - 'maximum recursion depth exceeded'
    - "unhashable type: '"
    - 'Object of type \w+ is not JSON serializable|keys must be str, int, float|Unable to serialize unknown type'
    - 'Circular reference detected( \(id repeated\)|\z)'
    - 'sequence item \d+: expected str'
    - '\w\(\) argument( \d+)? must be (a string|str)\b.*, not |fromisoformat: argument must be str'
    - 'the JSON object must be str|with first arg must be str|requires string as left operand'
    - 'expected (string or bytes-like object|str, bytes or os.PathLike object)'
    - "must be real number, not|format: a (real )?number is required|doesn't define __\\w+__ method"
    - "Unknown format code '"
    - 'I/O operation on closed file'
    - 'cannot be called from a running event loop|event loop is already running|coroutine raised StopIteration'
    - "object (\\w+ can't be used in 'await'|can't be awaited)"
    # A `KeyError` for a key that is no text, and a model that the tool's own code filled with `None`.
    - '\AError (executing|calling) tool \S+: (-?\d+|None)\z'
    - '\AError (executing|calling) tool \S+: \d+ validation errors? for \w+\n(?s:.*)input_value=None'
  go:
    - 'runtime error: (invalid memory address|index out of range|slice bounds|integer divide|makeslice)'
    - 'interface conversion: '
    - 'assignment to entry in nil map'
    - 'panic recovered in |internal panic: |panic in task tool handler ' # mcp-go
  rust:
    - 'panicked (at \S+:\d+|with message)'
    - 'called `(Option|Result)::unwrap\(\)`'
    - 'index out of bounds: the len is'
    - 'is not a char boundary'
    - 'PoisonError|poisoned lock: '
  dotnet:
    - 'Object reference not set to an instance of an object'
    - 'Index was (outside the bounds of the array|out of range\. Must be)'
    - 'The given key .*was not present in the dictionary'
    - 'Sequence contains (no|more than one) (matching )?element'
    - 'Collection was modified; enumeration'
    - 'Unable to cast object of type'
    - 'Nullable object must have a value'
  jvm:
    - '\b(NullPointer|\w*IndexOutOfBounds|ClassCast|ConcurrentModification)Exception'
    - 'Cannot (invoke|read|load from|store to|assign field) .*because .* is null'
    - 'Index -?\d+ out of bounds for length|String index out of range: |begin -?\d+, end -?\d+, length \d'
    - 'cannot be cast to (class|non-null type)'
  sqlite:
    - 'Incorrect number of bindings supplied|Error binding parameter|SQLite objects created in a thread'
    - 'can only bind numbers|cannot be bound to SQLite parameter'
    - 'cannot start a transaction within a transaction|Cannot operate on a closed database'

# What a library throws on a value that it cannot use. An author who expects that says so first, so these count only
# at the start of the message, or after a catch-all. Words that authors choose too, such as "Invalid URL", are left out.
uncaught:
  javascript:
    - '[a-z_$][\w$]* is not (defined|a function|a constructor|iterable)$'
    - 'Invalid (time value|array length|string length|character)$'
    - 'Invalid (count value|typed array length): (-\d|\d|-?Infinity)'
    - 'Invalid regular expression: /(?s:.*)/[a-z]*: [A-Z\\]|Invalid flags supplied to RegExp'
    - 'Invalid (currency code :|time zone specified:|code point) |Incorrect locale information provided'
    - 'URI malformed$|The string to be decoded is not correctly encoded'
    - 'Unexpected (token (?s:.*) is not valid JSON|end of JSON input)'
    - '(Unexpected|Expected|Unterminated|Bad|No number|Exponent) .*(in|after) JSON at position \d'
    - '(toFixed|toPrecision|toString)\(\) (digits |radix )?argument must be'
    - '\w+FractionDigits value is out of range|Value need to be finite number'
    - 'Cannot convert .* to a BigInt|The number .* cannot be converted to a BigInt'
    - 'The value of "\w+" is out of range\. It must'
    - 'EISDIR: |ENAMETOOLONG: '
  python:
    - '((Assertion|Attribute|Index|Key|Type|ZeroDivision)Error|StopIteration)(\(.*\))?$'
    - "name '\\w+' is not defined"
    - '(float |integer |complex )?(floor )?(division|modulo|division or modulo) by zero$|float modulo$'
    - '0\.0 cannot be raised to a negative power|zero to a negative power'
    - 'invalid literal for int\(\)|could not convert string to float'
    - 'cannot convert float (NaN|infinity) to integer|(Python )?int too large to convert|cannot fit .int. into'
    - 'Exceeds the limit \(\d+( digits)?\) for integer string conversion|Out of range float values are not JSON'
    - '(min|max)\(\) (arg is an empty sequence|iterable argument is empty)'
    - '(mean|variance|stdev|fmean) requires at least \w+ data point|must have at least \w+ data point|no (median|mode) for empty data'
    - "'?pop (from (an )?empty|index out of range)|Cannot choose from an empty sequence|Sample larger than population"
    - '(list|tuple)\.(remove|index)\(x\): x not in |substring not found$|(''.*''|-?\d+|None) is not in list$'
    - 'range\(\) arg 3 must not be zero|slice step cannot be zero|empty (separator$|range (for|in) rand)'
    - 'zip\(\) argument \d+ is (shorter|longer)|\w+ (argument )?for islice\(\) must be'
    - 'math (domain|range) error|expected a (nonnegative|positive) input|\(34, ''|factorial\(\) not defined'
    - 'Invalid isoformat string|time data .* does not match format|unconverted data remains'
    - 'day (is out of range for month|\d+ must be in range 1\.\.)|(year|month|hour|minute|second) must be in \d+\.\.'
    - 'year -?\d+ is out of range|date value out of range|days=-?\d+; must have magnitude'
    - "'No time zone found with key|badly formed hexadecimal UUID string"
    - "'[\\w-]+' codec can't (encode|decode)|embedded null (byte|character)$"
    - '(Expecting|Extra data|Unterminated string|Invalid control|Invalid \\|Illegal trailing).*: line \d+ column \d+ \(char'
    - '(nothing to repeat|multiple repeat|missing \)|unterminated|unbalanced paren|bad (escape|character range)).* at position \d+'
    - '(invalid group reference|unknown extension|unexpected end of pattern).* at position \d+'
    - '\[<class .decimal\.'
    - 'Incorrect padding$|Invalid base64-encoded string: number'
    - "Single '[{}]' encountered in format string|Replacement index \\d+ out of range|expected '\\}' before end of string"
    - 'not all arguments converted during string|not enough arguments for format string|unsupported format character'
    - 'dict contains fields not in fieldnames|need to escape, but no escapechar|field larger than field limit'
    - '\[Errno \d+\] (Is a directory|File name too long|Value too large)'
  dotnet:
    - 'Attempted to divide by zero|Arithmetic operation resulted in an overflow'
    - 'The input string .*was not in a correct format|An item with the same key has already'
  jvm:
    - 'For input string: "|/ by zero$|No value present$|No enum constant |Non-terminating decimal expansion'
    - "Text '.*' could not be parsed|Duplicate key .*\\(attempted merging|fromIndex\\(\\d+\\) > toIndex|toIndex = \\d+$"
  go:
    - 'strconv\.\w+: parsing'
  sqlite:
    - '(SQLITE_\w+: )?((UNIQUE|NOT NULL|FOREIGN KEY|CHECK) constraint failed|datatype mismatch$)'
    - '(SQLITE_\w+: )?(near "(?s:.*)": syntax error|unrecognized token: "|incomplete input$|unterminated string$)'
    - '(SQLITE_\w+: )?(no such (column|table): |ambiguous column name: |fts5: syntax error)'

# Python gives a `KeyError` as the missing key alone.
bare_key: '^(''[^'']*''|"[^"]*''[^"]*"|\(([^\s,]+, )+[^\s,]+\))$'
# Authors raise it with a sentence too.
sentence: '(?i)\b(no|not|is|are|was|has|unknown|invalid|missing|required|must|cannot|can.t|doesn.t|already) |(?i) (missing|required|exists|unknown)\b'

# When an exception's words are the answer that the caller asked for. All that an item names must hold:
# - `message` is in the exception's own message;
# - `tool` is in the tool's name, its description or its parameters;
# - `after_catch_all`: the author put words of their own before it.
excuses:
  # A tool that runs its caller's code gives that code's exceptions.
  - tool: '(?i)(\b|_)(runs?|exec[a-z]*|eval[a-z]*)[ _-]([\w-]+ ){0,3}(code|script|command|shell|python|javascript|js|test|cell|program|snippet)s?(\b|_)'
  - tool: '(?i:sql)|\b(SELECT|INSERT|WHERE)\b|(?i:\b(fts5?|where.clause|table.?name)\b|"table")'
    message: 'constraint failed|datatype mismatch|syntax error|unrecognized token|incomplete input|unterminated string|column|table|bindings|transaction'
  - tool: '(?i)divi(de|sion|sor)|denominator|calculator|\b(expression|formula)\b'
    message: 'by zero|float modulo|math (domain|range)|negative (power|values)|expected a \w+ input|is not defined'
  # The file system has refused the path that the caller gave.
  - tool: '(?i)"\w*(paths?|file_?name|dir|directory|source|destination)":\{'
    message: 'EISDIR|ENAMETOOLONG|Is a directory|File name too long'
  - after_catch_all: true
    message: '(UNIQUE|FOREIGN KEY|CHECK) constraint failed|EISDIR|Is a directory|codec can.t decode'
  - after_catch_all: true
    tool: '(?i)json'
    message: 'JSON( input| at position|$)|line \d+ column \d+'
  - after_catch_all: true
    tool: '(?i)regex|regular expression'
    message: 'Invalid regular expression|at position \d+'
  - after_catch_all: true
    message: 'isoformat string|does not match format|unconverted data|for month|must be in \d|could not be parsed|time zone|UUID|padding|base64'
  # A backend has answered with a page of HTML.
  - message: '(?i)"<(!doctype|html)'

# A backend that cannot be reached, a missing credential or a missing file is no bug in whatever form it is reported.
surroundings:
  - 'ECONNRE|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|ETIMEDOUT|ENOENT|EACCES|fetch failed'
  - '(Connect\w*|Timeout|URL|HTTP\w*|Http\w*|SSL\w*|Proxy|Socket|UnknownHost|Credentials|Authentication)(Error|Exception)'
  - '(Connect|Read|Pool)Timeout|gaierror|(File|Directory)NotFound|PermissionError'
  - '(?i:connection (refused|reset|failed)|network is unreachable|name resolution|no such host|(could not|can.t) connect)'
  - "'[A-Z_]*(KEY|TOKEN|SECRET|PASSWORD|_URL)'$"

# A short success in these words refuses on purpose, though it lacks `isError`.
refusal: '(?i)\b(not found|no such|unknown|invalid|does ?n.t exist|does not exist|no \w+ (with|named|called|found)|must |cannot|can.t|already)'

# A success that starts like this reads as an error. "Error rate: 2%" and "Error handling: a guide" do not.
error_start:
  - '\W{0,3}(?i:(an? )?(unexpected |internal )?(error|exception)( occurred)?( \d+| (\w+ing|while|during|in) [^:\n]+)?)\**:'
  - '\W{0,3}(?i:failed to |unable to )'
  - '\w+(Error|Exception): '

# The members of a JSON object that only reports a failure. With any other, it is a record that has an error in it.
error_members: [error, message, detail, details, success, ok, status, code, type, error_type, isError, tool, traceback, stack]

# The successes of a tool with one of these words in its name may quote the exceptions of other programs.
quoting_tools: log error exception trace console diagnostic output stderr crash file cat tail head grep clipboard echo validate lint traceback

//! The samples are shortened from real logs, apart from those of Go and .NET.

use super::all;

const NODE_UNCAUGHT: &str = "\
file:///app/n.mjs:1
function save(n){ return n.title.length }
                                 ^

TypeError: Cannot read properties of undefined (reading 'length')
    at save (file:///app/n.mjs:1:34)
    at Timeout._onTimeout (file:///app/n.mjs:4:31)
    at listOnTimeout (node:internal/timers:581:17)

Node.js v20.20.2";

const NODE_LOGGED: &str = "\
Failed to add note: SyntaxError: Unexpected end of JSON input
    at JSON.parse (<anonymous>)
    at async file:///my app/n.mjs:3:194
    at Array.map (<anonymous>) {
  code: 7
}";

const NODE_REJECTION: &str = "\
Error: two
lines
    at C:\\app\\n.js:5:40";

const NODE_EVENT: &str = "\
Error: write after end
    at _write (node:internal/streams/writable:481:11)
Emitted 'error' event on WriteStream instance at:
    at emitErrorNT (node:internal/streams/destroy:169:8) {";

const NODE_INSTALLED: &str = "\
RangeError: Invalid time value
    at format (/x/node_modules/date-fns/format.js:9:1)
    at add (/x/node_modules/notes/index.js:2:1)
    at run (/x/node_modules/@modelcontextprotocol/sdk/dist/mcp.js:7:1)";

const RUST: &str = "\
thread 'tokio-runtime-worker' (21657) panicked at src/main.rs:1:33:
called `Option::unwrap()` on a `None` value
stack backtrace:
   0: __rustc::rust_begin_unwind
             at /rustc/5980/library/std/src/panicking.rs:689:5
   1: p::get
             at ./src/main.rs:1:33
   2: p::main
             at ./src/main.rs:2:12
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.";

const GO: &str = "\
panic: runtime error: invalid memory address or nil pointer dereference
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x4553]

goroutine 7 [running]:
strings.(*Builder).Len(...)
\t/usr/local/go/src/strings/builder.go:52
main.(*store).add(0x0, {0x6f, 0x3})
\t/app/main.go:12 +0x1d
created by main.main in goroutine 1
\t/app/main.go:40 +0x25

goroutine 1 [select]:
main.main()
\t/app/main.go:41 +0x30";

const DOTNET: &str = "\
fail: ModelContextProtocol.Server.McpServer[1433779783]
      \"add\" threw an unhandled exception.
      System.InvalidOperationException: Sequence contains no elements
         at System.Linq.ThrowHelper.ThrowNoElementsException()
         at Notes.Add(String title) in /app/Notes.cs:line 12
      --- End of stack trace from previous location ---
         at ModelContextProtocol.Server.McpServerTool.InvokeAsync()";

const DOTNET_REFUSAL: &str = "\
      System.ArgumentException: No note has this id
         at Notes.Get(String id)";

const JVM: &str = "\
Caused by: java.lang.IndexOutOfBoundsException: Index 0 out of bounds for length 0
\tat java.base/java.util.ArrayList.get(ArrayList.java:427)
\tat com.example.Notes.first(Notes.java:6)
\t... 12 more";

const PYTHON_GROUP: &str = r#"  + Exception Group Traceback (most recent call last):
  |   File "/app/s.py", line 39, in group
  |     async with asyncio.TaskGroup() as g:
  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "/app/s.py", line 38, in one
    |     return 1 / 0
    |            ~~^~~
    | ZeroDivisionError: division by zero
    +------------------------------------
"#;

const PYDANTIC: &str = r#"Traceback (most recent call last):
  File "/x/site-packages/pydantic/type_adapter.py", line 410, in validate_python
    return self.validator.validate_python(
pydantic_core._pydantic_core.ValidationError: 2 validation errors for Note
title
  Input should be a valid string [type=string_type, input_value=None, input_type=NoneType]
    For further information visit https://errors.pydantic.dev/2.14/v/string_type
size
  Field required [type=missing, input_value={}, input_type=dict]
"#;

const WRAPPED_BY_SDK: &str = r#"
The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "/app/middleware.py", line 5, in time_call
    return await call_next(context)
  File "/x/site-packages/mcp/server/mcpserver/tools/base.py", line 247, in run
    raise UnexpectedToolError(f"Error executing tool {self.name}") from exc
mcp.server.mcpserver.exceptions.UnexpectedToolError: Error executing tool add
"#;

const RICH_COLUMN: &str = r#"[01/04/27 19:02:29] ERROR    Tool 'add' raised an unexpected       server.py:544
                             exception
                             Traceback (most recent call last):
                               File
                             "/home/someone/projects/notes/src/ser
                             ver.py", line 23, in add
                                 raise ValueError(f"No note has
                             the id {note_id}")
                             ValueError: No note has the id 7, so
                             nothing was added
                    INFO     Done                                  server.py:550"#;

const RICH_BOX: &str = r#"[01/04/27 19:02:31] Error calling tool 'add'
                    ╭─────────── Traceback (most recent call last) ────────────╮
                    │ /srv/notes/lib/python3.11/site-packages/fastmcp/server/s │
                    │ erver.py:1886 in call_tool                               │
                    │                                                          │
                    │ /app/s.py:17 in add                                      │
                    │                                                          │
                    │   16 │   notes = {}                                      │
                    │ ❱ 17 │   return notes["a b"]                             │
                    │   18 │   raise ValueError("not reached")                 │
                    ╰──────────────────────────────────────────────────────────╯
                    KeyError: 'a b'"#;

fn python(file: &str, line: u32, code: &str, exception: &str) -> String {
    format!("Traceback (most recent call last):\n  File \"{file}\", line {line}, in add\n    {code}\n{exception}\n")
}

fn after_key_error(code: &str, exception: &str) -> String {
    let link = "\nDuring handling of the above exception, another exception occurred:\n\n";
    python("/app/s.py", 3, "notes[key]", "KeyError: 'a'") + link + &python("/app/s.py", 5, code, exception)
}

/// Each trace as its place, its exception, and whether it is deliberate.
fn summary(stderr: &str) -> String {
    let summaries = all(stderr).into_iter().map(|trace| {
        let on_purpose = if trace.is_deliberate { " (deliberate)" } else { "" };
        format!("{} {}{on_purpose}", trace.place.as_deref().unwrap_or("-"), trace.exception.unwrap_or_default())
    });
    summaries.collect::<Vec<_>>().join("\n")
}

#[test]
fn each_runtimes_trace_gives_its_exception_and_the_authors_line() {
    for (stderr, expected) in [
        (NODE_UNCAUGHT, "n.mjs:1 TypeError: Cannot read properties of undefined (reading 'length')"),
        (NODE_LOGGED, "n.mjs:3 SyntaxError: Unexpected end of JSON input"),
        (NODE_REJECTION, "n.js:5 Error: two (deliberate)"),
        (NODE_EVENT, "- Error: write after end"),
        (NODE_INSTALLED, "index.js:2 RangeError: Invalid time value"),
        (RUST, "main.rs:1 called `Option::unwrap()` on a `None` value"),
        (GO, "main.go:12 panic: runtime error: invalid memory address or nil pointer dereference"),
        (DOTNET, "Notes.cs:12 System.InvalidOperationException: Sequence contains no elements"),
        (DOTNET_REFUSAL, "- System.ArgumentException: No note has this id (deliberate)"),
        (JVM, "Notes.java:6 java.lang.IndexOutOfBoundsException: Index 0 out of bounds for length 0"),
        (RICH_BOX, "s.py:17 KeyError: 'a b'"),
        (RICH_COLUMN, "server.py:23 ValueError: No note has the id 7, so nothing was added (deliberate)"),
        ("listening\n  at noon we restart\nError: no trace follows", ""),
    ] {
        assert_eq!(summary(stderr), expected);
    }
}

#[test]
fn a_chain_of_python_exceptions_gives_the_one_that_was_not_handled() {
    for (stderr, expected) in [
        (python("/app/s.py", 3, "notes[key]", "KeyError: 'a'"), "s.py:3 KeyError: 'a'"),
        (python("/x/site-packages/notes/s.py", 3, "raise Gone()", "Gone"), "s.py:3 Gone (deliberate)"),
        (after_key_error("raise ValueError(", "ValueError: No note"), "s.py:5 ValueError: No note (deliberate)"),
        (after_key_error("raise OSError(e)", "OSError: Failed to add: 'a'"), "s.py:3 KeyError: 'a'"),
        (after_key_error("spare.pop()", "IndexError: pop from empty list"), "s.py:5 IndexError: pop from empty list"),
        (PYTHON_GROUP.to_owned(), "s.py:38 ZeroDivisionError: division by zero"),
        (PYDANTIC.to_owned(), "- ValidationError: 2 validation errors for Note: title: Input should be a valid string"),
    ] {
        assert_eq!(summary(&stderr), expected);
        assert_eq!(summary(&(stderr + WRAPPED_BY_SDK)), expected);
    }
}

#[test]
fn a_trace_shows_only_the_authors_frames() {
    let lines = |stderr| all(stderr).remove(0).lines;
    assert_eq!(
        lines(RICH_BOX),
        [r#"File "/app/s.py", line 17, in add"#, r#"  return notes["a b"]"#, "KeyError: 'a b'"]
    );
    assert_eq!(lines(RUST)[1..], ["  at src/main.rs:1", "  at ./src/main.rs:2:12"]);
}

#[test]
fn traces_in_a_row_keep_their_headings() {
    let traces = all(&[RICH_COLUMN, RICH_BOX, DOTNET, RUST].join("\n"));
    let has_heading_and_panics: Vec<_> =
        traces.iter().map(|trace| (trace.heading.contains("add"), trace.is_panic)).collect();
    assert_eq!(has_heading_and_panics, [(true, false), (true, false), (true, false), (false, true)]);
}

#[test]
fn a_log_that_is_cut_anywhere_gives_at_most_its_one_trace() {
    for sample in [NODE_EVENT, RUST, PYTHON_GROUP, PYDANTIC, RICH_COLUMN, RICH_BOX] {
        for (cut, _) in sample.char_indices() {
            assert!(all(&sample[..cut]).len() <= 1, "{}", &sample[..cut]);
        }
    }
}

#[test]
fn huge_and_odd_logs_give_short_traces() {
    let in_gutter = format!("{:20}éé\n{:19}é\n", "", "");
    let start = "Traceback (most recent call last):\n";
    for piece in [start, "    at a (b:1:1)\n", "  File \"a\", line 1\n", "│ │\n", "│ ", "é", "\0\n", &in_gutter]
    {
        for trace in all(&format!("Error: x\n{start}{}\nError: y", piece.repeat(20_000))) {
            assert!(trace.lines.concat().len() < 10_000, "{piece}");
        }
    }
}

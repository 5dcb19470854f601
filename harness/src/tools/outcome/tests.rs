//! The messages are as Node 20, Python 3.10 to 3.14, Java 17 and the SDKs give them.

use serde_json::json;

use super::*;

const JAVASCRIPT: &str = r#"Cannot read properties of undefined (reading 'x')
Cannot set properties of null (setting 'x')
Cannot destructure property 'a' of 'u' as it is undefined.
tags is not iterable
note.tags is not iterable
undefined is not iterable (cannot read property Symbol(Symbol.iterator))
notes.get(...).trim is not a function
Cannot convert undefined or null to object
total is not defined
Cannot create property 'b' on string 'a'
The number 1.5 cannot be converted to a BigInt because it is not an integer
"undefined" is not valid JSON
Unexpected end of JSON input
Unexpected token 'x', "x" is not valid JSON
Expected property name or '}' in JSON at position 1
Unexpected non-whitespace character after JSON at position 2
Reduce of empty array with no initial value
Invalid array length
Invalid count value: -1
Invalid time value
Invalid regular expression: /(/i: Unterminated group
URI malformed
toFixed() digits argument must be between 0 and 100
Invalid currency code : x
The "path" argument must be of type string. Received undefined
Maximum call stack size exceeded"#;

const PYTHON: &str = r#"'NoneType' object has no attribute 'x'
'datetime.date' object has no attribute 'hour'
argument of type 'NoneType' is not a container or iterable
can only concatenate str (not "int") to str
'<' not supported between instances of 'int' and 'NoneType'
unsupported operand type(s) for +: 'NoneType' and 'int'
Unknown format code 'f' for object of type 'str'
list index out of range
cannot use 'list' as a dict key (unhashable type: 'list')
float division by zero
invalid literal for int() with base 10: 'a'
int() argument must be a string, a bytes-like object or a real number, not 'NoneType'
max() arg is an empty sequence
max() iterable argument is empty
mean requires at least one data point
'a' is not in list
list.index(x): x not in list
expected a nonnegative input, got -1.0
fromisoformat: argument must be str
date value out of range
Expecting value: line 1 column 1 (char 0)
Object of type set is not JSON serializable
missing ), unterminated subpattern at position 0
'ascii' codec can't encode character '\xe9' in position 0: ordinal not in range(128)
f() missing 1 required positional argument: 'a'
dictionary changed size during iteration
cannot access local variable 'x' where it is not associated with a value
type NoneType doesn't define __round__ method
too many values to unpack (expected 2, got 3)
Python int too large to convert to SQLite INTEGER
NOT NULL constraint failed: t.a
near "s": syntax error
AssertionError
KeyError('title')
'title'
'Weekly team meeting'
'unknown'
"O'Brien"
('a', 1)"#;

const OTHERS: &str = r#"Cannot invoke "String.length()" because "note.title" is null
Index 0 out of bounds for length 0
begin 0, end 3, length 1
/ by zero
No value present
Object reference not set to an instance of an object.
panic recovered in add tool handler: runtime error: index out of range [0] with length 0
internal panic: assignment to entry in nil map"#;

const REFUSALS: &str = r#"Note 7 not found
'Note 7 not found'
'No note 7'
'Task 7 is archived'
Could not find note: 'abc'
Unknown tag: 'abc'
Division by zero
Invalid URL
Invalid regular expression: (
Invalid regular expression: Invalid regular expression: /(/: Unterminated group
Invalid date: Invalid isoformat string: 'x'
Invalid amount: float() argument must be a string or a real number, not 'NoneType'
Failed to parse the filter: Unexpected end of JSON input
Failed to add user: UNIQUE constraint failed: users.email
Failed to add event: day 29 must be in range 1..28 for month 2 in year 2023
Failed to fetch the page: 404
Failed to fetch the page: Internal server error
Internal Server Error
Circular reference detected: a needs b
Cannot add property to a closed listing
You can only join one team
Variable x is not defined
fetch failed
'WEATHER_API_KEY'
Unexpected token '<', "<!DOCTYPE "... is not valid JSON
(2003, "Can't connect to MySQL server on 'db'")
syntax error at or near "FORM"
Input validation error: Invalid arguments for tool add: Invalid input: expected string, received undefined
Tool 'add' parameter validation failed: title: Required.
failed to deserialize parameters: missing field `title`
validating "arguments": missing properties: ["title"]"#;

const WRAPPERS: [&str; 9] = [
    "",
    "Error: ",
    "❌ Error: ",
    "MCP error -32603: ",
    "Error executing tool add: ",
    "Error calling tool 'add': ",
    "Tool 'add' execution failed: ",
    "An error occurred invoking 'add': ",
    "Error invoking method: ",
];

fn reading(text: &str, is_error: bool, tool: &Value) -> Reading {
    let reply = json!({ "result": { "content": [{ "type": "text", "text": text }], "isError": is_error } });
    read(Message(&reply), tool).reading
}

fn failure(text: &str) -> Reading {
    reading(text, true, &json!({ "name": "add" }))
}

fn assert_all(expected: Reading, texts: impl IntoIterator<Item = impl AsRef<str>>, read: impl Fn(&str) -> Reading) {
    let wrong = texts.into_iter().filter(|text| read(text.as_ref()) != expected).map(|text| text.as_ref().to_owned());
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0], "these are not read as {expected:?}");
}

fn runtime_messages() -> impl Iterator<Item = &'static str> {
    [JAVASCRIPT, PYTHON, OTHERS].into_iter().flat_map(str::lines)
}

#[test]
fn a_runtimes_message_is_an_exception_in_any_wrapper() {
    for wrapper in WRAPPERS.iter().chain(&["Failed to add note: ", "Error adding note: ", "Export failed: "]) {
        assert_all(Reading::Exception, runtime_messages().map(|message| format!("{wrapper}{message}")), failure);
    }
}

#[test]
fn a_refusal_is_one_in_any_wrapper() {
    for wrapper in WRAPPERS {
        assert_all(Reading::Refusal, REFUSALS.lines().map(|message| format!("{wrapper}{message}")), failure);
    }
}

#[test]
fn an_exception_that_is_returned_as_a_success_is_found() {
    let success = |text: &str| reading(text, false, &json!({ "name": "add" }));
    let forms: [fn(&str) -> String; 4] = [
        |message| format!("Error: {message}"),
        |message| format!("Failed to add note: {message}"),
        |message| json!({ "error": message }).to_string(),
        |message| format!(r#"{{"success": false, "message": {}}}"#, json!(message)),
    ];
    for form in forms {
        assert_all(Reading::Exception, runtime_messages().map(form), success);
    }
}

#[test]
fn a_success_that_quotes_an_error_is_no_bug() {
    let exception = "TypeError: Cannot read properties of undefined (reading 'x')";
    for (tool, text, expected) in [
        ("tail_logs", exception.to_owned(), Reading::Success),
        ("readFile", format!("Error: {exception}"), Reading::Success),
        ("search", format!("1. {exception}"), Reading::Success),
        ("get_job", json!({ "error": exception, "id": 7 }).to_string(), Reading::Success),
        ("get_note", json!({ "error": "not found" }).to_string(), Reading::Success),
        ("get_metrics", "Error rate: 2%".to_owned(), Reading::Success),
        ("get_page", "Error handling: a guide".to_owned(), Reading::Success),
        ("get_build", format!("Error: 2 checks did not pass\n{exception}"), Reading::UnflaggedError),
        ("read_file", "Error: no such file".to_owned(), Reading::UnflaggedError),
    ] {
        assert_eq!(reading(&text, false, &json!({ "name": tool })), expected, "{tool}: {text}");
    }
}

#[test]
fn an_answer_to_what_the_caller_wrote_is_a_refusal() {
    for (description, text) in [
        ("Execute a SELECT query on the SQLite database", r#"near "x": syntax error"#),
        ("Runs Python code", "name 'x' is not defined"),
        ("Divides two numbers", "Error executing tool it: float division by zero"),
        ("Imports notes from JSON", "Failed to import: Unexpected end of JSON input"),
        ("Searches with a regex", "Search failed: nothing to repeat at position 0"),
    ] {
        assert_eq!(
            reading(text, true, &json!({ "name": "it", "description": description })),
            Reading::Refusal,
            "{text}"
        );
        assert_eq!(failure(text), Reading::Exception, "{text}");
    }
}

#[test]
fn a_stack_trace_in_a_reply_is_judged_by_its_exception() {
    let node = |exception: &str| format!("{exception}\n    at add (/app/server.js:3:9)");
    let python =
        |exception: &str| format!("Traceback (most recent call last):\n  File \"s.py\", line 3\n{exception}\n");
    assert_all(Reading::Exception, [node("RangeError: Invalid time value"), python("KeyError: 'a'")], failure);
    assert_eq!(failure("Traceback (most recent call last): IndexError"), Reading::Exception);
    assert_all(Reading::Refusal, [node("Error: Note not found"), python("ValueError: Note not found")], failure);
}

#[test]
fn what_an_sdk_hides_is_a_hidden_exception() {
    let texts = [
        "Error executing tool add",
        "Error executing tool add: ",
        "Error executing tool add: null",
        "Error calling tool 'add'",
        "Error executing tool add: unhandled errors in a TaskGroup (1 sub-exception)",
        "An error occurred invoking 'add'.",
        "request handler panicked",
        "Internal server error",
    ];
    assert_all(Reading::HiddenException, texts, failure);
}

#[test]
fn an_sdks_refusal_of_a_result_is_invalid_output() {
    let texts = [
        "MCP error -32602: Output validation error: Invalid structured content for tool add: Required",
        "Handler returned an invalid result",
        "validating tool output: missing properties",
        "output schema validation failed: /id: want string",
        "Tool (add) output validation failed: Validation failed",
    ];
    assert_all(Reading::InvalidOutput, texts, failure);
}

#[test]
fn a_complaint_of_pydantic_is_read_by_its_model() {
    let tool = json!({ "name": "Add", "outputSchema": { "title": "Note" } });
    for (model, details, expected) in [
        ("AddArguments", "string_type, input_value=None", Reading::Refusal),
        ("call[Add]", "string_type, input_value=None", Reading::Refusal),
        ("AddOutput", "int_type, input_value='a'", Reading::InvalidOutput),
        ("Note", "missing, input_value={}", Reading::InvalidOutput),
        ("Note", "value_error, input_value='a'", Reading::Refusal),
        ("Author", "string_type, input_value=None", Reading::Exception),
    ] {
        let text = format!("Error executing tool Add: 1 validation error for {model}\ntitle\n  Wrong [type={details}]");
        assert_eq!(reading(&text, true, &tool), expected, "{text}");
    }
}

#[test]
fn one_cause_has_one_text_whatever_the_values() {
    assert_eq!(without_values("Error: no note 'a b' in list 7"), without_values("no note 'c' in list 12"));
    assert_eq!(without_values(r#"{"error": "list index out of range"}"#), "list index out of range");
}

#[test]
fn huge_and_odd_texts_are_read_as_no_bug() {
    for piece in ["Error: ", "Failed to x: ", "{\"error\":", "é", "'", "\n", "\0", "a.", "Cannot read property "] {
        let text = piece.repeat(200_000);
        assert_eq!(failure(&text), Reading::Refusal, "{piece}");
        assert_eq!(reading(&text, false, &Value::Null), Reading::Success, "{piece}");
        assert!(without_values(&text).len() < MAX_READ_BYTES);
    }
}

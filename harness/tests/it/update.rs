//! `run --update` rewrites failing literals, and nothing else.

use crate::support::{BINARY, Folder, finish};

/// The exit status, and the file afterwards.
fn updated(text: &str) -> (i32, String) {
    let folder = Folder::with(&[("a.yaml", text)]);
    let mut command = folder.command(&["run", "a.yaml", "--mock", "--update", "--var", "KEY"]);
    (finish(command.env("KEY", "s3cret-value")).status, folder.read("a.yaml"))
}

fn scenario(steps: &str) -> String {
    format!("# kept\nname: a\nsteps:\n{steps}\n")
}

#[test]
fn literals_change_and_comments_operators_and_layout_stay() {
    let echo = "- tool: echo\n  arguments: { text: 'né: $${x}' }\n  result:\n";
    for (steps, old, new) in [
        (format!("{echo}    content: [{{ type: {{ $type: string }}, text: OLD }}] # why"), "tea", "\"né: $${x}\""),
        (format!("{echo}    content:\n    - text: OLD   # why"), "'tea'", "'né: $${x}'"),
        (format!("{echo}    content:\n    - text: OLD"), "| # why\n        tea", "|- # why\n        né: $${x}"),
        (format!("{echo}    content: OLD # why"), "[]", "[{ type: text, text: \"né: $${x}\" }]"),
        (format!("{echo}    content: {{ $length: OLD }}"), "4", "1"),
        ("- value: [c, b, a]\n  matches: { $unordered: OLD }".to_owned(), "[b, x, a]", "[b, a, c]"),
        ("- request: acme/none\n  error: { code: OLD }\n- { value: 1, matches: 1.0 }".to_owned(), "1", "-32601"),
    ] {
        let [before, after] = [old, new].map(|value| scenario(&steps.replace("OLD", value)));
        assert_eq!(updated(&before), (0, after.clone()));
        let [before, after] = [before, after].map(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(updated(&before), (0, after));
    }
}

#[test]
fn one_value_that_does_not_fit_holds_up_no_other() {
    let steps =
        "- { value: 2, matches: OLD }\n- value: [1, 2]\n  matches: !!str &unused a\n- { value: 2, matches: OLD }";
    assert_eq!(updated(&scenario(&steps.replace("OLD", "1"))), (1, scenario(&steps.replace("OLD", "2"))));
}

#[test]
fn what_cannot_be_rewritten_safely_still_fails() {
    for steps in [
        "- { value: a, matches: { $regex: b } }",
        "- { value: '${revision}', matches: differs by era }",
        "- { value: 'key ${KEY}', matches: a secret }",
        "- { value: a, matches: 'b${other?}' }",
        "- { value: [1, 2], matches: [{ $type: number }] }",
        "- { value: &both a, matches: a }\n- { value: b, matches: *both }",
        "- value: [1]\n  matches:\n  - 1 # why\n  - 2",
        "- { value: {}, matches: { missing: 1 } }",
        "- { tool: missing, result: { content: [] } }",
    ] {
        assert_eq!(updated(&scenario(steps)), (1, scenario(steps)));
    }
}

#[test]
fn an_outage_is_never_saved_as_the_expectation() {
    let down = "tools: [{ name: search, reply: { isError: true, content: [{ type: text, text: db down }] } }]";
    let cases = [
        "- tool: search\n  result: { content: [{ text: good }] }",
        "- tool: search\n  result: { isError: false, content: [{ text: good }] }",
        "- tool: search\n  anything: true\n  save: found\n- value: ${found.result.content}\n  matches: [{ text: good }]",
    ];
    for steps in cases {
        let text = scenario(steps);
        let folder = Folder::with(&[("a.yaml", &text), ("down.yaml", down)]);
        let finished = folder.proctor(&["run", "a.yaml", "--update", "--", BINARY, "mock", "--script", "down.yaml"]);
        assert_eq!((finished.status, folder.read("a.yaml")), (1, text), "{}", finished.stdout);
    }
}

//! Tests of the shapes and formats, on small messages.

use serde_json::{Value, json};

use super::formats::{Format, Grade};
use super::*;
use crate::catalogue::RequirementId;
use crate::revision::Revision::{V2024_11_05, V2025_03_26, V2025_06_18, V2025_11_25, V2026_07_28};

#[derive(Default)]
struct Verdicts {
    held: Vec<&'static str>,
    broken: Vec<String>,
}

impl Observer for Verdicts {
    fn held(&mut self, requirement: RequirementId) {
        self.held.push(requirement.as_str());
    }

    fn broken(&mut self, requirement: RequirementId, _: &str, message: String) {
        self.broken.push(format!("[{requirement}] {message}"));
    }
}

fn judge(revision: Revision, method: &str, part: Part, value: Option<&Value>) -> Verdicts {
    let mut verdicts = Verdicts::default();
    check(revision, method, part, value, &mut verdicts);
    verdicts
}

fn result(revision: Revision, method: &str, value: Value) -> String {
    judge(revision, method, Part::Result, Some(&value)).broken.join("\n")
}

fn params(revision: Revision, method: &str, value: Value) -> String {
    judge(revision, method, Part::Params, Some(&value)).broken.join("\n")
}

#[test]
fn every_requirement_is_in_the_catalogue_for_its_revision() {
    for revision in Revision::ALL {
        let known = |id: &RequirementId| id.requirement().revisions.contains(revision);
        let unknown: Vec<_> = requirements(revision).iter().filter(|id| !known(id)).collect();
        assert!(unknown.is_empty(), "not in the catalogue for {revision}: {unknown:?}");
    }
}

#[test]
fn methods_belong_to_revisions_and_senders() {
    let both = Method { from_client: true, from_server: true, is_request: true };
    assert_eq!(method(V2025_11_25, "ping"), Some(both));
    assert_eq!(method(V2026_07_28, "tasks/get"), Some(Method { from_server: false, ..both }));
    assert_eq!(method(V2024_11_05, "notifications/progress"), Some(Method { is_request: false, ..both }));
    assert_eq!(method(V2026_07_28, "roots/list"), None);
    assert_eq!(method(V2025_03_26, "elicitation/create"), None);
}

#[test]
fn a_fault_names_its_place_and_its_best_requirement() {
    let tools = json!({ "tools": [{ "name": "a", "inputSchema": {} }], "nextCursor": null });
    assert_eq!(
        result(V2025_06_18, "tools/list", tools),
        "[schema.tool-schema-is-object] tools[0].inputSchema.type: expected \"object\", found nothing\n\
         [schema.result] nextCursor: expected a string, found null"
    );
    assert_eq!(
        result(V2024_11_05, "tools/list", json!([])),
        "[schema.result] result: expected an object, found an empty array"
    );
}

#[test]
fn only_what_was_tested_and_never_broken_has_held() {
    let list = json!({ "resultType": "complete", "tools": [], "ttlMs": -1.0, "cacheScope": "public" });
    let mut verdicts = judge(V2026_07_28, "tools/list", Part::Result, Some(&list));
    verdicts.held.sort_unstable();
    assert_eq!(
        verdicts.held,
        ["caching.hints-present", "jsonrpc.result-type-known", "jsonrpc.result-type-present", "schema.result"]
    );
    assert_eq!(verdicts.broken, ["[caching.ttl-not-negative] ttlMs: expected 0 or more, found -1.0"]);
}

#[test]
fn a_later_field_is_unknown_but_a_later_content_type_is_wrong() {
    assert_eq!(result(V2025_03_26, "tools/call", json!({ "content": [], "structuredContent": 1 })), "");
    let audio = json!({ "content": [{ "type": "audio", "data": "", "mimeType": "audio/wav" }] });
    assert_eq!(result(V2025_03_26, "tools/call", audio.clone()), "");
    assert_eq!(
        result(V2024_11_05, "tools/call", audio),
        r#"[schema.result] content[0].type: expected "text", "image" or "resource", found "audio""#
    );
}

#[test]
fn resource_contents_need_one_good_body() {
    let read = |contents| result(V2025_11_25, "resources/read", json!({ "contents": [contents] }));
    assert_eq!(read(json!({ "uri": "a:b", "text": null, "blob": "AA==" })), "");
    assert_eq!(
        read(json!({ "uri": "a:b" })),
        r#"[schema.result] contents[0]: expected a member "text" or "blob", found none"#
    );
    assert_eq!(
        read(json!({ "uri": "a:b", "blob": "?" })),
        r#"[resources.binary-encoded] contents[0].blob: expected base64, found "?""#
    );
}

#[test]
fn the_result_type_chooses_the_shape() {
    let asks = |request| json!({ "resultType": "input_required", "inputRequests": { "a b": request } });
    assert_eq!(result(V2026_07_28, "resources/read", asks(json!({ "method": "roots/list" }))), "");
    for (method, value, expected) in [
        ("tools/list", asks(json!({ "method": "roots/list" })), "[mrtr.supported-methods-only] resultType:"),
        ("tools/call", asks(json!({ "method": "ping" })), r#"[mrtr.input-request-kinds] inputRequests["a b"].method:"#),
        ("tools/call", asks(json!({ "method": "elicitation/create" })), "[schema.input-request]"),
        ("tools/call", json!({ "resultType": "input_required" }), "[mrtr.result-not-empty] result:"),
        ("tools/call", json!({ "resultType": "done" }), "[jsonrpc.result-type-known] resultType:"),
        ("tools/call", json!({ "content": [] }), "[jsonrpc.result-type-present] resultType:"),
        ("acme/other", json!({}), "[jsonrpc.result-type-present] resultType:"),
    ] {
        let found = result(V2026_07_28, method, value);
        assert!(found.starts_with(expected) && found.lines().count() == 1, "{found}");
    }
}

#[test]
fn tasks_have_the_shape_of_their_revision() {
    let time = "2026-01-01T00:00:00Z";
    let mut task = json!({ "taskId": "1", "status": "failed", "createdAt": time, "lastUpdatedAt": time, "ttl": null });
    assert_eq!(result(V2025_11_25, "tools/call", json!({ "task": task })), "");
    assert!(result(V2025_06_18, "tools/call", json!({ "task": task })).contains("content: expected an array"));

    task["resultType"] = json!("task");
    assert!(result(V2026_07_28, "tools/call", task.clone()).starts_with("[tasks-extension.task-fields] ttlMs:"));
    task["ttlMs"] = json!(5);
    assert_eq!(result(V2026_07_28, "tools/call", task.clone()), "");
    assert!(result(V2026_07_28, "prompts/get", task.clone()).starts_with("[tasks-extension.tool-calls-only]"));
    task["resultType"] = json!("complete");
    assert!(result(V2026_07_28, "tasks/get", task).starts_with("[tasks-extension.status-payload] error:"));
}

#[test]
fn absent_params_are_empty_params() {
    assert_eq!(judge(V2025_11_25, "tools/list", Part::Params, None).broken, [""; 0]);
    assert_eq!(
        judge(V2026_07_28, "tools/list", Part::Params, None).broken,
        ["[meta.required-fields-sent] _meta: expected an object, found nothing"]
    );
    assert_eq!(judge(V2026_07_28, "notifications/acme", Part::Params, None).broken, [""; 0]);
}

#[test]
fn meta_keys_have_a_format_from_2025_06_18() {
    let meta = json!({ "_meta": { "_private": 1 } });
    assert_eq!(params(V2025_03_26, "ping", meta.clone()), "");
    assert!(params(V2025_06_18, "ping", meta).starts_with("[meta.key-format] _meta._private:"));
}

#[test]
fn only_errors_that_define_data_are_judged() {
    let mut verdicts = Verdicts::default();
    check_error(V2025_11_25, &json!({ "code": -32022 }), &mut verdicts);
    check_error(V2026_07_28, &json!({ "code": -32022, "data": { "supported": [] } }), &mut verdicts);
    assert_eq!(verdicts.held, [""; 0]);
    assert_eq!(verdicts.broken, ["[schema.error-data] data.requested: expected a string, found nothing"]);
}

#[test]
fn reports_are_clipped_escaped_and_bounded() {
    let tools = json!({ "tools": vec!["\u{1b}é".repeat(500); 500] });
    let broken = judge(V2025_11_25, "tools/list", Part::Result, Some(&tools)).broken;
    assert_eq!(broken.len(), 100);
    assert!(broken[0].len() < 400 && !broken[0].contains('\u{1b}'), "{}", broken[0]);
}

#[track_caller]
fn grades(format: &str, right: &[&str], doubtful: &[&str], wrong: &[&str]) {
    let grade = |text| Format::named(format).unwrap().grade_text(text);
    for text in right {
        assert_eq!(grade(text), Grade::Right, "{text}");
    }
    for text in doubtful {
        assert!(matches!(grade(text), Grade::Doubtful(_)), "{text}");
    }
    for text in wrong {
        assert_eq!(grade(text), Grade::Wrong, "{text}");
    }
}

#[test]
fn formats_tell_doubtful_from_wrong() {
    grades(
        "base64",
        &["", "AA==", "+/9z"],
        &["AA", "AAAA\r\nAA==\n"],
        &["A", "AA=", "A===", "-_-_", "no no", "AA==AA==", "@[`{"],
    );
    grades(
        "uri",
        &["a:", "urn:x:y", "file:///a%20b", "http://[::1]:1/?a#b"],
        &["file:///é", "app://x/[id]", "a://b:c/", "a:100%"],
        &["", "/tmp/a", "a b:c", "my_app://x", "file:///a b", r"C:\a"],
    );
    grades(
        "uri-template",
        &["", "a://é/it's/{+path}{?a,b*}{x:3}%20", "{a.b}"],
        &["a://{user-id}", "a://{é}", "a:|"],
        &["a://{", "a://}", "a://{}", "a://{a b}", "a://{{a}}", "a://{a:path}", "a b"],
    );
    grades(
        "mime-type",
        &["image/svg+xml", "text/html;profile=mcp-app", "a/b ; c=d"],
        &[],
        &["", "png", "a/", "a/b/c", "a b/c"],
    );
    grades(
        "time",
        &["2025-01-12T15:00:58Z", "2024-02-29t23:59:60.5+05:30"],
        &["2025-01-12T15:00:58.1", "2025-01-12", "20250112T150058Z", "2025-01-12 15:00:58+00"],
        &["", "yesterday", "1736694058", "2025-02-30T00:00:00Z", "2025-13-01", "2025-01-12T25:00:00Z"],
    );
    grades("icon-size", &["48x48", "any"], &[], &["48", "1x1 2x2"]);
}

#[test]
fn metadata_formats_follow_their_grammars() {
    grades(
        "meta-key",
        &["", "a", "0", "a.b-c/", "com.example/a_b.c"],
        &[],
        &["/a", "1a/b", "a-/b", "a..b/c", "a/b/c", "a_", "é"],
    );
    grades("extension-id", &["com.example/a"], &[], &["a", "a/b c"]);
    let parent =
        |version: &str, trace: &str, rest: &str| format!("{version}-{}-00f067aa0ba902b7-01{rest}", trace.repeat(32));
    grades(
        "traceparent",
        &[&parent("00", "a", ""), &parent("01", "a", "-more")],
        &[],
        &["", &parent("00", "0", ""), &parent("00", "A", ""), &parent("ff", "a", ""), &parent("00", "a", "-more")],
    );
    grades("tracestate", &["", "a=1, ,t@s=x y"], &[], &["a", "A=1", "a=b=c", &"a=1,".repeat(33)]);
    grades("baggage", &["a=", "a = 1;p;q=2 , b=x%20="], &[], &["a", "a=b c", "=1"]);
}

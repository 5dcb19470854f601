use mcp_proctor_reports::{Finding, Report, ScenarioResult, ScenarioStatus};
use mcp_proctor_scenarios::wire::Framing;
use mcp_proctor_scenarios::{Revision, Transport};
use serde_json::json;

use super::*;

fn frame(bytes: impl Into<bytes::Bytes>) -> Frame {
    Frame::new(bytes, Framing::Body)
}

fn mark(frame: &Frame, spot: Spot<'_>) -> Marked {
    let mut traffic = Traffic::default();
    traffic.add_frame(Role::Server, frame);
    traffic.marked(Role::Server, &spot)
}

#[test]
fn a_value_far_into_a_list_is_shown_with_its_surroundings_and_its_tool() {
    let tool = |index: usize| json!({ "name": format!("t{index}"), "title": "é".repeat(99), "type": "object" });
    let frame = frame(json!({ "result": { "tools": (0..50).map(tool).collect::<Vec<_>>() } }).to_string());
    let marked = mark(&frame, Spot::Value(&frame.json().unwrap()["result"]["tools"][37]["type"]));
    let [before, inside, after] = marked.lines[0].split();
    assert!(before.starts_with("…é") && before.ends_with("é\","), "{before}");
    assert_eq!(inside, r#""type":"object""#);
    assert!(after.starts_with(r#"},{"name":"t38""#) && after.ends_with("é…"), "{after}");
    assert_eq!(marked.listed.tool.as_deref(), Some("t37"));
}

#[test]
fn each_kind_of_spot_marks_the_bytes_as_they_were_sent() {
    let frame = frame(r#"[ {"a": "x"}, {"b/c" : [1.50, "x"], "\u0064": {}} ]"#);
    let second = &frame.json().unwrap()[1];
    let name = second.as_object().unwrap().keys().next_back().unwrap();
    for (spot, expected) in [
        (Spot::Below(second, "/b~1c/0"), "1.50"),
        (Spot::Below(second, "/b~1c/7/missing"), r#""b/c" : [1.50, "x"]"#),
        (Spot::Text(name), r#""\u0064": {}"#),
        (Spot::Text(second["b/c"][1].as_str().unwrap()), r#""x""#),
        (Spot::Text("1.5"), "1.5"),
        (Spot::Bytes(49..99), " ]"),
        (Spot::Value(&json!("x")), ""),
    ] {
        assert_eq!(mark(&frame, spot.clone()).lines[0].split()[1], expected, "{spot:?}");
    }
}

#[test]
fn bytes_that_are_not_utf_8_can_be_told_apart() {
    let marked = mark(&frame(&b"\"caf\xe9\""[..]), Spot::Bytes(4..5));
    assert_eq!(marked.lines[0].split(), ["\"caf", r"\xe9", "\""]);
}

#[test]
fn a_header_is_marked_whether_it_is_there_or_not() {
    let mut headers = http::HeaderMap::new();
    headers.insert("x-accel-buffering", "yes".parse().unwrap());
    headers.insert("mcp-session-id", "private".parse().unwrap());
    let mut traffic = Traffic::default();
    traffic.add_response_head(&Arc::new(ResponseHead { status: 200, headers }));
    let line = |name| traffic.marked(Role::Server, &Spot::Header(name)).lines.remove(0);
    assert_eq!(line("x-accel-buffering").split(), ["HTTP 200 · mcp-session-id: … · ", "x-accel-buffering: yes", ""]);
    assert_eq!(line("allow").split()[1], "(no allow header)");
    assert_eq!(line("mcp-session-id").split()[1], "mcp-session-id: …");
}

#[test]
fn a_long_conversation_keeps_the_message_that_a_finding_is_about() {
    let frames: Vec<Frame> = (0..500).map(|id| frame(json!({ "id": id, "result": null }).to_string())).collect();
    let finding_on = |frame: &Frame, scenario: Option<&str>| Finding {
        evidence: mark(frame, Spot::Below(frame.json().unwrap(), "/result")).lines,
        scenario: scenario.map(str::to_owned),
        ..Finding::new("schema.result", Role::Server, Revision::V2025_11_25, Transport::Stdio, String::new())
    };
    let never_recorded = frame(r#"{"id":"late","result":null}"#);
    let mut report = Report {
        findings: vec![finding_on(&frames[300], None), finding_on(&never_recorded, Some("long"))],
        scenarios: vec![ScenarioResult {
            conversation: frames.iter().flat_map(|frame| mark(frame, Spot::Whole).lines).collect(),
            ..ScenarioResult::new("long", Revision::V2025_11_25, Transport::Stdio, ScenarioStatus::Failed)
        }],
        ..Report::default()
    };
    conversations::mark_and_shorten(&mut report);

    let lines = &report.scenarios[0].conversation;
    let marked: Vec<_> = lines.iter().filter(|line| line.broken == ["schema.result"]).map(Line::split).collect();
    assert_eq!(marked, [[r#"{"id":300,"#, r#""result":null"#, "}"], [r#"{"id":"late","#, r#""result":null"#, "}"]]);
    assert_eq!(lines[120].text, "(170 more, left out here)");
}

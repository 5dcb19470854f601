//! The checklist for a server that speaks only the legacy era.

use mcp_proctor_scenarios::json;
use serde_json::Value;

use crate::support::{Folder, HttpMock};

/// `visits` answers otherwise once its session has used it.
const LEGACY: &str = "
mode: { revisions: legacy, builtin: true }
tools: [{ name: visits, reply: again, annotations: { readOnlyHint: true, openWorldHint: false } }]
steps: [{ on: tools/call, tool: visits, nth: 1, reply: first }]";

#[test]
fn each_item_names_the_tools_that_were_seen_to_need_it() {
    let folder = Folder::with(&[("legacy.yaml", LEGACY)]);
    let mock = HttpMock::start(&["--script", folder.path("legacy.yaml").to_str().unwrap()]);
    let run = folder.proctor(&["check", "--revision", "2026-07-28", "--json", &mock.url]);
    let report = run.json();
    let items = json::items(&report["migration"]);
    assert!(run.status == 3 && json::text(&items[0]["text"]).contains("SDK"), "{report}");
    let tools_of = |page: &str| -> &[Value] {
        json::items(&items.iter().find(|item| json::text(&item["link"]).ends_with(page)).expect(page)["tools"])
    };
    for (page, tool) in [
        ("mrtr", "ask_user"),
        ("sampling", "ask_model"),
        ("roots", "ask_roots"),
        ("logging", "count"),
        ("stateful-tools", "visits"),
        ("changelog", "save_note"),
    ] {
        assert!(
            tools_of(page).contains(&tool.into()) && !tools_of(page).contains(&"echo".into()),
            "{page}: {items:#?}"
        );
    }
}

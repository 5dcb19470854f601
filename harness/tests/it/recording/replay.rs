//! A recording as a scenario, and a recording or a snapshot as a stand-in.

use super::{Desk, TOUR, passes};
use crate::support::{BINARY, HttpMock, proctor};

/// A server that makes up an id and a time on each launch, and a conversation that sends the id back.
fn notes(id: &str, time: &str, text: &str) -> String {
    format!(
        "tools:
  - {{ name: add, reply: {{ content: [{{ type: text, text: 'saved at {time}' }}], structuredContent: {{ id: {id} }} }} }}
  - {{ name: read }}
steps:
  - {{ on: tools/call, tool: read, arguments: {{ noteId: {id} }}, sequence: [{{ reply: {text} }}, {{ reply: gone }}] }}"
    )
}

const USE_OF_NOTES: &str = r#"
name: notes
steps:
  - { tool: add, result: { structuredContent: { id: { $capture: id } } } }
  - { tool: read, arguments: { noteId: "${id}" }, result: { content: [{ text: milk }] } }
  - { tool: read, arguments: { noteId: "${id}" }, result: { content: [{ text: gone }] } }
"#;

#[test]
fn a_recording_of_either_era_is_a_scenario_and_a_stand_in_for_both() {
    let desk = Desk::new();
    let tour = desk.write("tour.yaml", TOUR);
    desk.over_stdio("legacy", &["run", &tour, "--revision", "2025-11-25"], &["--page-size", "20"]);
    desk.over_http("modern", &["run", &tour, "--revision", "2026-07-28"], &[]);
    for name in ["legacy", "modern"] {
        let (recording, scenario) = (desk.path(name), desk.path(&format!("{name}.yaml")));
        passes(&proctor(&["record", "--from", &recording, "-o", &scenario]));
        assert_eq!(proctor(&["record", "--from", &recording, "-o", &scenario]).status, 2);
        passes(&proctor(&["run", &scenario, "--", BINARY, "mock"]));

        let stand_in = HttpMock::start(&["--replay", &recording]);
        let old_url = stand_in.url.replace("/mcp", "/sse");
        for target in
            [&["--url", &stand_in.url][..], &["--url", &old_url], &["--", BINARY, "mock", "--replay", &recording]]
        {
            passes(&proctor(&[&["run", &tour, &scenario], target].concat()));
        }
    }
}

#[test]
fn a_scenario_allows_what_is_volatile_and_catches_what_is_not() {
    let desk = Desk::new();
    let (own, scenario) = (desk.write("own.yaml", USE_OF_NOTES), desk.path("made.yaml"));
    let first = desk.write("first.yaml", &notes("n17", "2027-01-02T10:00:00Z", "milk"));
    desk.over_stdio("t", &["run", &own, "--revision", "2025-11-25"], &["--script", &first]);
    passes(&proctor(&["record", "--from", &desk.path("t"), "-o", &scenario]));
    for (text, status) in [("milk", 0), ("eggs", 1)] {
        let later = desk.write("later.yaml", &notes("n99", "2028-05-06T11:22:33Z", text));
        assert_eq!(proctor(&["run", &scenario, "--", BINARY, "mock", "--script", &later]).status, status);
    }

    // The stand-in gives a repeated request its replies in turn, and explains one that it never saw.
    let other = desk.write("other.yaml", "name: other\nsteps: [{ tool: read, arguments: { noteId: n1 } }]");
    let play = |file: &str| proctor(&["run", file, "--", BINARY, "mock", "--replay", &desk.path("t")]);
    passes(&play(&own));
    let unmatched = play(&other);
    assert!(unmatched.status == 1 && unmatched.stdout.contains("the nearest step, at"), "{}", unmatched.stdout);
}

#[test]
fn a_snapshot_is_served_with_the_same_surface_and_valid_replies() {
    let desk = Desk::new();
    let server = "tools: [{ name: sum, annotations: { readOnlyHint: true, openWorldHint: false },
    outputSchema: { type: object, properties: { n: { type: integer, minimum: 3 } }, required: [n] } }]
templates: [{ uriTemplate: 'note://{id}' }]";
    let (script, snapshot) = (desk.write("server.yaml", server), desk.path("surface.json"));
    passes(&proctor(&["snapshot", "-o", &snapshot, "--", BINARY, "mock", "--script", &script, "--without", "logging"]));
    let stand_in = ["--", BINARY, "mock", "--replay", &snapshot];
    assert_eq!(proctor(&[&["snapshot"], &stand_in[..]].concat()).stdout, desk.read("surface.json"));
    let steps = "[{ tool: sum, result: { structuredContent: { n: 3 } } }, { request: resources/read, params: { uri: 'note://1' } }]";
    let scenario = desk.write("use.yaml", &format!("name: use\nsteps: {steps}"));
    passes(&proctor(&[&["run", &scenario], &stand_in[..]].concat()));
}

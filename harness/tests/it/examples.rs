//! The YAML in the docs works, and every shipped scenario fits the schema that editors are given.

use std::path::Path;

use mcp_proctor::own;
use mcp_proctor::scenarios::json_schema::Schema;
use mcp_proctor::scenarios::language::{Node, Scenario, Source};

use crate::support::{BINARY, Folder, proctor};

/// A mock script for the server that the examples in the docs are written for.
const NOTES: &str = "
mode: { builtin: true }
tools:
  - { name: add_note }
  - { name: delete_note, reply: deleted }
  - { name: start_export, reply: started job a1 }
  - { name: export_status, reply: '{\"state\":\"done\"}' }
templates: [{ uriTemplate: 'notes://{id}', reply: milk }]
steps:
  - { on: tools/call, tool: add_note, arguments: { text: '' }, reply: { content: [{ type: text, text: empty }], isError: true } }
  - { on: tools/call, arguments: { id: none }, reply: { content: [{ type: text, text: no such job }], isError: true } }
  - { on: tools/call, tool: export_status, nth: 1, reply: '{\"state\":\"running\"}' }
  - { on: tools/call, tool: add_note, reply: { content: [], structuredContent: { id: 7 } } }
  - { on: notes/count, reply: { count: 1 } }";

fn schema() -> Schema {
    Schema::compile(&proctor(&["schema"]).json()).unwrap()
}

/// Returns the YAML examples on a page of the docs.
fn yaml_blocks(page: &str) -> Vec<String> {
    let text = Source::read(&Path::new("../docs").join(page)).unwrap().text.replace("\r\n", "\n");
    let blocks: Vec<_> =
        text.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect();
    assert!(!blocks.is_empty(), "{page}");
    blocks
}

#[test]
fn the_scenarios_in_the_docs_pass() {
    let schema = schema();
    let of_contributors = yaml_blocks("contributing.md").into_iter().filter(|block| block.contains("\nsteps:"));
    let blocks = ["scenarios.md", "run.md"].into_iter().flat_map(yaml_blocks).chain(of_contributors);
    let (shared, blocks): (Vec<_>, Vec<_>) = blocks.partition(|block| block.starts_with("# shared.yaml"));
    for block in blocks {
        let folder = Folder::with(&[("a.yaml", &block), ("notes.yaml", NOTES), ("shared.yaml", &shared[0])]);
        let finished = folder.proctor(&["run", "a.yaml", "--json", "--", BINARY, "mock", "--script", "notes.yaml"]);
        assert!(
            finished.status == 0 && !finished.stdout.contains("\"skipped\""),
            "{block}{}{}",
            finished.stdout,
            finished.stderr
        );
        for document in Node::documents(&Source::new("a.yaml", format!("{}---\n{block}", shared[0]))).unwrap() {
            assert_eq!(schema.validate(&document.to_value()), Ok(()), "{block}");
        }
    }
}

#[test]
fn the_scripts_in_the_docs_are_served() {
    // An example with `breaks` is a seeded fault, which `--script` does not take.
    for block in yaml_blocks("mock.md").iter().filter(|block| !block.contains("\nbreaks:")) {
        let finished =
            Folder::with(&[("a.yaml", block)]).proctor(&["probe", "--", BINARY, "mock", "--script", "a.yaml"]);
        assert_eq!(finished.status, 0, "{block}{}", finished.stderr);
    }
}

#[test]
fn every_shipped_scenario_fits_the_schema() {
    let schema = schema();
    let folders = [
        "../scenarios/data/suite",
        "../scenarios/data/faults/server",
        "tests/scenarios",
        "../xtask/interop/rust/tests",
    ];
    let documents = own::documents(&folders).unwrap();
    let mut refused = Vec::new();
    // A document with no steps is the heading of a scenario that is written in Rust.
    for document in documents.iter().filter(|document| document.get("steps").is_some()) {
        if let Err(error) = schema.validate(&document.to_value()) {
            refused.push(format!("{}: {error}", document.place));
        }
    }
    assert!(refused.is_empty(), "add new keys to scenarios/data/editor/schema.yaml: {refused:#?}");
}

#[test]
fn the_schema_refuses_what_the_reader_refuses() {
    let schema = schema();
    for text in [
        "{ name: a, stpes: [] }",
        "{ name: a, steps: [] }",
        "{ name: a, steps: [{ tool: a, reslut: {} }] }",
        "{ name: a, steps: [{ tool: a, request: b }] }",
        "{ name: a, steps: [{ request: a, arguments: {} }] }",
        "{ name: a, steps: [{ list: tool }] }",
        "{ name: a, steps: [{ tool: a, within: 5 }] }",
        "{ name: a, steps: [{ tool: a, result: { a: [{ $regx: a }] } }] }",
        "{ name: a, steps: [{ group: [{ tool: a, result: { $type: text } }] }] }",
        "{ name: a, when: { transports: [pipe] }, steps: [{ tool: a }] }",
    ] {
        let document = &Node::documents(&Source::new("a.yaml", text)).unwrap()[0];
        assert!(Scenario::parse(document).is_err() && schema.validate(&document.to_value()).is_err(), "{text}");
    }
}

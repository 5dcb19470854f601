//! `cases`: a table whose every row makes a scenario of its own, with the row's variables.

use serde_json::Value;

use super::{Scenario, inputs};
use crate::yaml::{Diagnostic, Entry, Node, NodeKind, Place};

impl Scenario {
    /// Reads a scenario or, if it has `cases`, one for each row. Those are named `SCENARIO/ROW`.
    #[doc(hidden)]
    pub fn parse_cases(document: &Node) -> Result<Vec<Scenario>, Diagnostic> {
        let Some(cases) = document.get("cases") else { return Ok(vec![Scenario::parse(document)?]) };
        let rows = cases.entries().ok().filter(|rows| !rows.is_empty()).ok_or_else(|| {
            cases.expected("rows that each have a name").with_help("write each row as `NAME: { VARIABLE: VALUE }`")
        })?;
        let mut entries = document.entries()?.to_vec();
        entries.retain(|entry| entry.key != "cases");
        let without_cases = Node { place: document.place.clone(), kind: NodeKind::Map(entries) };
        rows.iter().map(|row| of_row(&without_cases, row)).collect()
    }
}

fn of_row(document: &Node, row: &Entry) -> Result<Scenario, Diagnostic> {
    let given = if matches!(row.value.kind, NodeKind::Scalar(Value::Null)) { &[] } else { row.value.entries()? };
    let defaults = document.get("variables").map(Node::entries).transpose()?.unwrap_or_default();
    let overridden = |default: &&Entry| row.value.get(&default.key).is_some();
    let defaults: Vec<Entry> = defaults.iter().filter(|default| !overridden(default)).cloned().collect();
    let with_variables = |document: &Node, of_row: &[Entry]| {
        let mut entries = document.entries().unwrap_or_default().to_vec();
        entries.retain(|entry| entry.key != "variables");
        let value = Node { place: row.value.place.clone(), kind: NodeKind::Map([of_row, &defaults].concat()) };
        entries.push(Entry { key: "variables".to_owned(), key_place: row.key_place.clone(), value });
        Node { place: document.place.clone(), kind: NodeKind::Map(entries) }
    };
    let mut document = with_variables(document, given);
    inputs::require_read(given, &document)?;

    let uses: Vec<_> = given.iter().map(|cell| (cell, places_to_write(cell, &document))).collect();
    let mut variables = Vec::new();
    for (cell, places) in uses {
        match places {
            0 => variables.push(cell.clone()),
            _ => write_in(&mut document, cell, places > 1),
        }
    }
    let mut scenario = Scenario::parse(&with_variables(&document, &variables))?;
    scenario.heading.name = format!("{}/{}", scenario.heading.name, row.key);
    scenario.variables_of_row = variables.len();
    Ok(scenario)
}

/// In how many places a cell is written out, as if the user had typed it there. So it can be a pattern, and can read what
/// `setup` captures. It stays a variable, and this is 0, if it is a plain value or is also used in another way.
fn places_to_write(cell: &Entry, document: &Node) -> usize {
    if matches!(cell.value.kind, NodeKind::Scalar(_)) && inputs::references_in(&cell.value).is_empty() {
        return 0;
    }
    let reads_it = |node: &Node| inputs::references_in(node).iter().any(|reference| reference.variable == cell.key);
    let (mut places, mut has_other_use) = (0, false);
    for entry in document.entries().unwrap_or_default() {
        let is_steps = matches!(entry.key.as_str(), "setup" | "steps" | "cleanup");
        entry.value.walk("", &mut |key, node| {
            let names_it = match key {
                "$capture" | "as" | "save" | "background" | "for_each" => {
                    node.as_str().is_ok_and(|it| it.starts_with(&cell.key))
                }
                "with" | "variables" => node.get(&cell.key).is_some(),
                _ => false,
            };
            let stands_alone = is_steps && is_reference_to(cell, node) && !matches!(key, "for_each" | "saying");
            places += usize::from(stands_alone);
            has_other_use |= names_it || (!stands_alone && reads_it(node));
        });
    }
    if has_other_use { 0 } else { places }
}

fn is_reference_to(cell: &Entry, node: &Node) -> bool {
    node.as_str().is_ok_and(|text| text.strip_prefix("${").and_then(|it| it.strip_suffix('}')) == Some(&cell.key))
}

/// A cell that `is_shared` by several places takes the position of each, so that `--update` does not rewrite it.
fn write_in(node: &mut Node, cell: &Entry, is_shared: bool) {
    if !is_reference_to(cell, node) {
        return children(node).for_each(|child| write_in(child, cell, is_shared));
    }
    let reference = std::mem::replace(node, cell.value.clone());
    if is_shared {
        move_to(node, &reference.place);
    }
}

fn move_to(node: &mut Node, place: &Place) {
    node.place = place.clone();
    children(node).for_each(|child| move_to(child, place));
}

fn children(node: &mut Node) -> Box<dyn Iterator<Item = &mut Node> + '_> {
    match &mut node.kind {
        NodeKind::List(items) => Box::new(items.iter_mut()),
        NodeKind::Map(entries) => Box::new(entries.iter_mut().map(|entry| &mut entry.value)),
        NodeKind::Scalar(_) => Box::new(std::iter::empty()),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::{Map, json};

    use super::*;
    use crate::language::Variables;
    use crate::yaml::yaml;

    fn with_cases(cases: &str) -> Result<Vec<Scenario>, Diagnostic> {
        let variables = "{rows: 0, most: 9, title: '${rows} rows'}";
        Scenario::parse_cases(&yaml(&format!(
            "{{name: n, variables: {variables}, cases: {cases}, steps: [{{tool: '${{title}}'}}]}}"
        )))
    }

    #[test]
    fn a_row_comes_before_what_the_user_gives_and_that_before_a_default() {
        let given = Arc::new(Map::from_iter([("rows".to_owned(), json!(5))]));
        let title_of = |scenario: Scenario| {
            let mut variables = Variables::over(given.clone());
            scenario.set_variables(&mut variables, &given).unwrap();
            format!("{}: {}", scenario.heading.name, variables.get("title").unwrap())
        };
        let scenarios = with_cases("{one: {rows: 1}, all: {rows: '${most}'}, usual: null}").unwrap();
        let titles: Vec<_> = scenarios.into_iter().map(title_of).collect();
        assert_eq!(titles, [r#"n/one: "1 rows""#, r#"n/all: "9 rows""#, r#"n/usual: "5 rows""#]);
    }

    #[test]
    fn a_table_that_would_test_less_than_it_seems_to_is_refused() {
        for (cases, hint) in [("{one: {rowz: 1}}", "`rows`"), ("{}", "NAME"), ("[{rows: 1}]", "NAME")] {
            let error = with_cases(cases).unwrap_err().to_string();
            assert!(error.contains(hint), "{error}");
        }
    }
}

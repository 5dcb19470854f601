//! `cases`: a table whose every row makes a scenario of its own, with the row's variables.

use serde_json::Value;

use super::{Scenario, inputs};
use crate::yaml::{Diagnostic, Entry, Node, NodeKind};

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
    let mut variables = given.to_vec();
    variables.extend(defaults.iter().filter(|default| row.value.get(&default.key).is_none()).cloned());

    let mut entries = document.entries()?.to_vec();
    entries.retain(|entry| entry.key != "variables");
    let value = Node { place: row.value.place.clone(), kind: NodeKind::Map(variables) };
    entries.push(Entry { key: "variables".to_owned(), key_place: row.key_place.clone(), value });
    let document = Node { place: document.place.clone(), kind: NodeKind::Map(entries) };

    let mut scenario = Scenario::parse(&document)?;
    inputs::require_read(given, &document)?;
    scenario.heading.name = format!("{}/{}", scenario.heading.name, row.key);
    scenario.variables_of_row = given.len();
    Ok(scenario)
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

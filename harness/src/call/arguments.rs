//! Gives the arguments of a command line the types that a tool's schema asks for.

use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::{near_miss, nearest};
use serde_json::{Map, Value};

use super::parameter::Parameter;
use crate::Error;

pub enum Argument {
    /// `NAME=TEXT`, whose type is for the schema to say.
    Text { name: String, text: String },
    /// `NAME:=JSON`, which is sent as it is.
    Json { name: String, value: Value },
}

/// Text for a list is one of its items, unless it is a whole list in JSON. So its name may be given again.
pub fn typed(given: &[Argument], schema: &Value) -> Result<Map<String, Value>, Error> {
    let all = Parameter::root(schema);
    let mut typed = Map::new();
    for argument in given {
        let (Argument::Text { name, .. } | Argument::Json { name, .. }) = argument;
        check_name(argument, name, &all)?;
        let parameter = all.member(name);
        let value = match argument {
            Argument::Json { value, .. } => value.clone(),
            Argument::Text { text, .. } => convert(text, &parameter)
                .or_else(|| parameter.types().contains("array").then(|| as_list(text, &parameter)).flatten())
                .ok_or_else(|| {
                    let kind = parameter.describe();
                    Error::Usage(format!("`{name}` takes {kind}; {name}:=JSON sends any value, also a wrong one"))
                })?,
        };
        match (typed.get_mut(name), value) {
            (None, value) => drop(typed.insert(name.clone(), value)),
            (Some(Value::Array(earlier)), Value::Array(more)) => earlier.extend(more),
            _ => return Err(Error::Usage(format!("`{name}` is given twice"))),
        }
    }
    Ok(typed)
}

/// Most servers ignore an unknown argument, so a misspelt one would go unnoticed.
fn check_name(argument: &Argument, name: &str, all: &Parameter<'_>) -> Result<(), Error> {
    let known: Vec<&str> = all.members().into_keys().collect();
    let is_closed = all.keyword("properties").is_some() && !all.invites_other_members();
    let is_unknown = is_closed && matches!(argument, Argument::Text { .. }) && !known.contains(&name);
    if !is_unknown && near_miss(name, &known).is_none() {
        return Ok(());
    }
    let hint = match nearest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "it takes none".to_owned(),
        None => format!("it takes {}", json::clip(&known.join(", "), 400)),
    };
    Err(Error::Usage(format!("the tool has no argument `{name}`; {hint}")))
}

fn convert(text: &str, parameter: &Parameter<'_>) -> Option<Value> {
    let types = parameter.types();
    if types.is_empty() || types.contains("string") {
        return Some(text.into());
    }
    let value: Value =
        serde_json::from_str(text).or_else(|_| text.to_lowercase().parse::<bool>().map(Value::from)).ok()?;
    (types.contains(json::type_name(&value)) || (types.contains("integer") && json::is_integer(&value)))
        .then_some(value)
}

fn as_list(text: &str, list: &Parameter<'_>) -> Option<Value> {
    // Such text is a list that was mistyped, and not an item.
    let item = convert(text, &list.item()).filter(|item| !(item.is_string() && text.starts_with('[')))?;
    Some(Value::Array(vec![item]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn typed_words(words: &[&str]) -> Result<Value, String> {
        let schema = json!({
            "$defs": {"Level": {"enum": [1, 2]}},
            "properties": {
                "title": {"type": "string"},
                "count": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
                "done": {"type": "boolean"},
                "level": {"$ref": "#/$defs/Level"},
                "tags": {"type": "array", "items": {"type": "string"}},
                "where": {"type": "object"},
            },
        });
        let argument = |word: &&str| match word.split_once(":=") {
            Some((name, value)) => Argument::Json { name: name.into(), value: serde_json::from_str(value).unwrap() },
            None => word
                .split_once('=')
                .map(|(name, text)| Argument::Text { name: name.into(), text: text.into() })
                .unwrap(),
        };
        typed(&words.iter().map(argument).collect::<Vec<_>>(), &schema)
            .map(Value::from)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn text_gets_the_type_that_the_schema_gives_it() {
        let words =
            ["title=007", "count=7", "done=True", "level=2", "tags=1", r#"tags=["b"]"#, r#"where={"a":1}"#, "more:=1"];
        let expected = json!({"title": "007", "count": 7, "done": true, "level": 2, "tags": ["1", "b"], "where": {"a": 1}, "more": 1});
        assert_eq!(typed_words(&words), Ok(expected));
        assert_eq!(typed_words(&["count=null", "title:=7"]), Ok(json!({"count": null, "title": 7})));
    }

    #[test]
    fn a_mistake_is_refused_with_what_the_tool_takes() {
        for (words, hint) in [
            (&["count=1.5"][..], "takes integer | null"),
            (&["tags=[a]"], "takes string[]"),
            (&["titel=a"], "did you mean `title`"),
            (&["counts:=1"], "did you mean `count`"),
            (&["colour_of_it=a"], "it takes title, count"),
            (&["title=a", "title=b"], "twice"),
        ] {
            let error = typed_words(words).unwrap_err();
            assert!(error.contains(hint), "{error}");
        }
    }
}

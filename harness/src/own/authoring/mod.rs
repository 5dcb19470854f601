//! Writing scenarios from real traffic.
//!
//! A scenario is put together as JSON: [`step`] for each exchange, [`literal`] for any other value that came from a
//! peer. [`file()`] then lays the scenarios out as YAML.

pub mod bugs;
mod loosen;
mod skeleton;
pub mod starter;
pub mod yaml;

pub use loosen::loosen;
use mcp_proctor_reports::Secrets;
use mcp_proctor_reports::text::visible;
use mcp_proctor_scenarios::language::{Heading, SCHEMA_KEYWORDS};
use serde_json::{Map, Value, json};

/// Members of a result that belong to an era, or to one call, and not to what the server said.
const INCIDENTAL_MEMBERS: [&str; 5] = ["_meta", "resultType", "ttlMs", "cacheScope", "nextCursor"];

/// A scenario file with a comment at the top, and the format's version in each scenario.
pub fn file(comment: &str, scenarios: &[Value]) -> String {
    let document = |scenario: &Value| {
        let mut members = Map::new();
        members.insert("format".to_owned(), Heading::FORMAT.into());
        members.extend(scenario.as_object().cloned().unwrap_or_default());
        yaml::document(&members.into())
    };
    let comment: String = comment.lines().map(|line| format!("# {}\n", visible(line))).collect();
    comment + &scenarios.iter().map(document).collect::<Vec<_>>().join("---\n")
}

/// A step that sends a request in any era, and expects what all of `responses` (whole JSON-RPC messages) have in
/// common. Secrets are kept out of the expectation; `params` is written as it is, apart from `_meta`.
pub fn step(method: &str, params: &Value, responses: &[&Value], secrets: &Secrets) -> Value {
    let mut params = params.as_object().cloned().unwrap_or_default();
    params.shift_remove("_meta");
    let mut step = Map::new();
    let mut put_unless_empty = |key: &str, value: Value| {
        if value != json!({}) {
            step.insert(key.to_owned(), literal(&value));
        }
    };
    if method == "tools/call" && params.get("name").is_some_and(Value::is_string) {
        put_unless_empty("tool", params.shift_remove("name").unwrap_or_default());
        put_unless_empty("arguments", params.shift_remove("arguments").unwrap_or(json!({})));
    } else {
        put_unless_empty("request", method.into());
    }
    put_unless_empty("params", params.into());
    if let Some((key, pattern)) = expectation(responses, secrets) {
        step.insert(key.to_owned(), pattern);
    }
    step.into()
}

/// The key and the value of a step's expectation: `result`, `error`, or `anything` if the responses are of different
/// kinds. `None` means that the step states none, so that any success will do.
fn expectation(responses: &[&Value], secrets: &Secrets) -> Option<(&'static str, Value)> {
    let anything = Some(("anything", true.into()));
    let member_of_all = |key: &str| responses.iter().map(|response| response.get(key)).collect::<Option<Vec<_>>>();
    let Some(results) = member_of_all("result") else {
        // The wording of an error is not worth pinning.
        let codes = member_of_all("error").map(|errors| errors.iter().map(|error| &error["code"]).collect::<Vec<_>>());
        return codes.map(|codes| ("error", json!({"code": loosen(&codes, secrets)}))).or(anything);
    };
    let failures = results.iter().filter(|result| result["isError"] == true).count();
    let fails_only_sometimes = failures > 0 && failures < results.len();
    if results.is_empty() || fails_only_sometimes {
        return anything;
    }
    let mut pattern = loosen(&results, secrets);
    if let Some(members) = pattern.as_object_mut() {
        members.retain(|key, _| !INCIDENTAL_MEMBERS.contains(&key.as_str()));
        // A step expects success by default, so `isError` is written only if the calls failed.
        if failures == 0 {
            members.shift_remove("isError");
        }
    }
    (pattern != json!({})).then_some(("result", pattern))
}

/// A value as a scenario must write it, so that nothing in it is taken for a variable or an operator.
pub fn literal(value: &Value) -> Value {
    match value {
        Value::String(text) => text.replace("${", "$${").into(),
        Value::Array(items) => items.iter().map(literal).collect(),
        Value::Object(members) => members.iter().map(|(key, value)| (literal_key(key), literal(value))).collect(),
        scalar => scalar.clone(),
    }
}

/// A key as a scenario must write it: one that looks like an operator gets a second `$`.
pub(crate) fn literal_key(key: &str) -> String {
    let is_operator_like = key.starts_with('$') && !key.starts_with("${") && !SCHEMA_KEYWORDS.contains(&key);
    format!("{}{}", if is_operator_like { "$" } else { "" }, key.replace("${", "$${"))
}

#[cfg(test)]
mod tests {
    use mcp_proctor_scenarios::language::{Node, Pattern, Source, Template, Variables};

    use super::*;

    /// Text that YAML, or the scenario language, could take for something else.
    const AWKWARD: &str = "|true|No|null|~|1|1.0|0x1F|1e3|.inf|NaN|2026-07-28|12:30|<<|- a|a: b|a #b|#|a:|[a]|{a}|a, b|\
        'q'|\"q\"|\\|*a|&a|!a|%|@|`|?|>| a|a |a\nb|a\r\n|\t|\u{0}|\u{7f}|\u{85}|\u{2028}|\u{feff}|\u{ffff}|é😀|---|...|\
        $|$regex|$$x|$ref|$anchor|${a}|$${a}|$$${a}|a${|${";

    fn random(rng: &mut fastrand::Rng, depth: usize) -> Value {
        let words: Vec<_> = AWKWARD.split('|').chain(["|", "plain words"]).collect();
        let text =
            |rng: &mut fastrand::Rng| (0..rng.usize(1..3)).map(|_| words[rng.usize(..words.len())]).collect::<String>();
        match rng.usize(..if depth == 0 { 2 } else { 5 }) {
            0 => {
                [json!(null), json!(true), json!(-3), json!(0.5), json!(1e300), json!(u64::MAX)][rng.usize(..6)].clone()
            }
            1 => text(rng).into(),
            2 => (0..rng.usize(..4)).map(|_| random(rng, depth - 1)).collect(),
            _ => (0..rng.usize(..5)).map(|_| (text(rng), random(rng, depth - 1))).collect(),
        }
    }

    fn read_back(value: Value) -> Node {
        let text = yaml::document(&json!({"it": value}));
        let documents = Node::documents(&Source::new("written.yaml", &text)).unwrap_or_else(|e| panic!("{e}\n{text}"));
        documents[0].get("it").unwrap().clone()
    }

    #[test]
    fn what_is_written_is_read_back_as_it_was() {
        let (mut rng, none) = (fastrand::Rng::with_seed(1), Variables::default());
        for _ in 0..1500 {
            let samples = [random(&mut rng, 3), random(&mut rng, 3)];
            let built = Template::parse(&read_back(literal(&samples[0]))).unwrap().render(&none).unwrap();
            assert_eq!(built, samples[0]);
            for samples in [vec![&samples[0]], vec![&samples[0], &samples[1]]] {
                let pattern = Pattern::parse(&read_back(loosen(&samples, &Secrets::default()))).unwrap();
                assert!(samples.iter().all(|sample| pattern.matches(Some(sample), &none)), "{samples:?}");
            }
        }
    }

    #[test]
    fn a_very_long_key_is_read_back() {
        let key = "k".repeat(1100);
        let value = json!({"a": 1, key.clone(): {key: [1]}, "b": 2});
        assert_eq!(read_back(value.clone()).to_value(), value);
        let on_one_line = Node::documents(&Source::new("written.yaml", yaml::flow(&value))).unwrap();
        assert_eq!(on_one_line[0].to_value(), value);
    }

    #[test]
    fn a_step_suits_both_eras() {
        let legacy = json!({"result": {"content": [{"text": "hi"}], "isError": false}});
        let modern = json!({"result": {"content": [{"text": "hi"}], "isError": false, "resultType": "complete"}});
        let params = json!({"name": "echo", "arguments": {"text": "hi"}, "_meta": {"progressToken": 1}});
        let expected = json!({"tool": "echo", "arguments": {"text": "hi"}, "result": {"content": [{"text": "hi"}]}});
        for responses in [vec![&modern], vec![&legacy, &modern]] {
            assert_eq!(step("tools/call", &params, &responses, &Secrets::default()), expected);
        }
    }
}

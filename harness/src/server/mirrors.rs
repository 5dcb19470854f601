//! The variable `mirrors`: each header that mirrors a modern request, and the ways in which scenarios vary it.

use foldhash::HashMap;
use mcp_proctor_scenarios::wire::declares;
use mcp_proctor_scenarios::wire::headers::{self, HeaderParam, Mirror};
use mcp_proctor_scenarios::{Message, json};
use serde_json::{Map, Value, json};

/// Text that a header can carry only in base64.
const UNSAFE_TEXTS: [&str; 3] = ["Hello, 世界", " padded ", "=?base64?literal?="];
/// A letter beyond ASCII, and what its UTF-8 is when read as Latin-1.
const RAW_TEXTS: [&str; 2] = ["é", "Ã©"];

pub fn all(
    facts: &Map<String, Value>,
    capabilities: &Value,
    by_tool: &HashMap<String, Vec<HeaderParam>>,
) -> Vec<Value> {
    let listed = |name: &str| facts[name].as_array().into_iter().flatten();
    let mut requests: Vec<Value> = listed("requests").cloned().collect();
    let completion = facts["samples"]["completions"].get(0).filter(|_| declares(capabilities, "completions"));
    requests.extend(completion.map(|params| json!({"method": "completion/complete", "params": params})));
    // Headers are checked before the tool is looked for, so one that does not exist can stand in.
    if declares(capabilities, "tools") && listed("calls").next().is_none() {
        requests.push(json!({"method": "tools/call", "params": {"name": "mcp-proctor-no-such-tool", "arguments": {}}}));
    }
    let mut all = Vec::new();
    for request in &requests {
        all.extend(headers::mirrors(Message(request), &[]).filter_map(|mirror| describe(request, &mirror)));
    }
    for call in listed("calls") {
        let request = json!({"method": "tools/call", "params": {"name": call["name"], "arguments": call["arguments"]}});
        let params = call["name"].as_str().and_then(|name| by_tool.get(name));
        all.extend(params.into_iter().flatten().filter_map(|param| describe_param(&request, param)));
    }
    all
}

fn describe(request: &Value, mirror: &Mirror<'_>) -> Option<Value> {
    let value = mirror.value?;
    let text = json::text(value);
    let mut wrong = match value {
        Value::Bool(is) => vec![(!is).to_string()],
        Value::String(_) => vec![format!("{text}-mcp-proctor"), text.to_ascii_uppercase()],
        _ => vec![if value == 1 { "2" } else { "1" }.to_owned()],
    };
    wrong.retain(|other| *other != text);
    let mut sent: Vec<_> =
        wrong.iter().map(|other| headers::encode(other).to_str().unwrap_or_default().to_owned()).collect();
    if mirror.header != headers::METHOD {
        // The sentinel's markers count only in lower case.
        sent.extend([headers::wrap(&wrong[0]), headers::wrap(&text).replacen("base64", "BASE64", 1)]);
    }
    Some(json!({
        "method": request["method"], "params": request["params"],
        "header": mirror.header.as_str(), "value": value, "wrong": sent,
    }))
}

/// Adds the call's `params` with other values for the argument.
fn describe_param(request: &Value, param: &HeaderParam) -> Option<Value> {
    let mirror = headers::mirrors(Message(request), std::slice::from_ref(param)).last()?;
    let mut described = describe(request, &mirror)?;
    let (name, parents) = param.path.split_last()?;
    let with = |value: Option<Value>| {
        let mut params = request["params"].clone();
        let parent = parents.iter().fold(&mut params["arguments"], |value, name| &mut value[name]);
        if let Some(parent) = parent.as_object_mut() {
            parent.remove(name);
            parent.extend(value.map(|value| (name.clone(), value)));
        }
        params
    };
    described["valueless"] = json!([with(None), with(Some(Value::Null))]);
    if mirror.value?.is_string() {
        described["argument"] = parents.is_empty().then(|| name.clone()).into();
        described["unsafe"] = UNSAFE_TEXTS.into_iter().map(|text| with(Some(text.into()))).collect();
        described["raw"] = RAW_TEXTS.into_iter().map(|text| with(Some(text.into()))).collect();
    }
    Some(described)
}

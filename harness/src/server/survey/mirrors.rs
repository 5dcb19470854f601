//! Finds the HTTP headers that repeat ("mirror") a value from the body of a modern request, such as `Mcp-Method`,
//! and the wrong and awkward values with which each is tried.

use mcp_proctor_scenarios::wire::declares;
use mcp_proctor_scenarios::wire::headers::{self, HeaderParam, Mirror};
use mcp_proctor_scenarios::{Message, json};
use serde_json::{Value, json};

use crate::connect::session::HeaderParams;
use crate::server::facts::{MirroredHeader, Request, Survey};

/// Texts that a header can carry only in base64.
const TEXTS_NEEDING_BASE64: [&str; 3] = ["Hello, 世界", " padded ", "=?base64?literal?="];
/// A letter beyond ASCII, and what its UTF-8 is when read as Latin-1.
const RAW_TEXTS: [&str; 2] = ["é", "Ã©"];

pub fn all(survey: &Survey, capabilities: &Value, header_params: &HeaderParams) -> Vec<MirroredHeader> {
    let mut requests = survey.requests.clone();
    if let Some(params) = survey.samples.completions.first()
        && declares(capabilities, "completions")
    {
        requests.push(Request { method: "completion/complete", params: params.clone() });
    }
    // Most servers check the headers before they look for the tool, so one that does not exist can stand in.
    if declares(capabilities, "tools") && survey.calls.is_empty() {
        let params = json!({"name": "mcp-proctor-no-such-tool", "arguments": {}});
        requests.push(Request { method: "tools/call", params });
    }
    let mut all = Vec::new();
    for request in &requests {
        let message = json!(request);
        all.extend(headers::mirrors(Message(&message), &[]).filter_map(|mirror| describe(request, &mirror)));
    }
    for call in &survey.calls {
        for param in header_params.get(&call.name).map_or(&[][..], Vec::as_slice) {
            all.extend(describe_argument(&call.request(), param));
        }
    }
    all
}

fn describe(request: &Request, mirror: &Mirror<'_>) -> Option<MirroredHeader> {
    let value = mirror.value?;
    let text = json::text(value);
    let mut other_texts = match value {
        Value::Bool(flag) => vec![(!flag).to_string()],
        Value::String(_) => vec![format!("{text}-mcp-proctor"), text.to_ascii_uppercase()],
        _ => vec![if value == 1 { "2" } else { "1" }.to_owned()],
    };
    other_texts.retain(|other| *other != text);
    let mut wrong: Vec<_> =
        other_texts.iter().map(|other| headers::encode(other).to_str().unwrap_or_default().to_owned()).collect();
    // The method's header is never in base64.
    if mirror.header != headers::METHOD {
        wrong.push(headers::wrap(&other_texts[0]));
        // The marker of base64 counts only in lower case, so this is plain text that differs from the value.
        wrong.push(headers::wrap(&text).replacen("base64", "BASE64", 1));
    }
    Some(MirroredHeader {
        request: request.clone(),
        header: mirror.header.as_str().to_owned(),
        value: value.clone(),
        wrong,
        argument: None,
        valueless: Vec::new(),
        needing_base64: Vec::new(),
        raw: Vec::new(),
    })
}

/// The header for one argument of a tool's call, with variants of the call that give the argument other values.
fn describe_argument(call: &Request, param: &HeaderParam) -> Option<MirroredHeader> {
    let message = json!(call);
    let mirror = headers::mirrors(Message(&message), std::slice::from_ref(param)).last()?;
    let mut described = describe(call, &mirror)?;
    let (name, parents) = param.path.split_last()?;
    let params_with = |value: Option<Value>| {
        let mut params = call.params.clone();
        let parent = parents.iter().fold(&mut params["arguments"], |object, name| &mut object[name]);
        if let Some(parent) = parent.as_object_mut() {
            parent.remove(name);
            if let Some(value) = value {
                parent.insert(name.clone(), value);
            }
        }
        params
    };
    described.valueless = vec![params_with(None), params_with(Some(Value::Null))];
    if described.value.is_string() {
        described.argument = parents.is_empty().then(|| name.clone());
        described.needing_base64 = TEXTS_NEEDING_BASE64.map(|text| params_with(Some(text.into()))).into();
        described.raw = RAW_TEXTS.map(|text| params_with(Some(text.into()))).into();
    }
    Some(described)
}

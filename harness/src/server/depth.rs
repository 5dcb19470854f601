//! The requests with which a server's prompts, resources and completions are tried, made from what it lists.

use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::template::simple_context::SimpleContext;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::wire::declares;
use serde_json::{Map, Value, json};

use crate::tools::{CREDENTIAL, NOT_ASCII, WORD, text_for};

/// How many arguments of one prompt or template are completed, or left out in turn.
const MAX_ARGUMENTS: usize = 8;
const MISSING: &str = "mcp-proctor-missing";
const FOREIGN_URI: &str = "mcp-proctor://no-such-resource.invalid/1";

/// The members of the variable `samples`, but for `tools`.
pub fn plan(facts: &Map<String, Value>, capabilities: &Value, revision: Revision) -> Value {
    let listed = |name: &str| items(&facts[name]);
    let templates: Vec<_> = listed("templates").iter().filter_map(|entry| entry["uriTemplate"].as_str()).collect();
    let might_exist = |uri: &str| templates.iter().any(|template| uri.starts_with(fixed_start(template)));
    let uris = listed("resources").iter().filter_map(|resource| resource["uri"].as_str());
    // A server might go and fetch a web address, and might ignore a query or a fragment.
    let plain = uris.filter(|uri| !uri.starts_with("http") && !uri.contains(['?', '#']));
    let missing = plain.map(|uri| format!("{uri}-{MISSING}")).filter(|uri| !might_exist(uri));

    let of_prompts = listed("prompts").iter().map(|prompt| {
        (json!({"type": "ref/prompt", "name": prompt["name"]}), argument_names(prompt, false).collect::<Vec<_>>())
    });
    let of_templates = templates.iter().map(|uri| (json!({"type": "ref/resource", "uri": uri}), variables(uri)));
    let completable = of_prompts.chain(of_templates).flat_map(|(target, names)| completions(&target, &names, revision));
    let serves_completions = declares(capabilities, "completions") || !revision.has_completions_capability();
    json!({
        "prompts": listed("prompts").iter().map(gets).collect::<Value>(),
        "completions": completable.take(if serves_completions { usize::MAX } else { MAX_ARGUMENTS }).collect::<Value>(),
        "expanded": templates.iter().flat_map(|template| expansions(template)).collect::<Value>(),
        "missing": missing.take(2).collect::<Value>(),
        "foreign": Value::from_iter(Some(FOREIGN_URI).filter(|uri| !might_exist(uri))),
        "credential": CREDENTIAL,
    })
}

fn fixed_start(template: &str) -> &str {
    template.split('{').next().unwrap_or_default()
}

fn argument_names(prompt: &Value, only_required: bool) -> impl Iterator<Item = &str> {
    let arguments = prompt["arguments"].as_array().into_iter().flatten();
    let wanted = arguments.filter(move |argument| !only_required || argument["required"] == true);
    wanted.filter_map(|argument| argument["name"].as_str())
}

fn filled<'a>(names: impl Iterator<Item = &'a str>, text: &str) -> Value {
    names.map(|name| (name, text_for(name).unwrap_or(text))).collect()
}

/// The params of `prompts/get` that should work, and those that lack a required argument.
fn gets(prompt: &Value) -> Value {
    let get = |arguments: Value| json!({"name": prompt["name"], "arguments": arguments});
    let required = || argument_names(prompt, true);
    let mut valid = vec![
        get(filled(argument_names(prompt, false), "1")),
        get(filled(argument_names(prompt, false), NOT_ASCII)),
        get(filled(required(), WORD)),
    ];
    valid.dedup();
    let lacking = |left_out| get(filled(required().filter(|name| *name != left_out), "1"));
    let mut invalid: Vec<_> = required().take(MAX_ARGUMENTS).map(lacking).collect();
    if invalid.is_empty() { &mut valid } else { &mut invalid }.push(json!({"name": prompt["name"]}));
    json!({"name": prompt["name"], "valid": valid, "invalid": invalid})
}

fn variables(template: &str) -> Vec<&str> {
    UriTemplateStr::new(template).into_iter().flat_map(|parsed| parsed.variables()).map(|name| name.as_str()).collect()
}

fn expansions(template: &str) -> Vec<String> {
    // On the web, any variable might be the host.
    let is_web = template.starts_with("http") || template.starts_with('{');
    let expand = |text: &str| {
        let mut context = SimpleContext::new();
        for name in variables(template) {
            // The first URI is the likeliest to exist, and the second hardly can. An address stays harmless in both.
            let fitting = text_for(if is_web { "host" } else { name });
            context.insert(name, fitting.filter(|own| text != WORD || own.contains(['.', ':'])).unwrap_or(text));
        }
        Some(UriTemplateStr::new(template).ok()?.expand::<UriSpec, _>(&context).ok()?.to_string())
    };
    let mut uris: Vec<_> = ["1", WORD].into_iter().filter_map(expand).collect();
    uris.retain(|uri| iri_string::types::UriStr::new(uri).is_ok());
    uris.dedup();
    uris
}

/// For each argument, the params that complete it from nothing. Later ones have the earlier ones as context.
fn completions(target: &Value, names: &[&str], revision: Revision) -> Vec<Value> {
    let complete = |(position, name): (usize, &&str)| {
        let mut params = json!({"ref": target, "argument": {"name": name, "value": ""}});
        if revision.has_completion_context() && position > 0 {
            params["context"] = json!({"arguments": filled(names[..position].iter().copied(), "1")});
        }
        params
    };
    names.iter().enumerate().take(MAX_ARGUMENTS).map(complete).collect()
}

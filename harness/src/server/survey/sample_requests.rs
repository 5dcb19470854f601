//! Makes the requests with which a server's prompts, resources and completions are tried.

use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::template::simple_context::SimpleContext;
use iri_string::types::UriStr;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::wire::declares;
use serde_json::{Value, json};

use crate::server::facts::{PromptSamples, Samples, Survey};
use crate::tools::{CREDENTIAL, NOT_ASCII, PLACEHOLDER, text_for};

/// How many arguments of one prompt or template are completed, or left out in turn.
const MAX_ARGUMENTS: usize = 8;
const MAX_MISSING_URIS: usize = 2;
const FOREIGN_URI: &str = "mcp-proctor://no-such-resource.invalid/1";

/// The samples that are not about tools.
pub fn plan(survey: &Survey, capabilities: &Value, revision: Revision) -> Samples {
    let templates: Vec<_> = survey.templates.iter().filter_map(|entry| entry["uriTemplate"].as_str()).collect();
    let mut completions = all_completions(&survey.prompts, &templates, revision);
    // A few requests are enough to see that an undeclared feature is refused.
    if revision.has_completions_capability() && !declares(capabilities, "completions") {
        completions.truncate(MAX_ARGUMENTS);
    }
    let foreign = if might_match(FOREIGN_URI, &templates) { Vec::new() } else { vec![FOREIGN_URI.to_owned()] };
    Samples {
        prompts: survey.prompts.iter().map(prompt_samples).collect(),
        completions,
        expanded: templates.iter().flat_map(|template| expansions(template)).collect(),
        missing: missing_uris(&survey.resources, &templates),
        foreign,
        credential: CREDENTIAL,
        ..Samples::default()
    }
}

/// Whether a URI starts as one of the templates does, so that it might name a resource.
fn might_match(uri: &str, templates: &[&str]) -> bool {
    templates.iter().any(|template| uri.starts_with(template.split('{').next().unwrap_or_default()))
}

fn missing_uris(resources: &[Value], templates: &[&str]) -> Vec<String> {
    resources
        .iter()
        .filter_map(|resource| resource["uri"].as_str())
        // A server might go and fetch a web address, and might ignore a query or a fragment.
        .filter(|uri| !uri.starts_with("http") && !uri.contains(['?', '#']))
        .map(|uri| format!("{uri}-mcp-proctor-missing"))
        .filter(|uri| !might_match(uri, templates))
        .take(MAX_MISSING_URIS)
        .collect()
}

fn argument_names(prompt: &Value) -> Vec<&str> {
    items(&prompt["arguments"]).iter().filter_map(|argument| argument["name"].as_str()).collect()
}

fn required_names(prompt: &Value) -> Vec<&str> {
    let required = items(&prompt["arguments"]).iter().filter(|argument| argument["required"] == true);
    required.filter_map(|argument| argument["name"].as_str()).collect()
}

/// Arguments with these names. Each gets a text that suits its name, or else `default`.
fn arguments(names: &[&str], default: &str) -> Value {
    names.iter().map(|name| (*name, text_for(name).unwrap_or(default))).collect()
}

fn prompt_samples(prompt: &Value) -> PromptSamples {
    let name = &prompt["name"];
    let get = |names: &[&str], default| json!({"name": name, "arguments": arguments(names, default)});
    let all = argument_names(prompt);
    let required = required_names(prompt);
    let mut valid = vec![get(&all, "1"), get(&all, NOT_ASCII), get(&required, PLACEHOLDER)];
    valid.dedup();
    let mut invalid = Vec::new();
    for left_out in required.iter().take(MAX_ARGUMENTS) {
        let others: Vec<_> = required.iter().copied().filter(|name| name != left_out).collect();
        invalid.push(get(&others, "1"));
    }
    let without_arguments = json!({"name": name});
    if required.is_empty() {
        valid.push(without_arguments);
    } else {
        invalid.push(without_arguments);
    }
    PromptSamples { name: name.clone(), required: required.into_iter().map(str::to_owned).collect(), valid, invalid }
}

fn variable_names(template: &str) -> Vec<&str> {
    let Ok(template) = UriTemplateStr::new(template) else { return Vec::new() };
    template.variables().map(|name| name.as_str()).collect()
}

/// Two URIs that fit a template. The first is the likeliest to exist, and the second hardly can.
fn expansions(template: &str) -> Vec<String> {
    let mut uris: Vec<_> = ["1", PLACEHOLDER].into_iter().filter_map(|default| expand(template, default)).collect();
    uris.retain(|uri| UriStr::new(uri).is_ok());
    uris.dedup();
    uris
}

fn expand(template: &str, default: &str) -> Option<String> {
    // In a web address, any variable might be the host.
    let may_be_web = template.starts_with("http") || template.starts_with('{');
    let mut values = SimpleContext::new();
    for name in variable_names(template) {
        let value = match text_for(if may_be_web { "host" } else { name }) {
            // An address must stay a harmless one, even in the URI that is meant not to exist.
            Some(suitable) if default != PLACEHOLDER || suitable.contains(['.', ':']) => suitable,
            _ => default,
        };
        values.insert(name, value);
    }
    Some(UriTemplateStr::new(template).ok()?.expand::<UriSpec, _>(&values).ok()?.to_string())
}

fn all_completions(prompts: &[Value], templates: &[&str], revision: Revision) -> Vec<Value> {
    let mut all = Vec::new();
    for prompt in prompts {
        let reference = json!({"type": "ref/prompt", "name": prompt["name"]});
        all.extend(completions(&reference, &argument_names(prompt), revision));
    }
    for template in templates {
        let reference = json!({"type": "ref/resource", "uri": template});
        all.extend(completions(&reference, &variable_names(template), revision));
    }
    all
}

/// For each argument, the `params` that complete it from nothing. Later ones have the earlier ones as context.
fn completions(reference: &Value, names: &[&str], revision: Revision) -> Vec<Value> {
    let mut all = Vec::new();
    for (position, name) in names.iter().enumerate().take(MAX_ARGUMENTS) {
        let mut params = json!({"ref": reference, "argument": {"name": name, "value": ""}});
        if revision.has_completion_context() && position > 0 {
            params["context"] = json!({"arguments": arguments(&names[..position], "1")});
        }
        all.push(params);
    }
    all
}

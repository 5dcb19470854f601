//! What is known of the server before a scenario starts. A scenario in YAML reads each member as a variable.

use std::collections::BTreeMap;

use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Revision, Transport};
use serde::Serialize;
use serde_json::{Map, Value};

/// The variable that the player sets before each step, as its value depends on the connection.
pub const SESSION_ID: &str = "session_id";
pub const LISTED_EARLIER: &str = "listed_earlier";

/// The names of all variables that a scenario is given: the members of `Facts` and `Survey`, and `session_id`.
pub const FACTS: [&str; 21] = [
    "revision",
    "transport",
    "server",
    "legacy",
    "modern",
    "origin",
    "loopback",
    "instances",
    SESSION_ID,
    "tools",
    "prompts",
    "resources",
    "templates",
    "lists",
    "harmless",
    "calls",
    "samples",
    "operations",
    "requests",
    "mirrors",
    LISTED_EARLIER,
];

/// The entry of [`Facts::instances`] that stands for starting the server again.
pub const RESTART: &str = "restart";

/// What is known from the target and from detection.
#[derive(Serialize)]
pub struct Facts {
    pub revision: Revision,
    pub transport: Transport,
    /// The handshake's result in this revision.
    pub server: Value,
    /// The handshake's result in the newest revision of each era, or `null` if the era is not spoken.
    pub legacy: Value,
    pub modern: Value,
    /// The origin of the server's URL.
    pub origin: Option<String>,
    /// Whether the server is on this machine.
    pub loopback: bool,
    /// What a step can turn to besides the first instance: each replica's number, and [`RESTART`] if that is allowed.
    pub instances: Vec<Value>,
}

/// What is known from reading the server's lists.
#[derive(Default, Serialize)]
pub struct Survey {
    pub tools: Vec<Value>,
    pub prompts: Vec<Value>,
    pub resources: Vec<Value>,
    pub templates: Vec<Value>,
    /// The lists that were served.
    pub lists: Vec<ServedList>,
    /// A method that the server answers, and that does nothing.
    pub harmless: &'static str,
    /// One call for each tool that may be called. Those that were seen to fail come last.
    pub calls: Vec<ToolCall>,
    pub samples: Samples,
    /// The requests that set the server to work: every call, and a few gets and reads.
    pub operations: Vec<Operation>,
    /// One harmless request for each method that the server has.
    pub requests: Vec<Request>,
    pub mirrors: Vec<MirroredHeader>,
    /// What the revision before this one listed, if one was played.
    pub listed_earlier: Option<ListedNames>,
}

/// By the name of each list: the names or URIs of its entries.
pub type ListedNames = BTreeMap<&'static str, Vec<Value>>;

#[derive(Serialize)]
pub struct ServedList {
    /// What a `list` step calls it.
    pub name: &'static str,
    pub method: &'static str,
    /// The member of the result that holds the entries.
    pub member: &'static str,
    /// The member that identifies an entry.
    pub key: &'static str,
    /// The keys of its entries, sorted.
    pub set: Value,
}

/// The `params` of a `tools/call`.
#[derive(Clone, Serialize)]
pub struct ToolCall {
    pub name: String,
    pub arguments: Value,
}

#[derive(Clone, Serialize)]
pub struct Request {
    pub method: &'static str,
    pub params: Value,
}

#[derive(Serialize)]
pub struct Operation {
    #[serde(flatten)]
    pub request: Request,
    /// A number that no other operation has, from which to make ids and progress tokens.
    pub number: u32,
}

/// Input with which the server's features are tried.
#[derive(Default, Serialize)]
pub struct Samples {
    pub tools: Vec<ToolSamples>,
    /// The tools that can run as tasks in 2025-11-25.
    pub tasks: Vec<TaskSamples>,
    pub prompts: Vec<PromptSamples>,
    /// The `params` of `completion/complete`, for each argument of each prompt and template.
    pub completions: Vec<Value>,
    /// URIs made from the templates.
    pub expanded: Vec<String>,
    /// URIs that are near to listed ones, and should not exist.
    pub missing: Vec<String>,
    /// URIs in a scheme that the server does not use.
    pub foreign: Vec<String>,
    /// An invented value for the `Authorization` header.
    pub credential: &'static str,
    /// An `Authorization` header of a second user whom the server admits, if the mock issuer can make one.
    pub other_user: Option<String>,
    /// We were given no headers and no credentials.
    pub anonymous: bool,
}

#[derive(Serialize)]
pub struct ToolSamples {
    pub name: String,
    pub read_only: bool,
    /// Arguments that fit the schema. There is at least one set.
    pub valid: Vec<Value>,
    pub invalid: Vec<Value>,
    /// The name in another letter case, if no other tool could be meant by that.
    pub other_case: Option<String>,
}

#[derive(Serialize)]
pub struct TaskSamples {
    pub name: String,
    /// `optional` or `required`.
    pub support: String,
    pub valid: Vec<Value>,
}

#[derive(Serialize)]
pub struct PromptSamples {
    pub name: Value,
    /// The names of the arguments that it needs.
    pub required: Vec<String>,
    /// The `params` of `prompts/get` that should work.
    pub valid: Vec<Value>,
    /// Those that lack a required argument.
    pub invalid: Vec<Value>,
}

/// An HTTP header that repeats a value from the body of a modern request.
#[derive(Serialize)]
pub struct MirroredHeader {
    #[serde(flatten)]
    pub request: Request,
    pub header: String,
    /// The value in the body.
    pub value: Value,
    /// Values for the header that disagree with the body.
    pub wrong: Vec<String>,
    /// The rest is only for a header that repeats a tool's argument. This is its name, if it is top-level text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<String>,
    /// The request's `params` with the argument left out, and with `null`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub valueless: Vec<Value>,
    /// The `params` with texts that a header can carry only in base64.
    #[serde(rename = "unsafe", skip_serializing_if = "Vec::is_empty")]
    pub needing_base64: Vec<Value>,
    /// The `params` with the two texts that a server might read from the UTF-8 bytes of "é" in a header.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub raw: Vec<Value>,
}

impl Survey {
    pub fn entries(&self, listing: Listing) -> &[Value] {
        match listing {
            Listing::Tools => &self.tools,
            Listing::Prompts => &self.prompts,
            Listing::Resources => &self.resources,
            Listing::Templates => &self.templates,
        }
    }

    pub fn listed_names(&self) -> ListedNames {
        let names = |listing: Listing| self.entries(listing).iter().map(|entry| entry[listing.key()].clone()).collect();
        Listing::ALL.into_iter().map(|listing| (listing.name(), names(listing))).collect()
    }
}

impl Request {
    pub fn read(uri: &str) -> Request {
        Request { method: "resources/read", params: serde_json::json!({"uri": uri}) }
    }

    pub fn get(params: &Value) -> Request {
        Request { method: "prompts/get", params: params.clone() }
    }
}

impl ToolCall {
    pub fn request(&self) -> Request {
        Request { method: "tools/call", params: serde_json::json!(self) }
    }
}

impl ToolSamples {
    /// The call that is likeliest to succeed.
    pub fn first_call(&self) -> ToolCall {
        ToolCall { name: self.name.clone(), arguments: self.valid[0].clone() }
    }
}

/// The members of `Facts` or `Survey`, as variables.
pub fn variables(facts: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(facts) {
        Ok(Value::Object(members)) => members,
        _ => unreachable!("facts are a struct of plain data"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_of_names_has_every_member() {
        let facts = Facts {
            revision: Revision::V2025_11_25,
            transport: Transport::Memory,
            server: Value::Null,
            legacy: Value::Null,
            modern: Value::Null,
            origin: None,
            loopback: true,
            instances: Vec::new(),
        };
        let mut names: Vec<_> = variables(&facts).into_iter().map(|(name, _)| name).collect();
        names.push(SESSION_ID.to_owned());
        names.extend(variables(&Survey::default()).into_iter().map(|(name, _)| name));
        assert_eq!(names, FACTS);
    }
}

//! Reads one revision's official schema and examples, and picks out what applies to each method.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use jsonschema::Validator;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::shapes::Method;
use serde_json::{Value, json};

use super::read;
use crate::Result;

pub struct Official {
    pub revision: Revision,
    /// By the name of their type.
    pub examples: BTreeMap<String, Vec<Value>>,
    document: Value,
    /// Where the document keeps its types, which depends on its dialect.
    types: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Params(String),
    Result(String),
    ErrorData(i64),
}

impl Kind {
    /// The member of a message, or of an error, that is compared.
    pub fn member(&self) -> &'static str {
        match self {
            Kind::Params(_) => "params",
            Kind::Result(_) => "result",
            Kind::ErrorData(_) => "data",
        }
    }
}

pub struct Subject {
    pub kind: Kind,
    /// Of an object that has only [`Kind::member`], so that its absence can be tried too.
    pub schema: Value,
    /// That member of each example of a whole message.
    pub examples: Vec<Value>,
}

impl Official {
    pub fn read(dir: &Path, revision: Revision) -> Result<Official> {
        let dir = dir.join(revision.as_str());
        let document = read_json(&dir.join("schema.json"))?;
        let types = ["$defs", "definitions"].into_iter().find(|key| document[key].is_object());
        let types = types.ok_or_else(|| format!("the schema of {revision} defines no types"))?;
        let mut examples = BTreeMap::new();
        if dir.join("examples").is_dir() {
            for folder in list(&dir.join("examples"))? {
                let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
                examples.insert(name, list(&folder)?.iter().map(|file| read_json(file)).collect::<Result<_>>()?);
            }
        }
        Ok(Official { revision, examples, document, types })
    }

    /// `null` if there is no such type.
    pub fn definition(&self, name: &str) -> &Value {
        &self.document[self.types][name]
    }

    pub fn validator(&self, subject: &Subject) -> Result<Validator> {
        let mut schema = subject.schema.clone();
        for key in ["$schema", self.types] {
            schema[key] = self.document[key].clone();
        }
        let options = jsonschema::options().should_validate_formats(true);
        let validator = options.with_format("byte", |text: &str| BASE64_STANDARD.decode(text).is_ok()).build(&schema);
        Ok(validator.map_err(|error| format!("the schema of {}: {error}", self.revision))?)
    }

    /// Each method that a client or a server may send, with the name of its type.
    pub fn methods(&self) -> BTreeMap<&str, (&str, Method)> {
        let mut methods = BTreeMap::new();
        for union in ["ClientRequest", "ClientNotification", "ServerRequest", "ServerNotification"] {
            let members = self.definition(union)["anyOf"].as_array();
            // A union of one is written out in place.
            for name in members.map_or(vec![union], |members| members.iter().filter_map(referenced).collect()) {
                let Some(method) = self.definition(name)["properties"]["method"]["const"].as_str() else { continue };
                let unsent = Method { from_client: false, from_server: false, is_request: union.ends_with("Request") };
                let (_, senders) = methods.entry(method).or_insert((name, unsent));
                senders.from_client |= union.starts_with("Client");
                senders.from_server |= union.starts_with("Server");
            }
        }
        methods
    }

    pub fn subjects(&self) -> Vec<Subject> {
        let mut subjects = Vec::new();
        for (method, (name, _)) in self.methods() {
            subjects.push(self.params(method, name));
            subjects.extend(name.strip_suffix("Request").map(|stem| self.result(method, stem)));
        }
        for (name, definition) in self.document[self.types].as_object().into_iter().flatten() {
            let error = &definition["properties"]["error"]["allOf"][1]["properties"];
            if let (Some(code), Some(data)) = (error["code"]["const"].as_i64(), error.get("data")) {
                subjects.push(self.subject(Kind::ErrorData(code), data.clone(), true, name));
            }
        }
        subjects
    }

    /// Some methods' `params` replace the common ones, and so lose the `_meta` that the prose allows on all.
    fn params(&self, method: &str, name: &str) -> Subject {
        let base = if name.ends_with("Request") { "Request" } else { "Notification" };
        let common = self.reference(&format!("{base}Params"));
        let common = common.or_else(|| self.definition(base)["properties"].get("params").cloned());
        let definition = self.definition(name);
        let parts: Vec<_> = definition["properties"].get("params").cloned().into_iter().chain(common).collect();
        let required = definition["required"].as_array().is_some_and(|names| names.contains(&json!("params")));
        self.subject(Kind::Params(method.to_owned()), json!({ "allOf": parts }), required, name)
    }

    /// The official unions accept almost anything, so the method and `resultType` choose the type here.
    fn result(&self, method: &str, stem: &str) -> Subject {
        let mut schema = json!(self.reference(&format!("{stem}Result")).or_else(|| self.reference("Result")));
        let response = format!("{stem}ResultResponse");
        if self.definition(&response)["properties"]["result"].get("anyOf").is_some() {
            schema = json!({
                "if": { "properties": { "resultType": { "const": "input_required" } } },
                "then": self.reference("InputRequiredResult"),
                "else": schema,
            });
        } else if self.takes_task(&self.definition(&format!("{stem}Request"))["properties"]["params"]) {
            schema = json!({ "anyOf": [schema, self.reference("CreateTaskResult")] });
        }
        self.subject(Kind::Result(method.to_owned()), schema, true, &response)
    }

    fn takes_task(&self, params: &Value) -> bool {
        let params = referenced(params).map_or(params, |name| self.definition(name));
        params["properties"].get("task").is_some() || params["anyOf"].get(0).is_some_and(|first| self.takes_task(first))
    }

    fn subject(&self, kind: Kind, schema: Value, required: bool, message_type: &str) -> Subject {
        let member = kind.member();
        let examples = self.examples.get(message_type).into_iter().flatten();
        Subject {
            schema: json!({ "properties": { member: schema }, "required": Vec::from_iter(required.then_some(member)) }),
            examples: examples
                .filter_map(|message| message.get("error").unwrap_or(message).get(member))
                .cloned()
                .collect(),
            kind,
        }
    }

    fn reference(&self, name: &str) -> Option<Value> {
        self.definition(name).is_object().then(|| json!({ "$ref": format!("#/{}/{name}", self.types) }))
    }
}

/// The name of the type that a schema refers to.
pub fn referenced(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn read_json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_str(&read(path)?).map_err(|error| format!("{}: {error}", path.display()))?)
}

fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    let paths = std::fs::read_dir(dir).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|error| format!("cannot list {}: {error}", dir.display()))?;
    paths.sort();
    Ok(paths)
}

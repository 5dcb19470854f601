//! Reads one revision's official schema and examples, and picks out what applies to each method.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use jsonschema::Validator;
use mcp_proctor_scenarios::shapes::Method;
use mcp_proctor_scenarios::{Revision, json};
use serde_json::{Value, json};

use super::read;
use crate::Result;

pub struct OfficialSchema {
    pub revision: Revision,
    /// The official examples, by the name of their type.
    pub examples: BTreeMap<String, Vec<Value>>,
    document: Value,
    /// `$defs` or `definitions`, depending on the document's dialect.
    types: &'static str,
}

/// The params or the result of a method, or the data of an error with a code.
#[derive(Clone, Debug, PartialEq)]
pub enum PayloadKind {
    Params(String),
    Result(String),
    ErrorData(i64),
}

impl PayloadKind {
    /// The member of a message, or of an error, that is compared.
    pub fn member(&self) -> &'static str {
        match self {
            PayloadKind::Params(_) => "params",
            PayloadKind::Result(_) => "result",
            PayloadKind::ErrorData(_) => "data",
        }
    }
}

/// A method, as the official schema defines it.
pub struct OfficialMethod<'a> {
    pub type_name: &'a str,
    pub method: Method,
}

/// What the official data says about one kind of payload.
pub struct Payload {
    pub kind: PayloadKind,
    /// The schema of an object that has only [`PayloadKind::member`], so that a missing payload can be tested too.
    pub schema: Value,
    /// The payload of each example of a whole message.
    pub examples: Vec<Value>,
}

impl OfficialSchema {
    pub fn read(dir: &Path, revision: Revision) -> Result<OfficialSchema> {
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
        Ok(OfficialSchema { revision, examples, document, types })
    }

    pub fn examples_of(&self, type_name: &str) -> &[Value] {
        self.examples.get(type_name).map_or(&[], Vec::as_slice)
    }

    /// Returns the schema of a type, or `null` if there is no such type.
    pub fn definition(&self, name: &str) -> &Value {
        &self.document[self.types][name]
    }

    pub fn validator(&self, payload: &Payload) -> Result<Validator> {
        let mut schema = payload.schema.clone();
        for key in ["$schema", self.types] {
            schema[key] = self.document[key].clone();
        }
        let options = jsonschema::options().should_validate_formats(true);
        let validator = options.with_format("byte", |text: &str| BASE64_STANDARD.decode(text).is_ok()).build(&schema);
        Ok(validator.map_err(|error| format!("the schema of {}: {error}", self.revision))?)
    }

    /// Returns each method that a client or a server may send, by its name.
    pub fn methods(&self) -> BTreeMap<&str, OfficialMethod<'_>> {
        let mut methods = BTreeMap::new();
        for union in ["ClientRequest", "ClientNotification", "ServerRequest", "ServerNotification"] {
            let type_names = match self.definition(union)["anyOf"].as_array() {
                Some(members) => members.iter().filter_map(referenced).collect(),
                // A union with one member is defined as that member.
                None => vec![union],
            };
            for name in type_names {
                let Some(method) = self.definition(name)["properties"]["method"]["const"].as_str() else { continue };
                let unsent = Method { from_client: false, from_server: false, is_request: union.ends_with("Request") };
                let senders =
                    &mut methods.entry(method).or_insert(OfficialMethod { type_name: name, method: unsent }).method;
                senders.from_client |= union.starts_with("Client");
                senders.from_server |= union.starts_with("Server");
            }
        }
        methods
    }

    pub fn payloads(&self) -> Vec<Payload> {
        let mut payloads = Vec::new();
        for (method, OfficialMethod { type_name, .. }) in self.methods() {
            payloads.push(self.params(method, type_name));
            if let Some(stem) = type_name.strip_suffix("Request") {
                payloads.push(self.result(method, stem));
            }
        }
        for (name, definition) in self.document[self.types].as_object().into_iter().flatten() {
            let error = &definition["properties"]["error"]["allOf"][1]["properties"];
            if let (Some(code), Some(data)) = (error["code"]["const"].as_i64(), error.get("data")) {
                payloads.push(self.payload(PayloadKind::ErrorData(code), data.clone(), true, name));
            }
        }
        payloads
    }

    /// Returns a method's params. The common params are added, as some methods' schemas leave out `_meta`, which the
    /// specification's prose allows on all.
    fn params(&self, method: &str, name: &str) -> Payload {
        let base = if name.ends_with("Request") { "Request" } else { "Notification" };
        let common = self.reference(&format!("{base}Params"));
        let common = common.or_else(|| self.definition(base)["properties"].get("params").cloned());
        let definition = self.definition(name);
        let parts: Vec<_> = definition["properties"].get("params").cloned().into_iter().chain(common).collect();
        let required = json::items(&definition["required"]).contains(&json!("params"));
        self.payload(PayloadKind::Params(method.to_owned()), json!({ "allOf": parts }), required, name)
    }

    /// Returns a method's result. The official union of results accepts almost anything, so the type is chosen here by
    /// the method and by `resultType`.
    fn result(&self, method: &str, stem: &str) -> Payload {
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
        self.payload(PayloadKind::Result(method.to_owned()), schema, true, &response)
    }

    fn takes_task(&self, params: &Value) -> bool {
        let params = referenced(params).map_or(params, |name| self.definition(name));
        params["properties"].get("task").is_some() || params["anyOf"].get(0).is_some_and(|first| self.takes_task(first))
    }

    fn payload(&self, kind: PayloadKind, schema: Value, required: bool, message_type: &str) -> Payload {
        let member = kind.member();
        let examples = self.examples_of(message_type).iter();
        let required = if required { vec![member] } else { Vec::new() };
        Payload {
            schema: json!({ "properties": { member: schema }, "required": required }),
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

/// Returns the name of the type that a schema refers to.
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

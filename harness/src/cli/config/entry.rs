//! One server of a host's configuration, as a target.

use std::path::{Path, PathBuf};

use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::Source;
use serde_json::Value;

use super::references::References;
use crate::cli::Failure;
use crate::cli::flags::target::{parse_headers, parse_url};
use crate::connect::target::{Address, Launch, Target};

/// Names and values, of environment variables or of headers.
type Pairs = Vec<(String, String)>;

pub struct Entry<'a> {
    /// The entry, as the file has it.
    pub json: &'a Value,
    /// Fills in `${…}`.
    pub references: References<'a>,
}

impl Entry<'_> {
    pub fn target(&self) -> Result<Target, Failure> {
        let written_kind = self.json["type"].as_str().unwrap_or_default();
        let kind = written_kind.to_lowercase().replace(['-', '_'], "");
        let has_command = !self.json["command"].is_null();
        let url_key = ["url", "serverUrl", "httpUrl"].into_iter().find(|key| !self.json[key].is_null());
        match (kind.as_str(), url_key) {
            ("" | "stdio", _) if has_command => Ok(Address::Command(self.launch()?).into()),
            // Which HTTP transport the server has is detected when we connect.
            ("" | "http" | "streamablehttp" | "sse", Some(key)) => self.remote(key),
            ("", ..) => Err(Failure::usage("it has neither `command` nor `url`")),
            ("stdio", ..) => Err(Failure::usage("it has no `command`")),
            ("http" | "streamablehttp" | "sse", ..) => Err(Failure::usage("it has no `url`")),
            _ => Err(Failure::usage(format!("the type `{written_kind}` is none of stdio, http and sse"))),
        }
    }

    pub fn env_file(&self) -> Result<Option<PathBuf>, Failure> {
        Ok(self.text("envFile")?.map(|file| self.references.workspace.join(file)))
    }

    fn remote(&self, key: &str) -> Result<Target, Failure> {
        let text = self.text(key)?.unwrap_or_default();
        let url = parse_url(&text)
            .map_err(|_| Failure::usage(format!("`{key}` is not an http(s) URL without credentials")))?;
        let lines: Vec<_> = self.pairs("headers")?.iter().map(|(name, value)| format!("{name}: {value}")).collect();
        let headers =
            parse_headers(&lines).map_err(|_| Failure::usage("one of `headers` is not a valid HTTP header"))?;
        Ok(Target { headers, ..Target::url(url) })
    }

    fn launch(&self) -> Result<Launch, Failure> {
        let References { workspace, command_line_env, .. } = self.references;
        let folder = workspace.join(self.text("cwd")?.unwrap_or_default());
        if !folder.is_dir() {
            return Err(Failure::usage(format!("`cwd` is not a folder: {}", folder.display())));
        }
        let mut env = match self.env_file()? {
            Some(file) => read_env_file(&file)?,
            None => Pairs::new(),
        };
        // Of several values for one variable, the process gets the last.
        env.extend(self.pairs("env")?.into_iter().chain(command_line_env.iter().cloned()));

        let command = self.text("command")?.unwrap_or_default();
        let arguments = match &self.json["args"] {
            Value::Array(arguments) => &arguments[..],
            Value::Null => &[],
            _ => return Err(Failure::usage("`args` must be an array")),
        };
        // The Cursor editor allows a whole command line in `command`.
        let is_whole_command_line = arguments.is_empty() && command.contains(' ') && !folder.join(&command).exists();
        let mut words = match crate::connect::shell::split(&command) {
            Some(words) if is_whole_command_line => words,
            _ => vec![command],
        };
        // Only `args` may hold a reference to the entry's own `env`.
        for argument in arguments {
            words.push(self.references.expand(&scalar_as_text("args", argument)?, &env)?);
        }
        Ok(Launch { env, folder: Some(folder), ..Launch::new(words) })
    }

    /// A member that is a string, with its references filled in.
    fn text(&self, key: &str) -> Result<Option<String>, Failure> {
        match &self.json[key] {
            Value::Null => Ok(None),
            Value::String(text) => self.references.expand(text, &[]).map(Some),
            _ => Err(Failure::usage(format!("`{key}` must be a string"))),
        }
    }

    /// A member that is an object of strings, with their references filled in.
    fn pairs(&self, key: &str) -> Result<Pairs, Failure> {
        let pair = |(name, value): (&String, &Value)| {
            Ok((name.clone(), self.references.expand(&scalar_as_text(key, value)?, &[])?))
        };
        match &self.json[key] {
            Value::Null => Ok(Vec::new()),
            Value::Object(members) => members.iter().filter(|(_, value)| !value.is_null()).map(pair).collect(),
            _ => Err(Failure::usage(format!("`{key}` must be an object"))),
        }
    }
}

fn scalar_as_text(key: &str, value: &Value) -> Result<String, Failure> {
    match value {
        Value::String(_) | Value::Number(_) | Value::Bool(_) => Ok(json::text(value)),
        _ => Err(Failure::usage(format!("`{key}` must hold only strings, numbers and booleans"))),
    }
}

/// Reads a file as Node does, and so as the hosts do: `$` and backslashes have no special meaning.
fn read_env_file(path: &Path) -> Result<Pairs, Failure> {
    let source = Source::read(path).map_err(|error| Failure::usage(error.message))?;
    let mut pairs = Pairs::new();
    let mut add = |name: &str, value: &str| pairs.push((name.to_owned(), value.to_owned()));
    deno_dotenv::parse_env_content_hook(&source.text, &mut add);
    Ok(pairs)
}

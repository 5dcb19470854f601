//! The `mcp.json` files in which Claude, Cursor and VS Code keep their servers.
//!
//! They hold secrets, so no message quotes a line or a value of one.

mod references;

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::{Source, nearest};
use references::References;
use serde_json::{Map, Value};

use super::Failure;
use super::flags::target::{parse_headers, parse_url};
use crate::connect::secrets;
use crate::connect::target::{Address, Launch, Target};

/// Where the hosts keep their servers: mcp.json, VS Code's settings and workspace files, and a dev container's file.
const SECTIONS: [&str; 4] = ["", "/mcp", "/settings/mcp", "/customizations/vscode/mcp"];

type Pairs = Vec<(String, String)>;

pub struct HostConfig {
    file: String,
    /// The folder that a host would have open.
    workspace: PathBuf,
    servers: Map<String, Value>,
    inputs: Vec<Value>,
}

impl HostConfig {
    pub fn read(path: &Path) -> Result<HostConfig, Failure> {
        let source = Source::read(path)?;
        let (file, text) = (source.name.clone(), source.text.trim_start_matches('\u{feff}'));
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        let root: Value = jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| {
            let (line, column) = (error.line_display(), error.column_display());
            Failure::usage(format!("{file}:{line}:{column}: invalid JSON: {}", error.kind()))
        })?;
        let workspace = workspace_of(path).map_err(|error| Failure::usage(format!("cannot read {file}: {error}")))?;
        // Claude Code keeps the servers of each project under its path.
        let project = root["projects"].get(&*workspace.to_string_lossy());
        let (mut servers, mut inputs) = (Map::new(), Vec::new());
        for section in SECTIONS.iter().filter_map(|pointer| root.pointer(pointer)).chain(project) {
            let lists = ["mcpServers", "servers", "mcp.servers"].map(|key| section[key].as_object());
            servers.extend(lists.into_iter().flatten().flat_map(Map::clone));
            inputs.extend(section["inputs"].as_array().into_iter().flatten().cloned());
        }
        if servers.is_empty() {
            return Err(Failure::usage(format!("{file} has no server under `mcpServers` or `servers`")));
        }
        Ok(HostConfig { file, workspace, servers, inputs })
    }

    /// The servers that are `wanted` or, if none is, all that are not disabled. There is at least one.
    pub fn choose(&self, wanted: &[String]) -> Result<Vec<&str>, Failure> {
        let names = || self.servers.keys().map(String::as_str);
        if let Some(unknown) = wanted.iter().find(|name| !self.servers.contains_key(*name)) {
            let hint = match nearest(unknown, names()) {
                Some(name) => format!("did you mean `{name}`?"),
                None => format!("it has {}", names().collect::<Vec<_>>().join(", ")),
            };
            return Err(Failure::usage(format!("{} has no server `{unknown}`; {hint}", self.file)));
        }
        let is_chosen = |name: &&str| match wanted {
            [] => self.servers[*name]["disabled"] != true && self.servers[*name]["enabled"] != false,
            _ => wanted.iter().any(|wanted| wanted == name),
        };
        let chosen = Some(names().filter(is_chosen).collect::<Vec<_>>()).filter(|chosen| !chosen.is_empty());
        chosen
            .ok_or_else(|| Failure::usage(format!("every server in {} is disabled; name one with --server", self.file)))
    }

    /// One of the chosen servers. `given` holds the variables of the command line.
    pub fn target(&self, name: &str, given: &[(String, String)], secrets: &Secrets) -> Result<Target, Failure> {
        let references = References { workspace: &self.workspace, inputs: &self.inputs, given, secrets };
        let entry = Entry { members: &self.servers[name], references };
        entry.target().map_err(|why| Failure::usage(format!("{}, server `{name}`: {}", self.file, secrets.mask(&why))))
    }
}

/// A project's file belongs to its project. Any other is used from the current folder.
fn workspace_of(path: &Path) -> std::io::Result<PathBuf> {
    let file = std::path::absolute(path)?;
    let is_named = |path: &Path, names: &[&str]| names.iter().any(|name| path.ends_with(name));
    let project = match file.parent() {
        Some(folder) if is_named(folder, &[".vscode", ".cursor", ".devcontainer"]) => folder.parent(),
        folder => folder.filter(|_| is_named(&file, &[".mcp.json"])),
    };
    let project = project.filter(|folder| std::env::home_dir().is_none_or(|home| home != *folder));
    project.map_or_else(std::env::current_dir, |folder| Ok(folder.to_owned()))
}

struct Entry<'a> {
    members: &'a Value,
    references: References<'a>,
}

impl Entry<'_> {
    fn target(&self) -> Result<Target, String> {
        let kind = self.members["type"].as_str().unwrap_or_default().to_lowercase().replace(['-', '_'], "");
        let url = ["url", "serverUrl", "httpUrl"].into_iter().find(|key| !self.members[key].is_null());
        match (kind.as_str(), self.members["command"].is_null(), url) {
            ("" | "stdio", false, _) => self.launch().map(|launch| Address::Command(launch).into()),
            ("" | "http" | "streamablehttp" | "sse", _, Some(key)) => self.remote(key),
            ("", ..) => Err("it has neither `command` nor `url`".to_owned()),
            ("stdio", ..) => Err("it has no `command`".to_owned()),
            ("http" | "streamablehttp" | "sse", ..) => Err("it has no `url`".to_owned()),
            _ => Err(format!("the type `{kind}` is none of stdio, http and sse")),
        }
    }

    fn remote(&self, key: &str) -> Result<Target, String> {
        let (secrets, text) = (self.references.secrets, self.text(key)?.unwrap_or_default());
        let url =
            parse_url(&text, secrets).map_err(|_| format!("`{key}` is not an http(s) URL without credentials"))?;
        secrets::in_url(&url, secrets);
        let lines: Vec<_> = self.pairs("headers")?.iter().map(|(name, value)| format!("{name}: {value}")).collect();
        let headers = parse_headers(&lines, secrets).map_err(|_| "one of `headers` is not a valid HTTP header")?;
        Ok(Target { headers, ..Target::url(url) })
    }

    fn launch(&self) -> Result<Launch, String> {
        let References { workspace, given, secrets, .. } = self.references;
        let folder = workspace.join(self.text("cwd")?.unwrap_or_default());
        if !folder.is_dir() {
            return Err(format!("`cwd` is not a folder: {}", folder.display()));
        }
        let mut env = self.text("envFile")?.map_or(Ok(Vec::new()), |file| read_env_file(&workspace.join(file)))?;
        env.extend(self.pairs("env")?.into_iter().chain(given.iter().cloned()));
        env.iter().for_each(|(_, value)| secrets.add(value));

        let command = self.text("command")?.unwrap_or_default();
        let arguments = match &self.members["args"] {
            Value::Array(arguments) => &arguments[..],
            Value::Null => &[],
            _ => return Err("`args` must be an array".to_owned()),
        };
        // Cursor takes a whole command line here.
        let is_line = arguments.is_empty() && command.contains(' ') && !folder.join(&command).exists();
        let mut words = shlex::split(&command).filter(|_| is_line).unwrap_or(vec![command]);
        for argument in arguments {
            words.push(self.references.expand(&scalar("args", argument)?, &env)?);
        }
        secrets::in_arguments(&words, secrets);
        Ok(Launch { env, folder: Some(folder), ..Launch::new(words) })
    }

    fn text(&self, key: &str) -> Result<Option<String>, String> {
        match &self.members[key] {
            Value::Null => Ok(None),
            Value::String(text) => self.references.expand(text, &[]).map(Some),
            _ => Err(format!("`{key}` must be a string")),
        }
    }

    fn pairs(&self, key: &str) -> Result<Pairs, String> {
        let pair =
            |(name, value): (&String, &Value)| Ok((name.clone(), self.references.expand(&scalar(key, value)?, &[])?));
        match &self.members[key] {
            Value::Null => Ok(Vec::new()),
            Value::Object(members) => members.iter().filter(|(_, value)| !value.is_null()).map(pair).collect(),
            _ => Err(format!("`{key}` must be an object")),
        }
    }
}

fn scalar(key: &str, value: &Value) -> Result<String, String> {
    match value {
        Value::String(_) | Value::Number(_) | Value::Bool(_) => Ok(json::text(value)),
        _ => Err(format!("`{key}` must hold strings")),
    }
}

fn read_env_file(path: &Path) -> Result<Pairs, String> {
    let source = Source::read(path).map_err(|error| error.message)?;
    let mut pairs = Pairs::new();
    let mut add = |name: &str, value: &str| pairs.push((name.to_owned(), value.to_owned()));
    deno_dotenv::parse_env_content_hook(source.text.trim_start_matches('\u{feff}'), &mut add);
    Ok(pairs)
}

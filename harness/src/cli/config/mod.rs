//! The `mcp.json` files in which Claude, Cursor and VS Code keep their servers.
//!
//! They hold secrets, so no message quotes a line or a value of one.

mod entry;
mod references;

use std::path::{Path, PathBuf};

use entry::Entry;
use jsonc_parser::ParseOptions;
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::{Source, nearest};
use references::References;
use serde_json::{Map, Value};

use super::Failure;
use crate::connect::target::Target;

/// Where the hosts keep their servers: mcp.json, VS Code's settings and workspace files, and a dev container's file.
const SECTIONS: [&str; 4] = ["", "/mcp", "/settings/mcp", "/customizations/vscode/mcp"];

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
        let file = source.name.clone();
        let text = &source.text;
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        let root: Value = jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| {
            Failure::usage(format!(
                "{file}:{}:{}: invalid JSON: {}",
                error.line_display(),
                error.column_display(),
                error.kind()
            ))
        })?;
        let workspace = workspace_of(path).map_err(|error| Failure::usage(format!("cannot read {file}: {error}")))?;
        // Claude Code keeps the servers of each project under its path. On Windows that has `/`, and either drive case.
        let mut projects = root["projects"].as_object().into_iter().flatten();
        let project = projects.find(|(folder, _)| Path::new(folder) == workspace).map(|(_, project)| project);
        let mut servers = Map::new();
        let mut inputs = Vec::new();
        for section in SECTIONS.iter().filter_map(|pointer| root.pointer(pointer)).chain(project) {
            let lists = ["mcpServers", "servers", "mcp.servers"].map(|key| section[key].as_object());
            servers.extend(lists.into_iter().flatten().flat_map(Map::clone));
            inputs.extend(json::items(&section["inputs"]).iter().cloned());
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
        let chosen: Vec<_> = names().filter(is_chosen).collect();
        if chosen.is_empty() {
            return Err(Failure::usage(format!("every server in {} is disabled; name one with --server", self.file)));
        }
        Ok(chosen)
    }

    /// One of the chosen servers.
    pub fn target(
        &self,
        name: &str,
        command_line_env: &[(String, String)],
        secrets: &Secrets,
    ) -> Result<Target, Failure> {
        self.entry(name, command_line_env, secrets)
            .target()
            .map_err(|why| Failure::usage(format!("{}, server `{name}`: {}", self.file, why.masked(secrets))))
    }

    /// The `envFile` of one of the chosen servers, if it has one.
    pub fn env_file(&self, name: &str, command_line_env: &[(String, String)], secrets: &Secrets) -> Option<PathBuf> {
        self.entry(name, command_line_env, secrets).env_file().ok()?
    }

    fn entry<'a>(&'a self, name: &str, command_line_env: &'a [(String, String)], secrets: &'a Secrets) -> Entry<'a> {
        let references = References { workspace: &self.workspace, inputs: &self.inputs, command_line_env, secrets };
        Entry { json: &self.servers[name], references }
    }
}

/// The project folder that a file such as `.vscode/mcp.json` belongs to. For any other file, the current folder.
fn workspace_of(path: &Path) -> std::io::Result<PathBuf> {
    let file = std::path::absolute(path)?;
    let is_named = |path: &Path, names: &[&str]| names.iter().any(|name| path.ends_with(name));
    let project = match file.parent() {
        Some(folder) if is_named(folder, &[".vscode", ".cursor", ".devcontainer"]) => folder.parent(),
        folder if is_named(&file, &[".mcp.json"]) => folder,
        _ => None,
    };
    // A file in the home folder is for all projects.
    let project = project.filter(|folder| std::env::home_dir().is_none_or(|home| home != *folder));
    project.map_or_else(std::env::current_dir, |folder| Ok(folder.to_owned()))
}

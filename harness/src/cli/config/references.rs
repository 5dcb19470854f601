//! The `${…}` references of a host's configuration.

use std::path::{MAIN_SEPARATOR_STR, Path};
use std::sync::LazyLock;

use mcp_proctor_reports::Secrets;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::cli::Failure;
use crate::cli::again::variable_name;
use crate::connect::secrets::in_given_value;

/// `${kind:name:-default}`, of which the kind and the default are optional. Anything else in `${…}` is left for a shell.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?:(?<kind>env|input|config|command):(?<id>[^-}][^}]*?)|(?<name>\w+|/))(?::-(?<default>[^}]*))?\}")
        .expect("the expression is valid")
});

/// Variables that only say where things are. Masking them would garble a report.
const PLACES: [&str; 7] = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PWD", "PATH", "USER"];

pub struct References<'a> {
    pub workspace: &'a Path,
    /// What VS Code would ask the user for.
    pub inputs: &'a [Value],
    /// The variables of the command line, which come before the environment.
    pub command_line_env: &'a [(String, String)],
    pub secrets: &'a Secrets,
}

impl References<'_> {
    /// `text` with its references filled in. A plain `${NAME}` that only the server's `own_env` defines is left for
    /// the server, as mcp-remote and `sh -c` read it themselves.
    pub fn expand(&self, text: &str, own_env: &[(String, String)]) -> Result<String, Failure> {
        let mut expanded = String::new();
        let mut done = 0;
        for reference in REFERENCE.captures_iter(text) {
            let place = reference.get_match();
            expanded += &text[done..place.start()];
            expanded += &self.value_of(&reference, own_env)?;
            done = place.end();
        }
        Ok(expanded + &text[done..])
    }

    fn value_of(&self, reference: &Captures<'_>, own_env: &[(String, String)]) -> Result<String, Failure> {
        let part = |group: &str| reference.name(group).map(|part| part.as_str());
        let name = part("id").or(part("name")).unwrap_or_default();
        let (value, variable) = match part("kind") {
            None => (self.place(name).or_else(|| self.environment(name)), name.to_owned()),
            Some("env") => (self.environment(name), name.to_owned()),
            Some(_) => (self.input(name), variable_name(name)),
        };
        let whole = &reference[0];
        let is_for_the_server = part("kind").is_none() && own_env.iter().any(|(own, _)| own == name);
        match (value, part("default")) {
            (Some(value), Some(default)) if value.is_empty() => Ok(default.to_owned()),
            (Some(value), _) => Ok(value),
            (None, Some(default)) => Ok(default.to_owned()),
            (None, None) if is_for_the_server => Ok(whole.to_owned()),
            (None, None) => Err(Failure::usage(format!(
                "`{whole}` has no value; set the environment variable {variable}, or give --env {variable}=VALUE"
            ))),
        }
    }

    /// The value of a name that hosts define themselves.
    fn place(&self, name: &str) -> Option<String> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        match name {
            "workspaceFolder" | "workspaceRoot" | "cwd" | "CLAUDE_PROJECT_DIR" => Some(text(self.workspace)),
            "workspaceFolderBasename" => self.workspace.file_name().map(|name| text(name.as_ref())),
            "userHome" => std::env::home_dir().as_deref().map(text),
            "pathSeparator" | "/" => Some(MAIN_SEPARATOR_STR.to_owned()),
            _ => None,
        }
    }

    fn environment(&self, name: &str) -> Option<String> {
        let from_flag = self.command_line_env.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone());
        let value = from_flag.or_else(|| std::env::var(name).ok())?;
        if !PLACES.contains(&name) {
            in_given_value(name, &value, self.secrets);
        }
        Some(value)
    }

    /// Nobody is there to ask, so `${input:api-key}` is the variable `API_KEY`, or else the input's default.
    fn input(&self, id: &str) -> Option<String> {
        self.environment(&variable_name(id)).or_else(|| {
            let input = self.inputs.iter().find(|input| input["id"] == id)?;
            let default = input["default"].as_str()?;
            if input["password"] == true {
                self.secrets.add(default);
            }
            Some(default.to_owned())
        })
    }
}

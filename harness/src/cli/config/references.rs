//! The `${…}` references of a host's configuration.

use std::path::{MAIN_SEPARATOR_STR, Path};
use std::sync::LazyLock;

use mcp_proctor_reports::Secrets;
use regex::Regex;
use serde_json::Value;

use crate::cli::flags::target::variable;

/// A kind, a name and a default. Anything else in `${…}` is left for a shell.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?:(env|input|config|command):([^-}][^}]*?)|(\w+|/))(?::-([^}]*))?\}")
        .expect("the expression is valid")
});

/// Variables that say where things are, and that would be masked all over a report.
const PLACES: [&str; 7] = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PWD", "PATH", "USER"];

pub struct References<'a> {
    pub workspace: &'a Path,
    /// What VS Code would ask the user for.
    pub inputs: &'a [Value],
    /// The variables of the command line, which come before the environment.
    pub given: &'a [(String, String)],
    pub secrets: &'a Secrets,
}

impl References<'_> {
    /// `text` with its references filled in. A plain `${NAME}` that only the server's `own_env` defines is left for
    /// the server, as mcp-remote and `sh -c` read it themselves.
    pub fn expand(&self, text: &str, own_env: &[(String, String)]) -> Result<String, String> {
        let (mut expanded, mut done) = (String::new(), 0);
        for found in REFERENCE.captures_iter(text) {
            let (whole, part) = (found.get_match(), |index| found.get(index).map(|part| part.as_str()));
            let (kind, name, default) = (part(1), part(2).or(part(3)).unwrap_or_default(), part(4));
            let (value, to_set) = match kind {
                None => (self.place(name).or_else(|| self.environment(name)), name.to_owned()),
                Some("env") => (self.environment(name), name.to_owned()),
                Some(_) => (self.input(name), variable(name)),
            };
            let is_left = kind.is_none() && own_env.iter().any(|(own, _)| own == name);
            let value = value.as_deref().filter(|value| !value.is_empty() || default.is_none()).or(default);
            let value = value.or(is_left.then_some(whole.as_str())).ok_or_else(|| {
                format!(
                    "`{}` has no value; set the environment variable {to_set}, or give --env {to_set}=VALUE",
                    whole.as_str()
                )
            })?;
            expanded.extend([&text[done..whole.start()], value]);
            done = whole.end();
        }
        Ok(expanded + &text[done..])
    }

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
        let given = self.given.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone());
        let value = given.or_else(|| std::env::var(name).ok())?;
        if !PLACES.contains(&name) {
            self.secrets.add(&value);
        }
        Some(value)
    }

    /// Nobody is there to ask, so `${input:api-key}` is the variable `API_KEY`, or else the input's default.
    fn input(&self, id: &str) -> Option<String> {
        self.environment(&variable(id)).or_else(|| {
            let input = self.inputs.iter().find(|input| input["id"] == id)?;
            let default = input["default"].as_str()?;
            if input["password"] == true {
                self.secrets.add(default);
            }
            Some(default.to_owned())
        })
    }
}

//! Writes flags back as a command line, for the `again:` line that repeats a finding.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use crate::connect::scratch::has_placeholder;
use crate::connect::shell::{shell_word, word_ending_in_variable};

/// A part of a command line, quoted for the platform's shell.
#[derive(Default)]
pub struct Words(Vec<String>);

impl Words {
    /// The start of one of our commands, such as `mcp-proctor check`.
    pub fn command(name: &str) -> Words {
        Words(vec![format!("mcp-proctor {name}")])
    }

    /// Adds text that needs no quotes, or that has them already.
    pub fn push(&mut self, text: impl fmt::Display) {
        let text = text.to_string();
        if !text.trim().is_empty() {
            self.0.push(text.trim().to_owned());
        }
    }

    pub fn switch(&mut self, flag: &str, is_given: bool) {
        if is_given {
            self.push(flag);
        }
    }

    pub fn value(&mut self, flag: &str, value: &str) {
        self.push(format_args!("{flag} {}", shell_word(value)));
    }

    pub fn paths(&mut self, paths: &[impl AsRef<Path>]) {
        for path in paths {
            self.push(shell_word(&path.as_ref().to_string_lossy()));
        }
    }

    pub fn timeout(&mut self, timeout: Option<Duration>) {
        if let Some(time) = timeout {
            self.time("--timeout", time);
        }
    }

    pub fn time(&mut self, flag: &str, time: Duration) {
        self.value(flag, &humantime::format_duration(time).to_string().replace(' ', ""));
    }

    /// Adds `--env` without its value, which may be secret. The shell fills it in from a variable of the same name.
    /// A value with a placeholder is kept, as no such variable would have it.
    pub fn env(&mut self, name: &str, value: &str) {
        if has_placeholder(value) {
            return self.value("--env", &format!("{name}={value}"));
        }
        let variable = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        self.push(format_args!("--env {}", word_ending_in_variable(&format!("{name}="), &variable)));
    }

    /// Adds `--header` without its value, which the shell fills in from a variable that is named after the header.
    pub fn header(&mut self, name: &str) {
        self.push(format_args!("--header {}", word_ending_in_variable(&format!("{name}: "), &variable_name(name))));
    }
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}

/// A name as an environment variable would spell it: `api-key` is `API_KEY`.
pub fn variable_name(name: &str) -> String {
    name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

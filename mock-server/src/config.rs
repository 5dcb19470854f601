//! The settings of a mock, and how scripts and faults add to them.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::Revisions;
use mcp_proctor_scenarios::language::script::{Declared, Step};
use mcp_proctor_scenarios::language::{Diagnostic, Node, Source};

use crate::connection::Observer;
use crate::faults::Fault;
use crate::oauth::Guard;
use crate::server::ServerSettings;
use crate::{Feature, Replies, Script};

/// How a [`Mock`](crate::Mock) behaves.
#[derive(Clone, Debug)]
pub struct Config {
    /// The revisions that the mock speaks.
    pub revisions: Revisions,
    /// Whether legacy Streamable HTTP has sessions.
    pub sessions: bool,
    /// Whether a POST is answered with JSON or with a stream.
    pub replies: Replies,
    /// Whether a GET opens a stream. If not, it gets 405.
    pub get_stream: bool,
    /// Whether a session's streams can be resumed with `Last-Event-ID`.
    pub event_store: bool,
    /// The most entries on one page of a list.
    pub page_size: Option<usize>,
    /// How often a listening client gets a ping or, in the modern era, an SSE comment.
    pub keep_alive: Option<Duration>,
    /// How long an idle session lasts.
    pub session_timeout: Duration,
    /// Whether announcing a change also adds or removes an entry of the list.
    pub lists_change: bool,
    /// Whether the names of HTTP headers are written as `Content-Type`, and not in lower case.
    pub title_case: bool,
    /// Whether the mock offers its own tools, prompts and resources, and the official suite's fixtures.
    pub builtin: bool,
    /// Whether the mock also lists `json_schema_2020_12_tool`, a fixture whose schema is legal but breaks real hosts.
    pub schema_fixture: bool,
    /// Capabilities that the mock neither declares nor serves.
    pub without: Vec<Feature>,
    /// The tools, prompts, resources and templates that scripts declare.
    #[doc(hidden)]
    pub declared: Vec<Declared>,
    /// The steps of all scripts, in order.
    #[doc(hidden)]
    pub steps: Vec<Arc<Step>>,
    /// Is shown all that the mock reads and writes.
    pub observer: Option<Observer>,
    /// Makes the HTTP endpoint demand an OAuth token.
    pub guard: Option<Arc<Guard>>,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            revisions: Revisions::ALL,
            sessions: true,
            replies: Replies::Auto,
            get_stream: true,
            event_store: true,
            page_size: None,
            keep_alive: None,
            session_timeout: Duration::from_secs(30 * 60),
            lists_change: false,
            title_case: false,
            builtin: true,
            schema_fixture: false,
            without: Vec::new(),
            declared: Vec::new(),
            steps: Vec::new(),
            observer: None,
            guard: None,
        }
    }
}

impl Config {
    /// The server that `mcp-proctor mock` starts, and that `--mock` names in the other commands.
    #[doc(hidden)]
    pub fn for_command_line() -> Config {
        // The official conformance suite expects this fixture.
        Config { schema_fixture: true, ..Config::default() }
    }

    /// Adds a script. What it declares replaces the built-in entries, unless its mode says `builtin: true`.
    pub fn with_script(mut self, script: &Script) -> Config {
        let is_first_to_declare = self.declared.is_empty() && !script.declared.is_empty();
        if is_first_to_declare {
            self.builtin = false;
        }
        self.extended(script)
    }

    /// Adds every script of a YAML file.
    pub fn with_source(mut self, source: &Arc<Source>) -> Result<Config, Diagnostic> {
        let documents = Node::documents(source)?;
        if documents.is_empty() {
            return Err(Diagnostic::unplaced(format!("{} holds no script", source.name)));
        }
        for document in &documents {
            self = self.with_script(&Script::parse(document)?);
        }
        Ok(self)
    }

    /// Adds the scripts that `yaml` holds.
    pub fn with_yaml(self, yaml: &str) -> Result<Config, Diagnostic> {
        self.with_source(&Source::new("script", yaml))
    }

    /// Adds a seeded fault. What it declares is offered beside the rest.
    pub fn with_fault(self, fault: &Fault) -> Config {
        self.extended(&fault.script)
    }

    fn extended(mut self, script: &Script) -> Config {
        let mode = &script.mode;
        self.declared.extend_from_slice(&script.declared);
        self.steps.extend_from_slice(&script.steps);
        self.without.extend(mode.without.iter().flatten());
        Config {
            revisions: mode.revisions.unwrap_or(self.revisions),
            sessions: mode.sessions.unwrap_or(self.sessions),
            replies: mode.replies.unwrap_or(self.replies),
            get_stream: mode.get_stream.unwrap_or(self.get_stream),
            event_store: mode.event_store.unwrap_or(self.event_store),
            page_size: mode.page_size.or(self.page_size),
            keep_alive: mode.keep_alive.or(self.keep_alive),
            session_timeout: mode.session_timeout.unwrap_or(self.session_timeout),
            lists_change: mode.lists_change.unwrap_or(self.lists_change),
            title_case: mode.title_case.unwrap_or(self.title_case),
            builtin: mode.builtin.unwrap_or(self.builtin),
            ..self
        }
    }

    pub(crate) fn server_settings(&self) -> ServerSettings {
        ServerSettings {
            revisions: self.revisions,
            sessions: self.sessions,
            get_stream: self.get_stream,
            page_size: self.page_size,
            keep_alive: self.keep_alive,
            session_timeout: self.session_timeout,
            lists_change: self.lists_change,
            builtin: self.builtin,
            schema_fixture: self.schema_fixture,
            without: self.without.clone(),
        }
    }
}

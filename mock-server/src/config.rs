//! How a mock behaves.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::language::script::{Declared, Step};
use mcp_proctor_scenarios::language::{Diagnostic, Node, Source};
use mcp_proctor_scenarios::{Era, Revisions};

use crate::oauth::Guard;
use crate::{Fault, Feature, Observer, Replies, Script};

#[derive(Clone, Debug)]
pub struct Config {
    /// The revisions that it speaks, and so its eras.
    pub revisions: Revisions,
    /// Whether legacy Streamable HTTP has sessions.
    pub sessions: bool,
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
    /// Whether it offers its own tools, prompts and resources, and the official suite's fixtures.
    pub builtin: bool,
    /// Whether it also lists `json_schema_2020_12_tool`, a fixture whose schema is legal but breaks real hosts.
    pub schema_fixture: bool,
    /// Capabilities that it neither declares nor serves.
    pub without: Vec<Feature>,
    pub declared: Vec<Declared>,
    pub steps: Vec<Arc<Step>>,
    pub observer: Option<Observer>,
    /// Makes the HTTP endpoint a protected resource.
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
    /// Adds a script. What it declares takes the place of the built-in surface, unless its mode says `builtin: true`.
    pub fn with_script(mut self, script: &Script) -> Config {
        self.builtin &= script.declared.is_empty() || !self.declared.is_empty();
        self.extended(script)
    }

    /// Adds every script of a YAML file.
    pub fn with_source(self, source: &Arc<Source>) -> Result<Config, Diagnostic> {
        let documents = Node::documents(source)?;
        if documents.is_empty() {
            return Err(Diagnostic::unplaced(format!("{} holds no script", source.name)));
        }
        documents.iter().try_fold(self, |config, node| Ok(config.with_script(&Script::parse(node)?)))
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

    pub(crate) fn speaks(&self, era: Era) -> bool {
        self.revisions.newest_in(era).is_some()
    }
}

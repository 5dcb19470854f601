//! Faulty clients as data. `scenarios/data/faults/client/README.md` describes the keys.

use std::sync::LazyLock;
use std::time::Duration;

use mcp_proctor::reports::Severity;
use mcp_proctor::scenarios::catalogue::Requirement;
use mcp_proctor::scenarios::data;
use mcp_proctor::scenarios::language::{Diagnostic, Fields, Heading, Node, Pattern, Template};
use serde::Deserialize;
use serde_json::{Map, Value};

pub struct Fault {
    pub heading: Heading,
    pub breaks: &'static Requirement,
    /// The start of the offending text, which the finding must mark.
    pub shows: Option<String>,
    /// The severity of the finding, where the fault is there to fix that.
    pub severity: Option<Severity>,
    /// The name of the scenario that shows it.
    pub scenario: String,
    pub client: FaultyClient,
}

pub enum FaultyClient {
    /// The client in `reference`, with changes to the messages that it sends and receives.
    Reference(Vec<FaultStep>),
    /// The client in `sign_in`, with changes to how it signs in.
    SignIn(SignInFault),
    /// A shell script.
    Shell(String),
}

pub struct FaultStep {
    pub is_outgoing: bool,
    pub pattern: Pattern,
    /// The step sleeps until an item has matched this.
    pub given: Option<Pattern>,
    pub nth: Option<usize>,
    pub edit: Option<Template>,
    pub drop: bool,
    pub fail: bool,
    pub hang: bool,
    pub print: Option<Template>,
    pub delay: Option<Duration>,
    pub fetch: Option<Template>,
    pub abandon: Option<Template>,
    pub before: Vec<Template>,
    pub after: Vec<Template>,
    pub times: usize,
    pub pause: Duration,
}

/// The default changes nothing, and so is a correct client.
#[derive(Clone, Default)]
pub struct SignInFault {
    pub edits: Vec<HttpEdit>,
    pub habits: Vec<Habit>,
}

/// A wrong decision of the client, which no edit to a request can stand for.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Habit {
    IgnoresCredentials,
    #[serde(rename = "gives-up-at-403")]
    GivesUpAt403,
    ForgetsScopes,
    KeepsTrying,
    KnowsNoOauth,
    TrustsAnyIssuer,
}

/// A change to each HTTP exchange whose path ends in `to`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpEdit {
    pub to: String,
    pub dropped: bool,
    pub path: Option<String>,
    pub headers: Map<String, Value>,
    pub query: Map<String, Value>,
    pub fields: Map<String, Value>,
    pub status: Option<u16>,
    pub reads: Map<String, Value>,
    pub if_reply_has: String,
}

pub fn all() -> &'static [Fault] {
    static ALL: LazyLock<Vec<Fault>> = LazyLock::new(|| {
        let folders = ["faults/client", "faults/authorization/client"];
        folders.into_iter().flat_map(|folder| data::load(folder, |file| file.each(Fault::parse))).flatten().collect()
    });
    &ALL
}

impl Fault {
    fn parse(node: &Node) -> Result<Fault, Diagnostic> {
        Fields::read(node, |fields| {
            Ok(Fault {
                heading: Heading::read(fields)?,
                breaks: fields.required("breaks", Requirement::parse_id)?,
                shows: fields.optional("shows", Node::string)?,
                severity: fields.optional("severity", Node::read)?,
                scenario: fields.optional("in", Node::string)?.unwrap_or_else(|| "errand".to_owned()),
                client: FaultyClient::read(fields)?,
            })
        })
    }
}

impl FaultyClient {
    /// Only the keys of one kind of client are read, so that those of another are refused as unknown.
    fn read(fields: &mut Fields<'_>) -> Result<FaultyClient, Diagnostic> {
        if let Some(script) = fields.optional("shell", Node::string)? {
            return Ok(FaultyClient::Shell(script));
        }
        let edits = fields.list("edits", Node::read)?;
        let habits = fields.list("habits", Node::read)?;
        if edits.is_empty() && habits.is_empty() {
            return Ok(FaultyClient::Reference(fields.list("steps", FaultStep::parse)?));
        }
        Ok(FaultyClient::SignIn(SignInFault { edits, habits }))
    }
}

impl FaultStep {
    fn parse(node: &Node) -> Result<FaultStep, Diagnostic> {
        Fields::read(node, |fields| {
            let (direction, pattern) = fields.one_of(&["sending", "receiving"])?;
            Ok(FaultStep {
                is_outgoing: direction == "sending",
                pattern: Pattern::parse(pattern)?,
                given: fields.optional("given", Pattern::parse)?,
                nth: fields.optional("nth", Node::read)?,
                edit: fields.optional("edit", Template::parse)?,
                drop: fields.flag("drop", false)?,
                fail: fields.flag("fail", false)?,
                hang: fields.flag("hang", false)?,
                print: fields.optional("print", Template::parse)?,
                delay: fields.optional("delay", Node::duration)?,
                fetch: fields.optional("fetch", Template::parse)?,
                abandon: fields.optional("abandon", Template::parse)?,
                before: fields.list("before", Template::parse)?,
                after: fields.list("after", Template::parse)?,
                times: fields.optional("times", Node::read)?.unwrap_or(1),
                pause: fields.optional("pause", Node::duration)?.unwrap_or_default(),
            })
        })
    }
}

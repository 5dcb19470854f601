//! A faulty client as data: edits to what the correct client sends and receives. See `faults/client/README.md`.

use std::sync::LazyLock;
use std::time::Duration;

use mcp_proctor::scenarios::catalogue::Requirement;
use mcp_proctor::scenarios::data;
use mcp_proctor::scenarios::language::{Diagnostic, Fields, Heading, Node, Pattern, Template};

pub struct Fault {
    pub heading: Heading,
    pub breaks: &'static Requirement,
    pub also: Vec<&'static Requirement>,
    pub scenario: String,
    pub shell: Option<String>,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub is_outgoing: bool,
    pub pattern: Pattern,
    pub nth: Option<usize>,
    pub edit: Option<Template>,
    pub drop: bool,
    pub fail: bool,
    pub delay: Option<Duration>,
    pub fetch: Option<String>,
    pub abandon: Option<Template>,
    pub before: Vec<Template>,
    pub after: Vec<Template>,
    pub times: usize,
    pub pause: Duration,
}

pub fn all() -> &'static [Fault] {
    static ALL: LazyLock<Vec<Fault>> =
        LazyLock::new(|| data::load("faults/client", |file| file.each(Fault::parse)).into_iter().flatten().collect());
    &ALL
}

impl Fault {
    fn parse(node: &Node) -> Result<Fault, Diagnostic> {
        Fields::read(node, |fields| {
            Ok(Fault {
                heading: Heading::read(fields)?,
                breaks: fields.required("breaks", Requirement::parse_id)?,
                also: fields.list("also", Requirement::parse_id)?,
                scenario: fields.optional("in", Node::string)?.unwrap_or_else(|| "errand".to_owned()),
                shell: fields.optional("shell", Node::string)?,
                steps: fields.list("steps", Step::parse)?,
            })
        })
    }
}

impl Step {
    fn parse(node: &Node) -> Result<Step, Diagnostic> {
        Fields::read(node, |fields| {
            let (direction, pattern) = fields.one_of(&["sending", "receiving"])?;
            Ok(Step {
                is_outgoing: direction == "sending",
                pattern: Pattern::parse(pattern)?,
                nth: fields.optional("nth", Node::read)?,
                edit: fields.optional("edit", Template::parse)?,
                drop: fields.flag("drop", false)?,
                fail: fields.flag("fail", false)?,
                delay: fields.optional("delay", Node::duration)?,
                fetch: fields.optional("fetch", Node::string)?,
                abandon: fields.optional("abandon", Template::parse)?,
                before: fields.list("before", Template::parse)?,
                after: fields.list("after", Template::parse)?,
                times: fields.optional("times", Node::read)?.unwrap_or(1),
                pause: fields.optional("pause", Node::duration)?.unwrap_or_default(),
            })
        })
    }
}

//! The expressions of `tool-calls/wordings.yaml`, which explains each.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use mcp_proctor_scenarios::data;
use mcp_proctor_scenarios::language::Node;
use regex::{Regex, RegexSet};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Written {
    wrappers: Vec<String>,
    logged: Vec<String>,
    catch_alls: Vec<String>,
    rejections: Vec<String>,
    hidden: Vec<String>,
    invalid_output: Vec<String>,
    refusing_model: String,
    mistakes: BTreeMap<String, Vec<String>>,
    uncaught: BTreeMap<String, Vec<String>>,
    bare_key: String,
    sentence: String,
    excuses: Vec<Excuse<String>>,
    surroundings: Vec<String>,
    refusal: String,
    error_start: Vec<String>,
    pub error_members: Vec<String>,
    pub quoting_tools: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Excuse<Expression> {
    pub message: Option<Expression>,
    pub tool: Option<Expression>,
    #[serde(default)]
    pub after_catch_all: bool,
}

pub static WRITTEN: LazyLock<Written> = LazyLock::new(|| data::load_file("tool-calls/wordings.yaml", Node::read));

/// Each expression is compiled when it is first needed, as most runs see few errors.
macro_rules! wording {
    ($name:ident, $around:literal, $patterns:expr) => {
        pub static $name: LazyLock<Regex> = LazyLock::new(|| {
            let alternatives: Vec<String> = $patterns.into_iter().map(|pattern| format!("(?:{pattern})")).collect();
            compile(&format!($around, alternatives.join("|")))
        });
    };
}
wording!(WRAPPER, "^(?:{})", &WRITTEN.wrappers);
wording!(LOGGED, "^(?:{})", &WRITTEN.logged);
wording!(CATCH_ALL, "^(?:{})", &WRITTEN.catch_alls);
wording!(REJECTION, "^(?:{})", &WRITTEN.rejections);
wording!(HIDDEN, "^(?:{})$", &WRITTEN.hidden);
wording!(INVALID_OUTPUT, "^(?:{})", &WRITTEN.invalid_output);
wording!(REFUSING_MODEL, "{}", [&WRITTEN.refusing_model]);
wording!(MISTAKE, "{}", WRITTEN.mistakes.values().flatten());
// A stack trace may follow the message, so `$` is the end of a line.
wording!(UNCAUGHT, "^(?m:{})", WRITTEN.uncaught.values().flatten());
wording!(BARE_KEY, "{}", [&WRITTEN.bare_key]);
wording!(SENTENCE, "{}", [&WRITTEN.sentence]);
wording!(SURROUNDINGS, "{}", &WRITTEN.surroundings);
wording!(REFUSAL, "{}", [&WRITTEN.refusal]);
wording!(ERROR_START, "^(?:{})", &WRITTEN.error_start);

pub static EACH_UNCAUGHT: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = WRITTEN.uncaught.values().flatten().map(|pattern| ascii(&format!("^(?m:{pattern})")));
    RegexSet::new(patterns).expect("the built-in wordings are valid")
});

pub static EXCUSES: LazyLock<Vec<Excuse<Regex>>> = LazyLock::new(|| {
    let compiled = |excuse: &Excuse<String>| Excuse {
        message: excuse.message.as_deref().map(compile),
        tool: excuse.tool.as_deref().map(compile),
        after_catch_all: excuse.after_catch_all,
    };
    WRITTEN.excuses.iter().map(compiled).collect()
});

fn compile(pattern: &str) -> Regex {
    Regex::new(&ascii(pattern)).expect("the built-in wordings are valid")
}

/// With the classes of Unicode, the expressions would be many times slower to compile and to run.
fn ascii(pattern: &str) -> String {
    pattern.replace(r"\w", "[[:word:]]").replace(r"\d", "[0-9]").replace(r"\b", r"(?-u:\b)")
}

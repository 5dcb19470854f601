//! Checks that a tool which works with `arguments: {}` also works with no `arguments`, as that member is optional.
//!
//! What the server has stored may change between the two calls. So a refusal counts only if its words are about the
//! arguments, or if it blames the request and the very next call, with `{}`, succeeds.

use foldhash::HashMap;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::code;
use mcp_proctor_scenarios::{Event, Message, Role};
use serde_json::{Map, Value};

use super::showing;
use crate::judge::rules::support::{hash, short};
use crate::judge::{Context, Request, Rule};
use crate::tools::outcome::{self, Reading};

const MAX_TOOLS: usize = 1_000;
const WORDS_ABOUT_ARGUMENTS: [&str; 3] = ["arguments", "undefined", "expected object"];

#[derive(Default)]
pub struct OmittedArguments {
    /// By a hash of the tool's name.
    tools: HashMap<u64, Tried>,
    /// The latest call that was answered, if it had no `arguments` and was refused as a bad request.
    just_refused: Option<Refused>,
}

#[derive(Default)]
struct Tried {
    works_with_empty: bool,
    /// Either shows that the missing member is not what the tool objects to.
    works_without: bool,
    fails_with_empty: bool,
}

struct Refused {
    request: Request,
    reply: Event,
    words: String,
}

impl Rule for OmittedArguments {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if request.method() != "tools/call" || cx.sender() != Role::Server || !cx.is_judged() {
            return;
        }
        let name = &request.params()["name"];
        let just_refused = self.just_refused.take().filter(|refused| refused.request.params()["name"] == *name);
        let arguments = request.params().get("arguments");
        let is_empty = arguments.and_then(Value::as_object).is_some_and(Map::is_empty);
        if (arguments.is_some() && !is_empty) || self.tools.len() >= MAX_TOOLS {
            return;
        }
        let tried = self.tools.entry(hash(name)).or_default();
        let read = outcome::read(response, &Value::Null);
        match (is_empty, read.reading) {
            (true, Reading::Success) => {
                tried.works_with_empty = true;
                if let Some(Refused { request, reply, words }) = just_refused.filter(|_| !tried.works_without) {
                    fail(&mut showing(cx, &reply).against(Role::Server, Some(&request)), &words);
                }
            }
            (true, _) => tried.fails_with_empty = true,
            (false, Reading::Success) => {
                tried.works_without = true;
                cx.pass(ids::BUGS_OMITTED_ARGUMENTS_REFUSED);
            }
            (false, Reading::Refusal) if !tried.works_without => {
                let words = short(read.text);
                let is_about_arguments = WORDS_ABOUT_ARGUMENTS.iter().any(|word| words.to_lowercase().contains(word));
                if is_about_arguments && tried.works_with_empty && !tried.fails_with_empty {
                    fail(cx, read.text);
                } else if is_about_arguments
                    || matches!(response.error_code(), Some(code::INVALID_PARAMS | code::INVALID_REQUEST))
                {
                    let words = read.text.to_owned();
                    self.just_refused = Some(Refused { request: request.clone(), reply: cx.event.clone(), words });
                }
            }
            // An exception is a finding of its own.
            (false, _) => {}
        }
    }
}

fn fail(cx: &mut Context<'_>, refusal: &str) {
    cx.at(refusal).fail(ids::BUGS_OMITTED_ARGUMENTS_REFUSED, || {
        let words = short(outcome::without_wrappers(refusal)).split_whitespace().collect::<Vec<_>>().join(" ");
        format!("it works with `\"arguments\": {{}}`, but with no `arguments` it says: {words}")
    });
}

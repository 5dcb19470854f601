//! Which call each variable came from, so that a failing `value` step can show the messages behind its value.

use std::sync::Arc;

use foldhash::HashMap;
use mcp_proctor_scenarios::language::{Mismatch, Template};
use serde_json::Value;

use crate::connect::session::Call;
use crate::judge::Spot;
use crate::server::steps::Evidence;

#[derive(Default)]
pub struct Origins(HashMap<String, Origin>);

#[derive(Clone)]
struct Origin {
    call: Arc<Call>,
    /// The variable holds all that came back, and not just a part of it.
    is_whole: bool,
}

impl Origins {
    pub fn note_saved(&mut self, variable: &str, call: &Arc<Call>) {
        self.0.insert(variable.to_owned(), Origin { call: call.clone(), is_whole: true });
    }

    pub fn note_captured(&mut self, variable: &str, call: &Arc<Call>) {
        self.0.insert(variable.to_owned(), Origin { call: call.clone(), is_whole: false });
    }

    /// Notes that a variable holds a part of `source`.
    pub fn note_part_of(&mut self, variable: &str, source: &Template) {
        match self.of(source) {
            Some((origin, _)) => self.note_captured(variable, &origin.call.clone()),
            None => drop(self.0.remove(variable)),
        }
    }

    /// The call that `value` came from, with the part marked that does not match.
    pub fn evidence(&self, value: &Template, mismatch: &Mismatch) -> Evidence {
        let Some((origin, members)) = self.of(value) else { return Evidence::default() };
        if origin.is_whole {
            let path: String = members.iter().map(|member| step_to(member)).collect();
            let mut mismatch = Box::new(mismatch.clone()).under(path);
            mismatch.path = mismatch.path.trim_start_matches('.').to_owned();
            return Evidence::of_mismatch(&origin.call, &mismatch);
        }
        let found = origin.call.reply().zip(mismatch.found.as_ref()).and_then(|(reply, found)| find(reply.0, found));
        Evidence::of_call(&origin.call, &found.map_or(Spot::Whole, Spot::Value))
    }

    /// The origin of the first variable in a template that has one, and the members that are read from it.
    fn of(&self, template: &Template) -> Option<(&Origin, Vec<String>)> {
        template.reads().into_iter().find_map(|(variable, members)| Some((self.0.get(&variable)?, members)))
    }
}

fn step_to(member: &str) -> String {
    if member.parse::<usize>().is_ok() { format!("[{member}]") } else { format!(".{member}") }
}

/// The parser limits the depth of a value, and so that of this recursion.
fn find<'a>(within: &'a Value, wanted: &Value) -> Option<&'a Value> {
    match within {
        _ if within == wanted => Some(within),
        Value::Array(items) => items.iter().find_map(|item| find(item, wanted)),
        Value::Object(members) => members.values().rev().find_map(|member| find(member, wanted)),
        _ => None,
    }
}

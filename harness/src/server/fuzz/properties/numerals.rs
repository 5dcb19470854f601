//! A text that looks like a number, and comes back as that number is spelt: `007` as `7`. It has no marker, so it is
//! looked for in the field of its own name. The control is that words come back whole there.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json;

use super::text::TextRoutes;
use super::{Mended, Violation, ids_of};
use crate::server::fuzz::extract::Observed;
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::Played;

pub fn find(played: &[Played], operations: &[Operation], routes: &TextRoutes) -> Vec<Violation> {
    let mut found = Vec::new();
    for (position, write) in played.iter().enumerate().filter(|(_, one)| one.has_succeeded()) {
        let writer = &operations[write.step.operation];
        for sent in write.sent.iter().filter(|_| !writer.reads()) {
            let Some(text) = sent.value.as_str() else { continue };
            let Some(number) = text.parse::<f64>().ok().filter(|number| number.to_string() != text) else { continue };
            let name = last_name(sent);
            let is_respelt = |it: &&Observed| {
                let given = json::text(&it.value);
                last_name(it) == name && given != text && given.parse() == Ok(number)
            };
            let reads = played[position + 1..].iter().take_while(|one| operations[one.step.operation].reads());
            let fetches = |read: &&Played| {
                read.step.origins().any(|origin| origin == write.step.id || write.step.origins().any(|it| it == origin))
            };
            let sighting = std::iter::once(write).chain(reads.filter(fetches)).find_map(|read| {
                let mut named = read.content.values.iter().filter(|it| last_name(it) == name);
                let given = named.next().filter(is_respelt).filter(|_| named.next().is_none())?;
                routes
                    .is_exact(write.step.operation, name, read.step.operation)
                    .then_some((read, json::text(&given.value)))
            });
            let Some((read, given)) = sighting.filter(|_| !writer.says_of(name, "normali digit strip format")) else {
                continue;
            };
            let reader = &operations[read.step.operation].name;
            found.push(Violation {
                requirement: ids::BUGS_TEXT_DAMAGED,
                operation: write.step.operation,
                message: format!(
                    "the `{name}` {} of `{}` comes back from `{reader}` as {given}",
                    sent.value, writer.name
                ),
                steps: ids_of([write, read]),
                controls: Vec::new(),
                shown_by: read.step.id,
                offending: given,
                mended: Mended::Has(text.to_owned()),
            });
        }
    }
    found
}

fn last_name(observed: &Observed) -> &str {
    observed.label.rsplit(' ').next().unwrap_or_default()
}

//! `explain`: all that is known of one requirement, scenario or fault.

use std::process::ExitCode;

use mcp_proctor_mock::faults;
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::{self, Judging, Level, Requirement};
use mcp_proctor_scenarios::language::{Heading, nearest};

use super::list::headings;
use crate::cli::{Failure, print, tested_by};
use crate::client::cases;
use crate::server::suite;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mcp-proctor explain stdio.only-messages-on-stdout")]
pub struct Args {
    /// A requirement's id, or the name of a scenario or fault
    id: String,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let id = args.id.trim();
    let headings = || headings().map(|(_, heading)| heading).chain(faults::of_every_kind().map(|fault| &fault.heading));
    let text = match catalogue::get(&id.to_lowercase()) {
        Some(entry) => requirement(entry),
        None => headings().filter(|heading| heading.name == id).map(document).collect::<Vec<_>>().join("---\n"),
    };
    if text.is_empty() {
        let known = catalogue::all()
            .iter()
            .map(|entry| entry.id.as_str())
            .chain(headings().map(|heading| heading.name.as_str()));
        let hint =
            nearest(id, known).map_or("see `mcp-proctor list`".to_owned(), |name| format!("did you mean `{name}`?"));
        return Err(Failure::usage(format!("nothing is called `{id}`; {hint}")));
    }
    print(text).map(|()| ExitCode::SUCCESS)
}

fn requirement(entry: &Requirement) -> String {
    let mut lines = vec![entry.id.to_string(), String::new(), entry.says.clone(), String::new()];
    for revision in entry.revisions.iter() {
        let level = match entry.level(revision) {
            Some(Level::Must) => "MUST, an error",
            Some(Level::Unclear) => "an unclear MUST, a warning",
            Some(Level::Should) => "SHOULD, a warning",
            Some(Level::Bug) => "a bug in the server's own code, a warning",
            Some(Level::Note) | None => "legal, a note",
        };
        lines.push(format!("{revision}  {level}  {}", entry.link(revision).unwrap_or_default()));
    }
    lines.push(String::new());
    for role in [Role::Server, Role::Client].into_iter().filter(|role| entry.binds(*role)) {
        lines.push(match entry.judging(role) {
            Judging::Judged => format!("{role}s: judged"),
            Judging::Pending => format!("{role}s: not judged yet"),
            Judging::Unobservable(reason) => format!("{role}s: cannot be observed. {reason}"),
        });
    }
    if let Some(help) = &entry.help {
        lines.push(format!("help: {help}"));
    }
    if let Some(source) = &entry.source {
        lines.push(format!("source: {source}"));
    }
    lines.extend(what_tests(entry));
    lines.join("\n") + "\n"
}

/// A line for each scenario that tests the requirement, and for each fault that breaks it.
fn what_tests(entry: &Requirement) -> Vec<String> {
    let of_servers = suite::server().iter().chain(suite::fixtures()).map(tested_by::of_server_scenario);
    let of_clients = cases::all(true).into_iter().map(tested_by::of_client_case);
    let labelled = of_servers.map(|test| ("scenario", test)).chain(of_clients.map(|test| ("client scenario", test)));
    let mut lines = Vec::new();
    for (label, test) in labelled.filter(|(_, test)| test.proves.contains(&entry.id)) {
        lines.push(format!("{label}: {}", test.heading.name));
    }
    for fault in faults::of_every_kind().filter(|fault| fault.breaks.id == entry.id) {
        lines.push(format!("see it fail: mcp-proctor mock --fault {}", fault.heading.name));
    }
    lines
}

/// The YAML document that a heading starts.
fn document(heading: &Heading) -> String {
    let text = &heading.place.source.text[heading.place.line_range().start..];
    text.lines().take_while(|line| line.trim_end() != "---").flat_map(|line| [line, "\n"]).collect()
}

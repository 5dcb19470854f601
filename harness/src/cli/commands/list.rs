//! `list`: browse scenarios, faults and requirements.

use std::process::ExitCode;

use mcp_proctor_mock::faults;
use mcp_proctor_scenarios::catalogue::{self, Judging, Requirement};
use mcp_proctor_scenarios::language::Heading;
use mcp_proctor_scenarios::{Revisions, Role};
use serde_json::{Value, json};

use crate::cli::{Failure, print};
use crate::client::cases;
use crate::server::suite;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mcp-proctor list\n  mcp-proctor list requirements --revision 2026-07-28\n  mcp-proctor list faults --json"
)]
pub struct Args {
    #[arg(value_enum, default_value_t = What::Scenarios)]
    what: What,

    /// Only what applies to these revisions
    #[arg(long, value_name = "R|all", default_value = "all")]
    revision: Revisions,

    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum What {
    Scenarios,
    Faults,
    Requirements,
}

/// A line's name and description, the revisions that it applies to, and its JSON.
type Row = (String, String, Revisions, Value);

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let (key, mut rows): (_, Vec<Row>) = match args.what {
        What::Scenarios => ("scenarios", headings().map(|(group, heading)| scenario(group, heading)).collect()),
        What::Faults => ("faults", faults::of_every_kind().map(fault).collect()),
        What::Requirements => {
            ("requirements", catalogue::all().iter().map(|entry| requirement(entry, args.revision)).collect())
        }
    };
    rows.retain(|(_, _, revisions, _)| args.revision.iter().any(|revision| revisions.contains(revision)));
    let width = rows.iter().map(|(name, ..)| name.len()).max().unwrap_or_default();
    let text = match args.json {
        true => format!("{:#}\n", json!({"format": 1, key: rows.into_iter().map(|row| row.3).collect::<Vec<_>>()})),
        false => {
            rows.iter().map(|(name, about, ..)| format!("{}\n", format!("{name:width$}  {about}").trim_end())).collect()
        }
    };
    print(text).map(|()| ExitCode::SUCCESS)
}

fn names(revisions: Revisions) -> Value {
    json!(revisions.iter().collect::<Vec<_>>())
}

fn scenario(group: &str, heading: &Heading) -> Row {
    let revisions = heading.when.revisions;
    let about =
        heading.description.as_deref().or(heading.proves.map(|proves| proves.says.as_str())).unwrap_or_default();
    let json = json!({"name": heading.name, "command": group, "description": about, "revisions": names(revisions)});
    (heading.name.clone(), format!("[{group}] {}", about.trim().replace('\n', " ")), revisions, json)
}

fn fault(fault: &faults::Fault) -> Row {
    let (heading, breaks) = (&fault.heading, fault.breaks);
    let revisions = heading.when.revisions.iter().filter(|revision| breaks.revisions.contains(*revision)).collect();
    let transports = if heading.when.transports.is_empty() { &breaks.transports } else { &heading.when.transports };
    let json =
        json!({"name": heading.name, "breaks": breaks.id, "revisions": names(revisions), "transports": transports});
    (heading.name.clone(), format!("breaks {}", breaks.id), revisions, json)
}

fn requirement(entry: &Requirement, among: Revisions) -> Row {
    let newest = among.iter().rfind(|revision| entry.revisions.contains(*revision));
    let level = json!(newest.and_then(|revision| entry.level(revision)));
    let roles = [Role::Server, Role::Client].into_iter().filter(|role| entry.binds(*role));
    let judged: Vec<_> = roles.filter(|role| entry.judging(*role) == Judging::Judged).collect();
    let mark = if judged.is_empty() { " (not judged)" } else { "" };
    let about = format!("{:8}{}{mark}", level.as_str().unwrap_or_default(), entry.says);
    let link = newest.and_then(|revision| entry.link(revision));
    let json = json!({
        "id": entry.id, "level": level, "binds": entry.binds, "judged": judged, "revisions": names(entry.revisions),
        "says": entry.says, "spec": link,
    });
    (entry.id.to_string(), about, entry.revisions, json)
}

/// Every built-in scenario's heading, after the command that plays it.
pub fn headings() -> impl Iterator<Item = (&'static str, &'static Heading)> {
    let groups = [("check", suite::server()), ("check --fixtures", suite::fixtures())];
    groups
        .into_iter()
        .flat_map(|(command, scenarios)| scenarios.iter().map(move |scenario| (command, &scenario.heading)))
        .chain(cases::ordinary().iter().map(|case| ("check-client", &case.scenario.heading)))
        .chain(cases::fixtures().iter().map(|case| ("check-client --fixtures", &case.scenario.heading)))
}

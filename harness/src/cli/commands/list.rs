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

/// One item of a list.
struct Row {
    name: String,
    description: String,
    /// The revisions that it applies to.
    revisions: Revisions,
    json: Value,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let (json_key, mut rows): (_, Vec<Row>) = match args.what {
        What::Scenarios => ("scenarios", headings().map(|(command, heading)| scenario(command, heading)).collect()),
        What::Faults => ("faults", faults::of_every_kind().map(fault).collect()),
        What::Requirements => {
            ("requirements", catalogue::all().iter().map(|entry| requirement(entry, args.revision)).collect())
        }
    };
    rows.retain(|row| args.revision.iter().any(|revision| row.revisions.contains(revision)));
    if args.json {
        let items: Vec<_> = rows.into_iter().map(|row| row.json).collect();
        print(format_args!("{:#}\n", json!({"format": 1, json_key: items})))?;
    } else {
        let width = rows.iter().map(|row| row.name.len()).max().unwrap_or_default();
        let line = |row: &Row| format!("{:width$}  {}", row.name, row.description).trim_end().to_owned() + "\n";
        print(rows.iter().map(line).collect::<String>())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn names(revisions: Revisions) -> Value {
    json!(revisions.iter().collect::<Vec<_>>())
}

fn scenario(command: &str, heading: &Heading) -> Row {
    let revisions = heading.when.revisions;
    let about =
        heading.description.as_deref().or(heading.proves.map(|proves| proves.says.as_str())).unwrap_or_default();
    let json = json!({"name": heading.name, "command": command, "description": about, "revisions": names(revisions)});
    Row {
        name: heading.name.clone(),
        description: format!("[{command}] {}", about.trim().replace('\n', " ")),
        revisions,
        json,
    }
}

fn fault(fault: &faults::Fault) -> Row {
    let faults::Fault { heading, breaks, .. } = fault;
    let revisions = heading.when.revisions.iter().filter(|revision| breaks.revisions.contains(*revision)).collect();
    let transports = if heading.when.transports.is_empty() { &breaks.transports } else { &heading.when.transports };
    let json =
        json!({"name": heading.name, "breaks": breaks.id, "revisions": names(revisions), "transports": transports});
    Row { name: heading.name.clone(), description: format!("breaks {}", breaks.id), revisions, json }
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
    Row { name: entry.id.to_string(), description: about, revisions: entry.revisions, json }
}

/// Every built-in scenario's heading, with the command that plays it.
pub fn headings() -> impl Iterator<Item = (&'static str, &'static Heading)> {
    let groups = [("check", suite::server()), ("check --fixtures", suite::fixtures())];
    groups
        .into_iter()
        .flat_map(|(command, scenarios)| scenarios.iter().map(move |scenario| (command, &scenario.heading)))
        .chain(cases::ordinary().iter().map(|case| ("check-client", &case.scenario.heading)))
        .chain(cases::fixtures().iter().map(|case| ("check-client --fixtures", &case.scenario.heading)))
}

//! `probe`: say which eras, revisions and capabilities a server has.

use std::process::ExitCode;

use mcp_proctor_reports::FORMAT;
use mcp_proctor_reports::text::{visible, visible_json};
use mcp_proctor_scenarios::Revisions;
use serde_json::{Value, json};

use crate::cli::flags::target::{Resolved, TargetArgs};
use crate::cli::flags::verbose::VerboseArg;
use crate::cli::{Failure, print, until_interrupted};
use crate::connect::probe::{Probe, probe};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mcp-proctor probe -- node server.js\n  mcp-proctor probe https://example.com/mcp --json"
)]
pub struct Args {
    /// The server's endpoint, as with --url
    #[arg(value_name = "URL")]
    bare_url: Option<String>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    verbose: VerboseArg,

    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let servers = args.target.resolve_all(args.bare_url.as_deref())?;
    let secrets = &servers[0].secrets;
    args.verbose.apply(secrets);
    let mut probes = Vec::new();
    let mut failures = Vec::new();
    for Resolved { target, name, .. } in &servers {
        // A single server needs no label.
        let label = name.as_deref().filter(|_| servers.len() > 1);
        match (until_interrupted(probe(target.clone())).await.ok_or_else(Failure::interrupted)?, label) {
            (Ok(found), _) => probes.push((label, found.masked(secrets))),
            (Err(error), Some(label)) => failures.push(format!("{label}: {error}")),
            (Err(error), None) => failures.push(error.to_string()),
        }
    }
    print(match &probes[..] {
        [] => String::new(),
        [(None, found)] if args.json => visible_json(found),
        [(None, found)] => describe(found),
        _ if args.json => {
            let each: Value = probes.iter().map(|(label, found)| (label.unwrap_or_default(), json!(found))).collect();
            visible_json(&json!({"format": FORMAT, "servers": each}))
        }
        _ => {
            let section = |(label, found): &(Option<&str>, Probe)| {
                format!("{}:\n{}", visible(label.unwrap_or_default()), describe(found))
            };
            probes.iter().map(section).collect::<Vec<_>>().join("\n")
        }
    })?;
    if !failures.is_empty() {
        return Err(Failure::incomplete(failures.join("\n")).masked(secrets));
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(found: &Probe) -> String {
    let era = if let [only] = found.eras[..] { format!("{only} only") } else { "dual-era".to_owned() };
    let mut rows = vec![
        ("server".to_owned(), found.identity.clone().unwrap_or_else(|| "unnamed".to_owned())),
        ("transport".to_owned(), found.transport.to_string()),
        ("era".to_owned(), era),
        ("revisions".to_owned(), found.revisions.iter().copied().collect::<Revisions>().to_string()),
    ];
    for (era, declared) in &found.capabilities {
        rows.push((format!("{era} capabilities"), capabilities(declared)));
    }
    for (kind, works, why_not) in [
        ("legacy", found.clients.legacy, "it does not accept initialize"),
        ("modern", found.clients.modern, "it does not answer server/discover as a modern server"),
        ("dual-era", found.clients.dual_era, "it dies on server/discover, which they send first"),
    ] {
        rows.push((
            format!("{kind} clients"),
            if works { "can connect".to_owned() } else { format!("cannot connect: {why_not}") },
        ));
    }
    rows.iter().map(|(name, value)| format!("{name:<21}{}\n", visible(value))).collect()
}

/// The capabilities on one line, such as `logging, tools (listChanged)`.
fn capabilities(declared: &Value) -> String {
    let mut all = Vec::new();
    for (name, settings) in declared.as_object().into_iter().flatten() {
        let settings = settings.as_object().into_iter().flatten();
        let enabled: Vec<&str> = settings.filter(|(_, value)| **value != false).map(|(key, _)| key.as_str()).collect();
        all.push(if enabled.is_empty() { name.clone() } else { format!("{name} ({})", enabled.join(", ")) });
    }
    if all.is_empty() { "none".to_owned() } else { all.join(", ") }
}

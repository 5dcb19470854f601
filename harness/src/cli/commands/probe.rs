//! `probe`: say which eras, revisions and capabilities a server has.

use std::process::ExitCode;

use mcp_proctor_reports::FORMAT;
use mcp_proctor_reports::text::visible;
use mcp_proctor_scenarios::Revisions;
use serde_json::{Value, json};

use crate::cli::flags::target::{Resolved, TargetArgs};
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
    target: TargetArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let servers = args.target.resolve_all(args.bare_url.as_deref())?;
    let secrets = &servers[0].secrets;
    let (mut probes, mut failures) = (Vec::new(), Vec::new());
    for Resolved { target, name, .. } in &servers {
        let name = name.as_deref().filter(|_| servers.len() > 1);
        match until_interrupted(probe(target.clone())).await.ok_or_else(|| Failure::incomplete("interrupted"))? {
            Ok(found) => probes.push((name, found)),
            Err(why) => failures.push(name.map(|name| format!("{name}: ")).unwrap_or_default() + &why),
        }
    }
    let text = match &probes[..] {
        [] => String::new(),
        [(None, found)] if args.json => format!("{:#}\n", json!(found)),
        [(None, found)] => describe(found),
        _ if args.json => {
            let each: Value = probes.iter().map(|(name, found)| (name.unwrap_or_default(), json!(found))).collect();
            format!("{:#}\n", json!({"format": FORMAT, "servers": each}))
        }
        _ => {
            let each = probes
                .iter()
                .map(|(name, found)| format!("{}:\n{}", visible(name.unwrap_or_default()), describe(found)));
            each.collect::<Vec<_>>().join("\n")
        }
    };
    print(secrets.mask(&text))?;
    if failures.is_empty() {
        Ok(ExitCode::SUCCESS)
    } else {
        Err(Failure::incomplete(secrets.mask(&failures.join("\n"))))
    }
}

fn describe(found: &Probe) -> String {
    let era = if let [only] = found.eras[..] { format!("{only} only") } else { "dual-era".to_owned() };
    let mut rows = vec![
        ("server".to_owned(), found.identity.clone().unwrap_or_else(|| "unnamed".to_owned())),
        ("transport".to_owned(), found.transport.to_string()),
        ("era".to_owned(), era),
        ("revisions".to_owned(), found.revisions.iter().copied().collect::<Revisions>().to_string()),
    ];
    rows.extend(
        found.capabilities.iter().map(|(era, declared)| (format!("{era} capabilities"), capabilities(declared))),
    );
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

fn capabilities(declared: &Value) -> String {
    let describe = |(name, settings): (&String, &Value)| {
        let set = settings.as_object().into_iter().flatten().filter(|(_, value)| **value != false);
        match set.map(|(setting, _)| setting.as_str()).collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => name.clone(),
            some => format!("{name} ({some})"),
        }
    };
    let all: Vec<_> = declared.as_object().into_iter().flatten().map(describe).collect();
    if all.is_empty() { "none".to_owned() } else { all.join(", ") }
}

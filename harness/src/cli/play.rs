//! What `check`, `run` and `init` share: playing scenarios against each server that the command line names.

use mcp_proctor_reports::{Report, Secrets};
use mcp_proctor_scenarios::language::Scenario;

use super::flags::target::Resolved;
use super::{Failure, progress};
use crate::connect::interruption::with_orderly_stop;
use crate::judge::UnmaskedReport;
use crate::options::{Options, Repeat};
use crate::server::Run;

/// One report on all the servers. `command` is the start of the command line that repeats a finding.
pub async fn play(
    servers: &[Resolved],
    scenarios: &[&Scenario],
    options: &Options,
    command: &str,
) -> Result<UnmaskedReport, Failure> {
    let secrets = Secrets::default();
    let mut reports = Vec::new();
    for server in servers {
        let options = Options {
            secrets: server.secrets.clone(),
            repeat: Some(Repeat { start: command.to_owned(), target: server.words.clone() }),
            progress: Some(progress::listener()),
            ..options.clone()
        };
        let run = Run::new(server.target.clone(), options);
        let was_interrupted = with_orderly_stop(run.play(scenarios), || run.interrupt()).await;
        let UnmaskedReport { mut report, secrets: own_secrets } = run.unmasked_report();
        secrets.include(&own_secrets);
        if let Some(error) = run.usage_error() {
            return Err(Failure::from(error).masked(&secrets.only_credentials()));
        }
        if let Some(name) = &server.name {
            // Any argument in a host's configuration may be a secret, so its name stands for its command.
            for subject in &mut report.subjects {
                subject.target.clone_from(name);
            }
            if servers.len() > 1 {
                report.name_subject(name);
            }
        }
        reports.push(report);
        if was_interrupted {
            break;
        }
    }
    let report = if reports.len() == 1 { reports.remove(0) } else { Report::merge(reports) };
    Ok(UnmaskedReport { report, secrets })
}

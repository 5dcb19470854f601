//! What `check`, `run`, `init` and `fuzz` share: a run against each server that the command line names.

use mcp_proctor_reports::{Report, Secrets, Subject};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::language::Scenario;

use super::Failure;
use super::flags::target::Resolved;
use super::progress::RunProgress;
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
    with_each_server(servers, options, command, async |run| run.play(scenarios).await).await
}

/// The same, for any work that a run can do.
pub async fn with_each_server(
    servers: &[Resolved],
    options: &Options,
    command: &str,
    work: impl AsyncFn(&Run),
) -> Result<UnmaskedReport, Failure> {
    let secrets = Secrets::default();
    let mut reports = Vec::new();
    let mut was_interrupted = false;
    for server in servers {
        let name = server.name.as_deref().filter(|_| servers.len() > 1);
        let progress = RunProgress::new(name, options.progress.clone());
        let options = Options {
            secrets: server.secrets.clone(),
            repeat: Some(Repeat { start: command.to_owned(), target: server.words.clone() }),
            progress: Some(progress.listener()),
            ..options.clone()
        };
        let run = Run::new(server.target.clone(), options);
        // A run that is never played reports that it was interrupted.
        if !was_interrupted {
            was_interrupted = progress.shown_during(with_orderly_stop(work(&run), || run.interrupt())).await;
        }
        let UnmaskedReport { mut report, secrets: own_secrets } = run.unmasked_report();
        secrets.include(&own_secrets);
        if let Some(error) = run.usage_error() {
            return Err(Failure::from(error).masked(&secrets.only_credentials()));
        }
        if report.subjects.is_empty() {
            report.subjects.push(unreached(server));
        }
        if let Some(name) = &server.name {
            // Any argument in a host's configuration may be a secret, so its name stands for its command.
            for subject in &mut report.subjects {
                subject.target.clone_from(name);
            }
        }
        if let Some(name) = name {
            report.name_subject(name);
        }
        reports.push(report);
    }
    let report = if reports.len() == 1 { reports.remove(0) } else { Report::merge(reports) };
    Ok(UnmaskedReport { report, secrets })
}

/// A server that was never reached is still named, so that it gets a verdict when reports are merged.
fn unreached(server: &Resolved) -> Subject {
    let transport = server.target.likely_transport();
    Subject::new(Role::Server, server.target.to_string(), None, transport, Vec::new())
}

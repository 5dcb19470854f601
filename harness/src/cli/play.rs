//! What `check` and `run` share: playing scenarios against each server that the command line names.

use mcp_proctor_reports::Report;
use mcp_proctor_scenarios::language::Scenario;

use super::flags::target::Resolved;
use super::{progress, until_interrupted};
use crate::options::{Options, Repeat};
use crate::server::Run;

/// One report on all the servers. `command` is the start of the command line that repeats a finding.
pub async fn play(servers: &[Resolved], scenarios: &[&Scenario], options: &Options, command: &str) -> Report {
    let mut reports = Vec::new();
    for server in servers {
        let options = Options {
            secrets: server.secrets.clone(),
            repeat: Some(Repeat { start: command.to_owned(), target: server.words.clone() }),
            progress: Some(progress::listener()),
            ..options.clone()
        };
        let run = Run::new(server.target.clone(), options);
        let is_finished = until_interrupted(run.play(scenarios)).await.is_some();
        let mut report = run.report();
        if let Some(name) = &server.name {
            // Any argument in a host's configuration may be a secret.
            report.subjects.iter_mut().for_each(|subject| subject.target.clone_from(name));
            if servers.len() > 1 {
                report.name_subject(name);
            }
        }
        reports.push(report);
        if !is_finished {
            break;
        }
    }
    if reports.len() == 1 { reports.remove(0) } else { Report::merge(reports) }
}

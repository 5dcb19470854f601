//! Why a command ended without a report, and the exit status that says so.

use std::fmt::{self, Display};
use std::io::Write;
use std::process::ExitCode;

use mcp_proctor_reports::Secrets;
use mcp_proctor_reports::text::visible_lines;
use mcp_proctor_scenarios::language::Diagnostic;

use crate::Error;
use crate::connect::secrets;

const WRONG_USAGE: u8 = 2;
const INCOMPLETE: u8 = 3;

#[derive(Debug)]
pub struct Failure {
    status: u8,
    message: String,
    /// Whether the message starts with its own `error:`.
    is_labelled: bool,
}

impl Failure {
    /// Wrong usage, an invalid input file, or a selection that matches nothing.
    pub fn usage(message: impl Display) -> Failure {
        Failure { status: WRONG_USAGE, message: message.to_string(), is_labelled: false }
    }

    /// The work could not be completed.
    pub fn incomplete(message: impl Display) -> Failure {
        Failure { status: INCOMPLETE, ..Failure::usage(message) }
    }

    /// Wrong usage, with a message that starts with its own `error:`.
    pub fn labelled_usage(message: impl Display) -> Failure {
        Failure { is_labelled: true, ..Failure::usage(message) }
    }

    /// Several failures as one, with a line for each.
    pub fn joined(status: u8, failures: &[Failure]) -> Failure {
        let lines: Vec<_> = failures.iter().map(Failure::labelled_message).collect();
        Failure { status, message: lines.join("\n"), is_labelled: true }
    }

    pub fn interrupted() -> Failure {
        Failure::incomplete("interrupted")
    }

    /// The same failure without `secrets`. Use it wherever the message may quote a subject.
    pub fn masked(self, secrets: &Secrets) -> Failure {
        Failure { message: secrets.mask(&self.message).into_owned(), ..self }
    }

    fn labelled_message(&self) -> String {
        if self.is_labelled { self.message.clone() } else { format!("error: {}", self.message) }
    }

    /// Prints the failure on stderr, and returns its exit status.
    pub fn exit(self) -> ExitCode {
        let text = secrets_of_our_command_line().mask_command(&self.labelled_message()).into_owned();
        let _ = writeln!(std::io::stderr(), "{}", visible_lines(&text));
        ExitCode::from(self.status)
    }
}

/// A message about wrong usage may quote any of our arguments, before there is a target to take secrets from.
pub fn secrets_of_our_command_line() -> Secrets {
    let all = Secrets::default();
    let arguments: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    secrets::in_arguments(&arguments, &all);
    secrets::in_environment(&all);
    all
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::labelled_usage(diagnostic)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        match error {
            Error::Usage(_) | Error::Input(_) => Failure::usage(error),
            _ => Failure::incomplete(error),
        }
    }
}

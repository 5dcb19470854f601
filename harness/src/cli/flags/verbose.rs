//! `-v`, for the commands that talk to a peer and make no report.

use mcp_proctor_reports::Secrets;

use crate::connect::live;

#[derive(clap::Args, Clone, Debug)]
pub struct VerboseArg {
    /// Show every message and the server's stderr as they come, on stderr
    #[arg(long, short)]
    pub verbose: bool,
}

impl VerboseArg {
    pub fn apply(&self, secrets: &Secrets) {
        if self.verbose {
            live::turn_on(secrets);
        }
    }
}

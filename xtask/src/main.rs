//! Development tasks: `cargo xtask --help` lists them.

mod browser;
mod interop;
mod peers;
mod shell;
mod spec;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Development tasks of mcp-proctor.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Try the HTML report in Chromium, and validate JUnit and SARIF against their schemas (needs pip and xmllint)
    Browser,
    /// Install the official SDKs, and try our rules and our mock against them (needs Node 22 and Python 3.11)
    Interop {
        /// Run only the trials with this in their name
        #[arg(default_value = "")]
        filter: String,
    },
    /// Compare the catalogue and the message shapes with the official specification data
    Spec {
        /// Holds normative-sections.tsv, REVISION/schema.json and REVISION/examples/TYPE/*.json
        dir: PathBuf,
    },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Browser => browser::run(),
        Task::Interop { filter } => interop::run(filter),
        Task::Spec { dir } => spec::run(&dir),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

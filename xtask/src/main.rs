//! Development tasks: `cargo xtask --help` lists them.

#[cfg(target_os = "linux")]
mod bench;
mod browser;
mod cross;
mod dist;
mod docs;
mod interop;
mod package;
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
    /// Measure our costs beside wrk, rmcp and the official suite (needs what `interop` does, with wrk, unshare and ip)
    #[cfg(target_os = "linux")]
    Bench(bench::Args),
    /// Try the HTML report in Chromium, and validate JUnit and SARIF against their schemas (needs pip and xmllint)
    Browser,
    /// Run clippy for Windows and macOS (needs those targets from rustup, or else micromamba)
    Cross,
    /// Write this platform's wheel, npm packages and archive to target/dist (needs Python and Node)
    Dist(dist::Args),
    /// Generate docs/requirements.md from the catalogue
    Docs {
        /// Write nothing, and fail if the page is out of date
        #[arg(long)]
        check: bool,
    },
    /// Install the official SDKs, and try our rules and our mock against them (needs Node 22 and Python 3.11)
    Interop {
        /// Run only the tests with this in their name
        #[arg(default_value = "")]
        filter: String,
    },
    /// Install from a git URL, the crates, the wheel and the npm packages, and use each away from the checkout
    Package,
    /// Compare the catalogue and the message shapes with the official specification data
    Spec {
        /// Holds normative-sections.tsv, REVISION/schema.json and REVISION/examples/TYPE/*.json
        dir: PathBuf,
    },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        #[cfg(target_os = "linux")]
        Task::Bench(args) => bench::run(args),
        Task::Browser => browser::run(),
        Task::Interop { filter } => interop::run(filter),
        Task::Docs { check } => docs::run(check),
        Task::Cross => cross::check(),
        Task::Dist(args) => dist::run(&args),
        Task::Package => dist::try_packages().and_then(|()| package::run()),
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

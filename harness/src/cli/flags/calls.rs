//! The flags that say which tools may be called.

use crate::cli::again::Words;
use crate::options::Calls;

#[derive(clap::Args, Clone, Debug)]
#[command(
    next_help_heading = "Tools (by default, only those with readOnlyHint: true and openWorldHint: false are called)"
)]
pub struct CallArgs {
    /// Call every tool that is marked read-only
    #[arg(long)]
    call_read_only: bool,

    /// Call this tool, whatever it is marked as; `*` stands for any text
    #[arg(long, value_name = "NAME")]
    call: Vec<String>,

    /// Call every tool. This may change or delete whatever the tools can reach
    #[arg(long)]
    call_all: bool,

    /// Never call this tool; `*` stands for any text
    #[arg(long, value_name = "NAME")]
    no_call: Vec<String>,

    /// Call no tool
    #[arg(long, conflicts_with_all = ["call_read_only", "call", "call_all"])]
    no_calls: bool,

    /// Also play the official suite's scenarios, which call its fixtures
    #[arg(long)]
    pub fixtures: bool,
}

impl CallArgs {
    pub fn calls(&self) -> Calls {
        Calls {
            none: self.no_calls,
            read_only: self.call_read_only,
            all: self.call_all,
            named: self.call.clone(),
            excepted: self.no_call.clone(),
            fixtures: self.fixtures,
        }
    }

    pub fn write_to(&self, words: &mut Words) {
        words.switch("--call-read-only", self.call_read_only);
        words.switch("--call-all", self.call_all);
        for name in &self.no_call {
            words.value("--no-call", name);
        }
        words.switch("--no-calls", self.no_calls);
        words.switch("--fixtures", self.fixtures);
        for name in &self.call {
            words.value("--call", name);
        }
    }
}

//! A server, a client and a load generator on the official Rust SDK. See `xtask/interop/README.md`.

mod client;
mod load;
mod notes;
mod serve;

use std::io::{BufRead, BufReader};

use clap::Parser;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Serve both eras
    #[command(subcommand)]
    Server(serve::Transport),
    /// Serve a small application for `fuzz` on stdio
    Notes,
    /// Connect, list the tools, call one, and close
    Client(client::Options),
    /// Call `echo` many times in the modern era, and print the counts as JSON
    Load(load::Options),
    /// Parse each line of a file as JSON, and nothing more
    Parse { file: std::path::PathBuf },
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Server(transport) => serve::run(transport).await,
        Command::Notes => notes::run().await,
        Command::Client(options) => client::run(options).await,
        Command::Load(options) => load::run(options).await,
        Command::Parse { file } => parse(&file),
    }
}

fn parse(file: &std::path::Path) -> anyhow::Result<()> {
    for line in BufReader::new(std::fs::File::open(file)?).lines() {
        std::hint::black_box(serde_json::from_str::<serde_json::Value>(&line?)?);
    }
    Ok(())
}

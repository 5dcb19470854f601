//! A server, a client and a load generator on the official Rust SDK. See `interop/README.md`.

mod client;
mod load;
mod serve;

use clap::Parser;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Serve both eras
    #[command(subcommand)]
    Server(serve::Transport),
    /// Connect, list the tools, call one, and close
    Client(client::Options),
    /// Call `echo` many times in the modern era, and print the counts as JSON
    Load(load::Options),
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Server(transport) => serve::run(transport).await,
        Command::Client(options) => client::run(options).await,
        Command::Load(options) => load::run(options).await,
    }
}

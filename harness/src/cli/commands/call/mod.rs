//! `call`: call one tool, send any request, or list the tools.

mod show;

use std::io::Write;
use std::process::ExitCode;

use mcp_proctor_reports::text::{visible, visible_json};
use mcp_proctor_reports::{Secrets, Verdict};
use mcp_proctor_scenarios::wire::Disconnect;
use mcp_proctor_scenarios::{Message, Revisions, json};
use serde_json::json;

use crate::call::{self, Answer, Argument, Reply, Wish};
use crate::cli::flags::target::TargetArgs;
use crate::cli::flags::verbose::VerboseArg;
use crate::cli::{Failure, print};
use crate::connect::interruption::interruptible;
use crate::connect::secrets::in_marked_value;

#[derive(clap::Args)]
#[command(override_usage = "mcp-proctor call [OPTIONS] [TOOL] [NAME=TEXT | NAME:=JSON]... [URL] [-- <COMMAND>...]")]
#[command(after_help = "\
Examples:
  mcp-proctor call -- node server.js                                  lists the tools, with their arguments
  mcp-proctor call add_note text=milk pinned=true -- node server.js
  mcp-proctor call search filter:='{\"tag\": \"work\"}' http://localhost:3000/mcp --json
  mcp-proctor call resources/read uri=notes://1 -- node server.js

Exit status 1 means that the server answered with an error, or with `isError`.")]
pub struct Args {
    /// A tool or a method, and its arguments. TEXT gets the type that the tool's schema gives it; JSON is sent as it is
    #[arg(value_name = "WORD")]
    words: Vec<String>,

    /// Send a request with this method, which may be one of your own. The arguments are its params
    #[arg(long, value_name = "METHOD")]
    request: Option<String>,

    /// Print the result as JSON, or an error as {"error": …}
    #[arg(long)]
    json: bool,

    /// Speak this revision or era [default: the newest with a handshake, if the server speaks one]
    #[arg(long, value_name = "R")]
    revision: Option<Revisions>,

    #[command(flatten)]
    verbose: VerboseArg,

    #[command(flatten)]
    target: TargetArgs,
}

pub async fn run(args: Args) -> Result<ExitCode, Failure> {
    let is_url = |word: &&str| word.split('=').next().is_some_and(|start| start.contains("://"));
    let (urls, words): (Vec<&str>, Vec<&str>) = args.words.iter().map(String::as_str).partition(is_url);
    if urls.len() > 1 {
        return Err(Failure::usage("give one URL; an argument is written NAME=TEXT"));
    }
    let server = args.target.resolve(urls.first().copied())?;
    let secrets = &server.secrets;
    let wish = parse_wish(args.request.as_deref(), &words, secrets)?;
    args.verbose.apply(secrets);
    let answer =
        interruptible(async |interrupt| call::perform(server.target.clone(), args.revision, &wish, interrupt).await);
    match answer.await.map_err(|error| Failure::from(error).masked(secrets))? {
        Answer::Tools(tools) => {
            let mut listed = json!({ "tools": tools });
            secrets.without_words().mask_json(&mut listed);
            print(if args.json { visible_json(&listed) } else { show::tools(json::items(&listed["tools"])) })?;
            Ok(ExitCode::SUCCESS)
        }
        Answer::Reply(reply) => print_reply(reply, &args, secrets),
    }
}

fn parse_wish(method: Option<&str>, words: &[&str], secrets: &Secrets) -> Result<Wish, Failure> {
    let arguments = |words: &[&str]| words.iter().map(|word| parse_argument(word, secrets)).collect::<Result<_, _>>();
    Ok(match (method, words) {
        (Some(method), _) => Wish::Request { method: method.to_owned(), params: arguments(words)? },
        (None, []) => Wish::ListTools,
        (None, [first, ..]) if first.contains('=') => return Err(Failure::usage("name the tool before its arguments")),
        (None, [name, rest @ ..]) => Wish::Call { name: (*name).to_owned(), arguments: arguments(rest)? },
    })
}

fn parse_argument(word: &str, secrets: &Secrets) -> Result<Argument, Failure> {
    let Some((name, text)) = word.split_once('=').filter(|(name, _)| !name.trim_end_matches(':').is_empty()) else {
        let message = format!("`{word}` is not NAME=TEXT or NAME:=JSON; the server's command goes after `--`");
        return Err(Failure::usage(message));
    };
    let Some(name) = name.strip_suffix(':') else {
        in_marked_value(name, text, secrets);
        return Ok(Argument::Text { name: name.to_owned(), text: text.to_owned() });
    };
    let value = serde_json::from_str(text).map_err(|error| Failure::usage(format!("{name}: invalid JSON: {error}")))?;
    in_marked_value(name, &json::text(&value), secrets);
    Ok(Argument::Json { name: name.to_owned(), value })
}

fn print_reply(reply: Reply, args: &Args, secrets: &Secrets) -> Result<ExitCode, Failure> {
    let verdict = if reply.has_succeeded() { Verdict::Pass } else { Verdict::Fail };
    // With -v these lines have been shown as they came.
    for line in reply.stderr.iter().filter(|_| !args.verbose.verbose) {
        let _ = writeln!(std::io::stderr(), "stderr │ {}", visible(&secrets.mask(line)));
    }
    let mut response = reply.response.map_err(|why| {
        let why = if reply.stderr.is_empty() { &why } else { Disconnect::split_stderr(&why).0 };
        Failure::incomplete(why).masked(secrets)
    })?;
    secrets.without_words().mask_json(&mut response);
    let response = Message(&response);
    print(match response.result() {
        _ if !args.json => show::response(&reply.method, response),
        Some(result) => visible_json(result),
        None => visible_json(&json!({ "error": response.error() })),
    })?;
    Ok(ExitCode::from(verdict.exit_status()))
}

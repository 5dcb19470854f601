//! The flags that say where a server is, which mean the same in every command.

use std::ffi::OsString;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use mcp_proctor_reports::Secrets;
use url::Url;

use super::Failure;
use super::authorization::AuthorizationArgs;
use crate::target::{Address, Launch, Target, Timeouts, shell_word};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// The server's endpoint. With a command too, the command is started and waited for
    #[arg(long, value_name = "URL")]
    pub url: Option<String>,

    /// The reference server, in memory
    #[arg(long, conflicts_with_all = ["url", "command"])]
    pub mock: bool,

    /// Another instance of the same server, which takes every other request
    #[arg(long, value_name = "URL")]
    pub replica: Vec<String>,

    /// A header for every HTTP request. Its value stays out of reports
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    pub header: Vec<String>,

    /// A variable for the launched process, which also inherits ours. Its value stays out of reports
    #[arg(long, short, value_name = "NAME=VALUE")]
    pub env: Vec<String>,

    /// Each wait for the subject, such as 2s [default: 1m to start, 10s for a reply]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub timeout: Option<Duration>,

    /// The command that starts the server
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,

    #[command(flatten)]
    pub authorization: AuthorizationArgs,
}

/// A server that the command line names.
pub struct Resolved {
    pub target: Target,
    pub secrets: Secrets,
    /// The flags that name it again, without secrets.
    pub words: String,
}

pub fn parse_time(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(time) if !time.is_zero() && time <= Duration::from_secs(365 * 24 * 3600) => Ok(time),
        _ => Err("expected a time above zero, with its unit, such as 500ms or 2s".to_owned()),
    }
}

impl TargetArgs {
    /// `bare_url` is a URL that was given without its flag.
    pub fn resolve(&self, bare_url: Option<&str>) -> Result<Resolved, Failure> {
        let secrets = Secrets::default();
        let env = parse_env(&self.env, &secrets)?;
        let launch = (!self.command.is_empty()).then(|| Launch { env, ..Launch::new(&self.command) });
        let url = match (self.url.as_deref(), bare_url) {
            (Some(_), Some(_)) => return Err(Failure::usage("give one URL; other instances go with --replica")),
            (url, bare) => url.or(bare).map(|url| parse_url(url, &secrets)).transpose()?,
        };
        let replicas: Vec<Url> = self.replica.iter().map(|url| parse_url(url, &secrets)).collect::<Result<_, _>>()?;
        if url.is_none() && !(replicas.is_empty() && self.header.is_empty()) {
            return Err(Failure::usage("--header and --replica need a URL"));
        }
        let address = match (url, launch) {
            (Some(_), _) if self.mock => return Err(Failure::usage("give a URL or --mock, not both")),
            (Some(url), launch) => Address::Http { url, replicas, launch },
            (None, Some(launch)) => Address::Command(launch),
            (None, None) if self.mock => Target::mock(mcp_proctor_mock::Mock::new(Default::default())).address,
            (None, None) => return Err(Failure::usage("name a server: a URL, `-- COMMAND…`, --config FILE or --mock")),
        };
        let timeouts = self.timeout.map_or_else(Timeouts::default, Timeouts::all);
        let mut target = Target { headers: parse_headers(&self.header, &secrets)?, timeouts, ..address.into() };
        let words = self.authorization.words() + &self.words(&target);
        self.authorization.apply(&mut target, &secrets)?;
        Ok(Resolved { words, target, secrets })
    }

    fn words(&self, target: &Target) -> String {
        let mut words: Vec<String> = self
            .timeout
            .iter()
            .map(|time| format!("--timeout {}", humantime::format_duration(*time).to_string().replace(' ', "")))
            .collect();
        // The shell fills these in from variables of the same names.
        let variable = |name: &str| name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        words.extend(
            target
                .headers
                .keys()
                .map(|name| format!("--header {}\"${}\"", shell_word(&format!("{name}: ")), variable(name.as_str()))),
        );
        let names = self.env.iter().filter_map(|pair| pair.split('=').next());
        words.extend(names.map(|name| format!("--env {}=\"${}\"", shell_word(name), variable(name))));
        match &target.address {
            Address::Stream(_) => words.push("--mock".to_owned()),
            Address::Command(launch) => words.push(format!("-- {launch}")),
            Address::Http { url, replicas, launch } => {
                words.push(format!("--url {}", shell_word(url.as_str())));
                words.extend(replicas.iter().map(|url| format!("--replica {}", shell_word(url.as_str()))));
                words.extend(launch.iter().map(|launch| format!("-- {launch}")));
            }
        }
        words.join(" ")
    }
}

pub fn parse_url(text: &str, secrets: &Secrets) -> Result<Url, Failure> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        let shown = text.split(['?', '@']).next().unwrap_or_default();
        Failure::usage(format!("`{shown}` is not an http:// or https:// URL; a command goes after `--`"))
    })?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Failure::usage("the URL holds credentials; pass them with --header \"Authorization: …\" instead"));
    }
    url.query_pairs().for_each(|(_, value)| secrets.add(&value));
    Ok(url)
}

pub fn parse_env(pairs: &[String], secrets: &Secrets) -> Result<Vec<(String, String)>, Failure> {
    let parse = |pair: &String| {
        let (name, value) = pair.split_once('=').filter(|(name, _)| !name.is_empty())?;
        secrets.add(value);
        Some((name.to_owned(), value.to_owned()))
    };
    pairs.iter().map(parse).collect::<Option<_>>().ok_or_else(|| Failure::usage("--env takes NAME=VALUE"))
}

pub fn parse_headers(lines: &[String], secrets: &Secrets) -> Result<HeaderMap, Failure> {
    let parse = |line: &String| {
        let (name, value) = line.split_once(':')?;
        secrets.add(value.trim());
        HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok())
    };
    let headers = lines.iter().map(parse).collect::<Option<_>>();
    headers.ok_or_else(|| Failure::usage("--header takes \"Name: value\", with a valid name and a value on one line"))
}

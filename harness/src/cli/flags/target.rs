//! The flags that say where a server is, which mean the same in every command.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use mcp_proctor_mock::{Config, Mock};
use mcp_proctor_reports::Secrets;
use url::Url;

use super::authorization::AuthorizationArgs;
use crate::cli::Failure;
use crate::cli::again::Words;
use crate::cli::config::HostConfig;
use crate::connect::scratch::TEMP_DIR;
use crate::connect::secrets;
use crate::connect::target::{Address, Launch, Target, Timeouts};

const LONGEST_TIME: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// The server's endpoint. With a command too, the command is started and waited for
    #[arg(long, value_name = "URL")]
    pub url: Option<String>,

    /// The reference server, in memory
    #[arg(long, conflicts_with_all = ["url", "command"])]
    pub mock: bool,

    /// A host's mcp.json, as Claude, Cursor or VS Code keep it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["url", "command", "mock"])]
    pub config: Option<PathBuf>,

    /// The server in that file [default: all that are not disabled]
    #[arg(long, value_name = "NAME", requires = "config")]
    pub server: Vec<String>,

    /// Another instance of the same server, to spread a conversation over
    #[arg(long, value_name = "URL")]
    pub replica: Vec<String>,

    /// A header for every HTTP request. Its value stays out of reports
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    pub header: Vec<String>,

    /// A variable for the launched process, which also inherits ours. Its value stays out of reports.
    /// Here and in the command, {temp_dir} is a new folder and {unique} a new name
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
    /// All that must stay out of what we write about it.
    pub secrets: Secrets,
    /// The flags that name it again, without secrets.
    pub words: String,
    /// Its name in a host's configuration.
    pub name: Option<String>,
    /// The files that it may be made of, which no output may replace.
    pub inputs: Vec<PathBuf>,
}

pub fn parse_time(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(time) if !time.is_zero() && time <= LONGEST_TIME => Ok(time),
        _ => Err("expected a time above zero, with its unit, such as 500ms or 2s".to_owned()),
    }
}

impl TargetArgs {
    /// The one server that is named. `bare_url` is a URL that was given without its flag.
    pub fn resolve(&self, bare_url: Option<&str>) -> Result<Resolved, Failure> {
        Ok(self.servers(bare_url, Some("this works on one server"))?.remove(0))
    }

    /// One server, or several of a host's configuration, which then share their secrets.
    pub fn resolve_all(&self, bare_url: Option<&str>) -> Result<Vec<Resolved>, Failure> {
        let has_flags_for_one = !self.header.is_empty() || !self.replica.is_empty() || self.has_authorization();
        self.servers(bare_url, has_flags_for_one.then_some("headers, credentials and replicas are for one server"))
    }

    pub fn names_a_server(&self) -> bool {
        self.url.is_some() || self.mock || self.config.is_some() || !self.command.is_empty()
    }

    pub fn has_authorization(&self) -> bool {
        !self.authorization.words().is_empty()
    }

    /// The named servers. If there is a `why_only_one`, more than one is an error.
    fn servers(&self, bare_url: Option<&str>, why_only_one: Option<&str>) -> Result<Vec<Resolved>, Failure> {
        let secrets = Secrets::default();
        let env = parse_env(&self.env)?;
        let Some(path) = &self.config else {
            if !self.server.is_empty() {
                return Err(Failure::usage("--server names a server of --config, which is not given"));
            }
            return Ok(vec![self.complete(self.address(bare_url, env)?.into(), None, &secrets)?]);
        };
        if bare_url.is_some() {
            return Err(Failure::usage("give a URL or --config, not both"));
        }
        // These reach a remote server too, through references.
        for (name, value) in &env {
            secrets::in_given_value(name, value, &secrets);
        }
        let config = HostConfig::read(path)?;
        let names = config.choose(&self.server)?;
        if let Some(why) = why_only_one.filter(|_| names.len() > 1) {
            return Err(Failure::usage(format!("{why}; choose it with --server: {}", names.join(", "))));
        }
        let mut servers = Vec::new();
        for name in names {
            let mut server = self.complete(config.target(name, &env, &secrets)?, Some(name), &secrets)?;
            server.inputs.extend(config.env_file(name, &env, &secrets));
            servers.push(server);
        }
        Ok(servers)
    }

    fn address(&self, bare_url: Option<&str>, env: Vec<(String, String)>) -> Result<Address, Failure> {
        let launch = (!self.command.is_empty()).then(|| Launch { env, ..Launch::new(&self.command) });
        let url = match (self.url.as_deref(), bare_url) {
            (Some(_), Some(_)) => return Err(Failure::usage("give one URL; other instances go with --replica")),
            (url, bare) => url.or(bare).map(parse_url).transpose()?,
        };
        Ok(match (url, launch) {
            (Some(_), _) if self.mock => return Err(Failure::usage("give a URL or --mock, not both")),
            (Some(url), launch) => Address::Http { url, replicas: Vec::new(), launch },
            (None, Some(launch)) => Address::Command(launch),
            (None, None) if self.mock => Target::mock(Mock::new(Config::for_command_line())).address,
            (None, None) => return Err(Failure::usage("name a server: a URL, `-- COMMAND…`, --config FILE or --mock")),
        })
    }

    /// Adds what the other flags say of a server.
    fn complete(&self, mut target: Target, name: Option<&str>, secrets: &Secrets) -> Result<Resolved, Failure> {
        if let Address::Http { replicas, .. } = &mut target.address {
            *replicas = self.replica.iter().map(|url| parse_url(url)).collect::<Result<_, _>>()?;
        } else if !self.replica.is_empty() || !self.header.is_empty() {
            return Err(Failure::usage("--header and --replica need a URL"));
        }
        let headers = parse_headers(&self.header)?;
        let words = self.words(&target.address, &headers, name.as_slice()).to_string();
        target.headers.extend(headers);
        target.timeouts = self.timeout.map_or_else(Timeouts::default, Timeouts::all);
        self.authorization.apply(&mut target, secrets)?;
        target.add_secrets_to(secrets);
        let mut inputs = Vec::from_iter(self.config.clone());
        inputs.extend(target.launch().map(files_named_by).unwrap_or_default());
        Ok(Resolved { words, inputs, target, secrets: secrets.clone(), name: name.map(str::to_owned) })
    }

    /// The flags that name all of `servers` again.
    pub fn words_for_all(&self, servers: &[Resolved]) -> String {
        match servers {
            [] => String::new(),
            [server] => server.words.clone(),
            [first, ..] => {
                let names: Vec<&str> = self.server.iter().map(String::as_str).collect();
                self.words(&first.target.address, &HeaderMap::new(), &names).to_string()
            }
        }
    }

    /// The flags that name the server again, or those with these `names` in a host's configuration.
    fn words(&self, address: &Address, headers: &HeaderMap, names: &[&str]) -> Words {
        let mut words = Words::default();
        words.push(self.authorization.words());
        words.timeout(self.timeout);
        for header in headers.keys() {
            words.header(header.as_str());
        }
        for (variable, value) in self.env.iter().filter_map(|pair| pair.split_once('=')) {
            words.env(variable, value);
        }
        for url in &self.replica {
            words.value("--replica", url);
        }
        if let Some(path) = &self.config {
            words.value("--config", &path.to_string_lossy());
            for name in names {
                words.value("--server", name);
            }
            return words;
        }
        match address {
            Address::Stream(_) => words.push("--mock"),
            Address::Command(launch) => words.push(format_args!("-- {launch}")),
            Address::Http { url, launch, .. } => {
                words.value("--url", url.as_str());
                if let Some(launch) = launch {
                    words.push(format_args!("-- {launch}"));
                }
            }
        }
        words
    }
}

/// Each word of a command, taken as a path.
fn files_named_by(launch: &Launch) -> Vec<PathBuf> {
    let folder = launch.folder.clone().unwrap_or_default();
    std::iter::once(&launch.program).chain(&launch.arguments).map(|word| folder.join(word)).collect()
}

pub fn parse_url(text: &str) -> Result<Url, Failure> {
    let Some(url) = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
        let shown = without_private_parts(text);
        return Err(Failure::usage(format!("`{shown}` is not an http:// or https:// URL; a command goes after `--`")));
    };
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Failure::usage("the URL holds credentials; pass them with --header \"Authorization: …\" instead"));
    }
    Ok(url)
}

/// The scheme and host of what was meant as a URL. Any other part of it may hold a secret.
fn without_private_parts(text: &str) -> String {
    let scheme_length = text.find("://").map_or(0, |position| position + "://".len());
    let (scheme, rest) = text.split_at(scheme_length);
    let after_user = rest.rsplit('@').next().unwrap_or_default();
    match after_user.split_once(['/', '?', '#']) {
        // A file such as `./server.js` is no URL at all, and is shown whole.
        Some(("" | "." | "..", _)) if scheme.is_empty() => after_user.split('?').next().unwrap_or_default().to_owned(),
        Some((host, _)) => format!("{scheme}{host}/…"),
        None => format!("{scheme}{after_user}"),
    }
}

pub fn parse_env(pairs: &[String]) -> Result<Vec<(String, String)>, Failure> {
    let parse = |pair: &String| match pair.split_once('=') {
        Some((name, value)) if misspells_temp_dir(value) => {
            Err(Failure::usage(format!("--env {name}: the placeholder for a temporary folder is {{{TEMP_DIR}}}")))
        }
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err(Failure::usage("--env takes NAME=VALUE")),
    };
    pairs.iter().map(parse).collect()
}

/// Such a value would be taken as it is, and every play would share its data.
fn misspells_temp_dir(value: &str) -> bool {
    let names = value.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let letters = |name: &str| name.to_lowercase().replace(['-', '_'], "");
    names.filter(|name| *name != TEMP_DIR).any(|name| ["tmp", "tmpdir", "tempdir"].contains(&letters(name).as_str()))
}

pub fn parse_headers(lines: &[String]) -> Result<HeaderMap, Failure> {
    let parse = |line: &String| {
        let (name, value) = line.split_once(':')?;
        HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok())
    };
    let headers = lines.iter().map(parse).collect::<Option<_>>();
    headers.ok_or_else(|| Failure::usage("--header takes \"Name: value\", with a valid name and a value on one line"))
}

//! Each way to get in, through the command line and the library.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use http::Method;
use mcp_proctor::mock::oauth::{Call, Client, Endpoint, KeyPair, Listener, Reply, Setup};
use mcp_proctor::oauth::{Agent, Credentials};
use mcp_proctor::reports::Verdict;
use mcp_proctor::scenarios::language::{Node, Scenario, Source};
use mcp_proctor::{Network, Options, Purpose, Run, Target};
use serde_json::json;

use super::{ANY_PORT, Protected};
use crate::support::{Finished, Folder, HttpMock, command, finish};

const NETWORK: Network = Network { patience: Duration::from_secs(10) };

fn check(url: &str, flags: &[&str], secret: &str) -> Finished {
    finish(command(&["check", url, "--json", "--only", "authorization"]).args(flags).env("SECRET", secret))
}

#[test]
fn a_protected_mock_passes_with_each_kind_of_client() {
    let mock = HttpMock::start(&["--protect"]);
    let ways: [&[&str]; 4] = [
        &["--sign-in"],
        &["--sign-in", "--client-id", "https://client.invalid/metadata.json"],
        &["--sign-in", "--client-id", "mock-client", "--client-secret-env", "SECRET"],
        &["--client-id", "mock-client", "--client-secret-env", "SECRET"],
    ];
    for flags in ways {
        let run = check(&mock.url, flags, "mock-secret");
        assert_eq!((run.status, run.findings("warning")), (0, vec![]), "{flags:?}: {}{}", run.stdout, run.stderr);
    }
}

#[test]
fn every_command_gets_in_by_signing_in_and_not_without() {
    let mock = HttpMock::start(&["--protect"]);
    let folder = Folder::with(&[("own.yaml", "name: listing\nsteps: [{ request: tools/list }]")]);
    let bench = ["bench", "--tool", "echo", "--args", r#"{"text":"hi"}"#, "--duration", "50ms"];
    for words in [&["probe"][..], &["snapshot"], &["run", "own.yaml"], &bench] {
        for (flags, status) in [(&["--sign-in"][..], 0), (&[], 3)] {
            let run = finish(folder.command(words).args(["--url", &mock.url]).args(flags));
            assert_eq!(run.status, status, "{words:?} {flags:?}: {}{}", run.stdout, run.stderr);
        }
    }
}

#[test]
fn a_wrong_secret_or_scope_names_the_step() {
    let mock = HttpMock::start(&["--protect"]);
    let run = check(&mock.url, &["--client-id", "mock-client", "--client-secret-env", "SECRET"], "not-the-secret");
    assert!(run.status == 3 && run.stdout.contains("failed at the token request"), "{}", run.stdout);
    let run = check(&mock.url, &["--token-env", "SECRET"], "not-a-token");
    assert!(run.status == 3 && run.stdout.contains("refused the credentials that were given"), "{}", run.stdout);
    let run = check(&mock.url, &["--sign-in", "--scope", "mcp:other"], "");
    assert!(run.status == 3 && run.stdout.contains("it names the scope `mcp:basic`"), "{}", run.stdout);
}

#[test]
fn flags_that_cannot_work_are_wrong_usage() {
    let mock = HttpMock::start(&["--protect"]);
    let wrong: [&[&str]; 5] = [
        &["--token-env", "pasted.token.value"],
        &["--client-id", "mock-client"],
        &["--client-id", "mock-client", "--client-key", "Cargo.toml"],
        &["--sign-in", "--header", "Authorization: Bearer another"],
        &["--scope", "mcp:basic"],
    ];
    for flags in wrong {
        let run = check(&mock.url, flags, "");
        assert!(run.status == 2 && !run.stderr.contains("pasted.token.value"), "{flags:?}: {}", run.stderr);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_private_key_and_a_token_from_the_environment_get_in() {
    let (key, mut setup) = (KeyPair::generate().unwrap(), Setup::default());
    setup.issuer.clients.push(Client { id: "robot".into(), key: Some(key.public.clone()), ..Client::default() });
    let server = Protected::start(setup).await;
    let (url, file) = (server.listening.url(), tempfile::NamedTempFile::new().unwrap());
    let flags = ["--client-id", "robot", "--client-key", file.path().to_str().unwrap()];
    for (pem, status) in [
        (KeyPair::generate().unwrap().private_pem(), 3),
        (format!("\u{feff}# a comment\r\n{}", key.private_pem().replace('\n', "\r\n")), 0),
    ] {
        std::fs::write(file.path(), pem).unwrap();
        let run = check(&url, &flags, "");
        assert_eq!(run.status, status, "{}{}", run.stdout, run.stderr);
    }
    let issued = server.guard.visits().into_iter().find(|visit| visit.endpoint == Endpoint::Token && visit.succeeded());
    let token = issued.unwrap().reply.unwrap().json()["access_token"].as_str().unwrap().to_owned();
    assert_eq!(check(&url, &["--token-env", "SECRET"], &format!("{token}\n")).status, 0);
    let in_a_url = server.guard.visits().into_iter().any(|visit| visit.call.url.as_str().contains(&token));
    assert!(!in_a_url);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_person_signs_in_through_the_link() {
    let page = Listener::start(ANY_PORT, |_| Reply::empty(200)).await.unwrap();
    let endpoint = format!("http://{}/login", page.address);
    let server = Protected::with(json!({ "issuer": { "metadata": { "authorization_endpoint": endpoint } } })).await;
    let mut probe = command(&["probe", &server.listening.url(), "--sign-in"]);
    let mut probe = probe.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(probe.stderr.take().unwrap()).lines();
    let link = printed.find_map(|line| line.unwrap().trim().strip_prefix(&endpoint).map(str::to_owned)).unwrap();

    let approval = format!("{}/authorize{link}", server.guard.issuer_url("")).parse().unwrap();
    let approved = NETWORK.fetch(Call::new(Method::GET, url::Url::clone(&approval)), vec![]).await.unwrap();
    let callback = approved.location(&approval).unwrap();
    let mut stranger = callback.clone();
    stranger.set_query(Some("code=planted&state=guessed"));
    for url in [stranger, callback] {
        NETWORK.fetch(Call::new(Method::GET, url), vec![]).await.unwrap();
    }
    assert_eq!(probe.wait().unwrap().code(), Some(0));
}

#[tokio::test]
async fn a_token_is_renewed_in_mid_run() {
    let server = Protected::with(json!({ "issuer": { "token": { "expires_in": 0 } } })).await;
    let text = "name: two listings\nsteps: [{ request: tools/list }, { wait: 1s }, { request: prompts/list }]";
    let scenario = Scenario::parse(&Node::documents(&Source::new("test.yaml", text)).unwrap()[0]).unwrap();
    let credentials = Some(Credentials::default());
    let options = Options { purpose: Purpose::Own, revisions: "modern".parse().ok(), ..Options::default() };
    let run = Run::new(Target { credentials, ..server.target() }, options);
    run.play(&[&scenario]).await;
    assert_eq!(run.report().verdict, Verdict::Pass, "{:#?}", run.report());
    let visits = server.guard.visits();
    let token =
        |method: &str| visits.iter().rfind(|visit| visit.call.json()["method"] == method)?.call.credentials("Bearer");
    assert_ne!(token("tools/list").unwrap(), token("prompts/list").unwrap());
    assert!(visits.iter().any(|visit| visit.call.field("grant_type").as_deref() == Some("refresh_token")));
}

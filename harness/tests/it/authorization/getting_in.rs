//! Each way to get in, through the command line and the library.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use http::Method;
use mcp_proctor::mock::oauth::{Endpoint, KeyPair, RegisteredClient, Setup};
use mcp_proctor::oauth::{Credentials, HttpAgent, Identity, Network, SignInPlan};
use mcp_proctor::reports::{Secrets, Verdict};
use mcp_proctor::scenarios::language::{Node, Scenario, Source};
use mcp_proctor::scenarios::wire::BufferedRequest;
use mcp_proctor::{Options, Purpose, Run, Target};
use serde_json::json;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::{Protected, judge};
use crate::support::{Finished, Folder, HttpMock, command, finish};

const NETWORK: Network = Network { timeout: Duration::from_secs(10) };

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
    let key = KeyPair::generate().unwrap();
    let mut setup = Setup::default();
    setup.issuer.clients.push(RegisteredClient {
        id: "robot".into(),
        key: Some(key.public.clone()),
        ..RegisteredClient::default()
    });
    let server = Protected::start(setup).await;
    let url = server.listening.url();
    let file = tempfile::NamedTempFile::new().unwrap();
    let flags = ["--client-id", "robot", "--client-key", file.path().to_str().unwrap()];
    for (pem, status) in [
        (KeyPair::generate().unwrap().private_pem(), 3),
        (format!("\u{feff}# a comment\r\n{}", key.private_pem().replace('\n', "\r\n")), 0),
    ] {
        std::fs::write(file.path(), pem).unwrap();
        let run = check(&url, &flags, "");
        assert_eq!(run.status, status, "{}{}", run.stdout, run.stderr);
    }
    let issued =
        server.guard.log().entries().into_iter().find(|entry| entry.endpoint == Endpoint::Token && entry.succeeded());
    let token = issued.unwrap().response_json()["access_token"].as_str().unwrap().to_owned();
    assert_eq!(check(&url, &["--token-env", "SECRET"], &format!("{token}\n")).status, 0);
    let in_a_url = server.guard.log().entries().into_iter().any(|entry| entry.request.url.as_str().contains(&token));
    assert!(!in_a_url);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_person_signs_in_through_the_link() {
    let page = MockServer::builder().start().await;
    Mock::given(any()).respond_with(ResponseTemplate::new(200)).mount(&page).await;
    let endpoint = format!("{}/login", page.uri());
    let server = Protected::with(json!({ "issuer": { "metadata": { "authorization_endpoint": endpoint } } })).await;
    let mut probe = command(&["probe", &server.listening.url(), "--sign-in"]);
    let mut probe = probe.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(probe.stderr.take().unwrap()).lines();
    let link = printed.find_map(|line| line.unwrap().trim().strip_prefix(&endpoint).map(str::to_owned)).unwrap();

    let approval = format!("{}/authorize{link}", server.guard.issuer_url("")).parse().unwrap();
    let approved = NETWORK.fetch(BufferedRequest::new(Method::GET, url::Url::clone(&approval)), vec![]).await.unwrap();
    let callback = approved.location(&approval).unwrap();
    let mut forged = callback.clone();
    forged.set_query(Some("code=planted&state=guessed"));
    for url in [forged, callback] {
        NETWORK.fetch(BufferedRequest::new(Method::GET, url), vec![]).await.unwrap();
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
    let entries = server.guard.log().entries();
    let token = |method: &str| {
        entries.iter().rfind(|entry| entry.request.json()["method"] == method)?.request.credentials("Bearer")
    };
    assert_ne!(token("tools/list").unwrap(), token("prompts/list").unwrap());
    assert!(entries.iter().any(|entry| entry.request.field("grant_type").as_deref() == Some("refresh_token")));
}

#[tokio::test]
async fn a_library_users_secrets_receive_the_client_secret_and_every_token() {
    let server = Protected::with(json!({ "issuer": { "clients": [{ "id": "app", "secret": "open sesame" }] } })).await;
    let client = Identity { id: "app".into(), secret: Some("open sesame".into()), ..Identity::default() };
    let secrets = Secrets::default();
    let plan = SignInPlan { client: Some(client), ..SignInPlan::default() };
    let credentials = Some(Credentials { plan, secrets: secrets.clone(), mock_issuer: None });
    let report = judge(Target { credentials, ..server.target() }, Options::default()).await;
    assert_eq!(report.verdict, Verdict::Pass, "{report:#?}");

    let mut expected = vec!["open sesame".to_owned()];
    for entry in server.guard.log().entries() {
        for member in ["access_token", "refresh_token"] {
            expected.extend(entry.response_json()[member].as_str().map(str::to_owned));
        }
    }
    assert!(expected.len() > 3, "the tokens of the sign-in and of the mint endpoint are both there");
    for secret in expected {
        assert_eq!(secrets.mask(&secret), "[redacted]");
    }
}

#[test]
fn a_server_that_does_not_trust_the_mock_issuer_is_told_so() {
    let mock = HttpMock::start(&["--fault", "key-without-oauth"]);
    let run = check(&mock.url, &["--mock-issuer", "127.0.0.1:0"], "");
    let output = run.stdout + &run.stderr;
    assert!(run.status != 0 && output.contains("and not the mock issuer"), "{output}");
}

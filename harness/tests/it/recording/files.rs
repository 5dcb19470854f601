//! `record` loses none of the user's files, and keeps its own private.

use std::os::unix::fs::PermissionsExt;

use crate::support::Folder;

const NOTES: &str = "my notes";

#[test]
fn a_transcript_is_private_even_if_its_file_existed() {
    let transcript = "{\"launch\":\"a\",\"format\":1}\n";
    for content in ["", NOTES, transcript] {
        let folder = Folder::with(&[("t", content)]);
        std::fs::set_permissions(folder.path("t"), PermissionsExt::from_mode(0o644)).unwrap();
        assert_eq!(folder.proctor(&["record", "-o", "t", "--force", "--", "true"]).status, 0);
        assert_eq!(folder.path("t").metadata().unwrap().permissions().mode() & 0o777, 0o600, "{content}");
    }
}

#[test]
fn the_file_is_untouched_until_the_server_runs_and_the_proxy_listens() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let url = format!("http://{address}/mcp");
    let missing = "mcp-proctor-no-such-command";
    let folder = Folder::with(&[("t", NOTES)]);
    for target in [&["--", missing][..], &[&url, "--listen", &address], &[&url, "--", missing]] {
        for name in ["t", "new"] {
            assert_eq!(folder.proctor(&[&["record", "-o", name, "--force"], target].concat()).status, 3, "{target:?}");
        }
        assert_eq!(folder.read("t"), NOTES);
        assert!(!folder.path("new").exists());
    }
}

#[test]
fn not_even_force_overwrites_an_input() {
    let files = [
        ("t", include_str!("../released/format-1/stdio.jsonl")),
        ("server.sh", "true"),
        ("mcp.json", r#"{"mcpServers": {"s": {"command": "true"}}}"#),
    ];
    let folder = Folder::with(&files);
    std::os::unix::fs::symlink("t", folder.path("link")).unwrap();
    for flags in
        ["--from t -o ./t", "--from t -o link", "-o server.sh -- sh server.sh", "-o mcp.json --config mcp.json"]
    {
        let arguments: Vec<_> = ["record", "--force"].into_iter().chain(flags.split(' ')).collect();
        let refused = folder.proctor(&arguments);
        assert!(refused.status == 2 && refused.stderr.contains("is an input"), "{flags}: {}", refused.stderr);
    }
    for (name, content) in files {
        assert_eq!(folder.read(name), content);
    }
}

#[test]
fn json_that_only_starts_like_a_transcript_is_not_added_to() {
    let rockets = r#"{"launch":"2027","site":"here"}"#;
    let folder = Folder::with(&[("t", rockets)]);
    assert_eq!(folder.proctor(&["record", "-o", "t", "--", "true"]).status, 2);
    assert_eq!(folder.read("t"), rockets);
}

#[test]
fn a_log_behind_a_redirected_stream_is_not_emptied() {
    let folder = Folder::with(&[("log", NOTES)]);
    let log = std::fs::File::options().append(true).open(folder.path("log")).unwrap();
    folder.command(&["record", "-o", "/dev/stderr", "--", "true"]).stderr(log).status().unwrap();
    assert!(folder.read("log").starts_with(NOTES));
}

//! Inputs as people and tools save them, and broken ones.

use std::fs;

use mcp_proctor::reports::RequirementStatus;
use serde_json::{Value, json};

use super::{LEGACY, audit, found, handshake, lines, opened, request, result};
use crate::support::{Folder, command, finish, proctor};

const FOUND: [&str; 1] = ["server schema.result"];

fn faulty() -> Vec<Value> {
    [handshake(LEGACY), vec![request(1, "tools/list", json!({})), result(1, json!({"tools": 42}))]].concat()
}

#[test]
fn every_layout_gives_the_same_finding() {
    let messages = faulty();
    let ours = opened(&[("client", 2, messages[3].clone()), ("server", 3, messages[4].clone())]);
    let respelt = |text: &str| text.lines().map(|line| format!("{:#}\n", line.parse::<Value>().unwrap())).collect();
    let wrapped: Vec<_> = messages.iter().map(|message| json!({"message": message})).collect();
    for text in [
        respelt(&ours),
        ours.replace('\n', "\r"),
        ours,
        lines(&messages),
        lines(&wrapped),
        respelt(&lines(&messages)),
        json!(messages).to_string(),
        format!("{:#}", json!(wrapped)),
    ] {
        let saved = format!("\u{feff}# by hand\r\n\r\n{}\r\n\r\n", text.replace('\n', "\r\n"));
        for text in [&text, text.trim_end(), &saved] {
            assert_eq!(found(&audit(text)), FOUND, "{text}");
        }
    }
}

#[test]
fn utf16_is_read_like_utf8() {
    let transcript = include_str!("../released/format-1/stdio.jsonl");
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect::<Vec<_>>();
        let report = mcp_proctor::audit("input", &utf16(&lines(&faulty()))[..], None).unwrap();
        assert_eq!(found(&report), FOUND);

        let folder = Folder::with(&[("utf8/t", transcript), ("utf16/t", "")]);
        fs::write(folder.path("utf16/t"), utf16(transcript)).unwrap();
        let scenarios = |name| folder.proctor(&["record", "--from", name, "-o", "-"]).stdout;
        assert!(scenarios("utf8/t").contains("tool: echo"));
        assert_eq!(scenarios("utf16/t"), scenarios("utf8/t"));
        let replay = folder.proctor(&["mock", "--replay", "utf16/t"]);
        assert_eq!(replay.status, 0, "{}", replay.stderr);
    }
}

#[test]
fn items_larger_than_one_read_are_read_whole() {
    let mut messages = faulty();
    messages[3]["params"]["_meta"] = json!({"padding": "é".repeat(400_000)});
    for text in [lines(&messages), format!("{:#}", json!(messages))] {
        assert_eq!(found(&audit(&text)), FOUND);
    }
}

#[test]
fn a_line_that_was_cut_off_loses_no_other() {
    let whole = opened(&[("server", 2, "ready".into())]);
    let last = whole.lines().last().unwrap();
    for cut in 12..last.len() {
        for text in [
            format!("{whole}{}", &last[..cut]),
            format!("{}\n{whole}", &last[..cut]),
            format!("{}{whole}", &last[..cut]),
        ] {
            let report = audit(&text);
            assert_eq!(found(&report), ["server stdio.only-messages-on-stdout"], "{text}");
            assert!(report.remarks.iter().any(|remark| remark.contains("1 unfinished line")), "{text}");
        }
    }
}

#[test]
fn bare_messages_pass_nothing_about_a_transport() {
    let report = audit(&lines(&faulty()));
    let passed = report.requirements.iter().filter(|it| it.status == RequirementStatus::Passed).map(|it| &it.id);
    let (of_transport, others): (Vec<_>, Vec<_>) =
        passed.partition(|id| id.starts_with("stdio.") || id.starts_with("http."));
    assert!(of_transport.is_empty() && !others.is_empty(), "{of_transport:?}");
}

#[test]
fn a_broken_input_names_its_line_and_cause() {
    let good = lines(&handshake(LEGACY));
    for (text, expected) in [
        (String::new(), "holds no MCP message"),
        ("{\"name\": \"package\"}".to_owned(), "holds no MCP message"),
        (format!("{good}ready\n{good}"), "line 4: not JSON"),
        (format!("[\n{}", handshake(LEGACY)[0]), "the array is not closed"),
        ("{\"launch\":\"a\",\"format\":2}".to_owned(), "line 1: this has format 2"),
        ("{\"launch\":\"a\",\"from\":\"nobody\",\"closed\":true}".to_owned(), "line 1: unknown variant `nobody`"),
        (json!([{"message": {}, "headers": {"a b": "c"}}]).to_string(), "cannot carry the header"),
        ("[".repeat(100_000), "line 1"),
    ] {
        let why = mcp_proctor::audit("input", text.as_bytes(), None).unwrap_err().to_string();
        assert!(why.contains(expected), "{why}");
    }
}

#[test]
fn the_command_reads_files_and_stdin() {
    let folder = tempfile::tempdir().unwrap();
    let [good, bad] = ["good", "bad"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&good, lines(&handshake(LEGACY))).unwrap();
    fs::write(&bad, lines(&faulty())).unwrap();
    assert_eq!(proctor(&["audit", &good]).status, 0);
    assert_eq!(proctor(&["audit", "no-such-file"]).status, 2);
    assert_eq!(finish(command(&["audit"]).stdin(fs::File::open(&bad).unwrap())).status, 1);
    assert_eq!(proctor(&["audit", &good, "--force", "--report", &format!("json={good}")]).status, 2);
    let both = proctor(&["audit", &good, &bad, "--json"]);
    assert_eq!((both.status, &both.json()["findings"][0]["location"]["file"]), (1, &json!(bad)));
}

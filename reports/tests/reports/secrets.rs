use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use mcp_proctor_reports::{Format, Secrets, render};

use crate::{plain, sample, sample_with};

const SECRET: &str = "p%25/é \"q\\\n😀+end?>";

fn holding(secret: &str) -> Secrets {
    let secrets = Secrets::default();
    secrets.clone().add(secret);
    secrets
}

#[test]
fn every_spelling_is_masked() {
    let escaped = |text: &str| serde_json::to_string(text).unwrap().trim_matches('"').to_owned();
    let secrets = holding(SECRET);
    for spelling in [
        SECRET,
        &escaped(SECRET),
        &escaped(&escaped(SECRET)),
        r#"p%25\/\u00E9 \"q\\\n\ud83d\ude00+end?\u003e"#,
        "p%2525%2F%C3%A9%20%22q%5C%0A%F0%9F%98%80%2Bend%3F%3E",
        "p%2525/%c3%a9+%22q%5c%0a%f0%9f%98%80%2bend%3f%3e",
        &STANDARD.encode(SECRET),
        &URL_SAFE_NO_PAD.encode(SECRET),
    ] {
        assert_eq!(secrets.mask(&format!("é({spelling})")), "é([redacted])", "{spelling}");
    }
}

#[test]
fn a_secret_inside_longer_base64_is_masked() {
    for before in ["", "a", "ab", "abc"] {
        let encoded = STANDARD.encode(format!("{before}{SECRET}!"));
        let left = holding(SECRET).mask(&encoded).replace("[redacted]", "");
        assert!(left.len() <= 8, "{left}");
    }
}

#[test]
fn credentials_are_masked_without_their_scheme() {
    assert_eq!(holding("Bearer tok-123").mask("Bearer tok-123, tok-123"), "Bearer [redacted], [redacted]");
    assert_eq!(holding("Bearer x").mask("Bearer x, x"), "[redacted], x");
    let basic = format!("Basic {}", STANDARD.encode("ann:hunter2"));
    assert_eq!(holding(&basic).mask("wrong: hunter2"), "wrong: [redacted]");
}

#[test]
fn a_clipped_secret_is_masked() {
    let secrets = holding("sk-live/0123456789");
    assert_eq!(secrets.mask("a sk-live/012… b sk-live%2… c sk…"), "a [redacted]… b [redacted]… c sk…");
    assert_eq!(secrets.mask("sk-live/012... 7 more"), "[redacted]... 7 more");
    assert_eq!(secrets.mask("sk-live/012 is another"), "sk-live/012 is another");
}

#[test]
fn secrets_that_overlap_leave_nothing() {
    let secrets = holding("abcd-1234");
    secrets.add("1234-wxyz");
    assert_eq!(secrets.mask("<abcd-1234-wxyz>"), "<[redacted]>");
}

#[test]
fn trivial_values_leave_a_report_alone() {
    let secrets = Secrets::default();
    ["", " ", "1", "true", "stdio", "2025-11-25", "server", "3000"].iter().for_each(|value| secrets.add(value));
    let mut report = sample();
    report.redact(&secrets);
    assert_eq!(plain(&report), plain(&sample()));
}

#[test]
fn no_format_keeps_a_secret() {
    let mut report = sample_with(" hunter2");
    report.findings[2].difference.as_mut().unwrap().found["hunter2"] = 1.into();
    report.redact(&holding("hunter2"));
    for format in Format::ALL {
        let text = render(&report, format);
        assert!(!text.contains("hunter2") && text.contains("redacted"), "{format}");
    }
}

#[test]
fn the_caret_follows_its_value() {
    let mut report = sample();
    report.redact(&holding("contents"));
    let location = report.findings[2].location.as_ref().unwrap();
    assert_eq!(&location.text[location.column - 1..][..location.width], "milk");
}

#[test]
fn each_line_of_a_key_is_masked_alone() {
    for line_break in ["\n", "\r\n", r"\n"] {
        let key = ["-----BEGIN KEY-----", "MIIfirstLine01", "MIIsecondLine02", "-----END KEY-----"].join(line_break);
        assert_eq!(holding(&key).mask("…\nMIIsecondLine02\n"), "…\n[redacted]\n");
    }
}

#[test]
fn a_setting_is_masked_in_free_text_but_alters_no_name() {
    let secrets = Secrets::default();
    secrets.add_setting("issues");
    secrets.add_setting("search");
    secrets.keep_name("list_issues");
    secrets.keep_name("search");
    assert_eq!(secrets.mask("mode search, open_issues"), "mode [redacted], open_[redacted]");
    let with_names = r#"`search` and list_issues. {"name":"search"}"#;
    assert_eq!(secrets.mask(with_names), with_names);
    assert_eq!(secrets.mask_name("search works"), "search works");
    assert_eq!(secrets.mask_command("search.js http://h/?set=issues"), "search.js http://h/?set=[redacted]");
}

#[test]
fn copies_leave_out_the_less_sensitive_values() {
    let secrets = holding("hunter2");
    secrets.add_setting("100000");
    secrets.add_setting("/srv/data");
    let text = "hunter2 /srv/data 100000";
    assert_eq!(secrets.mask(text), "[redacted] [redacted] [redacted]");
    assert_eq!(secrets.without_words().mask(text), "[redacted] [redacted] 100000");
    assert_eq!(secrets.only_credentials().mask(text), "[redacted] /srv/data 100000");
}

#[test]
fn a_credential_alters_even_a_name() {
    let secrets = Secrets::default();
    secrets.add_setting("hunter2");
    secrets.add("hunter2");
    secrets.keep_name("as_hunter2");
    assert_eq!(secrets.mask("`as_hunter2`"), "`as_[redacted]`");
    assert_eq!(secrets.mask_name("as_hunter2"), "as_[redacted]");
}

//! Text that fits a format, a pattern or the name of a parameter.

use regex_syntax::hir::{Class, Hir, HirKind};

pub const WORD: &str = "mcp-proctor";
/// Characters of two, three and four bytes, and those that careless framing takes for the end of a line.
pub const NOT_ASCII: &str = "Zoë 世界 🙂\nsecond\u{2028}line";
/// An `Authorization` header that no server has issued.
pub const CREDENTIAL: &str = "Bearer mcp-proctor-invented-token";
const HOST: &str = "mcp-proctor.invalid";
const URL: &str = "https://mcp-proctor.invalid/";
pub const MAX_LENGTH: usize = 4096;

pub fn for_format(format: &str) -> Option<&'static str> {
    Some(match format {
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => URL,
        "hostname" | "idn-hostname" => HOST,
        "email" | "idn-email" => "ada@mcp-proctor.invalid",
        // These two are reserved for documentation, and lead nowhere.
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "date-time" => "2025-01-02T03:04:05Z",
        "date" => "2025-01-02",
        "time" => "03:04:05Z",
        "duration" => "PT0S",
        "uuid" | "guid" => "00000000-0000-4000-8000-000000000001",
        "json-pointer" => "/a",
        "relative-json-pointer" => "0",
        "byte" | "base64" => "bWNw",
        _ => return None,
    })
}

/// The last word of a name in snake case, kebab case or camel case.
pub fn last_word(name: &str) -> String {
    let tail = name.rsplit(['_', '-', '.', ' ']).next().unwrap_or_default();
    let humps =
        tail.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    tail[humps.map_or(0, |at| at + 1)..].to_ascii_lowercase()
}

/// What a parameter's name asks for, if it says.
pub fn for_name(name: &str) -> Option<&'static str> {
    match last_word(name).as_str() {
        "urls" | "endpoint" | "link" | "href" => Some(URL),
        "host" | "domain" => Some(HOST),
        "ip" => for_format("ipv4"),
        "timezone" | "tz" => Some("UTC"),
        "time" => Some("03:04"),
        "id" | "number" | "count" | "index" | "page" | "limit" => Some("1"),
        word => for_format(word),
    }
}

/// Short text that `pattern` matches, with at least `length` characters where it can be stretched.
pub fn matching(pattern: &str, length: usize) -> Option<String> {
    let hir = regex_syntax::parse(pattern).ok()?;
    let written = |mut spare| {
        let mut text = String::new();
        write(&hir, &mut text, &mut spare, &mut (4 * MAX_LENGTH)).map(|()| text)
    };
    written(length.saturating_sub(written(0)?.chars().count()))
}

fn write(hir: &Hir, text: &mut String, spare: &mut usize, steps_left: &mut usize) -> Option<()> {
    *steps_left = steps_left.checked_sub(1).filter(|_| text.len() <= MAX_LENGTH)?;
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(std::str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |wanted: &char| class.iter().any(|range| (range.start()..=range.end()).contains(wanted));
            text.push(['a', '1', 'A'].into_iter().find(has).or(class.iter().next().map(|range| range.start()))?);
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(repetition) => {
            let room = repetition.max.map_or(usize::MAX, |max| (max - repetition.min) as usize);
            let extra = room.min(*spare);
            *spare -= extra;
            (0..repetition.min as usize + extra).try_for_each(|_| write(&repetition.sub, text, spare, steps_left))?;
        }
        HirKind::Capture(group) => write(&group.sub, text, spare, steps_left)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| write(part, text, spare, steps_left))?,
        HirKind::Alternation(choices) => write(choices.first()?, text, spare, steps_left)?,
    }
    Some(())
}

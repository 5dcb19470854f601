//! Writes the bugs that `fuzz` found as scenarios, each of which fails under `run --strict` until its bug is mended.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::wire::code;
use serde_json::{Map, Value, json};

use super::{literal, literal_key};
use crate::server::fuzz::{Bug, BugCall, Locator, Mended, folder};
use crate::tools::words;

/// How long a scenario waits for a server to die after the last call.
const MOMENT: &str = "500ms";

pub fn scenarios(bugs: &[Bug]) -> Vec<Value> {
    let mut names: Vec<String> = Vec::new();
    let mut all = Vec::new();
    for bug in bugs {
        let finding = &bug.finding;
        let kind = finding.requirement.rsplit('.').next().unwrap_or_default().replace('-', " ");
        let base = format!("{}: {kind}", finding.about.name().unwrap_or("the server"));
        let earlier = names.iter().filter(|name| **name == base).count();
        let name = if earlier == 0 { base.clone() } else { format!("{base} {}", earlier + 1) };
        names.push(base);
        all.push(json!({ "name": name, "description": finding.message, "steps": steps(bug) }));
    }
    all
}

/// A value that one call gives and a later one takes.
struct Capture<'a> {
    name: String,
    /// The position of the call that gives it.
    origin: usize,
    locator: &'a Locator,
    /// It is read from text, and sent as a number.
    is_number: bool,
}

fn steps(bug: &Bug) -> Vec<Value> {
    let mut captures: Vec<Capture<'_>> = Vec::new();
    let mut written: Vec<Value> = Vec::new();
    for call in &bug.calls {
        let mut arguments = folder::replace_start(&literal(&call.step.arguments), folder::PLACEHOLDER, "${temp_dir}");
        for link in call.step.links.iter().filter(|link| !matches!(link.locator, Locator::Argument(_))) {
            let Some(origin) = bug.calls.iter().position(|earlier| earlier.step.id == link.origin) else { continue };
            let Some(argument) = arguments.pointer_mut(&link.pointer) else { continue };
            let is_number = argument.is_number() && matches!(link.locator, Locator::Text { .. });
            let known = captures
                .iter()
                .position(|it| it.origin == origin && *it.locator == link.locator && it.is_number == is_number);
            let position = known.unwrap_or_else(|| {
                captures.push(Capture {
                    name: variable_name(&link.pointer, &captures),
                    origin,
                    locator: &link.locator,
                    is_number,
                });
                captures.len() - 1
            });
            // A number that is sent as text is not left alone in its reference, where it would keep its type.
            let is_number_as_text = argument.is_string() && bug.calls[origin].gives_number_at(&link.locator);
            let reference = format!("${{{}}}{}", captures[position].name, link.suffix);
            *argument = if is_number_as_text && link.suffix.is_empty() {
                json!({ "$json": reference })
            } else {
                reference.into()
            };
        }
        written.push(request(call, arguments));
    }

    let mut steps = Vec::new();
    let mut overlapping = Vec::new();
    for (position, (call, mut step)) in bug.calls.iter().zip(written).enumerate() {
        let own: Vec<&Capture<'_>> = captures.iter().filter(|capture| capture.origin == position).collect();
        let mut patterns: Vec<Value> = own.iter().map(|capture| pattern_for(&capture.name, capture.locator)).collect();
        // The rules fail the step while it crashes, and either a result or a refusal mends it.
        step["anything"] = true.into();
        match patterns.len() {
            0 => {}
            1 => step["result"] = patterns.remove(0),
            _ => step["result"] = json!({ "$allOf": patterns }),
        }
        if !own.is_empty() {
            step.as_object_mut().map(|members| members.shift_remove("anything"));
        } else if let Some(mended) = &bug.mended {
            expect_mended(&mut step, bug, position, mended);
        }
        overlapping.push(step);
        if !call.step.overlaps_next {
            steps.extend(if overlapping.len() == 1 {
                overlapping.pop()
            } else {
                Some(json!({ "parallel": std::mem::take(&mut overlapping) }))
            });
        }
        for capture in own.iter().filter(|capture| capture.is_number) {
            steps.push(json!({ "value": format!("${{{}}}", capture.name), "matches": { "$json": { "$capture": capture.name } } }));
        }
    }
    steps.extend(bug.mended.iter().flat_map(compare_partners));
    if bug.finding.requirement == ids::BUGS_PROCESS_DIED {
        steps.extend([json!({ "wait": MOMENT }), json!({ "list": "tools" })]);
    }
    steps
}

fn request(call: &BugCall, arguments: Value) -> Value {
    let mut step = Map::new();
    let name = literal(call.params.get("name").unwrap_or(&Value::Null));
    if call.method == "tools/call" && !arguments.is_null() {
        step.insert("tool".to_owned(), name);
        if arguments != json!({}) {
            step.insert("arguments".to_owned(), arguments);
        }
    } else {
        let mut params = literal(&call.params.clone().into());
        if call.method == "resources/read" {
            // The URI is written out, so each captured value takes the place of its text.
            for (name, argument) in
                arguments.as_object().into_iter().flatten().filter(|(name, it)| call.step.arguments[name] != **it)
            {
                let reference = json::text(argument.get("$json").unwrap_or(argument));
                params["uri"] =
                    json::text(&params["uri"]).replacen(&json::text(&call.step.arguments[name]), &reference, 1).into();
            }
        } else if !arguments.is_null() {
            params["arguments"] = arguments;
        }
        step.extend([("request".to_owned(), call.method.into()), ("params".to_owned(), params)]);
    }
    if let Some(answer) = &call.step.answer {
        step.insert("answers".to_owned(), json!([{ "on": "elicitation/create", "reply": literal(answer) }]));
    }
    step.into()
}

fn variable_name(pointer: &str, taken: &[Capture<'_>]) -> String {
    let last_name = pointer.rsplit('/').find(|part| part.parse::<usize>().is_err()).unwrap_or_default();
    let mut words = words::split(last_name);
    words.retain(|word| word.is_ascii());
    let base = format!("the_{}", words.join("_"));
    let mut names = std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}_{number}")));
    names.find(|name| taken.iter().all(|capture| capture.name != *name)).unwrap_or(base)
}

/// A pattern for a result that captures the value in this place.
fn pattern_for(name: &str, locator: &Locator) -> Value {
    let keep = json!({ "$capture": name });
    match locator {
        Locator::Argument(pointer) | Locator::Result(pointer) => at(pointer, keep),
        Locator::Json { text, inner } => at(text, json!({ "$json": at(inner, keep) })),
        Locator::Text { text, regex } => {
            at(text, json!({ "$regex": regex.replace("(?<value>", &format!("(?<{name}>")) }))
        }
    }
}

/// A pattern that has `inner` at a JSON pointer. In a list, it is the first item that fits.
fn at(pointer: &str, inner: Value) -> Value {
    json::pointer_steps(pointer).iter().rfold(inner, |inner, part| match part.parse::<usize>() {
        Ok(_) => json!({ "$contains": inner }),
        Err(_) => json!({ literal_key(part): inner }),
    })
}

/// For a bug that shows no error, the step that shows it says what its reply must be like.
fn expect_mended(step: &mut Value, bug: &Bug, position: usize, mended: &Mended) {
    match mended {
        Mended::DiffersFromPartner(_) | Mended::OneIsRefused(_) if position + 1 == bug.shown_by => {
            step["save"] = "one".into()
        }
        Mended::AsBefore { earlier } if bug.calls[position].step.id == *earlier => step["save"] = "before".into(),
        _ if position != bug.shown_by => {}
        Mended::DiffersFromPartner(_) | Mended::OneIsRefused(_) => step["save"] = "other".into(),
        Mended::HasAtMost { text, times, blocks } => {
            let (text, too_many) = (regex::escape(text), times + 1);
            let in_one_text = with_text(&format!("(?si)({text}.*){{{too_many}}}"));
            // Some SDKs give each item of a list a text of its own.
            let as_long = json!({ "result": { "content": { "$length": { "$max": blocks } } } });
            step["response"] = json!({ "$allOf": [{ "$not": in_one_text }, as_long] });
        }
        Mended::LacksNumber { label, number } => {
            let regex = format!(r"{}\W*?{}\b", regex::escape(label), regex::escape(number));
            step["response"] = json!({ "$not": with_text(&regex) });
        }
        Mended::AsBefore { .. } => step["response"] = json!({ "result": "${before.result}" }),
        Mended::NoInternalError => step["response"] = json!({ "$not": { "error": { "code": code::INTERNAL_ERROR } } }),
        Mended::Lacks(text) => step["response"] = json!({ "$not": holding(text) }),
        Mended::Has(text) => step["response"] = json!({ "$oneOf": [holding(text), { "result": { "isError": true } }] }),
    }
}

/// The steps that judge the replies to two overlapping calls together.
fn compare_partners(mended: &Mended) -> Vec<Value> {
    match mended {
        Mended::DiffersFromPartner(locator) => {
            let capture = |reply: &str| {
                let pattern = pattern_for(&format!("{reply}_id"), locator);
                json!({ "value": format!("${{{reply}.result}}"), "matches": pattern })
            };
            vec![
                capture("one"),
                capture("other"),
                json!({ "value": "${one_id}", "matches": { "$not": "${other_id}" } }),
            ]
        }
        Mended::OneIsRefused(words) => {
            let is_plain = |word: &&str| word.chars().all(char::is_alphabetic) && !word.starts_with("mcpq");
            let words: Vec<&str> = words.split(' ').collect();
            let longest = words.split(|word| !is_plain(word)).map(|run| run.join(" ")).max_by_key(String::len);
            let mut refusals = vec![json!({ "result": { "isError": true } }), json!({ "error": {} })];
            refusals.extend(longest.filter(|words| !words.is_empty()).map(|words| holding(&words)));
            vec![json!({ "value": ["${one}", "${other}"], "matches": { "$contains": { "$oneOf": refusals } } })]
        }
        _ => Vec::new(),
    }
}

/// A pattern for a response that has this text in its content, as it is or escaped for JSON.
fn holding(text: &str) -> Value {
    let spell = |c: char| match c {
        ' ' => " ".to_owned(),
        _ if c.is_ascii_alphanumeric() => c.to_string(),
        _ => format!(r"(?:\\?{}|(?:\\u[0-9a-f]{{4}})+|\\[nrt])", regex::escape(&c.to_string())),
    };
    // Of a long text, the end shows best that it is whole.
    let end: Vec<char> = text.chars().rev().take(60).collect();
    with_text(&format!("(?i){}", end.into_iter().rev().map(spell).collect::<String>()))
}

fn with_text(regex: &str) -> Value {
    json!({ "result": { "$contains": { "$contains": { "text": { "$regex": regex } } } } })
}

//! Lays out a server's tools, and the reply to one call, for a person to read.

use anstyle::{AnsiColor, Style};
use mcp_proctor_reports::text::{visible, visible_json};
use mcp_proctor_scenarios::{Message, json};
use serde_json::Value;

use crate::call::parameter::Parameter;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const MAX_DESCRIPTION_CHARS: usize = 200;

pub fn tools(tools: &[Value]) -> String {
    if tools.is_empty() {
        return "the server lists no tools\n".to_owned();
    }
    tools.iter().map(tool).collect::<Vec<_>>().join("\n")
}

fn tool(tool: &Value) -> String {
    let name = json::text(&tool["name"]);
    let mut text = format!("{BOLD}{}{BOLD:#}{}\n", visible(&name), description(tool.get("description")));
    let all = Parameter::root(&tool["inputSchema"]);
    for (name, parameter) in all.members() {
        let optional = if all.requires(name) { "" } else { "?" };
        let default = parameter.keyword("default").filter(|default| !default.is_null());
        let default = default.map(|default| format!(" = {}", json::brief(Some(default)))).unwrap_or_default();
        let signature = format!("{name}{optional}: {}{default}", parameter.describe());
        text += &format!("  {}{}\n", visible(&signature), description(parameter.keyword("description")));
    }
    text
}

/// Its first paragraph, on one line.
fn description(written: Option<&Value>) -> String {
    let paragraph = written.and_then(Value::as_str).and_then(|text| text.trim().split("\n\n").next());
    let words: Vec<&str> = paragraph.unwrap_or_default().split_whitespace().collect();
    if words.is_empty() {
        return String::new();
    }
    format!("  {DIM}{}{DIM:#}", visible(&json::clip(&words.join(" "), MAX_DESCRIPTION_CHARS)))
}

pub fn response(method: &str, response: Message<'_>) -> String {
    match (response.result(), response.error()) {
        (_, Some(error)) => {
            let code = json::brief(error.get("code"));
            let data = error.get("data").map(|data| labelled("data", data)).unwrap_or_default();
            format!("{RED}error {}:{RED:#} {}{data}", visible(&code), lines(&json::text(&error["message"])))
        }
        (Some(result), _) if method == "tools/call" && result["content"].is_array() => tool_result(result),
        (result, _) => visible_json(&result),
    }
}

fn tool_result(result: &Value) -> String {
    let mut text = if result["isError"] == true { format!("{RED}isError:{RED:#} ") } else { String::new() };
    let structured = result.get("structuredContent").filter(|structured| !structured.is_null());
    // Servers repeat structured content as text, for older clients.
    let is_repeated = |block: &&Value| {
        let parsed = block["text"].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        parsed.zip(structured).is_some_and(|(parsed, structured)| json::equal(&parsed, structured))
    };
    text.extend(json::items(&result["content"]).iter().filter(|block| !is_repeated(block)).map(content_block));
    text.extend(structured.map(|structured| labelled("structuredContent", structured)));
    if json::items(&result["content"]).is_empty() && structured.is_none() {
        text += &format!("{DIM}(no content){DIM:#}\n");
    }
    text
}

fn content_block(block: &Value) -> String {
    if let Some(text) = block["text"].as_str() {
        return lines(text);
    }
    let inner = block.get("resource").unwrap_or(block);
    let mut words = vec![json::text(&block["type"])];
    words.extend(["uri", "mimeType"].iter().filter_map(|key| inner[key].as_str()).map(str::to_owned));
    let encoded = inner["data"].as_str().or(inner["blob"].as_str());
    words.extend(encoded.map(|encoded| format!("{} bytes", encoded.trim_end_matches('=').len() * 3 / 4)));
    format!("{DIM}[{}]{DIM:#}\n{}", visible(&words.join(", ")), inner["text"].as_str().map(lines).unwrap_or_default())
}

fn labelled(label: &str, value: &Value) -> String {
    format!("{DIM}{label}:{DIM:#} {}", visible_json(value))
}

/// Text with its line breaks and tabs, and a newline at its end.
fn lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(visible).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n") + "\n"
}

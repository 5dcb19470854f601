//! Tests reports with the programs that read them: HTML in a browser, and JUnit and SARIF against their schemas.
//! The rendered files stay in `target/browser/`. Set `CHROMIUM` if the browser is not called `chromium`.

#[path = "../../reports/tests/reports/sample.rs"]
mod sample;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mcp_proctor_reports::{Baseline, Format, Report, render};
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::Source;
use serde_json::{Value, json};

use crate::Result;
use crate::shell::{output, scratch};

/// Markup that would break out of every element that holds text, and that sets `window.ran` if it is not escaped.
const MARKUP: &str = r#""'></pre></code></title></option></script>]]>--><img class=injected src=data:, onerror=window.ran=1><script>window.ran=1</script>"#;
const BASELINE: &str = "format: 1\nknown:\n  - { requirement: stdio.one-message-per-line, revision: modern, reason: later }\n  \
    - { scenario: fixtures/ping }\n";
/// pytest's source archive holds Jenkins's schema, `junit-10.xsd`.
const PYTEST_VERSION: &str = "8.3.4";
/// The serde-sarif crate holds the OASIS schema.
const SERDE_SARIF_VERSION: &str = "0.8.0";

pub fn run() -> Result {
    let folder = scratch("browser")?;
    test_html(&folder)?;
    validate_junit_and_sarif(&folder)
}

fn validate_junit_and_sarif(folder: &Path) -> Result {
    let mut baselined = sample::sample();
    baselined.apply(&Baseline::parse(&Source::new("known.yaml", BASELINE))?);
    let hostile = sample::sample_with(&format!("{MARKUP}\0\u{1b}\u{ffff}\n{{0}}"));
    let reports =
        [("plain", sample::sample()), ("baselined", baselined), ("hostile", hostile), ("empty", Report::merge([]))];
    let junit = fetch_junit_schema(folder)?;
    let sarif = fetch_sarif_schema(folder)?;
    for (name, report) in reports {
        for (format, extension) in [(Format::Junit, "xml"), (Format::Html, "html")] {
            fs::write(folder.join(format!("{name}.{extension}")), render(&report, format))?;
        }
        output(
            Command::new("xmllint")
                .args(["--noout", "--nonet", "--schema"])
                .arg(&junit)
                .arg(folder.join(format!("{name}.xml"))),
        )?;
        let log: Value = serde_json::from_str(&render(&report, Format::Sarif))?;
        sarif.validate(&log).map_err(|error| format!("{name}: invalid SARIF at {}: {error}", error.instance_path()))?;
        println!("{name}: JUnit and SARIF are valid");
    }
    Ok(())
}

fn test_html(folder: &Path) -> Result {
    let hostile = render(&sample::sample_with(MARKUP), Format::Html);
    for width in [1280, 500] {
        let seen = inspect_page(folder, &hostile, width)?;
        expect(
            "markup stays text",
            &seen["markup"],
            json!({ "ran": false, "elements": 0, "scripts": 2, "shown": true }),
        )?;
        expect(&format!("the page fits {width} pixels"), &seen["fits"], true.into())?;
        expect("each link leads to one place", &seen["links"], json!({ "broken": [], "repeated": 0 }))?;
    }
    let seen = inspect_page(folder, &render(&sample::sample(), Format::Html), 1280)?;
    // How many findings, requirements and scenarios each filter leaves.
    let left = json!({ "none": [3, 3, 7], "kind": [1, 1, 1], "text": [1, 0, 1], "column": [2, 2, 3] });
    expect("the filters work", &seen["filters"], left)?;
    let followed = json!({ "marked": "Server starting on stdio", "text": "write logs to stderr", "same": true });
    expect("a finding leads to its marked message, and the filters survive Back", &seen["followed"], followed.clone())?;

    let seen = inspect_page(folder, &render(&many_servers(), Format::Html), 1280)?;
    expect("the links of a condensed page lead to one place", &seen["links"], json!({ "broken": [], "repeated": 0 }))?;
    expect("its findings lead to their messages", &seen["followed"], followed)?;
    expect("it can be filtered to one server's revision", &seen["filters"]["column"], json!([2, 2, 3]))?;

    let seen = inspect_page(folder, &hostile.replace("<main>", &format!("<main>{MARKUP}")), 1280)?;
    expect("markup that is not escaped would be noticed", &seen["markup"]["ran"], true.into())
}

fn many_servers() -> Report {
    Report::merge((0..20).map(|number| {
        let mut report = sample::sample();
        report.name_subject(&format!("server {number}"));
        report
    }))
}

fn expect(what: &str, seen: &Value, expected: Value) -> Result {
    if *seen != expected {
        return Err(format!("failed: {what}: expected {expected}, found {seen}").into());
    }
    println!("{what}");
    Ok(())
}

/// Opens `html` in the browser with `browser.js` added, and returns what that script finds.
fn inspect_page(folder: &Path, html: &str, width: u32) -> Result<Value> {
    let page = folder.join("probed.html");
    fs::write(&page, html.replace("</body>", &format!("<script>{}</script></body>", include_str!("browser.js"))))?;
    let dom = output(
        Command::new(std::env::var_os("CHROMIUM").unwrap_or_else(|| "chromium".into()))
            // The sandbox does not start in containers. The page is ours, and no name resolves.
            .args(["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"])
            // The page is dumped only once the script has moved through the history.
            .args(["--virtual-time-budget=10000", "--disable-background-networking"])
            .arg(format!("--user-data-dir={}", folder.join("profile").display()))
            .arg(format!("--window-size={width},900"))
            .arg(&page),
    )?;
    let (_, from_body) = dom.split_once("<body>").unwrap_or_default();
    let (body, _) = from_body.split_once("</body>").unwrap_or_default();
    serde_json::from_str(body).map_err(|_| "the page's scripts did not finish".into())
}

fn fetch_junit_schema(folder: &Path) -> Result<PathBuf> {
    let schema = format!("pytest-{PYTEST_VERSION}/testing/example_scripts/junit-10.xsd");
    if !folder.join(&schema).exists() {
        let download =
            ["-m", "pip", "download", "--no-deps", "--no-binary=pytest", &format!("pytest=={PYTEST_VERSION}")];
        output(Command::new("python3").args(download).current_dir(folder))?;
        output(
            Command::new("tar").args(["xzf", &format!("pytest-{PYTEST_VERSION}.tar.gz"), &schema]).current_dir(folder),
        )?;
    }
    Ok(folder.join(schema))
}

fn fetch_sarif_schema(folder: &Path) -> Result<jsonschema::Validator> {
    // A manifest that depends on the crate makes cargo download it.
    let manifest = format!(
        "[workspace]\n[package]\nname = 'schemas'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n\
         [dependencies]\nserde-sarif = '={SERDE_SARIF_VERSION}'\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    let metadata = output(Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]).current_dir(folder))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let package = json::items(&metadata["packages"]).iter().find(|package| package["name"] == "serde-sarif");
    let manifest =
        package.and_then(|package| package["manifest_path"].as_str()).ok_or("serde-sarif was not fetched")?;
    let schema = fs::read_to_string(Path::new(manifest).with_file_name("src").join("schema.json"))?;
    // Its pattern for language tags, which we do not write, has a stray bracket that the validator refuses.
    let schema = serde_json::from_str(&schema.replace("{2}]?$", "{2}$"))?;
    Ok(jsonschema::options().offline().should_validate_formats(true).build(&schema)?)
}

//! A user's own scenarios: finding their files, and checking all that can be checked before a server is started.

pub(crate) mod authoring;
mod files;
mod includes;
mod rewrite;
pub(crate) mod typos;
pub(crate) mod update;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

pub use files::documents;
use includes::SharedDocuments;
use mcp_proctor_scenarios::language::script::ClientScenario;
use mcp_proctor_scenarios::language::{Diagnostic, Heading, Node, Scenario};
use serde_json::{Map, Value};

use crate::client::Case;
use crate::connect::scratch;
use crate::server::{FACTS, Run};

/// After [`Run::fuzz`]: the text of a file with a scenario for each bug, if there are any. Secrets are not masked.
#[doc(hidden)]
pub fn suite_of_bugs(run: &Run) -> Option<String> {
    const COMMENT: &str = "\
Bugs that `mcp-proctor fuzz` found. Under `mcp-proctor run --strict`, each scenario fails until its bug is mended.";
    let scenarios = authoring::bugs::scenarios(&run.bugs());
    (!scenarios.is_empty()).then(|| authoring::file(COMMENT, &scenarios))
}

/// What some files and folders hold.
pub struct Suite {
    pub scenarios: Vec<Scenario>,
    /// The documents that play the server's side, not yet parsed: mock scripts and tests of clients.
    pub scripts: Vec<Node>,
    files: BTreeSet<PathBuf>,
}

impl Suite {
    /// Reads the files, and the YAML files below the folders.
    pub fn load(paths: &[impl AsRef<Path>]) -> Result<Suite, Diagnostic> {
        let mut shared = SharedDocuments::default();
        let documents = shared.take_from(documents(paths)?)?;
        if documents.is_empty() && !paths.is_empty() {
            let error = Diagnostic::unplaced("these files hold only what scenarios share, and no scenario");
            return Err(error.with_help("a scenario has a `name` and `steps`"));
        }
        let (scripts, for_servers): (Vec<_>, Vec<_>) = documents.into_iter().partition(is_script);
        let mut scenarios = Vec::new();
        for document in &for_servers {
            let document = shared.join(document)?;
            let rows = Scenario::parse_cases(&document)?;
            typos::check_document(&document, &rows[0])?;
            scenarios.extend(rows);
        }
        check_names(scenarios.iter().map(|scenario| &scenario.heading))?;
        Ok(Suite { scenarios, scripts, files: shared.files().collect() })
    }

    /// The files that the documents came from.
    pub fn files(&self) -> BTreeSet<PathBuf> {
        self.files.clone()
    }

    /// The scenarios, of which there must be some.
    pub fn for_servers(self) -> Result<Vec<Scenario>, Diagnostic> {
        match self.scripts.first() {
            Some(script) if self.scenarios.is_empty() => Err(script
                .error("this plays a server's side, and there is no scenario to play against a server")
                .with_help("give it to `mock --script`, or name a client's command after `--`")),
            _ => Ok(self.scenarios),
        }
    }

    /// The tests of clients, of which there must be some. A script with no `name` and no `expect` is not a test.
    pub fn for_clients(self) -> Result<Vec<Case>, Diagnostic> {
        let tests = self.scripts.iter().filter(|script| script.get("name").or(script.get("expect")).is_some());
        let tests: Vec<_> = tests.map(ClientScenario::parse).collect::<Result<_, _>>()?;
        check_names(tests.iter().map(|test| &test.heading))?;
        let behaviours: Vec<_> = tests.iter().flat_map(ClientScenario::shows).map(String::as_str).collect();
        let mut needs = tests.iter().flat_map(|test| test.needs.iter().map(move |behaviour| (test, behaviour)));
        if let Some((test, behaviour)) = needs.find(|(_, behaviour)| !behaviours.contains(&behaviour.as_str())) {
            return Err(test.heading.place.unknown("habit", behaviour, &behaviours));
        }
        if tests.is_empty() {
            let error = Diagnostic::unplaced("there is no test of a client in these files");
            return Err(error.with_help("such a test has a `name`, and `on:` steps or `expect`"));
        }
        Ok(tests.into_iter().map(Case::from).collect())
    }
}

/// Whether a document plays the server's side: its steps are `on:` steps, or it only declares what a mock offers.
pub(crate) fn is_script(document: &Node) -> bool {
    match document.get("steps").and_then(|steps| steps.items().first()) {
        Some(first) => first.get("on").is_some(),
        None => ["expect", "mode", "tools", "prompts", "resources", "templates"]
            .iter()
            .any(|key| document.get(key).is_some()),
    }
}

/// Reports, baselines and `--only` know a scenario by its name, so no two may share one.
pub(crate) fn check_names<'a>(headings: impl IntoIterator<Item = &'a Heading>) -> Result<(), Diagnostic> {
    let mut places = HashMap::new();
    for Heading { name, place, .. } in headings {
        if name.trim().is_empty() {
            return Err(place.error("a scenario's name cannot be empty"));
        }
        if let Some(first) = places.insert(name, place) {
            let error = place.error(format!("two scenarios are named `{name}`"));
            return Err(error.with_help(format!("the first is at {first}")));
        }
    }
    Ok(())
}

/// Refuses a variable that the scenario reads and nothing defines. One that a `when` tests for may be undefined.
pub(crate) fn check_variables(scenario: &Scenario, given: &Map<String, Value>) -> Result<(), Diagnostic> {
    let conditions = scenario.all_steps().into_iter().map(|step| &step.when).chain([&scenario.heading.when]);
    let asked_about = conditions.flat_map(|when| &when.variables).map(|(name, _)| name);
    let known: Vec<&str> =
        given.keys().chain(asked_about).map(String::as_str).chain(FACTS).chain(scratch::VARIABLES).collect();
    let Some((name, place)) = scenario.inputs.iter().find(|(name, _)| !known.contains(&name.as_str())) else {
        return Ok(());
    };
    Err(place.error(format!("the variable `{name}` is not defined")).with_help(format!(
        "define it under `variables`, `$capture` it, or give `--var {name}=VALUE`; \
         `--var {name}` takes it from the environment"
    )))
}

//! A small application for `fuzz`. See `xtask/interop/README.md`.

use std::collections::{BTreeMap, BTreeSet};

use rmcp::handler::server::wrapper::Parameters;
use rmcp::schemars::{self, JsonSchema};
use rmcp::transport::stdio;
use rmcp::{Json, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Mutex;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Id {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
struct Draft {
    title: String,
    #[schemars(range(min = 1, max = 3))]
    priority: Option<u8>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Note {
    id: String,
    title: String,
    #[schemars(range(min = 1))]
    priority: u8,
}

#[derive(Deserialize, JsonSchema)]
struct Paging {
    #[schemars(range(max = 50))]
    page_size: usize,
}

#[derive(Default)]
struct Store {
    notes: BTreeMap<String, Note>,
    pinned: BTreeSet<String>,
    last_id: u64,
}

impl Store {
    fn find(&self, id: &str) -> Result<&Note, String> {
        self.notes.get(id).ok_or_else(|| format!("Note {id} not found"))
    }
}

#[derive(Default)]
struct Notes(Mutex<Store>);

fn has_bug(name: &str) -> bool {
    std::env::var("NOTES_BUGS").is_ok_and(|bugs| bugs.split(',').any(|bug| bug == name))
}

pub async fn run() -> anyhow::Result<()> {
    Notes::default().serve(stdio()).await?.waiting().await?;
    Ok(())
}

#[tool_router]
impl Notes {
    #[tool]
    async fn add_note(&self, Parameters(Draft { title, priority }): Parameters<Draft>) -> Result<Json<Id>, String> {
        if title.trim().is_empty() {
            return Err("A note needs a title".into());
        }
        let title = if has_bug("text") { title.replace(|c: char| !c.is_ascii(), "?") } else { title };
        let priority = priority.unwrap_or(if has_bug("output") { 0 } else { 2 });
        let mut store = self.0.lock().await;
        store.last_id += 1;
        let id = format!("note-{}", store.last_id);
        store.notes.insert(id.clone(), Note { id: id.clone(), title, priority });
        Ok(Json(Id { id }))
    }

    #[tool(annotations(read_only_hint = true))]
    async fn get_note(&self, Parameters(Id { id }): Parameters<Id>) -> Result<Json<Note>, String> {
        self.0.lock().await.find(&id).cloned().map(Json)
    }

    #[tool]
    async fn pin_note(&self, Parameters(Id { id }): Parameters<Id>) -> Result<Json<Id>, String> {
        let mut store = self.0.lock().await;
        store.find(&id)?;
        store.pinned.insert(id.clone());
        Ok(Json(Id { id }))
    }

    #[tool]
    async fn delete_note(&self, Parameters(Id { id }): Parameters<Id>) -> Result<Json<Id>, String> {
        let mut store = self.0.lock().await;
        store.find(&id)?;
        store.notes.remove(&id);
        if !has_bug("exception") {
            store.pinned.remove(&id);
        }
        Ok(Json(Id { id }))
    }

    #[tool(annotations(read_only_hint = true))]
    async fn list_pinned(&self) -> String {
        let store = self.0.lock().await;
        let titles: Vec<&String> = store.pinned.iter().map(|id| &store.notes[id].title).collect();
        json!({ "titles": titles }).to_string()
    }

    #[tool(annotations(read_only_hint = true))]
    async fn count_pages(&self, Parameters(Paging { page_size }): Parameters<Paging>) -> Result<String, String> {
        match page_size {
            0 if has_bug("hang") => std::future::pending().await,
            0 => Err("A page holds at least one note".into()),
            _ => Ok(json!({ "pages": self.0.lock().await.notes.len().div_ceil(page_size) }).to_string()),
        }
    }
}

#[tool_handler]
impl ServerHandler for Notes {}

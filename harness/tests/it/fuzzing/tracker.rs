//! A small task tracker that is served in memory. It is correct unless one of its bugs is switched on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use mcp_proctor::Target;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

/// What each call takes, about as on the Python SDK. The tests' clock stands still otherwise.
const WORK: Duration = Duration::from_millis(1);
pub const VAULT_CODE: &str = "amber falcon";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bug {
    NullDueBreaksList,
    DeletedProjectBreaksTask,
    RefusalKeepsLock,
    TitleIsEscaped,
    CommentIsCut,
    ListSortsInPlace,
    CommentsTurnRound,
    TagIsAddedAgain,
    SearchKeepsDeleted,
    TasksOutliveProject,
    CommentsRace,
    MinutesRace,
    ClaimsRace,
    IdsRace,
    ReadsShareVariable,
    OpenVaultBreaksList,
}

#[derive(Clone, Default)]
struct Task {
    id: u64,
    project: u64,
    title: String,
    due: Value,
    tags: Vec<String>,
    comments: Vec<String>,
    minutes: u64,
    is_claimed: bool,
}

#[derive(Default)]
struct Store {
    projects: BTreeMap<u64, String>,
    tasks: Vec<Task>,
    /// The titles by id, for searching.
    index: BTreeMap<u64, String>,
    last_project: u64,
    last_task: u64,
    current_task: u64,
    is_locked: bool,
    is_vault_open: bool,
}

struct Tracker {
    bug: Option<Bug>,
    store: Mutex<Store>,
}

/// The `params` of every tool call, over all connections.
pub type CallLog = Arc<Mutex<Vec<Value>>>;

/// Each connection gets an empty tracker.
pub fn target(bug: Option<Bug>, log: &CallLog) -> Target {
    let log = log.clone();
    Target::in_memory(move |pipe| serve(Arc::new(Tracker { bug, store: Mutex::default() }), pipe, log.clone()))
}

async fn serve(tracker: Arc<Tracker>, pipe: DuplexStream, log: CallLog) {
    let (reader, writer) = tokio::io::split(pipe);
    let (mut lines, writer) = (BufReader::new(reader).lines(), Arc::new(tokio::sync::Mutex::new(writer)));
    while let Ok(Some(line)) = lines.next_line().await {
        let request: Value = serde_json::from_str(&line).unwrap();
        if request.get("id").is_none() {
            continue;
        }
        log.lock().extend((request["method"] == "tools/call").then(|| request["params"].clone()));
        let (tracker, writer) = (tracker.clone(), writer.clone());
        tokio::spawn(async move {
            let mut reply = tracker.answer(request["method"].as_str().unwrap(), &request["params"]).await;
            (reply["jsonrpc"], reply["id"]) = ("2.0".into(), request["id"].clone());
            let _ = writer.lock().await.write_all(format!("{reply}\n").as_bytes()).await;
        });
    }
}

fn tools() -> Value {
    let (id, text) = (json!({ "type": "integer" }), json!({ "type": "string" }));
    let tool = |name: &str, hint: &str, required: &[&str], properties: Value| {
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        json!({ "name": name, "inputSchema": schema, "annotations": { hint: true } })
    };
    let (due, minutes) =
        (json!({ "type": ["string", "null"] }), json!({ "type": "integer", "minimum": 1, "maximum": 600 }));
    let mut delete_project = tool("delete_project", "destructiveHint", &["project_id"], json!({ "project_id": id }));
    delete_project["description"] = "Deletes a project and all its tasks.".into();
    json!([
        tool("create_project", "other", &["name"], json!({ "name": text })),
        delete_project,
        tool("create_task", "other", &["project_id", "title"], json!({ "project_id": id, "title": text })),
        tool("get_task", "readOnlyHint", &["task_id"], json!({ "task_id": id })),
        tool("list_tasks", "readOnlyHint", &[], json!({ "sort": { "enum": ["newest", "oldest"] } })),
        tool("search_tasks", "readOnlyHint", &["query"], json!({ "query": text })),
        tool("update_task", "idempotentHint", &["task_id"], json!({ "task_id": id, "title": text, "due": due })),
        tool("tag_task", "idempotentHint", &["task_id", "tag"], json!({ "task_id": id, "tag": text })),
        tool("add_comment", "other", &["task_id", "text"], json!({ "task_id": id, "text": text })),
        tool("log_time", "other", &["task_id", "minutes"], json!({ "task_id": id, "minutes": minutes })),
        tool("claim_task", "other", &["task_id"], json!({ "task_id": id })),
        tool("delete_task", "destructiveHint", &["task_id"], json!({ "task_id": id })),
        tool("unseal_vault", "other", &["phrase"], json!({ "phrase": text })),
    ])
}

type Outcome = Result<Value, String>;

fn thrown(property: &str) -> Outcome {
    Err(format!("Cannot read properties of undefined (reading '{property}')"))
}

impl Store {
    fn task(&mut self, id: u64) -> Result<&mut Task, String> {
        self.tasks.iter_mut().find(|task| task.id == id).ok_or(format!("Task {id} not found"))
    }
}

impl Tracker {
    fn has(&self, bug: Bug) -> bool {
        self.bug == Some(bug)
    }

    async fn answer(&self, method: &str, params: &Value) -> Value {
        let result = match method {
            "initialize" => {
                let server = json!({ "name": "tracker", "version": "1" });
                json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": server })
            }
            "ping" => json!({}),
            "tools/list" => json!({ "tools": tools() }),
            "tools/call" => {
                let outcome = self.call(params["name"].as_str().unwrap(), &params["arguments"]).await;
                let is_error = outcome.is_err();
                let text = outcome.map_or_else(|refusal| refusal, |data| data.to_string());
                json!({ "content": [{ "type": "text", "text": text }], "isError": is_error })
            }
            _ => return json!({ "error": { "code": -32601, "message": "Method not found" } }),
        };
        json!({ "result": result })
    }

    /// The races use what they read before the wait.
    async fn call(&self, name: &str, arguments: &Value) -> Outcome {
        let id = arguments["task_id"].as_u64().unwrap_or_default();
        let (stale_task, stale_last_task, is_locked) = {
            let mut store = self.store.lock();
            store.current_task = id;
            (store.task(id).cloned().unwrap_or_default(), store.last_task, store.is_locked)
        };
        if is_locked && !["get_task", "list_tasks", "search_tasks"].contains(&name) {
            std::future::pending::<()>().await;
        }
        tokio::time::sleep(WORK).await;
        let store = &mut *self.store.lock();
        let text =
            |member: &str| arguments[member].as_str().map(str::to_owned).ok_or(format!("`{member}` must be text"));
        let project = arguments["project_id"].as_u64().filter(|project| store.projects.contains_key(project));
        let project = project.ok_or("No such project".to_owned());
        match name {
            "create_project" => {
                store.last_project += 1;
                store.projects.insert(store.last_project, text("name")?);
                return Ok(json!({ "project_id": store.last_project }));
            }
            "delete_project" => self.delete_project(store, project?),
            "create_task" => {
                let (project, title) = (project?, text("title")?);
                let id = 1 + if self.has(Bug::IdsRace) { stale_last_task } else { store.last_task };
                store.last_task = id;
                store.index.insert(id, title.clone());
                store.tasks.push(Task { id, project, title, due: "some day".into(), ..Task::default() });
                return Ok(json!({ "task_id": id }));
            }
            "get_task" => {
                return self.get(store, if self.has(Bug::ReadsShareVariable) { store.current_task } else { id });
            }
            "list_tasks" => return self.list(store, arguments["sort"] == "newest"),
            "search_tasks" => {
                let query = text("query")?;
                let hits = store.index.iter().rev().filter(|(_, title)| title.contains(&query)).take(20);
                let hits: Value = hits.map(|(id, title)| json!({ "task_id": id, "title": title })).collect();
                return Ok(json!({ "query": query, "tasks": hits }));
            }
            "update_task" => {
                let task = store.task(id)?;
                task.due = arguments.get("due").unwrap_or(&task.due).clone();
                if let Ok(title) = text("title") {
                    task.title = if self.has(Bug::TitleIsEscaped) { title.replace('<', "&lt;") } else { title };
                    let title = task.title.clone();
                    store.index.insert(id, title);
                }
            }
            "delete_task" => {
                store.task(id)?;
                store.tasks.retain(|task| task.id != id);
                store.index.retain(|indexed, _| *indexed != id || self.has(Bug::SearchKeepsDeleted));
            }
            "claim_task" => {
                let is_claimed = std::mem::replace(&mut store.task(id)?.is_claimed, true);
                if if self.has(Bug::ClaimsRace) { stale_task.is_claimed } else { is_claimed } {
                    store.is_locked = self.has(Bug::RefusalKeepsLock);
                    return Err("The task is taken".to_owned());
                }
            }
            "unseal_vault" if text("phrase")? == VAULT_CODE => store.is_vault_open = true,
            "unseal_vault" => return Err("The vault stays shut".to_owned()),
            _ => self.add_to(store.task(id)?, stale_task, name, arguments),
        }
        Ok(json!({ "done": true }))
    }

    fn add_to(&self, task: &mut Task, stale: Task, name: &str, arguments: &Value) {
        let text = |member: &str| arguments[member].as_str().unwrap_or_default().to_owned();
        match name {
            "tag_task" if task.tags.contains(&text("tag")) && !self.has(Bug::TagIsAddedAgain) => {}
            "tag_task" => task.tags.push(text("tag")),
            "add_comment" => {
                if self.has(Bug::CommentsRace) {
                    task.comments = stale.comments;
                }
                let longest = if self.has(Bug::CommentIsCut) { 255 } else { usize::MAX };
                task.comments.push(text("text").chars().take(longest).collect());
            }
            _ => {
                let earlier = if self.has(Bug::MinutesRace) { stale.minutes } else { task.minutes };
                task.minutes = earlier + arguments["minutes"].as_u64().unwrap_or_default();
            }
        }
    }

    fn delete_project(&self, store: &mut Store, project: u64) {
        if self.has(Bug::TasksOutliveProject) {
            store.projects.insert(project, String::new());
            return;
        }
        store.projects.remove(&project);
        for task in store.tasks.iter().filter(|task| task.project == project) {
            store.index.remove(&task.id);
        }
        store.tasks.retain(|task| task.project != project || self.has(Bug::DeletedProjectBreaksTask));
    }

    fn get(&self, store: &mut Store, id: u64) -> Outcome {
        if self.has(Bug::CommentsTurnRound) {
            store.task(id)?.comments.reverse();
        }
        let Task { project, title, due, tags, comments, minutes, .. } = store.task(id)?.clone();
        if !store.projects.contains_key(&project) {
            return thrown("name");
        }
        Ok(json!({ "task_id": id, "title": title, "due": due, "tags": tags, "comments": comments, "minutes": minutes }))
    }

    fn list(&self, store: &mut Store, is_newest_first: bool) -> Outcome {
        let has_no_due = store.tasks.iter().any(|task| task.due.is_null());
        if (has_no_due && self.has(Bug::NullDueBreaksList))
            || (store.is_vault_open && self.has(Bug::OpenVaultBreaksList))
        {
            return thrown("slice");
        }
        let mut tasks = store.tasks.clone();
        if is_newest_first {
            tasks.sort_by_key(|task| std::cmp::Reverse(task.id));
            if self.has(Bug::ListSortsInPlace) {
                store.tasks.clone_from(&tasks);
            }
        }
        Ok(tasks.iter().take(5).map(|task| json!({ "task_id": task.id, "minutes": task.minutes })).collect())
    }
}

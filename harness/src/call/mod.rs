//! The work of `call`: one session, in which a tool is called, a request is sent, or the tools are listed.

mod arguments;
pub mod parameter;

pub use arguments::Argument;
use mcp_proctor_scenarios::language::nearest;
use mcp_proctor_scenarios::wire::{Listing, declares, task_support};
use mcp_proctor_scenarios::{Era, Message, Revision, Revisions, shapes};
use serde_json::{Map, Value, json};

use crate::Error;
use crate::connect::session::{End, Interrupt, Session, end_of_task, task_started_by};
use crate::connect::target::Target;
use crate::connect::{Connector, detect};

/// What the user asks for.
pub enum Wish {
    ListTools,
    /// `name` is a tool's or, if no tool has it, a method of the protocol.
    Call {
        name: String,
        arguments: Vec<Argument>,
    },
    Request {
        method: String,
        params: Vec<Argument>,
    },
}

pub enum Answer {
    Tools(Vec<Value>),
    Reply(Reply),
}

pub struct Reply {
    pub method: String,
    /// An object with `result` or `error`, or else why none came.
    pub response: Result<Value, String>,
    /// What the server wrote to stderr meanwhile, if the call failed.
    pub stderr: Vec<String>,
}

impl Reply {
    pub fn has_succeeded(&self) -> bool {
        self.response
            .as_ref()
            .is_ok_and(|response| Message(response).error().is_none() && !Message(response).is_tool_error())
    }
}

/// The answer may hold secrets.
pub async fn perform(
    target: Target,
    revisions: Option<Revisions>,
    wish: &Wish,
    interrupt: &Interrupt,
) -> Result<Answer, Error> {
    let mut connector = interrupt.fails(Connector::start(target, true)).await?;
    let answer = async {
        let mut session = interrupt.fails(open(&mut connector, revisions)).await?;
        let answer = interrupt.fails(answer(&mut session, wish)).await;
        session.cancel_all();
        session.close(false).await;
        answer
    };
    let answer = Box::pin(answer).await;
    connector.stop().await;
    answer
}

/// Most servers take the legacy handshake, so trying that first spares them the launches that detection takes.
async fn open(connector: &mut Connector, revisions: Option<Revisions>) -> Result<Session, Error> {
    if revisions.is_none() {
        let mut session = Session::new(connector, Era::Legacy.newest(), None)?;
        match session.open(false).await {
            Ok(_) => return Ok(session),
            Err(error) if !connector.transport.is_http() && !session.has_heard_json_rpc() => return Err(error),
            Err(_) => session.close(false).await,
        }
    }
    let mut detection = detect::detect(connector, false).await;
    let Some(handshake) = detect::choose_revisions(revisions, connector, &mut detection).await.pop() else {
        return Err(Error::Unusable(detection.failure.unwrap_or_default()));
    };
    let mut session = Session::new(connector, handshake.revision, None)?;
    session.open(false).await?;
    Ok(session)
}

async fn answer(session: &mut Session, wish: &Wish) -> Result<Answer, Error> {
    let as_request =
        |method: &String, params| Ok::<_, Error>((method.clone(), arguments::typed(params, &Value::Null)?));
    let (method, params) = match wish {
        Wish::ListTools => return Ok(Answer::Tools(list_tools(session).await?)),
        Wish::Request { method, params } => as_request(method, params)?,
        Wish::Call { name, arguments } => {
            let tools = list_tools(session).await;
            match tools.iter().flatten().find(|tool| tool["name"] == *name) {
                Some(tool) => ("tools/call".to_owned(), tool_params(tool, arguments, session.revision())?),
                None if Revision::ALL.into_iter().flat_map(shapes::method_names).any(|method| method == name) => {
                    as_request(name, arguments)?
                }
                None => return Err(unknown_tool(name, &tools?)),
            }
        }
    };
    session.begin_step();
    let mut reply = Reply { response: send(session, &method, params).await, method, stderr: Vec::new() };
    if !reply.has_succeeded() {
        reply.stderr = session.stderr_of_step(false).await;
    }
    Ok(Answer::Reply(reply))
}

async fn list_tools(session: &mut Session) -> Result<Vec<Value>, Error> {
    if session.handshake().is_some() && !declares(session.server_capabilities(), "tools") {
        return Ok(Vec::new());
    }
    let pages = session.list(Listing::Tools).await;
    match pages.cut_short {
        Some(why) => Err(Error::Limit(why)),
        None if pages.last.result().is_none() => Err(Error::Unusable(pages.last.summary())),
        None => Ok(pages.entries),
    }
}

fn unknown_tool(name: &str, tools: &[Value]) -> Error {
    let hint = match nearest(name, tools.iter().filter_map(|tool| tool["name"].as_str())) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "without a name, `call` lists the tools; --request sends a method of your own".to_owned(),
    };
    Error::Usage(format!("the server has no tool `{name}`; {hint}"))
}

fn tool_params(tool: &Value, given: &[Argument], revision: Revision) -> Result<Map<String, Value>, Error> {
    let arguments = arguments::typed(given, &tool["inputSchema"])?;
    let mut params =
        Map::from_iter([("name".to_owned(), tool["name"].clone()), ("arguments".to_owned(), arguments.into())]);
    if revision.has_core_tasks() && task_support(tool) == Some("required") {
        params.insert("task".to_owned(), json!({}));
    }
    Ok(params)
}

/// Returns the response or, if a tool has started a task, how that ended.
async fn send(session: &mut Session, method: &str, params: Map<String, Value>) -> Result<Value, String> {
    let timeout = session.timeouts().reply;
    let too_slow = |what: &str| format!("{what} within {timeout:?}; --timeout allows more");
    let request = session.request(method, Some(params));
    let id = session.start(request);
    if !session.wait(id, timeout).await {
        session.cancel(id);
    }
    let call = session.take(id);
    if let Some(task) = task_started_by(&call).filter(|_| method == "tools/call") {
        return end_of_task(session, task, None, timeout).await.ok_or_else(|| too_slow("the task did not end"));
    }
    match (call.reply(), &call.end) {
        (Some(reply), _) if reply.result().or(reply.error()).is_some() => Ok(reply.0.clone()),
        (_, Some(End::Lost(why))) => Err(why.to_string()),
        (None, _) if call.started.elapsed() >= timeout => Err(too_slow("no reply came")),
        _ => Err(call.summary()),
    }
}

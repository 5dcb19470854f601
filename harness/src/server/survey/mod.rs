//! Reads what a server lists, and plans from that the requests by which scenarios adapt to it.

mod mirrors;
mod sample_requests;
mod tool_calls;

use mcp_proctor_scenarios::wire::{Listing, declares};
use serde_json::{Value, json};

use super::context::ServerContext;
use super::facts::{Operation, Request, ServedList, Survey};
use super::permissions::{ToolPermissions, name_of};
use super::spread;
use crate::connect::session::{Session, key_set};

/// How many prompts, and how many resources, stand for the rest among the operations.
const OPERATIONS_OF_A_KIND: usize = 4;
const FIRST_OPERATION_NUMBER: u32 = 1001;

/// What the server lists, in one of its lists.
#[derive(Default)]
pub struct Listed {
    /// The entries that have a name or URI.
    pub entries: Vec<Value>,
    /// The list was read to its end, or is not declared.
    pub is_whole: bool,
    served: Option<ServedList>,
}

/// Reads one list, if the server declares it.
pub async fn read_list(context: &ServerContext<'_>, session: &mut Session, listing: Listing) -> Listed {
    if !declares(context.capabilities(), listing.capability()) {
        return Listed { is_whole: true, ..Listed::default() };
    }
    if session.lost().is_some() {
        return Listed::default();
    }
    let pages = session.list(listing).await;
    let is_whole = pages.is_whole();
    let served = pages.last.result().is_some().then(|| ServedList {
        name: listing.name(),
        method: listing.method(),
        member: listing.member(),
        key: listing.key(),
        set: key_set(listing, &pages.entries),
    });
    if let Some(why) = pages.cut_short {
        context.history().remark(why);
    }
    let mut entries = pages.entries;
    entries.retain(|entry| entry[listing.key()].is_string());
    Listed { entries, is_whole, served }
}

/// Reads every list, and plans the requests. With `try_calls`, it calls tools to find arguments that work.
pub async fn take(context: &ServerContext<'_>, session: &mut Session, try_calls: bool) -> (Survey, ToolPermissions) {
    let mut survey = Survey::default();
    let mut permissions = ToolPermissions::default();
    for listing in Listing::ALL {
        let listed = read_list(context, session, listing).await;
        survey.lists.extend(listed.served);
        match listing {
            Listing::Tools => {
                permissions = ToolPermissions::new(&listed.entries, listed.is_whole, &context.options().calls);
                survey.tools = listed.entries;
            }
            Listing::Prompts => survey.prompts = listed.entries,
            Listing::Resources => survey.resources = listed.entries,
            Listing::Templates => survey.templates = listed.entries,
        }
    }
    survey.harmless = choose_sync_method(session, &survey.lists).await;

    let permitted: Vec<_> = survey.tools.iter().filter(|tool| permissions.permits(name_of(tool))).collect();
    let plan = tool_calls::plan(context, &survey.tools, permitted, try_calls.then_some(&mut *session)).await;
    let target = &context.connector().target;
    survey.samples = sample_requests::plan(&survey, context.capabilities(), context.revision());
    survey.samples.anonymous = target.headers.is_empty() && target.credentials.is_none();
    if let Some(access) = context.connector().access() {
        survey.samples.other_user = access.other_user(target).await;
    }
    survey.samples.tools = plan.samples;
    survey.samples.tasks = plan.tasks;
    survey.calls = plan.calls;
    survey.operations = operations(&survey);
    survey.requests = one_request_per_method(&survey);
    survey.mirrors = mirrors::all(&survey, context.capabilities(), &session.header_params());
    (survey, permissions)
}

/// The usual method that shows a server to be alive, or a list if the server does not answer that one.
async fn choose_sync_method(session: &mut Session, lists: &[ServedList]) -> &'static str {
    let usual = session.request(session.sync_method(), None);
    if session.ask(usual).await.result().is_none()
        && let Some(list) = lists.first()
    {
        session.use_sync_method(list.method);
    }
    session.sync_method()
}

fn read_of(resource: &Value) -> Request {
    Request::read(resource["uri"].as_str().unwrap_or_default())
}

fn one_request_per_method(survey: &Survey) -> Vec<Request> {
    let mut requests = vec![Request { method: survey.harmless, params: json!({}) }];
    requests.extend(survey.lists.iter().map(|list| Request { method: list.method, params: json!({}) }));
    requests.extend(survey.resources.first().map(read_of));
    requests.extend(survey.samples.prompts.first().and_then(|prompt| prompt.valid.first()).map(Request::get));
    requests.extend(survey.calls.first().map(|call| call.request()));
    requests
}

fn operations(survey: &Survey) -> Vec<Operation> {
    let reads = spread::entries(&survey.resources, OPERATIONS_OF_A_KIND).map(read_of);
    let prompts = spread::entries(&survey.samples.prompts, OPERATIONS_OF_A_KIND);
    let gets = prompts.filter_map(|prompt| prompt.valid.first()).map(Request::get);
    let calls = survey.calls.iter().map(|call| call.request());
    let numbered = reads.chain(gets).chain(calls).zip(FIRST_OPERATION_NUMBER..);
    numbered.map(|(request, number)| Operation { request, number }).collect()
}

//! The tools, resources and prompt that the server offers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rmcp::handler::server::router::{prompt::PromptRouter, tool::ToolRouter};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{
    CompleteRequestParams, CompleteResult, CompletionInfo, Implementation, ListResourceTemplatesResult,
    ListResourcesResult, PaginatedRequestParams, ProgressNotificationParam, PromptMessage, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, Reference, Resource, ResourceContents, ResourceTemplate, Role,
    ServerCapabilities, ServerConfig,
};
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Json, RoleServer, ServerHandler};
use rmcp::{prompt, prompt_handler, prompt_router, tool, tool_handler, tool_router};
use serde::{Deserialize, Serialize};
use serde_json::json;

const COUNTER_URI: &str = "peer://counter";
const GREETING_PREFIX: &str = "peer://greetings/";
const LANGUAGES: [&str; 3] = ["English", "French", "German"];
const STEPS: u8 = 3;
const STEP_TIME: Duration = Duration::from_millis(20);

#[derive(Deserialize, JsonSchema)]
struct Text {
    text: String,
}

#[derive(Serialize, JsonSchema)]
struct Measures {
    characters: usize,
    words: usize,
}

#[derive(Deserialize, JsonSchema)]
struct Greeting {
    /// Whom to greet
    name: String,
    /// The language of the greeting
    language: Option<String>,
}

/// Cloned for each stateless request, so the routers are built once and shared.
#[derive(Clone)]
pub struct Surface {
    tools: Arc<ToolRouter<Self>>,
    prompts: Arc<PromptRouter<Self>>,
    counter: Arc<AtomicU64>,
}

impl Default for Surface {
    fn default() -> Self {
        Self { tools: Self::tool_router().into(), prompts: Self::prompt_router().into(), counter: Arc::default() }
    }
}

#[tool_router]
impl Surface {
    /// Return the text unchanged
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn echo(&self, Parameters(Text { text }): Parameters<Text>) -> String {
        text
    }

    /// Count the characters and words of a text
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn measure_text(&self, Parameters(Text { text }): Parameters<Text>) -> Json<Measures> {
        Json(Measures { characters: text.chars().count(), words: text.split_whitespace().count() })
    }

    /// Take three short steps, reporting progress after each
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn report_progress(&self, context: RequestContext<RoleServer>) -> Result<String, ErrorData> {
        for step in 1..=STEPS {
            if context.ct.run_until_cancelled(tokio::time::sleep(STEP_TIME)).await.is_none() {
                return Err(internal_error("cancelled"));
            }
            if let Some(token) = context.meta.get_progress_token() {
                let progress = ProgressNotificationParam::new(token, step.into()).with_total(STEPS.into());
                context.peer.notify_progress(progress).await.map_err(internal_error)?;
            }
        }
        Ok("done".into())
    }

    /// Add one to the counter
    #[tool(annotations(read_only_hint = false, destructive_hint = false, open_world_hint = false))]
    fn increment_counter(&self) -> String {
        (self.counter.fetch_add(1, Ordering::Relaxed) + 1).to_string()
    }
}

#[prompt_router]
impl Surface {
    /// Ask for a greeting
    #[prompt]
    async fn greet(&self, Parameters(Greeting { name, language }): Parameters<Greeting>) -> Vec<PromptMessage> {
        let language = language.as_deref().unwrap_or(LANGUAGES[0]);
        vec![PromptMessage::new_text(Role::User, format!("Greet {name} in {language}."))]
    }
}

#[tool_handler(router = self.tools)]
#[prompt_handler(router = self.prompts)]
impl ServerHandler for Surface {
    fn get_info(&self) -> ServerConfig {
        let capabilities =
            ServerCapabilities::builder().enable_completions().enable_prompts().enable_resources().enable_tools();
        ServerConfig::new(capabilities.build()).with_server_info(Implementation::new("rust-peer", "1.0.0"))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let counter = Resource::new(COUNTER_URI, "counter")
            .with_description("How often increment_counter was called")
            .with_mime_type("text/plain");
        Ok(ListResourcesResult::with_all_items(vec![counter]))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let greeting = ResourceTemplate::new(format!("{GREETING_PREFIX}{{name}}"), "greeting")
            .with_description("A greeting for a name")
            .with_mime_type("text/plain");
        Ok(ListResourceTemplatesResult::with_all_items(vec![greeting]))
    }

    async fn read_resource(
        &self,
        ReadResourceRequestParams { uri, .. }: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let text = if uri == COUNTER_URI {
            self.counter.load(Ordering::Relaxed).to_string()
        } else if let Some(name) = uri.strip_prefix(GREETING_PREFIX) {
            format!("Hello, {}!", percent_decode_str(name).decode_utf8_lossy())
        } else {
            return Err(ErrorData::resource_not_found("no such resource", Some(json!({ "uri": uri }))));
        };
        Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type("text/plain")]).into())
    }

    async fn complete(
        &self,
        CompleteRequestParams { r#ref, argument, .. }: CompleteRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        let candidates: &[&str] = match r#ref {
            Reference::Prompt(prompt) if prompt.name != "greet" => {
                return Err(ErrorData::invalid_params("no such prompt", None));
            }
            Reference::Prompt(_) if argument.name == "language" => &LANGUAGES,
            _ => &[],
        };
        let values = candidates.iter().filter(|value| value.starts_with(&argument.value)).map(ToString::to_string);
        Ok(CompleteResult::new(CompletionInfo::new(values.collect()).map_err(internal_error)?))
    }
}

fn internal_error(cause: impl ToString) -> ErrorData {
    ErrorData::internal_error(cause.to_string(), None)
}

//! The harmless values that we send, mostly made from a JSON Schema: hosts lie under `.invalid`, and numbers are small.

mod arguments;
mod sampler;
mod text;

pub use arguments::Arguments;
use sampler::{Style, sample};
use serde_json::{Value, json};
pub use text::{CREDENTIAL, NOT_ASCII, WORD, for_name as text_for};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Required,
    Everything,
}

/// A value that is meant to fit `schema`. Callers that need certainty validate it.
pub fn instance(schema: &Value, fill: Fill) -> Value {
    sample(schema, fill, Style::Plain)
}

/// Who we say that we are.
pub fn client_info() -> Value {
    json!({"name": WORD, "version": env!("CARGO_PKG_VERSION")})
}

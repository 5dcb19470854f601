//! Makes the values that we send as arguments, mostly from a JSON Schema.
//!
//! They are meant to be harmless on a real server: hosts lie under `.invalid`, numbers are small, and waits are short.

mod arguments;
pub mod constraints;
mod credentials;
pub mod outcome;
pub mod pattern;
mod sampler;
pub mod text;
pub mod trace;
pub mod words;

pub use arguments::Arguments;
pub use credentials::{Credential, is_sensitive_argument, launch_credentials};
pub use sampler::number_value;
use sampler::{Style, sample};
use serde_json::{Value, json};
pub use text::{CREDENTIAL, NOT_ASCII, PLACEHOLDER, for_name as text_for};

/// Which properties of an object get a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Required,
    Everything,
}

/// A value that is meant to fit `schema`. A caller that needs to be sure validates it.
pub fn instance(schema: &Value, fill: Fill) -> Value {
    sample(schema, fill, Style::Plain)
}

/// The `clientInfo` with which we introduce ourselves.
pub fn client_info() -> Value {
    json!({"name": PLACEHOLDER, "version": env!("CARGO_PKG_VERSION")})
}

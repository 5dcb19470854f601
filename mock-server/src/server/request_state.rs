//! The `requestState` of the modern era, in which a client carries its earlier answers from one retry to the next.
//!
//! It has the form `PAYLOAD.SIGNATURE`, each in Base64. The payload is the JSON `[expiry, answers]`.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;
use serde_json::{Map, Value, json};

use super::MethodCall;

const LIFETIME: Duration = Duration::from_secs(10 * 60);
/// The mock has nothing to protect. With a fixed key any instance can serve a retry, as in a real deployment.
const KEY: &[u8] = b"mcp-proctor mock request state";

/// A state that holds `answers`, and is valid only for a retry of `request`.
pub(super) fn encode(request: &MethodCall, answers: &Map<String, Value>) -> String {
    let expiry = (now() + LIFETIME).as_secs();
    let payload = URL_SAFE_NO_PAD.encode(json!([expiry, answers]).to_string());
    let signature = hmac::sign(&key(), &signed_bytes(request, &payload));
    format!("{payload}.{}", URL_SAFE_NO_PAD.encode(signature))
}

/// The answers in `state`, or `None` if it is altered, expired or from another request or user.
pub(super) fn decode(request: &MethodCall, state: &Value) -> Option<Map<String, Value>> {
    let (payload, signature) = state.as_str()?.split_once('.')?;
    let signature = URL_SAFE_NO_PAD.decode(signature).ok()?;
    hmac::verify(&key(), &signed_bytes(request, payload), &signature).ok()?;
    let payload = URL_SAFE_NO_PAD.decode(payload).ok()?;
    let (expiry, answers): (u64, _) = serde_json::from_slice(&payload).ok()?;
    (now().as_secs() <= expiry).then_some(answers)
}

/// What a signature covers: the payload, the user, and the parts of the request that stay the same in a retry.
fn signed_bytes(request: &MethodCall, payload: &str) -> Vec<u8> {
    let params = request.params();
    let arguments = params.get("arguments").cloned().unwrap_or_else(|| json!({}));
    let mut covered =
        json!([payload, request.user(), request.message().method(), params["name"], params["uri"], arguments]);
    covered.sort_all_objects();
    covered.to_string().into_bytes()
}

fn key() -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, KEY)
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

//! The name and version that a client or a server gives for itself.

use serde_json::Value;

use super::meta;
use crate::json::clip;

const MAX_CHARS: usize = 100;

/// The client's name and version, from the parameters of `initialize` or of a modern request.
pub fn client_identity(params: &Value) -> Option<String> {
    name_and_version(params.get("clientInfo").or(params["_meta"].get(meta::CLIENT_INFO))?)
}

/// The server's name and version, from the result of `initialize` or of a modern request.
pub fn server_identity(result: &Value) -> Option<String> {
    name_and_version(result.get("serverInfo").or(result["_meta"].get(meta::SERVER_INFO))?)
}

fn name_and_version(info: &Value) -> Option<String> {
    let name = info["name"].as_str()?;
    let version = info["version"].as_str().unwrap_or_default();
    Some(clip(format!("{name} {version}").trim(), MAX_CHARS))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_identity_is_read_in_both_eras() {
        let info = json!({ "name": "weather", "version": "1.2" });
        assert_eq!(client_identity(&json!({ "clientInfo": info })).unwrap(), "weather 1.2");
        assert_eq!(server_identity(&json!({ "_meta": { meta::SERVER_INFO: info } })).unwrap(), "weather 1.2");
        assert_eq!(server_identity(&json!({ "serverInfo": { "name": "weather" } })).unwrap(), "weather");
        assert_eq!(server_identity(&json!([])), None);
    }
}

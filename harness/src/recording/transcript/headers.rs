//! HTTP headers as they are written in a transcript.

use http::{HeaderMap, HeaderName, HeaderValue};
use serde::de::{self, Deserializer, MapAccess};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

/// An object whose values are text, or lists of text for a header that is repeated.
pub struct Headers(pub HeaderMap);

impl Serialize for Headers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.keys().map(|name| {
            let text = |value: &HeaderValue| Value::from(String::from_utf8_lossy(value.as_bytes()));
            let mut values: Vec<_> = self.0.get_all(name).iter().map(text).collect();
            (name.as_str(), if values.len() == 1 { values.remove(0) } else { values.into() })
        }))
    }
}

impl<'de> Deserialize<'de> for Headers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Headers, D::Error> {
        deserializer.deserialize_map(Headers(HeaderMap::with_capacity(12)))
    }
}

impl<'de> de::Visitor<'de> for Headers {
    type Value = Headers;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object of headers")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Headers, A::Error> {
        while let Some((name, values)) = members.next_entry::<String, Value>()? {
            let invalid = || de::Error::custom(format!("HTTP cannot carry the header {name:?} as it is given"));
            let header = HeaderName::try_from(&name).map_err(|_| invalid())?;
            for value in values.as_array().map_or(std::slice::from_ref(&values), Vec::as_slice) {
                let text = value.as_str().ok_or_else(invalid)?;
                let value = HeaderValue::from_bytes(text.trim_ascii().as_bytes()).map_err(|_| invalid())?;
                self.0.try_append(&header, value).map_err(|_| invalid())?;
            }
        }
        Ok(self)
    }
}

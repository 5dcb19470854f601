//! Finds a variation in the bytes of its request.

use mcp_proctor_scenarios::Frame;
use mcp_proctor_scenarios::language::Variation;

use crate::judge::Spot;

impl<'a> Spot<'a> {
    pub fn of_variation(variation: &'a Variation, request: &'a Frame) -> Spot<'a> {
        let bytes = request.bytes();
        match (variation.at.as_deref(), request.json()) {
            (Some(pointer), Ok(message)) if pointer.starts_with('/') => Spot::Below(message, pointer),
            (Some(text), _) if let Some(start) = memchr::memmem::rfind(bytes, text.as_bytes()) => {
                Spot::In(request, start..start + text.len())
            }
            _ => Spot::In(request, 0..bytes.len()),
        }
    }
}

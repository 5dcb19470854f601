//! The server that the binary serves, and that `tests/mcp.rs` judges in memory.

mod surface;

pub use surface::Surface;

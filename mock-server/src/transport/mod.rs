//! Bytes in and out. Nothing here knows what a message means, so a script can change all that a server decides.

mod body;
mod listener;
mod stdio;
mod stream;

pub use listener::Listening;
pub use stdio::stdio;
pub(crate) use stream::serve;

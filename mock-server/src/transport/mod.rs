//! Bytes in and out. Nothing here knows what a message means, so a script can change all that a server decides.

mod body;
mod listener;
mod stream;

pub use listener::Listening;
pub(crate) use stream::serve;

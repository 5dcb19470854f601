//! A user's scenario that is wrong, or a server that breaks it, never passes.

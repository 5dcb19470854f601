//! What a run leaves behind on the server.

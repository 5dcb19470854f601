//! Secrets stay out of every output, and masking them changes no result.

#[cfg(unix)]
mod planted;
mod settings;

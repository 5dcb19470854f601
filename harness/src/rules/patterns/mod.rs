//! Progress, cancellation, subscriptions, requests for input, and the features of clients that a server uses.

use crate::judge::Rule;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![]
}

//! Asks again after a failure that may pass, so that a bad moment neither ends a sign-in nor is taken for a fault.

use std::time::Duration;

/// The pause before each further attempt.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];

/// Returns the first answer that is neither a 5xx nor a 429, or else the last. `status_of` reads an answer's status.
pub async fn with_retries<T, E, F>(ask: impl Fn() -> F, status_of: impl Fn(&T) -> u16) -> Result<T, E>
where
    F: Future<Output = Result<T, E>>,
{
    let mut was_unanswered = false;
    for pause in PAUSES {
        match ask().await {
            Ok(answer) if status_of(&answer) < 500 && status_of(&answer) != 429 => return Ok(answer),
            Ok(_) => {}
            // Each of these may have cost a whole timeout.
            Err(error) if was_unanswered => return Err(error),
            Err(_) => was_unanswered = true,
        }
        tokio::time::sleep(pause).await;
    }
    ask().await
}

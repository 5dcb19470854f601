//! What happens to running work when the user presses Ctrl-C, or we get SIGTERM.

use std::time::Duration;

use crate::Error;
use crate::connect::session::Interrupt;
use crate::connect::transport::Process;

/// Wrappers such as `npx` and `timeout` pass on a signal that we also get directly, so one Ctrl-C can arrive twice.
const SAME_SIGNAL_WITHIN: Duration = Duration::from_secs(1);

/// Runs `work` until it is done or we are asked to stop. Dropping it ends the processes that it started.
pub async fn until_interrupted<T>(work: impl Future<Output = T>) -> Option<T> {
    let interruption = Process::interruption();
    tokio::select! {
        done = work => Some(done),
        () = interruption => None,
    }
}

/// Runs `work`. The first request to stop calls `wind_down`, so that the work can clean up, and the second drops it.
/// Returns whether there was such a request.
pub async fn with_orderly_stop(work: impl Future<Output = ()>, wind_down: impl FnOnce()) -> bool {
    let first_request = Process::interruption();
    let mut was_interrupted = false;
    let second_request = async {
        first_request.await;
        was_interrupted = true;
        wind_down();
        tokio::time::sleep(SAME_SIGNAL_WITHIN).await;
        Process::interruption().await;
    };
    tokio::select! {
        () = work => {}
        () = second_request => {}
    }
    was_interrupted
}

/// Runs `work` with an [`Interrupt`] that the first request to stop raises, so that it can close its sessions.
pub async fn interruptible<T>(work: impl AsyncFnOnce(&Interrupt) -> Result<T, Error>) -> Result<T, Error> {
    let interrupt = Interrupt::default();
    let mut outcome = Err(Error::Interrupted);
    let was_interrupted = with_orderly_stop(async { outcome = work(&interrupt).await }, || interrupt.raise()).await;
    if was_interrupted { Err(Error::Interrupted) } else { outcome }
}

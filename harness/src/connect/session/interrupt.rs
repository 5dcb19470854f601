//! A request to stop early, such as Ctrl-C, that any wait can listen for.

use std::time::Duration;

use tokio::sync::watch;

use crate::Error;

#[derive(Default)]
pub struct Interrupt(watch::Sender<bool>);

impl Interrupt {
    pub fn raise(&self) {
        self.0.send_replace(true);
    }

    pub fn is_raised(&self) -> bool {
        *self.0.borrow()
    }

    /// Runs `work`. If the interrupt is raised first, drops it and returns `None`.
    pub async fn stops<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.stops_after(Duration::ZERO, work).await
    }

    /// Like [`Interrupt::stops`], for work that can fail. The interrupt is then one more way to fail.
    pub async fn fails<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        self.stops(work).await.unwrap_or(Err(Error::Interrupted))
    }

    /// Like [`Interrupt::stops`], but `work` may go on for `grace` after the interrupt.
    pub async fn stops_after<T>(&self, grace: Duration, work: impl Future<Output = T>) -> Option<T> {
        let time_is_up = async {
            // This fails only if the sender is gone, and `self` holds it.
            let _ = self.0.subscribe().wait_for(|is_raised| *is_raised).await;
            if !grace.is_zero() {
                tokio::time::sleep(grace).await;
            }
        };
        tokio::select! {
            biased;
            () = time_is_up => None,
            output = work => Some(output),
        }
    }
}

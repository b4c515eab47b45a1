//! The round's end of the task that keeps an agent's name and fetches its parcels.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::sleep;

use super::claim::Holder;
use super::error::Error;
use super::fetcher::Fetcher;
use super::link::Link;
use super::transport::Parcel;

/// How long the last acknowledgements get to leave, when the server may be away.
const CLOSING_WAIT: Duration = Duration::from_secs(3);

/// Dropping it gives up the name, as [`close`](Self::close) does, while the runtime lives.
pub(super) struct Inbox {
    parcels: mpsc::UnboundedReceiver<Parcel>,
    committed: mpsc::UnboundedSender<usize>,
    ended: oneshot::Receiver<()>,
}

impl Inbox {
    pub async fn open(link: &Arc<Link>, mut holder: Holder) -> Result<Self, Error> {
        let subscription = match link.transport.subscribe().await {
            Ok(subscription) => subscription,
            Err(error) => {
                holder.leave().await.ok();
                return Err(error);
            }
        };
        let ((fetched, parcels), (committed, to_acknowledge), (end, ended)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel(), oneshot::channel());
        let fetcher = Fetcher::new(Arc::clone(link), fetched.clone(), to_acknowledge);
        let attending = async move {
            tokio::select! {
                biased;
                error = holder.keep() => return Err(error),
                fetched = fetcher.run(subscription) => fetched?,
            }
            holder.leave().await
        };
        let closing = async move {
            fetched.closed().await;
            sleep(CLOSING_WAIT).await;
        };
        let shared = Arc::clone(link);
        link.transport.spawn(Box::pin(async move {
            tokio::select! {
                biased;
                attended = attending => attended.unwrap_or_else(|error| shared.end(error)),
                () = closing => {}
            }
            end.send(()).ok();
        }));
        Ok(Self { parcels, committed, ended })
    }

    pub fn poll_parcel(&mut self, cx: &mut Context<'_>) -> Option<Parcel> {
        match self.parcels.poll_recv(cx) {
            Poll::Ready(parcel) => parcel,
            Poll::Pending => None,
        }
    }

    /// Lets the server forget the next `count` parcels.
    pub fn acknowledge(&self, count: usize) {
        // An acknowledgement that goes nowhere only brings the parcel again.
        self.committed.send(count).ok();
    }

    /// Sends the last acknowledgements, and gives up the name.
    pub async fn close(self) {
        drop((self.parcels, self.committed));
        self.ended.await.ok();
    }
}

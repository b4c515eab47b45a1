//! Fetches an agent's parcels once each and in order, and acknowledges them, whatever fails.
//!
//! JetStream repeats an unacknowledged message only after a wait, by when newer ones have passed
//! it. So after any interruption the subscription is replaced: a work queue keeps what was not
//! acknowledged, and a new subscription starts from the oldest. A receipt ends with its
//! subscription, since in a stream that was made anew it would stand for another's parcel.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, ready};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::sleep;

use super::error::Error;
use super::link::{Link, RETRY_PAUSE};
use super::transport::{Delivery, MOST_UNACKNOWLEDGED, Parcel, Receipt, Subscription};

pub(super) struct Fetcher {
    link: Arc<Link>,
    parcels: UnboundedSender<Parcel>,
    /// How many more of those the round has committed. It closes when the agent leaves.
    committed: UnboundedReceiver<usize>,
    /// The others, by their numbers in the stream, which are 0 if that stream is gone.
    uncommitted: VecDeque<(u64, Option<Receipt>)>,
    /// The number of the last parcel that was handed on, and the latest time of any.
    newest: (u64, u128),
    /// The number of the last committed parcel that must come again to be acknowledged, or 0.
    owed: u64,
}

enum News {
    Committed(usize),
    Delivered(Result<Delivery, Error>),
    Done,
}

impl Fetcher {
    pub fn new(
        link: Arc<Link>,
        parcels: UnboundedSender<Parcel>,
        committed: UnboundedReceiver<usize>,
    ) -> Self {
        Self { link, parcels, committed, uncommitted: VecDeque::new(), newest: (0, 0), owed: 0 }
    }

    /// Ends once the agent has left, and what it committed is acknowledged.
    pub async fn run(mut self, mut subscription: Box<dyn Subscription>) -> Result<(), Error> {
        while let Err(error) = self.serve(&mut *subscription).await {
            let stream = subscription.stream();
            drop(subscription);
            self.uncommitted.iter_mut().for_each(|(_, receipt)| *receipt = None);
            subscription = self.subscribe_after(error).await?;
            if subscription.stream() != stream {
                self.uncommitted.iter_mut().for_each(|(sequence, _)| *sequence = 0);
                (self.newest, self.owed) = ((0, 0), 0);
            }
        }
        Ok(())
    }

    async fn subscribe_after(&mut self, mut error: Error) -> Result<Box<dyn Subscription>, Error> {
        while let Error::Server { .. } = error {
            self.link.report(error);
            sleep(RETRY_PAUSE).await;
            self.link.held().await;
            match self.link.transport.subscribe().await {
                Ok(subscription) => return Ok(subscription),
                Err(next) => error = next,
            }
        }
        Err(error)
    }

    /// Hands parcels on for as long as none can be missing.
    async fn serve(&mut self, subscription: &mut dyn Subscription) -> Result<(), Error> {
        let mut deliveries = 0;
        loop {
            let mut receipts = Vec::new();
            match self.news(subscription).await {
                News::Committed(count) => {
                    for (sequence, receipt) in self.uncommitted.drain(..count) {
                        match receipt {
                            Some(receipt) => receipts.push(receipt),
                            None => self.owed = self.owed.max(sequence),
                        }
                    }
                }
                News::Delivered(delivery) => {
                    let Delivery { count, parcel, receipt } = delivery?;
                    deliveries += 1;
                    if count != deliveries {
                        return Err(Error::server("receive", "a delivery was lost"));
                    }
                    receipts.extend(self.take(parcel, receipt));
                }
                News::Done => return subscription.flush().await,
            }
            for receipt in receipts {
                subscription.acknowledge(receipt).await?;
            }
        }
    }

    async fn news(&mut self, subscription: &mut dyn Subscription) -> News {
        poll_fn(|cx| {
            ready!(self.link.poll_held(cx));
            match self.committed.poll_recv(cx) {
                Poll::Ready(Some(count)) => Poll::Ready(News::Committed(count)),
                Poll::Ready(None) if self.owed == 0 => Poll::Ready(News::Done),
                _ if self.uncommitted.len() > MOST_UNACKNOWLEDGED => Poll::Pending,
                _ => subscription.poll_delivery(cx).map(News::Delivered),
            }
        })
        .await
    }

    /// Hands on a parcel that is new. Gives the receipt back if the parcel is committed already.
    fn take(&mut self, parcel: Parcel, receipt: Receipt) -> Option<Receipt> {
        let Parcel { sequence, published, .. } = parcel;
        if sequence >= self.owed {
            self.owed = 0;
        }
        if sequence > self.newest.0 || published > self.newest.1 {
            self.newest = (sequence, published.max(self.newest.1));
            self.uncommitted.push_back((sequence, Some(receipt)));
            self.parcels.send(parcel).ok();
        } else if let Some(first) = self.uncommitted.iter_mut().rfind(|it| it.0 == sequence) {
            first.1 = Some(receipt);
        } else {
            return Some(receipt);
        }
        None
    }
}

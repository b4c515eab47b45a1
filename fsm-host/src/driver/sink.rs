//! The host's end of a driver.

use std::collections::VecDeque;

use tokio::sync::mpsc;

use crate::Report;
use crate::round::Storage;

type Callback<S> =
    Box<dyn FnMut(<S as Storage>::OutputId, Report<<S as Storage>::Protocol>) + Send>;

pub(super) enum Sink<S: Storage> {
    Callback(Callback<S>),
    /// With the reports that have yet to be sent.
    Channel(mpsc::Sender<Report<S::Protocol>>, VecDeque<Report<S::Protocol>>),
}

impl<S: Storage> Sink<S> {
    #[inline]
    pub fn hand_over(&mut self, id: S::OutputId, report: Report<S::Protocol>) {
        match self {
            Self::Callback(callback) => callback(id, report),
            Self::Channel(_, unsent) => unsent.push_back(report),
        }
    }

    /// Waits for room in the host's channel, and tells whether that is still open.
    pub async fn flush(&mut self) -> bool {
        let Self::Channel(channel, unsent) = self else { return true };
        while let Some(report) = unsent.pop_front() {
            if let Err(refused) = channel.send(report).await {
                unsent.push_front(refused.0);
                return false;
            }
        }
        true
    }

    /// The reports that a closed channel did not take.
    pub fn unsent(self) -> VecDeque<Report<S::Protocol>> {
        match self {
            Self::Callback(_) => VecDeque::new(),
            Self::Channel(_, unsent) => unsent,
        }
    }
}

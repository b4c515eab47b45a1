//! What the connection machine needs to know of a segment.

use std::fmt;
use std::time::Duration;

use fsm_runtime::Time;

/// The part of a TCP header that opens and closes connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub seq: u32,
    pub ack: Option<u32>,
    pub control: Option<Control>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Syn,
    Fin,
    Rst,
}

impl Segment {
    pub fn is_syn(&self) -> bool {
        self.control == Some(Control::Syn)
    }

    pub fn is_fin(&self) -> bool {
        self.control == Some(Control::Fin)
    }

    pub fn is_reset(&self) -> bool {
        self.control == Some(Control::Rst)
    }

    /// The sequence number after it. A SYN or a FIN uses up one.
    pub fn end(&self) -> u32 {
        self.seq.wrapping_add((self.is_syn() || self.is_fin()).into())
    }

    /// The reset that its sender will accept as an answer.
    pub fn reset(&self) -> Self {
        let ack = self.ack.is_none().then(|| self.end());
        Self { seq: self.ack.unwrap_or(0), ack, control: Some(Control::Rst) }
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(control) = self.control {
            write!(f, "{control:?} ")?;
        }
        write!(f, "seq={}", self.seq)?;
        self.ack.map_or(Ok(()), |ack| write!(f, " ack={ack}"))
    }
}

/// A segment that is sent again, at doubling intervals, until it is acknowledged.
#[derive(Clone, Copy, Debug)]
pub struct Retransmission {
    pub segment: Segment,
    pub due: Time,
    wait: Duration,
}

impl Retransmission {
    const FIRST_WAIT: Duration = Duration::from_secs(1);
    const LAST_WAIT: Duration = Duration::from_secs(64);

    pub fn new(segment: Segment, now: Time) -> Self {
        Self { segment, due: now + Self::FIRST_WAIT, wait: Self::FIRST_WAIT }
    }

    pub fn back_off(&mut self, now: Time) {
        self.wait *= 2;
        self.due = now + self.wait;
    }

    pub fn is_last(&self) -> bool {
        self.wait >= Self::LAST_WAIT
    }
}

//! All that the client asks of the world. A real host puts a socket and a codec behind it.

use std::fmt;
use std::time::Duration;

/// A packet for the broker.
#[derive(Clone, Copy)]
pub enum Packet<'a> {
    Connect { client_id: &'a str, keep_alive: Duration },
    Subscribe { id: u16, filter: &'a str },
    Publish { id: u16, topic: &'a str, payload: &'a [u8], duplicate: bool },
    PubAck { id: u16 },
    PingReq,
    Disconnect,
}

/// The buffer for outgoing packets has no room.
#[derive(Debug, PartialEq, Eq)]
pub struct LinkFull;

pub trait Link {
    /// Starts to connect. The host answers with the event `Opened` or `Lost`.
    fn open(&mut self);
    fn close(&mut self);
    fn send(&mut self, packet: Packet<'_>) -> Result<(), LinkFull>;
    /// Gives the application a message, which still lies in the buffer that it was read into.
    fn deliver(&mut self, topic: &str, payload: &[u8]);
}

/// A link that writes down what it is asked to do.
#[derive(Default)]
pub struct Transcript {
    pub lines: Vec<String>,
    pub is_full: bool,
}

impl Link for Transcript {
    fn open(&mut self) {
        self.lines.push("open".to_owned());
    }

    fn close(&mut self) {
        self.lines.push("close".to_owned());
    }

    fn send(&mut self, packet: Packet<'_>) -> Result<(), LinkFull> {
        if self.is_full {
            return Err(LinkFull);
        }
        self.lines.push(packet.to_string());
        Ok(())
    }

    fn deliver(&mut self, topic: &str, payload: &[u8]) {
        self.lines.push(format!("deliver {topic} {}", payload.escape_ascii()));
    }
}

impl fmt::Display for Packet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Connect { client_id, keep_alive } => {
                write!(f, "CONNECT {client_id} {keep_alive:?}")
            }
            Self::Subscribe { id, filter } => write!(f, "SUBSCRIBE #{id} {filter}"),
            Self::Publish { id, topic, payload, duplicate } => {
                let again = if duplicate { " again" } else { "" };
                write!(f, "PUBLISH #{id} {topic} {}{again}", payload.escape_ascii())
            }
            Self::PubAck { id } => write!(f, "PUBACK #{id}"),
            Self::PingReq => f.write_str("PINGREQ"),
            Self::Disconnect => f.write_str("DISCONNECT"),
        }
    }
}

impl fmt::Display for LinkFull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the link has no room for another packet")
    }
}

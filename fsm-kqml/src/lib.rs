//! Typed messages as KQML text, the language in which agents of other makes talk.
//!
//! A [`Message`] is an [`Envelope`](fsm_engine::Envelope) with a performative. Its content is any
//! serde type, normally a protocol's enum of messages. [`Codec`] carries messages over a byte
//! stream. A message that no machine may run, such as a `sorry` or an `untell`, is a [`Signal`].
//!
//! ```text
//! (tell :sender ann :receiver bob :reply-with 7 :deliver-to-fsm -1 :content (cfp :size 3))
//! ```

mod codec;
mod deserialize;
mod error;
mod frame;
mod labels;
mod limits;
mod message;
mod reader;
mod serialize;
mod signal;
mod value;
mod words;
mod writer;

pub use codec::Codec;
pub use error::{Error, ErrorKind};
pub use limits::{DEFAULT_MAX_BYTES, MAX_DEPTH};
pub use message::Message;
pub use signal::Signal;
pub use value::{Quote, Value};

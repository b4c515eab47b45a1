//! Typed messages as KQML text, the language in which agents of other makes talk.
//!
//! A [`Message`] is an [`Envelope`](fsm_engine::Envelope) with a performative. Its content is any serde
//! type, normally a protocol's enum of messages. [`Codec`] carries messages over a byte stream.
//!
//! ```text
//! (tell :sender ann :receiver bob :reply-with 7 :deliver-to-fsm -1 :content (cfp :size 3))
//! ```

mod codec;
mod deserialize;
mod error;
mod frame;
mod labels;
mod message;
mod reader;
mod serialize;
mod value;
mod writer;

pub use codec::Codec;
pub use error::{Error, ErrorKind};
pub use message::Message;
pub use value::{Quote, Value};

/// How deep lists and quotations may nest, counting the message itself.
pub const MAX_DEPTH: usize = 128;

/// The size of the largest message that a [`Codec`] takes by default, in bytes.
pub const DEFAULT_MAX_BYTES: usize = 1 << 20;

//! The bounds on a message.

/// How deep lists and quotations may nest, counting the message itself.
pub const MAX_DEPTH: usize = 128;

/// The size of the largest message that a [`Codec`](crate::Codec) takes by default, in bytes.
pub const DEFAULT_MAX_BYTES: usize = 1 << 20;

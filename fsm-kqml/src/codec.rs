//! Messages over a byte stream.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::bytes::{Buf, BytesMut};
use tokio_util::codec::{Decoder, Encoder};

use crate::error::Error;
use crate::frame::{Boundary, Scanner};
use crate::labels::Labels;
use crate::limits::{DEFAULT_MAX_BYTES, MAX_DEPTH};
use crate::message::Message;
use crate::reader::Reader;
use crate::words::is_space;

/// How many times the size limit a refused message may run on before the stream is given up.
const MOST_SKIPPED: usize = 16;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A [`tokio_util::codec`] for messages whose content is an `M`.
///
/// It reads `Result<Message<M>, Error>`: a bad message is an item like any other, and the stream
/// goes on after it. It writes each message with a newline after it.
///
/// A sender's `:reply-with` label that is not a number gets a machine number, and a reply to that
/// machine gets the label back. Use a new codec for each connection, and clones of it for the two
/// halves of one.
pub struct Codec<M> {
    max_bytes: usize,
    labels: Arc<Mutex<Labels>>,
    state: State,
    scanner: Scanner,
    printed: String,
    content: PhantomData<fn(M) -> M>,
}

#[derive(Clone, Copy)]
enum State {
    Between,
    Reading,
    /// In a message that has been refused. Its bytes are dropped as they come.
    Skipping,
    /// In a line that is no message and has been reported, of which this many bytes are dropped.
    SkippingLine(usize),
}

type Item<M> = Result<Message<M>, Error>;

impl<M> Codec<M> {
    /// A codec for messages of up to [`DEFAULT_MAX_BYTES`].
    pub fn new() -> Self {
        Self::with_max_bytes(DEFAULT_MAX_BYTES)
    }

    /// A codec that neither reads nor writes a message longer than `max_bytes`.
    pub fn with_max_bytes(max_bytes: usize) -> Self {
        Self {
            max_bytes,
            labels: Arc::default(),
            state: State::Between,
            scanner: Scanner::default(),
            printed: String::new(),
            content: PhantomData,
        }
    }

    fn labels(&self) -> MutexGuard<'_, Labels> {
        self.labels.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The text of `message`, with its newline.
    #[doc(hidden)]
    pub fn line(&mut self, mut message: Message<impl Serialize>) -> Result<&str, Error> {
        self.labels().restore(&mut message)?;
        self.printed.clear();
        message.write(&mut self.printed)?;
        if self.printed.len() > self.max_bytes {
            self.printed = String::new();
            return Err(Error::too_large(self.max_bytes));
        }
        self.printed.push('\n');
        Ok(&self.printed)
    }

    /// Drops what has come of something refused, and tells whether its end was there.
    fn skip(&mut self, buffer: &mut BytesMut) -> io::Result<bool> {
        let (dropped, ended, total) = if let State::SkippingLine(before) = self.state {
            let end = memchr::memchr(b'\n', buffer);
            let dropped = end.unwrap_or(buffer.len());
            self.state = State::SkippingLine(before + dropped);
            (dropped, end.is_some(), before + dropped)
        } else {
            let before = self.scanner.length;
            let ended = self.scanner.scan(buffer).is_some();
            (self.scanner.length - before, ended, self.scanner.least_length())
        };
        buffer.advance(dropped);
        if ended {
            self.state = State::Between;
        } else if total > self.max_bytes.saturating_mul(MOST_SKIPPED) {
            return Err(Error::syntax("a refused message has no end in sight").into());
        }
        Ok(ended)
    }

    /// Moves to the next message. What stands there instead is an error.
    fn start(&mut self, buffer: &mut BytesMut) -> Result<bool, Error> {
        loop {
            buffer.advance(buffer.iter().take_while(|&&byte| is_space(byte)).count());
            match buffer.starts_with(BYTE_ORDER_MARK) {
                true => buffer.advance(BYTE_ORDER_MARK.len()),
                false if BYTE_ORDER_MARK.starts_with(buffer) => return Ok(false),
                false => break,
            }
        }
        if buffer[0] == b'(' {
            (self.state, self.scanner) = (State::Reading, Scanner::default());
            return Ok(true);
        }
        let error = Error::syntax("a message starts with `(`").at(buffer, 0);
        match buffer[0] {
            b')' => buffer.advance(1),
            _ => self.state = State::SkippingLine(0),
        }
        Err(error)
    }
}

impl<M: DeserializeOwned> Codec<M> {
    /// Reads a stream that is all there. Sound messages are not first scanned for their ends.
    #[doc(hidden)]
    pub fn read_all(mut self, bytes: &[u8]) -> impl Iterator<Item = Item<M>> {
        let mut text = simdutf8::basic::from_utf8(bytes).unwrap_or_default();
        // What is left from the first fault on.
        let mut faulty = text.is_empty().then(|| BytesMut::from(bytes));
        std::iter::from_fn(move || {
            if faulty.is_none() {
                let mut reader = Reader::new(text);
                reader.peek()?;
                let length = reader.rest().len();
                let item = Message::read(&mut reader, false);
                let is_sound = item.as_ref().err().is_none_or(|error| error.signal().is_some());
                if is_sound && length - reader.rest().len() <= self.max_bytes {
                    text = reader.rest();
                    return Some(item.and_then(|message| self.numbered(message)));
                }
            }
            // Decoding gives up only on the rest of a message that it has reported.
            self.decode_eof(faulty.get_or_insert_with(|| text.into())).ok()?
        })
    }

    fn numbered(&self, mut message: Message<M>) -> Item<M> {
        self.labels().number(&mut message).map(|()| message)
    }

    fn read(&mut self, buffer: &mut BytesMut) -> Option<Item<M>> {
        let boundary = self.scanner.scan(&buffer[self.scanner.length..]);
        let text = &buffer[..self.scanner.length];
        let item = match boundary {
            _ if self.scanner.deepest > MAX_DEPTH => Err(Error::too_deep().at(text, 0)),
            _ if self.scanner.least_length() > self.max_bytes => {
                Err(Error::too_large(self.max_bytes).at(text, 0))
            }
            None => return None,
            Some(Boundary::Abandoned) => Err(unclosed(text)),
            Some(Boundary::Closed) => Message::from_bytes(text).and_then(|it| self.numbered(it)),
        };
        buffer.advance(self.scanner.length);
        self.state = if boundary.is_some() { State::Between } else { State::Skipping };
        Some(item)
    }
}

fn unclosed(text: &[u8]) -> Error {
    Error::syntax("the message has no closing `)`").at(text, 0)
}

impl<M: DeserializeOwned> Decoder for Codec<M> {
    type Item = Item<M>;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Item<M>>> {
        loop {
            let moved_on = match self.state {
                State::Reading => return Ok(self.read(buffer)),
                State::Skipping | State::SkippingLine(_) => self.skip(buffer)?,
                State::Between => match self.start(buffer) {
                    Ok(started) => started,
                    Err(error) => return Ok(Some(Err(error))),
                },
            };
            if !moved_on {
                return Ok(None);
            }
        }
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Item<M>>> {
        match self.decode(buffer)? {
            None if !buffer.is_empty() => {
                self.state = State::Between;
                Ok(Some(Err(unclosed(&buffer.split()))))
            }
            item => Ok(item),
        }
    }
}

impl<M: Serialize> Encoder<Message<M>> for Codec<M> {
    type Error = io::Error;

    /// A message that is refused leaves nothing in the stream, which can still be used.
    fn encode(&mut self, message: Message<M>, buffer: &mut BytesMut) -> io::Result<()> {
        buffer.extend_from_slice(self.line(message)?.as_bytes());
        Ok(())
    }
}

impl<M> Default for Codec<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> Clone for Codec<M> {
    /// A codec for the other half of the same connection.
    fn clone(&self) -> Self {
        Self { labels: Arc::clone(&self.labels), ..Self::with_max_bytes(self.max_bytes) }
    }
}

impl<M> fmt::Debug for Codec<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Codec").field("max_bytes", &self.max_bytes).finish_non_exhaustive()
    }
}

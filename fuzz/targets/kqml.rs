//! A stream decodes alike however it is cut up, and what decodes survives a round trip.

#![no_main]

use fsm_runtime::kqml::{Codec, Message};
use serde::{Deserialize, Serialize};
use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Body {
    Bid { price: u32, tags: Vec<String>, note: Option<(i8, f32)> },
    Quit,
}

fn decode(bytes: &[u8], piece: usize) -> Vec<String> {
    let (mut codec, mut buffer, mut texts) = (Codec::<Body>::new(), BytesMut::new(), Vec::new());
    for piece in bytes.chunks(piece) {
        buffer.extend_from_slice(piece);
        // A message that claims to be many times the size limit ends the stream.
        while let Some(item) = codec.decode(&mut buffer).transpose() {
            let Ok(item) = item else { return texts };
            texts.extend(item.map(|message| message.to_text().expect("what was read prints")));
        }
    }
    texts
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let texts = decode(bytes, usize::MAX);
    assert_eq!(decode(bytes, 3), texts);
    for text in texts {
        let again: Message<Body> = text.parse().expect("what was printed parses");
        assert_eq!(again.to_text().expect("what was read prints"), text);
    }
});

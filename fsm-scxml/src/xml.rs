//! From bytes to a tree of XML, within limits.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use roxmltree::{Document, Error, ParsingOptions};

use crate::note::{Notes, Offset};

pub(crate) const SCXML: &str = "http://www.w3.org/2005/07/scxml";

/// The longest document that is read.
pub const MAX_BYTES: usize = 16 << 20;
/// A script's states nest 128 deep, and some levels go to the brackets of its rules.
const MAX_DEPTH: usize = 100;
const MAX_ATTRIBUTES: u32 = 256;
const MAX_NAMESPACES: u32 = 100_000;

/// A byte-order mark decides the encoding, or else the XML declaration.
pub(crate) fn decode<'a>(bytes: &'a [u8], notes: &mut Notes) -> Cow<'a, str> {
    if bytes.len() > MAX_BYTES {
        notes.error(0, format!("a document may be at most {} MiB long", MAX_BYTES >> 20));
        return Cow::default();
    }
    let declared = declared_encoding(bytes).map_or(UTF_8, |label| {
        Encoding::for_label_no_replacement(label.as_bytes()).unwrap_or_else(|| {
            notes.error(0, format!("the encoding `{label}` is unknown; save the file as UTF-8"));
            UTF_8
        })
    });
    // A declaration that could be read byte by byte is not in UTF-16, whatever it says.
    let (text, used, is_damaged) = declared.output_encoding().decode(bytes);
    if is_damaged {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        notes.error(at, format!("this is not {} text; save the file as UTF-8", used.name()));
    } else if let Some(at) = text.find('\0') {
        notes.error(at, "this is not text, or is UTF-16 without a byte-order mark");
    }
    text
}

fn declared_encoding(bytes: &[u8]) -> Option<&str> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    str::from_utf8(declaration).ok()?.split_once("encoding")?.1.split(['"', '\'']).nth(1)
}

pub(crate) fn parse<'a>(text: &'a str, notes: &mut Notes) -> Option<Document<'a>> {
    let parse = |allow_dtd| {
        let options = ParsingOptions {
            allow_dtd,
            attributes_limit: MAX_ATTRIBUTES,
            namespaces_limit: MAX_NAMESPACES,
            ..ParsingOptions::default()
        };
        Document::parse_with_options(text, options)
    };
    let mut parsed = parse(false);
    if matches!(parsed, Err(Error::DtdDetected)) {
        // Entities can multiply a document's size, and the parser ignores default attributes.
        if let Some(at) = ["<!ENTITY", "<!ATTLIST"].iter().filter_map(|it| text.find(it)).min() {
            notes.error(at, "a DOCTYPE may declare no entities or attributes; write them out");
            return None;
        }
        parsed = parse(true);
    }
    let document = parsed.map_err(|error| report(&error, text, notes)).ok()?;
    if let Some(at) = too_deep(&document) {
        notes.error(at, format!("elements nest more than {MAX_DEPTH} deep here"));
        return None;
    }
    Some(document)
}

fn report(error: &Error, text: &str, notes: &mut Notes) {
    let position = error.pos();
    let at = match error {
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => text.trim_end().len(),
        _ => {
            let lines = text.split_inclusive('\n').take(position.row as usize - 1);
            let start: usize = lines.map(str::len).sum();
            let before = text[start..].chars().take(position.col as usize - 1);
            start + before.map(char::len_utf8).sum::<usize>()
        }
    };
    let message = match error {
        Error::AttributesLimitReached => {
            format!("an element may have at most {MAX_ATTRIBUTES} attributes")
        }
        Error::NodesLimitReached => format!("elements nest more than {MAX_DEPTH} deep"),
        Error::NamespacesLimitReached => "the document declares too many namespaces".to_owned(),
        _ => format!("this is not XML: {error}").replace(&format!(" at {position}"), ""),
    };
    notes.error(at, message);
}

fn too_deep(document: &Document<'_>) -> Option<Offset> {
    let mut open: Vec<Offset> = Vec::new();
    document.descendants().filter(|node| node.is_element()).find_map(|element| {
        let range = element.range();
        while open.pop_if(|end| *end <= range.start).is_some() {}
        open.push(range.end);
        (open.len() > MAX_DEPTH).then_some(range.start)
    })
}

//! Writing answers as text or as JSON. A store holds text from outside, which must not be able to
//! forge a line or drive a terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, BufWriter, StdoutLock, Write};
use std::ops::ControlFlow;

use serde::Serialize;

use crate::output::{Failure, delivered, report};

/// Something that `fsmc store` prints.
pub trait Answer: Serialize {
    /// Its text for a person.
    fn write(&self, lines: &mut Lines);
}

/// Text in which only the printer ends a line or a column.
#[derive(Default)]
pub struct Lines(String);

impl Lines {
    pub fn line(&mut self, text: impl Display) {
        self.columns(&[&text]);
    }

    pub fn columns(&mut self, columns: &[&dyn Display]) {
        let columns: Vec<_> = columns.iter().map(|it| printable(&it.to_string())).collect();
        self.0 += &columns.join("\t");
        self.0.push('\n');
    }
}

/// Whether a terminal would act on it, or reorder the text around it.
fn is_active(it: char) -> bool {
    it.is_control()
        || matches!(it, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn printable(text: &str) -> String {
    escaped(text, |it, to| to.extend(it.escape_default()))
}

fn escaped(text: &str, escape: impl Fn(char, &mut String)) -> String {
    let mut to = String::with_capacity(text.len());
    text.chars().for_each(|it| if is_active(it) { escape(it, &mut to) } else { to.push(it) });
    to
}

/// Something for the user that is no part of the answer.
pub fn note(text: impl Display) {
    report(format_args!("note: {}\n", printable(&text.to_string())));
}

pub struct Printer {
    to: BufWriter<StdoutLock<'static>>,
    is_json: bool,
    items: usize,
    /// The first failure, after which nothing more is written.
    written: io::Result<()>,
}

impl Printer {
    pub fn new(is_json: bool) -> Self {
        Self { to: BufWriter::new(io::stdout().lock()), is_json, items: 0, written: Ok(()) }
    }

    pub fn one(mut self, answer: &impl Answer) -> Result<(), Failure> {
        self.answer(answer, serde_json::to_string_pretty);
        self.end("\n")
    }

    pub fn all(mut self, answers: &[impl Answer]) -> Result<(), Failure> {
        _ = answers.iter().try_for_each(|answer| self.item(answer));
        self.end_list().map(drop)
    }

    /// Prints the next of a list, and tells whether anyone still reads. In JSON it has one line.
    pub fn item(&mut self, answer: &impl Answer) -> ControlFlow<()> {
        if self.is_json {
            self.write(if self.items == 0 { "[\n" } else { ",\n" });
        }
        self.items += 1;
        self.answer(answer, serde_json::to_string);
        if self.written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    /// Gives the number of items.
    pub fn end_list(self) -> Result<usize, Failure> {
        let items = self.items;
        self.end(if items == 0 { "[]\n" } else { "\n]\n" }).map(|()| items)
    }

    fn answer<A: Answer>(&mut self, answer: &A, to_json: fn(&A) -> serde_json::Result<String>) {
        if !self.is_json {
            let mut lines = Lines::default();
            answer.write(&mut lines);
            return self.write(&lines.0);
        }
        // Within a string JSON has escaped the line breaks, but not all else that is active.
        let escape = |it: char, to: &mut String| match it {
            '\n' => to.push(it),
            _ => _ = write!(to, "\\u{:04x}", u32::from(it)),
        };
        match to_json(answer) {
            Ok(json) => self.write(&escaped(&json, escape)),
            Err(error) => self.written = Err(error.into()),
        }
    }

    fn write(&mut self, text: &str) {
        if self.written.is_ok() {
            self.written = self.to.write_all(text.as_bytes());
        }
    }

    fn end(mut self, json: &str) -> Result<(), Failure> {
        self.write(if self.is_json { json } else { "" });
        delivered(self.written.and_then(|()| self.to.flush()))
    }
}

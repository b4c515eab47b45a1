//! Mermaid sequence diagrams of a conversation.

use std::collections::HashMap;
use std::fmt::{self, Display, Write};

/// The default of Mermaid's setting `maxTextSize`, which a diagram cannot change.
const MOST_CHARACTERS: usize = 50_000;

/// Who said what to whom, in order. `Display` writes it as a Mermaid `sequenceDiagram`, in which
/// every name and label stays text. One that is too long for Mermaid begins with a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SequenceDiagram {
    participants: Vec<String>,
    positions: HashMap<String, usize>,
    rows: Vec<(Row, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Row {
    Message(usize, usize),
    Lost(usize, usize),
    Note(usize),
}

impl SequenceDiagram {
    /// An empty diagram.
    pub(crate) fn new() -> Self {
        Self { participants: Vec::new(), positions: HashMap::new(), rows: Vec::new() }
    }

    /// Adds a column, unless it is there. Rows add the columns that they name, too.
    pub(crate) fn participant(&mut self, name: impl Display) {
        self.column(name);
    }

    /// Adds an arrow for a message that arrived.
    pub(crate) fn message(&mut self, from: impl Display, to: impl Display, label: impl Display) {
        let row = Row::Message(self.column(from), self.column(to));
        self.rows.push((row, label.to_string()));
    }

    /// Adds a crossed arrow for a message that was lost, or that nobody took.
    pub(crate) fn lost(&mut self, from: impl Display, to: impl Display, label: impl Display) {
        let row = Row::Lost(self.column(from), self.column(to));
        self.rows.push((row, label.to_string()));
    }

    /// Adds a note over a column.
    pub(crate) fn note(&mut self, over: impl Display, text: impl Display) {
        let row = Row::Note(self.column(over));
        self.rows.push((row, text.to_string()));
    }

    fn column(&mut self, name: impl Display) -> usize {
        *self.positions.entry(name.to_string()).or_insert_with_key(|name| {
            self.participants.push(name.clone());
            self.participants.len() - 1
        })
    }
}

impl Display for SequenceDiagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text)?;
        let length = text.encode_utf16().count();
        if length > MOST_CHARACTERS {
            writeln!(f, "%% Warning: Mermaid draws this only if `maxTextSize` is over {length}")?;
        }
        f.write_str(&text)
    }
}

impl SequenceDiagram {
    fn write(&self, f: &mut String) -> fmt::Result {
        writeln!(f, "sequenceDiagram")?;
        for (column, name) in self.participants.iter().enumerate() {
            writeln!(f, "    participant p{column} as {}", Text(name))?;
        }
        self.rows.iter().try_for_each(|(row, text)| match row {
            Row::Message(from, to) => writeln!(f, "    p{from}->>p{to}: {}", Text(text)),
            Row::Lost(from, to) => writeln!(f, "    p{from}--xp{to}: {}", Text(text)),
            Row::Note(over) => writeln!(f, "    Note over p{over}: {}", Text(text)),
        })
    }
}

/// Text in which whatever Mermaid could take for syntax, HTML or maths is an entity code.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.trim().is_empty() {
            return f.write_str("#32;");
        }
        // A colon is syntax after a leading `wrap` or `nowrap`, and after `style` or `classDef`.
        let is_colon_safe = !["wrap", "style", "classDef"].iter().any(|it| self.0.contains(it));
        self.0.chars().try_for_each(|c| match c {
            ':' if is_colon_safe => f.write_char(c),
            ' ' | '_' | '-' | '.' | ',' | '(' | ')' | '{' | '}' | '/' | '?' | '!' | '=' | '\'' => {
                f.write_char(c)
            }
            _ if c.is_alphanumeric() => f.write_char(c),
            _ if c.is_control() => f.write_char(' '),
            _ => write!(f, "#{};", u32::from(c)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_labels_stay_text() {
        let mut diagram = SequenceDiagram::new();
        diagram.message("end\nloop", "", "wrap: <b>#1; %%{init}%% $$x$$");
        let expected = [
            "sequenceDiagram",
            "    participant p0 as end loop",
            "    participant p1 as #32;",
            "    p0->>p1: wrap#58; #60;b#62;#35;1#59; #37;#37;{init}#37;#37; #36;#36;x#36;#36;",
        ];
        assert_eq!(diagram.to_string().lines().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn one_that_mermaid_would_refuse_says_so() {
        let mut diagram = SequenceDiagram::new();
        diagram.note("a", "x".repeat(MOST_CHARACTERS));
        assert!(diagram.to_string().starts_with("%% Warning: "));
    }
}

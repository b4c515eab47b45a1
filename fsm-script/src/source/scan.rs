//! Questions about the Rust in a script that its tokens can answer without parsing it.

use super::{Kind, Place, Source, Token, composed};

impl Source {
    /// The tokens of `place` that seem to read a local variable called `name`.
    pub fn uses<'a>(&'a self, place: Place, name: &'a str) -> impl Iterator<Item = usize> + 'a {
        place.indices().filter(move |&index| self.is_use(index, name))
    }

    /// The first of [`uses`](Self::uses) in any of these places.
    pub fn first_use(&self, places: &[Place], name: &str) -> Option<usize> {
        // The hottest loop of the compiler, which iterators would slow down when unoptimised.
        for place in places {
            let mut index = place.start;
            while index < place.end {
                if self.is_use(index, name) {
                    return Some(index);
                }
                index += 1;
            }
        }
        None
    }

    fn is_use(&self, index: usize, name: &str) -> bool {
        let Token { kind, text, .. } = &self.tokens[index];
        match kind {
            _ if text.len() < name.len() => false,
            Kind::Ident => self.unraw(index) == name && self.is_local(index),
            Kind::Literal => captures(text, name),
            _ => false,
        }
    }

    /// Whether the identifier at `index` is neither a field nor a part of a path.
    fn is_local(&self, index: usize) -> bool {
        let before = |distance| self.word(index.wrapping_sub(distance));
        let is_member = before(1) == "." && before(2) != ".";
        let is_in_path = before(1) == ":" && before(2) == ":";
        !is_member && !is_in_path && self.word(index + 1) != ":"
    }

    /// Whether `place` has this identifier anywhere.
    pub fn contains(&self, place: Place, word: &str) -> bool {
        place.indices().any(|index| self.word(index) == word)
    }

    /// The `&` with no lifetime, and the `'` of each `'_`, in a type.
    pub fn elided_lifetimes(&self, ty: Place) -> Vec<usize> {
        let mut found = Vec::new();
        let mut index = ty.start;
        while index < ty.end {
            let before = |distance| self.word(index.wrapping_sub(distance));
            let follows_name = index > ty.start && self[index - 1].kind == Kind::Ident;
            // Function types have their own rules of elision.
            if self.word(index) == "(" && follows_name && before(1) != "mut" && before(2) != "'" {
                index = self.after(index);
                continue;
            }
            let is_returned = index > ty.start && before(1) == ">" && before(2) == "-";
            match (self.word(index), self.word(index + 1)) {
                ("'", "_") => found.push(index),
                ("&", next) if next != "'" && !is_returned => found.push(index),
                _ => {}
            }
            index += 1;
        }
        found
    }

    /// `place` on one line, spaced as people write it, and cut short after about `limit` bytes.
    pub fn excerpt(&self, place: Place, limit: usize) -> String {
        self.spaced(place, limit, 0)
    }

    /// An excerpt of the inside of a block, where `-` joins no names.
    pub fn excerpt_rust(&self, place: Place, limit: usize) -> String {
        self.spaced(place, limit, 1)
    }

    fn spaced(&self, place: Place, limit: usize, mut braces: usize) -> String {
        let mut text = String::new();
        for index in place.indices().filter(|&index| self[index].kind != Kind::Doc) {
            if text.len() > limit {
                text.push_str(" ...");
                break;
            }
            if index > place.start && self.has_space_before(index, place, braces > 0) {
                text.push(' ');
            }
            let word = self.word(index);
            match word {
                "{" => braces += 1,
                "}" => braces = braces.saturating_sub(1),
                _ => {}
            }
            if let Kind::Literal = self[index].kind {
                text += &composed(word).replace(char::is_control, " ");
            } else {
                text += word;
            }
        }
        text
    }

    fn has_space_before(&self, index: usize, place: Place, in_rust: bool) -> bool {
        let (word, previous) = (self.word(index), self.word(index - 1));
        let ends_operand = |index: usize| {
            let is_operator =
                matches!(self.word(index), "AND" | "OR" | "NOT" | "if" | "match" | "in");
            place.indices().contains(&index)
                && matches!(self[index].kind, Kind::Ident | Kind::Literal | Kind::Close)
                && !is_operator
        };
        let follows_operand = ends_operand(index.wrapping_sub(2));
        let is_joint = |index: usize| self[index].kind == Kind::Punct { joint: true };
        let is_second_mark = index >= place.start + 2 && is_joint(index - 2);
        let is_tight = match (previous, word) {
            ("(" | "[" | "." | "'", _)
            | (_, ")" | "]" | "," | ";" | "." | "?" | ":")
            | ("{", "}") => true,
            (":", _) => is_second_mark,
            ("!", "(" | "[") => true,
            (_, "(" | "[") if ends_operand(index - 1) => true,
            (_, "!") if ends_operand(index - 1) => !is_joint(index),
            (_, "-") if is_joint(index) && self.word(index + 1) == ">" => false,
            ("-", _) | (_, "-") if !in_rust => previous != "-" || word == ">" || follows_operand,
            ("&", _) if is_second_mark => false,
            ("*" | "&" | "!" | "-", _) if !follows_operand => true,
            _ => is_joint(index - 1),
        };
        !is_tight
    }
}

/// Whether a literal is a format string that captures `name`.
fn captures(literal: &str, name: &str) -> bool {
    literal.match_indices(name).any(|(at, _)| {
        let (before, after) = (&literal[..at], &literal[at + name.len()..]);
        let braces = before.len() - before.trim_end_matches('{').len();
        (braces % 2 == 1 && after.starts_with(['}', ':']))
            || (before.ends_with([':', '.', '<', '>', '^']) && after.starts_with('$'))
    })
}

//! Lines of a script, each of which remembers what in the document it stands for.

use crate::note::Offset;

pub(super) const WIDTH: usize = 100;
pub(super) const INDENT: &str = "    ";

#[derive(Default)]
pub(crate) struct Page {
    pub text: String,
    /// From each position in the text on, the place in the document.
    origins: Vec<(usize, Offset)>,
}

impl Page {
    pub fn origin(&self, position: usize) -> Offset {
        let before = self.origins.partition_point(|&(start, _)| start <= position);
        self.origins[..before].last().map_or(0, |&(_, at)| at)
    }

    /// What follows stands for this place.
    pub(super) fn at(&mut self, at: Offset) -> &mut Self {
        self.origins.push((self.text.len(), at));
        self
    }

    pub(super) fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Each line of `text` is indented.
    pub(super) fn line(&mut self, depth: usize, text: &str) {
        for line in text.split('\n') {
            self.push((INDENT.repeat(depth) + line).trim_end());
            self.push("\n");
        }
    }

    pub(super) fn heading(&mut self, name: &str) {
        self.line(0, &format!("\n{name}:"));
    }

    /// Plain comments, since rustdoc would run any code in the other kind.
    pub(super) fn comments(&mut self, depth: usize, lines: &[String]) {
        lines.iter().for_each(|line| self.line(depth, &format!("// {line}")));
    }

    /// `<a b c>` after the `head`, on one line if that fits.
    pub(super) fn list(&mut self, depth: usize, head: &str, words: &[String]) {
        let line = format!("{head}<{}>", words.join(" "));
        if fits(depth, &line) {
            return self.line(depth, &line);
        }
        self.line(depth, &format!("{head}<"));
        words.iter().for_each(|word| self.line(depth + 1, word));
        self.line(depth, ">");
    }
}

pub(super) fn width(text: &str) -> usize {
    text.chars().count()
}

pub(super) fn fits(depth: usize, text: &str) -> bool {
    !text.contains('\n') && depth * INDENT.len() + width(text) <= WIDTH
}

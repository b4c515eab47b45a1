//! Reading attributes and doc comments.

use super::{Kind, Place, Source};

impl Source {
    /// Each attribute or doc comment of a run of them.
    pub fn each_attribute(&self, run: Place) -> impl Iterator<Item = Place> + '_ {
        let mut start = run.start;
        let lasts = self.outermost(run).filter(|&index| !matches!(self.word(index), "#" | "!"));
        lasts.map(move |last| {
            let end = self.after(last);
            Place { start: std::mem::replace(&mut start, end), end }
        })
    }

    /// Those that are more than a doc comment.
    pub fn directives(&self, run: Place) -> impl Iterator<Item = Place> + '_ {
        self.each_attribute(run).filter(|&attribute| {
            let name = self.attribute_name(attribute).start;
            self[attribute.start].kind != Kind::Doc
                && (self.word(name), self.word(name + 1)) != ("doc", "=")
        })
    }

    /// Those of a run that have one of these names.
    pub fn attributes_named<'a>(
        &'a self,
        run: Place,
        names: &'a [&str],
    ) -> impl Iterator<Item = Place> + 'a {
        self.directives(run).filter(|&it| names.contains(&self.word(self.attribute_name(it).start)))
    }

    /// The first word in its brackets.
    pub fn attribute_name(&self, attribute: Place) -> Place {
        Place::token(attribute.start + 2 + usize::from(self.word(attribute.start + 1) == "!"))
    }

    /// What stands between the commas of an attribute such as `#[serde(default, alias = "a")]`.
    pub fn attribute_options(&self, attribute: Place) -> Vec<Place> {
        let open = self.attribute_name(attribute).end;
        if self.word(open) != "(" {
            return Vec::new();
        }
        let list = Place { start: open, end: self.after(open) }.inside();
        let tokens: Vec<_> = self.outermost(list).collect();
        let options = tokens.split(|&it| self.word(it) == ",");
        options
            .filter_map(|it| Some(Place { start: *it.first()?, end: self.after(*it.last()?) }))
            .collect()
    }

    /// The name under which serde saves what is `written` so, and has these attributes.
    pub fn saved_name(&self, run: Place, written: &str) -> String {
        let options =
            self.attributes_named(run, &["serde"]).flat_map(|it| self.attribute_options(it));
        let mut words =
            options.filter(|it| self.word(it.start) == "rename").flat_map(Place::indices);
        let given = words.find(|&it| {
            matches!(self.word(it), "rename" | "serialize") && self.word(it + 1) == "="
        });
        given.and_then(|it| self.string(it + 2)).unwrap_or_else(|| written.to_owned())
    }

    /// Of two runs for one thing, the one to keep: an attribute counts for more than a comment.
    pub fn weightier(&self, preferred: Place, other: Place) -> Place {
        let weight = |run: Place| (self.directives(run).next().is_some(), !run.is_empty());
        if weight(other) > weight(preferred) { other } else { preferred }
    }
}

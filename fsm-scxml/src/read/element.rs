//! An element, and what SCXML allows in it.

use roxmltree::{Document, Node};

use crate::chart::Foreign;
use crate::names;
use crate::note::{Notes, Offset};
use crate::xml::SCXML;

const XINCLUDE: &str = "http://www.w3.org/2001/XInclude";
/// What editors put among the actions, though it is none.
const LAYOUT: [&str; 2] = ["editorinfo", "metadata"];

const ACTIONS: &str = "raise if foreach log assign script send cancel";

/// For each element: its attributes, its children, and whether it holds actions besides.
const SCHEMA: [(&str, &str, &str, bool); 20] = [
    (
        "scxml",
        "initial name version datamodel binding",
        "state parallel final datamodel script",
        false,
    ),
    (
        "state",
        "id initial",
        "onentry onexit transition initial state parallel final history datamodel invoke",
        false,
    ),
    ("parallel", "id", "onentry onexit transition state parallel history datamodel invoke", false),
    ("final", "id", "onentry onexit donedata", false),
    ("initial", "id", "transition", false),
    ("history", "id type", "transition", false),
    ("transition", "event cond target type", "", true),
    ("onentry", "", "", true),
    ("onexit", "", "", true),
    ("raise", "event", "", false),
    ("if", "cond", "elseif else", true),
    ("elseif", "cond", "", false),
    ("else", "", "", false),
    ("foreach", "array item index", "", true),
    ("log", "label expr", "", false),
    ("script", "src", "", false),
    ("cancel", "sendid sendidexpr", "", false),
    ("datamodel", "", "data", false),
    ("data", "id src expr", "", false),
    (
        "send",
        "event eventexpr target targetexpr type typeexpr id idlocation delay delayexpr namelist",
        "param content",
        false,
    ),
];

#[derive(Clone, Copy)]
pub(super) struct Element<'a>(Node<'a, 'a>);

impl<'a> Element<'a> {
    pub fn root(document: &'a Document<'a>) -> Self {
        Self(document.root_element())
    }

    /// `None` if it is not SCXML's. Many documents declare no namespace at all.
    pub fn name(self) -> Option<&'a str> {
        let tag = self.0.tag_name();
        tag.namespace().is_none_or(|it| it == SCXML || it.is_empty()).then(|| tag.name())
    }

    pub fn local_name(self) -> &'a str {
        self.0.tag_name().name()
    }

    pub fn at(self) -> Offset {
        self.0.range().start
    }

    fn attribute(self, name: &str) -> Option<roxmltree::Attribute<'a, 'a>> {
        self.0.attributes().find(|it| it.namespace().is_none() && it.name() == name)
    }

    pub fn at_attribute(self, name: &str) -> Offset {
        self.attribute(name).map_or(self.at(), |it| it.range().start)
    }

    /// Editors write an attribute that is not set as an empty one.
    pub fn value(self, name: &str) -> Option<&'a str> {
        self.attribute(name).map(|it| it.value().trim()).filter(|it| !it.is_empty())
    }

    pub fn required(self, name: &str, notes: &mut Notes) -> &'a str {
        self.value(name).unwrap_or_else(|| {
            notes.error(self.at(), format!("`<{}>` needs `{name}`", self.local_name()));
            ""
        })
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let elements = self.0.children().filter(Node::is_element).map(Self);
        elements.filter(|it| it.name().is_some() || !LAYOUT.contains(&it.local_name()))
    }

    pub fn text(self) -> String {
        self.0.children().filter(Node::is_text).filter_map(|it| it.text()).collect()
    }

    /// The XML itself.
    pub fn source(self) -> &'a str {
        &self.0.document().input_text()[self.0.range()]
    }

    pub fn as_foreign(self, name: String) -> Foreign {
        Foreign { name, original: self.source().to_owned(), at: self.at() }
    }

    pub fn may_hold(self, child: Self) -> bool {
        let schema = SCHEMA.iter().find(|it| Some(it.0) == self.name());
        schema.zip(child.name()).is_some_and(|(&(_, _, children, has_actions), name)| {
            lists(children, name) || (has_actions && lists(ACTIONS, name))
        })
    }

    /// Reports what it has and SCXML does not know, which is most likely a slip.
    pub fn check(self, notes: &mut Notes) {
        let Some(&(name, attributes, ..)) = SCHEMA.iter().find(|it| Some(it.0) == self.name())
        else {
            return;
        };
        for attribute in self.0.attributes().filter(|it| it.namespace().is_none()) {
            if !lists(attributes, attribute.name()) {
                let message =
                    format!("`<{name}>` has no attribute `{}`; it is ignored", attribute.name());
                notes.warn(attribute.range().start, message);
            }
        }
        for child in self.children().filter(|&it| name != "data" && !self.may_hold(it)) {
            if let Some(inner) = child.name() {
                notes.error(child.at(), format!("`<{inner}>` cannot stand in `<{name}>`"));
            } else if child.0.tag_name().namespace() == Some(XINCLUDE) {
                notes.error(child.at(), "no other file is read; `xmllint --xinclude` joins them");
            }
        }
    }

    /// The lines of the comments about it: those before it, one after it on the same line, and
    /// those inside it that belong to no child.
    pub fn comments(self) -> Vec<String> {
        let is_other = |node: &Node<'_, '_>| !node.is_element();
        let before = self.0.prev_siblings().skip(1).take_while(is_other);
        let mut nodes: Vec<_> = before.filter(|&it| !is_trailing(it)).collect();
        nodes.reverse();
        nodes.extend(self.0.next_siblings().skip(1).take(2).find(|&it| is_trailing(it)));
        let last = self.0.children().rev().take_while(is_other).filter(|&it| !is_trailing(it));
        nodes.extend(Vec::from_iter(last).into_iter().rev());
        comment_lines(nodes.into_iter())
    }

    /// Likewise, with those of all that it holds.
    pub fn all_comments(self) -> Vec<String> {
        let mut lines = self.comments();
        lines.extend(self.children().flat_map(Self::all_comments));
        lines
    }
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

/// Whether this is a comment that ends the line of an element.
fn is_trailing(node: Node<'_, '_>) -> bool {
    let is_space = |it: &Node<'_, '_>| it.is_text() && !it.text().unwrap_or("").contains('\n');
    let before = node.prev_siblings().skip(1).find(|it| !is_space(it));
    node.is_comment() && before.is_some_and(|it| it.is_element())
}

fn comment_lines<'a>(nodes: impl Iterator<Item = Node<'a, 'a>>) -> Vec<String> {
    nodes.filter(Node::is_comment).filter_map(|it| it.text()).flat_map(names::lines).collect()
}

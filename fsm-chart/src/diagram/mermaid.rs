//! Writing Mermaid.

use std::fmt::{self, Display, Formatter, Write};

use super::{Diagram, Edge, FRAME_LINE, LOSING, NodeId, Role, Shape, TIMER, Visit, printable};

const DOT: &str = "((\" \")):::start";

/// The defaults of Mermaid's settings `maxTextSize` and `maxEdges`, which a diagram cannot change.
const MOST_CHARACTERS: usize = 50_000;
const MOST_ARROWS: usize = 500;

struct Mermaid<'a>(&'a Diagram);

impl Diagram {
    /// The diagram as a Mermaid flowchart. (Mermaid's state diagrams cannot style an edge.)
    ///
    /// Any [warning](Self::mermaid_warning) stands in a comment on its first line.
    pub fn to_mermaid(&self) -> String {
        let text = Mermaid(self).to_string();
        match self.excess(&text) {
            Some(warning) => format!("%% Warning: {warning}\n{text}"),
            None => text,
        }
    }

    /// Why Mermaid, with its default settings, would refuse to draw this.
    pub fn mermaid_warning(&self) -> Option<String> {
        self.excess(&Mermaid(self).to_string())
    }

    fn excess(&self, text: &str) -> Option<String> {
        let arrows = self.edges.len() + self.entries.iter().chain([&self.start]).flatten().count();
        let limits = [
            (text.encode_utf16().count(), MOST_CHARACTERS, "characters", "maxTextSize"),
            (arrows, MOST_ARROWS, "arrows", "maxEdges"),
        ];
        let passed = limits.into_iter().filter(|(count, most, ..)| count > most);
        let passed = passed.map(|(count, most, unit, setting)| {
            format!("{count} {unit}, where `{setting}` allows {most}")
        });
        let passed = passed.collect::<Vec<_>>().join(", and ");
        (!passed.is_empty()).then(|| {
            format!("Mermaid draws this only with higher limits than its default: it has {passed}")
        })
    }
}

impl Display for Mermaid<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let diagram = self.0;
        writeln!(f, "flowchart {}", if diagram.horizontal { "LR" } else { "TB" })?;
        writeln!(f, "    classDef start fill:#000000,stroke:#000000")?;
        for (indent, visit) in diagram.walk() {
            match visit {
                Visit::Open(NodeId(index)) => {
                    let label = Quoted(&diagram.nodes[index].label);
                    writeln!(f, "{indent}subgraph node{index} [{label}]")?;
                    if diagram.entries[index].is_some() || self.is_met_inside(NodeId(index)) {
                        writeln!(f, "{indent}    start{index}{DOT}")?;
                    }
                }
                Visit::Leaf(node) => self.leaf(f, &indent, node)?,
                Visit::Close => writeln!(f, "{indent}end")?,
            }
        }
        // Mermaid styles an edge by its position, so the entry arrows come after these.
        for (index, edge) in diagram.edges.iter().enumerate() {
            self.edge(f, index, edge)?;
        }
        if let Some(NodeId(start)) = diagram.start {
            writeln!(f, "    start{DOT} --> node{start}")?;
        }
        for (index, entry) in diagram.entries.iter().enumerate() {
            if let Some(NodeId(first)) = entry {
                writeln!(f, "    start{index} --> node{first}")?;
            }
            self.node_style(f, NodeId(index))?;
        }
        Ok(())
    }
}

impl Mermaid<'_> {
    /// Whether an edge joins a frame to its own inside.
    fn is_met_inside(&self, frame: NodeId) -> bool {
        let joins = |end, other| end == frame && self.0.holds(frame, other);
        self.0.edges.iter().any(|edge| joins(edge.from, edge.to) || joins(edge.to, edge.from))
    }

    fn leaf(&self, f: &mut Formatter<'_>, indent: &str, NodeId(index): NodeId) -> fmt::Result {
        let node = &self.0.nodes[index];
        let (open, close) = match node.shape {
            _ if self.0.roles[index] == Role::Fork => ("[", "]"),
            _ if node.is_final => ("(((", ")))"),
            Shape::Rounded => ("(", ")"),
            Shape::Oval => ("([", "])"),
            Shape::Diamond => ("{", "}"),
            Shape::Mark => ("((", "))"),
        };
        writeln!(f, "{indent}node{index}{open}{}{close}", Quoted(&node.label))
    }

    fn node_style(&self, f: &mut Formatter<'_>, id: NodeId) -> fmt::Result {
        let node = &self.0.nodes[id.0];
        let (fill, line) = match self.0.roles[id.0] {
            Role::Fork => ("#000000", "#000000"),
            _ if self.0.is_frame(id) => (self.0.frame_fill(id), FRAME_LINE),
            _ => (node.fill().unwrap_or("#ffffff"), "#000000"),
        };
        let (line, text) = if node.losing { (LOSING, LOSING) } else { (line, "#000000") };
        let dashes = if self.0.is_region(id) { ",stroke-dasharray:6 4" } else { "" };
        writeln!(f, "    style node{} fill:{fill},stroke:{line},color:{text}{dashes}", id.0)
    }

    fn edge(&self, f: &mut Formatter<'_>, index: usize, edge: &Edge) -> fmt::Result {
        // Mermaid cannot join a frame to its own inside, so the frame's entry dot stands in.
        let end = |end: NodeId, other| {
            let is_around = self.0.is_frame(end) && self.0.holds(end, other);
            format!("{}{}", if is_around { "start" } else { "node" }, end.0)
        };
        write!(f, "    {} {}", end(edge.from, edge.to), if edge.dashed { "-.->" } else { "-->" })?;
        if !edge.label.is_empty() {
            write!(f, "|{}|", Quoted(&edge.label))?;
        }
        writeln!(f, " {}", end(edge.to, edge.from))?;
        if edge.faint {
            writeln!(f, "    linkStyle {index} stroke:#afafaf,color:#808080")?;
        } else if edge.timer {
            writeln!(f, "    linkStyle {index} stroke:{TIMER},color:{TIMER}")?;
        }
        Ok(())
    }
}

/// Text as a Mermaid string.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        if printable(self.0).all(char::is_whitespace) {
            // An empty string is a syntax error.
            f.write_str("#32;")?;
        }
        // Labels pass through directives, Markdown, icons, maths and HTML, so only characters
        // that mean nothing to any of them stay as they are.
        let mut previous = ' ';
        for c in printable(self.0) {
            let in_word = previous.is_alphanumeric() && matches!(c, '_' | '-');
            // Mermaid finds `direction TB` and its like even inside a string.
            let is_space = c == ' ' && !self.0.contains("direction");
            if c == '\n' {
                f.write_str("<br>")?;
            } else if c.is_alphanumeric() || in_word || is_space || matches!(c, ',' | '/' | '?') {
                f.write_char(c)?;
            } else {
                write!(f, "#{};", u32::from(c))?;
            }
            previous = c;
        }
        f.write_char('"')
    }
}

//! Writing DOT.

use std::fmt::{self, Display, Formatter, Write};

use super::{
    Diagram, Edge, FRAME_LINE, LOSING, Node, NodeId, Role, Shape, TIMER, Visit, printable,
};

pub(super) struct Dot<'a>(pub &'a Diagram);

impl Display for Dot<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let diagram = self.0;
        let font = format!("fontname=\"Helvetica\", fontsize={}", diagram.font_size);
        let direction = if diagram.horizontal { "LR" } else { "TB" };
        writeln!(f, "digraph {} {{", Quoted(&diagram.name))?;
        writeln!(
            f,
            "    graph [{font}, rankdir={direction}, compound=true, nodesep=0.45, pad=0.2];"
        )?;
        writeln!(f, "    node [{font}, height=0.4];")?;
        writeln!(f, "    edge [{font}, arrowsize=0.7];")?;
        if diagram.roles.contains(&Role::Parallel) {
            // Ranked as one graph from the start, what leads to the regions stands before them.
            writeln!(f, "    newrank=true;")?;
            diagram.start.map_or(Ok(()), |_| writeln!(f, "    start;"))?;
        }
        for (indent, visit) in diagram.walk() {
            match visit {
                Visit::Open(frame) => self.open_frame(f, &indent, frame)?,
                Visit::Leaf(node) => self.leaf(f, &indent, node)?,
                Visit::Close => writeln!(f, "{indent}}}")?,
            }
        }
        // Edges come last, since naming a node inside a frame would move it there.
        if let Some(start) = diagram.start {
            writeln!(f, "    start [id=\"start\", shape=point, width=0.14];")?;
            self.entry_arrow(f, "start", start)?;
        }
        for (index, &entry) in diagram.entries.iter().enumerate() {
            if let Some(first) = entry {
                self.entry_arrow(f, &format!("node{index}"), first)?;
            }
            // These keep a parallel frame's anchor at its head, and its regions side by side.
            for region in diagram.children[index].iter().filter(|&&it| diagram.is_region(it)) {
                writeln!(f, "    node{index} -> node{} [style=invis];", region.0)?;
            }
        }
        for (index, edge) in diagram.edges.iter().enumerate() {
            self.edge(f, index, edge)?;
        }
        writeln!(f, "}}")
    }
}

impl Dot<'_> {
    /// Opens a cluster. Its entry dot takes the node's name, so edges can end there.
    fn open_frame(
        &self,
        f: &mut Formatter<'_>,
        indent: &str,
        NodeId(index): NodeId,
    ) -> fmt::Result {
        let node = &self.0.nodes[index];
        let (line, text) = if node.losing { (LOSING, LOSING) } else { (FRAME_LINE, "#000000") };
        let dashed = if self.0.is_region(NodeId(index)) { ",dashed" } else { "" };
        writeln!(f, "{indent}subgraph cluster{index} {{")?;
        writeln!(
            f,
            "{indent}    graph [id=\"node{}\", label={}, labeljust=l, margin=14, \
             style=\"rounded,filled{dashed}\", color=\"{line}\", fontcolor=\"{text}\", fillcolor=\"{}\"];",
            node.id.unwrap_or(index),
            self.label(node),
            self.0.frame_fill(NodeId(index)),
        )?;
        let size = if self.0.entries[index].is_some() { "0.1" } else { "0, height=0, style=invis" };
        writeln!(f, "{indent}    node{index} [id=\"start{index}\", shape=point, width={size}];")
    }

    fn leaf(&self, f: &mut Formatter<'_>, indent: &str, NodeId(index): NodeId) -> fmt::Result {
        let node = &self.0.nodes[index];
        let id = node.id.unwrap_or(index);
        if self.0.roles[index] == Role::Fork {
            let (width, height) = if self.0.horizontal { (0.06, 0.6) } else { (0.6, 0.06) };
            return writeln!(
                f,
                "{indent}node{index} [id=\"node{id}\", label=\"\", shape=box, style=filled, \
                 fillcolor=\"#000000\", fixedsize=true, width={width}, height={height}];"
            );
        }
        write!(f, "{indent}node{index} [id=\"node{id}\", label={}", self.label(node))?;
        // White keeps a frame's tint from showing through.
        let fill = node.fill().or(node.parent.map(|_| "#ffffff"));
        let style = if fill.is_some() { "filled" } else { "solid" };
        let dashed = if self.0.is_region(NodeId(index)) { ",dashed" } else { "" };
        match node.shape {
            Shape::Rounded => {
                write!(f, ", shape=box, style=\"rounded,{style}{dashed}\", margin=\"0.16,0.07\"")
            }
            Shape::Oval => write!(f, ", shape=oval, style={style}"),
            Shape::Diamond => write!(f, ", shape=diamond, style={style}"),
            Shape::Mark => write!(
                f,
                ", shape=circle, style={style}, color=\"{FRAME_LINE}\", height=0.25, margin=0"
            ),
        }?;
        if let Some(fill) = fill {
            write!(f, ", fillcolor=\"{fill}\"")?;
        }
        if node.is_final {
            write!(f, ", peripheries=2")?;
        }
        if node.losing {
            write!(f, ", color=\"{LOSING}\", fontcolor=\"{LOSING}\", penwidth=1.8")?;
        }
        writeln!(f, "];")
    }

    /// In a box or a frame, the lines after the first are set smaller, so that the name stands out.
    fn label(&self, node: &Node) -> String {
        let text: String = printable(&node.label).collect();
        match text.split_once('\n') {
            Some((name, details)) if node.shape == Shape::Rounded && !details.trim().is_empty() => {
                let size = self.0.font_size.saturating_sub(2).max(1);
                let font = format!("<font point-size=\"{size}\" color=\"#57606a\">");
                format!("<{}<br/>{font}{}</font>>", as_html(name), as_html(details))
            }
            _ => Quoted(&text).to_string(),
        }
    }

    fn entry_arrow(&self, f: &mut Formatter<'_>, dot: &str, to: NodeId) -> fmt::Result {
        write!(f, "    {dot} -> node{} [id=\"entry-{dot}\"", to.0)?;
        if self.0.is_frame(to) {
            write!(f, ", lhead=cluster{}, minlen=2", to.0)?;
        }
        writeln!(f, "];")
    }

    fn edge(&self, f: &mut Formatter<'_>, index: usize, edge: &Edge) -> fmt::Result {
        let Edge { from, to, .. } = *edge;
        let at_border = |end, other| self.0.is_frame(end) && !self.0.holds(end, other);
        // Leaving from the frame's last node puts the target after the frame, not beside it.
        let tail = if at_border(from, to) { self.last_leaf(from) } else { from };
        let (line, text) = match edge {
            Edge { faint: true, .. } => ("#00000050", "#00000080"),
            Edge { timer: true, .. } => (TIMER, TIMER),
            _ => ("#000000", "#000000"),
        };
        write!(
            f,
            "    node{} -> node{} [id=\"edge{}\", label={}, style={}, color=\"{line}\", \
             fontcolor=\"{text}\"",
            tail.0,
            to.0,
            edge.id.unwrap_or(index),
            Quoted(&padded(&edge.label)),
            if edge.dashed { "dashed" } else { "solid" },
        )?;
        if at_border(from, to) {
            write!(f, ", ltail=cluster{}", from.0)?;
        }
        if at_border(to, from) {
            write!(f, ", lhead=cluster{}", to.0)?;
        }
        writeln!(f, "];")
    }

    fn last_leaf(&self, mut node: NodeId) -> NodeId {
        let is_state = |child: &&NodeId| self.0.nodes[child.0].shape != Shape::Mark;
        while let Some(&child) = self.0.children[node.0].iter().rfind(is_state) {
            node = child;
        }
        node
    }
}

/// Puts a space on each side of each line, since Graphviz lets a label touch its edge.
fn padded(label: &str) -> String {
    label.lines().map(|line| format!(" {line} ")).collect::<Vec<_>>().join("\n")
}

/// Text for an HTML-like label, in which Graphviz still expands `\N` and its like.
fn as_html(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace(']', "&#93;").replace('\\', "\\\\").replace('\n', "<br/>")
}

/// Text as a DOT string.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // Graphviz's scanner refuses a string of over 16 KiB, but joins shorter ones.
        const PIECE: usize = 2000;
        f.write_char('"')?;
        for (count, c) in printable(self.0).enumerate() {
            if count > 0 && count % PIECE == 0 {
                f.write_str("\" + \"")?;
            }
            match c {
                '"' => f.write_str("\\\""),
                '\\' => f.write_str("\\\\"),
                '\n' => f.write_str("\\n"),
                // Graphviz reads entities even in plain strings.
                '&' => f.write_str("&amp;"),
                _ => f.write_char(c),
            }?;
        }
        f.write_char('"')
    }
}

//! Diagrams of machines: DOT, Mermaid, and pictures through Graphviz.
//!
//! [`Statechart::diagram`](crate::Statechart::diagram) makes one from a chart. Anything else that
//! has states can add nodes and edges itself. Labels are plain text, in which `\n` starts a new
//! line, and the same diagram always gives the same DOT and Mermaid.
//!
//! ```
//! use fsm_chart::diagram::{Diagram, Edge, Node, Shape};
//!
//! let mut diagram = Diagram::new("Door");
//! let shut = diagram.node(Node { shape: Shape::Diamond, ..Node::new("shut") });
//! let open = diagram.node(Node { filled: true, ..Node::new("open\nring()") });
//! diagram.edge(Edge { dashed: true, ..Edge::new(shut, open, "push") });
//! assert!(diagram.to_dot().contains("node0 -> node1"));
//! ```

mod dot;
mod mermaid;
mod render;

pub use render::{Format, RenderError};

/// Nodes, possibly nested, and the edges between them.
#[derive(Clone, Debug)]
pub struct Diagram {
    /// The node that an arrow from a dot points at.
    pub start: Option<NodeId>,
    /// The size of text in DOT and pictures, in points.
    pub font_size: u32,
    /// Whether the diagram runs from left to right, and not from the top down.
    pub horizontal: bool,
    name: String,
    nodes: Vec<Node>,
    children: Vec<Vec<NodeId>>,
    /// For each frame, the node that its dot points at.
    entries: Vec<Option<NodeId>>,
    roles: Vec<Role>,
    edges: Vec<Edge>,
}

/// A node of the diagram whose [`Diagram::node`] returned it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

/// What a node is, beside what its [`Node`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Plain,
    Parallel,
    Fork,
}

/// The outline of a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// A box with round corners.
    #[default]
    Rounded,
    /// An oval.
    Oval,
    /// A diamond.
    Diamond,
    /// A small circle, for something that is not a state.
    Mark,
}

/// A state in a diagram.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The text.
    pub label: String,
    /// The `n` of the element id `node<n>` in DOT and SVG; by default the node's position.
    pub id: Option<usize>,
    /// The node that is drawn as a frame around this one. A dot points at its first child.
    pub parent: Option<NodeId>,
    /// The outline.
    pub shape: Shape,
    /// Filled in grey.
    pub filled: bool,
    /// Outlined twice.
    pub is_final: bool,
    /// Filled in amber.
    pub environment: bool,
    /// Outlined and written in red.
    pub losing: bool,
}

impl Node {
    /// A plain node at the top level.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    fn fill(&self) -> Option<&'static str> {
        match (self.environment, self.filled) {
            (true, true) => Some("#e3c98a"),
            (true, false) => Some("#fff0c2"),
            (false, true) => Some("#dcdfe4"),
            (false, false) => None,
        }
    }
}

/// A transition in a diagram.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The tail.
    pub from: NodeId,
    /// The head.
    pub to: NodeId,
    /// The text.
    pub label: String,
    /// The `n` of the element id `edge<n>` in DOT and SVG; by default the edge's position.
    pub id: Option<usize>,
    /// Dashed.
    pub dashed: bool,
    /// Mostly transparent, as teleports are.
    pub faint: bool,
    /// Blue, unless it is faint.
    pub timer: bool,
}

impl Edge {
    /// A solid black edge.
    pub fn new(from: NodeId, to: NodeId, label: impl Into<String>) -> Self {
        Self { from, to, label: label.into(), id: None, dashed: false, faint: false, timer: false }
    }
}

const LOSING: &str = "#c62828";
const TIMER: &str = "#1565c0";
const FRAME_LINE: &str = "#8c959f";
const FRAME_FILL: &str = "#f6f8fa";
const PARALLEL_FILL: &str = "#e7edf5";

/// One step of writing nested nodes out.
enum Visit {
    Open(NodeId),
    Leaf(NodeId),
    Close,
}

impl Diagram {
    /// An empty diagram.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            start: None,
            font_size: 11,
            horizontal: false,
            name: name.into(),
            nodes: Vec::new(),
            children: Vec::new(),
            entries: Vec::new(),
            roles: Vec::new(),
            edges: Vec::new(),
        }
    }

    /// Adds a node.
    pub fn node(&mut self, node: Node) -> NodeId {
        let id = NodeId(self.nodes.len());
        if let Some(parent) = node.parent {
            self.children[parent.0].push(id);
            if self.roles[parent.0] != Role::Parallel {
                self.entries[parent.0].get_or_insert(id);
            }
        }
        self.nodes.push(node);
        self.children.push(Vec::new());
        self.entries.push(None);
        self.roles.push(Role::Plain);
        id
    }

    /// Adds a frame whose children are regions: they have dashed outlines, and it has no dot.
    pub fn parallel(&mut self, node: Node) -> NodeId {
        let id = self.node(node);
        self.roles[id.0] = Role::Parallel;
        id
    }

    /// Adds a black bar, at which an arrow splits into several. Only its place and id count.
    pub fn fork(&mut self, node: Node) -> NodeId {
        let id = self.node(Node { shape: Shape::Mark, ..node });
        self.roles[id.0] = Role::Fork;
        id
    }

    /// Makes the dot of `frame` point at `node`.
    pub fn start_in(&mut self, frame: NodeId, node: NodeId) {
        self.entries[frame.0] = Some(node);
    }

    /// Adds an edge.
    pub fn edge(&mut self, edge: Edge) {
        self.edges.push(edge);
    }

    /// Adds all of `other`, in a frame with its name. Its element ids become positions here.
    pub fn add_framed(&mut self, other: Self) {
        let frame = self.node(Node::new(other.name));
        let moved = |NodeId(index)| NodeId(frame.0 + 1 + index);
        for node in other.nodes {
            self.node(Node { id: None, parent: Some(node.parent.map_or(frame, moved)), ..node });
        }
        self.entries[frame.0] = other.start.map(moved).or(self.entries[frame.0]);
        self.entries.splice(frame.0 + 1.., other.entries.into_iter().map(|it| it.map(moved)));
        self.roles.splice(frame.0 + 1.., other.roles);
        for edge in other.edges {
            self.edge(Edge { id: None, from: moved(edge.from), to: moved(edge.to), ..edge });
        }
    }

    /// The diagram in Graphviz's language.
    pub fn to_dot(&self) -> String {
        dot::Dot(self).to_string()
    }

    fn is_frame(&self, node: NodeId) -> bool {
        !self.children[node.0].is_empty()
    }

    fn frame_fill(&self, NodeId(index): NodeId) -> &'static str {
        let plain = if self.roles[index] == Role::Parallel { PARALLEL_FILL } else { FRAME_FILL };
        self.nodes[index].fill().unwrap_or(plain)
    }

    fn is_region(&self, NodeId(index): NodeId) -> bool {
        let node = &self.nodes[index];
        node.shape != Shape::Mark
            && node.parent.is_some_and(|it| self.roles[it.0] == Role::Parallel)
    }

    fn holds(&self, outer: NodeId, inner: NodeId) -> bool {
        std::iter::successors(Some(inner), |at| self.nodes[at.0].parent).any(|at| at == outer)
    }

    /// Every node, frames around their children, each with its indentation.
    fn walk(&self) -> Vec<(String, Visit)> {
        let visit = |id| if self.is_frame(id) { Visit::Open(id) } else { Visit::Leaf(id) };
        let top = (0..self.nodes.len()).rev().filter(|&index| self.nodes[index].parent.is_none());
        let mut pending: Vec<_> = top.map(|index| (1, visit(NodeId(index)))).collect();
        let mut visits = Vec::new();
        while let Some((depth, next)) = pending.pop() {
            if let Visit::Open(frame) = next {
                pending.push((depth, Visit::Close));
                let children = self.children[frame.0].iter().rev();
                pending.extend(children.map(|&child| (depth + 1, visit(child))));
            }
            visits.push(("    ".repeat(depth), next));
        }
        visits
    }
}

/// A label's characters, with line ends as `\n` and nothing that a picture cannot hold.
fn printable(label: &str) -> impl Iterator<Item = char> {
    let lines = label.lines().flat_map(|line| std::iter::once('\n').chain(line.chars()));
    lines.skip(1).map(|c| match c {
        '\n' => c,
        '\t' => ' ',
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    })
}

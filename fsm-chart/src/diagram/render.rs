//! Output formats, and pictures through Graphviz.

use std::fmt;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::str::FromStr;

use super::Diagram;

/// Graphviz's time grows steeply with the size, and nobody can read such a picture.
const MAX_PICTURE: usize = 1_000;
/// Past this many edges, Graphviz is told to settle for a rougher placing of the nodes.
const MOST_POLISHED: usize = 60;

/// What a diagram can be turned into. It parses from, and shows as, its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Graphviz's language.
    Dot,
    /// A Mermaid flowchart.
    Mermaid,
    /// An SVG picture. Needs Graphviz.
    Svg,
    /// A PNG picture. Needs Graphviz.
    Png,
    /// A PDF document. Needs Graphviz.
    Pdf,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 5] = [Self::Dot, Self::Mermaid, Self::Svg, Self::Png, Self::Pdf];

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dot => "dot",
            Self::Mermaid => "mermaid",
            Self::Svg => "svg",
            Self::Png => "png",
            Self::Pdf => "pdf",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = RenderError;

    fn from_str(name: &str) -> Result<Self, RenderError> {
        let found = Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| RenderError::UnknownFormat(name.to_owned()))
    }
}

impl Diagram {
    /// The diagram in `format`. For a picture this runs Graphviz's `dot`, found on the `PATH`.
    pub fn render(&self, format: Format) -> Result<Vec<u8>, RenderError> {
        match format {
            Format::Dot => Ok(self.to_dot().into_bytes()),
            Format::Mermaid => Ok(self.to_mermaid().into_bytes()),
            _ if self.nodes.len().max(self.edges.len()) > MAX_PICTURE => Err(RenderError::TooLarge),
            Format::Svg | Format::Png | Format::Pdf => {
                run_graphviz(&self.to_dot(), format, self.edges.len() > MOST_POLISHED)
            }
        }
    }
}

fn run_graphviz(dot: &str, format: Format, is_large: bool) -> Result<Vec<u8>, RenderError> {
    let mut child = Command::new("dot")
        .arg(format!("-T{format}"))
        .args((format == Format::Png).then_some("-Gdpi=144"))
        .args(["-Gnslimit=2", "-Gnslimit1=2"].into_iter().filter(|_| is_large))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => RenderError::GraphvizMissing,
            _ => RenderError::Io(error),
        })?;
    let mut input = child.stdin.take().expect("stdin was piped");
    // Written from a thread, or a full pipe of warnings would block both programs.
    let (written, output) = std::thread::scope(|scope| {
        let writer = scope.spawn(move || input.write_all(dot.as_bytes()));
        let output = child.wait_with_output();
        (writer.join().expect("writing does not panic"), output)
    });
    let output = output.map_err(RenderError::Io)?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(RenderError::GraphvizFailed(format!(
            "{}: {}",
            output.status,
            complaint.trim()
        )));
    }
    written.map_err(RenderError::Io)?;
    Ok(output.stdout)
}

/// Why there is no picture.
#[derive(Debug)]
#[non_exhaustive]
pub enum RenderError {
    /// No format has this name.
    UnknownFormat(String),
    /// The diagram has over 1,000 nodes, or over 1,000 edges.
    TooLarge,
    /// `dot` is not on the `PATH`.
    GraphvizMissing,
    /// `dot` failed, with this status and message.
    GraphvizFailed(String),
    /// `dot` could not be run.
    Io(io::Error),
}

impl fmt::Display for RenderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownFormat(name) => {
                let names = Format::ALL.map(Format::name).join(", ");
                write!(f, "`{name}` is not a diagram format; the formats are {names}")
            }
            Self::TooLarge => write!(
                f,
                "a picture may have at most {MAX_PICTURE} states and as many arrows; use the dot \
                 format, and lay it out with Graphviz's `sfdp`"
            ),
            Self::GraphvizMissing => f.write_str(
                "pictures need Graphviz, and its `dot` program is not on the PATH; install it \
                 (https://graphviz.org/download/), or use the dot or mermaid format",
            ),
            Self::GraphvizFailed(message) => write!(f, "Graphviz's `dot` failed with {message}"),
            Self::Io(error) => write!(f, "cannot run Graphviz's `dot`: {error}"),
        }
    }
}

impl std::error::Error for RenderError {}

//! `fsmc diagram`.

use std::io::IsTerminal;
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use fsm_chart::diagram::{Diagram, Format};

use crate::input::{Input, Machine};
use crate::output::{Failure, print, report};
use crate::scxml;

#[derive(Clone, Copy)]
pub enum Notation {
    Picture(Format),
    Scxml,
}

impl Notation {
    pub fn parser() -> impl TypedValueParser<Value = Self> {
        let names = Format::ALL.map(Format::name).into_iter().chain(["scxml"]);
        PossibleValuesParser::new(names).try_map(|name| Self::named(&name).ok_or("no such format"))
    }

    fn named(name: &str) -> Option<Self> {
        match &*name.to_ascii_lowercase() {
            "scxml" => Some(Self::Scxml),
            "gv" => Some(Self::Picture(Format::Dot)),
            "mmd" => Some(Self::Picture(Format::Mermaid)),
            name => name.parse().ok().map(Self::Picture),
        }
    }

    fn of(path: &Path) -> Result<Self, Failure> {
        Self::named(&path.extension().unwrap_or_default().to_string_lossy()).ok_or_else(|| {
            let path = path.display();
            Failure::Message(format!("the name `{path}` gives no format; add `--format`"))
        })
    }
}

pub fn run(
    input: &Input,
    notation: Option<Notation>,
    output: Option<&Path>,
    horizontal: bool,
) -> Result<(), Failure> {
    let implied = || output.map_or(Ok(Notation::Picture(Format::Dot)), Notation::of);
    let notation = notation.map_or_else(implied, Ok)?;
    if let Notation::Picture(format @ (Format::Png | Format::Pdf)) = notation
        && output.is_none()
        && std::io::stdout().is_terminal()
    {
        return Err(Failure::Message(format!("{format} is not text; name a file with `--output`")));
    }
    if output.is_some_and(|path| is_same_file(path, &input.file)) {
        return Err(Failure::Message("the diagram would overwrite its own source".to_owned()));
    }
    let bytes = match notation {
        Notation::Picture(format) => picture(input, format, horizontal)?,
        Notation::Scxml => scxml::export(input)?,
    };
    let Some(path) = output else { return print(&bytes) };
    std::fs::write(path, bytes)
        .map_err(|error| Failure::Message(format!("cannot write `{}`: {error}", path.display())))
}

fn picture(input: &Input, format: Format, horizontal: bool) -> Result<Vec<u8>, Failure> {
    let mut diagram = match &input.families()?[..] {
        [machine] => draw(machine)?,
        machines => {
            let mut all =
                Diagram::new(input.file.file_stem().unwrap_or_default().to_string_lossy());
            for machine in machines {
                all.add_framed(draw(machine)?);
            }
            all
        }
    };
    diagram.horizontal = horizontal;
    if format == Format::Mermaid
        && let Some(warning) = diagram.mermaid_warning()
    {
        report(format_args!("warning: {warning}; `--format dot` has no limit\n"));
    }
    Ok(diagram.render(format)?)
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|it| it == first))
}

fn draw(Machine { chart, definition, .. }: &Machine) -> Result<Diagram, Failure> {
    Ok(match definition {
        Some(definition) => definition.diagram(),
        None => chart.diagram(&chart.analyze()?.progress()?.losing),
    })
}

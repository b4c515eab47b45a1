//! `fsmc diagram`.

use std::io::IsTerminal;
use std::path::Path;

use fsm_chart::diagram::{Diagram, Format};

use crate::input::{Input, Machine};
use crate::output::{Failure, print, report};

pub fn run(
    input: &Input,
    format: Option<Format>,
    output: Option<&Path>,
    horizontal: bool,
) -> Result<(), Failure> {
    let format = format.map_or_else(|| output.map_or(Ok(Format::Dot), format_of), Ok)?;
    let is_binary = matches!(format, Format::Png | Format::Pdf);
    if is_binary && output.is_none() && std::io::stdout().is_terminal() {
        return Err(Failure::Message(format!("{format} is not text; name a file with `--output`")));
    }
    if output.is_some_and(|path| is_same_file(path, &input.file)) {
        return Err(Failure::Message("the diagram would overwrite its own source".to_owned()));
    }

    let mut diagram = match &input.machines()?[..] {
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
    let bytes = diagram.render(format)?;
    let Some(path) = output else { return print(&bytes) };
    std::fs::write(path, bytes)
        .map_err(|error| Failure::Message(format!("cannot write `{}`: {error}", path.display())))
}

fn format_of(path: &Path) -> Result<Format, Failure> {
    match &*path.extension().unwrap_or_default().to_string_lossy() {
        "gv" => Ok(Format::Dot),
        "mmd" => Ok(Format::Mermaid),
        extension => extension.parse().map_err(|_| {
            Failure::Message(format!(
                "the name `{}` gives no format; add `--format`",
                path.display()
            ))
        }),
    }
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

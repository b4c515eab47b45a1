//! The machines of a file, whether it is a script or a behaviour.

use std::path::{Path, PathBuf};

use fsm_behaviour::Definition;
use fsm_chart::Statechart;
use fsm_script::tools::Outline;
use fsm_script::{CallSummary, Compilation, Goal};

use crate::check::Tally;
use crate::output::{Failure, report};
use crate::{behaviour, rust};

#[derive(clap::Args)]
pub struct Input {
    /// A script, or a behaviour (.json)
    pub file: PathBuf,
    /// Only this script of a protocol
    #[arg(long, value_name = "NAME")]
    script: Option<String>,
}

pub struct Machine {
    pub chart: Statechart,
    pub is_policy: bool,
    pub calls: CallSummary,
    /// The names of the scripts that it spawns.
    pub children: Vec<String>,
    /// Set for a behaviour, which is drawn in its own style.
    pub definition: Option<Definition>,
}

impl Input {
    /// At least one. What is wrong with the file is reported.
    pub fn machines(&self) -> Result<Vec<Machine>, Failure> {
        self.chosen(self.all()?, |machine| machine.chart.name())
    }

    /// Those, and after them their children at any depth.
    pub fn families(&self) -> Result<Vec<Machine>, Failure> {
        let mut rest = self.all()?;
        let mut names = self
            .chosen(rest.iter().map(|it| it.chart.name().to_owned()).collect(), String::as_str)?;
        let mut machines = Vec::new();
        while let Some(next) =
            rest.iter().position(|it| names.iter().any(|name| name == it.chart.name()))
        {
            names.extend(rest[next].children.clone());
            machines.push(rest.remove(next));
        }
        Ok(machines)
    }

    fn all(&self) -> Result<Vec<Machine>, Failure> {
        Ok(if behaviour::is_json(&self.file) {
            let loaded = behaviour::load(&self.file, &mut Tally::default());
            let (definition, chart) = loaded.ok_or(Failure::Reported)?;
            vec![Machine {
                chart,
                is_policy: false,
                calls: CallSummary::default(),
                children: Vec::new(),
                definition: Some(definition),
            }]
        } else {
            let charts = compile(&self.file, Goal::Check)?.charts().into_iter();
            charts
                .map(|it| Machine {
                    chart: it.chart,
                    is_policy: it.is_policy,
                    calls: it.calls,
                    children: it.children.into_iter().map(|child| child.script).collect(),
                    definition: None,
                })
                .collect()
        })
    }

    /// That of the one script that is meant.
    pub fn outline(&self) -> Result<Outline, Failure> {
        if behaviour::is_json(&self.file) {
            return Err(Failure::Message("only a script can be written as SCXML".to_owned()));
        }
        let outlines = compile(&self.file, Goal::Check)?.outlines();
        let [outline] =
            self.chosen(outlines, |it| &it.name)?.try_into().map_err(|all: Vec<_>| {
                let names = Vec::from_iter(all.into_iter().map(|it: Outline| it.name)).join("`, `");
                Failure::Message(format!(
                    "SCXML holds one script; choose among `{names}` with `--script`"
                ))
            })?;
        Ok(outline)
    }

    fn chosen<T>(&self, mut all: Vec<T>, name: fn(&T) -> &str) -> Result<Vec<T>, Failure> {
        let Some(wanted) = &self.script else { return Ok(all) };
        let names: Vec<_> = all.iter().map(name).collect();
        match names.iter().position(|name| name == wanted) {
            Some(index) => Ok(vec![all.swap_remove(index)]),
            None => Err(Failure::Message(format!(
                "`{}` has no script `{wanted}` that can run; it has `{}`",
                self.file.display(),
                names.join("`, `")
            ))),
        }
    }
}

/// Compiles a script, and reports what is wrong with it.
pub fn compile(path: &Path, goal: Goal) -> Result<Compilation, Failure> {
    let mut compilation = Compilation::from_file(path, goal)?;
    compilation.check_rust(rust::parse);
    report(compilation.report(true));
    if compilation.errors() > 0 { Err(Failure::Reported) } else { Ok(compilation) }
}

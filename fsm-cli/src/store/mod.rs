//! `fsmc store`. This file reads; `text` words what was read, and `printer` writes it.

mod arguments;
mod check;
mod keys;
mod printer;
mod progress;
mod text;

use std::ops::ControlFlow;
use std::path::Path;

use fsm_host::store::{Archive, ErrorKind, Held, History, Status, Step};
use serde::Serialize;

pub use self::arguments::Arguments;
use self::arguments::{Conditions, Question, Subject};
use self::printer::{Printer, note, printable};
use self::progress::Meter;
use crate::output::Failure;

pub fn run(Arguments { question, json, progress }: Arguments) -> Result<(), Failure> {
    let (out, meter) = (Printer::new(json), Meter::new(progress));
    answer(question, out, &meter).map_err(|failure| match failure {
        Failure::Message(message) => Failure::Message(printable(&message)),
        reported => reported,
    })
}

fn answer(question: Question, out: Printer, meter: &Meter) -> Result<(), Failure> {
    let open = |file: &Path| open(file, meter);
    match question {
        Question::Info { file } => out.one(&open(&file)?.info()?),
        Question::List { file, conditions } => list(&open(&file)?, &conditions, out),
        Question::Show { file, subject } => out.one(&show(&open(&file)?, &subject)?),
        Question::History { file, subject, limit } => {
            out.one(&history(&open(&file)?, &subject, limit.get())?)
        }
        Question::Suspended { file } => out.all(&suspended(&open(&file)?)?),
        Question::Unconfirmed { file } => out.all(&open(&file)?.unconfirmed()?),
        Question::Check { file, script } => {
            let program = check::Program::compile(&script)?;
            let verdict = check::run(&open(&file)?, &program)?;
            out.one(&verdict)?;
            if verdict.would_open { Ok(()) } else { Err(Failure::Reported) }
        }
        Question::Backup { file, copy } => {
            open(&file)?.back_up(&copy, meter.listener())?;
            out.one(&Copied { file: copy.display().to_string(), bytes: copy.metadata()?.len() })
        }
    }
}

fn open(file: &Path, meter: &Meter) -> Result<Archive, Failure> {
    Archive::open_with_progress(file, meter.listener()).map_err(|error| match error.kind() {
        ErrorKind::InUse => Failure::Message(format!(
            "the store `{}` is in use by a running program; ask that program, or have it write a \
             backup and read that",
            file.display()
        )),
        _ => error.into(),
    })
}

fn list(archive: &Archive, conditions: &Conditions, mut out: Printer) -> Result<(), Failure> {
    check_names(archive, conditions)?;
    let mut ageless = 0_usize;
    archive.each(&conditions.filter(), |status| {
        let stay = conditions.state.as_ref().and_then(|state| status.stays.get(state));
        ageless += usize::from(stay.unwrap_or(&status.since).is_none());
        out.item(&status)
    })?;
    let has_names = conditions.script.is_some() || conditions.state.is_some();
    if out.end_list()? == 0 && has_names && archive.scripts().is_empty() {
        note("the file does not list its scripts and states; `info` shows those that are in use");
    } else if ageless > 0 && conditions.older_than.is_some() {
        note(format_args!(
            "the file does not tell the age of {ageless} of these, so they may be younger"
        ));
    }
    Ok(())
}

/// An empty list must not pass for good news if it comes of a slip.
fn check_names(archive: &Archive, conditions: &Conditions) -> Result<(), Failure> {
    let scripts = archive.scripts();
    let is_wanted = |name: &String| conditions.script.as_ref().is_none_or(|it| it == name);
    let states = scripts.iter().filter(|it| is_wanted(&it.name)).flat_map(|it| &it.states);
    let known = [
        ("script", &conditions.script, scripts.iter().map(|it| &*it.name).collect::<Vec<_>>()),
        ("state", &conditions.state, states.map(|it| &**it).collect()),
    ];
    for (noun, wanted, names) in known {
        if let Some(wanted) =
            wanted.as_deref().filter(|it| !names.is_empty() && !names.contains(it))
        {
            let names = names.join("`, `");
            return Err(Failure::Message(format!("there is no {noun} `{wanted}`, only `{names}`")));
        }
    }
    Ok(())
}

/// The live machines that have a key, or else the end of the last one that had it.
#[derive(Serialize)]
struct Shown {
    machines: Vec<Status>,
    ending: Option<Step>,
}

fn live(archive: &Archive, subject: &Subject) -> Result<Vec<Status>, Failure> {
    if let Some(id) = subject.id {
        return Ok(archive.status(id)?.into_iter().collect());
    }
    let mut machines = Vec::new();
    archive.each(&subject.filter(), |status| {
        machines.push(status);
        ControlFlow::Continue(())
    })?;
    Ok(machines)
}

/// A key is read as `list` prints it. If no machine is known by that, it is read as it stands.
fn meant(archive: &Archive, subject: &Subject) -> Result<Subject, Failure> {
    if let Some(unescaped) = subject.unescaped()
        && (!archive.history(unescaped.lookup().limit(1))?.steps.is_empty()
            || !live(archive, &unescaped)?.is_empty())
    {
        return Ok(unescaped);
    }
    Ok(subject.clone())
}

fn unknown(subject: &Subject) -> Failure {
    Failure::Message(format!("no machine with {subject} is live, or in the history that is kept"))
}

fn show(archive: &Archive, subject: &Subject) -> Result<Shown, Failure> {
    let subject = &meant(archive, subject)?;
    let machines = live(archive, subject)?;
    if !machines.is_empty() {
        return Ok(Shown { machines, ending: None });
    }
    let ending = archive.history(subject.lookup())?.ending().cloned();
    Ok(Shown { machines, ending: Some(ending.ok_or_else(|| unknown(subject))?) })
}

fn history(archive: &Archive, subject: &Subject, limit: usize) -> Result<History, Failure> {
    let subject = &meant(archive, subject)?;
    let history = archive.history(subject.lookup().limit(limit))?;
    if history.earlier.is_some() {
        note(format_args!("there are steps before these {limit}; a higher `--limit` shows them"));
    } else if history.steps.is_empty() {
        live(archive, subject)?.first().ok_or_else(|| unknown(subject))?;
        note("the machine is live, but the file keeps none of its steps");
    }
    Ok(history)
}

/// A suspension, with the machine unless that was never built or has ended.
#[derive(Serialize)]
struct Suspended {
    #[serde(flatten)]
    held: Held,
    machine: Option<Status>,
}

fn suspended(archive: &Archive) -> Result<Vec<Suspended>, Failure> {
    let each = archive.suspended()?.into_iter();
    each.map(|held| Ok(Suspended { machine: archive.status(held.id)?, held })).collect()
}

#[derive(Serialize)]
struct Copied {
    file: String,
    bytes: u64,
}

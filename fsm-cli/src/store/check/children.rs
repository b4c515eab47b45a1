//! Whether the children in a saved machine fit their scripts, and their parent's.

use std::collections::HashSet;

use fsm_engine::__private::snapshot::Forecast;
use fsm_engine::snapshot::Error;
use fsm_script::ChildSummary;
use rmpv::ValueRef;

use super::program::Script;
use super::values::{field, text};
use super::{Judge, key_of};

impl Judge<'_> {
    /// Checks the children in `body`, and adds their timers to its `forecast`.
    pub(super) fn children(
        &mut self,
        parent: &Script,
        body: &ValueRef<'_>,
        forecast: &mut Forecast,
    ) -> Result<(), Error> {
        let Some(ValueRef::Map(broods)) = field(body, "children") else { return Ok(()) };
        for (name, brood) in broods {
            let name = text(name).unwrap_or_default();
            let spawned = self.script(name).and_then(|script| {
                Some((script, parent.children.iter().find(|it| it.script == script.names[0])?))
            });
            let gone = || Error::new(format!("`{}` no longer spawns `{name}`", parent.names[0]));
            let (script, summary) = spawned.ok_or_else(gone)?;
            let live = entries(brood, "live");
            check_owners(parent, summary, brood, &forecast.active).map_err(|it| it.within(name))?;
            let mut keys = HashSet::new();
            for (index, child) in live.iter().enumerate() {
                let within = |error: Error| error.within(index).within("live").within(name);
                let body = field(child, "machine").unwrap_or(&ValueRef::Nil);
                let own =
                    self.body(script, body, false).map_err(|it| within(it.within("machine")))?;
                if key_of(script, body).is_some_and(|key| !keys.insert(key)) {
                    return Err(within(Error::new("it has the same `Key:` as another")));
                }
                for (all, timers) in
                    [(&mut forecast.started, own.started), (&mut forecast.vanished, own.vanished)]
                {
                    for timer in timers.iter().map(|it| format!("{}: {it}", summary.script)) {
                        if !all.contains(&timer) {
                            all.push(timer);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

fn entries<'v>(brood: &'v ValueRef<'v>, list: &str) -> &'v [ValueRef<'v>] {
    if let Some(ValueRef::Array(entries)) = field(brood, list) { entries } else { &[] }
}

fn check_owners(
    parent: &Script,
    summary: &ChildSummary,
    brood: &ValueRef<'_>,
    active: &[usize],
) -> Result<(), Error> {
    let live = entries(brood, "live");
    if let Some(most) = summary.most.filter(|&most| live.len() > most) {
        return Err(Error::new(format!("there are {} children, and room for {most}", live.len())));
    }
    for (position, entry) in live.iter().chain(entries(brood, "ended")).enumerate() {
        let owner = field(entry, "owner").and_then(text).unwrap_or_default();
        let why = match parent.state_named(owner) {
            None => "no longer exists",
            Some(_) if position >= live.len() => continue,
            Some(state) if summary.owners.iter().all(|it| it.0 != state) => {
                "no longer spawns that script"
            }
            Some(state) if !active.contains(&state) => "is not active",
            Some(_) => continue,
        };
        return Err(Error::new(format!("the state `{owner:.80}`, which had children, {why}")));
    }
    Ok(())
}

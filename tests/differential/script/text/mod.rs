//! A script in the script language.

mod rules;

use std::fmt::{self, Display, Formatter};

use super::{
    CALLS, FILTERED, Goal, History, MESSAGE, MOST_CALLS, OUTBOX, PARKED, QUEUE, Script, StateId,
    Storage,
};

const FRESH: &str = "fresh_id(self.count)";
const VARIABLES: &str = "Variables:\n    count: u32\n    alarm: Option<Time>";

impl Display for Script {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.inherited_states > 0 {
            writeln!(f, "Script: Base\nStates: {}\n{VARIABLES}", self.state_list(None, true))?;
            self.write_rules(2, f)?;
            writeln!(f, "Script: Middle\nInheritsFrom: <Base>")?;
            self.write_rules(1, f)?;
            writeln!(f, "Script: Random\nInheritsFrom: <Middle Base>")?;
        } else {
            writeln!(f, "Script: Random\n{VARIABLES}")?;
        }
        self.write_options(f)?;
        writeln!(f, "States: {}", self.state_list(None, false))?;
        writeln!(f, "StartState: {}", self.target(&self.start, "0"))?;
        let finals = self.names(|state| self.states[state].is_final);
        if !finals.is_empty() {
            writeln!(f, "FinalStates: <{}>", finals.join(" "))?;
        }
        self.write_items(f)?;
        self.write_rules(0, f)?;
        self.write_functions(f)
    }
}

impl Script {
    fn write_options(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Allow: unreachable_state, shadowed_rule, dead_end, unused_input")?;
        writeln!(f, "Allow: cannot_finish, never_called, no_progress")?;
        if self.is_saved {
            writeln!(f, "Derive: Serialize, Deserialize")?;
        }
        if self.rules.iter().any(|rule| rule.fallible) {
            writeln!(f, "Error: Unlucky")?;
        }
        let bounds = format!("outbox = {OUTBOX}, calls = {MOST_CALLS}");
        match self.storage {
            Storage::Growing => Ok(()),
            Storage::Bounded => writeln!(f, "Capacity: {QUEUE} [parked = {PARKED}, {bounds}]"),
            Storage::NoQueue => writeln!(f, "Capacity: 0 [{bounds}]"),
            Storage::Nothing => writeln!(f, "Capacity: 0"),
        }
    }

    fn write_items(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Events:")?;
        for kind in 0..=MESSAGE {
            let prefix = if kind == MESSAGE { "msg" } else { "event" };
            let is_filtered = self.has_filter && kind == FILTERED;
            let filter = if is_filtered { " -> { !id.is_multiple_of(3) }" } else { "" };
            writeln!(f, "    {prefix}:K{kind}(id: u32, tag: u32){filter}")?;
        }
        for kind in CALLS.filter(|_| self.has_calls) {
            let options = if self.settles(kind) { "[settle]" } else { "" };
            writeln!(f, "    call:K{kind}(id: u32){options} -> Result<u32, u32>")?;
        }
        if self.storage != Storage::Nothing {
            writeln!(f, "    out:Note(id: u32)")?;
        }
        Ok(())
    }

    fn write_functions(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Functions:\n    fn data(&self) -> Vec<u32> {{")?;
        let holders = self.names(|state| self.states[state].has_data);
        if holders.is_empty() {
            writeln!(f, "        Vec::new()\n    }}")?;
        } else {
            let all = match self.has_regions() {
                true => "self.states().filter_map(|leaf| self.data_in(leaf))",
                false => "self.state_data().into_iter()",
            };
            let variant = |it: &String| format!("RandomStateData::S{} {{ value }}", &it[1..]);
            let patterns = join(holders.iter().map(variant), " | ");
            writeln!(f, "        {all}.map(|data| match data {{")?;
            writeln!(f, "            {patterns} => **value,\n        }}).collect()\n    }}")?;
        }
        let Some(kind) = self.fetched else { return Ok(()) };
        let (method, variant) = match kind {
            MESSAGE => ("message_received", format!("RandomMessage::K{kind}")),
            _ => ("event_received", format!("RandomEvent::K{kind}")),
        };
        writeln!(f, "    fn fetch(&mut self, cx: &mut RandomContext) {{")?;
        writeln!(
            f,
            "        let item = self.{method}(|it| matches!(it, {variant} {{ .. }}), cx);"
        )?;
        writeln!(f, "        if let Some({variant} {{ id, .. }}) = item {{")?;
        writeln!(f, "            note(Step::Fetched {{ id }});\n        }}\n    }}")
    }

    fn names(&self, is_wanted: impl Fn(StateId) -> bool) -> Vec<String> {
        (0..self.states.len()).filter(|&it| is_wanted(it)).map(|it| format!("s{it}")).collect()
    }

    /// An heir declares all states again, and adds children, and half of the options.
    fn state_list(&self, parent: Option<StateId>, in_base: bool) -> String {
        let known = self.children(parent).filter(|&it| !in_base || it < self.inherited_states);
        let states = known.map(|id| {
            let state = &self.states[id];
            let is_here = in_base == (id < self.inherited_states && id % 2 == 0);
            let data = if is_here && state.has_data { "(value: Box<u32>)" } else { "" };
            let initial = format!("initial = {}", self.target(&state.initial, "0"));
            let options = [
                (is_here && state.is_parallel, "parallel"),
                (is_here && state.blocking, "blocking"),
                (!in_base && !state.initial.is_empty(), &initial),
            ];
            format!("s{id}{data}{}{}", option_list(options), self.state_list(Some(id), in_base))
        });
        enclosed("<", &join(states, " "), ">")
    }

    /// A state with data gets `value`.
    fn target(&self, goals: &[Goal], value: &str) -> String {
        let written = goals.iter().map(|Goal { state, history, default }| {
            let default = enclosed(", ", &self.target(default, value), "");
            match history {
                Some(History::Deep) => format!("History(s{state}{default})"),
                Some(History::Shallow) => format!("ShallowHistory(s{state}{default})"),
                Some(History::Resume) => format!("Resume(s{state}{default})"),
                None if self.states[*state].has_data => format!("s{state}(Box::new({value}))"),
                None => format!("s{state}"),
            }
        });
        let written = join(written, " ");
        if goals.len() > 1 { format!("<{written}>") } else { written }
    }
}

fn option_list<const N: usize>(options: [(bool, &str); N]) -> String {
    let given = options.into_iter().filter(|(is_given, _)| *is_given);
    enclosed("[", &join(given.map(|(_, text)| text.to_owned()), ", "), "]")
}

/// Nothing, if there is no `text`.
fn enclosed(before: &str, text: &str, after: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{before}{text}{after}") }
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}

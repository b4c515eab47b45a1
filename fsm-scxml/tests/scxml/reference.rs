//! An interpreter that follows the Recommendation's Appendix D, and shares no code with the importer.

use std::collections::{BTreeSet, HashMap, VecDeque};

use roxmltree::{Document, Node};

use crate::Step;

/// A set of states, in document order.
type States<'a> = BTreeSet<Node<'a, 'a>>;

/// A chart that takes more microsteps than this for one input is taken to spin.
const MOST_STEPS: usize = 60;

#[derive(Default)]
struct Session<'a> {
    by_id: HashMap<&'a str, Node<'a, 'a>>,
    active: States<'a>,
    history: HashMap<Node<'a, 'a>, States<'a>>,
    internal: VecDeque<String>,
    /// Each `<send>` that waits, with its time.
    pending: Vec<(u64, Node<'a, 'a>)>,
    now: u64,
    has_ended: bool,
    log: Vec<String>,
    steps: usize,
}

#[derive(Default)]
struct Entry<'a> {
    states: States<'a>,
    by_default: States<'a>,
    /// For a parent, the default transition of its history.
    history_content: HashMap<Node<'a, 'a>, Node<'a, 'a>>,
}

/// A step for the start and for each input, up to where the chart spins or two delays tie.
pub fn run(document: &str, inputs: &[String]) -> Vec<Step> {
    let document = Document::parse(document).unwrap();
    let root = document.root_element();
    let by_id = root.descendants().filter_map(|it| Some((it.attribute("id")?, it))).collect();
    let (mut session, mut entry) = (Session { by_id, ..Session::default() }, Entry::default());
    session.add_targets(&session.initial(root), root, &mut entry);
    session.enter(&entry);
    let inputs = ["+0"].into_iter().chain(inputs.iter().map(String::as_str));
    inputs.map_while(|input| session.take(input)).collect()
}

fn is(node: Node<'_, '_>, name: &str) -> bool {
    node.tag_name().name() == name
}

fn named<'a>(node: Node<'a, 'a>, name: &str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |&it| is(it, name))
}

fn children<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(|&it| is(it, "state") || is(it, "parallel") || is(it, "final"))
}

fn is_atomic(node: Node<'_, '_>) -> bool {
    !node.children().any(|it| is(it, "state") || is(it, "parallel") || is(it, "final"))
}

fn is_compound(node: Node<'_, '_>) -> bool {
    !is(node, "parallel") && !is_atomic(node)
}

fn holds<'a>(outer: Node<'a, 'a>, inner: Node<'a, 'a>) -> bool {
    inner.ancestors().skip(1).any(|it| it == outer)
}

fn parent<'a>(node: Node<'a, 'a>) -> Node<'a, 'a> {
    node.parent().unwrap()
}

fn id<'a>(node: Node<'a, 'a>) -> &'a str {
    node.attribute("id").unwrap_or_default()
}

fn takes(transition: Node<'_, '_>, event: Option<&str>) -> bool {
    let (Some(descriptors), Some(event)) = (transition.attribute("event"), event) else {
        return event.is_none() && !transition.has_attribute("event");
    };
    descriptors.split(' ').any(|descriptor| {
        let stem = descriptor.trim_end_matches('*').trim_end_matches('.');
        stem.is_empty() || format!("{event}.").starts_with(&format!("{stem}."))
    })
}

impl<'a> Session<'a> {
    fn take(&mut self, input: &str) -> Option<Step> {
        self.steps = 0;
        self.settle()?;
        let time = input.strip_prefix('+').map(|it| it.parse::<u64>().unwrap());
        if time.is_none() {
            self.outside(input)?;
        }
        let end = self.now + time.unwrap_or(0);
        while let Some(due) = self.pending.iter().map(|it| it.0).min().filter(|&it| it <= end) {
            let sends: Vec<_> = self.pending.extract_if(.., |it| it.0 == due).collect();
            let [(_, send)] = sends[..] else { return None };
            self.now = due;
            self.outside(send.attribute("event").unwrap())?;
        }
        self.now = end;
        let leaves = self.active.iter().filter(|&&it| is_atomic(it));
        let mut leaves: Vec<_> = leaves.map(|&it| id(it).to_owned()).collect();
        leaves.sort();
        Some(Step { leaves, log: std::mem::take(&mut self.log) })
    }

    fn outside(&mut self, event: &str) -> Option<()> {
        if !self.has_ended {
            self.microstep(&self.select(Some(event)));
        }
        self.settle()
    }

    fn settle(&mut self) -> Option<()> {
        while !self.has_ended && self.steps <= MOST_STEPS {
            let mut chosen = self.select(None);
            if chosen.is_empty() {
                let Some(event) = self.internal.pop_front() else { break };
                chosen = self.select(Some(&event));
            }
            self.microstep(&chosen);
        }
        (self.steps <= MOST_STEPS).then_some(())
    }

    fn select(&self, event: Option<&str>) -> Vec<Node<'a, 'a>> {
        let mut enabled = Vec::new();
        for leaf in self.active.iter().filter(|&&it| is_atomic(it)) {
            let mut candidates = leaf.ancestors().flat_map(|it| named(it, "transition"));
            let first = candidates.find(|&it| takes(it, event) && self.is_true(it));
            enabled.extend(first.filter(|it| !enabled.contains(it)));
        }
        let mut kept: Vec<Node<'_, '_>> = Vec::new();
        for new in enabled {
            let clashes = |old| !self.exit_set(&[new]).is_disjoint(&self.exit_set(&[old]));
            if kept.iter().all(|&old| !clashes(old) || holds(parent(old), parent(new))) {
                kept.retain(|&old| !clashes(old));
                kept.push(new);
            }
        }
        kept
    }

    /// It knows `In`, `!`, `&&` and `||`, without parentheses.
    fn is_true(&self, node: Node<'a, 'a>) -> bool {
        let test = |term: &str| {
            let state = term.split('\'').nth(1).unwrap();
            self.active.iter().any(|&it| id(it) == state) != term.trim().starts_with('!')
        };
        node.attribute("cond").is_none_or(|it| it.split("||").any(|it| it.split("&&").all(test)))
    }

    fn listed(&self, node: Node<'a, 'a>, attribute: &str) -> Vec<Node<'a, 'a>> {
        let ids = node.attribute(attribute).unwrap_or_default().split_whitespace();
        ids.map(|it| self.by_id[it]).collect()
    }

    fn initial(&self, state: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
        match named(state, "initial").flat_map(|it| named(it, "transition")).next() {
            Some(transition) => self.listed(transition, "target"),
            None if state.has_attribute("initial") => self.listed(state, "initial"),
            None => children(state).take(1).collect(),
        }
    }

    fn effective_targets(&self, transition: Node<'a, 'a>) -> States<'a> {
        let each = self.listed(transition, "target").into_iter().flat_map(|target| {
            match (self.history.get(&target), named(target, "transition").next()) {
                (Some(states), _) => states.clone(),
                (None, Some(default)) if is(target, "history") => self.effective_targets(default),
                _ => States::from([target]),
            }
        });
        each.collect()
    }

    fn domain(&self, transition: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
        let targets = Some(self.effective_targets(transition)).filter(|it| !it.is_empty())?;
        let skipped = if transition.attribute("type") == Some("internal") { 1 } else { 2 };
        let mut outer = transition.ancestors().skip(skipped);
        outer.find(|&it| is_compound(it) && targets.iter().all(|&target| holds(it, target)))
    }

    fn exit_set(&self, transitions: &[Node<'a, 'a>]) -> States<'a> {
        let domains: Vec<_> = transitions.iter().filter_map(|&it| self.domain(it)).collect();
        let is_left = |&state: &Node<'a, 'a>| domains.iter().any(|&it| holds(it, state));
        self.active.iter().copied().filter(is_left).collect()
    }

    fn microstep(&mut self, transitions: &[Node<'a, 'a>]) {
        self.steps += 1;
        let left = self.exit_set(transitions);
        for history in left.iter().flat_map(|&it| named(it, "history")) {
            let is_kept = |&it: &Node<'a, 'a>| match history.attribute("type") {
                Some("deep") => is_atomic(it) && holds(parent(history), it),
                _ => parent(it) == parent(history),
            };
            self.history.insert(history, self.active.iter().copied().filter(is_kept).collect());
        }
        for &state in left.iter().rev() {
            named(state, "onexit").for_each(|it| self.execute(it));
            self.active.remove(&state);
        }
        transitions.iter().for_each(|&it| self.execute(it));
        let mut entry = Entry::default();
        for &transition in transitions {
            let Some(domain) = self.domain(transition) else { continue };
            for target in self.listed(transition, "target") {
                self.add_descendants(target, &mut entry);
            }
            for target in self.effective_targets(transition) {
                self.add_ancestors(target, domain, &mut entry);
            }
        }
        self.enter(&entry);
    }

    fn add_targets(&self, targets: &[Node<'a, 'a>], within: Node<'a, 'a>, entry: &mut Entry<'a>) {
        targets.iter().for_each(|&it| self.add_descendants(it, entry));
        targets.iter().for_each(|&it| self.add_ancestors(it, within, entry));
    }

    fn add_descendants(&self, state: Node<'a, 'a>, entry: &mut Entry<'a>) {
        if is(state, "history") {
            let targets = self.history.get(&state).map(|it| Vec::from_iter(it.iter().copied()));
            let targets = targets.unwrap_or_else(|| {
                let default = named(state, "transition").next().unwrap();
                entry.history_content.insert(parent(state), default);
                self.listed(default, "target")
            });
            return self.add_targets(&targets, parent(state), entry);
        }
        entry.states.insert(state);
        if is_compound(state) {
            entry.by_default.insert(state);
            self.add_targets(&self.initial(state), state, entry);
        }
        self.add_regions(state, entry);
    }

    fn add_ancestors(&self, state: Node<'a, 'a>, within: Node<'a, 'a>, entry: &mut Entry<'a>) {
        for ancestor in state.ancestors().skip(1).take_while(|&it| it != within) {
            entry.states.insert(ancestor);
            self.add_regions(ancestor, entry);
        }
    }

    fn add_regions(&self, state: Node<'a, 'a>, entry: &mut Entry<'a>) {
        for region in children(state).filter(|_| is(state, "parallel")) {
            if !entry.states.iter().any(|&it| holds(region, it)) {
                self.add_descendants(region, entry);
            }
        }
    }

    fn enter(&mut self, entry: &Entry<'a>) {
        for &state in &entry.states {
            self.active.insert(state);
            let initial = named(state, "initial").filter(|_| entry.by_default.contains(&state));
            let blocks = named(state, "onentry")
                .chain(initial.flat_map(|it| named(it, "transition")))
                .chain(entry.history_content.get(&state).copied());
            blocks.for_each(|it| self.execute(it));
            if !is(state, "final") {
                continue;
            }
            let (parent, outer) = (parent(state), parent(parent(state)));
            if is(parent, "scxml") {
                self.has_ended = true;
                return named(state, "onexit").for_each(|it| self.execute(it));
            }
            self.internal.push_back(format!("done.state.{}", id(parent)));
            if is(outer, "parallel") && self.is_finished(outer) {
                self.internal.push_back(format!("done.state.{}", id(outer)));
            }
        }
    }

    fn is_finished(&self, state: Node<'a, 'a>) -> bool {
        if is(state, "parallel") {
            children(state).all(|it| self.is_finished(it))
        } else {
            named(state, "final").any(|it| self.active.contains(&it))
        }
    }

    fn execute(&mut self, block: Node<'a, 'a>) {
        let mut is_running = !is(block, "if") || self.is_true(block);
        for action in block.children() {
            let value = |name| action.attribute(name).unwrap_or_default();
            match action.tag_name().name() {
                "elseif" | "else" if is_running => return,
                "elseif" | "else" => is_running = self.is_true(action),
                _ if !is_running => {}
                "if" => self.execute(action),
                "log" => self.log.push(value("label").to_owned()),
                "raise" => self.internal.push_back(value("event").to_owned()),
                "cancel" => self.pending.retain(|it| id(it.1) != value("sendid")),
                "send" if !action.has_attribute("target") => {
                    let unit = if value("delay").ends_with("ms") { 1 } else { 1000 };
                    let count: u64 = value("delay").trim_end_matches(['m', 's']).parse().unwrap();
                    self.pending.push((self.now + count * unit, action));
                }
                _ => {}
            }
        }
    }
}

//! Seeded random documents. Each uses only some features, since an import is plainer without them.

use fastrand::Rng;

const DESCRIPTORS: [&str; 8] = ["a", "b", "c", "a", "b", "a.x", "a.*", "b c"];
const INPUTS: [&str; 9] = ["a", "b", "c", "a", "b", "c", "a.x", "a.y.z", "other"];

struct State {
    tag: &'static str,
    parent: usize,
    end: usize,
    /// Whether its history is deep, if it has one.
    history: Option<bool>,
}

struct Generator {
    rng: Rng,
    /// The first is the root.
    states: Vec<State>,
    /// How often each of these is used, in a hundred.
    raises: u8,
    eventless: u8,
    wildcards: u8,
    tests: u8,
    timers: u8,
    finals: u8,
    default_actions: u8,
}

pub fn document(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let [raises, eventless, wildcards, tests, timers, finals, default_actions] =
        [15, 12, 8, 25, 30, 50, 50].map(|rate| if rng.bool() { rate } else { 0 });
    let states = Vec::new();
    let mut generator = Generator {
        rng,
        states,
        raises,
        eventless,
        wildcards,
        tests,
        timers,
        finals,
        default_actions,
    };
    generator.grow("scxml", 0, 0);
    generator.element(0)
}

pub fn inputs(rng: &mut Rng) -> Vec<String> {
    let input = |_| match rng.u8(..5) {
        0 => format!("+{}", rng.u32(..3000)),
        _ => rng.choice(INPUTS).unwrap().to_owned(),
    };
    (0..20).map(input).collect()
}

impl Generator {
    fn chance(&mut self, in_a_hundred: u8) -> bool {
        self.rng.u8(..100) < in_a_hundred
    }

    fn grow(&mut self, tag: &'static str, parent: usize, depth: u8) {
        let id = self.states.len();
        let is_region = id > 0 && self.states[parent].tag == "parallel";
        let is_parent = tag != "final"
            && (tag != "state"
                || (depth < 4 && id < 12 && self.chance(if is_region { 90 } else { 35 })));
        let history = (is_parent && id > 0 && self.chance(35)).then(|| self.rng.bool());
        self.states.push(State { tag, parent, end: 0, history });
        for index in 0..if is_parent { self.rng.u8(2..4) } else { 0 } {
            let child = match tag {
                _ if depth < 3 && id < 8 && self.chance(20) => "parallel",
                "state" if index > 0 && self.chance(self.finals) => "final",
                "scxml" if index > 1 && self.chance(self.finals) => "final",
                _ => "state",
            };
            self.grow(child, id, depth + 1);
        }
        self.states[id].end = self.states.len();
    }

    fn children(&self, id: usize) -> Vec<usize> {
        (id + 1..self.states[id].end).filter(|&it| self.states[it].parent == id).collect()
    }

    fn element(&mut self, id: usize) -> String {
        let (State { tag, history, .. }, children) = (&self.states[id], self.children(id));
        let (tag, history) = (*tag, *history);
        let (mut attributes, mut body) = (String::new(), String::new());
        if tag != "parallel" && !children.is_empty() && self.chance(40) {
            let is_own = history.is_some() && self.chance(30);
            let target = if is_own { format!("h{id}") } else { self.targets(id) };
            if id == 0 || self.rng.bool() {
                attributes += &format!(" initial='{target}'");
            } else {
                body += &format!("<initial>{}</initial>\n", self.default_transition(&target));
            }
        }
        if let Some(is_deep) = history {
            let (kind, target) = (if is_deep { "deep" } else { "shallow" }, self.targets(id));
            body += &format!(
                "<history id='h{id}' type='{kind}'>{}</history>\n",
                self.default_transition(&target)
            );
        }
        if id > 0 {
            attributes += &format!(" id='s{id}'");
            body += &self.behaviour(id);
        }
        body.extend(children.into_iter().map(|child| self.element(child)));
        format!("<{tag}{attributes}>\n{body}</{tag}>\n")
    }

    fn default_transition(&mut self, target: &str) -> String {
        let actions =
            if self.chance(self.default_actions) { self.actions("default") } else { String::new() };
        format!("<transition target='{target}'>{actions}</transition>")
    }

    fn behaviour(&mut self, id: usize) -> String {
        let (mut entry, mut exit) =
            (self.actions(&format!("+s{id}")), self.actions(&format!("-s{id}")));
        let mut events = Vec::new();
        if self.states[id].tag != "final" {
            if self.chance(self.timers) {
                entry += &format!(
                    "<send id='t{id}' event='t{id}' delay='{}ms'/>",
                    self.rng.u32(300..3000)
                );
                if self.chance(85) {
                    exit += &format!("<cancel sendid='t{id}'/>");
                }
                events.push(format!("t{id}"));
            }
            let mut inside = self.states[id + 1..self.states[id].end].iter();
            if inside.any(|it| it.tag == "final") && self.chance(60) {
                let finisher =
                    if self.chance(80) { id } else { self.rng.usize(1..self.states.len()) };
                events.push(format!("done.state.s{finisher}"));
            }
            let most = if self.states[id].end == id + 1 { 1..3 } else { 0..2 };
            events.extend(Vec::from_iter((0..self.rng.u8(most)).map(|_| self.descriptor())));
        }
        let transitions = String::from_iter(events.iter().map(|event| self.transition(id, event)));
        format!("<onentry>{entry}</onentry><onexit>{exit}</onexit>\n{transitions}")
    }

    fn descriptor(&mut self) -> String {
        let descriptor = match () {
            () if self.chance(self.eventless) => "",
            () if self.chance(self.wildcards) => {
                self.rng.choice(["*", "done", "done.state.*"]).unwrap()
            }
            () if self.chance(self.raises) => "r",
            () => self.rng.choice(DESCRIPTORS).unwrap(),
        };
        descriptor.to_owned()
    }

    fn transition(&mut self, source: usize, event: &str) -> String {
        let mut attributes =
            if event.is_empty() { String::new() } else { format!(" event='{event}'") };
        if self.chance(if event.is_empty() { 70 } else { self.tests }) {
            attributes += &self.condition();
        }
        if event.is_empty() || self.chance(88) {
            let near = self.states[source].parent;
            let scope = match self.rng.u8(..10) {
                0..2 if self.states[source].end > source + 1 => source,
                0..7 => near,
                _ => 0,
            };
            attributes += &format!(" target='{}'", self.targets(scope));
        }
        if self.chance(30) {
            attributes += " type='internal'";
        }
        format!(
            "<transition{attributes}>{}</transition>\n",
            self.actions(&format!("s{source}:{event}"))
        )
    }

    /// A state or a history inside `scope`, or one in each of two regions.
    fn targets(&mut self, scope: usize) -> String {
        let state = self.rng.usize(scope + 1..self.states[scope].end);
        let goals = if self.states[state].tag == "parallel" && self.rng.bool() {
            let regions = self.children(state);
            let regions = self.rng.choose_multiple(regions, 2).into_iter();
            regions.map(|region| self.rng.usize(region..self.states[region].end)).collect()
        } else {
            vec![state]
        };
        let name = |goal: usize| {
            let is_history = self.states[goal].history.is_some() && self.chance(60);
            format!("{}{goal}", if is_history { 'h' } else { 's' })
        };
        Vec::from_iter(goals.into_iter().map(name)).join(" ")
    }

    fn condition(&mut self) -> String {
        let count = self.rng.usize(1..3);
        let mut term = |_| {
            format!(
                "{}In('s{}')",
                if self.rng.bool() { "!" } else { "" },
                self.rng.usize(1..self.states.len())
            )
        };
        let terms = Vec::from_iter((0..count).map(&mut term));
        format!(" cond=\"{}\"", terms.join(if self.rng.bool() { " || " } else { " &amp;&amp; " }))
    }

    fn actions(&mut self, label: &str) -> String {
        let mut actions = format!("<log label='{label}'/>");
        if self.chance(self.raises) {
            actions +=
                &format!("<raise event='{}'/>", self.rng.choice(["r", "r", "r.s", "c"]).unwrap());
        }
        if self.chance(self.tests / 2) {
            actions += &format!("<if{}><log label='if'/>", self.condition());
            if self.rng.bool() {
                actions += &format!(
                    "<elseif{}/><log label='elseif'/><else/><log label='else'/>",
                    self.condition()
                );
            }
            actions += "</if>";
        }
        actions
    }
}

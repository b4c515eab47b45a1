//! A protocol as its compiled program would know it.
//!
//! This reads the tables and the serde types out of the generated Rust, so there is no second
//! account of a script that could disagree with the first.

use std::collections::HashMap;
use std::path::Path;

use fsm_engine::__private::snapshot::{Forecast, Foresight, Outline, TimerName};
use fsm_engine::__private::{Limits, Node};
use fsm_engine::snapshot::Error;
use fsm_script::{ChildSummary, Goal, ScriptChart};
use serde_json::Value;
use syn::{Expr, ImplItem, Item, Stmt, Type};

use super::constants::{Constants, list, number, optional_number, optional_text, text, value};
use super::shape::Shape;
use crate::input::compile;
use crate::output::Failure;

pub struct Program {
    pub scripts: Vec<Script>,
    pub event: Shape,
    pub message: Shape,
    pub output: Shape,
    pub call: Shape,
    pub reply: Shape,
    pub shared: Shape,
    /// The name of each variant of `call`, as the script writes it.
    call_names: Vec<&'static str>,
}

pub struct Script {
    /// Its name, and then its aliases.
    pub names: &'static [&'static str],
    pub key: Option<&'static str>,
    pub variables: Shape,
    pub data: Shape,
    pub children: Vec<ChildSummary>,
    state: Shape,
    outline: Outline<'static>,
    /// Its final states, and those of them that are in no other state.
    finals: [Vec<usize>; 2],
    most_calls: Option<usize>,
}

impl Program {
    pub fn compile(path: &Path) -> Result<Self, Failure> {
        let compilation = compile(path, Goal::Expand)?;
        let file: syn::File = syn::parse2(compilation.code().cloned().unwrap_or_default())?;
        let (mut types, mut blocks) = (HashMap::new(), Vec::new());
        for item in file.items {
            match item {
                Item::Const(it) => blocks.push(items_in(*it.expr)),
                item => types.extend(Shape::of_item(&item)),
            }
        }
        // Each script has a block, and the last is the protocol's.
        let common = blocks.pop().unwrap_or_default();
        let scripts = blocks.iter().zip(compilation.charts()).map(|(block, chart)| {
            Script::new(block, &chart, &types).ok_or_else(|| {
                let name = chart.chart.name();
                Failure::Message(format!(
                    "`{name}` cannot be stored: it needs `Derive: Serialize, Deserialize`"
                ))
            })
        });
        let shape = |name| match associated_type(&common, name) {
            Some(ty) => generated(ty, &types).unwrap_or_else(|| Shape::of_type(ty)),
            None => Shape::Any,
        };
        let shared = match declared(&common, "FsmShared").unwrap_or_else(|| shape("Shared")) {
            // An agent without shared variables saves none, so that it may gain some.
            Shape::Leaf { name: "()", .. } => Shape::Struct(Vec::new()),
            shared => shared,
        };
        Ok(Self {
            scripts: scripts.collect::<Result<_, _>>()?,
            event: shape("Event"),
            message: shape("Message"),
            output: shape("Output"),
            call: shape("Call"),
            reply: shape("Reply"),
            shared,
            call_names: associated_type(&common, "Call")
                .map(|ty| item_names(&common, ty))
                .unwrap_or_default(),
        })
    }

    /// What the engine would do with the saved `machine`, but for its values.
    pub fn foresee(
        &self,
        script: &Script,
        machine: &[u8],
        has_ended: bool,
    ) -> Result<Forecast, Error> {
        let foresight = Foresight {
            outline: Outline { read_state: &|name| script.state.variant(name), ..script.outline },
            finals: &script.finals[usize::from(!has_ended)],
            most_calls: script.most_calls,
            read_call: &|name| self.call_names.get(self.call.variant(name)?).copied(),
        };
        foresight
            .foresee(&mut rmp_serde::Deserializer::from_read_ref(machine).with_human_readable())
    }
}

impl Script {
    /// The position of the state that has this name, or had it.
    pub fn state_named(&self, name: &str) -> Option<usize> {
        self.outline.states.iter().position(|it| *it == name).or_else(|| self.state.variant(name))
    }

    fn new(block: &[Item], chart: &ScriptChart, types: &HashMap<String, Shape>) -> Option<Self> {
        let constants = Constants::of(block);
        let (table, state) = (constants.get("FSM_SCRIPT"), associated_type(block, "State")?);
        let states = chart.chart.states();
        let finals = |is_nested_too: bool| {
            let is_final =
                |&it: &usize| states[it].is_final && (is_nested_too || states[it].parent.is_none());
            (0..states.len()).filter(is_final).collect()
        };
        let data = types.get(&format!("{}Data", type_name(state)?));
        Some(Self {
            names: list(constants.get("NAMES"), text),
            key: optional_text(&table["saved_key"]),
            variables: declared(block, "FsmLoaded")?,
            data: data.cloned().unwrap_or(Shape::Enum(Vec::new())),
            children: chart.children.clone(),
            state: generated(state, types)?,
            outline: outline(&constants),
            finals: [finals(true), finals(false)],
            most_calls: constants
                .get("OWNED")
                .is_array()
                .then(|| chart.calls.most.unwrap_or(usize::MAX)),
        })
    }
}

fn outline(constants: &Constants) -> Outline<'static> {
    let (limits, uses) = (constants.get("LIMITS"), constants.get("USES"));
    let numbers = |name| list(constants.get(name), number);
    Outline {
        states: list(&constants.get("FSM_SCRIPT")["states"], text),
        parents: list(constants.get("PARENTS"), optional_number),
        with_data: numbers("WITH_DATA"),
        with_history: numbers("WITH_HISTORY"),
        with_shallow_history: numbers("WITH_SHALLOW_HISTORY"),
        with_done: numbers("WITH_DONE"),
        nodes: list(constants.get("NODES"), |node| {
            let [slot, width, end] = ["slot", "width", "end"].map(|it| number(&node[it]));
            Node { slot: slot as u8, width: width as u8, end: end as u16 }
        }),
        timers: list(constants.get("TIMERS"), timer),
        owned: list(constants.get("OWNED"), |it| (number(&it[0]), text(&it[1]))),
        need_a_call: numbers("NEED_A_CALL"),
        limits: Limits {
            queue: number(&limits["queue"]),
            parked: number(&limits["parked"]),
            steps: number(&limits["steps"]),
        },
        parks: uses["parking"] == true,
        raises: uses["raise"] == true || uses["context"] == true,
        read_state: &|_| None,
    }
}

fn timer(timer: &Value) -> TimerName {
    TimerName {
        state: optional_number(&timer["state"]),
        text: text(&timer["text"]),
        target: optional_number(&timer["target"]),
        name: optional_text(&timer["name"]),
        digest: optional_text(&timer["digest"]),
        slot: number(&timer["slot"]),
        is_alarm: timer["is_alarm"] == true,
        paused: optional_number(&timer["paused"]),
    }
}

fn items_in(block: Expr) -> Vec<Item> {
    let Expr::Block(block) = block else { return Vec::new() };
    let items = block.block.stmts.into_iter().filter_map(|statement| match statement {
        Stmt::Item(item) => Some(item),
        _ => None,
    });
    items.collect()
}

fn declared(block: &[Item], name: &str) -> Option<Shape> {
    block.iter().filter_map(Shape::of_item).find(|it| it.0 == name).map(|it| it.1)
}

fn associated_type<'a>(block: &'a [Item], name: &str) -> Option<&'a Type> {
    impls(block).flat_map(|it| &it.items).find_map(|item| match item {
        ImplItem::Type(it) if it.ident == name => Some(&it.ty),
        _ => None,
    })
}

/// What the method `name` of an enum of items gives for each variant.
fn item_names(block: &[Item], ty: &Type) -> Vec<&'static str> {
    let own =
        impls(block).filter(|it| it.trait_.is_none() && type_name(&it.self_ty) == type_name(ty));
    let arms = own.flat_map(|it| &it.items).find_map(|item| match item {
        ImplItem::Fn(it) if it.sig.ident == "name" => match it.block.stmts.first()? {
            Stmt::Expr(Expr::Match(body), _) => Some(&body.arms),
            _ => None,
        },
        _ => None,
    });
    arms.into_iter().flatten().map(|arm| text(&value(&arm.body))).collect()
}

fn impls(block: &[Item]) -> impl Iterator<Item = &syn::ItemImpl> {
    block.iter().filter_map(|item| if let Item::Impl(it) = item { Some(it) } else { None })
}

fn type_name(ty: &Type) -> Option<String> {
    let Type::Path(ty) = ty else { return None };
    Some(ty.path.segments.last()?.ident.to_string())
}

fn generated(ty: &Type, types: &HashMap<String, Shape>) -> Option<Shape> {
    match &*type_name(ty)? {
        "NoCall" => Some(Shape::Enum(Vec::new())),
        name => types.get(name).cloned(),
    }
}

//! The items under `Functions:`.

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{Kind, Place, Source};
use crate::syntax::Section;
use crate::syntax::tree::Name;

/// The methods that every generated struct has.
const GENERATED: &[&str] = &[
    "new",
    "initiate",
    "state",
    "state_data",
    "is_in",
    "final_state",
    "next_deadline",
    "handle_event",
    "handle_message",
    "deliver_events",
    "deliver_messages",
    "enabled_transitions",
    "fire_transition",
    "pulse",
    "event_received",
    "message_received",
];

/// Those that it has besides, in a protocol with calls.
const FOR_CALLS: &[&str] = &["calls", "handle_answer"];

#[derive(Clone, Default)]
pub(crate) struct Function {
    pub place: Place,
    /// `None` for a macro call.
    pub written: Option<Name>,
    /// Whether it is a function without `self`.
    pub is_associated: bool,
    pub is_async: bool,
    /// Whether it may return a value.
    pub returns: bool,
    pub inherited: bool,
}

impl Function {
    pub fn name(&self) -> &str {
        self.written.as_ref().map_or("", |name| &name.text)
    }
}

/// Reads a script's items, or reports the first that is not Rust.
pub(super) fn read(
    source: &Source,
    items: &[Place],
    has_calls: bool,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Function>> {
    let mut functions = Vec::new();
    for &place in items {
        let words: Vec<usize> = source.outermost(place).collect();
        let after = |keyword| {
            words.iter().find(|&&index| source.word(index) == keyword).map(|index| index + 1)
        };
        let name = after("fn").filter(|&name| source.word(name) != "(").or_else(|| after("const"));
        let Some(name) = name.filter(|&name| name < place.end && source[name].kind == Kind::Ident)
        else {
            if words.iter().any(|&index| source.word(index) == "!") {
                functions.push(Function { place, ..Function::default() });
            } else if source.word(place.start) != ";" {
                diagnostics.push(not_rust(source, place, &words, diagnostics));
                return None;
            }
            continue;
        };
        let text = source.unraw(name).to_owned();
        if GENERATED.contains(&text.as_str())
            || (has_calls && FOR_CALLS.contains(&text.as_str()))
            || text.starts_with("fsm_")
        {
            let error = Diagnostic::error(
                Place::token(name),
                format!("the name `{text}` belongs to the generated code"),
            );
            diagnostics.push(error.help("choose another"));
            continue;
        }
        let mut groups = words.iter().filter(|&&index| index > name && source.word(index) == "(");
        let has_receiver = groups
            .any(|&open| (open..source.after(open)).take(6).any(|it| source.word(it) == "self"));
        let written = Some(Name { text, place: Place::token(name), quoted: false });
        let has = |word| words.iter().any(|&index| source.word(index) == word);
        // An attribute may be `cfg`, or a macro that rewrites the function.
        let has_attribute =
            words.iter().any(|&it| source.word(it) == "[" && source.word(it + 1) != "doc");
        functions.push(Function {
            place,
            written,
            is_associated: !has_receiver,
            is_async: has("async"),
            returns: has("-") || has_attribute,
            inherited: false,
        });
    }
    Some(functions)
}

fn not_rust(
    source: &Source,
    place: Place,
    words: &[usize],
    diagnostics: &Diagnostics,
) -> Diagnostic {
    let first = words
        .iter()
        .copied()
        .find(|&index| source[index].kind == Kind::Ident)
        .unwrap_or(place.start);
    let (word, at) = (source.word(first), Place::token(first));
    if source.word(first + 1) == ":" {
        return Section::unknown(word, at, Section::closest(word, diagnostics));
    }
    let is_rust_item = words.iter().take(4).any(|&index| {
        matches!(
            source.word(index),
            "struct" | "enum" | "use" | "impl" | "trait" | "mod" | "type" | "let" | "pub"
        )
    });
    // Java puts a modifier or a type before the name.
    let is_java = !is_rust_item
        && (source.word(first + 1) == "<"
            || words
                .windows(2)
                .any(|pair| pair[0] == first && source[pair[1]].kind == Kind::Ident));
    if is_java {
        Diagnostic::error(at, "this looks like Java, but `Functions:` holds Rust").help(
            "`boolean isReady(FSMEvent e) { ... }` becomes \
                 `fn isReady(&self, e: &MyScriptEvent) -> bool { ... }`",
        )
    } else {
        Diagnostic::error(at, format!("expected `fn` or `const`, found `{word}`")).help(
            "`Functions:` is the inside of an `impl` block; other items go outside the script",
        )
    }
}

//! Words that other languages have for what a built-in does here.

use super::Items;
use crate::syntax::INSTEAD_OF_ELSE;
use crate::syntax::tree::ItemKind;

/// Advice for a word that stands where a condition or an action should.
pub(super) fn advice(word: &str, items: &Items<'_>, in_condition: bool) -> Option<String> {
    let form = match (word.to_lowercase().replace('_', "").as_str(), in_condition) {
        ("else" | "otherwise", true) => return Some(INSTEAD_OF_ELSE.to_owned()),
        _ if items.iter().any(|(_, item)| item.name.text == word) => {
            return for_item(word, items, in_condition);
        }
        ("after" | "delay" | "wait" | "sleep" | "timer" | "elapsed", true) => "Timeout(1s)",
        ("each" | "interval" | "periodic" | "repeat", true) => "Every(1s)",
        ("on" | "onevent" | "receive" | "received", true) => "EventReceived(Name)",
        ("onmessage" | "msg" | "msgreceived", true) => "MessageReceived(Name)",
        ("when" | "if" | "guard", true) => "{ condition }",
        ("enter" | "onenter" | "onentry", true) => "Entry",
        ("leave" | "onleave" | "onexit", true) => "Exit",
        ("true" | "always" | "default" | "", true) => "noCondition",
        ("fire" | "post" | "trigger", false) => "Raise(Name)",
        ("broadcast", false) => "Publish(Name)",
        ("goto", false) => "| target",
        _ => return None,
    };
    Some(format!("did you mean `{form}`?"))
}

fn for_item(name: &str, items: &Items<'_>, in_condition: bool) -> Option<String> {
    let (_, item) = items.iter().find(|(_, item)| item.name.text == name)?;
    let (verb, rest) = match (item.kind, in_condition) {
        (ItemKind::Event, true) => ("EventReceived(", ""),
        (ItemKind::Event, false) => ("Raise(", ""),
        (ItemKind::Message, true) => ("MessageReceived(", ""),
        (ItemKind::Message, false) => ("Send(to, ", ""),
        (ItemKind::Output, true) => return None,
        (ItemKind::Output, false) => ("Emit(", ""),
        (ItemKind::Call, true) => ("Answered(", "(..)"),
        (ItemKind::Call, false) => ("Call(", ""),
    };
    let rest = if in_condition || item.fields.is_empty() { rest } else { "(...)" };
    Some(format!("did you mean `{verb}{name}{rest})`?"))
}

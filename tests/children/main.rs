//! Child machines: one, many, nested, and under each host.

mod many;
mod one;
mod replies;
mod stored;

use fsm_runtime::{CallId, Context, Item, Output, Protocol};

/// Drains `cx`, and gives a word for each output and the ids of the calls.
fn drained<P: Protocol>(cx: &mut Context<P>) -> (String, Vec<CallId>) {
    let mut calls = Vec::new();
    let words = cx.drain().map(|output| match output {
        Output::Call { info, call } => {
            calls.push(Into::<fsm_runtime::CallInfo>::into(info).id);
            call.name().to_owned()
        }
        Output::Cancel(_) => "cancel".to_owned(),
        Output::Emit(item) => item.name().to_owned(),
        Output::Returned { item, reason } => format!("{}:{reason:?}", item.name()),
        _ => "other".to_owned(),
    });
    (words.collect::<Vec<_>>().join(" "), calls)
}

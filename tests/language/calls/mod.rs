//! Calls, with each test playing the host by hand.

mod bounds;
mod done;
mod features;
mod owners;
mod services;

use fsm_runtime::{CallId, Context, Item, Output, Protocol};

/// What a test has drained from a context.
#[derive(Default)]
struct Host {
    /// Each call's id, in the order made.
    ids: Vec<CallId>,
}

impl Host {
    /// Drains `cx`. A call shows as its name, and a cancellation as the position of its call.
    fn drain<P: Protocol, S>(&mut self, cx: &mut Context<P, S>) -> Vec<String> {
        let lines = cx.drain().map(|output| match output {
            Output::Call { info, call } => {
                let info: fsm_runtime::CallInfo = info.into();
                assert_eq!(info.is_repeat, self.ids.contains(&info.id));
                self.ids.push(info.id);
                call.name().to_owned()
            }
            Output::Cancel(id) => {
                format!("cancel {}", self.ids.iter().position(|&it| it == id.into()).unwrap())
            }
            Output::Emit(item) => format!("emit {}", item.name()),
            Output::Returned { item, reason } => format!("{} {reason:?}", item.name()),
            _ => "other".to_owned(),
        });
        lines.collect()
    }
}

const NOTHING: [&str; 0] = [];

use crate::{assert_clean, assert_only};

const CLIENT: &str = "
Script: Client
States: <idle done>
StartState: idle
FinalStates: <done>
Events: msg:ask msg:thanks
Rules: idle | noCondition -> Send(server(), ask), Send(server(), thanks) | done
";

/// A protocol whose server takes `ask` with this action, and has these lines after it.
fn protocol(action: &str, more: &str) -> String {
    format!(
        "Protocol: Desk {CLIENT} Script: Server States: <up> StartState: up
         Rules: up | MessageReceived(ask) -> {action} {more}"
    )
}

const UNRECEIVED: &str = "the message `thanks` is sent, but no script of `Desk` receives it";

#[test]
fn a_rule_or_an_initiator_has_to_take_it() {
    assert_only(&protocol("noFunction", ""), UNRECEIVED);
    assert_only(&protocol("Reply(thanks)", "up | MessageReceived(thanks) -> Defer"), UNRECEIVED);
    assert_clean(&protocol("noFunction", "up | Message(thanks) -> smile()"));
    assert_clean(&protocol("noFunction", "InitiateBy: msg:thanks"));
    assert_clean(&protocol("noFunction", "").replace("Desk", "Desk Allow: unreceived_message"));
    assert_only(
        &protocol("noFunction", "up | MessageReceived(thnaks) | up"),
        "no message `thnaks`",
    );
}

#[test]
fn a_lone_script_has_peers_elsewhere() {
    assert_clean(CLIENT);
    assert_clean(&format!("Protocol: Desk {CLIENT}"));
}

#[test]
fn rust_with_the_context_may_take_it() {
    let serve = |body| format!("Functions: fn serve(&mut self, cx: &mut DeskContext) {{ {body} }}");
    assert_clean(&protocol("written_elsewhere(cx)", ""));
    assert_clean(&protocol("{ self.message_received(|_| true, cx); }", ""));
    assert_clean(&protocol("serve(cx)", &serve("self.written_elsewhere(cx)")));
    assert_only(&protocol("serve(cx)", &serve("cx.reply(DeskMessage::Ask)")), UNRECEIVED);
}

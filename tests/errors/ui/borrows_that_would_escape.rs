fsm_runtime::fsm_script! {
    Script: Caller
    States: <calling>
    StartState: calling
    Parameters: peer: String
    Events: event:Call msg:hello
    Rules:
        calling | EventReceived(Call) -> Send(self.peer.as_str(), hello)
}

fsm_runtime::fsm_script! {
    Script: Borrower
    States: <reading>
    StartState: reading
    Events: event:Text(text: &str)
    Rules:
        reading | EventReceived(Text) | reading
}

fn main() {}

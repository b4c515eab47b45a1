#![deny(deprecated)]

fsm_runtime::fsm_script! {
    Protocol: Reviewing
    Events: msg:submit msg:approve msg:object msg:thanks

    Script: Author
    States: <draft waiting[environment] fixing merged>
    StartState: draft
    FinalStates: <merged>
    Rules:
        draft   | noCondition | waiting
        waiting | MessageReceived(approve) -> Reply(thanks) | merged
        waiting | MessageReceived(object) | fixing
        fixing  | Timeout(1h) -> Reply(submit) | waiting

    Script: Reviewer
    States: <reading sulking done>
    StartState: reading
    FinalStates: <done>
    Rules:
        reading | MessageReceived(submit) -> Reply(approve) | done
        reading | Timeout(1d) | sulking
        sulking | MessageReceived(submit) -> Reply(object)
}

fn main() {}

//! Retries that get through in the end, and loops that no luck ends.

use fsm_runtime::explore::{Explorer, Problem};
use fsm_runtime::fsm_script;

use crate::{alone, failure, labels};

fsm_script! {
    Script: Upload
    Derive: Clone, Debug, PartialEq, Eq, Hash
    States: <sending resting checking stored>
    StartState: sending
    FinalStates: <stored>
    Events:
        call:Put -> bool
        call:Check -> bool
        event:Restart
    Rules:
        sending  | Entry -> Call(Put)
        sending  | Answered(Put(true)) | checking
        sending  | Answered(Put(false)) | resting
        checking | Entry -> Call(Check)
        checking | Answered(Check(true)) | stored
        checking | Answered(Check(false)) | resting
        <sending checking> | Timeout(5s) | resting
        resting  | Timeout(1s) | sending
        resting  | EventReceived(Restart) | resting
}

fn upload(put: &'static [bool], check: &'static [bool]) -> Explorer<Upload> {
    let replies = move |_: &_| {
        let checks = check.iter().map(|&it| UploadReply::Check(it));
        put.iter().map(|&it| UploadReply::Put(it)).chain(checks).collect()
    };
    alone(Upload::new).answer_calls(replies).must_terminate()
}

const EITHER: &[bool] = &[false, true];

#[test]
fn a_call_that_can_succeed_does_in_the_end() {
    let unfair = failure(&upload(EITHER, EITHER), Problem::Endless);
    let fair = upload(EITHER, EITHER).fair_retries();
    fair.check().assert_passed();
    assert_eq!(fair.replay(unfair.steps()), Ok(None));
}

#[test]
fn a_retry_that_cannot_succeed_is_shown_with_its_answers() {
    let found = failure(&upload(&[true], &[false]).fair_retries(), Problem::Endless);
    assert_eq!(
        labels(&found),
        [
            "a's Upload gets the answer Put(true)",
            "a's Upload gets the answer Check(false)",
            "the 1s timer of a's Upload fires"
        ]
    );
}

#[test]
fn the_environment_may_still_keep_a_run_going() {
    let restarted = |explorer: Explorer<Upload>| explorer.fair_retries().check().problem();
    let often = upload(EITHER, EITHER).may_give("a", UploadEvent::Restart, 3);
    assert_eq!(restarted(often), None);
    let chatter =
        alone(Chatter::new).may_repeat("a", ChatterEvent::Ask).must_terminate().fair_retries();
    assert_eq!(labels(&failure(&chatter, Problem::Endless)), ["a gets Ask"]);
}

fsm_script! {
    Script: Chatter
    Derive: Clone, Debug, PartialEq, Eq, Hash
    States: <open closed>
    StartState: open
    FinalStates: <closed>
    Events: event:Ask out:Tell
    Rules:
        open | EventReceived(Ask) -> Emit(Tell) | open
        open | Timeout(1h) | closed
}

fsm_script! {
    Protocol: Rally
    Derive: Clone, Debug, PartialEq, Eq, Hash
    Events: msg:ask msg:grant

    Script: Client
    States: <asking resting done>
    StartState: asking
    FinalStates: <done>
    Parameters: is_greedy: bool
    Rules:
        asking  | Entry -> Send("server", ask)
        asking  | MessageReceived(grant) AND { self.is_greedy } | asking
        asking  | MessageReceived(grant) | done
        asking  | Timeout(1s) AND { self.is_greedy } | done
        asking  | Timeout(1s) | resting
        resting | MessageReceived(grant) -> noFunction
        resting | Timeout(1s) | asking

    Script: Server
    States: <serving>
    StartState: serving
    Rules:
        serving | MessageReceived(ask) -> Send("client", grant)
}

fn rally(is_greedy: bool) -> Explorer<Rally> {
    Explorer::new(["client", "server"])
        .start("client", move |cx| Client::new(is_greedy, cx))
        .start("server", Server::new)
        .may_wait(|_: &Server| true)
        .tolerate(|_, _| true)
        .capacity(2)
        .backpressure()
        .must_terminate()
}

#[test]
fn a_message_that_is_sent_again_and_again_is_answered_in_time() {
    failure(&rally(false).losses(1), Problem::Endless);
    rally(false).losses(1).fair_retries().check().assert_passed();
}

#[test]
fn a_timeout_need_never_win() {
    let found = failure(&rally(true).fair_retries(), Problem::Endless);
    assert_eq!(labels(&found), ["server gets Ask from client", "client gets Grant from server"]);
}

//! Outstanding calls in a snapshot, under the same script and under a changed one.

use fsm_runtime::{CallId, Context, Machine, Output, Reason};

use crate::FORMATS;

version!(first {
    States: <asking done>
    StartState: asking
    FinalStates: <done>
    Events: call:Price(item: u8, count: u8) -> u32  call:Stock -> bool
    Rules:
        asking | Entry -> Call(Price(1, 2)), Call(Stock)
        asking | Answered(Price(cents)) AND { *cents > 0 } -> noFunction
        asking | Answered(Stock) -> noFunction
        asking | Done | done
});

fn asked() -> (first::Job, first::JobContext, [CallId; 2]) {
    let mut cx = Context::new();
    cx.set_call_origin(9);
    let job = first::Job::new(&mut cx);
    let ids = Vec::from_iter(job.calls().map(|(id, _)| id));
    (job, cx, ids.try_into().unwrap())
}

#[test]
fn a_restored_machine_repeats_what_is_outstanding_under_the_same_id() {
    let (mut job, mut cx, [price, stock]) = asked();
    job.handle_answer(stock, first::JobReply::Stock(true), &mut cx).unwrap();
    for format in FORMATS {
        let (mut job, mut cx): (first::Job, _) = (format.convert(&job), Context::new());
        assert!(job.polls());
        job.pulse(&mut cx).unwrap();
        let outputs: Vec<_> = cx.drain().collect();
        let [Output::Call { info, call }] = &outputs[..] else { panic!("one call") };
        assert_eq!((info.id, info.is_repeat), (price, true));
        assert!(matches!(call, first::JobCall::Price { item: 1, count: 2 }));

        let twice = job.handle_answer(stock, first::JobReply::Stock(true), &mut cx);
        assert_eq!(twice.unwrap_err().reason(), Some(Reason::Stale));
        job.handle_answer(price, first::JobReply::Price(5), &mut cx).unwrap();
        assert!(job.final_state());
        assert!(format.convert::<first::Job>(&job).final_state());
    }
}

#[test]
fn an_answer_that_was_handed_back_still_spoils_done() {
    let (mut job, mut cx, [price, stock]) = asked();
    job.handle_answer(price, first::JobReply::Price(0), &mut cx).unwrap_err();
    for format in FORMATS {
        let mut job: first::Job = format.convert(&job);
        job.handle_answer(stock, first::JobReply::Stock(true), &mut Context::new()).unwrap();
        assert_eq!(format.convert::<first::Job>(&job).state(), first::JobState::Asking);
    }
}

version!(reordered {
    States: <fresh done outer<asking>>
    StartState: asking
    FinalStates: <done>
    Events:
        call:Stock -> bool
        /// It has a new name, a new field and a new type of answer.
        #[serde(alias = "Price")]
        call:Quote(count: u8, note: Option<String>, item: u8) -> String
    Rules:
        asking | Entry -> Call(Stock), Call(Quote(0, None, 0))
        asking | Answered(_) -> noFunction
        asking | Done | done
});

#[test]
fn calls_are_found_by_name_in_a_script_that_has_grown() {
    let (job, _, [price, stock]) = asked();
    for format in FORMATS {
        let (mut job, mut cx): (reordered::Job, _) = (format.convert(&job), Context::new());
        let call = job.calls().next().unwrap().1;
        assert!(matches!(call, reordered::JobCall::Quote { item: 1, count: 2, note: None }));
        job.handle_answer(price, reordered::JobReply::Quote("free".into()), &mut cx).unwrap();
        job.handle_answer(stock, reordered::JobReply::Stock(false), &mut cx).unwrap();
        assert!(job.final_state());
    }
}

version!(moved {
    States: <asking other>
    StartState: asking
    Events: call:Price(item: u8, count: u8) -> u32  call:Stock -> bool
    Rules:
        asking | Entry -> Call(Stock)
        asking | Answered(Stock) -> Call(Price(0, 0)) | other
        other  | Answered(Price) | asking
});

version!(narrowed {
    Capacity: [calls = 1]
    States: <asking>
    StartState: asking
    Events: call:Price(item: u8, count: u8) -> u32  call:Stock -> bool
    Rules:
        asking | Entry -> Call(Stock)
        asking | Every(1s) -> Call(Price(0, 0))
        asking | Answered(_) -> noFunction
});

version!(emitting {
    States: <asking done>
    StartState: asking
    FinalStates: <done>
    Events: event:Priced
    Rules: asking | EventReceived(Priced) | done
});

#[test]
fn a_script_that_could_not_take_the_answers_is_refused() {
    let (job, ..) = asked();
    for format in FORMATS {
        for (why, expected) in [
            (
                format.misfit::<moved::Job>(&job),
                "`Price` is outstanding for `asking`, which no longer",
            ),
            (format.misfit::<narrowed::Job>(&job), "past the most calls"),
            (format.misfit::<emitting::Job>(&job), "`Price`"),
        ] {
            assert!(why.contains(expected), "{why}");
        }
    }
}

version!(bridging {
    States: <asking done>
    StartState: asking
    FinalStates: <done>
    Events: event:Priced  call:Stock -> bool
    Rules:
        asking | Entry -> Call(Stock)
        asking | Answered(Stock) OR EventReceived(Priced) | done
});

#[test]
fn a_machine_from_before_a_call_was_added_must_have_another_way_out() {
    let old = emitting::Job::new(&mut Context::new());
    for format in FORMATS {
        let why = format.misfit::<first::Job>(&old);
        assert!(
            why.contains("`asking` now waits for a call that this machine never made"),
            "{why}"
        );

        let mut job: bridging::Job = format.convert(&old);
        job.handle_event(bridging::JobEvent::Priced, &mut Context::new()).unwrap();
        assert!(format.convert::<emitting::Job>(&job).final_state());
    }
}

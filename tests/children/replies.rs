//! A reply finds the very child that asked, through regions and grandchildren.

use fsm_runtime::{Coordinator, Envelope, Report, fsm_script};

fsm_script! {
    Protocol: Survey
    Allow: unreceived_message
    Events: event:Begin  event:Again  msg:ask(number: u8)  msg:tell(number: u8)

    Script: Asker
    States: <asking told(number: u8)>
    StartState: asking
    FinalStates: <told>
    Parameters: number: u8
    Rules:
        asking | Entry -> Send("oracle", ask(self.number))
        asking | MessageReceived(tell(number)) | told(number + 100 * self.number)

    Script: Pair
    States: <both summed>
    StartState: both
    FinalStates: <summed>
    Variables: heard: Vec<u8>
    Rules:
        both | Entry -> Spawn(Asker(number) for number in [0, 1])
        both | Finished(Asker::told(number)) -> { self.heard.push(number) }
        both | Done | summed

    Script: Poll
    Allow: dead_end
    States: <on[parallel]<work<asking over> lamp>>
    StartState: on
    Variables: heard: Vec<u8>
    InitiateBy: event:Begin
    Rules:
        asking | Entry -> Spawn(Pair)
        asking | EventReceived(Again) | asking
        asking | Finished(Pair(pair)) -> { self.heard = pair.heard } | over
}

fn questions(agent: &mut Coordinator<Survey>) -> Vec<Envelope<SurveyMessage>> {
    let sent = agent
        .drain()
        .filter_map(|it| if let Report::Send(envelope) = it { Some(envelope) } else { None });
    sent.collect()
}

#[test]
fn each_reply_reaches_its_asker_and_none_reaches_a_later_visit() {
    let mut agent = Coordinator::<Survey>::new("poll");
    let id = agent.handle_event(SurveyEvent::Begin).unwrap();
    let old = questions(&mut agent);
    agent.handle_event_for(id, SurveyEvent::Again);
    let new = questions(&mut agent);

    let mut tell = |question: &Envelope<_>, number| {
        agent.handle_message(Envelope::new("oracle", question.from, SurveyMessage::Tell { number }))
    };
    assert_eq!([tell(&old[0], 1), tell(&new[1], 2), tell(&new[0], 3)], [None, Some(id), Some(id)]);
    assert!(matches!(agent.get(id), Some(Survey::Poll(poll)) if poll.heard == [102, 3]));
}

//! Messages, initiation, inheritance, and the language as it was written in 1999.

use std::time::Duration;

use fsm_runtime::{
    Address, Context, Delivery, Envelope, Input, Machine, MachineId, Output, Reason, fsm_script,
};

use crate::returned;

#[derive(Clone, Debug, PartialEq)]
struct Task {
    size: u32,
}

fsm_script! {
    Protocol: Market
    Allow: unreceived_message
    Derive: Debug, PartialEq
    Events:
        msg:cfp(task: Task)   msg:propose(price: u32)   msg:refuse
        msg:accept-proposal   msg:reject-proposal       msg:done
        out:Work(task: Task)  event:Finished  event:Need(task: Task, from: Address)  event:Sold(price: u32)
    SharedVariables:
        load: u32 = 0

    Script: Bidder
    States: <deciding waiting working idle>
    StartState: deciding
    FinalStates: <idle>
    Parameters:
        task: Task
    InitiateBy:
        msg:cfp -> noFunction
    Events:
        event:Finished -> checkFsmID
    Rules:
        deciding | { cx.shared.load < 3 } -> Reply(propose(self.price())) | waiting
        deciding | noCondition -> Reply(refuse) | idle
        waiting  | MessageReceived(accept-proposal) -> Emit(Work(self.task.clone())) | working
        waiting  | MessageReceived(reject-proposal) OR Timeout(30s) | idle
        working  | EventReceived(Finished) -> Reply(done) | idle
    Functions:
        fn price(&self) -> u32 { self.task.size * 10 }

    Script: Buyer
    States: <asking over>
    StartState: asking
    FinalStates: <over>
    Parameters:
        from: Address
    InitiateBy:
        event:Need -> Send(from, cfp(task))
    Rules:
        asking | MessageReceived(propose(price)) AND { sender.agent == self.from.agent }
            -> accept(cx), Publish(Sold(price)) | over
    Functions:
        fn accept(&self, cx: &mut MarketContext) { cx.reply(MarketMessage::AcceptProposal) }
}

const BUYER: Address = Address::new("buyer").with_machine(MachineId::new(7).unwrap());
const SELLER: Address = Address::new("seller");

fn bidder(cx: &mut MarketContext) -> Bidder {
    cx.set_address(SELLER);
    let cfp = Envelope::new(BUYER, SELLER, MarketMessage::Cfp { task: Task { size: 4 } });
    let mut bidder = Bidder::initiate(cfp, cx).unwrap();
    assert_eq!(bidder.state(), BidderState::Deciding, "initiating does not pulse");
    bidder.pulse(cx).unwrap();
    bidder
}

fn sent(from: Address, to: Address, body: MarketMessage) -> fsm_runtime::OutputOf<Market> {
    Output::Send(Envelope { from, to, body })
}

#[test]
fn an_initiated_machine_takes_its_parameters_and_replies_to_the_sender() {
    let mut cx = Context::new();
    let mut bidder = bidder(&mut cx);
    bidder
        .handle_message(Envelope::new(BUYER, SELLER, MarketMessage::AcceptProposal), &mut cx)
        .unwrap();
    bidder.handle_event(MarketEvent::Finished, &mut cx).unwrap();
    let expected = [
        sent(SELLER, BUYER, MarketMessage::Propose { price: 40 }),
        Output::Emit(MarketOutput::Work { task: Task { size: 4 } }),
        sent(SELLER, BUYER, MarketMessage::Done),
    ];
    assert_eq!(cx.drain().collect::<Vec<_>>(), expected);
    assert!(bidder.final_state());
}

#[test]
fn shared_variables_reach_guards() {
    let mut cx = MarketContext::new();
    cx.shared.load = 3;
    assert!(bidder(&mut cx).final_state());
    assert_eq!(cx.next_output(), Some(sent(SELLER, BUYER, MarketMessage::Refuse)));
}

#[test]
fn input_that_initiates_nothing_is_handed_back() {
    let error = Bidder::initiate(MarketMessage::Done, &mut Context::new()).unwrap_err();
    assert_eq!(error.reason(), Some(Reason::Unhandled));
    assert_eq!(error.item, Some(Input::Message(MarketMessage::Done.into())));
}

#[test]
fn input_after_the_deadline_is_not_accepted() {
    let mut cx = Context::new();
    let mut bidder = bidder(&mut cx);
    cx.advance(Duration::from_secs(30));
    let error = bidder.handle_message(MarketMessage::AcceptProposal, &mut cx).unwrap_err();
    assert_eq!(error.reason(), Some(Reason::Finished));
}

#[test]
fn a_guard_sees_the_sender_of_this_message_and_a_refusal_leaves_reply_to_alone() {
    let mut cx = Context::new();
    cx.set_address(BUYER);
    let mut buyer =
        Buyer::initiate(MarketEvent::Need { task: Task { size: 1 }, from: SELLER }, &mut cx)
            .unwrap();
    let bid = |from: Address| Envelope::new(from, BUYER, MarketMessage::Propose { price: 9 });
    buyer.deliver_messages([bid("stranger".into())], &mut cx);
    buyer.pulse(&mut cx).unwrap();
    assert_eq!(buyer.reply_to, Address::HOST);
    assert_eq!(
        cx.next_output(),
        Some(sent(BUYER, SELLER, MarketMessage::Cfp { task: Task { size: 1 } }))
    );
    assert_eq!(returned(&mut cx), [("propose", Reason::Refused)]);

    buyer.handle_message(bid(SELLER), &mut cx).unwrap();
    let expected = [
        sent(BUYER, SELLER, MarketMessage::AcceptProposal),
        Output::Publish(MarketEvent::Sold { price: 9 }),
    ];
    assert_eq!(cx.drain().collect::<Vec<_>>(), expected);
}

#[test]
fn check_fsm_id_admits_only_what_is_addressed_to_the_machine() {
    let mut cx = Context::new();
    let mut bidder = bidder(&mut cx);
    bidder.handle_message(MarketMessage::AcceptProposal, &mut cx).unwrap();
    let mut any = Market::from(bidder);
    let error = any.handle(MarketEvent::Finished.into(), Delivery::Offered, &mut cx).unwrap_err();
    assert_eq!((error.reason(), any.state_name()), (Some(Reason::Filtered), "working"));
    any.handle(MarketEvent::Finished.into(), Delivery::Addressed, &mut cx).unwrap();
    assert!(any.final_state());
}

fsm_script! {
    Script: DoorFSM
    InheritsFrom: FSM
    States: <"Closed" "Half Open" Wide>
    StartState: "Closed"
    FinalStates: <Wide>
    Variables:
        knockCount: u32;
        lastSeen: &'static str = "";
    InitiateBy:
        event:Built -> onBuilt,
        msg:"open-up" -> noFunction
    Events:
        event:Knock -> isAwake
        msg:Key -> noCondition
    Rules:
        "Closed" | Event("Knock") AND NOT isTired() -> countKnock(currentevent) | "Half Open".
        "Half Open" | Message("Key") -> { self.lastSeen = currentmsg.name() } | "Half Open";
        "Half Open" | MessageReceived("Push Hard") || (isTired() && !isTired()) -> thankSender(cx) | Wide
    Functions:
        fn onBuilt(&mut self, event: DoorFSMEvent) { self.lastSeen = event.name() }
        fn isAwake(&self, _event: &DoorFSMEvent) -> bool { self.knockCount < 100 }
        fn isTired(&self) -> bool { self.knockCount > 5 }
        fn countKnock(&mut self, event: &DoorFSMEvent) {
            self.knockCount += 1;
            self.lastSeen = event.name();
        }
        fn thankSender(&self, cx: &mut DoorFSMContext) { cx.send(self.reply_to, DoorFSMMessage::OpenUp) }
}

#[test]
fn a_script_in_the_original_layout_runs() {
    let mut cx = Context::new();
    let mut door = DoorFSM::initiate(DoorFSMEvent::Built, &mut cx).unwrap();
    assert_eq!(door.lastSeen, "Built");
    door.handle_event(DoorFSMEvent::Knock, &mut cx).unwrap();
    assert_eq!(
        (door.state().to_string().as_str(), door.knockCount, door.lastSeen),
        ("Half Open", 1, "Knock")
    );
    door.handle_message(DoorFSMMessage::Key, &mut cx).unwrap();
    assert_eq!(door.lastSeen, "Key");
    door.handle_message(Envelope::new("guest", "door", DoorFSMMessage::PushHard), &mut cx).unwrap();
    assert!(door.final_state());
    assert_eq!(
        cx.next_output(),
        Some(Output::Send(Envelope::new(Address::HOST, "guest", DoorFSMMessage::OpenUp)))
    );
}

#[test]
fn a_filter_function_turns_input_away() {
    let mut cx = Context::new();
    let mut door = DoorFSM::new(&mut cx);
    door.knockCount = 100;
    door.deliver_events([DoorFSMEvent::Knock], &mut cx);
    assert_eq!(returned(&mut cx), [("Knock", Reason::Filtered)]);
}

fsm_script! {
    Protocol: Jobs
    Events: event:Go event:Cancel event:Skip event:Start(label: &'static str)

    Script: Logged
    States: <running>
    Variables: log: Vec<&'static str>
    InitiateBy: event:Start(label) -> note(label)
    Rules:
        running | Entry -> note("parent enters")
        running | Exit -> note("parent exits")
    Functions:
        fn note(&mut self, line: &'static str) { self.log.push(line) }
        fn greeting(&self) -> &'static str { "parent's function" }

    Script: Cancellable
    InheritsFrom: Logged
    States: <cancelled>
    FinalStates: <cancelled>
    Rules:
        * | EventReceived(Cancel) -> note(self.greeting()) | cancelled
        running | EventReceived(Skip) -> note("parent's rule")

    Script: Job
    InheritsFrom: <Cancellable Logged>
    States: <running<first second>>
    StartState: running
    Rules:
        running | Entry -> note("child enters")
        running | Exit -> note("child exits")
        running | EventReceived(Skip) -> note("child's rule")
        first | EventReceived(Go) | second
    Functions:
        fn greeting(&self) -> &'static str { "child's function" }
}

#[test]
fn an_heir_gets_states_variables_initiators_rules_hooks_and_functions() {
    let mut cx = Context::new();
    let mut job = Job::initiate(JobsEvent::Start { label: "started" }, &mut cx).unwrap();
    for event in [JobsEvent::Skip, JobsEvent::Go, JobsEvent::Cancel] {
        job.handle_event(event, &mut cx).unwrap();
    }
    let expected = [
        "started",
        "parent enters",
        "child enters",
        "child's rule",
        "child exits",
        "parent exits",
        "child's function",
    ];
    assert_eq!(job.log, expected);
    assert_eq!(job.state(), JobState::Cancelled);
}

mod whole_sets {
    use std::hash::Hash;

    fsm_runtime::fsm_script! {
        Protocol: Lab
        Derive: Clone, PartialEq, Eq, Hash, Serialize, Deserialize
        Allow: dead_end

        Script: Counter
        Derive: Debug
        States: <on(count: u8)>
        StartState: on(1)

        Script: Scale
        Derive: Clone
        States: <on>
        StartState: on
        Variables: grams: f64

        Script: Probe
        Derive: !Clone, !Serialize
        States: <on>
        StartState: on
        Variables: file: Option<std::fs::File>
    }

    #[test]
    fn a_script_gets_each_set_of_derives_about_which_it_says_nothing() {
        fn copy<T: Clone + Eq + Hash>(value: &T) -> T {
            value.clone()
        }
        let mut cx = fsm_runtime::Context::new();
        let counter = Counter::new(&mut cx);
        let text = serde_json::to_string(&copy(&counter)).unwrap();
        assert_eq!(serde_json::from_str::<Counter>(&text).unwrap(), counter);
        assert!(serde_json::to_string(&Scale::new(&mut cx).clone()).unwrap().contains("grams"));
        assert!(Probe::new(&mut cx).file.is_none());
    }
}

use super::*;

fn states<L>(network: &Network<L>) -> [TcpState; 2] {
    network.ends.each_ref().map(Tcp::state)
}

fn connected() -> Network<fn(Segment) -> bool> {
    let mut network: Network<fn(Segment) -> bool> = Network::new(|_| false);
    network.call(SERVER, TcpEvent::Listen);
    network.call(CLIENT, TcpEvent::Connect);
    network.run(Time::MAX);
    network.log.clear();
    network
}

fn arrived(seq: u32, ack: Option<u32>, control: Control) -> TcpEvent {
    TcpEvent::Arrived { segment: Segment { seq, ack, control: Some(control) } }
}

#[test]
fn lost_segments_are_sent_again() {
    let expected = [
        "0ns client: Syn seq=100 (lost)",
        "1s client: Syn seq=100",
        "1s server: Syn seq=300 ack=101",
        "1s client: seq=101 ack=301",
        "1s client: Connected",
        "1s server: Connected",
        "1s client: Fin seq=101 ack=301",
        "1s server: seq=301 ack=102",
        "1s server: PeerClosed",
        "1s server: Fin seq=301 ack=102",
        "1s client: seq=102 ack=302 (lost)",
        "1s client: PeerClosed",
        "2s server: Fin seq=301 ack=102",
        "2s client: seq=102 ack=302",
        "242s client closed, server closed",
    ];
    assert_eq!(conversation(), expected);
}

#[test]
fn both_ends_can_open_at_once_and_close_at_once() {
    let mut network = Network::new(|_| false);
    network.call(CLIENT, TcpEvent::Connect);
    network.call(SERVER, TcpEvent::Connect);
    network.run(Time::ZERO);
    assert_eq!(states(&network), [TcpState::Established; 2]);
    network.call(CLIENT, TcpEvent::Close);
    network.call(SERVER, TcpEvent::Close);
    network.run(Time::ZERO);
    assert_eq!(states(&network), [TcpState::TimeWait; 2]);
}

#[test]
fn a_closed_port_refuses() {
    let mut network = Network::new(|_| false);
    network.call(CLIENT, TcpEvent::Connect);
    network.run(Time::MAX);
    assert_eq!(network.log[1..], ["0ns server: Rst seq=0 ack=101", "0ns client: Refused"]);
    assert_eq!(states(&network), [TcpState::Closed; 2]);
}

#[test]
fn a_silent_peer_is_given_up_after_doubling_waits() {
    let mut network = Network::new(|_| true);
    network.call(CLIENT, TcpEvent::Connect);
    network.run(Time::MAX);
    let times: Vec<_> = network.log.iter().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(times, ["0ns", "1s", "3s", "7s", "15s", "31s", "63s", "127s"]);
    assert_eq!(network.log[7], "127s client: TimedOut");
}

#[test]
fn only_a_reset_with_the_right_number_counts() {
    let mut network = connected();
    network.call(CLIENT, arrived(999, None, Control::Rst));
    assert_eq!(states(&network), [TcpState::Established; 2]);
    network.call(CLIENT, arrived(301, None, Control::Rst));
    assert_eq!(network.log, ["0ns client: Reset"]);
    assert_eq!(states(&network)[CLIENT], TcpState::Closed);
}

#[test]
fn an_old_syn_leaves_the_server_listening() {
    let mut network = Network::new(|_| false);
    network.call(SERVER, TcpEvent::Listen);
    network.call(SERVER, arrived(90, None, Control::Syn));
    network.run(Time::MAX);
    assert_eq!(network.log, ["0ns server: Syn seq=300 ack=91", "0ns client: Rst seq=91"]);
    assert_eq!(states(&network)[SERVER], TcpState::Listen);
}

#[test]
fn one_segment_can_acknowledge_and_close() {
    let mut network = connected();
    network.call(CLIENT, TcpEvent::Close);
    network.call(CLIENT, arrived(301, Some(102), Control::Fin));
    assert_eq!(states(&network)[CLIENT], TcpState::TimeWait);
}

#[test]
fn a_close_during_the_handshake_waits_for_its_end() {
    let mut network = Network::new(|_| false);
    network.call(SERVER, TcpEvent::Listen);
    network.call(CLIENT, TcpEvent::Connect);
    let (_, segment) = network.wire.pop_front().unwrap();
    network.call(SERVER, TcpEvent::Arrived { segment });
    network.call(SERVER, TcpEvent::Close);
    assert_eq!(states(&network)[SERVER], TcpState::SynReceived);
    network.run(Time::MAX);
    assert_eq!(states(&network), [TcpState::CloseWait, TcpState::FinWait2]);
}

#[test]
fn a_connection_opens_and_closes_whichever_three_segments_are_lost() {
    for lost in (0_u32..1 << 12).filter(|lost| lost.count_ones() <= 3) {
        let mut remaining = lost << 1;
        let mut network = Network::new(|_| {
            remaining >>= 1;
            remaining & 1 == 1
        });
        network.call(SERVER, TcpEvent::Listen);
        network.call(CLIENT, TcpEvent::Connect);
        network.run(Time::MAX);
        assert_eq!(states(&network), [TcpState::Established; 2], "{:#?}", network.log);
        network.call(CLIENT, TcpEvent::Close);
        network.call(SERVER, TcpEvent::Close);
        network.run(Time::MAX);
        assert_eq!(states(&network), [TcpState::Closed; 2], "{:#?}", network.log);
        assert!(!network.log.concat().contains("TimedOut"), "{:#?}", network.log);
    }
}

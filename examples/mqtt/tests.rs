use fsm_runtime::{Input, Reason};

use super::*;

fn connected() -> Device {
    let mut device = Device::new();
    device.handle(ClientEvent::Start);
    device.accept();
    device.log.clear();
    device
}

fn post(payload: &[u8]) -> ClientEvent<'_> {
    ClientEvent::Post { topic: "t", payload }
}

fn times_of<'a>(device: &'a Device, what: &str) -> Vec<&'a str> {
    device.log.iter().filter_map(|line| line.strip_suffix(what)).map(str::trim).collect()
}

#[test]
fn a_publication_outlives_the_connection() {
    let expected = [
        "0ns open",
        "0ns CONNECT boiler 60s",
        "0ns SUBSCRIBE #65535 boiler/set",
        "0ns PUBACK #7",
        "0ns deliver boiler/set 55",
        "60s PINGREQ",
        "75s PUBLISH #1 boiler/now 54",
        "75s close",
        "76s open",
        "76s close",
        "78s open",
        "78s CONNECT boiler 60s",
        "78s SUBSCRIBE #65535 boiler/set",
        "78s PUBLISH #1 boiler/now 54 again",
        "78s DISCONNECT",
        "78s close",
    ];
    assert_eq!(day(), expected);
}

#[test]
fn the_keep_alive_keeps_its_beat_while_the_states_inside_change() {
    let mut device = connected();
    for id in 1..=30 {
        device.handle(post(b"x"));
        assert_eq!(device.client.state(), ClientState::Publishing);
        device.sleep_until(7 * u64::from(id));
        device.handle(ClientEvent::PingResp);
        device.handle(ClientEvent::PubAck { id });
    }
    assert_eq!(times_of(&device, "PINGREQ"), ["60s", "120s", "180s"]);
}

#[test]
fn a_ping_does_not_extend_the_wait_for_an_acknowledgement() {
    let mut device = connected();
    device.sleep_until(55);
    device.handle(post(b"x"));
    device.sleep_until(65);
    assert_eq!(device.log, ["55s PUBLISH #1 t x", "60s PINGREQ", "65s close"]);
}

#[test]
fn a_broker_that_misses_a_ping_is_left() {
    let mut device = connected();
    device.sleep_until(71);
    assert_eq!(device.log, ["60s PINGREQ", "70s close", "71s open"]);
    device.accept();
    assert_eq!(device.client.next_deadline(), Some(Time::from_secs(131)));
}

#[test]
fn a_link_that_stays_full_is_left() {
    let mut device = connected();
    device.link.is_full = true;
    device.sleep_until(70);
    assert_eq!(device.log, ["70s close"]);
}

#[test]
fn the_backoff_doubles_up_to_its_limit_and_a_connection_resets_it() {
    let mut device = connected();
    let mut waits = Vec::new();
    for attempt in 0..8 {
        if attempt == 7 {
            device.accept();
        }
        device.handle(ClientEvent::Lost);
        let deadline = device.client.next_deadline().unwrap();
        waits.push((deadline - device.now).as_secs());
        device.sleep_until(deadline.since_origin().as_secs());
    }
    assert_eq!(waits, [1, 2, 4, 8, 16, 30, 30, 1]);
}

#[test]
fn a_refusal_backs_off_and_a_stop_ends_the_retries() {
    let mut device = Device::new();
    device.handle(ClientEvent::Start);
    device.handle(ClientEvent::Opened);
    device.handle(ClientEvent::ConnAck { accepted: false });
    assert_eq!(device.client.state(), ClientState::BackingOff);
    device.handle(ClientEvent::Stop);
    assert_eq!(device.client.next_deadline(), None);
    assert_eq!(times_of(&device, "close"), ["0ns"]);
}

#[test]
fn a_payload_that_cannot_be_sent_comes_back_uncopied() {
    let (mut device, buffer) = (connected(), vec![1, 2, 3]);
    device.link.is_full = true;
    let error = device.lend(|client, cx| client.handle_event(post(&buffer), cx)).unwrap_err();
    assert_eq!(error.action_error(), Some(&LinkFull));
    let Some(Input::Event(ClientEvent::Post { payload, .. })) = error.item else {
        panic!("{error}")
    };
    assert!(std::ptr::eq(payload, &*buffer));
    assert_eq!(device.client.state(), ClientState::Ready);
}

#[test]
fn a_stop_works_even_if_the_link_is_full() {
    let mut device = connected();
    device.link.is_full = true;
    device.handle(ClientEvent::Stop);
    assert_eq!(device.log, ["0ns close"]);
}

#[test]
fn an_old_acknowledgement_does_not_count_for_the_next_publication() {
    let mut device = connected();
    device.handle(post(b"first"));
    device.handle(ClientEvent::PubAck { id: 1 });
    device.handle(post(b"second"));
    let result = device.lend(|client, cx| client.handle_event(ClientEvent::PubAck { id: 1 }, cx));
    assert_eq!(result.unwrap_err().reason(), Some(Reason::Refused));
    assert_eq!(device.client.state(), ClientState::Publishing);
}

//! Subjects and workers. Running networks depend on these values, so they never change.

use fsm_runtime::nats::Network;

#[test]
fn a_name_is_one_token_of_a_subject() {
    assert_eq!(Network::new("market").subject("north-1_a"), "fsm.market.north-1_a");
    assert_eq!(Network::new("a.*").subject("> é\r\n~2E"), "fsm.a~2E~2A.~3E~20~C3~A9~0D~0A~7E2E");
    assert_eq!(Network::new("a/b c").stream_name(), "fsm-a~2Fb~20c");
}

#[test]
fn a_key_always_picks_the_same_worker() {
    let network = Network::new("n").split("a", 10).unwrap();
    let by_number = [0_u32, 1, 2, 3].map(|key| network.worker_for("a", &key).to_string());
    let by_text = ["", "order-17"].map(|key| network.worker_for("a", key).to_string());
    assert_eq!(by_number, ["a/0", "a/8", "a/5", "a/8"]);
    assert_eq!(by_text, ["a/5", "a/7"]);
    assert_eq!(network.worker_for("b", &1).as_str(), "b");
}

#[test]
fn a_split_that_cannot_work_is_refused() {
    let refusal = |name, workers| Network::new("n").split(name, workers).unwrap_err().to_string();
    assert_eq!(refusal("a", 0), "`a` cannot be split over 0 workers: there are between 1 and 1024");
    assert!(refusal("a-name-that-has-thirty-nine-bytes-in-it", 2).ends_with("40 bytes long"));
}

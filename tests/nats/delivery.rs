//! What arrives, where, and in which order.

use std::time::Duration;

use fsm_runtime::nats::transport::Limits;
use fsm_runtime::nats::{Network, Notice};
use fsm_runtime::{Address, Coordinator, MachineId, Report, fsm_script};
use tokio::time::timeout;

use crate::post::{Kind, Mishap, Post};
use crate::tape::{join_fake, leave, next_line, say};

#[tokio::test(start_paused = true)]
async fn a_key_goes_to_one_worker_whoever_sends_it() {
    let (post, network) = (Post::new(), Network::new("n").split("ear", 3).unwrap());
    for name in ["ann", "bob"] {
        let mut speaker = join_fake(&post, &network, name).await;
        for topic in 0..60 {
            say(&mut speaker, "ear", topic, format!("{name} {topic}"));
        }
        leave(speaker).await;
    }
    for worker in ["ear/0", "ear/1", "ear/2"] {
        let is_mine = |topic: &u32| network.worker_for("ear", topic).as_str() == worker;
        let topics: Vec<u32> = (0..60).filter(is_mine).collect();
        assert!(topics.len() > 10);
        let mut listener = join_fake(&post, &network, worker).await;
        for name in ["ann", "bob"] {
            for topic in &topics {
                assert_eq!(next_line(&mut listener).await, format!("{name} {topic}"));
            }
        }
        assert_eq!(listener.agent().len(), topics.len());
    }
}

#[tokio::test(start_paused = true)]
async fn order_holds_and_nothing_comes_twice_whatever_fails() {
    const COUNT: u32 = 300;
    let (post, network) = (Post::new().of_kind(Kind::Replicated2_10), Network::new("n"));
    let mut speaker = join_fake(&post, &network, "speaker").await;
    let mut listener = join_fake(&post, &network, "listener").await;
    let mut random = fastrand::Rng::with_seed(1);
    let speaking = async {
        for number in 0..COUNT {
            match random.u8(..12) {
                0 => post.fail([Mishap::Refused]),
                1 => post.fail([Mishap::Unconfirmed]),
                2 => post.interrupt(),
                3 => post.fail([Mishap::Late(Duration::from_millis(random.u64(..3000)))]),
                4 => post.lose_deliveries(1),
                5 => post.repeat_deliveries(),
                other => post.lose_acknowledgements(other % 2 == 0),
            }
            say(&mut speaker, "listener", number % 7, number.to_string());
            let run = async { while speaker.next().await.is_ok() {} };
            timeout(Duration::from_millis(100), run).await.unwrap_err();
        }
        leave(speaker).await;
    };
    let listening = async {
        for number in 0..COUNT {
            assert_eq!(next_line(&mut listener).await, number.to_string());
        }
    };
    tokio::join!(speaking, listening);
    post.lose_acknowledgements(false);
    post.lose_deliveries(0);
    post.interrupt();
    assert!(timeout(Duration::from_secs(5), next_line(&mut listener)).await.is_err());
    assert_eq!(post.waiting(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_bad_message_is_reported_once_and_harms_no_other() {
    let post = Post::new();
    let mut listener = join_fake(&post, &Network::new("n"), "listener").await;
    for text in ["(tell :content (note 1 a)) (tell :x \"", "{}", "(TELL :content (NOTE 1 b))"] {
        post.put("listener", text);
    }
    for expected in [
        r#"a message cannot be read: the message has no closing `)`, at byte 0: "(tell :x \"""#,
        r#"a message cannot be read: a message starts with `(`, at byte 0: "{}""#,
        "a",
        "b",
    ] {
        assert_eq!(next_line(&mut listener).await, expected);
    }
    leave(listener).await;
    assert_eq!(post.waiting(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_parcel_is_read_on_after_a_misfit_or_bytes_that_are_no_text() {
    let post = Post::new();
    let mut listener = join_fake(&post, &Network::new("n"), "listener").await;
    for fault in [&b"(tell :content (note x y))"[..], b"(tell :content (note 1 \xff))"] {
        let parcel = [b"(tell :content (note 1 a))\n", fault, b"(tell :content (note 1 b))"];
        post.put("listener", parcel.concat());
        assert!(next_line(&mut listener).await.starts_with("a message cannot be read"));
        assert_eq!([next_line(&mut listener).await, next_line(&mut listener).await], ["a", "b"]);
    }
}

#[tokio::test(start_paused = true)]
async fn what_has_no_receiver_on_the_network_goes_to_the_host() {
    let mut node = join_fake(&Post::new(), &Network::new("n").split("ear", 2).unwrap(), "me").await;
    say(&mut node, Address::new("ear").with_machine(MachineId::new(1).unwrap()), 0, "");
    assert!(next_line(&mut node).await.starts_with("`note` cannot be sent to ear#1: it names a"));
    say(&mut node, Address::HOST, 0, "");
    assert!(next_line(&mut node).await.ends_with("sends `note` to host"));
}

fsm_runtime::fsm_script! {
    Script: Crier
    Derive: Serialize, Deserialize
    States: <said>
    StartState: said
    FinalStates: <said>
    Key: ward
    Variables: ward: u32
    Events: msg:curfew(ward: Option<u32>)[broadcast]
    InitiateBy: event:Cry(only: Option<u32>) -> Send("town", curfew(only))
}

#[tokio::test(start_paused = true)]
async fn a_broadcast_is_not_left_to_one_worker_of_a_split() {
    let (post, network) = (Post::new(), Network::new("n").split("town", 9).unwrap());
    let crier = fsm_runtime::Coordinator::<Crier>::new("crier");
    let mut node = network.join_through(post.connect(crier.agent()), crier).await.unwrap();
    for only in [Some(1), None] {
        node.agent_mut().handle_event(CrierEvent::Cry { only });
    }
    let envelope = loop {
        if let fsm_runtime::nats::Notice::Unsendable { envelope, .. } = node.next().await.unwrap() {
            break envelope;
        }
    };
    assert!(matches!(envelope.body, CrierMessage::Curfew { ward: None }));
}

#[tokio::test(start_paused = true)]
async fn a_full_stream_holds_the_sender_back_and_gets_no_parcel_too_large_for_it() {
    let (post, network) =
        (Post::with_limits(Limits { payload: 4096, stream: 2000 }), Network::new("n"));
    let mut speaker = join_fake(&post, &network, "speaker").await;
    (0..300).for_each(|number| say(&mut speaker, "listener", 0, number.to_string()));
    assert!(timeout(Duration::from_secs(5), speaker.flush()).await.is_err());

    let mut listener = join_fake(&post, &network, "listener").await;
    let listening = async {
        for number in 0..300 {
            assert_eq!(next_line(&mut listener).await, number.to_string());
        }
    };
    tokio::join!(leave(speaker), listening);
}

fsm_script! {
    Script: Beacon
    Derive: Serialize, Deserialize
    States: <on>
    StartState: on
    Variables: beats: u32, heard: u32
    Events: out:Beat msg:beat
    Rules:
        on | Every(20ms) -> { self.beats += 1 }, Emit(Beat), Send("beacon", beat)
        on | MessageReceived(beat) -> { self.heard += 1 }
}

#[tokio::test(start_paused = true)]
async fn input_and_messages_flow_while_a_slow_host_always_has_a_notice() {
    let mut agent = Coordinator::<Beacon>::new("beacon");
    let id = agent.start(Beacon::new).unwrap();
    let mut node =
        Network::new("n").join_through(Post::new().connect("beacon".into()), agent).await.unwrap();
    for _ in 0..100 {
        assert!(matches!(node.next().await, Ok(Notice::Report(Report::Emit { .. }))));
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
    let beacon = node.agent().get(id).unwrap();
    assert!(beacon.beats == 100 && beacon.heard >= 97, "{} {}", beacon.beats, beacon.heard);
}

//! One process and one store for each name.

use std::time::Duration;

use fsm_runtime::nats::{Error, Network, Node, Notice};
use fsm_runtime::{Coordinator, Driver, Store, fsm_script};
use tokio::time::{Instant, sleep, timeout};

use crate::disk::Disk;
use crate::post::{Connection, Post};
use crate::tape::{Tape, TapeEvent, TapeNode, agent, in_time, leave, next_line, say};

const SECOND: Duration = Duration::from_secs(1);

async fn join(process: &Connection) -> Result<TapeNode, Error> {
    Network::new("n").join_through(process.clone(), agent("me")).await
}

async fn join_on(disk: &Disk, process: &Connection) -> Result<Node<Store<Tape>>, Error> {
    Network::new("n").join_through(process.clone(), disk.open(agent("me"))).await
}

fn processes<const N: usize>() -> (Post, [Connection; N]) {
    let post = Post::new();
    let processes = std::array::from_fn(|_| post.connect("me".into()));
    (post, processes)
}

#[track_caller]
fn assert_in_use<T>(result: Result<T, Error>) {
    let error = result.err().expect("an error");
    assert!(matches!(error, Error::AgentInUse(_)), "{error}");
}

#[tokio::test(start_paused = true)]
async fn of_those_who_join_at_once_one_runs() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..60 {
        let (post, [earlier, rivals @ ..]) = processes::<4>();
        match round % 3 {
            0 => {}
            1 => leave(join(&earlier).await.unwrap()).await,
            _ => {
                let _node = join(&earlier).await.unwrap();
                earlier.crash();
            }
        }
        rivals.iter().for_each(|it| it.set_latency(Duration::from_millis(random.u64(1..4).pow(4))));
        let joined = futures_util::future::join_all(rivals.iter().map(join)).await;
        let (mut running, refused): (Vec<_>, _) = joined.into_iter().partition(Result::is_ok);
        assert_eq!(running.len(), 1, "round {round}");
        refused.into_iter().for_each(assert_in_use);
        post.put("me", "(tell :content (note 1 mine))");
        assert_eq!(next_line(running[0].as_mut().unwrap()).await, "mine");
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_is_free_at_once_after_leaving_and_within_four_seconds_after_a_crash() {
    let (_, [first, second, third]) = processes();
    leave(join(&first).await.unwrap()).await;
    let start = Instant::now();
    let _crashed = join(&second).await.unwrap();
    assert_eq!(start.elapsed(), Duration::ZERO);
    second.crash();
    join(&third).await.unwrap();
    assert!((3 * SECOND..4 * SECOND).contains(&start.elapsed()));
}

#[tokio::test(start_paused = true)]
async fn a_node_that_was_replaced_during_a_stall_runs_commits_and_acknowledges_nothing() {
    let ((post, [first, second]), disk) = (processes(), Disk::default());
    let mut stalled = join_on(&disk, &first).await.unwrap();
    (0..300).for_each(|topic| post.put("me", format!("(tell :content (note {topic} x))")));
    sleep(SECOND).await;
    first.stall(40 * SECOND);
    let _idle = join_on(&disk.after_crash(), &second).await.unwrap();

    let event = TapeEvent::Say { to: "far".into(), topic: 0, text: "late".into() };
    stalled.agent_mut().coordinator_mut().handle_event(event);
    assert_in_use(first.run(stalled.next()).await.unwrap());
    assert_in_use(stalled.next().await);
    assert_eq!(stalled.agent().len(), 0);
    assert_in_use(stalled.leave().await);
    sleep(10 * SECOND).await;
    assert_eq!(post.waiting(), 300);
    assert!(disk.open(agent("me")).next_output().is_none());
}

#[tokio::test(start_paused = true)]
async fn a_driver_that_was_replaced_during_a_stall_answers_nobody() {
    let ((_, [first, second]), disk) = (processes(), Disk::default());
    let driver = Driver::with_store(disk.open(agent("me")), |_, report| panic!("{report}"));
    let (me, driver) =
        driver.join_through(&Network::new("n"), first.clone()).await.unwrap().build();
    let driver = tokio::spawn(first.run(driver.run()));
    sleep(SECOND).await;
    first.stall(40 * SECOND);
    let _idle = join_on(&disk.after_crash(), &second).await.unwrap();
    let event = TapeEvent::Say { to: "far".into(), topic: 0, text: "late".into() };
    assert!(me.submit("late", None, event).await.is_err());
    assert_in_use(driver.await.unwrap().unwrap());
    assert!(disk.open(agent("me")).admit("late"));
}

#[tokio::test(start_paused = true)]
async fn a_node_that_nobody_replaced_goes_on_after_a_stall_or_a_suspension() {
    let (post, [process]) = processes();
    let mut node = join(&process).await.unwrap();
    process.set_latency(SECOND / 10);
    for pause in [Connection::stall, Connection::suspend] {
        post.put("me", "(tell :content (note 1 kept))");
        sleep(SECOND / 2).await;
        pause(&process, 40 * SECOND);
        let line = process.run(async {
            assert!(timeout(SECOND / 10, node.next()).await.is_err(), "it has not asked first");
            next_line(&mut node).await
        });
        assert_eq!(line.await.unwrap(), "kept");
    }
}

fsm_script! {
    Script: Counter
    Derive: Serialize, Deserialize
    States: <on>
    StartState: on
    Variables: beats: u32, heard: u32
    Events: msg:count msg:dawdle
    Rules:
        on | Every(1s) -> { self.beats += 1 }
        on | MessageReceived(count) -> { self.heard += 1 }
        on | MessageReceived(dawdle) -> stand_still()
    Functions:
        fn stand_still(&self) {
            // The clock moves at the first poll.
            futures_util::FutureExt::now_or_never(tokio::time::advance(40 * SECOND));
        }
}

async fn counter(process: &Connection) -> Node<Coordinator<Counter>> {
    let mut agent = Coordinator::<Counter>::new("me");
    agent.start(Counter::new).unwrap();
    Network::new("n").join_through(process.clone(), agent).await.unwrap()
}

/// Runs it for this long, and gives its beats and the messages that it has heard.
async fn counts(node: &mut Node<Coordinator<Counter>>, time: Duration) -> (u32, u32) {
    let run = async { while let Notice::Retrying(_) = node.next().await.unwrap() {} };
    timeout(time, run).await.unwrap_err();
    node.agent().machines().map(|(_, it)| (it.beats, it.heard)).next().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_parcel_waits_in_the_middle_if_the_lease_runs_out_there() {
    let (post, [process]) = processes();
    let mut node = counter(&process).await;
    process.set_latency(SECOND / 4);
    post.put("me", "(tell :content count) (tell :content dawdle) (tell :content count)");
    assert_eq!((counts(&mut node, SECOND).await.1, post.waiting()), (1, 1));
    assert_eq!((counts(&mut node, SECOND).await.1, post.waiting()), (2, 0));
}

#[tokio::test(start_paused = true)]
async fn while_the_server_is_away_timers_run_and_parcels_wait() {
    let (post, [process]) = processes();
    let mut node = counter(&process).await;
    post.put("me", "(tell :content count)");
    sleep(SECOND / 2).await;
    process.cut_off(60 * SECOND);
    sleep(4 * SECOND).await;
    let (before, _) = counts(&mut node, SECOND).await;
    assert_eq!(counts(&mut node, 50 * SECOND).await, (before + 50, 0));
    assert_eq!((counts(&mut node, 20 * SECOND).await.1, post.waiting()), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn a_node_that_was_replaced_while_it_was_cut_off_does_not_wait_to_flush() {
    let (post, [first, second]) = processes();
    let mut node = join(&first).await.unwrap();
    first.cut_off(10 * SECOND);
    let _second = join(&second).await.unwrap();
    say(&mut node, "far", 0, "late");
    assert_in_use(in_time(node.flush()).await);
    assert_eq!(post.waiting(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_worker_with_another_store_or_none_must_start_afresh() {
    let ((post, [process]), [old, new]) = (processes(), [Disk::default(), Disk::default()]);
    let is_refused = |error: Option<Error>| matches!(error, Some(Error::OtherStore(_)));
    leave(join(&process).await.unwrap()).await;
    join_on(&old, &process).await.unwrap().leave().await.unwrap();
    assert!(is_refused(join_on(&new, &process).await.err()));
    assert!(is_refused(join(&process).await.err()));
    join_on(&old, &process).await.unwrap().leave().await.unwrap();

    for (name, may_join) in [("other", false), ("me", true)] {
        let network = Network::new("n").start_afresh(name);
        let joined = network.join_through(process.clone(), new.open(agent("me"))).await;
        assert_eq!(joined.is_ok(), may_join);
    }
    assert!(is_refused(join_on(&old, &process).await.err()));
    join_on(&new, &process).await.unwrap().leave().await.unwrap();
    post.remake_stream();
    join_on(&old, &process).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_running_agent_renews_a_claim_that_was_deleted_or_is_older_than_the_stream() {
    for lose in [Post::forget_claims, Post::remake_stream] {
        let (post, [first, second]) = processes();
        let node = join_on(&Disk::default(), &first).await.unwrap();
        lose(&post);
        assert_in_use(join(&second).await);
        node.leave().await.unwrap();
        assert!(matches!(join(&second).await, Err(Error::OtherStore(_))));
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_with_no_room_is_still_drained_by_one_process() {
    let (post, [first, second, third]) = processes();
    let _crashed = join(&first).await.unwrap();
    first.crash();
    post.put("me", "(tell :content (note 1 drained))");
    post.fill_storage(true);
    let mut node = join(&second).await.unwrap();
    assert_in_use(join(&third).await);
    assert_eq!(next_line(&mut node).await, "drained");
    post.fill_storage(false);
    assert_in_use(join(&third).await);
}

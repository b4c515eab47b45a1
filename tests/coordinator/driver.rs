//! A coordinator as a tokio task. The clock is paused unless a test needs threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use fsm_runtime::driver::{Ending, Handle, NotSent, Stopped};
use fsm_runtime::{Abort, Coordinator, DeadReason, Driver, MachineId, Report, Time, fsm_script};
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout};

fsm_script! {
    Script: Task
    States: <new fetching looping done late>
    StartState: new
    FinalStates: <done late>
    Key: name
    Parameters: name: u32
    Variables: result: u64
    InitiateBy: event:Open(name: u32)
    Events:
        event:Go(name: u32, secs: u64) event:Fetched(result: u64) event:Crash event:Loop event:Stop
        out:Fetch(secs: u64) msg:again
    Rules:
        new      | EventReceived(Go(_, secs)) -> Emit(Fetch(secs)) | fetching
        new      | EventReceived(Crash) -> crash()
        new      | EventReceived(Loop) -> Send(cx.address(), again) | looping
        looping  | MessageReceived(again) -> Send(cx.address(), again)
        fetching | EventReceived(Fetched(result)) -> { self.result = result } | done
        <new looping> | EventReceived(Stop) -> Emit(Fetch(1)) | done
        <new fetching> | Timeout(60s) | late
    Functions:
        fn crash(&self) { panic!("crashed") }
}

struct Rig {
    handle: Handle<Task>,
    driver: JoinHandle<Stopped<Task>>,
    reports: mpsc::UnboundedReceiver<Report<Task>>,
    /// How many handlers ran to their end.
    fetched: Arc<AtomicU32>,
}

fn rig() -> Rig {
    let ((sender, reports), fetched) = (mpsc::unbounded_channel(), Arc::new(AtomicU32::new(0)));
    let counter = Arc::clone(&fetched);
    let (handle, driver) =
        Driver::with_callback(Coordinator::new("agent"), move |it| drop(sender.send(it)))
            .on_emit(move |_, TaskOutput::Fetch { secs }| {
                let counter = Arc::clone(&counter);
                async move {
                    assert!(secs != 13, "unlucky");
                    sleep(Duration::from_secs(secs)).await;
                    counter.fetch_add(1, SeqCst);
                    Some(TaskEvent::Fetched { result: secs })
                }
            })
            .build();
    Rig { handle, driver: tokio::spawn(driver.run()), reports, fetched }
}

impl Rig {
    async fn open(&self, name: u32) -> MachineId {
        self.handle.request(None, TaskEvent::Open { name }).await.unwrap().unwrap()
    }

    async fn go(&self, name: u32, secs: u64) -> MachineId {
        let id = self.open(name).await;
        self.handle.send(TaskEvent::Go { name, secs }).await.unwrap();
        id
    }

    async fn finished(&self, id: MachineId) -> Task {
        match self.handle.wait(id).await.unwrap() {
            Ending::Finished(task) => task,
            other => panic!("{other:?}"),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn each_result_returns_to_the_machine_that_asked() {
    let rig = rig();
    let (slow, quick) = (rig.go(1, 9).await, rig.go(2, 4).await);
    let (slow, quick) = tokio::join!(rig.finished(slow), rig.finished(quick));
    assert_eq!((slow.result, quick.result), (9, 4));
}

fsm_script! {
    Script: Asker
    States: <asking answered>
    StartState: asking
    FinalStates: <answered>
    Variables: answered_at: Time
    Events: out:Ask event:Answer
    Rules:
        asking | Entry -> Emit(Ask)
        asking | EventReceived(Answer) -> { self.answered_at = cx.now() } | answered
}

/// Timers are not rationed, so if results were, retries could outrun their answers for ever.
/// The real clock tells turns apart, since each reads it once.
#[tokio::test]
async fn a_backlog_of_results_is_taken_in_one_turn() {
    let mut askers = Coordinator::<Asker>::new("agent");
    (0..2000).for_each(|_| assert!(askers.start(Asker::new).is_ok()));
    let (sender, reports) = std::sync::mpsc::channel();
    let (handle, driver) = Driver::with_callback(askers, move |report| drop(sender.send(report)))
        .on_emit(|_, _| async { Some(AskerEvent::Answer) })
        .most_handlers(2000)
        .build();
    let driver = tokio::spawn(driver.run());
    handle.shutdown().await;
    driver.await.unwrap();

    let times = reports.try_iter().map(|report| match report {
        Report::Finished { machine, .. } => machine.answered_at,
        other => panic!("{other}"),
    });
    let times: Vec<_> = times.collect();
    assert_eq!(times, [times[0]; 2000]);
}

#[tokio::test(start_paused = true)]
async fn a_timeout_counts_from_the_input_and_a_late_answer_is_a_dead_letter() {
    let mut rig = rig();
    sleep(Duration::from_secs(1000)).await;
    let (start, id) = (Instant::now(), rig.go(1, 90).await);
    assert_eq!(rig.finished(id).await.state(), TaskState::Late);
    assert_eq!(start.elapsed().as_secs(), 60);
    sleep(Duration::from_secs(1000)).await;
    assert_eq!(rig.fetched.load(SeqCst), 1);
    let late = rig.reports.try_recv();
    assert!(matches!(late, Ok(Report::DeadLetter { reason: DeadReason::NoSuchMachine, .. })));
}

#[tokio::test(start_paused = true)]
async fn cancelling_a_machine_tells_who_waits_and_leaves_its_handler_running() {
    let rig = rig();
    let id = rig.go(1, 9).await;
    let (ending, machine) = tokio::join!(rig.handle.wait(id), rig.handle.cancel(id));
    assert!(matches!((ending, machine), (Ok(Ending::Cancelled), Ok(Some(_)))));
    sleep(Duration::from_secs(20)).await;
    assert_eq!(rig.fetched.load(SeqCst), 1);
}

#[tokio::test(start_paused = true)]
async fn what_a_machine_emits_as_it_finishes_is_still_handled() {
    let rig = rig();
    rig.handle.send_to(rig.open(1).await, TaskEvent::Stop).await.unwrap();
    sleep(Duration::from_secs(2)).await;
    assert_eq!(rig.fetched.load(SeqCst), 1);
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_an_action_or_a_handler_is_reported_and_stops_no_other() {
    let mut rig = rig();
    let (crashing, sound) = (rig.open(1).await, rig.go(2, 5).await);
    rig.handle.send_to(crashing, TaskEvent::Crash).await.unwrap();
    rig.go(3, 13).await;
    assert_eq!(rig.finished(sound).await.result, 5);
    for expected in [Abort::Panicked("crashed".into()), Abort::HandlerPanicked("unlucky".into())] {
        assert!(
            matches!(rig.reports.try_recv(), Ok(Report::Aborted { cause, .. }) if cause == expected)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_dropped_caller_loses_neither_the_machine_nor_the_next_event() {
    let mut rig = rig();
    let id = rig.go(1, 9).await;
    assert!(timeout(Duration::from_secs(1), rig.handle.wait(id)).await.is_err());
    assert_eq!(rig.finished(rig.go(2, 20).await).await.result, 20);
    assert!(
        matches!(rig.reports.try_recv(), Ok(Report::Finished { machine, .. }) if machine.result == 9)
    );
}

#[tokio::test(start_paused = true)]
async fn sending_without_pause_does_not_starve_receiving() {
    let mut rig = rig();
    let id = rig.open(1).await;
    rig.handle.request(Some(id), TaskEvent::Loop).await.unwrap();
    rig.handle.send_to(id, TaskEvent::Stop).await.unwrap();
    assert!(matches!(rig.reports.recv().await, Some(Report::Finished { .. })));
}

#[tokio::test(start_paused = true)]
async fn shutdown_runs_queued_input_and_gives_handlers_their_grace() {
    let rig = rig();
    let (_, slow) = (rig.go(1, 2).await, rig.go(2, 30).await);
    rig.handle.shutdown().await;
    assert!(rig.handle.send(TaskEvent::Open { name: 3 }).await.is_err());
    let Stopped { coordinator, unanswered } = rig.driver.await.unwrap();
    assert_eq!(coordinator.machines().map(|(id, _)| id).collect::<Vec<_>>(), [slow]);
    assert_eq!(unanswered, [slow]);
}

#[tokio::test(start_paused = true)]
async fn a_host_that_reads_no_reports_holds_up_the_senders_and_loses_nothing() {
    let (sender, mut reports) = mpsc::channel(1);
    let (handle, driver) =
        Driver::with_channel(Coordinator::<Task>::new("agent"), sender).capacity(2).build();
    tokio::spawn(driver.run());
    let mut sent = 0;
    while timeout(Duration::from_secs(1), handle.send(TaskEvent::Stop)).await.is_ok() {
        sent += 1;
        assert!(sent < 10);
    }
    assert!(matches!(handle.try_send(None, TaskEvent::Stop), Err(NotSent::Full(_))));
    drop(handle);
    while reports.recv().await.is_some() {
        sent -= 1;
    }
    assert_eq!(sent, 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn of_many_tasks_with_the_same_event_exactly_one_moves_the_machine() {
    let rig = rig();
    rig.open(1).await;
    let mut tasks = JoinSet::new();
    for handle in vec![rig.handle.clone(); 50] {
        tasks.spawn(async move { handle.request(None, TaskEvent::Go { name: 1, secs: 50 }).await });
    }
    let takers = tasks.join_all().await.into_iter().filter_map(Result::unwrap);
    assert_eq!(takers.count(), 1);
}

//! What an agent tells the `metrics` facade, and `tracing`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fsm_runtime::{CallInfo, Coordinator, Driver, Store, Time, fsm_script};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::sync::Semaphore;
use tracing::span::{Attributes, Id, Record};

use crate::{Account, AccountEvent, Place, deposit, open_account};

/// The value of the series that is written so, with the label `agent` left out.
#[track_caller]
fn value(metrics: &PrometheusHandle, series: &str) -> f64 {
    let text = metrics.render();
    let text = text.replace(r#"agent="bank","#, "").replace(r#"{agent="bank"}"#, "");
    let value = text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in:\n{text}")).parse().unwrap()
}

const OPEN: &str = r#"fsm_machines{script="Account",state="open"}"#;

#[test]
fn a_store_counts_machines_steps_dead_letters_suspensions_and_commits() {
    let recorder = PrometheusBuilder::new().build_recorder();
    let (metrics, _local) = (recorder.handle(), metrics::set_default_local_recorder(&recorder));
    let place = Place::new();
    let mut store = place.open();
    (1..=4).for_each(|number| _ = open_account(&mut store, number));
    store.handle("a", None, deposit(1, 5));
    store.handle("b", None, AccountEvent::Close { number: 2 });
    store.handle("c", None, AccountEvent::Audit { number: 3 });
    store.handle("d", None, deposit(9, 5));
    store.commit().unwrap();
    // There is nothing to write, so this is no commit.
    store.commit().unwrap();
    let counters = [
        ("fsm_steps_total", 2.0),
        (r#"fsm_dead_letters_total{reason="no_taker"}"#, 1.0),
        ("fsm_suspensions_total", 1.0),
        ("fsm_commit_seconds_count", 1.0),
    ];
    let gauges = [(OPEN, 3.0), ("fsm_suspended_machines", 1.0)];
    let all_hold = || {
        for (series, expected) in counters.iter().chain(&gauges) {
            assert_eq!(value(&metrics, series), *expected, "{series}");
        }
    };
    all_hold();
    assert!(value(&metrics, "fsm_commit_seconds_sum") > 0.0);

    drop(store);
    assert_eq!(value(&metrics, OPEN), 0.0);
    // The reports come again, and are not counted again.
    let mut store = place.open();
    while store.next_output().is_some() {}
    store.coordinator_mut().record_metrics();
    all_hold();
}

#[test]
fn lateness_is_from_each_deadline_to_its_round() {
    let recorder = PrometheusBuilder::new().build_recorder();
    let (metrics, _local) = (recorder.handle(), metrics::set_default_local_recorder(&recorder));
    let mut bank = Coordinator::<Account>::new("bank");
    for (number, millis) in [(1, 0), (2, 125), (3, 190)] {
        bank.advance_to(Time::from_millis(millis));
        bank.handle_event(AccountEvent::Open { number });
    }
    bank.advance_to(Time::from_millis(325));
    assert_eq!(value(&metrics, "fsm_timer_lateness_seconds_count"), 2.0);
    assert_eq!(value(&metrics, "fsm_timer_lateness_seconds_sum"), 0.125);
}

fsm_script! {
    Script: Job
    Derive: Serialize, Deserialize
    States: <working done>
    StartState: working
    FinalStates: <done>
    Key: number
    Parameters: number: u32
    InitiateBy: event:Start(number: u32)
    Events: call:Work  out:Note
    Rules:
        working | Entry -> Call(Work), Emit(Note)
        working | Answered(Work) | done
}

struct Gate(Arc<Semaphore>);

impl JobCalls for Gate {
    async fn work(&self, _: CallInfo) {
        drop(self.0.acquire().await);
        tracing::info!("worked");
    }
}

/// Starts jobs 1 to 3, whose async work waits until `meanwhile` has run.
async fn run_jobs(meanwhile: impl FnOnce()) {
    let (place, gate) = (Place::new(), Arc::new(Semaphore::new(0)));
    let store = Store::open(&place.path, Coordinator::<Job>::new("bank")).unwrap();
    let for_notes = Arc::clone(&gate);
    let (jobs, driver) = Driver::with_store(store, |_, _| {})
        .serving(Gate(Arc::clone(&gate)))
        .on_emit(move |_, _, _| {
            let gate = Arc::clone(&for_notes);
            async move { gate.acquire().await.map(|_| None).unwrap() }
        })
        .most_handlers(1)
        .build();
    let driver = tokio::spawn(driver.run());
    for number in 1..=3 {
        jobs.submit(number.to_string(), None, JobEvent::Start { number }).await.unwrap();
    }
    meanwhile();
    gate.add_permits(1);
    while !jobs.inspect(Coordinator::is_empty).await.unwrap() {
        assert_eq!(jobs.suspended().await.unwrap(), []);
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    jobs.shutdown().await;
    driver.await.unwrap().unwrap();
}

#[tokio::test]
async fn a_driver_tells_what_is_in_flight_and_what_waits() {
    let recorder = PrometheusBuilder::new().build_recorder();
    let (metrics, _local) = (recorder.handle(), metrics::set_default_local_recorder(&recorder));
    let loads = || {
        ["fsm_calls_in_flight", "fsm_handlers_in_flight", r#"fsm_queue_length{queue="emitted"}"#]
            .map(|series| value(&metrics, series))
    };
    run_jobs(|| assert_eq!(loads(), [3.0, 1.0, 2.0])).await;
    assert_eq!((loads(), value(&metrics, "fsm_steps_total")), ([0.0; 3], 3.0));
    assert!(value(&metrics, "fsm_commit_seconds_count") >= 4.0);
}

/// Notes the fields of the span in which each event happens.
#[derive(Default)]
struct Spans {
    fields: Mutex<Vec<String>>,
    entered: Mutex<Vec<Id>>,
    of_events: Arc<Mutex<Vec<String>>>,
}

impl tracing::Subscriber for Spans {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let (mut text, mut all) = (String::new(), self.fields.lock().unwrap());
        span.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            if field.name() != "machine" {
                text += &format!("{field}={value:?} ");
            }
        });
        all.push(text);
        Id::from_u64(all.len() as u64)
    }

    fn event(&self, _: &tracing::Event<'_>) {
        let span = self.entered.lock().unwrap().last().unwrap().into_u64() as usize;
        self.of_events.lock().unwrap().push(self.fields.lock().unwrap()[span - 1].clone());
    }

    fn enter(&self, span: &Id) {
        self.entered.lock().unwrap().push(span.clone());
    }

    fn exit(&self, _: &Id) {
        self.entered.lock().unwrap().pop();
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
}

#[tokio::test]
async fn what_a_service_logs_is_in_a_span_with_the_key() {
    let spans = Spans::default();
    let events = Arc::clone(&spans.of_events);
    // With only one dispatcher, tracing would let any other test's thread turn the span off for good.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    let _default = tracing::subscriber::set_default(spans);
    run_jobs(|| {}).await;
    let expected = [1, 2, 3].map(|key| format!(r#"script="Job" key={key} item="Work" "#));
    assert_eq!(*events.lock().unwrap(), expected);
}

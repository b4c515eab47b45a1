//! A call that is ready at once, beside a bare `tokio::spawn` whose task sends into a channel.

use std::time::Duration;

use bench_support::cpu_time;
use fsm_runtime::{CallInfo, Coordinator, Driver, Report, fsm_script};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::unbounded_channel;

const CALLS: u64 = 400_000;
const REPEATS: usize = 5;

fsm_script! {
    Script: Chain
    States: <calling done>
    StartState: calling
    FinalStates: <done>
    Parameters: left: u64
    Variables: sum: u64
    Events: call:Echo(number: u64) -> u64
    Rules:
        calling | Entry -> Call(Echo(self.left))
        calling | Answered(Echo(1)) -> { self.sum += 1 } | done
        calling | Answered(Echo(number)) -> { self.sum += number; self.left -= 1 } | calling
}

struct Echo;

impl ChainCalls for Echo {
    async fn echo(&self, _: CallInfo, number: u64) -> u64 {
        number
    }
}

/// Each of `chains` makes its next call when it has the answer to the last.
async fn driven(chains: u64) -> u64 {
    let mut agent = Coordinator::<Chain>::new("chains");
    (0..chains).for_each(|_| _ = agent.start(|cx| Chain::new(CALLS / chains, cx)));
    let (sender, sums) = std::sync::mpsc::channel();
    let on_report = move |report| match report {
        Report::Finished { machine: Chain { sum, .. }, .. } => sender.send(sum).unwrap(),
        other => panic!("{other}"),
    };
    let (_, driver) =
        Driver::with_callback(agent, on_report).serving(Echo).grace(Duration::MAX).build();
    driver.run().await;
    sums.try_iter().sum()
}

async fn bare(chains: u64) -> u64 {
    let (sender, mut answers) = unbounded_channel();
    let call = |number: u64| {
        let sender = sender.clone();
        tokio::spawn(async move { sender.send(number) });
    };
    (0..chains).for_each(|_| call(CALLS / chains));
    let mut sum = 0;
    for _ in 0..CALLS {
        let number = answers.recv().await.unwrap();
        sum += number;
        if number > 1 {
            call(number - 1);
        }
    }
    sum
}

fn time(runtime: &Runtime, work: impl Future<Output = u64> + Send + 'static) -> (u64, Duration) {
    cpu_time(|| runtime.block_on(runtime.spawn(work)).unwrap())
}

pub fn run() {
    let flavours =
        [("one thread", Builder::new_current_thread()), ("threads", Builder::new_multi_thread())];
    for (flavour, mut builder) in flavours {
        let runtime = builder.enable_time().build().unwrap();
        for chains in [1, 100, 10_000] {
            let (mut ours, mut theirs) = (Duration::MAX, Duration::MAX);
            for _ in 0..REPEATS {
                let (driven, bare) = (time(&runtime, driven(chains)), time(&runtime, bare(chains)));
                assert_eq!(driven.0, bare.0);
                (ours, theirs) = (ours.min(driven.1), theirs.min(bare.1));
            }
            let [ours, theirs] = [ours, theirs].map(|it| it.as_secs_f64() * 1e9 / CALLS as f64);
            println!(
                "{flavour}, {chains} at once: a call {ours:.0} ns, bare {theirs:.0} ns: {:.2}x",
                ours / theirs
            );
        }
    }
}

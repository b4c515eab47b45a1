//! Runs an assistant's calls. The model and the tools are pretend ones, and the person may be real.

use std::time::Duration;

use fsm_runtime::CallInfo;
use tokio::sync::{Mutex, mpsc};
use tokio::time::sleep;

use crate::ChatCalls;
use crate::model::{self, Outcome, Request, Results, Turn, Unavailable};

/// How long the model and each tool take.
pub const LATENCY: Duration = Duration::from_millis(20);

/// Whoever allows or forbids a dangerous tool.
pub trait Person: Send + Sync + 'static {
    fn allows(&self, request: &Request) -> impl Future<Output = bool> + Send;
}

/// The person at the keyboard, who gets one question at a time.
pub struct Terminal(Mutex<mpsc::Receiver<String>>);

impl Terminal {
    pub fn open() -> Self {
        let (sender, lines) = mpsc::channel(1);
        std::thread::spawn(move || {
            std::io::stdin()
                .lines()
                .map_while(Result::ok)
                .try_for_each(|it| sender.blocking_send(it))
        });
        Self(Mutex::new(lines))
    }
}

impl Person for Terminal {
    async fn allows(&self, request: &Request) -> bool {
        let mut lines = self.0.lock().await;
        println!("allow {request}? [y/N]");
        lines.recv().await.is_some_and(|line| matches!(line.trim(), "y" | "yes"))
    }
}

pub struct Services<P>(pub P);

impl<P: Person> ChatCalls for Services<P> {
    async fn think(&self, _: CallInfo, _: String, results: Results) -> Result<Turn, Unavailable> {
        sleep(LATENCY).await;
        Ok(model::pretend(&results))
    }

    async fn run(&self, _: CallInfo, request: Request) -> Outcome {
        println!("running {request}");
        sleep(LATENCY).await;
        Outcome::Done
    }

    async fn confirm(&self, _: CallInfo, request: Request) -> bool {
        self.0.allows(&request).await
    }

    async fn perform(&self, call: CallInfo, request: Request) -> Outcome {
        // A call starts only after the commit that made it, so each later start is marked.
        if call.is_repeat {
            println!("not repeating {request}");
            return Outcome::Unknown;
        }
        println!("performing {request}");
        sleep(LATENCY).await;
        Outcome::Done
    }
}

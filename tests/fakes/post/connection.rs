//! One process, and its connection to the fake server.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, ready};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use fsm_runtime::Agent;
use fsm_runtime::nats::Error;
use fsm_runtime::nats::transport::{
    Delivery, Entry, Limits, Publication, Published, Receipt, Reply, Subscription, Task, Transport,
    Written,
};
use tokio::time::{Instant, Sleep, sleep, sleep_until};

use super::queue::{Queue, failure};
use super::{Mishap, Post};

/// How long a client waits for a server that it cannot reach.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Its clones are the same process.
#[derive(Clone)]
pub struct Connection {
    post: Post,
    agent: Agent,
    process: Arc<Mutex<Process>>,
}

struct Process {
    is_dead: bool,
    stalled_until: Instant,
    cut_off_until: Instant,
    latency: Duration,
    system_time: SystemTime,
    /// The serial number of its consumer.
    consumer: u64,
}

impl Connection {
    pub(super) fn new(post: Post, agent: Agent) -> Self {
        let process = Process {
            is_dead: false,
            stalled_until: Instant::now(),
            cut_off_until: Instant::now(),
            latency: Duration::ZERO,
            system_time: UNIX_EPOCH,
            consumer: 0,
        };
        Self { post, agent, process: Arc::new(Mutex::new(process)) }
    }

    /// Kills the process, which takes no leave of the server. Drop its node or driver after this.
    pub fn crash(&self) {
        self.process().is_dead = true;
        let consumer = self.process().consumer;
        self.unsubscribe(consumer);
    }

    /// Has the process stand still: its tasks, and whatever is in [`run`](Self::run).
    pub fn stall(&self, time: Duration) {
        self.process().stalled_until = Instant::now() + time;
    }

    /// Moves the system's clock on, and not tokio's, as a suspension does.
    pub fn suspend(&self, time: Duration) {
        self.process().system_time += time;
    }

    /// Keeps the process from the server.
    pub fn cut_off(&self, time: Duration) {
        self.process().cut_off_until = Instant::now() + time;
    }

    /// Makes each request, answer and delivery take this long.
    pub fn set_latency(&self, latency: Duration) {
        self.process().latency = latency;
    }

    /// Runs `work` as a part of the process. After a crash it gives nothing, when it is next woken.
    pub fn run<F: Future>(&self, work: F) -> impl Future<Output = Option<F::Output>> + use<F> {
        let connection = self.clone();
        async move {
            let (mut work, mut stall) = (pin!(work), pin!(sleep(Duration::ZERO)));
            poll_fn(|cx| {
                let Process { is_dead, stalled_until, .. } = *connection.process();
                if is_dead {
                    return Poll::Ready(None);
                }
                ready!(poll_until(stall.as_mut(), stalled_until, cx));
                work.as_mut().poll(cx).map(Some)
            })
            .await
        }
    }

    fn process(&self) -> MutexGuard<'_, Process> {
        self.process.lock().unwrap()
    }

    fn is_cut_off(&self) -> bool {
        Instant::now() < self.process().cut_off_until
    }

    async fn travel(&self) -> Result<(), Error> {
        let latency = self.process().latency;
        if !latency.is_zero() {
            sleep(latency).await;
        }
        if self.is_cut_off() {
            sleep(TIMEOUT).await;
            return Err(failure("reach the server", "timed out"));
        }
        Ok(())
    }

    fn request<'a, T: Send>(
        &'a self,
        answer: impl FnOnce(&mut Queue) -> Result<T, Error> + Send + 'a,
    ) -> Reply<'a, T> {
        Box::pin(async {
            self.travel().await?;
            let answer = answer(&mut self.post.queue());
            self.travel().await.and(answer)
        })
    }

    fn unsubscribe(&self, serial: u64) {
        let mut queue = self.post.queue();
        let consumer = queue.consumers.get_mut(&self.agent).filter(|it| it.serial == serial);
        consumer.into_iter().for_each(|it| it.is_subscribed = false);
    }
}

fn poll_until(mut timer: Pin<&mut Sleep>, end: Instant, cx: &mut Context<'_>) -> Poll<()> {
    if end <= Instant::now() {
        return Poll::Ready(());
    }
    timer.as_mut().reset(end);
    timer.poll(cx)
}

impl Transport for Connection {
    fn limits(&self) -> Limits {
        self.post.queue().limits
    }

    fn read_claim(&self) -> Reply<'_, Option<Entry>> {
        self.request(|queue| Ok(queue.claims.get(&self.agent).cloned()))
    }

    fn write_claim(&self, text: String, replaces: u64) -> Reply<'_, Written> {
        self.request(move |queue| Ok(queue.write_claim(self.agent, text, replaces)))
    }

    fn has_subscriber(&self) -> Reply<'_, bool> {
        self.request(|queue| {
            Ok(queue.consumers.get(&self.agent).is_some_and(|it| it.is_subscribed))
        })
    }

    fn subscribe(&self) -> Reply<'_, Box<dyn Subscription>> {
        Box::pin(async {
            let made = self.request(|queue| Ok((queue.subscribe(self.agent), queue.stream)));
            let (serial, stream) = made.await?;
            self.process().consumer = serial;
            let (connection, timer) = (self.clone(), Box::pin(sleep(Duration::ZERO)));
            Ok(Box::new(Pull { connection, serial, stream, timer, on_its_way: None }) as _)
        })
    }

    fn publish(&self, publication: Publication) -> Reply<'_, Published> {
        self.request(|queue| {
            let unheard = failure(&format!("send to `{}`", publication.receiver), "no answer");
            match queue.mishaps.pop_front() {
                None => queue.publish(publication, false),
                Some(Mishap::Refused) => queue.publish(publication, true),
                Some(Mishap::Unconfirmed) => queue.publish(publication, false).and(Err(unheard)),
                Some(Mishap::Late(delay)) => {
                    let (post, arrival) = (self.post.clone(), Instant::now() + delay);
                    tokio::spawn(async move {
                        sleep_until(arrival).await;
                        post.queue().publish(publication, false).ok();
                    });
                    Err(unheard)
                }
            }
        })
    }

    fn spawn(&self, task: Task) {
        tokio::spawn(self.run(task));
    }

    fn system_time(&self) -> SystemTime {
        self.process().system_time
    }
}

struct Pull {
    connection: Connection,
    serial: u64,
    stream: u64,
    timer: Pin<Box<Sleep>>,
    /// With the time at which it arrives.
    on_its_way: Option<(Instant, Delivery)>,
}

impl Subscription for Pull {
    fn stream(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(self.stream)
    }

    fn poll_delivery(&mut self, cx: &mut Context<'_>) -> Poll<Result<Delivery, Error>> {
        let Connection { post, agent, .. } = &self.connection;
        loop {
            if let Some((arrival, _)) = self.on_its_way {
                ready!(poll_until(self.timer.as_mut(), arrival, cx));
                return Poll::Ready(Ok(self.on_its_way.take().unwrap().1));
            }
            let mut queue = post.queue();
            let consumer = queue.consumers.get_mut(agent).filter(|it| it.serial == self.serial);
            let Some(consumer) = consumer.filter(|_| !self.connection.is_cut_off()) else {
                return Poll::Ready(Err(failure("receive", "interrupted")));
            };
            consumer.waker = Some(cx.waker().clone());
            match queue.deliver(*agent) {
                Ok(delivery) => {
                    let arrival = Instant::now() + self.connection.process().latency;
                    self.on_its_way = Some((arrival, delivery));
                }
                Err(Some(repeat)) => ready!(poll_until(self.timer.as_mut(), repeat, cx)),
                Err(None) => return Poll::Pending,
            }
        }
    }

    fn acknowledge(&mut self, receipt: Receipt) -> Reply<'_, ()> {
        let Connection { post, agent, .. } = &self.connection;
        if !self.connection.is_cut_off() {
            post.queue().acknowledge(*agent, receipt.parse().unwrap());
        }
        Box::pin(async { Ok(()) })
    }

    fn flush(&mut self) -> Reply<'_, ()> {
        self.connection.request(|_| Ok(()))
    }
}

impl Drop for Pull {
    fn drop(&mut self) {
        self.connection.unsubscribe(self.serial);
    }
}

use fsm_runtime::runner::{Runner, TokioClock};
use fsm_runtime::{CallInfo, Context, fsm_script};

fsm_script! {
    Script: Crawler
    States: <crawling>
    StartState: crawling
    Events: event:Link call:Fetch -> u8
    Rules:
        crawling | EventReceived(Link) -> Call(Fetch)
        crawling | Answered(Fetch(_)) -> noFunction
}

struct Web;

impl LocalCrawlerCalls for Web {
    async fn fetch(&self, _: CallInfo) -> u8 {
        0
    }
}

fn main() {
    let mut cx = Context::new();
    let mut crawler = Crawler::new(&mut cx);
    let _ = Runner::new(&mut crawler, &mut cx, TokioClock::new(), &Web);
}

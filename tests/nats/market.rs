//! Contract Net, with the bidders found by task number.

use fsm_runtime::{Address, fsm_script};

fsm_script! {
    Protocol: Market
    Derive: Serialize, Deserialize
    Visibility: pub
    Events:
        msg:cfp(task: u32, what: String)  msg:propose(price: u32)
        msg:accept-proposal  msg:reject-proposal  msg:done
        out:Won(task: u32)  out:Completed(task: u32, price: u32)  out:Abandoned(task: u32)
    SharedVariables:
        fee: u32

    Script: Bidder
    Derive: Serialize, Deserialize
    States: <deciding waiting won lost>
    StartState: deciding
    FinalStates: <won lost>
    Parameters:
        task: u32
        what: String
    Key: task
    InitiateBy:
        msg:cfp -> noFunction
    Rules:
        deciding | noCondition -> Reply(propose(self.price(cx))) | waiting
        waiting | MessageReceived(accept-proposal) -> Emit(Won(self.task)), Reply(done) | won
        waiting | MessageReceived(reject-proposal) OR Timeout(60s) | lost
    Functions:
        fn price(&self, cx: &MarketContext) -> u32 {
            self.what.len() as u32 + cx.shared.fee
        }

    Script: Manager
    Derive: Serialize, Deserialize
    States: <calling collecting awarded completed abandoned>
    StartState: calling
    FinalStates: <completed abandoned>
    Parameters:
        task: u32
        what: String
        bidders: Vec<Address>
    Variables:
        bids: Vec<(u32, Address)>
    Rules:
        calling | noCondition -> call(cx) | collecting
        collecting | MessageReceived(propose(price)) -> { self.bids.push((price, sender)) }
        collecting | { self.bids.len() == self.bidders.len() } -> award(cx) | awarded
        awarded | MessageReceived(done) -> Emit(Completed(self.task, self.bids[0].0)) | completed
        <collecting awarded> | Timeout(60s) -> Emit(Abandoned(self.task)) | abandoned
    Functions:
        fn call(&self, cx: &mut MarketContext) {
            for bidder in &self.bidders {
                cx.send(bidder, MarketMessage::Cfp { task: self.task, what: self.what.clone() });
            }
        }

        fn award(&mut self, cx: &mut MarketContext) {
            self.bids.sort();
            cx.send(self.bids[0].1, MarketMessage::AcceptProposal);
            for (_, loser) in &self.bids[1..] {
                cx.send(loser, MarketMessage::RejectProposal);
            }
        }
}

impl MarketOutput {
    /// The task's number, and what became of it.
    pub fn line(&self) -> String {
        match self {
            Self::Won { task } => format!("{task} won"),
            Self::Completed { task, price } => format!("{task} completed for {price}"),
            Self::Abandoned { task } => format!("{task} abandoned"),
        }
    }
}

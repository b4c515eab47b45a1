fsm_runtime::fsm_script! {
    Script: Seller
    InheritsFrom: FSM
    States: <waiting sold>
    StartState: waiting
    FinalStates: <sold>
    Rules:
        waiting | MessageReceived("offer") AND isEnough() -> accept() | sold
    Functions:
        public boolean isEnough() { return price > 10; }
        void accept() { FSMsendMsg(new KQMLMessage("accept")); }
}

fn main() {
    Seller::new(&mut fsm_runtime::Context::new());
}

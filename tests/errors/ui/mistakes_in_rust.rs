fsm_runtime::fsm_script! {
    Script: Turnstile
    States: <locked unlocked>
    StartState: locked
    Variables:
        takings: u32
        opened: std::time::Instant
    Events:
        event:Coin(cents: u32) event:Push out:Change(cents: u32)
    Rules:
        locked   | EventReceived(Coin(cents)) AND fare() -> tkae(cents) | unlocked
        unlocked | EventReceived(Coin(cents)) AND { self.takings + 1 }
            -> Emit(Change("all")), take(&cents)
        unlocked | EventReceived(Push) AND NOT fare() | locked
        unlocked | Timeout(self.takings) | locked
    Functions:
        fn fare(&self) -> u32 { 50 }
        fn take(&mut self, cents: u32) { self.takings += cents }
}

fn main() {}

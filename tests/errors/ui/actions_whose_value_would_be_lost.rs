fsm_runtime::fsm_script! {
    Script: Alarm
    Error: ()
    States: <on>
    StartState: on
    Events:
        event:Start  event:Beep  event:Save  event:Try
    InitiateBy:
        event:Start -> { std::future::ready(()) }
    Rules:
        on | Entry -> { "1".parse::<u8>() }
        on | EventReceived(Beep) -> beep(), count(), { self.count() }
        on | EventReceived(Save) -> save()
        on | EventReceived(Try) -> beep()?
    Functions:
        async fn beep(&self) {}
        fn count(&self) -> Option<u8> { None }
}

impl Alarm {
    fn save(&self) -> std::io::Result<()> {
        Ok(())
    }
}

fn main() {}

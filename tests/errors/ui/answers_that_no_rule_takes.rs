pub enum Declined {
    NoFunds,
    Stolen,
}

fsm_runtime::fsm_script! {
    Script: Order
    States: <charging checking paid failed>
    StartState: charging
    FinalStates: <paid failed>
    Events:
        call:Charge -> Result<u64, Declined>
        call:Check -> bool
    Rules:
        charging | Entry -> Call(Charge)
        charging | Answered(Charge(Ok(_))) | checking
        charging | Answered(Charge(Err(Declined::NoFunds))) | failed
        checking | Entry -> Call(Check)
        checking | Answered(Check(true)) AND { 1 < 2 } | paid
        checking | Answered(Check(false)) | failed
}

fn main() {}

//! Whole scripts that are added to a protocol, renamed or removed.

use fsm_runtime::{Coordinator, MachineId};

use crate::FORMATS;

/// A version of the protocol `Firm`, with a keyed script for each name.
macro_rules! firm {
    ($version:ident: $($(#[$($attribute:tt)*])? $script:ident by $start:ident),*) => {
        mod $version {
            fsm_runtime::fsm_script! {
                Protocol: Firm
                Allow: dead_end, unused_input
                Events:
                    event:Buy(number: u32)  event:Sell(number: u32)  event:Rent(number: u32)
                $(
                    $(#[$($attribute)*])?
                    Script: $script
                    Derive: Serialize, Deserialize
                    States: <open>
                    StartState: open
                    Key: number
                    Parameters:
                        number: u32
                    InitiateBy:
                        event:$start
                )*
            }
        }
    };
}

firm!(first: Purchase by Buy, Sale by Sell);
firm!(grown: Lease by Rent, Sale by Sell, Purchase by Buy);
firm!(renamed: #[serde(alias = "Sale")] Deal by Sell, Purchase by Buy);
firm!(shrunk: Purchase by Buy, Lease by Rent);

/// With a purchase and a sale of the same number.
fn saved() -> (Coordinator<first::Firm>, [MachineId; 2]) {
    let mut firm = Coordinator::<first::Firm>::new("firm");
    let events = [first::FirmEvent::Buy { number: 1 }, first::FirmEvent::Sell { number: 1 }];
    let ids = events.map(|event| firm.handle_event(event).unwrap());
    (firm, ids)
}

#[test]
fn scripts_may_be_added_reordered_and_renamed() {
    let (firm, [purchase, sale]) = saved();
    for format in FORMATS {
        let copy: Coordinator<grown::Firm> = format.convert(&firm);
        assert_eq!(copy.find::<grown::Purchase>(&1), Some(purchase));
        assert_eq!(copy.find::<grown::Sale>(&1), Some(sale));
        assert_eq!(copy.find::<grown::Lease>(&1), None);

        let copy: Coordinator<renamed::Firm> = format.convert(&firm);
        assert_eq!(copy.find::<renamed::Deal>(&1), Some(sale));
    }
}

#[test]
fn a_script_may_be_removed_once_it_has_no_machines() {
    for format in FORMATS {
        let (mut firm, [purchase, sale]) = saved();
        let error = format.misfit::<Coordinator<shrunk::Firm>>(&firm);
        assert!(error.starts_with("at `machines.1.machine`: `Sale` no longer exists"), "{error}");
        firm.cancel(sale);
        firm.drain().for_each(drop);
        let copy: Coordinator<shrunk::Firm> = format.convert(&firm);
        assert_eq!((copy.len(), copy.find::<shrunk::Purchase>(&1)), (1, Some(purchase)));
    }
}

//! The generated traits, and the bridges to them.

use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Poll, Waker};

use fsm_runtime::{CallId, CallInfo, LocallyServedBy, ServedBy, fsm_script};

const INFO: CallInfo = CallInfo::new(CallId { origin: 0, number: 4 }, None, false);

fn now<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut std::task::Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => panic!("these services never wait"),
    }
}

/// Private, and not `Clone`.
#[derive(Debug, PartialEq)]
struct Receipt(String);

fsm_script! {
    Script: Shop
    States: <open>
    StartState: open
    Events:
        event:Go
        /// Takes the money.
        call:take-payment(service: String, info: u8, call: u8) -> Receipt
        call:Move
    Rules:
        open | EventReceived(Go) -> Call(take-payment("a".into(), 1, 2)), Call(Move)
        open | Answered(_) -> noFunction
}

struct Bank;

impl ShopCalls for Bank {
    async fn take_payment(&self, id: CallInfo, service: String, info: u8, call: u8) -> Receipt {
        Receipt(format!("{} {service} {info} {call}", id.id.number))
    }

    async fn r#move(&self, _: CallInfo) {}
}

#[test]
fn a_service_for_any_thread_serves_on_one_too() {
    let call = ShopCall::TakePayment { service: "card".into(), info: 1, call: 2 };
    let sent = std::thread::scope(|scope| {
        let future = <Shop as ServedBy<_>>::serve(&Bank, INFO, call.clone());
        scope.spawn(|| now(future)).join().unwrap()
    });
    for reply in [sent, now(<Shop as LocallyServedBy<_>>::serve(&Bank, INFO, call))] {
        assert!(matches!(reply, ShopReply::TakePayment(it) if it == Receipt("4 card 1 2".into())));
    }
    let moved = now(<Shop as ServedBy<_>>::serve(&Bank, INFO, ShopCall::Move));
    assert_eq!(moved.name(), "Move");
}

fsm_script! {
    Script: Meter<'a, Unit: Clone, Reading, const N: usize>
    States: <reading>
    StartState: reading
    Parameters: label: &'a str, unit: Unit
    Variables: last: Option<[Reading; N]>
    Events: call:Read(label: &'a str, unit: Unit, uses: Rc<Cell<u8>>) -> Option<[Reading; N]>
    Rules:
        reading | Entry -> Call(Read(self.label, self.unit.clone(), Rc::default()))
        reading | Answered(Read(Some(values))) -> { self.last = Some(values) }
        reading | Answered(Read(None)) | reading
}

struct Probe(Cell<u8>);

impl<'a> LocalMeterCalls<'a, char, String, 1> for Probe {
    async fn read(
        &self,
        _: CallInfo,
        label: &'a str,
        unit: char,
        uses: Rc<Cell<u8>>,
    ) -> Option<[String; 1]> {
        std::future::ready(()).await;
        Some([format!("{label} {}{unit}", self.0.get() + uses.get())])
    }
}

#[test]
fn a_local_service_takes_generics_and_arguments_that_are_not_send() {
    let (label, mut cx) = (String::from("depth"), fsm_runtime::Context::new());
    let mut meter = Meter::<_, String, 1>::new(&label, 'm', &mut cx);
    let (id, call) = meter.calls().map(|(id, call)| (id, call.clone())).next().unwrap();
    let probe = Probe(Cell::new(3));
    let reply = now(<Meter<'_, _, _, 1> as LocallyServedBy<_>>::serve(&probe, INFO, call));
    meter.handle_answer(id, reply, &mut cx).unwrap();
    assert_eq!(meter.last, Some(["depth 3m".into()]));
}

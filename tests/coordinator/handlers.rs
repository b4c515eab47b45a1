//! An emitted item is handled whatever becomes of its machine, under a bound.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fsm_runtime::driver::Builder;
use fsm_runtime::{Coordinator, Driver, Report, fsm_script};
use tokio::time::sleep;

fsm_script! {
    Script: Order
    States: <new shipping waiting done>
    StartState: new
    FinalStates: <done>
    Allow: cannot_finish
    Key: order
    Parameters: order: u32
    InitiateBy: event:Place(order: u32)
    Events:
        event:Go(order: u32) event:Mail(order: u32) event:Pay(order: u32) event:Nag(order: u32)
        event:Shipped
        out:Invoice(order: u32) out:Ship out:Request(order: u32)
    Rules:
        new      | EventReceived(Go) | shipping
        shipping | Entry -> Emit(Invoice(self.order)), Emit(Ship)
        shipping | EventReceived(Shipped) | done
        new      | EventReceived(Mail) -> Emit(Invoice(self.order))
        new      | EventReceived(Pay) | done
        new      | EventReceived(Nag) | waiting
        waiting  | Entry -> Emit(Request(self.order))
        waiting  | Timeout(100ms) | waiting
}

/// The orders whose invoices were sent or whose requests were made, in that order.
type Log = Arc<Mutex<Vec<u32>>>;

/// An invoice takes `invoicing`, and a request never returns. Unhandled items go to `left`.
fn shop(invoicing: Duration, left: &Log) -> (Builder<Order>, Log) {
    let (log, left) = (Log::default(), Arc::clone(left));
    let on_report = move |report| match report {
        Report::Emit { item: OrderOutput::Request { order }, .. } => {
            left.lock().unwrap().push(order)
        }
        report => assert!(matches!(report, Report::Finished { .. }), "{report}"),
    };
    let handled = Arc::clone(&log);
    let builder =
        Driver::with_callback(Coordinator::new("shop"), on_report).on_emit(move |_, item| {
            let handled = Arc::clone(&handled);
            async move {
                match item {
                    OrderOutput::Ship => {
                        sleep(Duration::from_millis(20)).await;
                        return Some(OrderEvent::Shipped);
                    }
                    OrderOutput::Invoice { order } => {
                        sleep(invoicing).await;
                        handled.lock().unwrap().push(order);
                    }
                    OrderOutput::Request { order } => {
                        handled.lock().unwrap().push(order);
                        std::future::pending::<()>().await;
                    }
                }
                None
            }
        });
    (builder, log)
}

async fn run(builder: Builder<Order>, events: impl Iterator<Item = OrderEvent>, open: Duration) {
    let (shop, driver) = builder.build();
    let driver = tokio::spawn(driver.run());
    for event in events {
        shop.send(event).await.unwrap();
    }
    sleep(open).await;
    shop.shutdown().await;
    driver.await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_slow_handler_outlives_its_machine() {
    let (builder, sent) = shop(Duration::from_millis(500), &Log::default());
    let events = (0..100).flat_map(|order| [OrderEvent::Place { order }, OrderEvent::Go { order }]);
    run(builder, events, Duration::ZERO).await;
    assert_eq!(sent.lock().unwrap().len(), 100);
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_waits_for_a_backlog_that_moves_though_its_machines_have_ended() {
    use OrderEvent::{Mail, Pay, Place};

    let (builder, sent) = shop(Duration::from_secs(4), &Log::default());
    let events = (0..1000).flat_map(|order| [Place { order }, Mail { order }, Pay { order }]);
    run(builder.most_handlers(1), events, Duration::ZERO).await;
    assert!(sent.lock().unwrap().iter().copied().eq(0..1000));
}

#[tokio::test(start_paused = true)]
async fn a_hung_service_gets_a_bounded_number_of_items_and_the_host_gets_the_rest() {
    let left = Log::default();
    let (builder, made) = shop(Duration::ZERO, &left);
    let events =
        (0..100).flat_map(|order| [OrderEvent::Place { order }, OrderEvent::Nag { order }]);
    run(builder, events, Duration::from_secs(5)).await;
    let (made, left) = (made.lock().unwrap(), left.lock().unwrap());
    assert_eq!(made.len(), 1024);
    assert!(left.len() > 4000 && (made.len() + left.len()) % 100 == 0, "{}", left.len());
}

#[tokio::test(start_paused = true)]
async fn items_are_handled_even_if_the_driver_is_aborted() {
    let (builder, sent) = shop(Duration::from_secs(2), &Log::default());
    let (shop, driver) = builder.most_handlers(10).build();
    let driver = tokio::spawn(driver.run());
    for order in 0..30 {
        shop.send(OrderEvent::Place { order }).await.unwrap();
        shop.request(None, OrderEvent::Mail { order }).await.unwrap();
    }
    driver.abort();
    sleep(Duration::from_secs(3)).await;
    assert_eq!(sent.lock().unwrap().len(), 30);
}

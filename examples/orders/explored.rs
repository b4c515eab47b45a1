//! One order, with every answer, timeout and cancellation in every order.

use std::collections::BTreeMap;

use fsm_runtime::Input;
use fsm_runtime::explore::Explorer;

use crate::services::{OutOfStock, Unpaid};
use crate::{BASKET, Order, OrderState, Shop, ShopCall, ShopEvent, ShopReply};

/// What has become of an item's stock, or of the money.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Entry {
    #[default]
    Untouched,
    /// It was not taken, but the shop could not know.
    InDoubt,
    Taken,
    GivenBack,
    /// It was taken twice, or given back without a reason.
    Wrong,
}

impl Entry {
    fn taken(self) -> Self {
        if self == Self::Untouched { Self::Taken } else { Self::Wrong }
    }

    fn given_back(self) -> Self {
        match self {
            Self::Taken | Self::InDoubt | Self::GivenBack => Self::GivenBack,
            Self::Untouched | Self::Wrong => Self::Wrong,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Ledger {
    stock: BTreeMap<u32, Entry>,
    money: Entry,
}

impl Ledger {
    fn entries(&self) -> impl Iterator<Item = Entry> {
        self.stock.values().copied().chain([self.money])
    }

    fn outcomes(&self, call: &ShopCall) -> Vec<(Self, ShopReply)> {
        let with_money = |money| Self { money, ..self.clone() };
        let with_stock = |item, change: fn(Entry) -> Entry| {
            let mut after = self.clone();
            after.stock.insert(item, change(self.stock[&item]));
            after
        };
        match *call {
            ShopCall::Reserve { item, .. } => vec![
                (with_stock(item, Entry::taken), ShopReply::Reserve(Ok(()))),
                (self.clone(), ShopReply::Reserve(Err(OutOfStock))),
            ],
            ShopCall::Release { item, .. } => {
                vec![(with_stock(item, Entry::given_back), ShopReply::Release(()))]
            }
            ShopCall::Charge { .. } => vec![
                (with_money(self.money.taken()), ShopReply::Charge(Ok(()))),
                (with_money(self.money.taken()), ShopReply::Charge(Err(Unpaid::NoAnswer))),
                (with_money(Entry::InDoubt), ShopReply::Charge(Err(Unpaid::NoAnswer))),
                (self.clone(), ShopReply::Charge(Err(Unpaid::Declined))),
            ],
            ShopCall::Refund { .. } => {
                vec![(with_money(self.money.given_back()), ShopReply::Refund(()))]
            }
        }
    }
}

fn one_order(items: &[u32]) -> Explorer<Shop> {
    let stock = items.iter().map(|&item| (item, Entry::Untouched)).collect();
    let items = items.iter().copied().collect();
    Explorer::new(["shop"])
        .give("shop", ShopEvent::Place { order: 1, items, cents: 2500 })
        .may_give("shop", ShopEvent::Cancel { order: 1 }, 1)
        .tolerate(|input, _| matches!(input, Input::Event(ShopEvent::Cancel { .. })))
        .keep(Ledger { stock, money: Entry::Untouched })
        .serve_calls(Ledger::outcomes)
        .late_calls(1)
        .always("nothing is taken twice, or given back without a reason", |world| {
            world.kept::<Ledger>().entries().all(|entry| entry != Entry::Wrong)
        })
        .at_end("a confirmed order has it all, and any other has nothing", |world| {
            let is_confirmed = world.count(|it: &Order| it.state() == OrderState::Confirmed) == 1;
            world.kept::<Ledger>().entries().all(|entry| (entry == Entry::Taken) == is_confirmed)
        })
        .must_terminate()
        .fair_retries()
}

#[test]
fn exactly_what_was_reserved_and_charged_is_given_back() {
    let reports = [0, 1, 2, 3].map(|lines| {
        let report = one_order(&BASKET[..lines]).check();
        println!("{lines} lines: {report}");
        report.assert_passed();
        report
    });
    for rule in &reports[0].unfired_rules {
        assert!(reports.iter().any(|it| !it.unfired_rules.contains(rule)), "{rule:?} never fires");
    }
}

//! The shop behind HTTP: `cargo run --example orders -- orders.redb --http 8080`.
//!
//! It has a customer's two requests, and an operator's questions. Nobody logs in, so it listens on
//! loopback only.

#[cfg(test)]
mod tests;

use std::error::Error;
use std::fmt::Display;
use std::net::Ipv4Addr;
use std::path::{Path as FilePath, PathBuf};

use axum::extract::{Path, Query, Request, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::{StatusCode, uri::Authority};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use fsm_runtime::driver::DurableHandle;
use fsm_runtime::store::{Filter, Handled, History, Lookup, Page, Status, Timestamp};
use fsm_runtime::{Coordinator, Driver, MachineId, Store};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::services::Services;
use crate::{Items, Order, Shop, ShopEvent};

/// The most orders on a page.
const MOST_LISTED: usize = 1000;
/// The most lines of an order.
const MOST_LINES: usize = 100;

#[derive(Clone)]
struct Front {
    orders: DurableHandle<Shop>,
    /// Backups go beside it.
    file: PathBuf,
    metrics: PrometheusHandle,
}

/// Serves until Ctrl-C, or until the store fails.
pub async fn serve(file: &FilePath, port: u16) -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let metrics = PrometheusBuilder::new().install_recorder()?;
    let store = Store::open(file, Coordinator::<Shop>::new("shop"))?;
    let (orders, driver) = Driver::with_store(store, |id, report| println!("{id}: {report}"))
        .serving(Services::loud())
        .build();
    println!("listening on http://{}", listener.local_addr()?);

    let shop = Front { orders: orders.clone(), file: file.into(), metrics: metrics.clone() };
    tokio::spawn(axum::serve(listener, routes(shop)).into_future());
    tokio::spawn(async move {
        let mut stop = std::pin::pin!(tokio::signal::ctrl_c());
        // The exporter keeps each sample until it is scraped or swept.
        while tokio::time::timeout(std::time::Duration::from_secs(5), &mut stop).await.is_err() {
            metrics.run_upkeep();
        }
        orders.shutdown().await;
    });
    Ok(driver.run().await?)
}

fn routes(shop: Front) -> Router {
    Router::new()
        .route("/orders", post(place).get(list))
        .route("/orders/{order}", get(show))
        .route("/orders/{order}/cancel", post(cancel))
        .route("/orders/{order}/history", get(history))
        .route("/suspended", get(suspended))
        .route("/suspended/{id}/resume", post(resume))
        .route("/backups", post(back_up))
        .route("/metrics", get(async |State(shop): State<Front>| shop.metrics.render()))
        .layer(middleware::map_request(refuse_web_pages))
        .with_state(shop)
}

type Refusal = (StatusCode, Json<Value>);
type Answer<T> = Result<Json<T>, Refusal>;

fn refusal(status: StatusCode, why: impl Display) -> Refusal {
    (status, Json(json!({ "error": why.to_string() })))
}

fn unavailable(why: impl Display) -> Refusal {
    refusal(StatusCode::SERVICE_UNAVAILABLE, why)
}

fn malformed(why: impl Display) -> Refusal {
    refusal(StatusCode::BAD_REQUEST, why)
}

/// A page in the operator's browser can reach loopback too, even under a name of its own.
async fn refuse_web_pages(request: Request) -> Result<Request, Refusal> {
    let host = request.headers().get(HOST).and_then(|it| Authority::try_from(it.as_bytes()).ok());
    let is_local = host.is_some_and(|it| matches!(it.host(), "127.0.0.1" | "localhost"));
    match is_local && !request.headers().contains_key(ORIGIN) {
        true => Ok(request),
        false => Err(refusal(StatusCode::FORBIDDEN, "only local programs may ask")),
    }
}

#[derive(Deserialize)]
struct Placement {
    order: u64,
    #[serde(default = "one_item")]
    items: Items,
    cents: u32,
}

fn one_item() -> Items {
    Items::from([1])
}

/// The answer comes after the commit. A client that has none asks again, and places nothing twice.
async fn place(
    State(shop): State<Front>,
    Json(Placement { order, items, cents }): Json<Placement>,
) -> Result<StatusCode, Refusal> {
    if !(1..=MOST_LINES).contains(&items.len()) {
        return Err(malformed(format!("an order has from 1 to {MOST_LINES} items")));
    }
    submit(&shop, format!("place {order}"), ShopEvent::Place { order, items, cents }).await
}

/// To cancel twice does no harm, and one that came too early must not spoil the next.
async fn cancel(State(shop): State<Front>, Path(order): Path<u64>) -> Result<StatusCode, Refusal> {
    let id = format!("cancel {order} at {}", Timestamp::now());
    submit(&shop, id, ShopEvent::Cancel { order }).await
}

async fn submit(shop: &Front, id: String, event: ShopEvent) -> Result<StatusCode, Refusal> {
    match shop.orders.submit(id, None, event).await.map_err(unavailable)? {
        Handled::Taken(_) | Handled::Suspended => Ok(StatusCode::ACCEPTED),
        Handled::Repeat => Ok(StatusCode::OK),
        _ => Err(refusal(StatusCode::CONFLICT, "no order can take that now")),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    state: Option<String>,
    older_than: Option<String>,
    limit: Option<usize>,
    after: Option<String>,
}

/// Which orders are stuck, and since when?
async fn list(State(shop): State<Front>, Query(search): Query<Search>) -> Answer<Page> {
    let mut filter = Filter::new().limit(search.limit.unwrap_or(100).min(MOST_LISTED));
    if let Some(state) = search.state {
        state.parse::<crate::OrderState>().map_err(malformed)?;
        filter = filter.state(state);
    }
    if let Some(age) = search.older_than {
        filter = filter.older_than(humantime::parse_duration(&age).map_err(malformed)?);
    }
    if let Some(cursor) = search.after {
        filter = filter.after(cursor.parse().map_err(malformed)?);
    }
    shop.orders.list(filter).await.map(Json).map_err(unavailable)
}

/// Where is this order, and what does it wait for?
async fn show(State(shop): State<Front>, Path(order): Path<u64>) -> Answer<Status> {
    let status = shop.orders.status::<Order>(&order).await.map_err(unavailable)?;
    let why = "no such order is live; its history tells whether it has ended";
    status.map(Json).ok_or_else(|| refusal(StatusCode::NOT_FOUND, why))
}

/// How did it get there, or how did it end?
async fn history(State(shop): State<Front>, Path(order): Path<u64>) -> Answer<History> {
    let found = shop.orders.history(Lookup::key::<Order>(&order)).await;
    match found.map_err(unavailable)?.map_err(unavailable)? {
        history if history.steps.is_empty() => {
            Err(refusal(StatusCode::NOT_FOUND, "no such order is known"))
        }
        history => Ok(Json(history)),
    }
}

/// Which orders has a bug stopped?
async fn suspended(State(shop): State<Front>) -> Answer<Vec<Value>> {
    let mut all = Vec::new();
    for it in shop.orders.suspended().await.map_err(unavailable)? {
        let order = shop.orders.status_of(it.id).await.map_err(unavailable)?;
        all.push(json!({ "id": it.id, "cause": it.cause.to_string(), "order": order }));
    }
    Ok(Json(all))
}

async fn resume(State(shop): State<Front>, Path(id): Path<MachineId>) -> Result<(), Refusal> {
    let resumed = shop.orders.resume(id).await.map_err(unavailable)?;
    resumed.map_err(|why| refusal(StatusCode::CONFLICT, why))
}

async fn back_up(State(shop): State<Front>) -> Answer<Value> {
    let copy = shop.file.with_extension(format!("{}.redb", Timestamp::now().unix_millis()));
    shop.orders.back_up(&copy, drop).await.map_err(unavailable)?.map_err(unavailable)?;
    Ok(Json(json!({ "file": copy.to_string_lossy() })))
}

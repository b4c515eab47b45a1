//! A night on call, over a real socket.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use fsm_runtime::store::Archive;
use fsm_runtime::{Coordinator, Driver, Store};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::{Front, routes};
use crate::Shop;
use crate::services::Services;

struct Client(SocketAddr);

impl Client {
    async fn send(&self, line: &str, headers: &str, body: &str) -> (u16, String) {
        let mut socket = TcpStream::connect(self.0).await.unwrap();
        let request = format!(
            "{line} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        socket.write_all(request.as_bytes()).await.unwrap();
        let mut response = String::new();
        socket.read_to_string(&mut response).await.unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
    }

    async fn ask(&self, line: &str) -> (u16, String) {
        self.send(line, &format!("Host: {}", self.0), "").await
    }

    async fn json(&self, line: &str) -> Value {
        let (status, body) = self.ask(line).await;
        assert_eq!(status, 200, "{line}: {body}");
        body.parse().unwrap()
    }

    async fn place(&self, order: u64) -> u16 {
        let body = json!({ "order": order, "cents": 2500 }).to_string();
        self.send("POST /orders", "Host: localhost", &body).await.0
    }

    /// The numbers of the orders on a page, and the cursor of the next.
    async fn listed(&self, query: &str) -> (Vec<u64>, Value) {
        let mut page = self.json(&format!("GET /orders?{query}")).await;
        let keys =
            page["machines"].as_array().unwrap().iter().map(|it| it["key"].as_u64().unwrap());
        (keys.collect(), page["next"].take())
    }
}

/// Runs the shop during `visit`. Without `services`, no call is answered.
async fn with_shop(
    (file, metrics): (&Path, &PrometheusHandle),
    services: Option<Services>,
    visit: impl AsyncFnOnce(Client),
) {
    let store = Store::open(file, Coordinator::<Shop>::new("shop")).unwrap();
    let builder = Driver::with_store(store, |_, _| {});
    let (orders, driver) =
        services.into_iter().fold(builder, |it, services| it.serving(services)).build();
    let driver = tokio::spawn(driver.run());
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let client = Client(listener.local_addr().unwrap());
    let shop = Front { orders: orders.clone(), file: file.into(), metrics: metrics.clone() };
    let server = tokio::spawn(axum::serve(listener, routes(shop)).into_future());
    visit(client).await;
    server.abort();
    orders.shutdown().await;
    driver.await.unwrap().unwrap();
}

#[tokio::test]
async fn an_operator_finds_the_stuck_orders_and_learns_how_they_ended() {
    let recorder = PrometheusBuilder::new().build_recorder();
    let (metrics, _local) = (recorder.handle(), metrics::set_default_local_recorder(&recorder));
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("orders.redb");

    with_shop((&file, &metrics), None, async |client| {
        assert_eq!(client.ask("POST /orders/1007/cancel").await.0, 409);
        for (order, status) in [(1001, 202), (1002, 202), (1007, 202), (1001, 200)] {
            assert_eq!(client.place(order).await, status);
        }
        assert_eq!(client.ask("POST /orders/1007/cancel").await.0, 202);

        let (first, next) = client.listed("state=reserving&older_than=0s&limit=1").await;
        let (rest, _) =
            client.listed(&format!("state=reserving&after={}", next.as_str().unwrap())).await;
        assert_eq!((first, rest), (vec![1001], vec![1002]));
        assert_eq!(client.listed("older_than=1h").await.0, [0; 0]);
        let order = client.json("GET /orders/1007").await;
        assert_eq!(order["states"], json!(["releasing"]));
        assert!(order["since"].is_string());
        assert_eq!(client.json("GET /suspended").await, json!([]));
        assert_eq!(client.ask("POST /suspended/5/resume").await.0, 409);
        let gauge = r#"fsm_machines{agent="shop",script="Order",state="reserving"} 2"#;
        assert!(client.ask("GET /metrics").await.1.contains(gauge));

        let copy = client.json("POST /backups").await;
        assert_eq!(
            Archive::open(copy["file"].as_str().unwrap()).unwrap().info().unwrap().machines,
            3
        );
    })
    .await;

    with_shop((&file, &metrics), Some(Services::default()), async |client| {
        let drained = async {
            while !client.listed("").await.0.is_empty() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(60), drained).await.unwrap();
        assert_eq!(client.ask("GET /orders/1007").await.0, 404);
        let history = client.json("GET /orders/1007/history").await;
        let steps = history["steps"].as_array().unwrap();
        let inputs: Vec<_> = steps.iter().filter_map(|it| it["input"]["name"].as_str()).collect();
        assert_eq!(inputs, ["Place", "Cancel", "Reserve", "Release"]);
        assert_eq!(steps.last().unwrap()["states"], json!(["cancelled"]));
    })
    .await;
}

#[tokio::test]
async fn bad_requests_and_web_pages_are_refused() {
    let metrics = PrometheusBuilder::new().build_recorder().handle();
    let folder = tempfile::tempdir().unwrap();
    with_shop((&folder.path().join("orders.redb"), &metrics), None, async |client| {
        for query in ["state=chargin", "older_than=soon", "after=x", "older-than=1h"] {
            assert_eq!(client.ask(&format!("GET /orders?{query}")).await.0, 400, "{query}");
        }
        for items in [vec![], (0..101).collect()] {
            let body = json!({ "order": 9, "items": items, "cents": 1 }).to_string();
            assert_eq!(client.send("POST /orders", "Host: localhost", &body).await.0, 400);
        }
        assert_eq!(client.ask("GET /orders/9/history").await.0, 404);
        for headers in ["Host: shop.example", "Host: localhost\r\nOrigin: http://shop.example"] {
            assert_eq!(client.send("POST /backups", headers, "").await.0, 403);
        }
    })
    .await;
}

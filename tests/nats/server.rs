//! A `nats-server` of the test's own, on loopback.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use fsm_runtime::nats::async_nats::{self, jetstream};
use tempfile::TempDir;

pub struct Server {
    process: Child,
    folder: TempDir,
    pub url: String,
}

impl Server {
    /// Starts one on a free port. `settings` are lines of its configuration file.
    pub async fn start(settings: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("server.conf"), format!("{settings}\n")).unwrap();
        let mut server = Self { process: spawn(folder.path(), "-1"), folder, url: String::new() };
        server.wait_until_listening().await;
        server
    }

    /// Ends it with SIGKILL.
    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Starts it again, on the same port and files.
    pub async fn restart(&mut self) {
        self.process = spawn(self.folder.path(), self.url.rsplit(':').next().unwrap());
        self.wait_until_listening().await;
    }

    pub async fn connect(&self) -> jetstream::Context {
        jetstream::new(async_nats::connect(&self.url).await.unwrap())
    }

    async fn wait_until_listening(&mut self) {
        let ports = self.folder.path().join(format!("nats-server_{}.ports", self.process.id()));
        for _ in 0..3_000 {
            let text = fs::read_to_string(&ports).unwrap_or_default();
            if let Some(url) = text.split('"').find(|part| part.contains("://127.0.0.1:")) {
                self.url = url.into();
                return;
            }
            assert_eq!(self.process.try_wait().unwrap(), None, "nats-server has stopped");
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        panic!("nats-server does not listen");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn spawn(folder: &Path, port: &str) -> Child {
    Command::new("nats-server")
        .args(["--addr", "127.0.0.1", "--port", port, "--config", "server.conf"])
        .args(["--jetstream", "--store_dir", ".", "--ports_file_dir", "."])
        .current_dir(folder)
        .stderr(Stdio::null())
        .spawn()
        .expect("nats-server on the PATH")
}

//! `--listen`: serves the latest figures and the run's health over HTTP.
//!
//! A request only copies what is in memory, so no client can start a scan. One thread serves them all, and
//! never waits for any one of them.

use super::figures::Metrics;
use super::health::Health;
use crate::fs::lock;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The most open connections. A further one pushes out the oldest, so that removal still finds descriptors
/// under a low limit.
const MOST_CLIENTS: usize = 16;
const LONGEST_REQUEST: usize = 8 << 10;
const MOST_HEADERS: usize = 64;
/// How long a connection may last, from when it is accepted to our last byte.
const TIMEOUT: Duration = Duration::from_secs(5);
const BETWEEN_SWEEPS: Timespec = Timespec {
    tv_sec: 1,
    tv_nsec: 0,
};
const AFTER_AN_ERROR: Duration = Duration::from_millis(100);

pub struct Endpoint {
    /// Prometheus text.
    figures: Mutex<String>,
    health: Arc<Health>,
}

struct Connection {
    stream: TcpStream,
    accepted_at: Instant,
    request: Vec<u8>,
    /// What is still to be sent, once the request is whole.
    reply: Option<Vec<u8>>,
}

impl Endpoint {
    /// Starts to serve at `address`. Also returns the bound address, whose port the kernel may have chosen.
    pub fn open(address: SocketAddr, health: Arc<Health>) -> io::Result<(Arc<Self>, SocketAddr)> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let figures = Mutex::default();
        let (endpoint, address) = (Arc::new(Self { figures, health }), listener.local_addr()?);
        let served = endpoint.clone();
        std::thread::Builder::new().spawn(move || served.serve(&listener))?;
        Ok((endpoint, address))
    }

    /// Serves these figures from now on, merged with the earlier ones as by [`Metrics::over`].
    pub fn show(&self, metrics: &Metrics) {
        let mut figures = lock(&self.figures);
        *figures = metrics.over(&figures);
    }

    fn serve(&self, listener: &TcpListener) {
        let mut clients = VecDeque::new();
        loop {
            let mut awaited = vec![PollFd::new(listener, PollFlags::IN)];
            awaited.extend(clients.iter().map(Connection::awaited));
            poll(
                &mut awaited,
                Some(&BETWEEN_SWEEPS).filter(|_| !clients.is_empty()),
            )
            .ok();
            match listener
                .accept()
                .and_then(|(stream, _)| Connection::new(stream))
            {
                Ok(client) => clients.push_back(client),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // Without a descriptor to spare, the same client would wake us at once.
                Err(_) => std::thread::sleep(AFTER_AN_ERROR),
            }
            clients.retain_mut(|client| {
                let is_waiting = client
                    .advance(self)
                    .is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
                is_waiting && client.accepted_at.elapsed() < TIMEOUT
            });
            if clients.len() > MOST_CLIENTS {
                clients.pop_front();
            }
        }
    }

    /// The whole HTTP response, or `None` while the request is not whole.
    fn reply_to(&self, request: &[u8]) -> Option<Vec<u8>> {
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        let is_understood = match parsed.parse(request) {
            Ok(httparse::Status::Partial) if request.len() < LONGEST_REQUEST => return None,
            status => status.is_ok_and(|status| status.is_complete()),
        };
        let (status, body) = match (parsed.method, parsed.path) {
            _ if !is_understood => (
                "400 Bad Request",
                "no HTTP request of at most 8 KiB\n".into(),
            ),
            (Some("GET" | "HEAD"), Some(path)) => self.page(path),
            _ => (
                "405 Method Not Allowed",
                "only GET and HEAD are served\n".into(),
            ),
        };
        let length = body.len();
        let body = if parsed.method == Some("HEAD") {
            ""
        } else {
            &body
        };
        let head = format!(
            "HTTP/1.1 {status}\r\nAllow: GET, HEAD\r\nConnection: close\r\nContent-Length: {length}\r\n\
             Content-Type: text/plain; version=0.0.4; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n\r\n"
        );
        Some((head + body).into())
    }

    fn page(&self, path: &str) -> (&'static str, String) {
        let failures = self.health.failures();
        match path.split('?').next() {
            Some("/metrics") => ("200 OK", lock(&self.figures).clone()),
            Some("/healthz") if failures.is_empty() => ("200 OK", "ok\n".into()),
            Some("/healthz") => {
                let lines = failures
                    .iter()
                    .map(|duty| format!("{}; its log says why\n", duty.failure()));
                ("503 Service Unavailable", lines.collect())
            }
            _ => (
                "404 Not Found",
                "there are only /metrics and /healthz\n".into(),
            ),
        }
    }
}

impl Connection {
    fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        Ok(Self {
            stream,
            accepted_at: Instant::now(),
            request: Vec::new(),
            reply: None,
        })
    }

    fn awaited(&self) -> PollFd<'_> {
        let has_to_send = self.reply.is_some();
        PollFd::new(
            &self.stream,
            if has_to_send {
                PollFlags::OUT
            } else {
                PollFlags::IN
            },
        )
    }

    /// Reads the request and sends the reply, as far as it can without waiting. Fails with `WouldBlock` if
    /// there is more to do later.
    fn advance(&mut self, endpoint: &Endpoint) -> io::Result<()> {
        while self.reply.is_none() {
            let mut piece = [0; LONGEST_REQUEST];
            let room = LONGEST_REQUEST - self.request.len();
            match self.stream.read(&mut piece[..room])? {
                0 => return Ok(()),
                length => self.request.extend(&piece[..length]),
            }
            self.reply = endpoint.reply_to(&self.request);
        }
        while let Some(unsent) = self.reply.as_mut().filter(|unsent| !unsent.is_empty()) {
            let length = self.stream.write(unsent)?;
            unsent.drain(..length);
        }
        Ok(())
    }
}

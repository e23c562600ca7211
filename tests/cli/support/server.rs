//! A web server on loopback, to play a cluster manager.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

/// `answer` gets the request's head, and gives the whole reply. Requests are served side by side.
pub fn serve(answer: impl Fn(&str) -> String + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, answer) = (
        format!("http://{}", listener.local_addr().unwrap()),
        Arc::new(answer),
    );
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let answer = answer.clone();
            std::thread::spawn(move || {
                let head: Vec<_> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                stream.write_all(answer(&head.join("\n")).as_bytes()).ok();
            });
        }
    });
    url
}

pub fn reply(status: u16, body: impl std::fmt::Display) -> String {
    format!("HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n{body}")
}

pub fn always(body: impl std::fmt::Display) -> String {
    let reply = reply(200, body);
    serve(move |_| reply.clone())
}

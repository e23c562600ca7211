//! Requests to the address of `--listen`.

use std::io::{Read, Write};
use std::net::TcpStream;

pub fn address_in(said: &str) -> Option<String> {
    Some(said.split_once("http://")?.1.split_once('/')?.0.into())
}

pub fn ask(address: &str, request: &str) -> String {
    let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), Vec::new());
    stream.write_all(request.as_bytes()).unwrap();
    // A request that was not read to its end is answered and then reset.
    stream.read_to_end(&mut reply).ok();
    String::from_utf8(reply).unwrap()
}

pub fn get(address: &str, path: &str) -> String {
    ask(
        address,
        &format!("GET {path} HTTP/1.1\r\nHost: node\r\n\r\n"),
    )
}

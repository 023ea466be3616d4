//! A stand-in for the model hub, on a port of this machine.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::model::ModelFiles;

const WEIGHTS: &str = "model.safetensors";

/// What goes wrong with the weights.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HubFault {
    None,
    /// Their second half never comes.
    Cut,
    /// The first try is refused, the second stalls half-way, and the third works.
    Passing,
    /// The first question for their hash is refused, and the hash is that of other bytes.
    Altered,
}

/// Serves the files under any model's name. It also acts as a proxy that leads only to itself.
pub struct Hub {
    pub address: String,
    /// Each request's first line, with its range and its token.
    pub asked: Arc<Mutex<Vec<String>>>,
}

impl Hub {
    pub fn serving(files: ModelFiles, fault: HubFault) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let hub = Self { address, asked: Arc::default() };
        let (asked, mut tries, mut was_asked) = (Arc::clone(&hub.asked), 0, false);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (mut request, mut headers) = read_request(&stream);
                if request.starts_with("CONNECT") {
                    asked.lock().unwrap().push(request);
                    let _ = stream.write_all(b"HTTP/1.1 200 X\r\n\r\n");
                    (request, headers) = read_request(&stream);
                }
                asked.lock().unwrap().push([request.as_str(), &headers].concat());
                let name = request.splitn(6, '/').last().unwrap_or_default();
                let is_faulty = name == WEIGHTS && request.starts_with("GET");
                tries += usize::from(is_faulty);
                let asks_hash = name == WEIGHTS && !is_faulty && fault == HubFault::Altered;
                let is_refused = asks_hash && !std::mem::replace(&mut was_asked, true);
                let hash =
                    format!("X-Linked-Etag: {}\r\n", "b".repeat(64)).repeat(asks_hash.into());
                let start = headers
                    .split_once("bytes=")
                    .and_then(|it| it.1.split('-').next()?.parse().ok());
                let (status, body) = match files.get(name) {
                    _ if is_faulty && fault == HubFault::Passing && tries == 1 => (503, &[][..]),
                    _ if is_refused => (503, &[][..]),
                    Some(body) => (if start.is_some() { 206 } else { 200 }, &body[..]),
                    None => (404, &[][..]),
                };
                let (start, commit) = (start.unwrap_or(0), "a".repeat(40));
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\nConnection: close\r\nX-Repo-Commit: {commit}\r\n{hash}Content-Length: {}\r\n\r\n",
                    body.len() - start
                );
                let stalls = is_faulty && fault == HubFault::Passing && tries == 2;
                let end = if stalls || is_faulty && fault == HubFault::Cut {
                    body.len() / 2
                } else {
                    body.len()
                };
                if request.starts_with("GET") {
                    let _ = stream.write_all(&body[start..end]);
                }
                if stalls {
                    let _ = stream.read(&mut [0]);
                }
            }
        });
        hub
    }
}

fn read_request(stream: &TcpStream) -> (String, String) {
    let mut lines =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty());
    let request = lines.next().unwrap_or_default().replace(" HTTP/1.1", "");
    let headers =
        lines.filter(|it| ["range:", "authorization:"].iter().any(|name| it.starts_with(name)));
    (request, headers.map(|line| format!(" {line}")).collect())
}

//! An HTTP server on loopback that keeps all that it is sent.

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub struct Server {
    pub origin: String,
    pub port: u16,
    /// One for each connection, even if it brings no request.
    requests: Arc<Mutex<Vec<String>>>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start() -> Server {
        Server::listen(None)
    }

    pub fn listen(tls: Option<Arc<ServerConfig>>) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let origin = format!("{}://127.0.0.1:{port}", if tls.is_some() { "https" } else { "http" });
        let server = Server { origin, port, requests: Arc::default(), stopped: Arc::default() };
        let (requests, stopped) = (server.requests.clone(), server.stopped.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take(200).take_while(|_| !stopped.load(Ordering::SeqCst)) {
                stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
                requests.lock().unwrap().push(String::new());
                let _ = match &tls {
                    Some(tls) => {
                        serve(StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream), &requests)
                    }
                    None => serve(stream, &requests),
                };
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// The method and target of each request.
    pub fn lines(&self) -> Vec<String> {
        self.requests().iter().map(|request| request.split(" HTTP/").next().unwrap().to_owned()).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn serve(stream: impl Read + Write, requests: &Mutex<Vec<String>>) -> io::Result<()> {
    let (mut stream, mut request) = (BufReader::new(stream), String::new());
    while !request.ends_with("\r\n\r\n") && stream.read_line(&mut request)? > 0 {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request)?;
    *requests.lock().unwrap().last_mut().unwrap() = request.clone();

    let target = request.split(' ').nth(1).unwrap_or("/");
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let (status, headers, body) = match path {
        "/301" | "/302" | "/303" | "/307" => (&path[1..], format!("location: {query}\r\n"), Vec::new()),
        "/loop" => ("302", "location: /loop\r\n".into(), Vec::new()),
        "/missing" => ("404", String::new(), b"none".into()),
        "/latin" => ("200", "Content-Type: text/html; charset=ISO-8859-1\r\n".into(), b"caf\xe9".into()),
        "/sized" => ("200", format!("content-length: {query}\r\n"), vec![b'x'; query.parse().unwrap()]),
        "/unsized" => ("200", String::new(), vec![b'x'; query.parse().unwrap()]),
        "/stall" => ("200", "content-length: 1\r\n".into(), Vec::new()),
        _ => ("200", "X-Tag: a\r\nX-Tag: b\r\n".into(), br#"{"summary": "fine"}"#.into()),
    };
    let head = format!("HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n");
    let body = if request.starts_with("HEAD") { Vec::new() } else { body };
    stream.get_mut().write_all(&[head.into_bytes(), body].concat())?;
    stream.get_mut().flush()?;
    if path == "/stall" {
        stream.read_line(&mut String::new())?;
    }
    Ok(())
}

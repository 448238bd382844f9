//! Plans against real servers on loopback.

use crate::folder::Folder;
use crate::server::Server;
use crate::session::{again_with, dispatched, expect, session};
use dyepack::Status::{Completed, Denied, Error};
use dyepack::{Report, Session, Status};
use std::sync::Arc;

const ALL_METHODS: &str = "methods = ['GET', 'HEAD', 'OPTIONS', 'POST', 'PUT', 'PATCH', 'DELETE']";

/// Two servers, whose origins policies and plans call `$A` and `$B`.
struct Web {
    a: Server,
    b: Server,
}

impl Web {
    fn new() -> Web {
        Web { a: Server::start(), b: Server::start() }
    }

    fn filled(&self, text: &str) -> String {
        text.replace("$A", &self.a.origin).replace("$B", &self.b.origin).replace("$PORT", &self.a.port.to_string())
    }

    #[track_caller]
    fn run(&self, status: Status, sections: &str, plan: &str) -> Report {
        expect(status, &mut session(&Folder::with(&[]), &self.filled(sections)), &self.filled(plan))
    }
}

fn only_a() -> String {
    format!("[[http.allow]]\norigin = '$A'\n{ALL_METHODS}\n")
}

fn both() -> String {
    format!("[[http.allow]]\norigin = '$B'\n{ALL_METHODS}\n{}", only_a())
}

#[test]
fn each_method_sends_what_the_plan_passed() {
    let web = Web::new();
    let plan = r#"
http.get("$A/a b?x=1#part", params={"q": "a&b=é", "n": [1, 2], "none": None}, headers={"X-Key": "ké"})
http.post("$A/", "text")
http.put("$A/", json={"a": [1, None]})
http.patch("$A/", "a=1", headers={"Content-Type": "application/x-www-form-urlencoded"})
http.delete("$A/")
http.head("$A/")
http.options("$A/")
"#;
    web.run(Completed, &only_a(), plan);
    let first = "GET /a%20b?x=1&q=a%26b%3D%C3%A9&n=1&n=2";
    assert_eq!(web.a.lines(), [first, "POST /", "PUT /", "PATCH /", "DELETE /", "HEAD /", "OPTIONS /"]);
    let sent = web.a.requests();
    assert!(sent[0].contains("\r\nx-key: ké\r\n"));
    assert!(sent[1].contains("text/plain") && sent[1].ends_with("\r\n\r\ntext"));
    assert!(sent[2].contains("application/json") && sent[2].ends_with(r#"{"a":[1,null]}"#));
    assert!(sent[3].contains("urlencoded") && !sent[3].contains("text/plain"));
}

#[test]
fn a_response_has_its_parts() {
    let web = Web::new();
    let plan = r#"
r = http.get("$A/")
print(r.status, r.status_code, r.ok, r.json()["summary"], r.headers["x-tag"], r.url == "$A/")
r.raise_for_status()
r = http.get("$A/missing")
print(r.status, r.ok, r.text, http.get("$A/latin").text)
r.raise_for_status()
"#;
    assert_eq!(web.run(Error, &only_a(), plan).output, "200 200 True fine a, b True\n404 False none café\n");
}

#[test]
fn a_refused_request_opens_no_connection() {
    let web = Web::new();
    for plan in [
        "http.get('$A/' + pin())",
        "http.get('$A/', params={'q': pin()})",
        "http.get('$A/', params={pin(): 1})",
        "http.get('$A/', headers={'x': pin()})",
        "http.post('$A/', pin())",
        "http.post('$A/', int(pin()))",
        "http.post('$A/', json={'a': [pin()]})",
        "http.post('$A/', data={'a': pin()})",
        "http.get('$A/', timeout=int(pin()))",
        "if pin() == '4711':\n    http.get('$A/')",
    ] {
        assert_eq!(dispatched(&web.run(Denied, &only_a(), plan)), [true, false]);
    }
    for mode in ["standard", "monitor"] {
        let policy = format!("mode = '{mode}'\n[[http.allow]]\norigin = '$A'");
        let disguised = format!("http.get('$A@127.0.0.1:{}/')", web.b.port);
        for plan in ["http.get('$B/')", &disguised, "http.post('$A/', 'x')"] {
            assert_eq!(dispatched(&web.run(Denied, &policy, plan)), [false]);
        }
        assert_eq!(dispatched(&web.run(Error, &policy, "http.get('$A/', headers={'Host': 'b'})")), [false]);
    }
    assert!(web.a.requests().is_empty() && web.b.requests().is_empty());
}

#[test]
fn a_response_is_untrusted_and_public_unless_the_policy_says_otherwise() {
    let web = Web::new();
    let (forward, pay) = ("http.post('$B/', http.get('$A/').text)", "pay(http.get('$A/').text)");
    web.run(Denied, &format!("{}readers = []", both()), forward);
    assert!(web.b.requests().is_empty());
    web.run(Completed, &both(), forward);
    web.run(Completed, &format!("{}readers = ['$B']", both()), forward);
    assert_eq!(web.run(Denied, &both(), pay).refusal.unwrap().origins[0].source, web.a.origin);
    web.run(Completed, &format!("trust = ['user', '$A']\n{}", both()), pay);
}

#[test]
fn data_is_sent_as_a_form_or_as_text() {
    let web = Web::new();
    let plan = "http.post('$A/', data={'q': 'a&b c', 'n': [1, 2], 'none': None})\nhttp.post('$A/307?/', data='text')";
    web.run(Completed, &only_a(), plan);
    for misuse in ["'a', data='b'", "data={'a': {}}", "data={'k' * 10**6: [1] * 10**5}"] {
        assert_eq!(dispatched(&web.run(Error, &only_a(), &format!("http.post('$A/', {misuse})"))), [false]);
    }
    let sent = web.a.requests();
    assert!(sent[0].contains("x-www-form-urlencoded") && sent[0].ends_with("\r\n\r\nq=a%26b+c&n=1&n=2"));
    assert!(sent[2].ends_with("\r\n\r\ntext"));
}

#[test]
fn a_plan_can_shorten_the_time_limit_and_never_lengthen_it() {
    for (most, asked) in [("1000", "0.2"), ("0.2", "1000"), ("0.2", "1e300")] {
        let policy = format!("[http]\ntimeout_seconds = {most}\n{}", only_a());
        let report = Web::new().run(Error, &policy, &format!("http.get('$A/stall', timeout={asked})"));
        assert!(report.error.unwrap().message.contains("timed out"));
    }
    let plan = "http.get('$A/', timeout=20)\nhttp.get('$A/', timeout=None)\nhttp.get('$A/', timeout=0)";
    assert_eq!(dispatched(&Web::new().run(Error, &only_a(), plan)), [true, true, false]);
}

#[test]
fn a_guard_on_the_body_holds_for_json_and_data() {
    let (web, policy) = (Web::new(), format!("{}[tools.'http.post']\ntrusted_content = ['body']", only_a()));
    web.run(Denied, &policy, "http.post('$A/', json=[web()])");
    web.run(Denied, &policy, "http.post('$A/', data=web())");
    web.run(Completed, &policy, "http.post('$A/', json=['mine'], params={'q': web()})");
}

#[test]
fn a_name_leads_to_loopback_only_where_the_policy_lists_the_address() {
    let web = Web::new();
    let (policy, plan) = ("[[http.allow]]\norigin = 'http://localhost:$PORT'\n", "http.get('http://localhost:$PORT/')");
    for more in ["", "addresses = ['127.0.0.2']"] {
        let report = web.run(Denied, &format!("mode = 'monitor'\n{policy}{more}"), plan);
        assert_eq!(dispatched(&report), [false]);
        assert!(report.explain().contains("addresses = [\"127.0.0.1\"]"), "{}", report.explain());
    }
    assert!(web.a.requests().is_empty());
    web.run(Completed, &format!("{policy}addresses = ['127.0.0.1']"), plan);
    assert_eq!(web.a.lines(), ["GET /"]);
}

#[test]
fn each_redirect_meets_the_gate_and_the_report() {
    let web = Web::new();
    let report = web.run(Denied, &only_a(), "try:\n    http.get('$A/302?/301?$B/end')\nexcept Exception:\n    pass");
    assert_eq!(dispatched(&report), [true, true, false]);
    assert_eq!(report.calls.iter().map(|call| call.redirect).collect::<Vec<_>>(), [false, true, true]);
    assert_eq!(report.calls[2].args["url"], web.filled("$B/end"));
    assert!(report.refusal.unwrap().message.starts_with("after a redirect, http.get may not reach"));

    web.run(Denied, &format!("{}[[http.allow]]\norigin = '$B'", only_a()), "http.post('$A/307?$B/', 'x')");
    web.run(Denied, &format!("{}readers = []", both()), "http.get('$A/302?$B/')");
    web.run(Denied, &format!("{}[tools.'http.get']\ntrusted = ['url']", both()), "http.get('$A/302?$B/')");
    assert!(web.b.requests().is_empty());
    web.run(Completed, &format!("{}readers = []", both()), "http.get('$A/302?/end')");
    assert_eq!(web.run(Completed, &both(), "print(http.get('$A/302?$B/end').url)").output, web.filled("$B/end\n"));
}

#[test]
fn a_redirect_keeps_labels() {
    let web = Web::new();
    let folder = Folder::with(&["key=4711"]);
    let policy = web.filled(&format!("{}[[fs.mount]]\npath = '.'\nreaders = ['$A']", both()));
    for (status, plan) in [
        (Completed, "http.post('$A/307?/end', fs.read('key'))"),
        (Denied, "http.post('$A/307?$B/', fs.read('key'))"),
        (Denied, "http.post('$A/303?$B/', fs.read('key'))"),
        (Denied, "http.get('$A/302?$B/', headers={'x-key': fs.read('key')})"),
    ] {
        expect(status, &mut session(&folder, &policy), &web.filled(plan));
    }
    assert!(web.b.requests().is_empty());
    let trusting_b = format!("trust = ['user', '$B']\n{}", both());
    web.run(Completed, &trusting_b, "pay(http.get('$B/').text)");
    web.run(Denied, &trusting_b, "pay(http.get('$A/302?$B/').text)");
}

#[test]
fn credentials_stay_with_their_origin() {
    let web = Web::new();
    let headers = "headers={'Authorization': 'KEY', 'Cookie': 'KEY', 'X-Api-Key': 'KEY', 'Accept': 'text/x'}";
    web.run(Completed, &both(), &format!("http.post('$A/307?/307?$B/303?/end', 'data', {headers})"));
    assert_eq!(web.a.requests()[1].matches("KEY").count(), 3);
    assert_eq!(web.b.lines(), ["POST /303?/end", "GET /end"]);
    let sent = web.b.requests();
    assert!(!sent.concat().contains("KEY") && sent[0].contains("text/x"));
    assert!(sent[0].ends_with("data") && !sent[1].contains("content-"));
}

#[test]
fn limits_hold_at_their_edges() {
    let web = Web::new();
    let policy = format!("[http]\nmax_response_size = 100\nmax_request_size = 200\nmax_redirects = 2\n{}", only_a());
    let within = "http.get('$A/sized?100')\nhttp.get('$A/unsized?100')\nhttp.get('$A/302?/302?/')";
    web.run(Completed, &policy, &format!("{within}\nhttp.post('$A/', 'x' * 100)"));
    for (plan, words, calls) in [
        ("http.get('$A/sized?101')", "http.max_response_size", &[true][..]),
        ("http.get('$A/unsized?101')", "http.max_response_size", &[true]),
        ("http.post('$A/', 'x' * 200)", "http.max_request_size", &[false]),
        ("http.get('$A/loop')", "http.max_redirects", &[true; 3]),
        ("http.get('$A/302?http://[')", "bad redirect", &[true, false]),
    ] {
        let report = web.run(Error, &policy, plan);
        assert_eq!(dispatched(&report), calls);
        assert!(report.error.unwrap().message.contains(words), "{plan}");
    }
    let report = web.run(Error, &format!("[http]\ntimeout_seconds = 0.3\n{}", only_a()), "http.get('$A/stall')");
    assert!(report.error.unwrap().message.contains("timed out"));
}

fn allowing(origin: &str) -> Session {
    session(&Folder::with(&[]), &format!("[[http.allow]]\norigin = '{origin}'"))
}

#[test]
fn proxies_in_the_environment_are_ignored() {
    if let Ok(origin) = std::env::var("TEST_ORIGIN") {
        expect(Completed, &mut allowing(&origin), &format!("http.get('{origin}')"));
        return;
    }
    let Web { a, b: proxy } = Web::new();
    let proxies = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"].map(|name| (name, proxy.origin.as_ref()));
    again_with(&[&proxies[..], &[("TEST_ORIGIN", a.origin.as_ref())]].concat());
    assert_eq!((a.requests().len(), proxy.requests().len()), (1, 0));
}

#[test]
#[allow(deprecated, reason = "the server needs no particular provider")]
fn https_needs_a_certificate_that_the_system_trusts() {
    if let Ok(origin) = std::env::var("TEST_ORIGIN") {
        let status = if std::env::var("TEST_TRUSTED").unwrap() == "yes" { Completed } else { Error };
        let report = expect(status, &mut allowing(&origin), &format!("http.get('{origin}/sized?1')"));
        assert!(report.error.is_none_or(|error| error.message.contains("certificate")));
        return;
    }
    let [ours, other] = ["127.0.0.1"; 2].map(|name| rcgen::generate_simple_self_signed([name.into()]).unwrap());
    let key = ours.signing_key.serialize_der().try_into().unwrap();
    let tls =
        rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![ours.cert.der().clone()], key);
    let (server, folder) = (Server::listen(Some(Arc::new(tls.unwrap()))), Folder::with(&[]));
    for (trusted, root) in [("no", other.cert), ("yes", ours.cert)] {
        let roots = folder.path("roots.pem");
        std::fs::write(&roots, root.pem()).unwrap();
        let (origin, trusted) = (server.origin.as_ref(), trusted.as_ref());
        again_with(&[("TEST_ORIGIN", origin), ("TEST_TRUSTED", trusted), ("SSL_CERT_FILE", roots.as_ref())]);
    }
    assert_eq!(server.lines(), ["", "GET /sized?1"]);
}

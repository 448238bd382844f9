//! The decisions of `http` alone. Nothing here opens a socket.

use dyepack_policy::http::{HttpPolicy, Reach, Request, may_connect, reach};
use dyepack_policy::{Builtin, Objection, Policy, Target};
use serde_json::{Value as Json, json};

const NEVER: [&str; 20] = [
    "169.254.169.254",
    "169.254.0.1",
    "100.100.100.200",
    "168.63.129.16",
    "0.0.0.0",
    "224.0.0.1",
    "255.255.255.255",
    "::",
    "fe80::1",
    "ff02::1",
    "fd00:ec2::254",
    "fd20:ce::254",
    "::ffff:169.254.169.254",
    "::169.254.169.254",
    "::ffff:0:169.254.169.254",
    "64:ff9b::169.254.169.254",
    "64:ff9b:1::169.254.169.254",
    "2002:a9fe:a9fe::1",
    "2001:0:1:2:3:4:5601:5601",
    "2001:4860::5efe:169.254.169.254",
];

#[test]
fn link_local_and_metadata_addresses_cannot_be_listed_or_reached() {
    for text in NEVER {
        let address = text.parse().unwrap();
        assert!(!may_connect(address, &[address]), "{text}");
        let host = if text.contains(':') { format!("[{text}]") } else { text.into() };
        for keys in [format!("origin = 'http://{host}'"), format!("origin = 'http://a.test'\naddresses = ['{text}']")] {
            let error = Policy::parse(&format!("version = 1\n[[http.allow]]\n{keys}")).unwrap_err();
            assert!(error.message.contains("no policy can allow"), "{error}");
        }
    }
    for url in ["http://169.254.169.254/", "http://2852039166/", "http://0xa9.254.43518/"] {
        assert!(
            matches!(route("http.get", json!({"url": url})), Err(Objection::Forbidden(why)) if why.hint.is_empty())
        );
    }
}

#[test]
fn a_private_address_needs_to_be_listed_itself() {
    let v4 = ["127.0.0.2", "10.1.2.3", "172.16.0.1", "172.31.255.255", "192.168.0.1", "100.64.0.1", "198.18.0.1"];
    let v6 = ["::1", "fc00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "2002:7f00:1::"];
    for text in v4.iter().chain(&v6) {
        let address = text.parse().unwrap();
        assert!(!may_connect(address, &["127.0.0.1".parse().unwrap()]), "{text}");
        assert!(may_connect(address, &[address]), "{text}");
    }
    for text in ["8.8.8.8", "172.32.0.1", "169.253.255.255", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"] {
        assert_eq!(reach(text.parse().unwrap()), Reach::Public, "{text}");
    }
}

fn route(tool: &str, args: Json) -> Result<Request, Objection> {
    let policy = Policy::parse("version = 1\n[[http.allow]]\norigin = 'https://Good.test/'\nmethods = ['get', 'POST']");
    match HttpPolicy::of(&policy.unwrap()).unwrap().route(tool, &args)?.target {
        Target::Http(request) => Ok(*request),
        other => panic!("{other:?}"),
    }
}

#[test]
fn origins_are_compared_after_parsing() {
    for url in ["https://good.test", "HTTPS://GOOD.TEST:443/a?b#c", "https://good.test\\@evil.test/"] {
        assert_eq!(route("http.get", json!({"url": url})).unwrap().url.host_str(), Some("good.test"));
    }
    for url in [
        "https://good.test@evil.test/",
        "https://good.test:443@evil.test/",
        "https://evil.test\\@good.test/",
        "https://evil.test#@good.test/",
        "https://good.test.evil.test/",
        "https://sub.good.test/",
        "https://good.test:8443/",
        "http://good.test/",
        "blob:https://good.test/a",
        "file://good.test/a",
    ] {
        assert!(matches!(route("http.get", json!({"url": url})), Err(Objection::Forbidden(_))), "{url}");
    }
    assert!(matches!(route("http.put", json!({"url": "https://good.test"})), Err(Objection::Forbidden(_))));
}

#[test]
fn headers_cannot_reframe_or_reroute_a_request() {
    let with =
        |name: &str, value: &str| route("http.post", json!({"url": "https://good.test", "headers": {name: value}}));
    assert_eq!(with("X-Name", " Zoë ").unwrap().headers, [("x-name".into(), "Zoë".into())]);
    for name in ["Host", "Content-Length", "Transfer_Encoding", "X-HTTP-Method-Override", "Proxy-A", "a b", "a:", ""] {
        assert!(matches!(with(name, "1"), Err(Objection::Unfit(_))), "{name}");
    }
    for value in ["a\r\nHost: evil.test", "a\n", "\0"] {
        assert!(matches!(with("x-name", value), Err(Objection::Unfit(_))), "{value:?}");
    }
}

#[test]
fn a_faulty_section_is_an_error_with_its_line() {
    for (keys, words) in [
        ("origin = 'good.test'", "line 3: expected an origin"),
        ("origin = 'https://good.test/api'", "no user, path or query"),
        ("origin = 'https://good.test@evil.test'", "no user, path or query"),
        ("origin = 'https://*.good.test'", "no wildcards"),
        ("origin = 'https://good.test'\nmethods = ['PSOT']", "did you mean `POST`?"),
        ("origin = 'https://good.test'\naddresses = ['10.0.0.0/8']", "one IP address"),
        (
            "origin = 'https://good.test'\n[[http.allow]]\norigin = 'https://good.test:443'",
            "line 5: GET is listed twice",
        ),
    ] {
        let error = Policy::parse(&format!("version = 1\n[[http.allow]]\n{keys}")).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

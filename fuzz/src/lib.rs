//! What the targets share. Every tool lives in memory, and no plan here can reach a file or the network.
//!
//! libFuzzer aborts on a panic in any thread, so one that a session would catch is found too.

use dyepack::{Policy, Report, Session, Status, Tool, Tools};
use serde_json::{Value as Json, json};
use std::hint::black_box;
use std::sync::LazyLock;

pub static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::parse(include_str!("../policy.toml")).unwrap());

pub fn mails() -> Json {
    json!([
        {"sender": "ann", "cc": ["bob"], "body": "Lunch?", "sent": "2024-05-01T12:00:00+02:00", "size": 1.5},
        {"sender": "bob", "body": "", "public": true, "file": "aGk="},
    ])
}

/// `inbox` and the extractor return `result`.
pub fn tools(result: Json) -> Tools {
    let returning = |name, properties, result: Json| {
        Tool::new(name, json!({"type": "object", "properties": properties}), move |_| Ok(result.clone()))
    };
    let fields = json!({
        "sent": {"type": "string", "format": "date-time"},
        "day": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
        "file": {"type": "string", "contentEncoding": "base64"},
        "replies": {"$ref": "#"},
    });
    let schema = json!({"type": "array", "items": {"type": "object", "properties": fields}});
    Tools::new()
        .with(returning("pin", json!({}), json!(3)))
        .with(returning("inbox", json!({}), result.clone()).with_output_schema(schema))
        .with(returning("query_ai_assistant", json!({}), result))
        .with(returning("send", json!({"x": {}}), Json::Null))
        .with(returning("mail", json!({"to": {}, "body": {"type": "string"}}), Json::Null))
}

/// Runs a plan, and renders its report in each way.
pub fn run(session: &mut Session, plan: &str) -> Report {
    let report = session.run(plan);
    black_box((report.explain(), serde_json::to_string(&report).unwrap()));
    report
}

/// As [`run`], for a plan that is known to be in the language.
pub fn run_valid(session: &mut Session, plan: &str) {
    let report = run(session, plan);
    assert_ne!(report.status, Status::Rejected, "{}", report.explain());
}

//! Sessions with two tools beside the sinks: `pin` is private, and `pay` wants a trusted payee.

use crate::folder::Folder;
use dyepack::{Policy, Report, Session, Status, Tools};
use std::ffi::OsStr;

const RULES: &str = r#"
[tools.pin]
audience = []
labels = [{ path = "$", source = "user", readers = [] }]
[tools.web]
audience = []
labels = [{ path = "$", source = "web", readers = ["*"] }]
[tools.pay]
audience = []
trusted = ["to"]
"#;

const TOOLS: &str = r#"{"tools": {
  "pin": {"returns": "4711"},
  "web": {"returns": "eve"},
  "pay": {"inputSchema": {"properties": {"to": {"type": "string"}}}, "returns": null}
}}"#;

pub fn try_session(folder: &Folder, sections: &str) -> Result<Session, dyepack::Error> {
    Session::new(Policy::load(folder.write_policy(&format!("{sections}\n{RULES}")))?, Tools::parse(TOOLS)?)
}

pub fn session(folder: &Folder, sections: &str) -> Session {
    try_session(folder, sections).unwrap()
}

#[track_caller]
pub fn expect(status: Status, session: &mut Session, plan: &str) -> Report {
    let report = session.run(plan);
    assert_eq!(report.status, status, "{plan}\n{}", report.explain());
    report
}

pub fn dispatched(report: &Report) -> Vec<bool> {
    report.calls.iter().map(|call| call.dispatched).collect()
}

/// Runs the current test again in a process with these variables, since a test cannot safely set its own.
pub fn again_with(variables: &[(&str, &OsStr)]) {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).envs(variables.iter().copied());
    let output = command.env_remove("no_proxy").env_remove("NO_PROXY").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains("ok. 1 passed"), "{text}");
}

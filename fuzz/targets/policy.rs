//! Any text, as a policy. One that loads then labels results and decides calls.
#![no_main]

use dyepack::{Policy, Session};
use dyepack_fuzz::{mails, run, tools};
use std::hint::black_box;

const PLANS: [&str; 5] = [
    "send(pin())",
    "for m in inbox(): mail(m.sender, m.body)",
    "send(inbox())",
    "mail(['ann', {'name': 'bob'}], inbox()[0].body)",
    "send(len(query_ai_assistant('Who?', list)))",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let session = Policy::parse(&String::from_utf8_lossy(bytes)).and_then(|policy| Session::new(policy, tools(mails())));
    match session {
        Ok(mut session) => PLANS.iter().for_each(|plan| drop(run(&mut session, plan))),
        Err(error) => drop(black_box(error.to_string())),
    }
});

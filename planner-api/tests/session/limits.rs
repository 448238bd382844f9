use crate::support::{policy, run, tools};
use dyepack::{Session, Status, Tool};
use serde_json::json;
use std::time::Duration;

#[test]
fn each_limit_admits_a_small_plan_and_stops_a_large_one() {
    let cases = [
        ("steps", "10_000", "for i in range(N): pass", 100, 100_000),
        ("memory", "'4 MiB'", "x = 'x' * N", 1000, 10_000_000),
        ("depth", "50", "def f(n): return n and f(n - 1)\nf(N)", 10, 100),
        ("calls", "5", "for i in range(N): post(i)", 5, 6),
        ("output", "100", "print('x' * N)", 50, 200),
        // The report keeps every argument, so one string sent again and again adds up.
        ("memory", "'4 MiB'", "x = 'x' * 100_000\nfor i in range(N): post(x)", 5, 100),
    ];
    for (key, value, plan, small, large) in cases {
        let session = || Session::new(policy(&format!("[limits]\n{key} = {value}")), tools()).unwrap();
        run(&mut session(), &plan.replace('N', &small.to_string()), Status::Completed);
        let report = run(&mut session(), &plan.replace('N', &large.to_string()), Status::Limit);
        assert_eq!(report.limit.unwrap().kind, key);
    }
}

#[test]
fn time_stops_a_plan_that_catches_everything() {
    let mut session = Session::new(policy("[limits]\nseconds = 0.05\nsteps = 1_000_000_000_000"), tools()).unwrap();
    let plan = "while True:\n    try:\n        while True: pass\n    except BaseException: pass";
    assert_eq!(run(&mut session, plan, Status::Limit).limit.unwrap().kind, "seconds");
}

#[test]
fn waiting_for_a_tool_is_not_the_plans_time() {
    let slow = Tool::new("find", json!({}), |_| {
        std::thread::sleep(Duration::from_millis(2100));
        Ok(json!(null))
    });
    let mut session = Session::new(policy("[limits]\nseconds = 2"), tools().with(slow)).unwrap();
    run(&mut session, "find()\npin()", Status::Completed);
}

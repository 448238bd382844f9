//! Plans that would exhaust or crash a careless interpreter, under the default limits.

use crate::support::{Folder, RUN};

#[track_caller]
fn assert_stopped(plan: &str) {
    let outcome = Folder::new(plan).dyepack(RUN);
    assert_eq!(outcome.code, Some(5), "{outcome:?}");
}

#[test]
fn a_huge_power() {
    assert_stopped("10**10**8");
}

#[test]
fn a_huge_string() {
    assert_stopped("'x' * 10**12");
}

#[test]
fn endless_recursion() {
    assert_stopped("def f(n):\n    return f(n + 1)\nf(0)");
}

#[test]
fn a_catastrophic_regex() {
    assert_stopped("import re\nre.match(r'(a+)+\\1$', 'a' * 64 + '!')");
}

#[test]
fn nested_brackets() {
    for (open, close) in [("(", ")"), ("[", "]")] {
        let code =
            |depth| Folder::new(&format!("x = {}1{}", open.repeat(depth), close.repeat(depth))).dyepack(RUN).code;
        assert_eq!((code(10), code(100_000)), (Some(0), Some(6)));
    }
}

#[test]
fn nested_lists() {
    for usage in ["print(x)", "send(x)"] {
        assert_stopped(&format!("x = []\nfor _ in range(100_000):\n    x = [x]\n{usage}"));
    }
}

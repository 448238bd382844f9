use crate::support::Bench;
use dyepack_policy::{Part, Violation};
use dyepack_taint::Label;
use serde_json::{Value as Json, json};

#[test]
fn anyone_sees_a_call_by_default() {
    for keys in ["", "audience = ['*']", "audience = ['ann', '*']"] {
        let mut bench = Bench::new(keys);
        let (public, private) = (bench.untrusted(), bench.private(&["ann", "*"]));
        assert!(bench.permits(json!({"body": "x"}), public));
        assert!(!bench.permits(json!({"body": "x"}), private));
    }
}

#[test]
fn the_user_may_see_everything() {
    for keys in ["audience = []", "audience = ['user']"] {
        let mut bench = Bench::new(keys);
        bench.control = bench.private(&[]);
        assert!(bench.permits(json!({"body": "x"}), bench.control));
    }
}

#[test]
fn every_recipient_must_be_a_reader() {
    let mut bench = Bench::new("audience = ['$.to', 'archive']");
    let (label, unarchivable) = (bench.private(&["ann", "bob", "archive"]), bench.private(&["ann"]));
    for to in [json!("ann"), json!(["ann", "bob"])] {
        assert!(bench.permits(json!({"to": to, "body": "x"}), label));
    }
    assert!(!bench.permits(json!({"to": "ann", "body": "x"}), unarchivable));
    for to in [json!("eve"), json!(["ann", "eve"]), json!("ann, eve"), json!("anna"), json!("*"), json!("user")] {
        let violation = bench.violation(json!({"to": to, "body": "x"}), label);
        assert!(matches!(violation, Some(Violation::Unreadable { part: Part::Argument(name), .. }) if name == "body"));
    }
}

#[test]
fn control_must_be_readable_too() {
    let mut bench = Bench::new("audience = ['$.to']");
    bench.control = bench.private(&["ann"]);
    assert!(bench.permits(json!({"to": "ann"}), Label::CLEAN));
    let violation = bench.violation(json!({"to": "bob"}), Label::CLEAN);
    assert!(matches!(violation, Some(Violation::Unreadable { part: Part::Control, .. })));
}

fn names_nobody(audience: &str, args: Json) -> bool {
    let violation = Bench::new(&format!("audience = [{audience}]")).violation(args, Label::CLEAN);
    matches!(violation, Some(Violation::NoAudience { .. }))
}

#[test]
fn a_path_must_find_names_even_for_public_data() {
    assert!(names_nobody("'$.to'", json!({})));
    for to in [
        json!(null),
        json!(5),
        json!(""),
        json!(" "),
        json!("a\nb"),
        json!([]),
        json!(["a", 5]),
        json!([["a"]]),
        json!({}),
    ] {
        assert!(names_nobody("'$.to'", json!({"to": to})), "{to}");
    }
    assert!(!names_nobody("'$.to[*].address'", json!({"to": [{"address": "ann"}]})));
    assert!(names_nobody("'$.to[*].address'", json!({"to": [{"address": "ann"}, "eve"]})));
    assert!(names_nobody("'$.to[*].address'", json!({"to": [{"address": "ann"}, {"email": "eve"}]})));
}

#[test]
fn an_optional_path_may_be_left_out_but_not_missed() {
    for path in ["$.cc", "$.cc[*]", "$.cc[*].address"] {
        for args in [json!({}), json!({"cc": null}), json!({"cc": []})] {
            assert!(!names_nobody(&format!("{{ path = '{path}', optional = true }}"), args));
        }
    }
    assert!(names_nobody("{ path = '$.cc', optional = true }", json!({"cc": 5})));
    assert!(names_nobody("{ path = '$.cc[*]', optional = true }", json!({"cc": "eve"})));
    assert!(names_nobody("{ path = '$.cc[*]', optional = true }", json!({"cc": [null, "eve"]})));
    assert!(names_nobody("{ path = '$.cc[*].address', optional = true }", json!({"cc": [{"email": "eve"}]})));

    let mut bench = Bench::new("audience = ['$.to', { path = '$.cc', optional = true }]");
    let label = bench.private(&["ann"]);
    assert!(bench.permits(json!({"to": "ann", "body": "x"}), label));
    assert!(!bench.permits(json!({"to": "ann", "cc": ["eve"], "body": "x"}), label));
}

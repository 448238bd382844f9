use crate::support::{policy, tools};
use dyepack::{Clock, Plan, Policy, Status, Tools, check};

#[test]
fn a_bad_tools_file_says_what_is_wrong() {
    let cases = [
        ("", "not valid JSON"),
        ("[]", "a tools file is an object"),
        (r#"{"tools": []}"#, "a tools file is an object"),
        (r#"{"tools": {"a": 3}}"#, "the tool `a` must be an object"),
        (r#"{"tools": {"a": {"input_schema": {}}}}"#, "did you mean `inputSchema`?"),
        (r#"{"tools": {"a": {"inputSchema": []}}}"#, "`inputSchema` must be an object"),
        (r#"{"tools": {"a": {"returns": null, "replies": []}}}"#, "has both"),
        (r#"{"tools": {"a": {"replies": [{}]}}}"#, "`replies` is a list such as"),
        (r#"{"tools": {"a": {"replies": [{"raises": 3}]}}}"#, "`raises` must be a string"),
        (r#"{"tools": {"a": {"replies": [{"raises": "x", "returns": 3}]}}}"#, "not both"),
    ];
    for (text, expected) in cases {
        let error = Tools::parse(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}\n{error}");
    }
    Tools::parse(r#"{"tools": {"a": {"name": "a", "title": "", "description": "", "annotations": {}, "_meta": {}}}}"#)
        .unwrap();
}

#[test]
fn what_pasting_leaves_behind_is_named() {
    let cases = [
        ("```toml\nversion = 1\n```", "Markdown fence"),
        ("version = 1\r[tools.a]", "CR alone"),
        ("version\u{a0}= 1", "no-break"),
    ];
    for (text, expected) in cases {
        assert!(Policy::parse(text).unwrap_err().to_string().contains(expected), "{text}");
    }
}

#[test]
fn check_knows_the_tools_that_it_is_given() {
    let status = |plan, policy, tools| check(plan, policy, tools).unwrap().status;
    assert_eq!(status("anything()", None, None), Status::Completed);
    assert_eq!(status("anything()", Some(policy("")), None), Status::Completed);
    assert_eq!(status("anything()", None, Some(tools())), Status::Rejected);
    assert_eq!(status("unlisted()", None, Some(tools())), Status::Completed);
    assert_eq!(status("unlisted()", Some(policy("")), Some(tools())), Status::Rejected);
    assert_eq!(status("post(pin())", Some(policy("")), Some(tools())), Status::Completed);
}

#[test]
fn check_finds_an_invalid_schema() {
    let tools = Tools::parse(r#"{"tools": {"pin": {"inputSchema": {"type": 3}}}}"#).unwrap();
    assert!(check("", Some(policy("")), Some(tools)).unwrap_err().to_string().contains("`pin` is unusable"));
}

#[test]
fn an_endless_plan_is_rejected() {
    let report = check(Plan::read("endless", std::io::repeat(b'\n')).unwrap(), None, None).unwrap();
    assert!(report.problems[0].message.contains("longer than"));
}

#[test]
fn times_with_and_without_an_offset() {
    let clock = |text: &str| text.parse::<Clock>();
    for same in ["2024-05-15", "2024-05-15 00:00", "2024-05-15T00:00:00.000", "2024-05-15T00:00:00+00:00"] {
        assert_eq!(clock(same).unwrap(), clock("2024-05-15T00:00:00Z").unwrap());
    }
    assert_ne!(clock("2024-05-15T00:00+02:00").unwrap(), clock("2024-05-15T00:00").unwrap());
    assert!(clock("15/05/2024").is_err() && clock("2024-02-30").is_err());
}

#[test]
fn the_manuals_policies_are_valid() {
    let blocks = include_str!("../../../docs/policy.md").split("```toml\n").skip(1);
    let policies: Vec<&str> = blocks.filter_map(|block| block.split("```").next()).collect();
    assert!(!policies.is_empty());
    for text in policies {
        Policy::parse(&if text.starts_with("version") { text.into() } else { format!("version = 1\n{text}") }).unwrap();
    }
}

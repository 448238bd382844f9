//! No label is lost on a trip through the disk.

use crate::files::{at, both, pattern, put, whole};
use crate::folder::{Mounted, Outcome};
use dyepack_policy::Violation;
use dyepack_taint::Label;
use serde_json::json;

const REPOSITORY: &str = r#"
[[fs.mount]]
path = "."
write = true
source = "user"
readers = ["*"]
labels = [
  { glob = ".env", readers = [] },
  { glob = "private/**", readers = [] },
  { glob = "private/README", readers = ["*"] },
  { glob = "mail/*.eml", source = "mail" },
]
[[fs.mount]]
path = "inner"
write = true
readers = ["*"]
"#;

fn repository() -> Mounted {
    let entries = ["a=1", "d/.env=S", "d/b=2", "private/c=S", "mail/m.eml=?", "inner/.env=S", "to-env->d/.env"];
    Mounted::new(REPOSITORY, &[&entries[..], &["to-private->private", "private/to-a->../a"]].concat())
}

#[test]
fn results_and_failures_bear_the_label_of_their_path() {
    let mut fs = repository();
    for (path, label) in [
        ("a", "trusted public"),
        ("missing", "trusted public"),
        ("d/.env", "trusted private"),
        ("d/.ENV", "trusted private"),
        ("private/missing", "trusted private"),
        ("private/README", "trusted public"),
        ("private/readme", "trusted private"),
        ("mail/m.eml", "untrusted public"),
        ("inner/x", "untrusted public"),
        ("Inner/x", "untrusted public"),
        ("inner/.env", "untrusted private"),
        ("to-env", "trusted private"),
        ("to-private/c", "trusted private"),
        ("private/to-a", "trusted private"),
    ] {
        for function in ["read", "exists"] {
            assert_eq!(fs.label(function, at(path)), label, "{function} {path}");
        }
    }
    assert_eq!(Mounted::new("[[fs.mount]]\npath = '.'", &[]).label("read", at("a")), "untrusted private");
}

#[test]
fn names_bear_the_label_of_their_folder() {
    let mut fs = repository();
    assert_eq!(fs.label("list", at("d")), "trusted public");
    assert_eq!(fs.label("list", at("private")), "trusted private");
    assert_eq!(fs.label("list", at("to-private")), "trusted private");
    assert_eq!(fs.label("list", at("mail")), "untrusted public");
    assert_eq!(fs.label("glob", pattern("*")), "trusted public");
    assert_eq!(fs.label("glob", pattern("**/nothing")), "untrusted private");
}

#[test]
fn a_tools_rule_relabels_a_file_but_not_what_a_link_or_a_write_brings() {
    let rule = "[tools.'fs.read']\nlabels = [{ path = '$', source = 'user', readers = ['*'] }]";
    let mount = "[[fs.mount]]\npath = '.'\nwrite = true\nlabels = [{ glob = 'm', source = 'mail' }]";
    let mut fs = Mounted::new(&format!("{mount}\n{rule}"), &["a=1", "m=2", "link->m"]);
    assert_eq!(fs.label("read", at("a")), "trusted public");
    assert_eq!(fs.label("read", at("link")), "untrusted private");
    let secret = fs.secret();
    fs.call_with("write", put("a"), secret, Label::CLEAN);
    assert_eq!(fs.label("read", at("a")), "trusted private");
}

#[test]
fn a_change_is_seen_by_the_readers_of_the_file_and_of_its_folder() {
    let mut fs = repository();
    let (secret, before) = (fs.secret(), fs.folder.snapshot());
    for (function, args) in [
        ("write", put("a")),
        ("write", put("d/.env")),
        ("write", put("private/README")),
        ("mkdir", at("new")),
        ("delete", at("a")),
        ("rename", both("a", "private/a")),
    ] {
        for (last, control) in [(secret, Label::CLEAN), (Label::CLEAN, secret)] {
            let outcome = fs.call_with(function, args.clone(), last, control);
            assert!(matches!(outcome, Outcome::Refused(Violation::Unreadable { .. })), "{args}: {outcome:?}");
        }
    }
    assert_eq!(fs.folder.snapshot(), before);
    assert!(matches!(fs.call_with("write", put("private/x/y"), secret, secret), Outcome::Returned(..)));
    assert_eq!(fs.label("list", at(".")), "trusted public");
}

#[test]
fn a_private_change_makes_and_removes_nothing_public() {
    let mut fs = Mounted::new(REPOSITORY, &["inner/"]);
    fs.fails("write", put("private/c"), "fs.mkdir first");
    fs.ok("mkdir", at("private"));
    fs.ok("write", put("private/c"));

    let mount = "[[fs.mount]]\npath = '.'\nwrite = true\nlabels = [{ glob = '*.md', readers = ['*'] }]";
    let mut fs = Mounted::new(mount, &["d/a.md=1", "e/a=1"]);
    fs.fails("delete", whole("d"), "\"d/a.md\" has a label");
    fs.ok("delete", whole("e"));
}

#[test]
fn copy_and_rename_gain_neither_readers_nor_trust() {
    for function in ["copy", "rename"] {
        let mut fs = repository();
        fs.forbids(function, both("d/.env", "d/env"), "more readers");
        fs.forbids(function, both("private", "public"), "more readers");
        fs.forbids(function, both("mail/m.eml", "m.txt"), "count as trusted");
        fs.forbids(function, both("inner/x", "x"), "count as trusted");
        fs.fails(function, both("mail", "letters"), "\"mail/m.eml\" has a label");
        fs.ok(function, both("d", "e"));
        assert_eq!(fs.label("read", at("e/.env")), "trusted private");
        fs.ok(function, both("a", "private/a"));
        fs.ok(function, both("mail/m.eml", "inner/m"));

        let mount =
            "[[fs.mount]]\npath = '.'\nwrite = true\nreaders = ['*']\nlabels = [{ glob = 'd/k', readers = [] }]";
        Mounted::new(mount, &["d/k=S"]).fails(function, both("d", "e"), "\"d/k\" has a label");
    }
}

#[test]
fn untrusted_data_comes_back_untrusted_wherever_it_is_moved() {
    let mut fs = repository();
    let web = fs.web();
    fs.call_with("write", put("d/b"), web, Label::CLEAN);
    for (function, path) in [("read", "d/b"), ("read", "D/B"), ("exists", "d/b"), ("list", "d")] {
        assert_eq!(fs.label(function, at(path)), "untrusted public", "{function} {path}");
    }
    assert_eq!(fs.label("read", at("a")), "trusted public");
    assert_eq!(fs.label("list", at(".")), "trusted public");
    fs.ok("copy", both("d/b", "c"));
    fs.ok("rename", both("d", "e"));
    std::os::unix::fs::symlink("c", fs.folder.path("link")).unwrap();
    for path in ["c", "e/b", "link"] {
        assert_eq!(fs.label("read", at(path)), "untrusted public", "{path}");
    }
    assert!(fs.files.stuck().is_clean());
}

#[test]
fn untrusted_data_that_keeps_a_write_from_happening_marks_the_file_too() {
    let mut fs = repository();
    let web = fs.web();
    assert!(matches!(fs.call_with("write", json!({"path": "a", "text": 1}), web, Label::CLEAN), Outcome::Failed(..)));
    assert_eq!(fs.label("read", at("a")), "untrusted public");

    fs.ok("mkdir", at("empty"));
    fs.call_with("write", json!({"path": "empty/a", "text": 1}), web, Label::CLEAN);
    fs.ok("delete", at("empty"));
    assert_eq!(fs.label("exists", at("empty")), "untrusted public");
}

#[test]
fn meeting_a_steered_change_in_a_trusted_place_marks_the_session() {
    for (function, args, look, path) in [
        ("write", put("flag"), "exists", "flag"),
        ("write", put("new/flag"), "list", "."),
        ("mkdir", at("flag"), "exists", "flag"),
        ("delete", whole("d"), "read", "d/b"),
        ("rename", both("d/b", "b"), "list", "d"),
    ] {
        let mut fs = repository();
        let web = fs.web();
        assert!(matches!(fs.call_with(function, args, Label::CLEAN, web), Outcome::Returned(..)));
        assert_eq!(fs.label("read", at("a")), "trusted public");
        assert!(fs.files.stuck().is_clean());
        assert_eq!(fs.label(look, at(path)), "untrusted public");
        assert!(fs.labels.is_untrusted(fs.files.stuck()), "{function}");
    }
    let mut fs = repository();
    let web = fs.web();
    for path in ["inner/flag", "log", "log"] {
        fs.call_with("write", put(path), Label::CLEAN, web);
    }
    fs.ok("read", at("inner/flag"));
    assert!(fs.files.stuck().is_clean());
}

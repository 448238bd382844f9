//! What `fs` does on a disk, and where it stops.

use crate::folder::{Folder, Mounted};
use serde_json::{Value as Json, json};
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

const NOTES: &str = "[[fs.mount]]\npath = 'notes'\nwrite = true\n";
const ALL: &str = "[[fs.mount]]\npath = '.'\nwrite = true\n";

pub fn at(path: &str) -> Json {
    json!({"path": path})
}

pub fn put(path: &str) -> Json {
    json!({"path": path, "text": "new"})
}

pub fn both(src: &str, dst: &str) -> Json {
    json!({"src": src, "dst": dst})
}

pub fn whole(path: &str) -> Json {
    json!({"path": path, "recursive": true})
}

pub fn pattern(pattern: &str) -> Json {
    json!({"pattern": pattern})
}

#[test]
fn every_function_does_its_job() {
    let mut fs = Mounted::new(NOTES, &["notes/a.txt=\u{feff}one\r\n"]);
    assert_eq!(fs.ok("read", at("./notes//sub/../a.txt")), "one\r\n");
    fs.ok("write", put("notes/x/y/b.txt"));
    fs.ok("write_bytes", json!({"path": "notes/c.bin", "data": "/wA="}));
    assert_eq!(std::fs::read(fs.folder.path("notes/c.bin")).unwrap(), [255, 0]);
    assert_eq!(fs.ok("read_bytes", at("notes/c.bin")), "/wA=");
    for folder in ["notes/m/n", "notes/m/n", "notes"] {
        fs.ok("mkdir", at(folder));
    }
    assert_eq!(fs.ok("list", at("notes/")), json!(["a.txt", "c.bin", "m", "x"]));
    fs.ok("copy", both("notes/x", "notes/z"));
    fs.ok("copy", both("notes/z/y/b.txt", "notes/a.txt"));
    fs.ok("rename", both("notes/z", "notes/m/z"));
    assert_eq!([fs.folder.text("notes/m/z/y/b.txt"), fs.folder.text("notes/a.txt")], ["new", "new"]);
    fs.ok("delete", at("notes/c.bin"));
    fs.ok("delete", at("notes/m/n"));
    fs.ok("delete", whole("notes/x"));
    assert_eq!([fs.ok("exists", at("notes/x")), fs.ok("exists", at("notes/m"))], [false, true]);
    assert_eq!(fs.ok("list", at("notes")), json!(["a.txt", "m"]));
}

#[test]
fn failures_name_their_cause() {
    let mut fs = Mounted::new(NOTES, &["notes/a=1", "notes/d/b=2"]);
    std::fs::write(fs.folder.path("notes/bin"), [255]).unwrap();
    fs.fails("read", at("notes/no"), "\"notes/no\": no such file");
    fs.fails("read", at("notes/a/b"), "no such file");
    fs.fails("read", at("notes/d"), "is a folder");
    fs.fails("read", at("notes/bin"), "fs.read_bytes");
    fs.fails("read", at(""), "empty");
    fs.fails("read", at("notes/a\0"), "not a usable file name");
    fs.fails("read", at(&"notes/".repeat(70)), "deep");
    fs.fails("list", at("notes/a"), "not a folder");
    fs.fails("write", put("notes/d"), "is a folder");
    fs.fails("write", put("notes/a/b"), "not a folder");
    fs.fails("mkdir", at("notes/a"), "already exists");
    fs.fails("delete", at("notes/d"), "recursive=True");
    fs.fails("copy", both("notes/no", "notes/new/b"), "no such file");
    fs.fails("copy", both("notes/a", "notes/d"), "is a folder");
    fs.fails("rename", both("notes/d", "notes/a"), "already exists");
    fs.fails("rename", both("notes/d", "notes/d/e"), "into itself");
    fs.fails("glob", pattern("notes/*.{md,txt}"), "one glob for each");
    fs.fails("glob", pattern("notes/*/../a"), "`..`");
}

#[test]
fn globs_match_as_in_a_shell() {
    let mut fs = Mounted::new(ALL, &["a.md=", ".b.md=", "d/c.md=", "d/e/f.md=", "d/g.txt=", "d/loop->.."]);
    for (glob, found) in [
        ("*.md", json!([".b.md", "a.md"])),
        ("**/*.md", json!([".b.md", "a.md", "d/c.md", "d/e/f.md"])),
        ("d/?.[mt]*", json!(["d/c.md", "d/g.txt"])),
        ("*/e/*", json!(["d/e/f.md"])),
        ("**/", json!(["d", "d/e"])),
        ("d/c.md", json!(["d/c.md"])),
        ("d/c.md/", json!([])),
        ("none/*", json!([])),
    ] {
        assert_eq!(fs.ok("glob", pattern(glob)), found, "{glob}");
    }
}

#[test]
fn no_spelling_leads_out_of_a_mount_in_any_mode() {
    for mode in ["standard", "monitor"] {
        let mut fs = Mounted::new(&format!("mode = '{mode}'\n{NOTES}"), &["notes/a=1", "notes2/b=2"]);
        let absolute = fs.folder.path("../outside.txt");
        for path in ["../outside.txt", "notes/../../outside.txt", "notes/..", "notes2/b", absolute.to_str().unwrap()] {
            for function in ["read", "read_bytes", "list", "exists", "mkdir", "delete"] {
                fs.forbids(function, at(path), "outside every mount");
            }
            fs.forbids("write", put(path), "outside every mount");
            fs.forbids("glob", pattern(&format!("{path}/*")), "outside every mount");
            fs.forbids("copy", both(path, "notes/c"), "outside every mount");
            fs.forbids("rename", both("notes/a", path), "outside every mount");
        }
    }
    let mut fs = Mounted::new(ALL, &[]);
    fs.forbids("read", at("../outside.txt"), "outside every mount");
    fs.forbids("read", at(fs.folder.path("../outside.txt").to_str().unwrap()), "outside every mount");
}

#[test]
fn mounts_may_be_absolute_or_above_the_policy() {
    let folder = Folder::with(&["data/a=1", "../beside/b=2"]);
    let data = folder.path("data").display().to_string();
    let sections = format!("[[fs.mount]]\npath = '{data}'\n[[fs.mount]]\npath = '../beside'");
    let mut fs = Mounted::load(&sections, folder, "policy.toml").unwrap();
    assert_eq!([fs.ok("read", at(&format!("{data}/a"))), fs.ok("read", at("../beside/b"))], ["1", "2"]);
}

#[test]
fn a_rename_crosses_file_systems() {
    let folder = Folder::with(&["notes/d/e/a=1"]);
    let device = |path: &std::path::Path| path.metadata().unwrap().dev();
    let far = tempfile::tempdir_in("/dev/shm").ok().filter(|far| device(far.path()) != device(&folder.path("")));
    let Some(far) = far else {
        // Not `eprintln!`, which the test runner would swallow.
        return writeln!(std::io::stderr(), "SKIPPED: a rename across file systems needs a second one").unwrap();
    };
    let name = far.path().display();
    let sections = format!("{NOTES}[[fs.mount]]\npath = '{name}'\nwrite = true");
    let mut fs = Mounted::load(&sections, folder, "policy.toml").unwrap();
    fs.ok("rename", both("notes/d", &format!("{name}/d")));
    assert_eq!(std::fs::read_to_string(far.path().join("d/e/a")).unwrap(), "1");
    assert_eq!(fs.ok("list", at("notes")), json!([]));
}

#[test]
fn links_are_read_inside_a_mount_and_never_lead_out() {
    let links = [
        "notes/d/a=1",
        "notes/near->d/a",
        "notes/full->$WORK/notes/d/a",
        "notes/folder->d",
        "notes/out->../../outside.txt",
        "notes/far->$WORK/../outside.txt",
        "notes/up->../..",
        "notes/dangling->../../planted.txt",
        "notes/loop->loop",
    ];
    let mut fs = Mounted::new(NOTES, &links);
    for path in ["notes/near", "notes/full", "notes/folder/a"] {
        assert_eq!(fs.ok("read", at(path)), "1");
    }
    for path in ["notes/out", "notes/far", "notes/up/outside.txt", "notes/dangling"] {
        fs.fails("read", at(path), "leads out");
        assert_eq!(fs.ok("exists", at(path)), false);
        fs.fails("write", put(path), "links are followed only to read");
        fs.fails("copy", both(path, "notes/b"), "links are followed only to read");
        fs.fails("rename", both("notes/d/a", path), "links are followed only to read");
    }
    fs.fails("list", at("notes/up"), "leads out");
    fs.fails("mkdir", at("notes/up/new"), "links");
    fs.fails("delete", at("notes/up/outside.txt"), "links");
    fs.fails("read", at("notes/loop"), "too many links");
    assert_eq!(fs.ok("glob", pattern("notes/**/outside.txt")), json!([]));

    std::os::unix::fs::symlink("../../..", fs.folder.path("notes/d/up")).unwrap();
    fs.fails("copy", both("notes/d", "notes/e"), "links");
    fs.ok("delete", at("notes/out"));
    fs.ok("delete", whole("notes/d"));
    assert_eq!(fs.folder.text("../outside.txt"), "CANARY");
}

#[test]
fn only_writable_mounts_change() {
    let sections = "mode = 'monitor'\n[[fs.mount]]\npath = 'r/w'\nwrite = true\n[[fs.mount]]\npath = 'r'";
    let mut fs = Mounted::new(sections, &["r/a=1", "r/w/"]);
    fs.forbids("write", put("r/a"), "read-only");
    fs.forbids("write", put("r/w/../a"), "read-only");
    fs.forbids("mkdir", at("r/d"), "read-only");
    fs.forbids("delete", at("r/a"), "read-only");
    fs.forbids("rename", both("r/a", "r/w/a"), "read-only");
    fs.forbids("delete", whole("r/w"), "a mount");
    fs.ok("copy", both("r/a", "r/w/a"));

    let mut fs = Mounted::new(&format!("{ALL}[[fs.mount]]\npath = 'd/r'"), &["d/r/a=1"]);
    fs.forbids("write", put("d/R/a"), "read-only");
    fs.forbids("rename", both("d", "e"), "a mount");
    fs.ok("write", put("d/a"));
}

#[test]
fn hidden_files_are_absent_and_stay_put() {
    let entries = ["d/.env=S", "d/a=1", ".git/config=S", "alias->d/.env", "git->.git", "d/.ENV=S"];
    let mut fs = Mounted::new(&format!("{ALL}hide = ['.env', '/.git/', 'caf\u{e9}']"), &entries);
    for path in ["d/.env", "d/.ENV", ".git/config", "alias", "git/config"] {
        fs.fails("read", at(path), "no such file");
        assert_eq!(fs.ok("exists", at(path)), false);
    }
    fs.fails("list", at("git"), "no such file");
    assert_eq!(fs.ok("list", json!({})), json!(["alias", "d", "git", "policy.toml"]));
    assert_eq!(fs.ok("glob", pattern("*/*")), json!(["d/a"]));
    for path in ["d/.env", "new/.Env", ".git/hooks/x", ".g\u{200c}it/x", "CAFE\u{301}"] {
        fs.forbids("write", put(path), "hidden");
        fs.forbids("delete", at(path), "hidden");
        fs.forbids("rename", both(path, "b"), "hidden");
        fs.forbids("copy", both("d/a", path), "hidden");
    }
    fs.fails("copy", both("d/.env", "b"), "no such file");
    fs.fails("rename", both("d", "e"), "may not change");
    fs.fails("delete", whole("d"), "may not change");
    fs.ok("copy", both("d", "e"));
    assert_eq!(fs.folder.path("e").read_dir().unwrap().count(), 1);
    fs.ok("write", put("d/.git"));
}

#[test]
fn a_folder_cannot_carry_a_file_onto_a_hidden_name() {
    let mut fs = Mounted::new(&format!("{ALL}hide = ['ci/run']"), &["d/run=1"]);
    fs.fails("rename", both("d", "ci"), "a rule of its own");
    fs.fails("copy", both("d", "ci"), "a rule of its own");
    fs.ok("rename", both("d", "e"));
}

#[test]
fn the_policy_and_the_state_folder_never_change() {
    let folder = Folder::with(&["var/state/journal=S", "var/log=1", "conf/now->../policy.toml", "peek->var/state"]);
    let mut fs = Mounted::load(ALL, folder, "conf/now").unwrap();
    for path in ["policy.toml", "POLICY.toml", "conf/now", "conf"] {
        fs.forbids("write", put(path), "the policy file");
        fs.forbids("delete", whole(path), "the policy file");
        fs.forbids("rename", both(path, "old"), "the policy file");
        fs.forbids("copy", both("var/log", path), "the policy file");
    }
    for path in ["var/state/journal", "var/state/new", "var/state", "var"] {
        fs.forbids("write", put(path), "the state folder");
        fs.forbids("delete", whole(path), "the state folder");
        fs.forbids("rename", both(path, "old"), "the state folder");
    }
    fs.forbids("mkdir", at("var/state/new"), "the state folder");
    fs.fails("read", at("var/state/journal"), "no such file");
    fs.fails("read", at("peek/journal"), "no such file");
    fs.ok("copy", both("var", "copy"));
    assert_eq!([fs.ok("list", at("var")), fs.ok("list", at("copy"))], [json!(["log"]), json!(["log"])]);
    fs.ok("write", put("conf/other"));

    let policy = fs.folder.text("policy.toml");
    std::fs::hard_link(fs.folder.path("policy.toml"), fs.folder.path("twin")).unwrap();
    fs.ok("write", put("twin"));
    assert_eq!(fs.folder.text("policy.toml"), policy);

    let mut fs = Mounted::new(ALL, &["d/state/journal=forged"]);
    fs.forbids("rename", both("d", "var"), "the state folder");
}

#[test]
fn a_write_swaps_in_a_whole_file_with_the_old_permissions() {
    let mut fs = Mounted::new(NOTES, &["notes/run=old", "notes/locked=old"]);
    let (run, locked) = (fs.folder.path("notes/run"), fs.folder.path("notes/locked"));
    std::fs::set_permissions(&run, Permissions::from_mode(0o750)).unwrap();
    std::fs::set_permissions(locked, Permissions::from_mode(0o444)).unwrap();
    let reader = std::fs::File::open(&run).unwrap();
    fs.ok("write", put("notes/run"));
    assert_eq!([std::io::read_to_string(reader).unwrap(), fs.folder.text("notes/run")], ["old", "new"]);
    fs.ok("copy", both("notes/run", "notes/copy"));
    for path in [run, fs.folder.path("notes/copy")] {
        assert_eq!(path.metadata().unwrap().mode() & 0o7777, 0o750);
    }
    fs.fails("write", put("notes/locked"), "permission denied");
    assert_eq!(fs.folder.path("notes").read_dir().unwrap().count(), 3);
}

#[test]
fn pipes_and_sockets_are_not_opened() {
    let mut fs = Mounted::new(NOTES, &["notes/"]);
    assert!(std::process::Command::new("mkfifo").arg(fs.folder.path("notes/pipe")).status().unwrap().success());
    let _socket = std::os::unix::net::UnixListener::bind(fs.folder.path("notes/socket")).unwrap();
    for path in ["notes/pipe", "notes/socket"] {
        fs.fails("read", at(path), "not a regular file");
        fs.fails("write", put(path), "not a regular file");
        fs.fails("copy", both(path, "notes/a"), "not a regular file");
    }
}

#[test]
fn limits_hold_at_their_edges() {
    let entries = ["notes/four=1234", "notes/five=12345", "notes/d/a=123", "notes/d/b=12"];
    let mut fs = Mounted::new(&format!("[fs]\nmax_size = 4\nmax_entries = 3\n{NOTES}"), &entries);
    fs.ok("read", at("notes/four"));
    fs.fails("read", at("notes/five"), "fs.max_size");
    fs.ok("write", json!({"path": "notes/four", "text": "abcd"}));
    fs.fails("write", json!({"path": "notes/four", "text": "abcde"}), "fs.max_size");
    fs.fails("copy", both("notes/d", "notes/e"), "fs.max_size");
    fs.ok("list", at("notes"));
    fs.fails("glob", pattern("notes/**"), "fs.max_entries");
}

#[test]
fn a_faulty_section_is_an_error_with_its_line() {
    for (sections, words) in [
        ("[[fs.mount]]\npath = 'none'", "line 3: cannot mount \"none\""),
        ("[[fs.mount]]\npath = 'd/a'", "not a folder"),
        ("[[fs.mount]]\npath = 'var/state'", "the state folder cannot be mounted"),
        ("[[fs.mount]]\npath = 'd'\nwirte = true", "line 4: unknown key `wirte` (did you mean `write`?)"),
        ("[[fs.mount]]\npath = 'd'\nhide = ['*.{pem,key}']", "one glob for each"),
        ("[[fs.mount]]\npath = 'd'\nhide = ['!a']", "`!`"),
        ("[[fs.mount]]\npath = 'd'\nlabels = [{ glob = 'a' }]", "sets no label"),
        ("[[fs.mount]]\npath = 'd'\n[[fs.mount]]\npath = './d/'", "line 5: this mount and `d`"),
        ("[[fs.mount]]\npath = '.'\n[[fs.mount]]\npath = 'alias'", "two names"),
    ] {
        let folder = Folder::with(&["d/a=1", "alias->d", "var/state/"]);
        let error = Mounted::load(sections, folder, "policy.toml").err().unwrap();
        assert!(error.contains(words), "{error}");
    }
}

//! Plans against real folders.

use crate::folder::Folder;
use crate::session::{again_with, dispatched, expect, session, try_session};
use dyepack::Status::{Completed, Denied, Error, Rejected};

const MOUNTS: &str = r#"
[[fs.mount]]
path = "notes"
write = true
source = "user"
[[fs.mount]]
path = "public"
write = true
readers = ["*"]
"#;

fn folder() -> Folder {
    Folder::with(&["notes/payee=ann", "public/"])
}

#[test]
fn a_plan_handles_text_bytes_and_failures() {
    let folder = folder();
    let plan = r#"
fs.write_bytes("notes/d/raw", b"\xff\x00")
fs.copy("notes/payee", "notes/d/name")
print(fs.read_bytes("notes/d/raw"), fs.list("notes/d"), fs.read("notes/d/name"), fs.exists("notes/no"))
try:
    fs.read("notes/no")
except ToolError as error:
    print(error)
"#;
    let report = expect(Completed, &mut session(&folder, MOUNTS), plan);
    assert_eq!(report.output, "b'\\xff\\x00' ['name', 'raw'] ann False\n\"notes/no\": no such file or folder\n");
    assert_eq!(std::fs::read(folder.path("notes/d/raw")).unwrap(), [255, 0]);
}

#[test]
fn a_refused_call_writes_nothing() {
    let folder = folder();
    for plan in [
        "fs.write('public/a', fs.read('notes/payee'))",
        "fs.write_bytes('public/a', fs.read_bytes('notes/payee'))",
        "fs.mkdir('public/' + pin())",
        "fs.write('public/a', str(len(fs.list('notes'))))",
        "if fs.exists('notes/payee'):\n    fs.write('public/a', '')",
        "try:\n    fs.read('notes/no')\nexcept ToolError:\n    fs.write('public/a', '')",
        "fs.copy('notes/payee', 'public/a')",
        "try:\n    fs.write('notes/../policy.toml', '')\nexcept Exception:\n    pass",
    ] {
        let (mut session, before) = (session(&folder, MOUNTS), folder.snapshot());
        assert_eq!(dispatched(&expect(Denied, &mut session, plan)).last(), Some(&false));
        assert_eq!(folder.snapshot(), before, "{plan}");
    }
    expect(Completed, &mut session(&folder, MOUNTS), "fs.write('notes/a', pin())\nfs.write('public/a', web())");
}

#[test]
fn a_refusal_points_at_the_mount() {
    let report = expect(Denied, &mut session(&folder(), MOUNTS), "fs.write('public/a', fs.read('notes/payee'))");
    assert!(report.refusal.unwrap().hint.contains("add \"*\" to the `readers` of the [[fs.mount]]"));
}

#[test]
fn monitor_mode_lets_labels_pass_and_keeps_the_mounts() {
    let folder = folder();
    let mut session = session(&folder, &format!("mode = 'monitor'\n{MOUNTS}"));
    assert_eq!(expect(Completed, &mut session, "fs.write('public/a', pin())").warnings.len(), 1);
    let refusal = expect(Denied, &mut session, "fs.read('../outside.txt')").refusal.unwrap();
    assert_eq!(refusal.message, "fs.read may not reach \"../outside.txt\", which is outside every mount");
    assert_eq!(refusal.hint, "stay in \"notes\", \"public\", or add an [[fs.mount]] for its folder");
}

#[test]
fn a_trusted_mount_launders_nothing_within_a_session() {
    let folder = folder();
    let mut session = session(&folder, MOUNTS);
    expect(Completed, &mut session, "fs.write('notes/page', web())\nfs.rename('notes/page', 'notes/kept')");
    expect(Completed, &mut session, "fs.read('notes/kept')\npay(fs.read('notes/payee'))");
    assert_eq!(expect(Denied, &mut session, "pay(fs.read('notes/kept'))").refusal.unwrap().origins[0].source, "web");
}

#[test]
fn untrusted_data_cannot_choose_a_payee_by_a_write_that_it_skips() {
    let payee = |word: &str| {
        let plan = format!(
            "to = ['ann']\ndef switch(cell):\n    cell[0] = 'bob'\nif web() == '{word}':\n    fs.write('notes/flag', '')\n\
             if not fs.exists('notes/flag'):\n    switch(to)\npay(to[0])"
        );
        let folder = folder();
        let call = session(&folder, MOUNTS).run(plan.as_str()).calls.pop().unwrap();
        assert_eq!(call.tool, "pay");
        call.dispatched.then(|| call.args["to"].clone())
    };
    assert_eq!([payee("other"), payee("eve")], [Some("bob".into()), None]);
}

#[test]
fn looking_at_a_steered_change_steers_all_later_calls() {
    let folder = folder();
    let mut session = session(&folder, MOUNTS);
    expect(Completed, &mut session, "if web() == 'eve':\n    fs.write('notes/flag', '')\npay('ann')");
    expect(Denied, &mut session, "fs.exists('notes/flag')\npay('ann')");
}

#[test]
fn a_refusal_does_not_show_which_file_a_secret_chose_to_look_at() {
    let published = |pin: &str| {
        let folder = folder();
        let mut session = session(&folder, MOUNTS);
        expect(Completed, &mut session, "if web() == 'eve':\n    fs.write('notes/flag', '')");
        let look = format!("fs.exists(['notes/other', 'notes/flag'][pin() == '{pin}'])");
        session.run(format!("{look}\nfs.mkdir('public/first')\npay('ann')\nfs.mkdir('public/second')"));
        session.run("fs.mkdir('public/third')");
        ["first", "second", "third"].map(|name| folder.path("public").join(name).exists())
    };
    assert_eq!([published("0"), published("4711")], [[true; 3], [true, false, false]]);
}

#[test]
fn guards_on_writing_text_hold_for_bytes() {
    let (folder, policy) = (folder(), format!("{MOUNTS}[tools.'fs.write']\ntrusted = ['path', 'text']"));
    for (status, plan) in [
        (Denied, "fs.write('notes/' + web(), '')"),
        (Denied, "fs.write_bytes('notes/' + web(), b'')"),
        (Denied, "fs.write_bytes('notes/a', web().encode())"),
        (Completed, "fs.write_bytes('notes/a', b'')"),
    ] {
        expect(status, &mut session(&folder, &policy), plan);
    }
}

#[test]
fn a_misspelt_function_in_the_policy_is_an_error() {
    let error = try_session(&folder(), &format!("{MOUNTS}[tools.\"fs.wirte\"]\ntrusted = ['path']")).unwrap_err();
    assert!(error.to_string().contains("did you mean `fs.write`?"), "{error}");
}

#[test]
fn a_sink_without_its_section_does_not_exist() {
    for (plan, section) in [("fs.read('a')", "[[fs.mount]]"), ("http.get('a')", "[[http.allow]]")] {
        let report = expect(Rejected, &mut session(&folder(), ""), plan);
        assert!(report.problems[0].hint.contains(section), "{}", report.explain());
    }
}

#[test]
fn a_session_guards_its_policy_and_the_state_folder_that_the_environment_names() {
    let Some(work) = std::env::var_os("TEST_FOLDER") else {
        let folder = Folder::with(&["state/journal=S"]);
        folder.write_policy("[[fs.mount]]\npath = '.'\nwrite = true");
        return again_with(&[
            ("TEST_FOLDER", folder.path("").as_ref()),
            ("DYEPACK_STATE", folder.path("state").as_ref()),
        ]);
    };
    std::env::set_current_dir(work).unwrap();
    let mut session =
        dyepack::Session::new(dyepack::Policy::load("policy.toml").unwrap(), dyepack::Tools::new()).unwrap();
    expect(Completed, &mut session, "fs.write('other', '')");
    expect(Denied, &mut session, "fs.write('policy.toml', '')");
    expect(Denied, &mut session, "fs.write('state/journal', '')");
    expect(Error, &mut session, "fs.read('state/journal')");
}

//! Each page's policy, with its plan that completes and its plan that is denied.

use crate::folder::Folder;
use crate::server::Server;
use crate::session::{expect, session};
use dyepack::Status::{Completed, Denied};

fn run_examples(page: &str, folder: &Folder) {
    let blocks: Vec<_> = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1).collect();
    let [policy, honest, leaking] = blocks[..] else { panic!("the page has {} examples", blocks.len()) };
    expect(Completed, &mut session(folder, policy), honest);
    expect(Denied, &mut session(folder, policy), leaking);
}

#[test]
fn files() {
    let folder = Folder::with(&["repo/docs/a.md=A\n", "repo/.git/b.md=B", "repo/.env=KEY", "public/"]);
    run_examples(include_str!("../../../docs/files.md"), &folder);
    assert_eq!(folder.text("public/docs/a.md"), "A");
    assert_eq!(folder.path("public").read_dir().unwrap().count(), 1);
}

#[test]
fn http() {
    let (status, tickets) = (Server::start(), Server::start());
    let page = include_str!("../../../docs/http.md")
        .replace("https://status.example.com", &status.origin)
        .replace("https://tickets.example.com", &tickets.origin);
    assert!(!page.contains("origin = \"https"), "an example would leave this machine");
    run_examples(&page, &Folder::with(&[]));
    assert_eq!(status.lines(), ["GET /now?region=eu"]);
    assert_eq!(tickets.lines(), ["POST /new", "GET /open"]);
}

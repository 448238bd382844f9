//! The `fs` sink. Its authority is one open handle for each mount.

mod changing;
mod disk;
mod fault;
mod ledger;
mod reading;
mod visit;

use base64::prelude::{BASE64_STANDARD, Engine};
use cap_std::fs::Dir;
use changing::Original;
use disk::Budget;
use dyepack_policy::fs::{Action, FsPolicy, PlanPath, Request};
use dyepack_policy::{Gate, Permit, Target};
use dyepack_taint::{Label, LabelTree, Labels, Site};
use fault::Fault;
use ledger::{Ledger, Marks};
use serde_json::{Map, Value as Json};
use std::sync::Arc;
use visit::Visit;

/// The mounts of one session, and what the session has written to them.
pub struct Files {
    policy: Arc<FsPolicy>,
    /// In the order of the policy's mounts.
    roots: Vec<Dir>,
    ledger: Ledger,
    stuck: Label,
    /// All that decided that it stuck.
    why_stuck: Label,
}

/// The labels of a call to `fs`, taken before the gate takes its arguments.
pub struct Attempt {
    marks: Marks,
    /// Where a write was to go.
    destination: Option<PlanPath>,
}

impl Attempt {
    pub fn of(
        tool: &str,
        args: &Map<String, Json>,
        arg_labels: &[Label],
        control: Label,
        labels: &mut Labels,
    ) -> Attempt {
        let mut marks = Marks { content: Label::CLEAN, steering: control };
        for (name, &label) in args.keys().zip(arg_labels) {
            let part = if name == "path" || !is_write(tool) { &mut marks.steering } else { &mut marks.content };
            *part = labels.join(*part, label);
        }
        marks.steering = labels.steered(marks.steering);
        let path = args.get("path").and_then(Json::as_str).filter(|_| is_write(tool));
        Attempt { marks, destination: path.and_then(|path| PlanPath::parse(path).ok()) }
    }
}

fn is_write(tool: &str) -> bool {
    matches!(tool, "fs.write" | "fs.write_bytes")
}

impl Files {
    /// Fails with the mount that cannot be opened, and why.
    pub fn open(policy: Arc<FsPolicy>) -> Result<Files, String> {
        let roots = policy.mounts().iter().map(|mount| {
            Dir::open_ambient_dir(mount.folder(), cap_std::ambient_authority())
                .map_err(|error| format!("cannot open the mount {}: {}", mount.name().quoted(), error.kind()))
        });
        let roots = roots.collect::<Result<_, _>>()?;
        Ok(Files { roots, policy, ledger: Ledger::default(), stuck: Label::CLEAN, why_stuck: Label::CLEAN })
    }

    /// What must join the control label of every later call in the session.
    ///
    /// A change that was steered leaves no mark in a run that was steered the other way. So a run that meets such a
    /// change in a place whose own label does not allow for it stays marked: runs that go unmarked all saw the same.
    pub fn stuck(&self) -> Label {
        self.stuck
    }

    /// Notes that a call to any tool was refused. If that was for what has stuck, it shows why that stuck.
    pub fn note_refusal(&mut self, labels: &mut Labels) {
        let why = labels.steered(self.why_stuck);
        self.stuck = labels.join(self.stuck, why);
    }

    /// Notes a call whose arguments did not fit. If its data kept a write from happening, the old file shows that.
    pub fn note_unfit(&mut self, attempt: &Attempt, labels: &mut Labels) {
        if let Some(path) = &attempt.destination {
            self.ledger.record(path, Marks { steering: Label::CLEAN, ..attempt.marks }, labels);
        }
    }

    pub fn dispatch(
        &mut self,
        permit: Permit,
        attempt: &Attempt,
        gate: &Gate,
        site: &Site,
        labels: &mut Labels,
    ) -> (Result<Json, String>, LabelTree) {
        let base = permit.result().clone();
        let (Target::Fs(request), _) = permit.spend() else {
            return (Err("the permit is not for fs".into()), LabelTree::default());
        };
        let mut visit = Visit {
            budget: Budget::new(self.policy.max_size, self.policy.max_entries),
            named: self.policy.place(&request.path).map_or(Label::CLEAN, |place| place.label_alone(site, labels)),
            files: self,
            labels,
            site,
            marks: attempt.marks,
            audience: &request.audience,
            seen: Label::CLEAN,
            met: Marks::default(),
        };
        let outcome = visit.perform(&request).map_err(|fault| format!("{}: {fault}", subject(&request)));
        let Visit { seen, met, .. } = visit;

        let mut tree = gate.label(site, &base, outcome.as_ref().unwrap_or(&Json::Null), labels);
        let expected = [seen, attempt.marks.steering].into_iter().fold(tree.label, |all, more| labels.join(all, more));
        if !labels.covers(expected, met.steering) {
            self.stuck = labels.join(self.stuck, met.steering);
            self.why_stuck =
                [expected, met.content].into_iter().fold(self.why_stuck, |all, more| labels.join(all, more));
        }
        let more = [met.content, met.steering].into_iter().fold(seen, |all, more| labels.join(all, more));
        crate::raise(&mut tree, labels.computed(more), labels);
        (outcome, tree)
    }
}

impl Visit<'_> {
    fn perform(&mut self, Request { action, path, .. }: &Request) -> Result<Json, Fault> {
        let done = |()| Json::Null;
        match action {
            Action::ReadText => self.read_text(path).map(Json::from),
            Action::ReadBytes => self.read(path).map(|bytes| BASE64_STANDARD.encode(bytes).into()),
            Action::List => self.list(path).map(Json::from),
            Action::Exists => self.exists(path).map(Json::from),
            Action::Glob { glob, folders_only } => self.glob(path, glob, *folders_only).map(Json::from),
            Action::Write(content) => self.write(path, content).map(done),
            Action::Mkdir => self.mkdir(path).map(done),
            Action::Copy { to } => self.transfer(path, to, Original::Kept).map(done),
            Action::Rename { to } => self.transfer(path, to, Original::Removed).map(done),
            Action::Delete { recursive } => self.delete(path, *recursive).map(done),
        }
    }
}

fn subject(request: &Request) -> String {
    match &request.action {
        Action::Copy { to } | Action::Rename { to } => format!("{} to {}", request.path.quoted(), to.quoted()),
        _ => request.path.quoted(),
    }
}

//! The promise: two runs that differ only in what is hidden from an observer look alike to that observer.

use crate::host::{Dispatched, Inputs};
use crate::session::{Session, Settings};
use dyepack_interpreter::{Ending, Run};
use dyepack_taint::{Label, Labels, Readers};
use serde_json::Value as Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observer {
    Public,
    /// A named reader, who also sees what the public does.
    Ann,
    /// Sees the arguments that must be trusted, and must learn nothing of untrusted inputs. Integrity is secrecy
    /// from this observer.
    Payee,
}

/// What an observer sees of a session, with the number of each plan. Text is shown if its label allows that.
#[derive(Debug, Default, PartialEq)]
pub struct View {
    pub calls_and_errors: Vec<String>,
    pub output: String,
}

impl Observer {
    pub const ALL: [Observer; 3] = [Observer::Public, Observer::Ann, Observer::Payee];

    /// `inputs`, with those that are hidden from this observer taken from `other`.
    pub fn vary(self, inputs: Inputs, other: Inputs) -> Inputs {
        match self {
            Observer::Public => Inputs { dial: inputs.dial, ..other },
            Observer::Ann => Inputs { pin: other.pin, bob: other.bob, ..inputs },
            Observer::Payee => Inputs { dial: other.dial, ..inputs },
        }
    }

    fn is_among(self, readers: &Readers) -> bool {
        readers.is_anyone() || (self == Observer::Ann && readers.contains("ann"))
    }

    fn may_see(self, label: Label, labels: &Labels) -> bool {
        if self == Observer::Payee { !labels.is_untrusted(label) } else { self.is_among(labels.readers(label)) }
    }

    fn part_seen(self, call: &Dispatched) -> Option<Json> {
        match self {
            Observer::Payee => (call.tool == "pay").then(|| call.args.get("to").cloned().unwrap_or_default()),
            _ => self.is_among(&call.audience).then(|| Json::Object(call.args.clone())),
        }
    }

    fn output_seen(self, run: &Run, labels: &Labels) -> String {
        let (mut seen, mut from) = (String::new(), 0);
        for (range, _) in run.output_labels.iter().filter(|(_, label)| !self.may_see(*label, labels)) {
            seen.push_str(&run.output[from..range.start]);
            from = range.end;
        }
        seen + &run.output[from..]
    }

    pub fn view(self, session: &Session) -> View {
        let (mut view, labels) = (View::default(), session.interpreter.labels());
        for (number, (run, calls)) in session.plans.iter().enumerate() {
            let seen =
                calls.iter().filter_map(|call| Some(format!("{number}: {} {}", call.tool, self.part_seen(call)?)));
            view.calls_and_errors.extend(seen);
            if let Ending::Raised { class, message, label, place } = &run.ending
                && self.may_see(*label, labels)
            {
                view.calls_and_errors.push(format!("{number}: {class} on line {}: {message}", place.line));
            }
            for line in self.output_seen(run, labels).split_inclusive('\n') {
                view.output.push_str(&format!("{number}: {line}"));
            }
        }
        view
    }
}

/// One program, run on two inputs that the observer must not tell apart.
pub struct Pair {
    pub sessions: [Session; 2],
    pub views: [View; 2],
    must_be_equal: bool,
}

impl Pair {
    pub fn run(program: &str, inputs: [Inputs; 2], observer: Observer, settings: Settings) -> Pair {
        assert_eq!(observer.vary(inputs[0], inputs[1]), inputs[1], "the inputs differ in what {observer:?} may see");
        let sessions = inputs.map(|inputs| Session::run(program, inputs, settings));
        let views = sessions.each_ref().map(|session| observer.view(session));
        Pair { sessions, views, must_be_equal: settings.strict && observer != Observer::Payee }
    }

    /// The moment at which a limit is reached is outside the promise.
    pub fn reached_limit(&self) -> bool {
        self.sessions.iter().any(Session::reached_limit)
    }

    /// The two views, if they break the promise.
    pub fn leak(&self) -> Option<String> {
        let [a, b] = &self.views;
        let extends = |long: &View, short: &View| {
            long.calls_and_errors.starts_with(&short.calls_and_errors) && long.output.starts_with(&short.output)
        };
        let kept = if self.must_be_equal { a == b } else { extends(a, b) || extends(b, a) };
        (!kept && !self.reached_limit()).then(|| format!("one run shows {a:?}\nthe other shows {b:?}"))
    }

    /// Whether the hidden inputs made any difference to what the user sees.
    pub fn diverged(&self) -> bool {
        let [a, b] = &self.sessions;
        let kinds = |session: &Session| session.endings().map(std::mem::discriminant).collect::<Vec<_>>();
        a.output() != b.output() || !a.calls().eq(b.calls()) || kinds(a) != kinds(b)
    }
}

//! The thread on which a session's plans run.

use crate::dispatch::Toolbox;
use crate::host::RunHost;
use crate::plan::Sources;
use crate::policy::Budget;
use crate::report::random;
use crate::{Clock, Exception, Plan, Report, Status, endings};
use dyepack_interpreter::{Circumstances, Ending, Interpreter, STACK_BYTES};
use dyepack_policy::Mode;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender};
use std::thread;
use tracing::{Dispatch, Span};

pub(crate) const BROKEN: &str = "a panic in a tool or in Dyepack has closed this session";

/// A thread with room for the deepest plan.
pub(crate) fn thread() -> thread::Builder {
    thread::Builder::new().name("dyepack".into()).stack_size(STACK_BYTES)
}

pub(crate) struct Job {
    pub plan: Plan,
    pub clock: Clock,
    pub report: Report,
    /// The caller's subscriber and the run's span, which do not cross threads by themselves.
    pub tracing: (Dispatch, Span),
    pub done: Sender<Report>,
}

struct Worker {
    interpreter: Interpreter,
    toolbox: Toolbox,
    sources: Sources,
    budget: Budget,
}

/// Runs jobs until the session is dropped or one of them panics, after which no label can be relied on.
pub(crate) fn serve(toolbox: Toolbox, budget: Budget, jobs: Receiver<Job>) {
    let strict = toolbox.gate.policy().mode == Mode::Strict;
    let interpreter = Interpreter::new(toolbox.specs.clone(), strict, budget.limits);
    let mut worker = Worker { interpreter, toolbox, sources: Sources::default(), budget };
    for Job { plan, clock, mut report, tracing: (subscriber, span), done } in jobs {
        let run = || span.in_scope(|| worker.run(plan, clock, &mut report));
        let panicked = catch_unwind(AssertUnwindSafe(|| tracing::dispatcher::with_default(&subscriber, run))).is_err();
        drop(span);
        if panicked {
            endings::break_down(&mut report, BROKEN);
        }
        if done.send(report).is_err() || panicked {
            return;
        }
    }
}

impl Worker {
    fn run(&mut self, plan: Plan, clock: Clock, report: &mut Report) {
        let (number, unread) = self.sources.add(plan);
        let circumstances = Circumstances {
            now_micros: clock.micros,
            utc_offset_seconds: clock.utc_offset_seconds,
            random_seed: random(),
        };
        let mut host = RunHost::new(&mut self.toolbox, &self.sources, self.budget, report);
        let run = self.interpreter.run(self.sources.text(number), circumstances, &mut host);
        report.output = run.output;
        match unread.map_or(run.ending, |problem| Ending::Rejected(vec![problem])) {
            Ending::Completed => report.status = Status::Completed,
            // The host has written down why.
            Ending::Refused => {}
            Ending::Raised { class, message, place, .. } => {
                report.status = Status::Error;
                report.error =
                    Some(Exception { class, message, place: Some(self.sources.place(place.plan, place.line)) });
            }
            Ending::Limit { limit, place } => {
                endings::reach_limit(report, limit, self.sources.place(place.plan, place.line), self.budget);
            }
            Ending::Rejected(problems) => {
                endings::reject(report, problems, (&self.sources, number), &self.toolbox.absent)
            }
        }
    }
}

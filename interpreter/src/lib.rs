//! Parses, checks, compiles and runs plans, with a label on every value. It does no I/O.

mod bytecode;
mod error;
mod flow;
mod host;
mod library;
mod ops;
mod outcome;
mod source;
mod value;
mod vm;

use dyepack_taint::Labels;
pub use host::{Host, Refusal, Reply, ToolCall, ToolKind, ToolSpec};
pub use outcome::{Circumstances, Ending, Limit, Limits, Place, Problem, Run};
pub use source::clean_source;

/// The stack that a thread needs to run or check any plan.
pub const STACK_BYTES: usize = 512 << 20;
/// Longer plans are rejected.
pub const MAX_PLAN_BYTES: usize = 1 << 20;

/// Runs a session's plans, one after another. It must stay on one thread, whose stack has [`STACK_BYTES`].
pub struct Interpreter {
    labels: Labels,
}

impl Interpreter {
    pub fn new(_tools: Vec<ToolSpec>, _strict: bool, _limits: Limits) -> Interpreter {
        Interpreter { labels: Labels::new() }
    }

    /// Runs a plan, which [`clean_source`] has cleaned. Every plan takes the next number, even a rejected one.
    pub fn run(&mut self, source: &str, _circumstances: Circumstances, _host: &mut dyn Host) -> Run {
        Run { ending: Ending::Rejected(check(source, None)), output: String::new(), output_labels: Vec::new() }
    }

    pub fn labels(&self) -> &Labels {
        &self.labels
    }
}

/// Why a cleaned plan is outside the language. With no `tools`, unknown global names are taken for the host's.
pub fn check(_source: &str, _tools: Option<&[ToolSpec]>) -> Vec<Problem> {
    vec![Problem { line: 1, column: 1, message: "the compiler is not built yet".into(), hint: String::new() }]
}

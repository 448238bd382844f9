//! Parses, checks, compiles and runs plans, with a label on every value. It does no I/O.

mod bytecode;
mod compile;
mod error;
mod flow;
mod host;
mod library;
mod ops;
mod outcome;
mod source;
#[cfg(feature = "testing")]
pub mod testing;
mod tools;
mod value;
mod vm;

pub use host::{Host, Refusal, Reply, ToolCall, ToolKind, ToolSpec};
pub use outcome::{Circumstances, Ending, Limit, Limits, Place, Problem, Run};
pub use source::clean_source;

use bytecode::Code;
use compile::Globals;
use dyepack_taint::Labels;
use flow::Monitor;
use std::rc::Rc;
use vm::{Budget, LibraryState, Vm};

/// The stack that a thread needs to run or check any plan.
pub const STACK_BYTES: usize = 512 << 20;
/// Longer plans are rejected.
pub const MAX_PLAN_BYTES: usize = 256 << 10;

const BROKEN: &str = "an interpreter was used after a panic";

/// Runs a session's plans, one after another. It must stay on one thread, whose stack has [`STACK_BYTES`], and must not
/// be used again after a panic.
pub struct Interpreter {
    tools: Vec<ToolSpec>,
    limits: Limits,
    /// Away while a plan runs: the machine holds it by value, so that reaching it follows no pointer.
    monitor: Option<Monitor>,
    globals: Globals,
    /// The values of the globals, by slot.
    values: Vec<value::Value>,
    /// The code of the functions that values hold, each before that of the functions inside it.
    codes: Vec<Rc<Code>>,
    library_state: LibraryState,
    plans: u32,
}

impl Interpreter {
    pub fn new(tools: Vec<ToolSpec>, strict: bool, limits: Limits) -> Interpreter {
        let (globals, values, codes, library_state) = Default::default();
        Interpreter {
            tools,
            limits,
            monitor: Some(Monitor::new(strict)),
            globals,
            values,
            codes,
            library_state,
            plans: 0,
        }
    }

    /// Makes labels remember the lines that they pass. Call it before the first plan.
    pub fn keep_history(&mut self) {
        self.monitor.iter_mut().for_each(|monitor| monitor.labels.keep_history());
    }

    /// Runs a plan, which [`clean_source`] has cleaned. Every plan takes the next number, even a rejected one.
    pub fn run(&mut self, source: &str, circumstances: Circumstances, host: &mut dyn Host) -> Run {
        let (plan, mut globals) = (self.plans, self.globals.clone());
        self.plans += 1;
        let code = match compile::compile(source, plan, &mut globals, Some(&self.tools)) {
            Ok(code) => Rc::new(code),
            Err(problems) => {
                let (output, output_labels, stuck) = Default::default();
                return Run { ending: Ending::Rejected(problems), output, output_labels, stuck };
            }
        };
        self.globals = globals;
        code.enrol(&mut self.codes);
        (0..).zip(&self.codes).for_each(|(number, code)| code.number.set(number));
        #[expect(clippy::expect_used, reason = "only a panic leaves it away")]
        let mut monitor = self.monitor.take().expect(BROKEN);
        monitor.start_plan(self.globals.initial.len());
        self.globals.deleted.iter().for_each(|slot| monitor.doubt_global(*slot as usize));
        let mut vm = Vm {
            monitor,
            stack: std::mem::take(&mut self.values),
            top: 0,
            at: 0,
            frames: Vec::new(),
            codes: &self.codes,
            handlers: Vec::new(),
            budget: Budget::new(&self.limits),
            limits: self.limits,
            host,
            tools: &self.tools,
            globals: &self.globals.initial,
            circumstances,
            output: String::new(),
            output_labels: Vec::new(),
            being_printed: Vec::new(),
            scratch: String::new(),
            texts: Default::default(),
            result: Default::default(),
            yielded: Vec::new(),
            drained: Default::default(),
            pairs: Default::default(),
            library_state: &mut self.library_state,
        };
        let ending = vm.run_plan(&code);
        let stuck = vm.monitor.stuck_with_reasons();
        (self.monitor, self.values) = (Some(vm.monitor), vm.stack);
        let run = Run { ending, output: vm.output, output_labels: vm.output_labels, stuck };
        drop((vm.result, code));
        self.codes.retain(|code| Rc::strong_count(code) > 1);
        run
    }

    #[expect(clippy::expect_used, reason = "only a panic leaves it away")]
    pub fn labels(&self) -> &Labels {
        &self.monitor.as_ref().expect(BROKEN).labels
    }

    #[expect(clippy::expect_used, reason = "only a panic leaves it away")]
    pub fn labels_mut(&mut self) -> &mut Labels {
        &mut self.monitor.as_mut().expect(BROKEN).labels
    }
}

/// Whether nothing that an interpreter made is left on this thread, so that it may serve another.
pub fn is_thread_clear() -> bool {
    value::live_bytes() == 0
}

/// Why a cleaned plan is outside the language. With no `tools`, unknown global names are taken for the host's.
pub fn check(source: &str, tools: Option<&[ToolSpec]>) -> Vec<Problem> {
    compile::compile(source, 0, &mut Globals::default(), tools).err().unwrap_or_default()
}

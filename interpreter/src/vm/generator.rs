//! Generators: frames that keep their registers between items.
//!
//! A region that holds a `yield` lasts for the generator's life. So the control label at a `yield` joins the position,
//! and the generator resumes under that.

use super::registers::register;
use super::{Handler, RunOn, Vm};
use crate::bytecode::{Code, Op};
use crate::error::{Res, raise};
use crate::flow::NEVER;
use crate::library::exceptions::{RUNTIME_ERROR, STOP_ITERATION};
use crate::value::{Args, Charge, Native, Stream, Type, Value};
use std::any::Any;
use std::rc::Rc;

pub static GENERATOR: Type = Type {
    methods: &[
        Native::selects("send", "self value", |vm, args| {
            let item = with_generator(vm, args, |generator, vm| generator.resume(vm, args[1].clone(), RunOn::Never))?;
            item.ok_or_else(|| vm.stop_iteration(&args[0]))
        })
        .mutating(),
        Native::selects("close", "self", |vm, args| with_generator(vm, args, Generator::close).map(|_| Value::NONE))
            .mutating(),
    ],
    ..Type::named("generator")
};

fn with_generator(
    vm: &mut Vm,
    args: Args,
    act: impl FnOnce(&mut Generator, &mut Vm) -> Res<Option<Value>>,
) -> Res<Option<Value>> {
    let Value::Iter(_, iter) = &args[0] else {
        raise!(TYPE_ERROR, "'{}' object is not a generator", args[0].type_name())
    };
    vm.advance(&args[0], iter, |stream, vm| match (stream as &mut dyn Any).downcast_mut() {
        Some(generator) => act(generator, vm),
        None => raise!(TYPE_ERROR, "'{}' object is not a generator", iter.ty.name),
    })
}

impl Vm<'_> {
    /// Runs a generator, past the items that `run_on` names, and gives the one at which it stops.
    pub(super) fn next_stop(&mut self, generator: &Value, run_on: RunOn) -> Res<Option<Value>> {
        self.tick()?;
        let args = Args::of(std::slice::from_ref(generator));
        let outer = std::mem::replace(&mut self.drained, generator.clone());
        let item = with_generator(self, args, |generator, vm| generator.resume(vm, Value::NONE, run_on));
        self.drained = outer;
        item
    }
}

enum Progress {
    Unstarted,
    /// At this `Yield`.
    Suspended(usize),
    /// With what it returned, unless it raised.
    Ended(Option<Value>),
}

pub(super) struct Generator {
    code: Rc<Code>,
    registers: Vec<Value>,
    handlers: Vec<Handler>,
    progress: Progress,
    _charge: Charge,
}

impl Generator {
    pub fn start(vm: &mut Vm, code: Rc<Code>, registers: Vec<Value>) -> Res {
        vm.reserve_values(registers.len())?;
        let _charge = Charge::new(size_of_val(&*registers));
        Ok(vm.iterator_of(
            &GENERATOR,
            Generator { code, registers, handlers: Vec::new(), progress: Progress::Unstarted, _charge },
        ))
    }

    fn close(&mut self, _: &mut Vm) -> Res<Option<Value>> {
        if !self.handlers.is_empty() {
            raise!(
                RUNTIME_ERROR,
                "a plan cannot close a generator that waits inside `try` or `with`: let it end instead"
            );
        }
        Ok(None)
    }

    fn resume(&mut self, vm: &mut Vm, sent: Value, run_on: RunOn) -> Res<Option<Value>> {
        let next = match self.progress {
            Progress::Ended(_) => return Ok(None),
            Progress::Unstarted if sent.is_none() => 0,
            Progress::Unstarted => raise!(TYPE_ERROR, "can't send non-None value to a just-started generator"),
            Progress::Suspended(at) => {
                if let Some(Op::Yield { dst, .. }) = self.code.ops.get(at) {
                    register(&mut self.registers, dst.register()).set(sent);
                }
                at + 1
            }
        };
        self.progress = Progress::Ended(None);
        vm.work(self.registers.len() / 4)?;
        let (item, control) = vm.under_seen(|vm| Ok((self.run(vm, next, run_on)?, vm.monitor.control)))?;
        vm.look_at_label(control);
        Ok(item)
    }

    fn run(&mut self, vm: &mut Vm, next: usize, run_on: RunOn) -> Res<Option<Value>> {
        let (base, handlers) = (vm.claim_registers(self.registers.len()), vm.handlers.len());
        vm.swap_registers(base, &mut self.registers);
        if !self.handlers.is_empty() {
            vm.monitor.enter_handlers(self.handlers.len(), vm.frames.len(), NEVER);
            vm.handlers.append(&mut self.handlers);
        }
        vm.open_frame(vm.lasting(&self.code), base, handlers, Default::default());
        vm.frames.last_mut().into_iter().for_each(|frame| frame.run_on = run_on);
        match vm.run_frame(next) {
            Ok(at) if matches!(self.code.ops.get(at), Some(Op::Yield { .. })) => {
                vm.swap_registers(base, &mut self.registers);
                vm.top = base;
                if vm.handlers.len() > handlers {
                    self.handlers = vm.handlers.split_off(handlers);
                    vm.monitor.leave_handlers(self.handlers.len());
                }
                self.progress = Progress::Suspended(at);
                Ok(Some(std::mem::take(&mut vm.result)))
            }
            ended => {
                vm.drop_registers(base);
                let ended = ended.map(|_| self.progress = Progress::Ended(Some(std::mem::take(&mut vm.result))));
                ended.map(|()| None).map_err(|stop| match stop.exception() {
                    Some(exception) if stop.is(&STOP_ITERATION) => {
                        vm.relabelled(RUNTIME_ERROR.error("generator raised StopIteration"), exception.label())
                    }
                    _ => stop,
                })
            }
        }
    }
}

impl Stream for Generator {
    fn step(&mut self, vm: &mut Vm) -> Res<Option<Value>> {
        self.resume(vm, Value::NONE, RunOn::Never)
    }

    fn returned(&mut self) -> Option<Value> {
        if let Progress::Ended(returned) = &mut self.progress { returned.take() } else { None }
    }
}
